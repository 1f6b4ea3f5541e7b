// Where each buffer of a lowered graph lives, and what the runner copies around a call.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

// Memory in a memory tile whose views the host's instructions move, as they move the host's own.
struct Store {
  std::string name;
  LineId line;
  int64_t bytes = 0;
  bool wraps = false;  // addresses are taken modulo `bytes`
  // Of one that spans neighbouring tiles: the column of the first, which it fills.
  std::optional<int> first_column;
  std::vector<AccessPattern> zeroed;  // when the application is loaded
  std::vector<GraphNodeId> nodes;     // that it stands for
};

using StoreId = Id<Store>;

struct Home {
  enum class Kind {
    Nowhere,   // no DMA touches it
    Own,       // an array of the caller's, which the NPU is handed as it is
    Carried,   // host memory that all configurations share
    Exchange,  // host memory that the runner copies to and from in each call
    Private,   // host memory that only the array uses, once it is loaded
    Store,
  };

  Kind kind = Kind::Nowhere;
  StoreId store;
  int64_t offset = 0;
};

// Where either buffer is none, its offset is in the exchange.
struct RunnerCopy {
  HostBufferId from;
  HostBufferId to;
  StridedCopy copy;
  FormulaId shift;  // of `from`
  GuardId guard;
};

struct Storage {
  IdVector<HostBufferId, Home> homes;
  IdVector<StoreId, Store> stores;
  int64_t exchange_bytes = 0;
  int64_t private_bytes = 0;
  std::vector<PlacedBytes> constants;
  std::vector<AccessPattern> cleared;  // of the exchange, before each call
  std::vector<RunnerCopy> copies_in;
  std::vector<RunnerCopy> copies_out;
  // Private memory from which a short object is padded to its ring's size, and to which the padding goes.
  std::optional<int64_t> filler;
  // The buffers whose moves need no order among themselves.
  std::set<HostBufferId> unordered;

  // None for host memory.
  StoreId store_of(HostBufferId buffer) const {
    return homes.contains(buffer) ? homes[buffer].store : StoreId();
  }
};

}  // namespace tilewright
