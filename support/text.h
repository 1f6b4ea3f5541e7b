// In: bytes that stand for text. Out: UTF-8, the one encoding in Tilewright. No other is detected.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tilewright {

// With U+FFFD in place of each invalid byte. For text that is only shown, such as a program's output.
std::string as_utf8(std::string_view bytes);

// The first line, counting from 1, that holds invalid UTF-8 or a NUL. For text that is refused unless exact.
std::optional<int> first_line_not_utf8(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace tilewright
