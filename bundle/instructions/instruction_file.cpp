// Instructions as files of their own: hex text, or MLIR-AIE's raw words.
#include <algorithm>
#include <charconv>

#include "bundle/bytes.h"
#include "bundle/instructions/transaction.h"
#include "bundle/limits.h"
#include "support/arithmetic.h"
#include "support/elf.h"

namespace tilewright {
namespace {

constexpr size_t kWordDigits = 8;
constexpr std::string_view kBlanks = " \t\r\n";

[[noreturn]] void refuse_text(const std::string& fault) {
  refuse_file({.id = "instruction-text",
               .message = fault,
               .hint = "a .seq file is ASCII text with one word of 8 hex digits on each line"});
}

// A transaction starts with its version, whose numbers are not characters of any text.
bool is_binary(std::string_view file) {
  return file.size() >= 2 && static_cast<uint8_t>(file[0]) < '\t' && static_cast<uint8_t>(file[1]) < '\t';
}

// AMD's aiebu wraps a stream whole, with its address patches, and repeats those as relocations for XRT.
std::string_view stream_in_elf(std::string_view file) {
  const auto refuse = [](const char* fault) {
    refuse_file({.id = "instruction-text",
                 .message = format("the ELF file of instructions {}", fault),
                 .hint = "give the insts.bin that it was made from"});
  };
  if (file.size() < sizeof(Elf32_Ehdr)) refuse("is cut short");
  const Elf32 elf(file);
  std::string_view stream;
  for (const Elf32::Section& section : elf.sections()) {
    if (elf.name(section) == ".ctrltext") stream = elf.contents(section);
    if (elf.name(section) == ".ctrldata" && section.sh_size > 0)
      refuse("holds control packets, which cannot be run");
  }
  if (!is_binary(stream)) refuse("has no transaction stream in a section called .ctrltext");
  return stream;
}

// Without its prefix a word needs all its digits, so that a file cut short is noticed.
std::optional<uint32_t> parse_word(std::string_view token) {
  if (token.starts_with("0x") || token.starts_with("0X")) {
    token.remove_prefix(2);
  } else if (token.size() != kWordDigits) {
    return std::nullopt;
  }
  uint32_t word = 0;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), word, 16);
  if (error != std::errc() || end != token.data() + token.size()) return std::nullopt;
  return word;
}

}  // namespace

std::string write_hex_words(std::span<const uint32_t> words) {
  std::string text;
  text.reserve(words.size() * (kWordDigits + 1));
  for (const uint32_t word : words) text += format("{:08X}\n", word);
  return text;
}

std::vector<uint32_t> read_instruction_words(std::string_view file) {
  require_at_most(std::ssize(file), kMaxFileBytes, "bytes in the file");
  if (file.starts_with(ELFMAG)) file = stream_in_elf(file);
  if (is_binary(file)) {
    require_at_most(std::ssize(file), kMaxInstructionBytes, "bytes of instructions");
    if (file.size() % kWordBytes != 0) {
      refuse_file({.id = "instruction-header",
                   .message = format("the instructions have {}, not whole words",
                                     counted(std::ssize(file), "byte"))});
    }
    return FilePart(file, "the instructions").words();
  }
  if (file.find('\0') != std::string_view::npos)
    refuse_text("the instructions hold NUL bytes, as UTF-16 text does");
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; file.starts_with(kByteOrderMark)) {
    file.remove_prefix(kByteOrderMark.size());
  }
  std::vector<uint32_t> words;
  for (size_t at = file.find_first_not_of(kBlanks); at != std::string_view::npos;) {
    const bool comment = file[at] == '#';
    const size_t end = file.find_first_of(comment ? "\r\n" : kBlanks, at);
    if (!comment) {
      const std::optional<uint32_t> word = parse_word(file.substr(at, end - at));
      if (!word) {
        refuse_text(format("line {} of the instructions is not a word in hex",
                           1 + std::count(file.begin(), file.begin() + at, '\n')));
      }
      words.push_back(*word);
      require_at_most(std::ssize(words) * kWordBytes, kMaxInstructionBytes, "or more bytes of instructions");
    }
    at = file.find_first_not_of(kBlanks, end);
  }
  if (words.empty()) refuse_text("the file of instructions is empty");
  return words;
}

}  // namespace tilewright
