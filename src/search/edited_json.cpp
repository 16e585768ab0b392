#include "search/edited_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "finding/edited_text.hpp"
#include "finding/json_fields.hpp"

namespace tilefuzz::search {
namespace {

// Respells what lies between strings. Nothing moves, so errors keep their lines and columns.
class Straightener {
 public:
  explicit Straightener(std::string& text) : text_(text) {}

  void run() {
    std::size_t comma = std::string::npos;  // set while only blanks have followed it
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      if (comma != std::string::npos && (is_at("}") || is_at("]"))) text_[comma] = ' ';
      comma = is_at(",") ? at_ : std::string::npos;
      if (respell_curly_quote("  \"")) {
        skip_string(/*is_curly=*/true);
      } else if (text_[at_++] == '"') {
        skip_string(/*is_curly=*/false);
      }
    }
  }

 private:
  bool is_at(std::string_view word) const {
    return std::string_view(text_).substr(at_).starts_with(word);
  }

  bool respell(std::string_view word, std::string_view as_long) {
    if (!is_at(word)) return false;
    at_ = std::ranges::copy(as_long, text_.data() + at_).out - text_.data();
    return true;
  }

  bool respell_curly_quote(std::string_view straight) {
    return respell(kOpeningQuote, straight) || respell(kClosingQuote, straight);
  }

  void skip_past(std::size_t found, std::size_t length) {
    at_ = found == std::string::npos ? text_.size() : found + length;
  }

  void skip_blanks() {
    do {
      skip_past(text_.find_first_not_of(" \t\r\n", at_), 0);
    } while (skip_comment() || respell(kNoBreakSpace, "  "));
  }

  bool skip_comment() {
    if (is_at("//")) {
      skip_past(text_.find_first_of("\r\n", at_), 1);
    } else if (is_at("/*")) {
      skip_past(text_.find("*/", at_ + 2), 2);
    } else {
      return false;
    }
    return true;
  }

  // Between straight quotes, a curly one is text.
  void skip_string(bool is_curly) {
    while (at_ < text_.size() && !(is_curly && respell_curly_quote("\"  "))) {
      const char letter = text_[at_++];
      if (letter == '"') return;
      if (letter == '\\' && at_ < text_.size()) ++at_;
    }
  }

  std::string& text_;
  std::size_t at_ = 0;
};

// The library's own builder takes the last of two values for a key, has no limits, and needs time
// that grows with the square of an object's size.
class LimitedBuilder final : public Json::json_sax_t {
 public:
  explicit LimitedBuilder(std::string_view text) : text_(text) {}

  Json result() && { return std::move(open_.front().values.front()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_array() override { return add(close().values); }

  bool key(std::string& name) override {
    if (open_.back().keys.size() == kMaxJsonMembers) {
      throw std::runtime_error(fmt::format("an object has more than {} fields", kMaxJsonMembers));
    }
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_object() override {
    Level level = close();
    Json::object_t members;
    members.reserve(level.keys.size());
    std::unordered_map<std::string_view, const Json*> known;
    for (std::size_t i = 0; i < level.keys.size(); ++i) {
      const Json*& earlier = known[level.keys[i]];
      if (earlier == nullptr) {
        earlier = &members.emplace_back(level.keys[i], std::move(level.values[i])).second;
      } else if (*earlier != level.values[i]) {
        throw std::runtime_error(
            fmt::format("\"{}\" is given twice, with different values", level.keys[i]));
      }
    }
    return add(std::move(members));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t kMaxCauseBytes = 300;  // it quotes the token, which may be the whole file
    const std::string_view cause = cause_of(error);
    throw std::runtime_error(fmt::format("it is not valid JSON: {}{}",
                                         cause.substr(0, kMaxCauseBytes),
                                         advice_for(cause, position)));
  }

 private:
  struct Level {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (open_.size() > kMaxJsonNesting) {
      throw std::runtime_error(fmt::format("it is nested more than {} deep", kMaxJsonNesting));
    }
    open_.emplace_back();
    return true;
  }

  Level close() {
    Level level = std::move(open_.back());
    open_.pop_back();
    return level;
  }

  std::string_view advice_for(std::string_view cause, std::size_t position) const {
    if (cause.find("ill-formed UTF-8") != std::string_view::npos) return "; save it as UTF-8";
    const std::string_view before = text_.substr(0, position - 1);
    const std::string_view rest = text_.substr(before.rfind('\n') + 1);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    for (const std::string_view quote : {kOpeningQuote, kClosingQuote, {"\u2018"}, {"\u2019"}}) {
      if (line.find(quote) != std::string_view::npos) return "; make its curly quotes straight";
    }
    return "";
  }

  std::string_view text_;
  std::vector<Level> open_{1};  // the first holds the whole document
};

}  // namespace

Json parse_json(std::string_view bytes) {
  std::string text = decoded_text(bytes);
  Straightener(text).run();
  LimitedBuilder builder(text);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return std::move(builder).result();
}

}  // namespace tilefuzz::search
