// In: bytes that stand for text. Out: UTF-8, the one encoding in Tilewright. No other is detected.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tilewright {

// What a search in text gives when it finds nothing.
inline constexpr size_t kNowhere = std::string_view::npos;

// With U+FFFD in place of each invalid byte.
std::string as_utf8(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace tilewright
