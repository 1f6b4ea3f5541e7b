// Passes that make a Plan need fewer DMA channels. Each takes a timed Plan, leaves it timed, and does only as
// much as its limit asks for; a limit that cannot be reached is left to the layout to report.
//
// Flows between the same two places share a channel. Others meet in a memory-tile stage, which deals out or
// collects one object of each in turn.
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

// Legs of one stage that meet the same core, or the same other stage, share a channel.
void pair_stage_legs(Plan& plan);

// No stage has more than `fan` flows on a side. One that faces the host is cut into several, each with its
// own part of the host's views, if that takes at most `columns`; any other becomes a tree.
void narrow_stages(Plan& plan, int fan, int columns);

// No core has more than `channels` flows in, or out.
void share_core_channels(Plan& plan, int channels, int fan);

// No more than `channels` streams start at the host, or end there.
void share_host_channels(Plan& plan, int channels, int fan);

}  // namespace tilewright
