// In: a bundle whose streams share links as packets. Out: how it could stop on the chip, if it could.
//
// A packet holds its arbiters until its last word is taken, so one whose receiver has no room blocks the
// others. That is a deadlock if the room depends on a packet that is blocked. Which packet comes first is a
// matter of timing, so one run shows little. Instead each stream in turn is held back as long as anything
// else can move. A stream that is then found waiting for room is said to wait on it, and no cycle of such
// waits may lead back to the links that it shares.
#pragma once

#include <optional>

#include "bundle/bundle.h"

namespace tilewright {

// The bundle must pass dry_run().
std::optional<Diagnostic> find_packet_hazard(const Bundle& bundle);

}  // namespace tilewright
