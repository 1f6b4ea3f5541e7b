#include "runtime/instruction_stream.h"

#include <algorithm>
#include <utility>

#include "bundle/host/transfers.h"
#include "bundle/inferred_buffers.h"
#include "device/registers.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "validator/conventions/size_parameters.h"
#include "validator/validator.h"

namespace tilewright {
namespace {

constexpr int kWordBits = 32;

// Low word first.
std::vector<uint32_t> addresses_of(const ManifestParameter& parameter) {
  const uint32_t low = address_of({parameter.runtime->tile, parameter.runtime->address});
  if (size_of(*parameter.element) <= kWordBytes) return {low};
  return {low, low + kWordBytes};
}

bool is_runtime(const ManifestParameter& parameter) { return parameter.runtime && parameter.element; }

}  // namespace

InstructionStream::InstructionStream(const Bundle& bundle, std::optional<std::string_view> file)
    : bundle_(bundle), instructions_(bundle.instructions) {
  if (file && !bundle.has_manifest()) verbatim_words_ = read_instruction_words(*file);
  for (const Bundle& next : bundle.later)
    later_.push_back(std::make_unique<InstructionStream>(next, std::nullopt));
  index_parameters();
}

void InstructionStream::index_parameters() {
  parameter_words_.clear();
  for (const ManifestInstance& instance : bundle_.manifest.instances) {
    for (const ManifestParameter& parameter : instance.parameters) {
      if (!is_runtime(parameter)) continue;
      for (const uint32_t address : addresses_of(parameter)) parameter_words_.try_emplace(address);
    }
  }
  const auto note = [&](uint32_t address, uint32_t& word) {
    const auto found = parameter_words_.find(address);
    if (found != parameter_words_.end()) found->second.push_back(&word);
  };
  for (Instruction& instruction : instructions_) {
    if (auto* write = std::get_if<Write>(&instruction)) {
      note(write->address, write->value);
    } else if (auto* block = std::get_if<BlockWrite>(&instruction)) {
      for (size_t i = 0; i < block->words.size(); ++i) note(block->address + i * kWordBytes, block->words[i]);
    }
  }
}

std::pair<const InstructionStream*, const ManifestParameter*> InstructionStream::find(
    std::string_view instance, std::string_view name) const {
  std::vector<std::string> known;
  for (size_t number = 0; number <= later_.size(); ++number) {
    const InstructionStream* stream = number == 0 ? this : later_[number - 1].get();
    for (const ManifestInstance& candidate : stream->bundle_.manifest.instances) {
      for (const ManifestParameter& parameter : candidate.parameters) {
        if (!is_runtime(parameter) || !candidate.copy_of.empty()) continue;
        if (candidate.name == instance && parameter.name == name) return {stream, &parameter};
        known.push_back(candidate.name + "." + parameter.name);
      }
    }
  }
  throw GraphError({.id = "no-such-parameter",
                    .message = format("'{}.{}' is not a run-time parameter", instance, name),
                    .notes = {known.empty() ? "the application has none" : "there are " + quoted_list(known),
                              "a scalar that differs from firing to firing is fixed by the build"}});
}

Number InstructionStream::parameter(std::string_view instance, std::string_view name) const {
  const auto [stream, found] = find(instance, name);
  const ManifestParameter& parameter = *found;
  const std::lock_guard lock(stream->mutex_);
  uint64_t bits = 0;
  int shift = 0;
  for (const uint32_t address : addresses_of(parameter)) {
    const std::vector<uint32_t*>& words = stream->parameter_words_.at(address);
    if (!words.empty()) bits |= uint64_t{*words.back()} << shift;
    shift += kWordBits;
  }
  return decode_scalar(*parameter.element, bits);
}

bool InstructionStream::is_traced_value(std::string_view instance, std::string_view name,
                                        Number value) const {
  const ManifestParameter& parameter = *find(instance, name).second;
  return encode_scalar(*parameter.element, value, format("'{}.{}'", instance, name)) ==
         parameter.runtime->bits;
}

void InstructionStream::set_parameter(std::string_view instance, std::string_view name, Number value) {
  const ManifestParameter& original = *find(instance, name).second;
  const uint64_t bits = encode_scalar(*original.element, value, format("'{}.{}'", instance, name));
  if (auto fault = size_parameter_fault(instance, original, bits)) throw GraphError(std::move(*fault));
  store(instance, name, bits);
  for (const std::unique_ptr<InstructionStream>& next : later_) next->store(instance, name, bits);
}

void InstructionStream::store(std::string_view instance, std::string_view name, uint64_t bits) {
  const std::lock_guard lock(mutex_);
  for (const ManifestInstance& candidate : bundle_.manifest.instances) {
    if (candidate.name != instance && candidate.copy_of != instance) continue;
    for (const ManifestParameter& parameter : candidate.parameters) {
      if (parameter.name == name && is_runtime(parameter)) store(parameter, bits);
    }
  }
}

void InstructionStream::store(const ManifestParameter& parameter, uint64_t bits) {
  for (const uint32_t address : addresses_of(parameter)) {
    const auto half = static_cast<uint32_t>(bits);
    for (uint32_t* word : parameter_words_.at(address)) changed_ |= std::exchange(*word, half) != half;
    bits >>= kWordBits;
  }
}

void InstructionStream::replace(std::span<const uint32_t> words) {
  Bundle changed = bundle_;
  changed.instructions = decode_transaction(words).instructions;
  require_sound(changed);
  if (!changed.has_manifest() && infer_buffers(changed) != changed.manifest.buffers) {
    throw BundleError({.id = "foreign-bundle",
                       .message = "the new instructions use other buffers, or other lengths of them",
                       .hint = "save them as a file, and load the xclbin again with it"});
  }
  const std::lock_guard lock(mutex_);
  if (!changed.has_manifest()) verbatim_words_.assign(words.begin(), words.end());
  instructions_ = std::move(changed.instructions);
  index_parameters();
  changed_ = true;
}

void InstructionStream::specialise(CallValues& values) {
  const std::lock_guard lock(mutex_);
  std::vector<Instruction> instructions =
      instructions_for(instructions_, bundle_.host, bundle_.device(), values);
  if (instructions == instructions_) return;
  instructions_ = std::move(instructions);
  index_parameters();
  changed_ = true;
}

std::vector<uint32_t> InstructionStream::encode() const {
  if (!verbatim_words_.empty()) return verbatim_words_;
  return encode_transaction(instructions_, bundle_.device(), bundle_.manifest.columns);
}

std::vector<uint32_t> InstructionStream::words() const {
  const std::lock_guard lock(mutex_);
  return encode();
}

std::optional<std::vector<uint32_t>> InstructionStream::take_changes() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(changed_, false)) return std::nullopt;
  return encode();
}

}  // namespace tilewright
