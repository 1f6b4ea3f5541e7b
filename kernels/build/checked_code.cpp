#include "kernels/build/checked_code.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "kernels/loaded_kernel.h"
#include "kernels/source/lexer.h"
#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace {

constexpr std::string_view kEntry = "@tilewright_entry(";
constexpr int64_t kMinVectorBytes = 16;

int64_t leading_number(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

int64_t alignment_of(std::string_view line) {
  constexpr std::string_view kAlign = ", align ";
  const size_t at = line.rfind(kAlign);
  return at == kNowhere ? 0 : leading_number(line.substr(at + kAlign.size()));
}

std::string_view without_linkage(std::string_view text) {
  while (starts_with_any(text, {"private ", "internal ", "linkonce ", "linkonce_odr ", "weak ", "weak_odr ",
                                "dso_local ", "hidden ", "protected ", "unnamed_addr "})) {
    text.remove_prefix(text.find(' ') + 1);
  }
  return text;
}

// `marker` is followed by the group's name in parentheses, unless that is the definition's own.
std::string without_comdat(std::string_view text, std::string_view marker) {
  const size_t at = text.rfind(marker);
  if (at == kNowhere) return std::string(text);
  std::string_view rest = text.substr(at + marker.size());
  if (rest.starts_with("($")) rest.remove_prefix(rest.find(')') + 1);
  if (contains(rest, "\"")) return std::string(text);  // it was part of a string
  return format("{}{}", text.substr(0, at), rest);
}

// Of "64 x i8"; 0 for lanes that no kernel loads.
int64_t vector_bytes(std::string_view type) {
  static const std::map<std::string_view, int> kLaneBytes = {
      {"i8", 1}, {"i16", 2}, {"i32", 4}, {"i64", 8}, {"bfloat", 2}, {"half", 2}, {"float", 4}, {"double", 8}};
  const auto lane = kLaneBytes.find(type.substr(type.rfind(' ') + 1));
  return lane == kLaneBytes.end() ? 0 : lane->second * leading_number(type);
}

// Most accesses are vector loads from a port, and a call would spill every register.
std::string vector_load_check() {
  return format(R"(
@tilewright_readable = extern_weak global [{0} x [2 x i64]]
declare void @tilewright_check_vector(ptr, i64) cold nounwind
define internal void @tilewright_vector_load(ptr %pointer, i64 %bytes) alwaysinline {{
  %first = ptrtoint ptr %pointer to i64
  %region = lshr i64 %first, {1}
  %index = urem i64 %region, {0}
  %begin.at = getelementptr [2 x i64], ptr @tilewright_readable, i64 %index, i64 0
  %end.at = getelementptr [2 x i64], ptr @tilewright_readable, i64 %index, i64 1
  %begin = load i64, ptr %begin.at, !nosanitize !{{}}
  %end = load i64, ptr %end.at, !nosanitize !{{}}
  %past = add i64 %first, %bytes
  %starts = icmp uge i64 %first, %begin
  %fits = icmp ule i64 %past, %end
  %is_readable = and i1 %starts, %fits
  br i1 %is_readable, label %done, label %ask
ask:
  call void @tilewright_check_vector(ptr %pointer, i64 %bytes)
  br label %done
done:
  ret void
}}
)",
                ReadableRange::kEntries, ReadableRange::kAddressShift);
}

class Splitter {
 public:
  void add(std::string_view line) {
    if (line.starts_with('@')) return add_global(line);
    add_fast(line);
    if (line.starts_with("define ")) {
      is_arithmetic_ = contains(line, "@_ZN10tilewright5lanes");
      add_function(line);
    } else if (line.starts_with("attributes #")) {
      const size_t list = line.find('{') + 1;
      append(modules_.checked, format("{} sanitize_address{}", line.substr(0, list), line.substr(list)));
    } else if (!line.starts_with('$') && (is_arithmetic_ || !add_vector_load(line))) {
      if (line.starts_with("declare ")) note_import(line);
      if (contains(line, " = icmp ") && contains(line, "@")) comparisons_.push_back(line);
      append(modules_.checked, line);
    }
  }

  TwinModules finish() {
    std::string& text = modules_.checked;
    // Each function has a fast and a checked copy, so a kernel that compares their addresses always runs
    // checked.
    if (compares_functions()) {
      std::string& fast = modules_.fast;
      fast.insert(fast.rfind('\n', fast.find(kEntry)) + std::string_view("\ndefine ").size(), "weak ");
      text += "@tilewright_entry = alias void (ptr), ptr @tilewright_checked_entry\n";
    }
    text += format("@tilewright_traits = constant [4 x i8] [i8 {:d}, i8 {:d}, i8 {:d}, i8 {:d}]\n",
                   traits_.loads_vectors, traits_.has_unlisted_statics, traits_.has_other_memory,
                   traits_.calls_library || traits_.has_other_memory);
    text += vector_load_check();
    // The module's constructor calls these, whichever code is to run.
    text += "define weak void @__asan_init() { ret void }\n";
    // In the other module, as newer assemblers bind a .weakref to a definition beside it.
    modules_.fast += "define weak void @tilewright_register_globals(i64 %list, i64 %count) { ret void }\n";
    const auto import_weakly = [&](std::string_view name) {
      text += format("module asm \".weak {}\"\n", name);
    };
    for (const char* size : {"1", "2", "4", "8", "16", "N"}) {
      for (const char* verb : {"load", "store"}) import_weakly(format("tilewright_check_{}{}", verb, size));
    }
    for (const char* name : {"vector", "memcpy", "memmove", "memset"})
      import_weakly(format("tilewright_check_{}", name));
    // Under other names, as the worker may itself be built with the sanitizer's runtime.
    for (const char* name : {"register_globals", "handle_no_return", "shadow_memory_dynamic_address"})
      text += format("module asm \".weakref __asan_{0}, tilewright_{0}\"\n", name);
    return std::move(modules_);
  }

 private:
  static void append(std::string& module, std::string_view line) { module.append(line).push_back('\n'); }

  // The attributes of a TILEWRIGHT_INLINE_LATE function.
  void add_fast(std::string_view line) {
    constexpr std::string_view kNever = " noinline ";
    const size_t never = line.starts_with("attributes #") ? line.find(kNever) : kNowhere;
    if (never == kNowhere || !contains(line, " disable_sanitizer_instrumentation hot "))
      return append(modules_.fast, line);
    append(modules_.fast,
           format("{} alwaysinline {}", line.substr(0, never), line.substr(never + kNever.size())));
    modules_.is_fast_optimised = false;
  }

  // The linker takes the checked module's definition, which the sanitizer pads, over the fast one's.
  void add_global(std::string_view line) {
    constexpr std::string_view kEquals = " = ";
    const std::string_view name = line.substr(0, line.find(kEquals) + kEquals.size());
    const std::string_view rest = without_linkage(line.substr(name.size()));
    const std::string_view kind = rest.substr(0, rest.find_first_of("[{<%\""));
    const bool is_alias = contains(kind, "alias ");
    const bool is_import = starts_with_any(rest, {"external ", "extern_weak ", "available_externally "});
    const bool is_unnamed = std::isdigit(static_cast<unsigned char>(name[1])) != 0;
    if (contains(kind, "thread_local") || (is_import && !contains(kind, " hidden ")))
      traits_.has_other_memory = true;

    if (is_alias || is_import || is_unnamed || name.starts_with("@llvm.")) {
      traits_.has_unlisted_statics |= is_unnamed;
      append(modules_.fast, line);
      if (is_alias) {
        append(modules_.checked, format("{}internal {}", name, rest));
      } else if (!name.starts_with("@llvm.global_")) {  // constructors run once
        append(modules_.checked, line);
      }
      return;
    }
    traits_.has_unlisted_statics |= alignment_of(rest) > kShadowGranule || contains(rest, ", section \"");
    append(modules_.fast, format("{}weak_odr hidden {}", name, rest));
    append(modules_.checked, format("{}hidden {}", name, without_comdat(rest, ", comdat")));
  }

  void add_function(std::string_view line) {
    const std::string_view named = line.substr(line.find('@'));
    functions_.push_back(named.substr(0, named.find('(')));
    std::string rest = without_comdat(without_linkage(line.substr(line.find(' ') + 1)), " comdat");
    const size_t entry = rest.find(kEntry);
    if (entry != kNowhere) rest.replace(entry, kEntry.size(), "@tilewright_checked_entry(");
    append(modules_.checked, format("define {}{}", entry == kNowhere ? "internal " : "", rest));
  }

  bool compares_functions() const {
    return std::ranges::any_of(comparisons_, [&](std::string_view line) {
      const std::string_view operand = line.substr(line.find('@'));
      return std::ranges::count(functions_, operand.substr(0, operand.find(','))) > 0;
    });
  }

  // Whether a library function may hand the kernel memory, such as the heap's.
  void note_import(std::string_view line) {
    const size_t at = line.find('@');
    const std::string_view name = line.substr(at + 1, line.find('(', at) - at - 1);
    if (name.starts_with("llvm.")) return;
    traits_.calls_library |= !name.starts_with("mem") && name != "bcmp" && name != "__gxx_personality_v0";
    traits_.has_other_memory |= line.substr(0, at).ends_with("ptr ") || name.starts_with("_Z") ||
                                name == "posix_memalign" || name.ends_with("asprintf");
  }

  // A load that the kernel wrote as a vector's may overhang its buffer; one that the vectoriser made of a
  // scalar loop may not. The first kind is a copy of a vector object, whose load LLVM names "copyload", or
  // else has a vector's alignment:
  //   %v.0.copyload = load <64 x i8>, ptr %p, align 1, !dbg !7
  bool add_vector_load(std::string_view line) {
    constexpr std::string_view kLoad = " = load <";
    constexpr std::string_view kPointer = ">, ptr ";
    const size_t load = line.find(kLoad);
    const size_t pointer = line.find(kPointer);
    if (!line.starts_with("  %") || load == kNowhere || pointer == kNowhere) return false;
    const std::string_view name = line.substr(0, load);
    const int64_t bytes = vector_bytes(line.substr(0, pointer).substr(load + kLoad.size()));
    const bool is_aligned = alignment_of(line) >= kMinVectorBytes && !contains(name, "wide.");
    if (bytes < kMinVectorBytes || !(contains(name, "copyload") || is_aligned)) return false;

    const std::string_view address = line.substr(0, line.rfind(", align ")).substr(pointer + kPointer.size());
    std::string_view place;
    if (const size_t at = line.find(", !dbg "); at != kNowhere)
      place = line.substr(at, line.find(',', at + 1) - at);
    append(modules_.checked,
           format("  call void @tilewright_vector_load(ptr {}, i64 {}){}", address, bytes, place));
    append(modules_.checked, format("{}, !nosanitize !{{}}", line));
    traits_.loads_vectors = true;
    return true;
  }

  TwinModules modules_;
  CodeTraits traits_;
  bool is_arithmetic_ = false;  // the latest function is TILEWRIGHT_OUT_OF_LINE
  std::vector<std::string_view> functions_;
  std::vector<std::string_view> comparisons_;  // the lines that have a symbol as an operand
};

}  // namespace

TwinModules twin_modules(std::string_view ir) {
  Splitter splitter;
  for (const std::string_view line : lines_of(ir)) splitter.add(line);
  return splitter.finish();
}

std::vector<std::string> instrumentation_flags() {
  std::vector<std::string> flags = {"-O0", "-fsanitize=address", "-fno-sanitize-address-use-after-scope",
                                    "-fno-sanitize-address-globals-dead-stripping",
                                    "-fsanitize-address-destructor=none"};
  for (const std::string& option : std::initializer_list<std::string>{
           // Every access becomes a call into the worker, which knows the exact bounds of each port.
           "-asan-instrumentation-with-call-threshold=0",
           "-asan-memory-access-callback-prefix=tilewright_check_",
           "-asan-opt-same-temp=0",
           // Functions mark the gaps between their locals, in a shadow that covers the stack alone.
           "-asan-force-dynamic-shadow",
           format("-asan-mapping-scale={}", kShadowScale),
           "-asan-max-inline-poisoning-size=1000000000",
           "-asan-instrument-dynamic-allocas=0",
           "-asan-guard-against-version-mismatch=0",
           // Merging the accesses of two source lines would lose the line that a fault reports.
           "-enable-tail-merge=false",
           "-sink-common-insts=false",
           "-hoist-common-insts=false",
           // The instruction selector of the fast code, so that both treat bfloat16 alike.
           "-fast-isel=false",
           // Optimising the IR again could drop an access that the fast code makes. This is most of the gain.
           "-optimize-regalloc",
           "-regalloc=greedy",
       }) {
    flags.insert(flags.end(), {"-mllvm", option});
  }
  return flags;
}

}  // namespace tilewright
