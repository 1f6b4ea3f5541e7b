// The stored fields of the manifest, the core programs and the sources, listed once for reading and writing,
// as JSON and as binary records. Any change here needs a new kManifestFormat.
#pragma once

#include <array>
#include <tuple>
#include <type_traits>

#include "bundle/core_program.h"
#include "bundle/manifest.h"

namespace tilewright::schema {

template <typename Record, typename Value>
struct Field {
  const char* name;
  Value Record::* member;
  int since;  // the first format that stores it; an older file leaves the member's default
};

template <typename Record, typename Value>
constexpr Field<Record, Value> field(const char* name, Value Record::* member, int since = 1) {
  return {name, member, since};
}

template <typename Record>
inline constexpr auto kFields = nullptr;

template <>
inline constexpr auto kFields<Tile> = std::tuple(field("column", &Tile::column), field("row", &Tile::row));
template <>
inline constexpr auto kFields<ArrayType> =
    std::tuple(field("shape", &ArrayType::shape), field("dtype", &ArrayType::dtype),
               field("item_bytes", &ArrayType::item_bytes));
template <>
inline constexpr auto kFields<SourceLocation> =
    std::tuple(field("file", &SourceLocation::file), field("line", &SourceLocation::line),
               field("text", &SourceLocation::text));
template <>
inline constexpr auto kFields<ManifestBuffer> = std::tuple(
    field("name", &ManifestBuffer::name), field("label", &ManifestBuffer::label),
    field("type", &ManifestBuffer::type), field("bytes_read", &ManifestBuffer::bytes_read),
    field("bytes_written", &ManifestBuffer::bytes_written), field("position", &ManifestBuffer::position, 2));
template <>
inline constexpr auto kFields<RuntimeParameter> =
    std::tuple(field("tile", &RuntimeParameter::tile), field("address", &RuntimeParameter::address),
               field("bits", &RuntimeParameter::bits), field("is_size", &RuntimeParameter::is_size, 2));
template <>
inline constexpr auto kFields<ManifestParameter> =
    std::tuple(field("name", &ManifestParameter::name), field("c_type", &ManifestParameter::c_type),
               field("role", &ManifestParameter::role), field("element", &ManifestParameter::element),
               field("array", &ManifestParameter::array), field("runtime", &ManifestParameter::runtime));
template <>
inline constexpr auto kFields<ManifestInstance> =
    std::tuple(field("name", &ManifestInstance::name), field("entry", &ManifestInstance::entry),
               field("source", &ManifestInstance::source), field("tile", &ManifestInstance::tile),
               field("parameters", &ManifestInstance::parameters),
               field("copy_of", &ManifestInstance::copy_of), field("outputs", &ManifestInstance::outputs, 2));
template <>
inline constexpr auto kFields<Region> =
    std::tuple(field("name", &Region::name), field("kind", &Region::kind), field("tile", &Region::tile),
               field("address", &Region::address), field("bytes", &Region::bytes));
template <>
inline constexpr auto kFields<LockName> =
    std::tuple(field("tile", &LockName::tile), field("id", &LockName::id),
               field("meaning", &LockName::meaning), field("line", &LockName::line));
template <>
inline constexpr auto kFields<Manifest> =
    std::tuple(field("application", &Manifest::application), field("producer", &Manifest::producer),
               field("device", &Manifest::device), field("columns", &Manifest::columns),
               field("calling_convention", &Manifest::calling_convention),
               field("has_machine_code", &Manifest::has_machine_code), field("buffers", &Manifest::buffers),
               field("instances", &Manifest::instances), field("regions", &Manifest::regions),
               field("locks", &Manifest::locks), field("lines", &Manifest::lines),
               field("unused_arguments", &Manifest::unused_arguments, 2));
template <>
inline constexpr auto kFields<Affine> =
    std::tuple(field("base", &Affine::base), field("strides", &Affine::strides));
template <>
inline constexpr auto kFields<CoreRing> =
    std::tuple(field("slots", &CoreRing::slots), field("slot_bytes", &CoreRing::slot_bytes));
template <>
inline constexpr auto kFields<BufferArgument> =
    std::tuple(field("ring", &BufferArgument::ring), field("slot", &BufferArgument::slot),
               field("offset", &BufferArgument::offset), field("bytes", &BufferArgument::bytes));
template <>
inline constexpr auto kFields<ImmediateArgument> = std::tuple(field("bits", &ImmediateArgument::bits));
template <>
inline constexpr auto kFields<MemoryArgument> =
    std::tuple(field("address", &MemoryArgument::address), field("bytes", &MemoryArgument::bytes));
template <>
inline constexpr auto kFields<AcquireOp> =
    std::tuple(field("lock", &AcquireOp::lock), field("count", &AcquireOp::count));
template <>
inline constexpr auto kFields<ReleaseOp> =
    std::tuple(field("lock", &ReleaseOp::lock), field("count", &ReleaseOp::count));
template <>
inline constexpr auto kFields<AdvanceOp> =
    std::tuple(field("ring", &AdvanceOp::ring), field("count", &AdvanceOp::count));
template <>
inline constexpr auto kFields<CallOp> =
    std::tuple(field("instance", &CallOp::instance), field("arguments", &CallOp::arguments),
               field("line", &CallOp::line), field("cycles", &CallOp::cycles));
template <>
inline constexpr auto kFields<LoopOp> =
    std::tuple(field("count", &LoopOp::count), field("body", &LoopOp::body));
template <>
inline constexpr auto kFields<CoreOp> = std::tuple(field("op", &CoreOp::op));
template <>
inline constexpr auto kFields<CoreProgram> =
    std::tuple(field("tile", &CoreProgram::tile), field("rings", &CoreProgram::rings),
               field("body", &CoreProgram::body));
template <>
inline constexpr auto kFields<SourceTree> =
    std::tuple(field("main", &SourceTree::main), field("files", &SourceTree::files));

// Calls visit(name, member) for each field of `record` that `format` stores, in the stored order.
template <typename Record, typename Visitor>
void for_each_field(Record& record, Visitor visit, int format = kManifestFormat) {
  const auto visit_stored = [&](const auto& field) {
    if (field.since <= format) visit(field.name, record.*field.member);
  };
  std::apply([&](const auto&... fields) { (visit_stored(fields), ...); },
             kFields<std::remove_const_t<Record>>);
}

// The names of an enumeration's values, in order.
template <typename Enumeration>
inline constexpr auto kNames = nullptr;
template <>
inline constexpr auto kNames<ParameterRole> = std::array{"input", "output", "scalar"};
template <>
inline constexpr auto kNames<RegionKind> = std::array{"stack", "parameters", "constant", "slot", "statics"};
template <>
inline constexpr auto kNames<OutputStart> = std::array{"kept", "cleared", "overwritten"};

// Whether T is an instance of `Template`, such as std::vector.
template <typename T, template <typename...> class Template>
inline constexpr bool kIsA = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

}  // namespace tilewright::schema
