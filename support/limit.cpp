#include "support/limit.h"

#include "support/error.h"
#include "support/format.h"

namespace tilewright {

void require_at_most(int64_t count, int64_t most, std::string_view what) {
  if (count <= most) return;
  throw BundleError(
      {.id = "bundle-limit",
       .message = format("there are {} {}; a bundle may have {}", grouped(count), what, grouped(most)),
       .hint = "split the application into smaller ones"});
}

}  // namespace tilewright
