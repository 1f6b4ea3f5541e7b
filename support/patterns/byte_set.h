// Which bytes of a buffer some views cover. Its cost follows their runs, not the buffer's size.
#pragma once

#include <cstdint>
#include <map>

#include "support/patterns/access_pattern.h"

namespace tilewright {

class ByteSet {
 public:
  // Returns whether none of them was in it before.
  bool add(const AccessPattern& view);
  bool contains(const AccessPattern& view) const;
  bool meets(const AccessPattern& view) const;

 private:
  bool meets(int64_t begin, int64_t end) const;

  std::map<int64_t, int64_t> ranges_;  // from each begin to its end; no two touch
};

}  // namespace tilewright
