#include "codegen/native/object_copies.h"

#include <algorithm>
#include <cstring>

namespace tilewright::native {

bool has_writable_data(const Elf32& object) {
  return std::ranges::any_of(object.sections(), [](const Elf32_Shdr& section) {
    return (section.sh_flags & SHF_WRITE) != 0 && section.sh_size > 0;
  });
}

// The new names extend a copy of the string table, at the end of the file. A COMDAT group is identified by
// a symbol's name, so groups are renamed too.
std::string with_suffix(const Elf32& object, std::string_view suffix) {
  std::string file(object.bytes());
  const auto store = [&](size_t table, size_t index, const auto& record) {
    std::memcpy(file.data() + table + index * sizeof record, &record, sizeof record);
  };
  const Elf32_Shdr& symbol_table = object.symbol_table();
  Elf32_Shdr string_table = object.section(symbol_table.sh_link);
  std::string strings(object.contents(string_table));
  for (size_t index = 0; index < object.symbols().size(); ++index) {
    Elf32_Sym symbol = object.symbols()[index];
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_name == 0) continue;
    const std::string_view old_name = object.name(symbol);
    symbol.st_name = strings.size();
    strings.append(old_name).append(suffix).push_back('\0');
    store(symbol_table.sh_offset, index, symbol);
  }
  string_table.sh_offset = file.size();
  string_table.sh_size = strings.size();
  store(object.header().e_shoff, symbol_table.sh_link, string_table);
  return file + strings;
}

}  // namespace tilewright::native
