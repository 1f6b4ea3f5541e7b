// The table of AIE2. The encodings are those of llvm-aie's TableGen files, and the spelling is its
// assembler's.
//
// A field's letter is its role: d is the result; a, b, c and e are sources, of which c is a mask, a condition
// or an accumulator; r is a scalar that steers a vector operation; s is a shift; p and m are a pointer and
// what is added to it.
#include <array>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "isa/instruction_set.h"
#include "support/format.h"

namespace tilewright::isa {
namespace {

using enum Addressing;
using Runs = std::vector<InstructionSet::RegisterRun>;

void add_formats(InstructionSet& set) {
  for (const char* pattern : {
           // clang-format off
      "z12 0001",
      "00010 X 0011001", "z5 A 011001", "00111 B z6 11001", "00011 M 11001", "00001 S 011001", "V 001001",
      "A X 0011101", "A B 00001111101", "A M 01101", "A S 110101", "00010 B X 0000101", "z5 B M 00101",
      "00001 B S 000101", "L 010101", "S X 0111101",
      "z10 X M 100001000011", "z10 X 01 V 100011", "A B X 0010011", "A B S 110011", "A z8 100 V 100011",
      "z5 B z11 V 100011", "z5 M 00110 V 100011", "z10 L z5 1000011", "S B X 1010011", "S z9 M z10 11",
      "S z9 10 V 100011",
      "z5 X M 1 V 011011", "A z5 X M 100010111011", "A z5 X 00 V 101011", "A B z9 M 111010111011",
      "A B z6 11101 V 001011", "A z5 L 000010111011", "A M 00010 V 001011", "A S z11 X 1111011",
      "A S 0000 M 001010111011", "A S 001001 V 001011", "z5 B z5 X M 1 z5 111011", "z5 B z5 X 10 V 101011",
      "z5 B z5 L z6 111011", "z5 B M 00110 V 001011", "z5 L 0 V 011011", "S z5 X M 100100111011",
      "S z5 X 01 V 101011", "S B z9 M 011010111011", "S B z10 1 V 001011", "S z5 L 000100111011",
      "S M 00100 V 001011",
      "A X M 1 V 000111", "A B z5 X M 100010110111", "A B z5 X S 0000100110111", "A B z5 X 11 V 100111",
      "A B z5 L 000010110111", "A B M 00010 V 100111", "A B S 0000 M 000011110111", "A B S 001110 V 100111",
      "A L 0 V 000111", "A S X M 100001110111", "A S X 00 V 100111", "A S L z5 1110111",
      "B 0 X M 11010 V 100111", "B 0 L 01010 V 100111", "S X M 1 V 010111", "S B z5 X M 1 z5 110111",
      "S B z5 X 01 V 100111", "S B z5 L z6 110111", "S B M 00110 V 100111", "S L 0 V 010111",
      "A B X M 1 S 00001111111", "A B X M 1 V 001111", "A B X 00 S V 101111", "A B L 0 S 00001111111",
      "A B L 0 V 001111", "A S z15 1 M V 101111", "S B X M 1 V 011111", "S B L 0 V 011111",
      "B A S X M 1 V 0", "B A S L 0 V 0",
           // clang-format on
       })
    set.add_format(pattern);
}

Runs listed(std::initializer_list<const char*> names, int code, int step) {
  Runs runs;
  for (const char* name : names) runs.push_back({name, 0, std::exchange(code, code + step)});
  return runs;
}

Runs controls(int code, int step) {
  return listed({"crVaddSign", "crF2FMask", "crF2IMask", "crFPMask", "crMCDEn", "crPackSign", "crRnd",
                 "crSCDEn", "crSRSSign", "crSat", "crUPSSign", "crUnpackSign"},
                code, step);
}

// The halves of the x registers, in the order that moves and upshifts number them.
Runs halves_by_parity(int code, int step) {
  return {{"wl", 6, code, step, 0, 2},
          {"wl", 6, code + 8 * step, step, 1, 2},
          {"wh", 6, code + 16 * step, step, 0, 2},
          {"wh", 6, code + 24 * step, step, 1, 2}};
}

Runs accumulator_halves(int code, int step) {
  return {{"bml", 9, code, 2 * step}, {"bmh", 9, code + step, 2 * step}};
}

Runs accumulator_quarters(int code, int step) {
  return {{"amll", 9, code, 4 * step},
          {"amlh", 9, code + step, 4 * step},
          {"amhl", 9, code + 2 * step, 4 * step},
          {"amhh", 9, code + 3 * step, 4 * step}};
}

void add_registers(InstructionSet& set) {
  const auto add = [&](const char* name, std::initializer_list<Runs> parts) {
    for (const Runs& runs : parts) set.add_registers(name, runs);
  };
  for (const auto& [name, count] : std::initializer_list<std::pair<const char*, int>>{{"r", 32},
                                                                                      {"p", 8},
                                                                                      {"m", 8},
                                                                                      {"dj", 8},
                                                                                      {"d", 8},
                                                                                      {"s", 4},
                                                                                      {"x", 12},
                                                                                      {"cm", 9},
                                                                                      {"q", 4},
                                                                                      {"qx", 4}})
    set.add_registers(name, {{name, count}});
  for (int n = 0; n < 8; ++n) set.add_registers("pair", {{format("r{}:r{}", 17 + 2 * n, 16 + 2 * n), 0, n}});
  set.add_registers("r16", {{"r", 8, 0, 1, 16}});
  set.add_registers("y", {{"y", 4, 0, 1, 2}});
  set.add_registers("w", {{"wl", 12, 0, 2}, {"wh", 12, 1, 2}});
  set.add_registers("qw", {{"qwl", 4, 0, 2}, {"qwh", 4, 1, 2}});
  set.add_registers("X", {{"r", 32, 0, 2}, {"lc", 0, 1}});
  set.add_registers("SH", {{"x", 12, 0, 2}, {"bml", 8, 1, 2}, {"bmh", 8, 17, 2}});
  add("control", {controls(0, 1)});
  add("W1", {halves_by_parity(0, 1)});
  add("bm", {accumulator_halves(0, 1)});
  add("am", {accumulator_quarters(0, 1)});
  add("BX6", {Runs{{"x", 12, 0, 4}}, accumulator_halves(1, 2)});
  add("BX9", {Runs{{"x", 12, 0x180}}, accumulator_halves(0, 16)});
  add("AW7", {halves_by_parity(0, 4), accumulator_quarters(1, 2), Runs{{"q", 4, 2, 32}}});
  add("AW9", {halves_by_parity(0x180, 1), accumulator_quarters(1, 8), Runs{{"q", 4, 0x1C0, 16}}});

  const Runs common = {{"r", 32, 0, 4}, {"m", 8, 2, 4}, {"dn", 8, 34, 4}, {"dj", 8, 66, 4}, {"dc", 8, 98, 4}};
  add("L", {common, Runs{{"p", 8, 13, 16}, {"lr", 0, 5}}});
  add("Lc", {common, Runs{{"p", 8, 13, 16}, {"lc", 0, 21}}});
  add("M", {common, Runs{{"p", 8, 3, 16}, {"s", 4, 11, 32}}, controls(1, 8),
            listed({"srCarry", "srCompr_uf", "srF2FFlags", "srF2IFlags", "srFPFlags", "srMS0", "srSRS_of",
                    "srSS0", "srSparse_of", "srUPS_of"},
                   5, 8),
            listed({"ls", "dp", "lr", "core_id", "le", "lc", "sp"}, 7, 16)});
}

struct AddressForm {
  Addressing addressing;
  const char* syntax;                   // {{}} takes the step of an immediate
  std::array<const char*, 3> patterns;  // long, short and of slot B; null where there is none
};
enum AddressField { kLong, kShort, kSlotB };

constexpr auto kAddressForms = std::to_array<AddressForm>({
    {Indexed, "[{{p:p}}, {{m:dj}}]", {"p3 m3 1000010", "p3 m3 100", "p3 m3 00"}},
    {Indexed, "[{{p:p}}, #{{m:{}}}]", {"p3 m6 1010", "p3 m3 011"}},
    {Indexed, "[{{p=sp}}, #{{m:n{}}}]", {"m12 1"}},
    {PostModify, "[{{p:p}}], {{m:m}}", {"p3 m3 0100010", "p3 m3 010", "p3 m3 01"}},
    {PostModify, "[{{p:p}}], #{{m:{}}}", {"p3 m7 110", "p3 m4 01"}},
    {TwoDimensions, "[{{p:p}}], {{m:d}}", {"p3 m3 1100010", "p3 m3 110", "p3 m3 10"}},
    {ThreeDimensions, "[{{p:p}}], {{m:d}}", {"p3 0 m2 0000010", "p3 0 m2 000", "p3 0 m2 11"}},
});

// A load or a store, in each of its ways to address memory. `kinds` are what follows the stem in each
// mnemonic.
void add_access(InstructionSet& set, char slot, AddressField field, std::string_view pattern,
                std::string_view stem, const std::vector<std::string>& kinds, std::string_view data,
                int step) {
  for (const AddressForm& form : kAddressForms) {
    if (form.patterns.at(field) == nullptr) continue;
    const char* const walk = form.addressing == TwoDimensions     ? ".2d"
                             : form.addressing == ThreeDimensions ? ".3d"
                                                                  : "";
    std::string mnemonics;
    for (const std::string& kind : kinds) mnemonics += format("{}{}{} ", stem, walk, kind);
    set.add_forms(slot, format("{} {}", form.patterns.at(field), pattern), mnemonics,
                  format("{}, {}", data, format(form.syntax, step)), form.addressing);
  }
}

// The four kinds of a conversion: two pairs of widths, each with a sign from a control register or signed.
std::vector<std::string> conversions(std::string_view first, std::string_view second) {
  return {format(first, 'd'), format(first, 's'), format(second, 'd'), format(second, 's')};
}

std::string named(std::string_view stem, const std::vector<std::string>& kinds) {
  std::string mnemonics;
  for (const std::string& kind : kinds) mnemonics += format("{}{} ", stem, kind);
  return mnemonics;
}

std::vector<std::string> doubling() { return conversions(".ups.s32.{}16", ".ups.s64.{}32"); }
std::vector<std::string> quadrupling() { return conversions(".ups.s32.{}8", ".ups.s64.{}16"); }
std::vector<std::string> halving() { return conversions(".srs.{}16.s32", ".srs.{}32.s64"); }
std::vector<std::string> quartering() { return conversions(".srs.{}8.s32", ".srs.{}16.s64"); }
std::vector<std::string> packing() { return {".pack.d4.d8", ".pack.d8.d16", ".pack.s4.s8", ".pack.s8.s16"}; }
std::vector<std::string> unpacking() {
  return {".unpack.d8.d4", ".unpack.d16.d8", ".unpack.s8.s4", ".unpack.s16.s8"};
}

// The same conversions between registers: "vups.s32.s8" for ".ups.s32.s8".
std::string between_registers(std::vector<std::string> kinds) {
  for (std::string& kind : kinds) kind.erase(0, 1);
  return named("v", kinds);
}

void add_scalar_slots(InstructionSet& set) {
  const char* const three = "{d:r}, {a:r}, {b:r}";
  set.add_forms('X', "a5 d5 b5 k4 1", "add sub adc sbc and or xor eq ne ge lt geu ltu lshl ashl mul", three);
  set.add_forms('X', "a5 d5 b7 110", "add", "{d:r}, {a:r}, #{b:1}");
  set.add_forms('X', "a5 d6 a6 010", "movx", "{d:X}, #{a:1}");
  set.add_forms('X', "a5 d4 00001000000", "movx", "{d:control}, {a:r}");
  set.add_forms('X', "a5 d5 k3 0111000", "clb extend.s8 extend.u8 eqz abs", "{d:r}, {a:r}");
  set.add_forms('X', "a5 d5 k3 1111000", "clz extend.s16 extend.u16 nez", "{d:r}, {a:r}");
  set.add_forms('X', "a5 d5 b5 k2 100", "- sel.eqz - sel.nez", "{d:r}, {a:r}, {b:r}, {c=r27}");
  set.add_forms('X', "a5 d5 b5 10 100", "divs", "{d:r}, {c=r31}, {a:r}, {b:r}");
  set.add_forms('X', "a5 d5 b3 0011000", "jnzd", "{d:r}, {a:r}, {b:p}");
  for (const auto& [pattern, lock] :
       {std::pair("a6 00 k2 b5 00100", "#{a:u}"), {"a5 -1 10 k2 b5 00100", "{a:r}"}}) {
    set.add_forms('X', pattern, "rel acq", format("{}, {{b:r}}", lock));
    set.add_forms('X', pattern, "- - rel.cond acq.cond", format("{}, {{b:r}}, {{c=r26}}", lock));
  }
  set.add_forms('X', "z10 b3 0 k1 01000", "j jl", "{b:p}");
  set.add_forms('X', "z14 k2 0000", "nopx done");
  set.add_forms('X', "z14 11 0000", "ret", "{b=lr}");
  set.add_forms('X', "a2 z12 100000", "event", "#{a:u}");

  set.add_forms('L', "a20 d7 a12 001", "movxm", "{d:M}, #{a:1}");
  set.add_forms('L', "z5 b20 z14 k2 0", "- j jl", "#{b:u}");
  set.add_forms('L', "a5 b20 k1 z13 110", "jz jnz", "{a:r}, #{b:u}");
  set.add_forms('L', "z42", "nopxm");
}

// Slots A and S step pointers alike.
void add_pointer_steps(InstructionSet& set, char slot, const std::string& stem, std::string_view end) {
  set.add_forms(slot, format("p3 m10 11 -2 11{}", end), stem, "[{p:p}], #{m:4}", PostModify);
  set.add_forms(slot, format("p3 m3 010 -4 11 -2 01{}", end), stem, "[{p:p}], {m:m}", PostModify);
  set.add_forms(slot, format("p3 m3 110 -4 11 -2 01{}", end), stem + ".2d", "[{p:p}], {m:d}", TwoDimensions);
  set.add_forms(slot, format("p3 0 m2 000 -4 11 -2 01{}", end), stem + ".3d", "[{p:p}], {m:d}",
                ThreeDimensions);
}

void add_slot_a(InstructionSet& set) {
  add_access(set, 'A', kLong, "d7 1", "lda", {""}, "{d:L}", 4);
  add_access(set, 'A', kLong, "d2 000011", "lda", {""}, "{d:q}", 16);
  add_access(set, 'A', kLong, "d5 111", "vlda", {""}, "{d:w}", 32);
  add_access(set, 'A', kLong, "d6 10", "vlda", {""}, "{d:am}", 32);
  add_access(set, 'A', kShort, "k2 00 d5 111", "lda", {".s8", ".u8", ".s16", ".u16"}, "{d:r}", 1);
  add_access(set, 'A', kShort, "k1 100 a5 000", "st", {".s8", ".s16"}, "{a:r}", 1);
  add_access(set, 'A', kShort, "0010 d5 000", "vlda", {".conv.fp32.bf16"}, "{d:bm}", 32);
  add_access(set, 'A', kShort, "s2 k2 d5 100", "vlda", doubling(), "{d:bm}, {s:s}", 32);
  add_access(set, 'A', kShort, "s2 k1 1 d4 k1 000", "vlda", quadrupling(), "{d:cm}, {s:s}", 32);
  set.add_forms('A', "p3 1000000000 d5 111", "vlda.128", "{d:w}, [{p:p}]", Indexed);
  set.add_forms('A', "p3 0000001110 d5 000", "lda.tm", "{d:r}, [{p:p}]", Indexed);
  set.add_forms('A', "a11 00 d7 1", "mova", "{d:Lc}, #{a:1}");
  add_pointer_steps(set, 'A', "padda", "10");
  set.add_forms('A', "m13 11 -2 1010", "padda", "[{p=sp}], #{m:32}", PostModify);
  set.add_forms('A', "k1 000000000110 d5 000", "mov mov.nb", "{d:r}, {a=ss}");
  set.add_forms('A', "z13 d6 10", "vmov", "{d:BX6}, {a=scd}");
  set.add_forms('A', "0000001110000 d4 k1 100", "vmov.lo vmov.hi", "{d:cm}, {a=scd}");
  set.add_forms('A', "z21", "nopa");
}

void add_slot_b(InstructionSet& set) {
  add_access(set, 'B', kShort, "d5 01", "vldb", {""}, "{d:w}", 32);
  add_access(set, 'B', kSlotB, "0 d5 11", "vldb", {".128"}, "{d:w}", 0);
  add_access(set, 'B', kSlotB, "1 d4 k2 0", "vldb", unpacking(), "{d:x}", 0);
  set.add_forms('B', "a5 0100 d4 k2 0", between_registers(unpacking()), "{d:x}, {a:w}");
  set.add_forms('B', "a5 k3 1 d5 11",
                "vldb.4x16.lo vldb.4x32.lo vldb.4x64.lo - vldb.4x16.hi vldb.4x32.hi vldb.4x64.hi",
                "{d:w}, {a:w}");
  set.add_forms('B', "p3 m6 11 m3 10", "paddb", "[{p:p}], #{m:4}", PostModify);
  set.add_forms('B', "m9 11 m3 00", "paddb", "[{p=sp}], #{m:32}", PostModify);
  set.add_forms('B', "p3 m3 01011 -3 01", "paddb", "[{p:p}], {m:m}", PostModify);
  set.add_forms('B', "p3 m3 10011 -3 01", "paddb.2d", "[{p:p}], {m:d}", TwoDimensions);
  set.add_forms('B', "p3 0 m2 11011 -3 01", "paddb.3d", "[{p:p}], {m:d}", ThreeDimensions);
  set.add_forms('B', "p3 k1 0 k2 100000000",
                "vldb.compr.fill vldb.sparse.fill.4 vldb.sparse.fill.8 vldb.sparse.fill.16 "
                "vldb.compr.reset vldb.sparse.reset.4 vldb.sparse.reset.8 vldb.sparse.reset.16",
                "[{p:p}]");
  set.add_forms('B', "p3 k1 10010 d5 00", "vldb.compr.pop vldb.compr.peek", "{d:w}, [{p:p}]");
  set.add_forms('B', "p3 k1 1 k2 1000 d3 00",
                "- vldb.sparse.pop.4 vldb.sparse.pop.8 vldb.sparse.pop.16 "
                "- vldb.sparse.peek.4 vldb.sparse.peek.8 vldb.sparse.peek.16",
                "{d:qw}, [{p:p}]");
  set.add_forms('B', "z16", "nopb");
}

void add_slot_s(InstructionSet& set) {
  add_access(set, 'S', kLong, "a7 0", "st", {""}, "{a:L}", 4);
  add_access(set, 'S', kLong, "a2 101010", "st", {""}, "{a:q}", 16);
  add_access(set, 'S', kLong, "a5 k1 11", "vst", {".128", ""}, "{a:w}", 32);
  add_access(set, 'S', kLong, "a6 01", "vst", {""}, "{a:am}", 32);
  add_access(set, 'S', kShort, "s2 k2 a5 110", "vst", halving(), "{a:bm}, {s:s}", 32);
  add_access(set, 'S', kShort, "s2 k2 a4 0010", "vst", quartering(), "{a:cm}, {s:s}", 32);
  add_access(set, 'S', kShort, "k2 00 a4 1010", "vst", packing(), "{a:x}", 32);
  add_access(set, 'S', kShort, "0100 a5 111", "vst", {".conv.bf16.fp32"}, "{a:bm}", 32);
  set.add_forms('S', "d5 0111 s2 k2 a5 110", between_registers(halving()), "{d:w}, {a:bm}, {s:s}");
  set.add_forms('S', "d5 0111 s2 k2 a4 0010", between_registers(quartering()), "{d:w}, {a:cm}, {s:s}");
  set.add_forms('S', "d4 01111 s2 k2 a4 0010", between_registers(halving()), "{d:x}, {a:cm}, {s:s}");
  set.add_forms('S', "d5 1111 k2 00 a4 1010", between_registers(packing()), "{d:w}, {a:x}");
  set.add_forms('S', "d5 z8 a5 111", "vconv.bf16.fp32", "{d:w}, {a:bm}");
  set.add_forms('S', "d4 10000 s2 00 a6 01", "vfloor.s32.bf16", "{d:x}, {a:am}, {s:s}");
  set.add_forms('S', "d4 00000 s2 00 a5 -1 01", "vfloor.s32.bf16", "{d:x}, {a:w}, {s:s}");
  add_pointer_steps(set, 'S', "padds", "01");
  set.add_forms('S', "p3 1001111000 a7 0", "st.tm", "{a:L}, [{p:p}]", Indexed);
  set.add_forms('S', "0000111110000 a6 10", "vmov", "{d=mcd}, {a:BX6}");
  // The bits of k are: it does not block; r28 says whether the word ends its packet; it always does.
  for (const auto& [pattern, kind, syntax] :
       {std::tuple("k3 0001111000 a7 0", "", "{d=ms}, {a:L}"),
        {"k3 000 b3 0100 a5 100", ".ph", "{d=ms}, {a:r}, #{b:u}"},
        {"k3 m3 b2 e2 100 a5 000", ".cph", "{d=ms}, {m:m}, #{b:u}, #{e:u}, {a:r}"}}) {
    set.add_forms('S', pattern, format("mov{0} mov{0}.tlast - - mov{0}.nb mov{0}.nb.tlast", kind), syntax);
    set.add_forms('S', pattern, format("- - mov{0} - - - mov{0}.nb", kind), format("{}, {{c=r28}}", syntax));
  }
  set.add_forms('S', "z21", "nops");
}

void add_lane_operations(InstructionSet& set) {
  struct LaneRow {
    int code;
    const char* name;    // the lanes' width follows it
    const char* fields;  // those that it uses, in the order of the text
    int only_width = -1;
  };
  static constexpr auto kRows = std::to_array<LaneRow>({
      // clang-format off
      {0, "vadd.", "dab"}, {2, "vsub.", "dab"}, {4, "vsel.", "dabc"}, {5, "vaddsub.", "dabc"},
      {6, "vabs_gtz.d", "dcb"}, {7, "vabs_gtz.s", "dcb"}, {8, "vmaxdiff_lt.d", "dcab"}, {9, "vmaxdiff_lt.s", "dcab"},
      {10, "vsub_lt.d", "dcab"}, {11, "vsub_lt.s", "dcab"}, {12, "vsub_ge.d", "dcab"}, {13, "vsub_ge.s", "dcab"},
      {14, "vbneg_ltz.s", "dcb"}, {15, "veqz.", "cb"}, {27, "vneg_gtz", "dcb"},
      {16, "vmin_ge.d", "dcab"}, {17, "vmin_ge.s", "dcab"}, {18, "vmin_ge.bf16", "dcab", 1}, {19, "vband", "dab", 2},
      {20, "vmax_lt.d", "dcab"}, {21, "vmax_lt.s", "dcab"}, {22, "vmax_lt.bf16", "dcab", 1}, {23, "vbor", "dab", 2},
      {24, "vlt.d", "cab"}, {25, "vlt.s", "cab"}, {26, "vlt.bf16", "cab", 1},
      {28, "vge.d", "cab"}, {29, "vge.s", "cab"}, {30, "vge.bf16", "cab", 1},
      // clang-format on
  });
  for (const LaneRow& row : kRows) {
    const std::string_view fields = row.fields;
    const auto used = [&](char field) { return fields.find(field) == std::string_view::npos ? 'z' : field; };
    for (int width = 0; width < 3; ++width) {
      if (row.only_width >= 0 && row.only_width != width) continue;
      std::vector<std::string> operands;
      for (const char field : fields)
        operands.push_back(format("{{{}:{}}}", field, field != 'c' ? "x" : width == 0 ? "pair" : "r16"));
      set.add_forms(
          'M', format("{}4 {}3 {:05b} {}4 b4 {:02b}", used('d'), used('c'), row.code, used('a'), width),
          row.only_width >= 0 ? row.name : format("{}{}", row.name, 8 << width), join(operands, ", "));
    }
  }
}

// Those that move one lane of 8, 16, 32 or 64 bits. A scalar of 64 bits is a pair of registers.
void add_lane_moves(InstructionSet& set) {
  for (int width = 0; width < 4; ++width) {
    const char* const field = width == 3 ? "r3 -2" : "r5";
    const char* const scalar = width == 3 ? "{r:pair}" : "{r:r}";
    const auto add = [&](std::string_view pattern, std::string_view name, std::string_view syntax) {
      set.add_forms('M', format(pattern, width, field), format("{}{}", name, 8 << width),
                    format(syntax, scalar));
    };
    add("d4 {:02b} 0 {} 0000111101", "vbcst.", "{{d:x}}, {}");
    add("d4 {:02b} 0 {} d1 100111101", "vbcstshfl.", "{{d:SH}}, {}, {{c=r29}}");
    add("d4 {:02b} 1 {} a4 111101", "vpush.hi.", "{{d:x}}, {{a:x}}, {}");
    add("d4 {:02b} -1 {} 11 -2 a4 11", "vpush.lo.", "{{d:x}}, {}, {{a:x}}");
    add("d4 {:02b} 0 {} a4 110001", "vinsert.", "{{d:x}}, {{a:x}}, {{c=r29}}, {}");
    add("d4 {:02b} 0 c5 a4 111001", "vextbcst.", "{{d:x}}, {{a:x}}, {{c:r}}");
    add("d4 {:02b} 1 c5 a4 111001", "vextbcst.", "{{d:x}}, {{a:x}}, #{{c:u}}");
    set.add_forms('M', format("{} {:02b} k1 c2 a4 110101", width == 3 ? "d3 -4" : "d7", width),
                  format("vextract.d{0} vextract.s{0}", 8 << width),
                  format("{{d:{}}}, {{a:x}}, {{c:r16}}", width == 3 ? "pair" : "M"));
  }
}

void add_slot_m(InstructionSet& set) {
  set.add_forms('M', "d7 a7 10110010", "mov", "{d:M}, {a:M}");
  set.add_forms('M', "d7 a9 11 a1 100", "mov", "{d:M}, #{a:1}");
  set.add_forms('M', "d7 a5 b4 11 b2 11", "add.nc", "{d:M}, {a:r}, #{b:1}");
  set.add_forms('M', "d5 k2 a7 k1 1110010", "mov.d1 mov.d2 mov.d3 mov.d4 mov.d5 mov.d6", "{d:r}, {a:M}");
  set.add_forms('M', "0000 d3 000000100110010", "mov", "{d:pair}, {a=cntr}");
  add_lane_operations(set);
  add_lane_moves(set);
  set.add_forms('M', "d5 00 r5 a4 b4 11", "vshuffle", "{d:SH}, {a:x}, {b:x}, {r:r}");
  set.add_forms('M', "d4 010 r5 a4 b4 11", "vshift", "{d:x}, {a:x}, {b:x}, {r:r}");
  set.add_forms('M', "d4 s2 1 r5 a4 b4 11", "vshift.align", "{d:x}, {a:x}, {s:s}, {b:x}, {r:r}");
  set.add_forms('M', "d7 a9 111010", "vmov", "{d:AW7}, {a:AW9}");
  set.add_forms('M', "d6 0 a9 110110", "vmov", "{d:BX6}, {a:BX9}");
  set.add_forms('M', "d4 001 a4 00000110110", "vmov", "{d:cm}, {a:cm}");
  set.add_forms('M', "d5 z6 a5 111110", "vconv.fp32.bf16", "{d:bm}, {a:W1}");
  set.add_forms('M', "d5 s2 k2 01 a5 111110", between_registers(doubling()), "{d:bm}, {a:W1}, {s:s}");
  set.add_forms('M', "d4 0 s2 k2 11 a5 111110", between_registers(quadrupling()), "{d:cm}, {a:W1}, {s:s}");
  set.add_forms('M', "d4 0 s2 k2 100 a4 111110", between_registers(doubling()), "{d:cm}, {a:x}, {s:s}");
  set.add_forms('M', "d5 s2 a5 k2 00111010", named("vsrsm", conversions(".{}16.s32", ".{}32.s64")),
                "{d:w}, {a:bm}, {s:s}");
  set.add_forms('M', "z16 111000", "nopm");
}

void add_slot_v(InstructionSet& set) {
  // Dense, sparse, and sparse with a wide first factor.
  for (const auto& [fields, factors] : {std::pair("a4 b4", "{a:x}, {b:x}"),
                                        {"a4 11 b2", "{a:x}, {b:qx}"},
                                        {"11 a2 11 b2", "{a:y}, {b:qx}"}}) {
    const auto add = [&, fields = fields, factors = factors](
                         std::string_view pattern, std::string_view mnemonics, std::string_view sums) {
      set.add_forms('V', format(pattern, fields), mnemonics, format("{}, {}, {{r:r}}", sums, factors));
    };
    add("r5 c4 0 {} d4 k2 00", "vmac vnegmsc vmsc vnegmac", "{d:cm}, {c:cm}");
    add("r5 11110 {} d4 k1 000", "vmul vnegmul", "{d:cm}");
    add("r5 c4 1 {} e4 k2 00", "vaddmac vaddmsc vsubmac vsubmsc", "{c:cm}, {c:cm}, {e:cm}");
    add("r5 c5 {} d5 k1 01", "vmac.f vmsc.f", "{d:bm}, {c:bm}");
    add("r5 11111 {} d5 k1 01", "vmul.f vnegmul.f", "{d:bm}");
    add("r5 c5 {} e5 k1 11", "vaddmac.f vaddmsc.f", "{c:bm}, {c:bm}, {e:bm}");
  }
  set.add_forms('V', "r5 c4 01110 e4 d4 k2 00", "vadd vnegsub vsub vnegadd", "{d:cm}, {c:cm}, {e:cm}, {r:r}");
  set.add_forms('V', "r5 c4 111110000 d4 0100", "vneg", "{d:cm}, {c:cm}, {r:r}");
  set.add_forms('V', "z5 c4 011110000 d4 0000", "vmov.d", "{d:cm}, {c:cm}");
  set.add_forms('V', "z10 11110000 d4 1000", "vclr", "{d:cm}");
  set.add_forms('V', "r5 c5 k1 00 e5 d5 k1 10", "vadd.f vsub.f vnegsub.f vnegadd.f",
                "{d:bm}, {c:bm}, {e:bm}, {r:r}");
  set.add_forms('V', "r5 c5 11110000 d5 001", "vneg.f", "{d:bm}, {c:bm}, {r:r}");
  set.add_forms('V', "z5 111111111 0000 d5 001", "vclr", "{d:bm}");
  set.add_forms('V', "z17 111100000", "nopv");
}

}  // namespace

const InstructionSet& aie2() {
  static const InstructionSet table = [] {
    InstructionSet set({{'A', 21, "nopa"},
                        {'B', 16, "nopb"},
                        {'S', 21, "nops"},
                        {'X', 20, "nopx"},
                        {'M', 22, "nopm"},
                        {'L', 42, "nopxm"},
                        {'V', 26, "nopv"}});
    for (const auto add : {add_formats, add_registers, add_scalar_slots, add_slot_a, add_slot_b, add_slot_s,
                           add_slot_m, add_slot_v})
      add(set);
    set.finish();
    return set;
  }();
  return table;
}

}  // namespace tilewright::isa
