// Numbers that say what they count, so that one kind cannot index a list of another.
//
//   using FlowId = Id<Flow>;
//   IdVector<FlowId, Flow> flows;
//   const FlowId added = flows.add({...});
//   for (const FlowId flow : flows.ids()) use(flows[flow]);
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

namespace tilewright {

// By default it names nothing.
template <typename Tag>
struct Id {
  int index = -1;

  constexpr Id() = default;
  constexpr explicit Id(std::integral auto number) : index(static_cast<int>(number)) {}

  constexpr explicit operator bool() const { return index >= 0; }
  auto operator<=>(const Id&) const = default;
};

// A vector that only a Key can index.
template <typename Key, typename Item>
class IdVector : public std::vector<Item> {
 public:
  using std::vector<Item>::vector;

  decltype(auto) operator[](Key id) { return std::vector<Item>::operator[](id.index); }
  decltype(auto) operator[](Key id) const { return std::vector<Item>::operator[](id.index); }
  decltype(auto) at(Key id) { return std::vector<Item>::at(id.index); }
  decltype(auto) at(Key id) const { return std::vector<Item>::at(id.index); }

  bool contains(Key id) const { return id && static_cast<size_t>(id.index) < this->size(); }
  Key add(Item item) {
    this->push_back(std::move(item));
    return Key(this->size() - 1);
  }
  // Those that it has now; it may grow meanwhile.
  auto ids() const { return Ids{static_cast<int>(this->size())}; }

 private:
  struct Ids {
    struct Iterator {
      Key id;
      Key operator*() const { return id; }
      void operator++() { ++id.index; }
      bool operator==(const Iterator&) const = default;
    };

    int count;
    Iterator begin() const { return {Key(0)}; }
    Iterator end() const { return {Key(count)}; }
  };
};

}  // namespace tilewright
