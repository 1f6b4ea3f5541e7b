// Lets a caller see each intermediate form as a pass leaves it: to write it out, or to check it.
#pragma once

#include <functional>
#include <string_view>
#include <variant>

namespace tilewright {

struct Graph;
struct Schedule;
struct Plan;
struct Netlist;
struct Mapping;

// Each has a `to_text` (print.h) and a `find_faults` (verify.h).
using IntermediateForm =
    std::variant<const Graph*, const Schedule*, const Plan*, const Netlist*, const Mapping*>;

// It also sees the attempts that turn out not to fit. The form lasts only as long as the call.
using PassObserver = std::function<void(std::string_view pass, IntermediateForm form)>;

inline void observe_nothing(std::string_view /*pass*/, IntermediateForm /*form*/) {}

}  // namespace tilewright
