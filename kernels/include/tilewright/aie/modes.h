// The API's names for the core's rounding and saturation modes.
#pragma once

#include "tilewright/aie/register.h"

namespace aie {

enum class rounding_mode : unsigned {
  floor = 0,
  ceil = 1,
  symmetric_floor = 2,
  symmetric_ceil = 3,
  negative_inf = 8,
  positive_inf = 9,
  symmetric_zero = 10,
  symmetric_inf = 11,
  conv_even = 12,
  conv_odd = 13,
};

enum class saturation_mode : unsigned { none = 0, saturate = 1, truncate = saturate, symmetric = 3 };

TILEWRIGHT_INLINE rounding_mode get_rounding() { return rounding_mode{detail::core_rounding}; }
TILEWRIGHT_INLINE void set_rounding(rounding_mode mode) {
  detail::core_rounding = static_cast<unsigned>(mode);
}
TILEWRIGHT_INLINE rounding_mode swap_rounding(rounding_mode mode) {
  const rounding_mode previous = get_rounding();
  set_rounding(mode);
  return previous;
}

TILEWRIGHT_INLINE saturation_mode get_saturation() { return saturation_mode{detail::core_saturation}; }
TILEWRIGHT_INLINE void set_saturation(saturation_mode mode) {
  detail::core_saturation = static_cast<unsigned>(mode);
}
TILEWRIGHT_INLINE saturation_mode swap_saturation(saturation_mode mode) {
  const saturation_mode previous = get_saturation();
  set_saturation(mode);
  return previous;
}

// Sets a mode until the end of the scope.
template <class Mode>
class scoped_mode {
 public:
  TILEWRIGHT_INLINE explicit scoped_mode(Mode mode) : previous_(swap(mode)) {}
  TILEWRIGHT_INLINE ~scoped_mode() { swap(previous_); }
  scoped_mode(const scoped_mode&) = delete;
  scoped_mode& operator=(const scoped_mode&) = delete;

 private:
  TILEWRIGHT_INLINE static rounding_mode swap(rounding_mode mode) { return swap_rounding(mode); }
  TILEWRIGHT_INLINE static saturation_mode swap(saturation_mode mode) { return swap_saturation(mode); }

  Mode previous_;
};

struct tile_id {
  uint16 row, col;
};

class tile {
 public:
  static tile current() { return {}; }

  TILEWRIGHT_INLINE rounding_mode get_rounding() const { return aie::get_rounding(); }
  TILEWRIGHT_INLINE void set_rounding(rounding_mode mode) const { aie::set_rounding(mode); }
  TILEWRIGHT_INLINE saturation_mode get_saturation() const { return aie::get_saturation(); }
  TILEWRIGHT_INLINE void set_saturation(saturation_mode mode) const { aie::set_saturation(mode); }

  TILEWRIGHT_UNSUPPORTED("a kernel's result may not depend on its tile") tile_id id() const;
  TILEWRIGHT_UNSUPPORTED("a kernel's result may not depend on its tile") tile_id global_id() const;
  TILEWRIGHT_UNSUPPORTED("the simulator does not count a core's cycles") uint64_t cycles() const;
};

}  // namespace aie
