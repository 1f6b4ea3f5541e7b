// In: the bytes of a little-endian ELF file, of 32 or 64 bits. Out: its tables, as the records of <elf.h>.
//
// No offset or index in the file is trusted: any function throws BundleError if one leads outside it.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace tilewright {

struct ElfClass32 {
  static constexpr int kId = ELFCLASS32;
  using Header = Elf32_Ehdr;
  using Section = Elf32_Shdr;
  using Segment = Elf32_Phdr;
  using Symbol = Elf32_Sym;
  using Relocation = Elf32_Rela;
};

struct ElfClass64 {
  static constexpr int kId = ELFCLASS64;
  using Header = Elf64_Ehdr;
  using Section = Elf64_Shdr;
  using Segment = Elf64_Phdr;
  using Symbol = Elf64_Sym;
  using Relocation = Elf64_Rela;
};

// The bytes must outlive it.
template <typename Class>
class ElfFile {
 public:
  using Header = typename Class::Header;
  using Section = typename Class::Section;
  using Segment = typename Class::Segment;
  using Symbol = typename Class::Symbol;
  using Relocation = typename Class::Relocation;

  explicit ElfFile(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const Header& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section& section(uint64_t index) const;
  std::vector<Segment> segments() const;
  std::vector<Relocation> relocations(const Section& table) const;

  // The full symbol table, or the dynamic one of a file that has no other. Empty if it has neither.
  const Section& symbol_table() const { return symbol_table_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }

  std::string_view name(const Section& section) const;
  std::string_view name(const Symbol& symbol) const;
  // The bytes that the file stores, so none for .bss.
  std::string_view contents(const Section& section) const;
  std::string_view contents(const Segment& segment) const;

 private:
  std::string_view string_at(uint64_t table, uint64_t offset) const;

  std::string_view bytes_;
  Header header_{};
  std::vector<Section> sections_;
  Section symbol_table_{};
  std::vector<Symbol> symbols_;
};

extern template class ElfFile<ElfClass32>;
extern template class ElfFile<ElfClass64>;
using Elf32 = ElfFile<ElfClass32>;
using Elf64 = ElfFile<ElfClass64>;

}  // namespace tilewright
