// Locks, the streams, the cascade and the clock: what reaches outside the core.
#include <cstring>
#include <string_view>

#include "device/packet_header.h"
#include "device/registers.h"
#include "simulator/machine/semantics.h"

namespace tilewright::emulation {
namespace {

using enum Exchange::Purpose;

constexpr int kAcquireStage = 2;
constexpr int kReleaseStage = 4;
constexpr int kSendStage = 3;
constexpr int kCascadeEnableStage = 5;

// A lock's id has 6 bits, and its value 7, with a sign.
template <Exchange::Purpose kPurpose>
void use_lock(Pipeline& core, const MicroOp& op) {
  if (core.value(op.c) == 0) return;
  Exchange& exchange = core.request(op, kPurpose, kPurpose == Acquire ? kAcquireStage : kReleaseStage);
  exchange.lock = static_cast<int>(core.value(op.a) & 0x3F);
  exchange.value = static_cast<int32_t>(core.value(op.b) << 25) >> 25;
}

void receive_word(Pipeline& core, const MicroOp& op) { core.request(op, StreamIn, kLoadStage); }

void send(Pipeline& core, const MicroOp& op, uint32_t word) {
  Exchange& exchange = core.request(op, StreamOut, kSendStage);
  exchange.value = static_cast<int>(core.value(op.c) & 1);
  put(exchange.data.data(), word);
}

void send_word(Pipeline& core, const MicroOp& op) { send(core, op, core.value(op.a)); }

void send_header(Pipeline& core, const MicroOp& op) {
  const uint32_t id = core.scalars[kCoreId];
  send(core, op,
       encode(PacketHeader{.id = static_cast<int>(core.value(op.a) % kPacketIds),
                           .type = static_cast<int>(core.value(op.b)),
                           .source = {static_cast<int>(id >> 16 & 0x7F), static_cast<int>(id & 0x1F)}}));
}

void receive_sums(Pipeline& core, const MicroOp& op) {
  const auto enable = [](Pipeline& core, const LateStep& step) {
    if (core.scalars[kCascadeInEnable] == 0)
      fail_unknown(*step.op, "a read of the cascade while it is disabled");
    core.request(*step.op, CascadeIn, kLoadStage, kCascadeEnableStage);
  };
  core.later(op, enable, kCascadeEnableStage);
}

void send_sums(Pipeline& core, const MicroOp& op) {
  if (core.scalars[kCascadeOutEnable] != 0)
    std::memcpy(core.request(op, CascadeOut, kSendStage).data.data(), core.vector(op.a), kVectorBytes);
}

void read_clock(Pipeline& core, const MicroOp& op) {
  const auto time = static_cast<uint64_t>(core.cycle + core.bank_stalls + core.clock_offset);
  core.write(op.d.at, static_cast<uint32_t>(time));
  core.write(op.d.at + 1, static_cast<uint32_t>(time >> 32));
}

}  // namespace

void bind_lock(const Mnemonic& name, MicroOp& op) {
  op.run = handler_for(name.stem, {{"acq", use_lock<Acquire>}, {"rel", use_lock<Release>}});
  if (op.run != nullptr && !name.has("cond")) op.c.constant = 1;
}

void bind_port(const Mnemonic& name, std::string_view port, MicroOp& op) {
  // Those that do not block answer in status registers, and control packets have no receiver here.
  if (name.has("nb") || name.has("cph")) return;
  if (name.has("tlast")) op.c.constant = 1;
  if (name.has("hi")) op.d.at += kVectorBytes;
  if (port == "scd") op.d.bytes = kVectorBytes;
  op.run = handler_for(port, {{"ss", receive_word},
                              {"ms", name.has("ph") ? send_header : send_word},
                              {"scd", receive_sums},
                              {"mcd", send_sums},
                              {"cntr", read_clock}});
}

}  // namespace tilewright::emulation
