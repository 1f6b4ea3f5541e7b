#include "support/text.h"

#include <boost/nowide/utf/utf.hpp>

namespace tilewright {

std::string as_utf8(std::string_view bytes) {
  namespace utf = boost::nowide::utf;
  std::string text;
  text.reserve(bytes.size());
  // Boost's own conversion would also drop the character after an invalid one, which may end a line.
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto first = next;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, bytes.end()))) {
      text.append(first, next);
    } else {
      text += "\uFFFD";
      next = first + 1;
    }
  }
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  while (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  return text;
}

}  // namespace tilewright
