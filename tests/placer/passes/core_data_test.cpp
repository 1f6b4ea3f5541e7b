#include "placer/passes/core_data.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using FindCoreData = PassTest;

TEST_F(FindCoreData, ChoosesASourceForEachScalar) {
  const Value x = array("x", {40, 64});
  const NodeId a = kernel("a", 1, 3);
  for (int64_t row = 0; row < 40; ++row) {
    trace.call(
        a, {x[row], bytes_of_shape({64}), Number(int64_t{7}), Number(3 * row), Number(row * row * row % 41)});
  }
  make_timed_plan();
  const CoreData data = find_core_data(plan, CoreId(0), {});
  const std::vector<ScalarSource>& scalars = data.scalars.at(GraphNodeId(0));
  EXPECT_EQ(scalars[0].kind, ScalarSource::Kind::Runtime);
  EXPECT_EQ(scalars[1].kind, ScalarSource::Kind::Computed);
  EXPECT_EQ(scalars[2].kind, ScalarSource::Kind::Table);
  EXPECT_EQ(data.reservations[scalars[2].reservation].bytes, 160);
  EXPECT_FALSE(data.needs_start_lock);
}

TEST_F(FindCoreData, ACoreWithOnlyConstantsWaitsForTheStartOfACall) {
  const Value table = trace.constant(bytes_of_shape({4}), std::string("abcd"));
  trace.result(call(kernel("a"), {table}));
  make_timed_plan();
  const CoreData data = find_core_data(plan, CoreId(0), {});
  EXPECT_EQ(data.contents[data.constants.at(ConstantId(0))], std::string("abcd"));
  EXPECT_TRUE(data.needs_start_lock);
}

}  // namespace
}  // namespace tilewright
