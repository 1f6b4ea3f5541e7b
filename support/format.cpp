#include "support/format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace tilewright {

std::string format_packed(std::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string grouped(int64_t number) {
  const std::string digits = fmt::format("{}", fmt::group_digits(number < 0 ? -uint64_t(number) : number));
  return number < 0 ? "-" + digits : digits;
}

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string quoted_list(std::span<const std::string> names) {
  constexpr size_t kMaxNamed = 8;
  std::vector<std::string> items;
  for (const std::string& name : names.first(std::min(names.size(), kMaxNamed))) {
    items.push_back("'" + name + "'");
  }
  if (names.size() > kMaxNamed) items.push_back(fmt::format("{} more", names.size() - kMaxNamed));
  if (items.size() < 2) return join(items, "");
  return join(std::span(items).first(items.size() - 1), ", ") + " and " + items.back();
}

}  // namespace tilewright
