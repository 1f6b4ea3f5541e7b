// In: a bundle's instructions, and new values for its run-time parameters. Out: the words for the next call.
// Any thread may use it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "bundle/bundle.h"

namespace tilewright {

class InstructionStream {
 public:
  // `bundle` must outlive it. `file` is the one that its instructions were attached from, if any.
  InstructionStream(const Bundle& bundle, std::optional<std::string_view> file);

  // These throw GraphError if there is no such run-time parameter, or if it cannot have `value`.
  // The copies of a replicated kernel follow their original.
  Number parameter(std::string_view instance, std::string_view name) const;
  void set_parameter(std::string_view instance, std::string_view name, Number value);
  // Whether `value` is the one that the application was built with.
  bool is_traced_value(std::string_view instance, std::string_view name, Number value) const;

  // Throws BundleError, and keeps the old stream, unless the bundle is sound with the new one.
  void replace(std::span<const uint32_t> words);
  std::vector<uint32_t> words() const;
  // Makes the instructions those of a call with these values. Throws GraphError, and then changes nothing.
  void specialise(CallValues& values);
  // Of a later configuration, counting this one as 0. A parameter is set in all that have it.
  InstructionStream& of(int configuration) { return configuration == 0 ? *this : *later_[configuration - 1]; }
  // The words, if they have changed since they were last taken.
  std::optional<std::vector<uint32_t>> take_changes();

 private:
  // With the configuration that has it.
  std::pair<const InstructionStream*, const ManifestParameter*> find(std::string_view instance,
                                                                     std::string_view name) const;
  void store(std::string_view instance, std::string_view name, uint64_t bits);
  void store(const ManifestParameter& parameter, uint64_t bits);
  void index_parameters();
  std::vector<uint32_t> encode() const;

  const Bundle& bundle_;
  std::vector<std::unique_ptr<InstructionStream>> later_;
  mutable std::mutex mutex_;
  std::vector<Instruction> instructions_;
  // Where the stream holds each word of each parameter, by address.
  std::map<uint32_t, std::vector<uint32_t*>> parameter_words_;
  // Without a manifest there are no parameters to write, so the words keep the encoding that they came in.
  std::vector<uint32_t> verbatim_words_;
  bool changed_ = true;
};

}  // namespace tilewright
