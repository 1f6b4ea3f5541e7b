// In: a Netlist, or a Netlist and its Layout. Out: each rule that it breaks; nothing if it is sound.
//
//   net2 'blur.out': a switch output is used twice
//
// It shares no code with the stages of the layout, and takes only the device model's word.
#pragma once

#include <string>
#include <vector>

#include "placer/layout/layout.h"

namespace tilewright {

// Whether it is well formed, as lay_out() assumes. A netlist that does not fit may be sound.
std::vector<std::string> find_faults(const Netlist& netlist);

// Against the chip's rules and the terms of `netlist`, which must be sound.
std::vector<std::string> find_faults(const Netlist& netlist, const Device& device, const Layout& layout);

}  // namespace tilewright
