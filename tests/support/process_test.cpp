#include "support/system/process.h"

#include <gtest/gtest.h>

#include <csignal>
#include <stdexcept>

#include "support/system/interruption.h"

namespace tilewright {
namespace {

TEST(Process, KeepsArgumentsAsTextAndStreamsApart) {
  const ProcessResult result =
      run_process({*find_program("sh"), "-c", "printf %s \"$0\"; pwd >&2; exit 3", "a 'b' $HOME; c"}, "/");
  EXPECT_EQ(result.output, "a 'b' $HOME; c");
  EXPECT_EQ(result.errors, "/\n");
  EXPECT_EQ(result.status, 3);
}

TEST(Process, ReadsMoreThanAPipeHoldsFromBothStreams) {
  const ProcessResult result =
      run_process({"/bin/sh", "-c", "head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero; kill -TERM $$"});
  EXPECT_EQ(result.errors.size(), 300000);
  EXPECT_EQ(result.output.size(), 200000);
  EXPECT_EQ(result.status, -SIGTERM);
}

TEST(Process, ReportsAProgramThatIsNotThere) {
  EXPECT_EQ(find_program("no-such-program"), std::nullopt);
  EXPECT_THROW(run_process({"/no/such/program"}), std::filesystem::filesystem_error);
}

TEST(Process, StopsWhenInterrupted) {
  const InterruptionScope scope([] { throw std::domain_error("stop"); });
  EXPECT_THROW(run_process({*find_program("sleep"), "1000"}), std::domain_error);
}

}  // namespace
}  // namespace tilewright
