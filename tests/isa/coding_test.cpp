#include <gmock/gmock.h>

#include "isa/assembly.h"
#include "support/random.h"
#include "tests/support/expect_error.h"

namespace tilewright::isa {
namespace {

using Code = std::vector<uint8_t>;

// From llvm-aie's tests, and from programs that AMD's compilers built.
TEST(Coding, KnownBytes) {
  for (const auto& [code, text] : std::vector<std::pair<Code, std::string>>{
           {{0x01, 0x00}, "nop"},
           {{0x15, 0x01, 0x80, 0xff, 0x03, 0x00}, "jl #2047"},
           {{0x59, 0xc2, 0xff, 0x07}, "lda r1, [sp, #-4]"},
           {{0x99, 0x31, 0x60, 0x05}, "padda.3d [p5], d3"},
           {{0x23, 0x9c, 0x9a, 0x0b, 0x02, 0x30, 0x9a, 0xa9},
            "vst.srs.s32.s64 bml4, s0, [p5, #64]; vmac cm7, cm7, x6, x10, r1"},
           {{0xbb, 0x2e, 0xcb, 0x12, 0x00, 0x88, 0x46, 0x60, 0x98, 0xa5},
            "vlda.ups.s64.s32 bmh0, s0, [p5, #32]; vldb wl10, [p0], #128; mov m0, r11"}}) {
    EXPECT_EQ(disassemble(aie2(), code).front().text, text);
    EXPECT_EQ(assemble(aie2(), text), code);
  }
}

TEST(Coding, TheTableIsWhole) {
  EXPECT_EQ(aie2().formats().size(), 78);
  EXPECT_EQ(aie2().forms().size(), 606);
}

// So no form hides another, and no two are spelled alike.
TEST(Coding, EveryFormGoesThroughTextAndBytesUnchanged) {
  Random random(1);
  for (const SlotForm& form : aie2().forms()) {
    const Bits bits = random.next();
    SlotInstruction instruction{&form};
    for (const OperandRule& rule : form.operands) {
      int64_t value = rule.notation == OperandRule::Notation::Unsigned ? 1 : -rule.step;
      if (rule.registers != nullptr) {
        const auto& names = rule.registers->names;
        value = std::next(names.begin(), form.pattern.extract(bits, rule.field) % names.size())->first;
      }
      instruction.operands.push_back(value);
    }
    const auto bundle = decode(aie2(), assemble(aie2(), text_of(instruction)));
    ASSERT_TRUE(bundle) << text_of(instruction);
    EXPECT_TRUE(bundle->instructions == std::vector{instruction})
        << text_of(instruction) << " became " << text_of(*bundle);
  }
}

TEST(Coding, WhateverDecodesEncodesToTheSameBundle) {
  Random random(2);
  int decoded = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    Code code(random.below(17));
    for (uint8_t& byte : code) byte = random.next();
    if (const auto bundle = decode(aie2(), code)) {
      code.clear();
      encode(*bundle, code);
      ASSERT_TRUE(decode(aie2(), code) == bundle) << text_of(*bundle);
      ++decoded;
    }
  }
  EXPECT_GT(decoded, 100);
}

TEST(Assembly, MistakesNameTheirLine) {
  for (const char* line :
       {"add r0, r0, #64", "lda r0, [p0, #2]", "j #nowhere", "mov r0, r1; mov r2, r3", "vadd.7 x0"}) {
    const auto action = [&] { assemble(aie2(), std::string("nop\n") + line); };
    EXPECT_THAT(error_of<KernelError>(action).message, testing::HasSubstr("line 2")) << line;
  }
}

}  // namespace
}  // namespace tilewright::isa
