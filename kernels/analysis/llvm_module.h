// In: LLVM IR as Clang prints it. Out: its functions, globals, types and debug
// information, as far as measuring a kernel needs them. Every view points into the text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tilewright::llvm_ir {

struct Type {
  int64_t bytes = 0;
  int64_t alignment = 1;
  bool holds_array = false;  // other than inside one of the AIE API's types
  bool is_from_api = false;
};

// One node of debug information, such as `!DIBasicType(name: "int", size: 32)`. Absent nodes are empty.
class Metadata {
 public:
  explicit Metadata(std::string_view text = {}) : text_(text) {}

  explicit operator bool() const { return !text_.empty(); }
  // Without quotes; empty if there is no such field.
  std::string_view field(std::string_view name) const;
  int64_t number(std::string_view name) const;
  bool has_flag(std::string_view flag) const { return field("flags").find(flag) != std::string_view::npos; }
  // Of a list: "!7" or "null" for each item.
  std::vector<std::string_view> items() const;

 private:
  std::string_view text_;
};

struct Global {
  std::string_view definition;  // from its type on
  bool is_constant = false;
  bool is_alias = false;
};

struct Function {
  std::string_view header;
  std::vector<std::string_view> lines;  // instructions without their indent, and labels
};

// A global's or a value's name where an instruction uses it.
struct NameUse {
  std::string_view name;  // without its sigil or quotes
  bool is_global = false;
  bool is_called = false;
};
std::vector<NameUse> uses_in(std::string_view line);

class Module {
 public:
  explicit Module(std::string_view text);

  // Only what the module defines.
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Global> globals;

  // Reads the type with which `text` starts, and moves past it.
  Type read_type(std::string_view& text) const;
  Metadata node(std::string_view id) const;
  Metadata child(Metadata parent, std::string_view field) const { return node(parent.field(field)); }
  // What `!dbg` attaches to an instruction, a function's header or a global.
  Metadata debug_info(std::string_view line) const;
  // Of a declaration, a type or a location. Only the kernel's own files have relative names.
  std::string file_of(Metadata node) const;

 private:
  Type read_structure(std::string_view& text, bool is_packed) const;

  std::unordered_map<std::string_view, std::string_view> types_;
  std::unordered_map<std::string_view, std::string_view> metadata_;
  mutable std::unordered_map<std::string_view, Type> known_types_;
};

// The type or value that `text` starts with: up to one of `stops`, outside brackets and quotes.
std::string_view term(std::string_view text, std::string_view stops);
// The terms between commas.
std::vector<std::string_view> split_terms(std::string_view text);
// From the first type on, past any keywords and attributes.
std::string_view skip_to_type(std::string_view text);
// The number with which `text` starts, or 0.
int64_t leading_number(std::string_view text);

}  // namespace tilewright::llvm_ir
