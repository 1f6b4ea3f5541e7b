// The router alone, on streams between given tiles.
#include "placer/layout/router.h"

#include <gmock/gmock.h>

#include <set>

namespace tilewright::layout {
namespace {

using testing::ElementsAre;

RouteRequest request(const TileGrid& grid, Tile source, const std::vector<Tile>& sinks) {
  RouteRequest stream{.source = {grid.number(source)}};
  for (const Tile sink : sinks) stream.sinks.push_back({grid.number(sink)});
  return stream;
}

// Five streams from the cores of column 0, where four ports lead down to its memory tile.
std::vector<RouteRequest> five_down(const TileGrid& grid) {
  std::vector<RouteRequest> streams;
  for (const int row : {2, 2, 3, 3, 4}) streams.push_back(request(grid, {0, row}, {{0, 1}}));
  return streams;
}

TEST(Router, JoinsNeighboursInOneHop) {
  const TileGrid grid(Device::named("npu1"), 1);
  const RoutedStream routed = route(grid, {request(grid, {0, 2}, {{0, 3}})}, 0).routes.at(0);
  EXPECT_THAT(routed.channels, ElementsAre(0, 0));
  EXPECT_THAT(routed.connections, ElementsAre(Connection{{0, 2}, {PortKind::Dma, 0}, {PortKind::North, 0}},
                                              Connection{{0, 3}, {PortKind::South, 0}, {PortKind::Dma, 0}}));
  EXPECT_EQ(routed.hops, 1);
}

TEST(Router, AMulticastSharesItsTrunk) {
  const TileGrid grid(Device::named("npu1"), 2);
  const Routing routing = route(grid, {request(grid, {0, 0}, {{0, 5}, {0, 3}, {1, 5}})}, 0);
  EXPECT_EQ(routing.routes.at(0).hops, 6);
}

TEST(Router, MemoryTilesHaveNoLinksToTheSide) {
  const TileGrid grid(Device::named("npu1"), 2);
  EXPECT_EQ(route(grid, {request(grid, {0, 1}, {{1, 1}})}, 0).routes.at(0).hops, 3);
}

TEST(Router, TakesAChannelOfThePoolAskedFor) {
  const TileGrid grid(Device::named("npu1"), 1);
  for (const int pool : {0, 1}) {
    RouteRequest stream = request(grid, {0, 1}, {{0, 1}});
    stream.source.pool = pool;
    stream.sinks[0].pool = 1 - pool;
    const RoutedStream routed = route(grid, {stream}, 0).routes.at(0);
    EXPECT_EQ(routed.channels.at(0) % 2, pool);
    EXPECT_EQ(routed.channels.at(1) % 2, 1 - pool);
  }
}

TEST(Router, NegotiatesADetourAndUsesNoOutputTwice) {
  const TileGrid grid(Device::named("npu1"), 2);
  const Routing routing = route(grid, five_down(grid), 0);
  ASSERT_EQ(routing.routes.size(), 5);
  std::set<std::pair<Tile, Port>> outputs;
  int hops = 0;
  for (const RoutedStream& routed : routing.routes) {
    hops += routed.hops;
    for (const Connection& connection : routed.connections)
      EXPECT_TRUE(outputs.emplace(connection.tile, connection.output).second);
  }
  // One goes east, down past the other memory tile, west and up.
  EXPECT_EQ(hops, 1 + 1 + 2 + 2 + 3 + 4);
}

TEST(Router, NamesTheLinkWhereThereIsNoDetour) {
  const TileGrid grid(Device::named("npu1"), 1);
  const Routing routing = route(grid, five_down(grid), 0);
  EXPECT_TRUE(routing.routes.empty());
  ASSERT_EQ(routing.congested.size(), 1);
  EXPECT_EQ(routing.congested[0].tile, (Tile{0, 2}));
  EXPECT_EQ(routing.congested[0].heading, PortKind::South);
  EXPECT_THAT(routing.congested[0].streams, ElementsAre(0, 1, 2, 3, 4));
}

}  // namespace
}  // namespace tilewright::layout
