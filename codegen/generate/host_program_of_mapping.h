// In: a Mapping, and its bundle's manifest. Out: the bundle's host program, its constants, and the
// instructions of a call with the traced values.
//
// Run-time parameters are written before any data moves.
#pragma once

#include "bundle/bundle.h"
#include "placer/mapping.h"

namespace tilewright {

void add_host_program(Bundle& bundle, const Mapping& mapping);

}  // namespace tilewright
