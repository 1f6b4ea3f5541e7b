#include "simulator/machine/register_file.h"

#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "support/format.h"

namespace tilewright::emulation {
namespace {

using RegisterTable = std::map<std::string, CoreOperand, std::less<>>;

RegisterTable make_table() {
  RegisterTable table;
  const auto scalar = [&](const std::string& name, int index, int bits) {
    table[name] = {.at = static_cast<uint16_t>(index), .mask = ~uint32_t{0} >> (32 - bits)};
  };
  const auto scalars = [&](const char* prefix, int count, int first, int bits) {
    for (int n = 0; n < count; ++n) scalar(format("{}{}", prefix, n), first + n, bits);
  };
  scalars("r", 32, kR0, 32);
  scalars("s", 4, kS0, 6);
  for (const auto& [prefix, first] :
       {std::pair("p", kP0), {"m", kM0}, {"d", kM0}, {"dn", kDn0}, {"dj", kDj0}, {"dc", kDc0}})
    scalars(prefix, 8, first, 20);
  for (int n = 16; n < 32; n += 2) scalar(format("r{}:r{}", n + 1, n), kR0 + n, 32);
  for (const auto& [name, index, bits] : std::initializer_list<std::tuple<const char*, int, int>>{
           // clang-format off
           {"sp", kSp, 20}, {"lr", kLr, 20}, {"ls", kLs, 20}, {"le", kLe, 20}, {"lc", kLc, 32}, {"dp", kDp, 20},
           {"core_id", kCoreId, 32}, {"srCarry", kCarry, 1}, {"crRnd", kRounding, 4}, {"crSat", kSaturation, 2},
           {"crF2FMask", kF2FMask, 5}, {"crF2IMask", kF2IMask, 5}, {"crFPMask", kFpMask, 5},
           {"crMCDEn", kCascadeOutEnable, 1}, {"crSCDEn", kCascadeInEnable, 1}, {"crVaddSign", kVaddSign, 1},
           {"crPackSign", kPackSign, 1}, {"crUnpackSign", kUnpackSign, 1}, {"crSRSSign", kSrsSign, 1},
           {"crUPSSign", kUpsSign, 1},
           // clang-format on
       })
    scalar(name, index, bits);
  for (const char* name : {"srCompr_uf", "srF2FFlags", "srF2IFlags", "srFPFlags", "srMS0", "srSRS_of",
                           "srSS0", "srSparse_of", "srUPS_of"})
    scalar(name, kUnmodelledStatus, 32);

  // `parts` divide each register of `bytes`, the lowest first.
  const auto vectors = [&](std::initializer_list<const char*> parts, int count, int at, int bytes) {
    const auto part_bytes = static_cast<uint16_t>(bytes / parts.size());
    for (int n = 0; n < count; ++n) {
      for (const char* part : parts)
        table[format("{}{}", part, n)] = {static_cast<uint16_t>(std::exchange(at, at + part_bytes)),
                                          part_bytes};
    }
  };
  vectors({"x"}, 12, 0, kVectorBytes);
  vectors({"wl", "wh"}, 12, 0, kVectorBytes);
  vectors({"cm"}, 9, kAccumulatorsAt, kAccumulatorBytes);
  vectors({"bml", "bmh"}, 9, kAccumulatorsAt, kAccumulatorBytes);
  vectors({"amll", "amlh", "amhl", "amhh"}, 9, kAccumulatorsAt, kAccumulatorBytes);
  vectors({"q"}, 4, kMasksAt, kMaskBytes);
  vectors({"y"}, 6, 0, 2 * kVectorBytes);
  for (int n = 0; n < 4; ++n) {
    for (const auto& [dense, offset] : {std::pair("x", 0), {"wl", 0}, {"wh", kMaskBytes / 2}})
      (table[format("q{}{}", dense, n)] = table.at(format("{}{}", dense, n))).mask =
          kMasksAt + n * kMaskBytes + offset;
  }
  return table;
}

}  // namespace

std::optional<CoreOperand> operand_named(std::string_view name) {
  static const RegisterTable table = make_table();
  const auto found = table.find(name);
  return found != table.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace tilewright::emulation
