#include "simulator/machine/processor.h"

#include <array>
#include <optional>
#include <string_view>

#include "isa/assembly.h"
#include "simulator/machine/semantics.h"
#include "support/format.h"

namespace tilewright::emulation {
namespace {

constexpr int kDrainStage = 12;  // by which all that was in flight has landed

void refuse(Pipeline& /*core*/, const MicroOp& op) {
  const char* const status =
      op.a.at == kUnmodelledStatus ? "the flags of a status register" : "an instruction";
  fail_unknown(op, status);
}

MicroOp translate(const isa::SlotInstruction& instruction, uint32_t address) {
  static constexpr std::string_view kLetters = "dabcerspm";
  static constexpr std::array kOperands = {&MicroOp::d, &MicroOp::a, &MicroOp::b, &MicroOp::c, &MicroOp::e,
                                           &MicroOp::r, &MicroOp::s, &MicroOp::p, &MicroOp::m};
  const isa::SlotForm& form = *instruction.form;
  MicroOp op{.address = static_cast<uint16_t>(address), .addressing = form.addressing};
  std::string_view port;
  for (size_t i = 0; i < form.operands.size(); ++i) {
    CoreOperand& operand = op.*kOperands.at(kLetters.find(form.operands[i].field));
    const std::string_view name = instruction.register_name(i);
    if (name.empty()) {
      operand.constant = static_cast<uint32_t>(instruction.operands[i]);
    } else if (const std::optional<CoreOperand> found = operand_named(name)) {
      operand = *found;
    } else {
      port = name;
    }
  }

  const Mnemonic name(form.mnemonic);
  if (!port.empty()) {
    bind_port(name, port, op);
  } else if (form.slot == 'V') {
    bind_multiplier(name, op);
  } else if (op.a.at != kUnmodelledStatus || op.a.bytes > 0) {
    for (const auto bind : {bind_scalar, bind_lock, bind_memory, bind_sparse_load, bind_conversion,
                            bind_lanes, bind_permutation}) {
      if (op.run == nullptr) bind(name, op);
    }
  }
  if (op.run == nullptr) op.run = refuse;
  return op;
}

}  // namespace

// Past the program's end there is one more entry, where a core that is done stays.
Processor::Processor(std::span<const uint32_t> program)
    : code_(program.size_bytes()), bundles_(code_.size() / 2 + 2) {
  std::ranges::copy(std::as_bytes(program), reinterpret_cast<std::byte*>(code_.data()));
  bundles_.back() = &decoded_.emplace_back(DecodedBundle{.next = static_cast<uint32_t>(code_.size() + 2)});
  pipeline_->scalars[kCascadeInEnable] = pipeline_->scalars[kCascadeOutEnable] = 1;
}

uint32_t Processor::after_delay_slots(uint32_t address) const {
  for (int slot = 0; slot < Pipeline::kDelaySlots; ++slot) {
    if (const auto bundle = isa::decode(isa::aie2(), std::span(code_).subspan(address)))
      address += bundle->format->bytes();
  }
  return address;
}

const Processor::DecodedBundle& Processor::decode(uint32_t address) {
  const std::optional<isa::MachineBundle> bundle =
      isa::decode(isa::aie2(), std::span(code_).subspan(address));
  if (!bundle) {
    throw InstructionFault{
        "kernel-crash", static_cast<int>(address),
        address == code_.size() ? "runs past the end of its program" : "meets bytes that are no instruction"};
  }
  DecodedBundle& decoded = decoded_.emplace_back(DecodedBundle{.next = address + bundle->format->bytes()});
  for (const isa::SlotInstruction& instruction : bundle->instructions) {
    const std::string& mnemonic = instruction.form->mnemonic;
    if (mnemonic == "done") {
      decoded.is_done = true;
    } else if (!mnemonic.starts_with("nop")) {
      MicroOp& op = decoded.ops.emplace_back(translate(instruction, address));
      if (mnemonic == "jl") op.variant = after_delay_slots(decoded.next);
    }
  }
  return *(bundles_[address / 2] = &decoded);
}

void Processor::check_target(uint32_t target) const {
  if (target < code_.size() && target % 2 == 0) return;
  throw InstructionFault{"kernel-crash", static_cast<int>(pc_),
                         format("jumps to {:#x}, where its program has no bundle", target)};
}

void Processor::run(int64_t cycles) {
  Pipeline& core = *pipeline_;
  for (const int64_t end = core.cycle + cycles; core.cycle < end; ++core.cycle) {
    CycleAgenda& now = core.at_stage(1);
    if (now.exchanges.count > 0) return;
    if (now.steps.count > 0) {
      for (const LateStep& step : now.steps) step.run(core, step);
      now.steps.count = 0;
    }

    const DecodedBundle* const known = bundles_[pc_ / 2];
    const DecodedBundle& bundle = known != nullptr ? *known : decode(pc_);
    for (const MicroOp& op : bundle.ops) op.run(core, op);

    uint32_t next = bundle.next;
    if (pc_ == core.scalars[kLe] && core.scalars[kLc] != 0) {
      if (--core.scalars[kLc] != 0) check_target(next = core.scalars[kLs]);
    }
    if (core.cycle == core.jump_cycle) check_target(next = core.jump_target);
    if (bundle.is_done) [[unlikely]] {
      static constexpr MicroOp kDone;
      core.request(kDone, Exchange::Purpose::Halt, kDrainStage);
      core.jump_cycle = -1;
      core.scalars[kLc] = 0;
      done_cycle_ = core.cycle + 1;
      next = bundles_.back()->next;
    }
    pc_ = next;

    for (const auto [at, value] : now.scalars) core.scalars[at] = value;
    now.scalars.count = 0;
    for (const CycleAgenda::VectorResult& result : now.vectors) {
      copy_vector(result.to, result.data.data(), result.bytes);
      if (core.cycle < core.stores_end) core.stored.note(result.to, result.bytes);
    }
    now.vectors.count = 0;
  }
}

Exchange* Processor::due_exchange() {
  auto& exchanges = pipeline_->at_stage(1).exchanges;
  return exchanges.count > 0 ? exchanges.begin() : nullptr;
}

void Processor::finish_exchange() {
  auto& exchanges = pipeline_->at_stage(1).exchanges;
  const Exchange& done = *exchanges.begin();
  if (done.purpose == Exchange::Purpose::StreamIn)
    pipeline_->write(done.op->d, lanes_at<uint32_t, 1>(done.data.data())[0]);
  if (done.purpose == Exchange::Purpose::CascadeIn) put(pipeline_->result(done.op->d, 1), done.data);
  std::shift_left(exchanges.begin(), exchanges.end(), 1);
  --exchanges.count;
}

std::string Processor::describe(int address) const {
  const auto bundle =
      isa::decode(isa::aie2(), std::span(code_).subspan(std::min<size_t>(address, code_.size())));
  return bundle ? format("{:#x} ({})", address, isa::text_of(*bundle)) : format("{:#x}", address);
}

}  // namespace tilewright::emulation
