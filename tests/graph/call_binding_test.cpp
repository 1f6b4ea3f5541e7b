#include "graph/rules/call_binding.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/expect_error.h"

namespace tilewright {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kOut = kOutputParameter;
const CallArgument kBuffer{ArgumentKind::Buffer};
const CallArgument kScalar{ArgumentKind::Scalar};
const CallArgument kElement{ArgumentKind::Element};

// void blend(int n, uint8_t* a, uint8_t* b, int gain, uint8_t* c)
Callee blend() {
  const auto pointer = [](const char* name) { return Parameter{name, "uint8_t *", true}; };
  const auto number = [](const char* name) { return Parameter{name, "int", false, ElementType::Int32}; };
  return {"blend", {number("n"), pointer("a"), pointer("b"), number("gain"), pointer("c")}};
}

std::vector<int> slots(const Callee& callee, const std::vector<CallArgument>& arguments) {
  return bind_call(callee, arguments);
}

Diagnostic refusal(const Callee& callee, const std::vector<CallArgument>& arguments) {
  return error_of<GraphError>([&] { bind_call(callee, arguments); });
}

TEST(CallBinding, BuffersAndNumbersEachFillTheirParametersFromTheLeft) {
  EXPECT_THAT(slots(blend(), {kBuffer, kScalar, kScalar, kBuffer}), ElementsAre(1, 0, 3, 2, kOut));
  EXPECT_THAT(slots(blend(), {kScalar, kScalar, kBuffer}), ElementsAre(0, 2, kOut, 1, kOut));
  EXPECT_THAT(slots(blend(), {kScalar, kScalar}), ElementsAre(0, kOut, kOut, 1, kOut));
}

TEST(CallBinding, KeywordsTakeTheirParametersFirst) {
  EXPECT_THAT(slots(blend(), {kBuffer, kScalar, {ArgumentKind::Scalar, "n"}, {ArgumentKind::Buffer, "a"}}),
              ElementsAre(2, 3, 0, 1, kOut));
}

TEST(CallBinding, DeclaredOutputsMayStandAnywhere) {
  Callee callee = blend();
  callee.declared_outputs = {1};
  EXPECT_THAT(slots(callee, {kBuffer, kBuffer, kScalar, kScalar}), ElementsAre(2, kOut, 0, 3, 1));
  EXPECT_THAT(refusal(callee, {kBuffer, kScalar, kScalar}).message, HasSubstr("no buffer for 'c'"));
  EXPECT_EQ(refusal(callee, {kBuffer, kBuffer, kBuffer, kScalar, kScalar}).id, "buffer-count");
  EXPECT_EQ(refusal(callee, {{ArgumentKind::Buffer, "a"}}).id, "argument-keyword");
}

TEST(CallBinding, TheLeftmostSpareElementsAreBuffers) {
  EXPECT_THAT(slots(blend(), {kElement, kElement}), ElementsAre(0, kOut, kOut, 1, kOut));
  EXPECT_THAT(slots(blend(), {kScalar, kElement, kElement}), ElementsAre(0, 1, kOut, 2, kOut));
}

TEST(CallBinding, WrongCountsAreRefused) {
  EXPECT_THAT(refusal(blend(), {kBuffer, kBuffer, kBuffer, kScalar, kScalar}).message,
              HasSubstr("expecting less than 3"));
  EXPECT_THAT(refusal(blend(), {kBuffer, kScalar}).message, HasSubstr("1 RTP args, but expecting 2"));
  EXPECT_THAT(refusal(blend(), {kScalar, kScalar, kScalar}).message,
              HasSubstr("3 RTP args, but expecting 2"));
}

TEST(CallBinding, TheFirstCallFixesTheInputs) {
  Callee callee = blend();
  callee.earlier_outputs = {4};
  EXPECT_EQ(refusal(callee, {kBuffer, kBuffer, kScalar, kScalar}).id, "no error");
  EXPECT_THAT(refusal(callee, {kBuffer, kScalar, kScalar}).message,
              HasSubstr("but previously called with 2"));
}

TEST(CallBinding, WrongKindsAreRefused) {
  EXPECT_THAT(refusal(blend(), {{ArgumentKind::Unusable, "", "str"}}).message, HasSubstr("of type str"));
  EXPECT_EQ(refusal(blend(), {{ArgumentKind::Scalar, "a"}}).id, "argument-keyword");
  EXPECT_EQ(refusal(blend(), {{ArgumentKind::TracedElement, "n"}}).id, "argument-keyword");
  EXPECT_EQ(refusal(blend(), {{ArgumentKind::Scalar, "gian"}}).id, "argument-keyword");
}

}  // namespace
}  // namespace tilewright
