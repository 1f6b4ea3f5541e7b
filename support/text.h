// In: bytes that stand for text. Out: UTF-8, the one encoding in Tilewright. No other is detected.
#pragma once

#include <string>
#include <string_view>

namespace tilewright {

// With U+FFFD in place of each invalid byte.
std::string as_utf8(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace tilewright
