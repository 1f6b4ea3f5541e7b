// Gives equal keys one number, counting from 0 in the order in which they are first seen.
#pragma once

#include <map>

namespace tilewright {

template <typename Key>
class Numbering {
 public:
  int operator()(const Key& key) { return numbers_.try_emplace(key, numbers_.size()).first->second; }
  int size() const { return static_cast<int>(numbers_.size()); }

 private:
  std::map<Key, int> numbers_;
};

}  // namespace tilewright
