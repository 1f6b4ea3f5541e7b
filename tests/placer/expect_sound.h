// A PassObserver that fails the test at the first pass to leave a faulty form.
#pragma once

#include <gtest/gtest.h>

#include "placer/verify.h"

namespace tilewright {

inline void expect_sound(std::string_view pass, IntermediateForm form) {
  for (const std::string& fault : std::visit([](const auto* value) { return find_faults(*value); }, form))
    ADD_FAILURE() << "after " << pass << ": " << fault;
}

}  // namespace tilewright
