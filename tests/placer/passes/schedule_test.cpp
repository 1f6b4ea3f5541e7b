#include "placer/ir/schedule.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

class ScheduleTest : public PassTest {
 protected:
  void SetUp() override {
    const Value x = array("x", {2, 64});
    const Value y = array("y", {2, 64});
    const NodeId a = kernel("a");
    const NodeId b = kernel("b");
    const std::vector<Value> rows = {call(a, {x[0]}), call(a, {x[1]})};
    for (int row = 0; row < 2; ++row) trace.write(y[row], call(b, {rows[row]}));
    end_trace();
  }
};

TEST_F(ScheduleTest, TraceOrderUnrollsTheStepsAsTheyWereTraced) {
  EXPECT_EQ(to_text(schedule), R"(1: a(x[0] 64 bytes)
3: a(x[64] 64 bytes)
5: b(a.p1[0])
7: y[0] 64 bytes = b.p1[0]
9: b(a.p1[1])
11: y[64] 64 bytes = b.p1[1]
)");
}

TEST_F(ScheduleTest, LockstepOrderFinishesARowBeforeItStartsTheNext) {
  const Schedule lockstep = lockstep_order(schedule);
  expect_sound("lockstep_order", &lockstep);
  EXPECT_EQ(to_text(lockstep), R"(1: a(x[0] 64 bytes)
3: b(a.p1[0])
5: y[0] 64 bytes = b.p1[0]
7: a(x[64] 64 bytes)
9: b(a.p1[1])
11: y[64] 64 bytes = b.p1[1]
)");
}

}  // namespace
}  // namespace tilewright
