#include "tensor/code/rearranger.h"

#include <algorithm>
#include <bit>

namespace tilewright::tensor {

using namespace twlib::tensor;

Rearranger::Rearranger(TileProgram& program, TileArray array, Labels target)
    : program_(program),
      array_(std::move(array)),
      target_(std::move(target)),
      width_(std::countr_zero(static_cast<unsigned>(kVectorBytes / array_.cell))),
      inner_(array_.labels) {
  while (inner_.size() < width_) inner_.push_back(next_filler_--);
  outer_.assign(inner_.begin() + width_, inner_.end());
  inner_.resize(width_);
}

// Labels below zero only fill: what lies where their bit is set does not matter.
bool Rearranger::is_settled() const {
  for (size_t i = 0; i < std::min(width_, target_.size()); ++i) {
    if (target_[i] >= 0 ? inner_[i] != target_[i] : std::ranges::count(target_, inner_[i]) > 0) return false;
  }
  return std::ranges::none_of(
      outer_target(), [&](Label label) { return label >= 0 && std::ranges::count(inner_, label) > 0; });
}

Labels Rearranger::outer_target() const {
  return {target_.begin() + std::min(width_, target_.size()), target_.end()};
}

std::string Rearranger::table_for(const Labels& labels) const {
  std::string table(1, '\0');
  for (const Label label : labels) {
    const size_t bit = std::ranges::find(outer_, label) - outer_.begin();
    const int step = bit < outer_.size() ? 1 << bit : 0;
    for (size_t i = 0, size = table.size(); i < size; ++i)
      table += static_cast<char>(static_cast<uint8_t>(table[i]) + step);
  }
  return table;
}

void Rearranger::shuffle(Opcode opcode, size_t position, Labels inner, Label entering, Label leaving) {
  inner_ = std::move(inner);
  Labels outer = outer_target();
  if (!is_settled() || std::ranges::count(outer, leaving) == 0)
    outer = (outer_ - Labels{entering} - (outer_ - target_)) + Labels{leaving};
  TileArray result = program_.allocate(inner_ + outer, array_.cell);
  std::string table = table_for(Labels{entering} + (outer - Labels{leaving}));
  table.resize(std::max<size_t>(table.size(), size_t{2} * kLeastCount));
  const auto distance = static_cast<uint16_t>(1 << (std::ranges::find(outer, leaving) - outer.begin()));
  program_.emit({opcode,
                 static_cast<uint8_t>(array_.cell << position),
                 static_cast<uint16_t>(table.size() / 2),
                 static_cast<uint16_t>(result.at()),
                 static_cast<uint16_t>(array_.at()),
                 {distance},
                 {},
                 program_.add_data(table)});
  array_ = std::move(result);
  outer_ = std::move(outer);
}

TileArray Rearranger::run() && {
  const Labels wanted(target_.begin(), target_.begin() + std::min(width_, target_.size()));
  const auto unzip = [&](size_t position) {
    const Labels absent = wanted - inner_;
    const Label entering = absent.empty() || absent[0] < 0 ? next_filler_-- : absent[0];
    const Label leaving = inner_[position];
    shuffle(Opcode::Unzip, position, (inner_ - Labels{leaving}) + Labels{entering}, entering, leaving);
  };
  for (size_t position = 0; !is_settled();) {
    const Label label = position < wanted.size() ? wanted[position] : -1;
    const size_t present = std::ranges::find(inner_, label) - inner_.begin();
    if (label >= 0 ? present == position
                   : inner_[position] < 0 || std::ranges::count(target_, inner_[position]) == 0) {
      ++position;
    } else if (label < 0 || present < width_) {
      unzip(label >= 0 && std::ranges::count(wanted, inner_[position]) > 0 ? present : position);
    } else {
      Labels inner = inner_;
      inner.insert(inner.begin() + position, label);
      inner.pop_back();
      shuffle(Opcode::Zip, position, std::move(inner), label, inner_.back());
    }
  }

  if (const Labels outer = outer_target(); !outer.empty() && outer != outer_) {
    TileArray result = program_.allocate(target_, array_.cell);
    std::string table = table_for(outer);
    table.resize(std::max<size_t>(table.size(), kLeastCount));
    program_.emit({Opcode::Move,
                   0,
                   static_cast<uint16_t>(table.size()),
                   static_cast<uint16_t>(result.at()),
                   static_cast<uint16_t>(array_.at()),
                   {},
                   {},
                   program_.add_data(table)});
    return result;
  }
  array_.labels = target_;
  return std::move(array_);
}

}  // namespace tilewright::tensor
