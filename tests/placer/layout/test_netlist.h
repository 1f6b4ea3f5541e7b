// In: a few calls that name nodes and join them. Out: a Netlist, or its Layout, verified.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "placer/layout/layout.h"
#include "placer/layout/verify.h"

namespace tilewright {

class TestNetlist {
 public:
  Netlist netlist;

  // Each node is "written" on a line of its own.
  NetEnd node(TileKind kind, const std::string& name) {
    const int line = 10 + static_cast<int>(netlist.nodes.size());
    return {.node = netlist.nodes.add({.name = name, .kind = kind, .where = {"app.py", line}}), .name = name};
  }
  NetEnd host() { return node(TileKind::Interface, "host"); }
  NetEnd kernel(const std::string& name = "kernel", std::optional<Tile> pin = {}) {
    NetEnd end = node(TileKind::Compute, name);
    netlist.nodes.back().pin = pin;
    netlist.nodes.back().reservations = {{"stack", 1024, true}};
    return end;
  }
  // The result is a leg's end. wide() makes it the end that moves every lane.
  NetEnd fifo(int lanes = 1, int64_t bytes = 256, Depth depth = {}) {
    NetEnd end = node(TileKind::Memory, "fifo");
    end.fifo = netlist.fifos.add({"fifo", end.node, std::vector<int64_t>(lanes, bytes), depth});
    return end;
  }
  NetEnd wide(NetEnd end) const {
    end.descriptors_per_slot = static_cast<int>(netlist.fifos[end.fifo].lane_bytes.size());
    return end;
  }

  NetId join(const NetEnd& source, const std::vector<NetEnd>& sinks, int64_t bytes = 256) {
    const int number = static_cast<int>(netlist.nets.size());
    return netlist.nets.add({"net", {"app.py", 100 + number}, source, sinks, bytes, 100 * bytes});
  }
  void chain(const std::vector<NetEnd>& ends, int64_t bytes = 256) {
    for (size_t i = 1; i < ends.size(); ++i) join(ends[i - 1], {ends[i]}, bytes);
  }

  Layout laid_out(int columns, const char* device = "npu1", uint64_t seed = 0) const {
    EXPECT_EQ(find_faults(netlist), std::vector<std::string>());
    Layout layout = lay_out(netlist, Device::named(device), {.columns = columns, .seed = seed});
    EXPECT_EQ(find_faults(netlist, Device::named(device), layout), std::vector<std::string>());
    return layout;
  }
};

}  // namespace tilewright
