// What AMD's Linux driver imposes on every device.
#pragma once

namespace tilewright {

// After this long it may stop a call: the default of amdxdna's tdr_timeout_ms, and of the older
// timeout_in_sec.
inline constexpr int kWatchdogSeconds = 2;

}  // namespace tilewright
