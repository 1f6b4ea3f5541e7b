#include "simulator/engine/deadlock.h"

#include <algorithm>

namespace tilewright::simulation {
namespace {

// One agent's wait, in words.
struct Blockage {
  const Agent* agent = nullptr;
  std::string who;
  std::string what;           // the rest of the sentence
  const Agent* on = nullptr;  // who could end the wait, if anyone
  SourceLocation where;
  bool is_core = false;
};

void explain_lock(const Engine& engine, const Lock& lock, Blockage& wait) {
  wait.what = "waits for " + describe(engine.state(), lock);
  if (wait.where.file.empty()) wait.where = engine.state().label_of(lock).where;
  for (const auto& core : engine.cores()) {
    if (core->releases(lock) && (wait.on == nullptr || core.get() != wait.agent)) wait.on = core.get();
  }
  for (const DmaChannel& channel : engine.channels()) {
    if (channel.releases(lock)) wait.on = &channel;
  }
  if (wait.on != nullptr) return;
  wait.what += engine.fabric() ? ", which no channel releases, and no core has so far"
                               : ", which no core or channel releases";
}

void explain_stream(const Engine& engine, const StreamEnd& end, Blockage& wait) {
  const Endpoint& endpoint = end.endpoint();
  wait.what = format("waits to {} {}", endpoint.direction == Direction::ToStream ? "send" : "receive",
                     counted(end.bytes_left(), "byte"));
  if (endpoint.kind != Endpoint::Kind::Dma) wait.what += " at " + endpoint.str();
  if (engine.fabric()) {
    const auto [other, reason] = engine.fabric()->obstacle_to(end);
    wait.on = other != nullptr ? other->owner() : nullptr;
    if (wait.on == nullptr)
      wait.what += ", but " + (other != nullptr ? "no core uses " + other->endpoint().str() : reason);
    return;
  }
  if (end.stream() == nullptr) {
    wait.what += ", but no route leads to it";
    return;
  }
  if (const std::string& fault = end.stream()->circuit().fault; !fault.empty()) {
    wait.what += ", but " + fault;
    return;
  }
  for (const StreamEnd* other : end.stream()->ends()) {
    if (other->bytes_left() > 0) continue;
    wait.on = other->owner();
    if (wait.on != nullptr) continue;
    wait.what += format(", but no core uses {}", other->endpoint().str());
    return;
  }
}

Blockage blockage_of(const Engine& engine, const Agent& agent) {
  const Wait wait = agent.current_wait();
  Blockage blockage{&agent, wait.who, wait.reason, wait.on, wait.where, wait.is_core};
  if (wait.lock != nullptr) explain_lock(engine, *wait.lock, blockage);
  if (wait.end != nullptr) explain_stream(engine, *wait.end, blockage);
  return blockage;
}

void note_unless_told(const Engine& engine, const Agent& agent, std::span<const Blockage> told,
                      Diagnostic& diagnostic) {
  if (std::ranges::count(told, &agent, &Blockage::agent) != 0) return;
  const Blockage wait = blockage_of(engine, agent);
  diagnostic.notes.push_back(format("meanwhile {} {}", wait.who, wait.what));
}

// A sink cannot tell why nothing arrives, so the cuts that hold back a sender are told as well.
void note_cut_routes(const Engine& engine, std::span<const Blockage> told, Diagnostic& diagnostic) {
  for (const Stream& stream : engine.streams()) {
    const StreamEnd& source = *stream.ends().front();
    if (!stream.circuit().fault.empty() && source.bytes_left() > 0)
      note_unless_told(engine, *source.owner(), told, diagnostic);
  }
}

}  // namespace

std::string describe(const ArrayState& state, const Lock& lock) {
  const std::string meaning = state.label_of(lock).meaning;
  return meaning.empty() ? lock.place.str() : format("{} ({})", meaning, lock.place.str());
}

Diagnostic explain_deadlock(const Engine& engine, const Agent& stuck) {
  // Everyone waits, so following any one wait after another ends in a cycle or a dead end.
  std::vector<Blockage> waits;
  const Agent* next = &stuck;
  while (next != nullptr && std::ranges::count(waits, next, &Blockage::agent) == 0) {
    waits.push_back(blockage_of(engine, *next));
    next = waits.back().on;
  }
  const auto cycle = std::ranges::find(waits, next, &Blockage::agent);

  Diagnostic diagnostic{.id = "deadlock"};
  if (cycle == waits.end()) {
    diagnostic.message = format("the array stopped: {} {}", waits.back().who, waits.back().what);
    diagnostic.hint = "run `tilewright validate` on the xclbin, and build it again if it was edited";
  } else {
    std::vector<std::string> names;
    for (auto wait = cycle; wait != waits.end(); ++wait) names.push_back(wait->who);
    names.push_back(cycle->who);
    diagnostic.message = "the array stopped in a cycle of waits: " + join(names, " -> ");
    diagnostic.hint = "if a depth is pinned on this cycle, raise it or let it be derived";
  }
  for (auto wait = waits.begin(); wait != waits.end(); ++wait) {
    diagnostic.notes.push_back(format("{} {}", wait->who, wait->what));
    if (wait->where.file.empty()) continue;
    diagnostic.notes.push_back("    at " + wait->where.str());
    if (diagnostic.where.file.empty() || (wait >= cycle && wait->is_core)) diagnostic.where = wait->where;
  }
  note_cut_routes(engine, waits, diagnostic);
  if (engine.fabric()) {
    // Who would release a lock is partly a guess for machine code, so every core is told.
    for (const auto& core : engine.cores()) note_unless_told(engine, *core, waits, diagnostic);
    diagnostic.hint =
        "check that the instructions were made for this xclbin, and that each lock is released as often as "
        "it is acquired";
  }
  return diagnostic;
}

}  // namespace tilewright::simulation
