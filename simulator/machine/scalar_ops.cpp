// Scalar arithmetic, moves and jumps.
#include <algorithm>
#include <bit>
#include <string_view>

#include "simulator/machine/semantics.h"

namespace tilewright::emulation {
namespace {

using Word = uint32_t;

constexpr int kLinkStage = 4;
constexpr int kMultiplyStage = 2;

int32_t as_signed(Word word) { return static_cast<int32_t>(word); }

template <auto kCompute, int kStage = 1>
void binary(Pipeline& core, const MicroOp& op) {
  core.write(op.d, kCompute(core.value(op.a), core.value(op.b)), kStage);
}

template <auto kCompute>
void unary(Pipeline& core, const MicroOp& op) {
  core.write(op.d, kCompute(core.value(op.a)));
}

// A subtraction adds the complement, so its carry means that nothing was borrowed.
template <bool kSubtracts, bool kTakesCarry>
void add_with_carry(Pipeline& core, const MicroOp& op) {
  const Word b = kSubtracts ? ~core.value(op.b) : core.value(op.b);
  const uint64_t sum =
      uint64_t{core.value(op.a)} + b + (kTakesCarry ? core.scalars[kCarry] : Word{kSubtracts});
  core.write(op.d, static_cast<Word>(sum));
  core.write(kCarry, static_cast<Word>(sum >> 32));
}

// Left by a positive amount, and right by a negative one.
template <typename Wide>
Word shifted(Wide value, Word amount) {
  const int places = std::clamp(as_signed(amount), -32, 32);
  return static_cast<Word>(places >= 0 ? static_cast<uint64_t>(value) << places : value >> -places);
}

// One step of a restoring division: the dividend leaves r31 as the quotient enters it.
void divide_step(Pipeline& core, const MicroOp& op) {
  const Word rest = core.value(op.a) << 1 | core.value(op.c) >> 31;
  const bool goes = rest >= core.value(op.b);
  core.write(op.d, goes ? rest - core.value(op.b) : rest);
  core.write(op.c, core.value(op.c) << 1 | Word{goes});
}

template <bool kIfZero>
void select(Pipeline& core, const MicroOp& op) {
  core.write(op.d, core.value((core.value(op.c) == 0) == kIfZero ? op.a : op.b));
}

void move_scalar(Pipeline& core, const MicroOp& op) { core.write(op.d, core.value(op.a)); }

void delayed_move(Pipeline& core, const MicroOp& op) {
  core.write(op.d, core.value(op.a), static_cast<int>(op.variant));
}

void jump(Pipeline& core, const MicroOp& op) { core.jump(op, core.value(op.b)); }

// The decoder has put the address after the delay slots in `variant`.
void call(Pipeline& core, const MicroOp& op) {
  jump(core, op);
  core.write(kLr, op.variant, kLinkStage);
}

template <bool kIfZero>
void branch(Pipeline& core, const MicroOp& op) {
  if ((core.value(op.a) == 0) == kIfZero) jump(core, op);
}

void count_down(Pipeline& core, const MicroOp& op) {
  branch<false>(core, op);
  core.write(op.d, core.value(op.a) - 1);
}

void event(Pipeline& core, const MicroOp& op) { core.kernel_starts += core.value(op.a) == 0 ? 1 : 0; }

Handler extension(const Mnemonic& name) {
  return handler_for(name.suffixes.front(),
                     {{"s8", unary<[](Word a) { return static_cast<int8_t>(a); }>},
                      {"u8", unary<[](Word a) { return static_cast<uint8_t>(a); }>},
                      {"s16", unary<[](Word a) { return static_cast<int16_t>(a); }>},
                      {"u16", unary<[](Word a) { return static_cast<uint16_t>(a); }>}});
}

Handler plain(std::string_view stem) {
  return handler_for(stem,
                     {
                         {"add", add_with_carry<false, false>},
                         {"adc", add_with_carry<false, true>},
                         {"sub", add_with_carry<true, false>},
                         {"sbc", add_with_carry<true, true>},
                         {"mul", binary<std::multiplies<Word>{}, kMultiplyStage>},
                         {"divs", divide_step},
                         {"and", binary<std::bit_and<Word>{}>},
                         {"or", binary<std::bit_or<Word>{}>},
                         {"xor", binary<std::bit_xor<Word>{}>},
                         {"eq", binary<std::equal_to<Word>{}>},
                         {"ne", binary<std::not_equal_to<Word>{}>},
                         {"ge", binary<std::greater_equal<int32_t>{}>},
                         {"lt", binary<std::less<int32_t>{}>},
                         {"geu", binary<std::greater_equal<Word>{}>},
                         {"ltu", binary<std::less<Word>{}>},
                         {"lshl", binary<[](Word a, Word b) { return shifted<uint64_t>(a, b); }>},
                         {"ashl", binary<[](Word a, Word b) { return shifted<int64_t>(as_signed(a), b); }>},
                         {"eqz", unary<[](Word a) { return a == 0; }>},
                         {"nez", unary<[](Word a) { return a != 0; }>},
                         {"abs", unary<[](Word a) { return as_signed(a) < 0 ? -a : a; }>},
                         {"clz", unary<[](Word a) { return std::countl_zero(a); }>},
                         {"clb", unary<[](Word a) { return std::countl_zero(as_signed(a) < 0 ? ~a : a); }>},
                         {"mov", move_scalar},
                         {"mova", move_scalar},
                         {"movx", move_scalar},
                         {"movxm", move_scalar},
                         {"j", jump},
                         {"ret", jump},
                         {"jl", call},
                         {"jz", branch<true>},
                         {"jnz", branch<false>},
                         {"jnzd", count_down},
                         {"event", event},
                     });
}

}  // namespace

void bind_scalar(const Mnemonic& name, MicroOp& op) {
  if (name.suffixes.empty()) {
    op.run = plain(name.stem);
  } else if (name.stem == "add") {
    op.run = binary<std::plus<Word>{}>;
  } else if (name.stem == "sel") {
    op.run = name.has("eqz") ? select<true> : select<false>;
  } else if (name.stem == "extend") {
    op.run = extension(name);
  } else if (name.stem == "mov") {
    op.run = delayed_move;
    op.variant = name.bits() + 1;
  }
}

}  // namespace tilewright::emulation
