// In: a Plan. Out: when each object moves, and so how many slots each ring needs.
//
// An object moves as late as it can: just before its first use at any sink, and before every later object.
// It then takes a slot at every sink until that sink's last use, and at its source from being written until
// it moves. Slots are taken and given back in order. A ring's least depth is the most slots taken at one
// time.
//
//   a makes objects 0, 1 and 2 at times 1, 3 and 5, and b uses them at 9, 7 and 11
//     ->   they move at 6, 6 and 10; a's ring needs 3 slots, and b's 2
#pragma once

#include <span>
#include <vector>

#include "placer/ir/plan.h"

namespace tilewright {

// Sets every flow's `transfers`, drops the empty flows, and puts a FIFO's inputs before its outputs.
// Throws MappingError if some object would have to move before it is made.
void time_transfers(Plan& plan);

// Each time becomes the latest up to it, or the earliest from it on.
void prefix_max(std::vector<Time>& times);
void suffix_min(std::vector<Time>& times);

// Each of these gives a time for each object, and never goes backwards.

// When the source has finished it.
std::vector<Time> made_times(const Flow& flow);
// When a core first needs its slot, to write or to read it or a later one. kNever if it never does.
std::vector<Time> first_needed(const Terminal& core, int objects);
// When a core gives its slot back. An object that the core does not use is given back as it arrives.
std::vector<Time> finished_times(const Flow& flow, const Terminal& sink);

// The most objects that are between their two times at once, both included.
int max_live(std::span<const Time> from, std::span<const Time> until);

int source_depth(const Flow& flow);
int sink_depth(const Flow& flow, const Terminal& sink);
// Of one ring that the source's core writes and the sink's reads.
int shared_depth(const Flow& flow, const Terminal& sink);
// The most objects that a sink has between their first and last uses: its depth if none arrived early.
int live_depth(const Flow& flow, const Terminal& sink);

// Whether each view that `flow` reads holds the same bytes by the time that `other` moves its own object.
bool can_read_early(const Plan& plan, const Flow& flow, const Flow& other);

// Whether two flows have as many objects, and neither is ever more than `slack` of them ahead.
bool in_step(const Flow& first, const Flow& second, int slack);

}  // namespace tilewright
