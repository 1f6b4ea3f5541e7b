// In: a Netlist, or a Netlist and its Layout. Out: text for people to read. TILEWRIGHT_DUMP writes both.
#pragma once

#include <string>

#include "placer/layout/layout.h"

namespace tilewright {

// These follow no id, so a form that find_faults() rejects prints too.
std::string to_text(const Netlist& netlist);
std::string to_text(const Netlist& netlist, const Layout& layout);

}  // namespace tilewright
