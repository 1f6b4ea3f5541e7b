// Seeded random netlists: each is laid out legally or refused, whatever its names and its order.
#include <algorithm>

#include "support/random.h"
#include "tests/placer/layout/test_netlist.h"

namespace tilewright {
namespace {

Depth random_depth(Random& random) {
  const int least = random.below(4) == 0 ? 1 + random.below(5) : 1;
  return {least, least + random.below(3)};
}

int64_t random_bytes(Random& random) { return 4 * (1 + random.below(random.below(6) == 0 ? 4000 : 500)); }

Netlist random_netlist(Random& random, int columns) {
  TestNetlist design;
  std::vector<NetEnd> kernels;
  for (int i = 1 + random.below(4 * columns); i > 0; --i) {
    kernels.push_back(design.kernel());
    NetlistNode& node = design.netlist.nodes.back();
    if (random.below(12) == 0) node.pin = Tile{random.below(columns), 2 + random.below(4)};
    if (random.below(4) == 0)
      node.reservations.push_back({"table", random_bytes(random), random.below(2) == 0});
    node.locks = random.below(2);
  }
  const auto any_kernel = [&] {
    NetEnd end = kernels[random.below(static_cast<int>(kernels.size()))];
    end.depth = random_depth(random);
    end.shared_depth = random_depth(random);
    return end;
  };
  const auto some_kernels = [&] {
    std::vector<NetEnd> sinks = {any_kernel()};
    while (random.below(3) == 0) sinks.push_back(any_kernel());
    return sinks;
  };
  for (int i = random.below(2 * static_cast<int>(kernels.size())); i > 0; --i) {
    design.join(any_kernel(), some_kernels(), random_bytes(random));
  }
  for (int i = 1 + random.below(2 * columns); i > 0; --i) {
    const int64_t bytes = random_bytes(random);
    const bool inward = random.below(2) == 0;
    const auto join = [&](const NetEnd& outer, const std::vector<NetEnd>& inner) {
      design.join(inward ? outer : inner.front(), inward ? inner : std::vector{outer}, bytes);
    };
    const int lanes = random.below(4);
    if (lanes == 0) {
      join(design.host(), some_kernels());
      continue;
    }
    const NetEnd fifo = design.fifo(lanes, 4 * bytes, random_depth(random));
    design.netlist.nodes.back().exclusive = random.below(8) == 0;
    join(design.host(), {design.wide(fifo)});
    for (int lane = 0; lane < lanes; ++lane) join(fifo, some_kernels());
  }
  return design.netlist;
}

Netlist reordered(const Netlist& original, Random& random) {
  Netlist netlist = original;
  std::vector<NetlistNodeId> shuffled;
  for (const NetlistNodeId node : netlist.nodes.ids()) shuffled.push_back(node);
  random.shuffle(shuffled);
  const IdVector<NetlistNodeId, NetlistNodeId> numbers(shuffled.begin(), shuffled.end());
  for (const NetlistNodeId node : numbers.ids()) netlist.nodes[numbers[node]] = original.nodes[node];
  for (NetlistFifo& fifo : netlist.fifos) fifo.node = numbers[fifo.node];
  random.shuffle<std::vector<Net>>(netlist.nets);
  for (Net& net : netlist.nets) {
    random.shuffle(net.sinks);
    net.source.node = numbers[net.source.node];
    for (NetEnd& sink : net.sinks) sink.node = numbers[sink.node];
  }
  return netlist;
}

std::optional<Layout> try_lay_out(const Netlist& netlist, const Device& device,
                                  const LayoutOptions& options) {
  EXPECT_EQ(find_faults(netlist), std::vector<std::string>());
  const bool is_short = count_shortfall(netlist, device, options.columns).has_value();
  try {
    Layout layout = lay_out(netlist, device, options);
    EXPECT_EQ(find_faults(netlist, device, layout), std::vector<std::string>());
    return layout;
  } catch (const MappingError& error) {
    EXPECT_EQ(error.certainty() == Certainty::Proven, is_short) << error.what();
    return std::nullopt;
  }
}

TEST(LayoutProperties, EveryLayoutIsLegalOnBothDevicesAtEveryWidth) {
  Random random(1);
  for (const Device& device : Device::all()) {
    for (int columns = 1; columns <= device.columns; ++columns) {
      const int cases = 4 + 48 / (columns * columns);
      int placed = 0;
      for (int i = 0; i < cases; ++i) {
        SCOPED_TRACE(format("{}, {} columns, case {}", device.name, columns, i));
        const LayoutStyle style = i % 4 == 3 ? LayoutStyle::Bare : LayoutStyle::Compiled;
        placed +=
            try_lay_out(random_netlist(random, columns), device, {columns, random.next(), style}) ? 1 : 0;
      }
      EXPECT_GT(placed, cases / 4) << device.name << ", " << columns << " columns";
    }
  }
}

TEST(LayoutProperties, WhetherItFitsDoesNotDependOnOrderOrSeed) {
  Random random(2);
  const Device& device = Device::named("npu1");
  for (int i = 0; i < 90; ++i) {
    const int columns = 1 + i % 3;
    const Netlist netlist = random_netlist(random, columns);
    EXPECT_EQ(try_lay_out(netlist, device, {columns}).has_value(),
              try_lay_out(reordered(netlist, random), device, {columns, random.next()}).has_value())
        << "case " << i;
  }
}

TEST(LayoutProperties, TheSameSeedGivesTheSameRoutesWhateverTheNames) {
  Random random(3);
  const Device& device = Device::named("npu2");
  int compared = 0;
  for (int i = 0; i < 6; ++i) {
    Netlist netlist = random_netlist(random, 3);
    const std::optional<Layout> first = try_lay_out(netlist, device, {4, 7});
    if (!first) continue;
    for (NetlistNode& node : netlist.nodes) node.name = std::to_string(random.next());
    const Layout second = lay_out(netlist, device, {4, 7});
    EXPECT_TRUE(std::ranges::equal(first->nodes, second.nodes, {}, &NodeLayout::tile, &NodeLayout::tile));
    EXPECT_TRUE(std::ranges::equal(first->nets, second.nets, {}, &NetLayout::route, &NetLayout::route));
    EXPECT_TRUE(std::ranges::equal(first->rings, second.rings, {}, &Ring::slots, &Ring::slots));
    ++compared;
  }
  EXPECT_GT(compared, 2);
}

}  // namespace
}  // namespace tilewright
