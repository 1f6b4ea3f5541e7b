#include "simulator/loader.h"

#include <algorithm>

#include "simulator/cores/program_core.h"

namespace tilewright::simulation {
namespace {

LockLabel label_of(const Manifest& manifest, TileLock lock) {
  for (const LockName& name : manifest.locks) {
    if (TileLock{name.tile, name.id} == lock) return {name.meaning, manifest.line_at(name.line)};
  }
  return {};
}

}  // namespace

std::unique_ptr<Engine> load(const Bundle& bundle, KernelCalls* kernels, DelayModel* delays) {
  const Manifest& manifest = bundle.manifest;
  if (manifest.columns < 1 || manifest.columns > bundle.device().columns)
    fail_unmodelled(format("a partition of {} columns on {}", manifest.columns, manifest.device));
  EngineOptions options{.has_data = kernels != nullptr,
                        .delays = delays,
                        .label_lock = [&manifest](TileLock lock) { return label_of(manifest, lock); }};
  if (kernels != nullptr) {
    options.marks = kernels->host().marks;
    options.guarded = kernels->host().guarded;
  }
  auto engine = std::make_unique<Engine>(
      Configuration(bundle.device(), manifest.columns, bundle.configuration), std::move(options));
  for (const CoreProgram& program : bundle.programs) {
    if (!program.body.empty())
      engine->add_core(std::make_unique<ProgramCore>(engine->state(), program, manifest, kernels));
  }
  return engine;
}

std::vector<HostRange> declared_buffers(const Bundle& bundle) {
  std::vector<HostRange> buffers;
  for (const NpuBuffer& buffer : bundle.npu_buffers()) {
    buffers.push_back({.bytes = std::max(buffer.bytes_read, buffer.bytes_written)});
  }
  return buffers;
}

}  // namespace tilewright::simulation
