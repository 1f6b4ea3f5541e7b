// Refuses a file that holds more of something than any real one does.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilewright {

// Throws BundleError if there are more than `most` of `what`.
void require_at_most(int64_t count, int64_t most, std::string_view what);

}  // namespace tilewright
