#include "ptx/syntax/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tilefuzz::ptx {
namespace {

constexpr std::size_t kMaxQuotedLength = 40;
constexpr std::uint64_t kFreeChargeBytes = 64 << 20;
constexpr std::uint64_t kChargePerTextByte = 32;
constexpr std::array<std::string_view, 8> kTwoCharacterOperators = {
    "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

// Empty unless a comment of several lines starts here. Source in another language counts as one.
std::string_view ending_of_comment(std::string_view text) {
  if (text.starts_with("/*")) return "*/";
  return text.starts_with(".source_begin") ? ".source_end" : "";
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text.substr(0, text.find('\0'))) {
  if (text_.size() > kMaxTextBytes) {
    throw ParseError(fmt::format("PTX may be at most {} MiB", kMaxTextBytes >> 20));
  }
  advance();
}

Token Lexer::next() {
  const Token token = current_;
  advance();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return next().text;
}

std::string_view Lexer::expect_string() {
  const std::string_view quoted = expect(Token::Kind::String, "a string");
  return quoted.substr(1, quoted.size() - 2);
}

void Lexer::charge(std::uint64_t bytes, std::string_view what) {
  charged_bytes_ += bytes;
  if (charged_bytes_ > kFreeChargeBytes + (kChargePerTextByte * text_.size())) {
    fail(fmt::format("too many {} for a module of this size", what));
  }
}

void Lexer::fail(std::string_view problem) const {
  throw ParseError(fmt::format("PTX line {}: {}", line_, problem));
}

void Lexer::fail_expecting(std::string_view what) const {
  if (at(Token::Kind::End)) fail(fmt::format("expected {}, but the text ends", what));
  fail(fmt::format("expected {}, found '{}'", what, current_.text.substr(0, kMaxQuotedLength)));
}

void Lexer::advance() {
  skip_blanks_and_comments();
  const std::size_t start = position_;
  current_.kind = scan_token();
  current_.text = text_.substr(start, position_ - start);
}

std::string_view Lexer::skip_line() {
  const std::size_t start = position_;
  position_ = std::min(text_.find('\n', position_), text_.size());
  return text_.substr(start, position_ - start);
}

void Lexer::skip_blanks_and_comments() {
  for (;;) {
    const char c = char_at(position_);
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      if (c == '\n') ++line_;
      ++position_;
    } else if (c == '/' && char_at(position_ + 1) == '/') {
      const std::string_view comment = skip_line();
      if (comment.starts_with("// begin inline asm")) is_in_inline_asm_ = true;
      if (comment.starts_with("// end inline asm")) is_in_inline_asm_ = false;
    } else if (is_in_inline_asm_ && text_.substr(position_).starts_with(".loc\t")) {
      // Recent LLVM takes each line of an asm string for a further line of the source. Triton's
      // strings are generated, so that would name the lines after the statement.
      skip_line();
    } else if (const std::string_view ending = ending_of_comment(text_.substr(position_));
               !ending.empty()) {
      const std::size_t end = text_.find(ending, position_ + 2);
      if (end == std::string_view::npos) fail("this comment never ends");
      line_ += std::ranges::count(text_.substr(position_, end - position_), '\n');
      position_ = end + ending.size();
    } else {
      return;
    }
  }
}

Token::Kind Lexer::scan_token() {
  if (position_ == text_.size()) return Token::Kind::End;
  const char first = text_[position_];
  const char second = char_at(position_ + 1);
  if (is_digit(first)) {
    scan_number();
    return Token::Kind::Number;
  }
  if (continues_name(first) || (first == '%' && continues_name(second))) {
    scan_name(/*with_dots=*/true);
    return Token::Kind::Word;
  }
  if (first == '.' && continues_name(second)) {
    scan_name(/*with_dots=*/false);
    return Token::Kind::Directive;
  }
  if (first == '"') {
    scan_string();
    return Token::Kind::String;
  }
  const bool may_pair = second == first || second == '=';
  const bool is_pair =
      may_pair && std::ranges::count(kTwoCharacterOperators, text_.substr(position_, 2)) != 0;
  position_ += is_pair ? 2 : 1;
  return Token::Kind::Punctuation;
}

void Lexer::scan_name(bool with_dots) {
  for (++position_;; ++position_) {
    const char c = char_at(position_);
    if (c == ':' && char_at(position_ + 1) == ':') {
      ++position_;
    } else if (!continues_name(c) && (c != '.' || !with_dots)) {
      return;
    }
  }
}

void Lexer::scan_number() {
  const char second = char_at(position_ + 1);
  const bool is_decimal = text_[position_] != '0' || !is_letter(second) || (second | 0x20) == 'e';
  for (++position_;; ++position_) {
    const char c = char_at(position_);
    const bool is_exponent_sign =
        is_decimal && (c == '+' || c == '-') && (text_[position_ - 1] | 0x20) == 'e';
    const bool is_point = is_decimal && c == '.';
    if (!is_digit(c) && !is_letter(c) && !is_point && !is_exponent_sign) return;
  }
}

void Lexer::scan_string() {
  for (std::size_t end = position_ + 1; end < text_.size() && text_[end] != '\n'; ++end) {
    if (text_[end] == '\\') {
      ++end;
    } else if (text_[end] == '"') {
      position_ = end + 1;
      return;
    }
  }
  fail("this string never ends");
}

}  // namespace tilefuzz::ptx
