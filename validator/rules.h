// What the families of rules share: the decoded bundle, and the list of what they find.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "array/configuration.h"
#include "array/routes.h"
#include "bundle/bundle.h"
#include "bundle/regions.h"
#include "validator/validator.h"

namespace tilewright::rules {

// A descriptor that a channel runs once the configuration is loaded.
struct DescriptorUse {
  Channel channel;
  int id = 0;
  Descriptor descriptor;

  std::string str() const;  // "descriptor 3 of S2MM 0 of (0, 2)"
};

class Subject {
 public:
  explicit Subject(const Bundle& examined);

  // The tiles whose memory and locks a channel may use.
  std::vector<Window> windows(Channel channel) const;
  std::vector<Window> windows(const CoreProgram& program) const { return device.core_windows(program.tile); }
  // With the manifest's name for it, where there is one.
  std::string describe(Channel channel) const;
  std::string describe(TileLock lock) const;
  // Whether a write outside the partition is harmless: other tools set up events across the whole array.
  bool tolerates(uint32_t address) const;

  const Bundle& bundle;
  const Manifest& manifest;
  const Device& device;
  const bool foreign;
  const Configuration configuration;
  const std::vector<Route> routes;
  const std::span<const Instruction> instructions;  // see known_instructions
  const RegionIndex regions;
  std::vector<DescriptorUse> descriptors;  // of compute and memory tiles
  std::set<Channel> started;               // by the configuration or the instructions
};

class Findings {
 public:
  // Thrown by `add` once there are so many faults that looking for more would only take time.
  struct Plenty {};

  // Only the first few faults of each rule are kept.
  void add(Diagnostic fault);
  void leave_unchecked(const std::string& what);

  int64_t count() const { return count_; }
  Validation take() &&;

 private:
  Validation validation_;
  std::map<std::string, int64_t> counts_;
  int64_t count_ = 0;
};

// The others rely on this having found nothing.
void check_manifest(const Bundle& bundle, Findings& findings);

void check_registers(const Subject& subject, Findings& findings);
void check_descriptors(const Subject& subject, Findings& findings);
void check_routes(const Subject& subject, Findings& findings);
void check_core_programs(const Subject& subject, Findings& findings);
void check_memory(const Subject& subject, Findings& findings);
void check_instructions(const Subject& subject, Findings& findings);
// Needs sound descriptors and core programs, or it would only repeat their faults.
void check_locks(const Subject& subject, Findings& findings);

void check_control(const Subject& subject, Channel channel, uint32_t word, Findings& findings);
// The rules for the chain and fields of one task, wherever it is queued. Returns its chain if they hold.
std::optional<Chain> check_task(const Subject& subject, const Configuration& state, Channel channel,
                                Task task, Findings& findings);

}  // namespace tilewright::rules
