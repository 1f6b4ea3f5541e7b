#include "support/elf.h"

#include <algorithm>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (holds) return;
  throw BundleError({.id = "elf-invalid",
                     .message = format("the ELF file cannot be read: {}", otherwise),
                     .hint = "build or copy it again"});
}

std::string_view slice(std::string_view file, uint64_t offset, uint64_t bytes) {
  require(offset <= file.size() && bytes <= file.size() - offset, "it is cut short");
  return file.substr(offset, bytes);
}

// A copy, as the file's bytes need not be aligned.
template <typename Record>
std::vector<Record> records(std::string_view table) {
  std::vector<Record> copy(table.size() / sizeof(Record));
  std::copy_n(table.begin(), copy.size() * sizeof(Record), reinterpret_cast<char*>(copy.data()));
  return copy;
}

template <typename Record>
std::vector<Record> header_table(std::string_view file, uint64_t offset, uint16_t count, uint16_t each) {
  if (count == 0) return {};
  require(each == sizeof(Record), "its headers have an unknown size");
  return records<Record>(slice(file, offset, count * sizeof(Record)));
}

}  // namespace

template <typename Class>
ElfFile<Class>::ElfFile(std::string_view bytes) : bytes_(bytes) {
  require(bytes.starts_with(ELFMAG), "it does not begin as one");
  header_ = records<Header>(slice(bytes, 0, sizeof(Header))).front();
  require(header_.e_ident[EI_CLASS] == Class::kId,
          Class::kId == ELFCLASS32 ? "it is not for 32 bits" : "it is not for 64 bits");
  require(header_.e_ident[EI_DATA] == ELFDATA2LSB, "it is not little-endian");
  sections_ = header_table<Section>(bytes, header_.e_shoff, header_.e_shnum, header_.e_shentsize);

  auto table = std::ranges::find(sections_, SHT_SYMTAB, &Section::sh_type);
  if (table == sections_.end()) table = std::ranges::find(sections_, SHT_DYNSYM, &Section::sh_type);
  if (table == sections_.end()) return;
  symbol_table_ = *table;
  symbols_ = records<Symbol>(contents(*table));
}

template <typename Class>
auto ElfFile<Class>::section(uint64_t index) const -> const Section& {
  require(index < sections_.size(), "it refers to a section that it does not have");
  return sections_[index];
}

template <typename Class>
auto ElfFile<Class>::segments() const -> std::vector<Segment> {
  return header_table<Segment>(bytes_, header_.e_phoff, header_.e_phnum, header_.e_phentsize);
}

template <typename Class>
auto ElfFile<Class>::relocations(const Section& table) const -> std::vector<Relocation> {
  return records<Relocation>(contents(table));
}

template <typename Class>
std::string_view ElfFile<Class>::string_at(uint64_t table, uint64_t offset) const {
  const std::string_view strings = contents(section(table));
  const size_t end = strings.find('\0', offset);
  require(end != std::string_view::npos, "a name lies outside its string table");
  return strings.substr(offset, end - offset);
}

template <typename Class>
std::string_view ElfFile<Class>::name(const Section& section) const {
  return string_at(header_.e_shstrndx, section.sh_name);
}

template <typename Class>
std::string_view ElfFile<Class>::name(const Symbol& symbol) const {
  return string_at(symbol_table_.sh_link, symbol.st_name);
}

template <typename Class>
std::string_view ElfFile<Class>::contents(const Section& section) const {
  return section.sh_type == SHT_NOBITS ? "" : slice(bytes_, section.sh_offset, section.sh_size);
}

template <typename Class>
std::string_view ElfFile<Class>::contents(const Segment& segment) const {
  return slice(bytes_, segment.p_offset, segment.p_filesz);
}

template class ElfFile<ElfClass32>;
template class ElfFile<ElfClass64>;

}  // namespace tilewright
