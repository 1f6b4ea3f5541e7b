// Passes that make a Plan need fewer DMA channels. Each takes a timed Plan, leaves it timed, and does only as
// much as its limit asks for; a limit that cannot be reached is left to the layout to report.
//
// Flows between the same two places share a channel. Others meet in a memory-tile FIFO, which deals out or
// collects one object of each in turn.
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

// Legs of one FIFO that meet the same core, or the same other FIFO, share a channel.
//
//   legs 0 and 2 -> a,  legs 1 and 3 -> b: four flows   ->   two, each with objects of two parts
void pair_fifo_legs(Plan& plan);

// No FIFO has more than `fan` flows on a side. One that faces the host is cut into several, each with its
// own part of the host's views, if that takes at most `columns`; any other becomes a tree.
//
//   fifo -> 8 cores, with a fan of 6   ->   fifo -> 5 cores and a new fifo -> 3 cores
void narrow_fifos(Plan& plan, int fan, int columns);

// No core has more than `channels` flows in, or out.
//
//   a -> sum,  b -> sum,  c -> sum, with 2 channels   ->   {a, b} -> fifo -> sum,  c -> sum
void share_core_channels(Plan& plan, int channels, int fan);

// No more than `channels` streams start at a store, or end there; without one, at the host.
//
//   x -> a,  x -> b,  x -> c, with 2 channels   ->   x -> fifo -> a and b,  x -> c
void share_host_channels(Plan& plan, StoreId store, int channels, int fan);

}  // namespace tilewright
