#include "support/text.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace tilewright {
namespace {

TEST(Text, OnlyInvalidBytesAreReplaced) {
  EXPECT_EQ(as_utf8("café 表 \U0001F600"), "café 表 \U0001F600");
  EXPECT_EQ(as_utf8("caf\xE9\n"), "caf\uFFFD\n");
  EXPECT_EQ(as_utf8("cut \xC3"), "cut \uFFFD");
  EXPECT_EQ(as_utf8("\xC0\x80"), "\uFFFD\uFFFD");            // overlong
  EXPECT_EQ(as_utf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");  // a surrogate
}

TEST(Text, AnErrorIsValidUtf8) {
  const KernelError error({.id = "kernel-file", .message = "cannot read 'caf\xE9'", .notes = {"\xFF"}});
  EXPECT_EQ(as_utf8(error.what()), error.what());
  EXPECT_EQ(error.diagnostic().str(), error.what());
}

}  // namespace
}  // namespace tilewright
