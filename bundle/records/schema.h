// The stored fields of the manifest, the core programs, the sources and the host program, listed once for
// reading and writing, as JSON and as binary records. Any change here needs a new kManifestFormat.
#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "bundle/core_program.h"
#include "bundle/host/host_program.h"
#include "bundle/manifest.h"
#include "support/fields.h"
#include "support/patterns/loop_folder.h"
#include "support/source_tree.h"

namespace tilewright::schema {

TILEWRIGHT_FIELDS(Tile, column, row)
TILEWRIGHT_FIELDS(ArrayType, shape, dtype, item_bytes)
TILEWRIGHT_FIELDS(SourceLocation, file, line, text)
TILEWRIGHT_FIELDS(ManifestBuffer, name, label, type, bytes_read, bytes_written, position)
TILEWRIGHT_FIELDS(RuntimeParameter, tile, address, bits, is_size)
TILEWRIGHT_FIELDS(ManifestParameter, name, c_type, role, element, array, runtime)
TILEWRIGHT_FIELDS(CountedFiring, line, cycles, macs, paired_loads, is_lower_bound)
TILEWRIGHT_FIELDS(ManifestInstance, name, entry, source, tile, parameters, copy_of, outputs, cascade_to,
                  counted, is_generated)
TILEWRIGHT_FIELDS(ManifestOperator, line, name)
TILEWRIGHT_FIELDS(Region, name, kind, tile, address, bytes)
TILEWRIGHT_FIELDS(LockName, tile, id, meaning, line)
TILEWRIGHT_FIELDS(Manifest, application, producer, device, columns, calling_convention, has_machine_code,
                  buffers, instances, regions, locks, lines, unused_arguments, machine_code_failure,
                  keeps_state, configurations, operators)
TILEWRIGHT_FIELDS(Affine, base, strides)
TILEWRIGHT_FIELDS(CoreRing, slots, slot_bytes)
TILEWRIGHT_FIELDS(BufferArgument, ring, slot, offset, bytes)
TILEWRIGHT_FIELDS(ImmediateArgument, bits)
TILEWRIGHT_FIELDS(MemoryArgument, address, bytes)
TILEWRIGHT_FIELDS(AcquireOp, lock, count)
TILEWRIGHT_FIELDS(ReleaseOp, lock, count)
TILEWRIGHT_FIELDS(AdvanceOp, ring, count)
TILEWRIGHT_FIELDS(CallOp, instance, arguments, line, cycles)
TILEWRIGHT_FIELDS(LoopOp, count, body)
TILEWRIGHT_FIELDS(CopyAxis, size, from, to)
TILEWRIGHT_FIELDS(StridedCopy, from, to, axes, run)
TILEWRIGHT_FIELDS(CopyOp, from, to, copy)
TILEWRIGHT_FIELDS(ClearOp, buffer)
TILEWRIGHT_FIELDS(Iteration, count_address, index)
TILEWRIGHT_FIELDS(GuardOp, iterations)
TILEWRIGHT_FIELDS(CoreOp, op)
TILEWRIGHT_FIELDS(CoreProgram, tile, rings, body)
TILEWRIGHT_FIELDS(SourceTree, main, files)

TILEWRIGHT_FIELDS(Axis, size, stride)
TILEWRIGHT_FIELDS(AccessPattern, offset, dimensions, run)
TILEWRIGHT_FIELDS(Term, symbol, values, count, body, strides)
TILEWRIGHT_FIELDS(Summand, unknown, factor)
TILEWRIGHT_FIELDS(Formula, constant, summands)
TILEWRIGHT_FIELDS(Unknown, kind, name, of, number, least, most, element)
TILEWRIGHT_FIELDS(RunTimeLoop, count, outer, least, name)
TILEWRIGHT_FIELDS(Guard, loop, index)
TILEWRIGHT_FIELDS(RunTimeTable, unknowns, formulas, loops, guards)
TILEWRIGHT_FIELDS(Channel, tile, direction, number)
TILEWRIGHT_FIELDS(NpuBuffer, memory, bytes_read, bytes_written)
TILEWRIGHT_FIELDS(HostCopy, from, to, copy, shift, guard)
TILEWRIGHT_FIELDS(BoundWord, address, formula, element)
TILEWRIGHT_FIELDS(MoveShape, buffer, pattern)
TILEWRIGHT_FIELDS(ChannelWait, before, channel, after)
TILEWRIGHT_FIELDS(ChannelProgram, channel, descriptors, rank, moves, waits)
TILEWRIGHT_FIELDS(HostProgram, npu_buffers, carried_bytes, exchange_bytes, private_bytes, clears_carried,
                  cleared, copies_in, copies_out, run_time, bound_words, shapes, channels)

// The first format that stores a field. An older file leaves the member's default.
template <typename Record>
int first_format(std::string_view field) {
  const bool came_with_2 =
      (std::is_same_v<Record, ManifestBuffer> && field == "position") ||
      (std::is_same_v<Record, RuntimeParameter> && field == "is_size") ||
      (std::is_same_v<Record, ManifestInstance> && field == "outputs") ||
      (std::is_same_v<Record, Manifest> &&
       (field == "unused_arguments" || field == "machine_code_failure" || field == "keeps_state"));
  const bool came_with_3 = (std::is_same_v<Record, ManifestInstance> && field == "cascade_to") ||
                           (std::is_same_v<Record, Manifest> && field == "configurations");
  const bool came_with_4 =
      (std::is_same_v<Record, ManifestInstance> && (field == "counted" || field == "is_generated")) ||
      (std::is_same_v<Record, Manifest> && field == "operators");
  return came_with_4 ? 4 : came_with_3 ? 3 : came_with_2 ? 2 : 1;
}

// The names of an enumeration's values, in order.
template <typename Enumeration>
inline constexpr auto kNames = nullptr;
template <>
inline constexpr auto kNames<ParameterRole> = std::array{"input", "output", "scalar", "inout"};
template <>
inline constexpr auto kNames<RegionKind> =
    std::array{"stack", "parameters", "constant", "slot", "statics", "store"};
template <>
inline constexpr auto kNames<OutputStart> = std::array{"kept", "cleared", "overwritten"};

// Whether T is an instance of `Template`, such as std::vector.
template <typename T, template <typename...> class Template>
inline constexpr bool kIsA = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

}  // namespace tilewright::schema
