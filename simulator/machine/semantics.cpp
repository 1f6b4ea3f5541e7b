#include "simulator/machine/semantics.h"

#include <charconv>

namespace tilewright::emulation {

Mnemonic::Mnemonic(std::string_view text) : stem(text.substr(0, text.find('.'))) {
  for (text.remove_prefix(stem.size()); !text.empty();) {
    const std::string_view suffix = text.substr(1, text.find('.', 1) - 1);
    if (suffix != "2d" && suffix != "3d") suffixes.push_back(suffix);
    text.remove_prefix(suffix.size() + 1);
  }
}

int Mnemonic::bits(size_t from_end) const {
  const std::string_view type = from_end < suffixes.size() ? suffixes.rbegin()[from_end] : stem;
  int width = 0;
  std::from_chars(type.data() + (type.find_last_not_of("0123456789") + 1), type.data() + type.size(), width);
  return width;
}

CoreOperand Mnemonic::sign(ScalarRegister control, size_t from_end) const {
  const char kind = from_end < suffixes.size() ? suffixes.rbegin()[from_end].front() : 's';
  return kind == 'd' ? CoreOperand{.at = control} : CoreOperand{.constant = kind == 'u' ? 0U : 1U};
}

}  // namespace tilewright::emulation
