#include "cpu/ops/form.hpp"

#include <algorithm>
#include <string>

namespace tilefuzz::cpu::ops {
namespace {

// Removes the first word that `read` gives a value for.
template <typename Read>
auto take_first(std::vector<std::string_view>& words, Read read) -> decltype(read(words[0])) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (const auto value = read(*word)) {
      words.erase(word);
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace

Form::Form(Decoder& decoder)
    : decoder_(decoder),
      opcode_(decoder.instruction().opcode()),
      modifiers_(decoder.instruction().modifiers()) {}

bool Form::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<int> Form::take_one_of(std::initializer_list<std::string_view> words) {
  return take_first(modifiers_, [&](std::string_view modifier) -> std::optional<int> {
    const auto* word = std::ranges::find(words, modifier);
    if (word == words.end()) return std::nullopt;
    return static_cast<int>(word - words.begin());
  });
}

Type Form::take_type() {
  return required(take_first(modifiers_, ptx::type_named), "tilefuzz does not know its type");
}

ProductShape Form::take_shape() {
  return required(take_first(modifiers_, ptx::shape_named), "its shape is missing");
}

void Form::take_sync_aligned() {
  take("sync");
  take("aligned");
  decoder_.gather_warp();
}

void Form::bind(Type destination, std::initializer_list<Type> sources) {
  require_operands(1 + static_cast<int>(sources.size()));
  decoder_.destination(0, destination);
  int index = 1;
  for (const Type type : sources) decoder_.source(index++, type);
}

void Form::bind_destination_pair(Type first, Type second) {
  const ptx::Operand& operand = decoder_.operand(0);
  const bool is_pair = operand.kind == ptx::Operand::Kind::Pair;
  const ptx::Operand sink;
  decoder_.destination(is_pair ? operand.parts.at(0) : operand, first);
  decoder_.destination(is_pair ? operand.parts.at(1) : sink, second);
}

void Form::bind_literal(std::int64_t value, Type type) {
  decoder_.source(ptx::Operand{.kind = ptx::Operand::Kind::Integer, .value = value}, type);
}

void Form::require_operands(int count) const {
  require(decoder_.operand_count() == count, "tilefuzz knows no form of it with these operands");
}

std::int64_t Form::literal(int operand) const {
  require(decoder_.operand(operand).kind == ptx::Operand::Kind::Integer, "it needs a literal");
  return decoder_.operand(operand).value;
}

void Form::finish() const {
  if (modifiers_.empty()) return;
  throw Unsupported("tilefuzz knows no form of it with ." + std::string(modifiers_.front()));
}

void require(bool condition, const char* what) {
  if (!condition) throw Unsupported(what);
}

}  // namespace tilefuzz::cpu::ops
