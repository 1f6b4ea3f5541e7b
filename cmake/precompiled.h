// What most sources include, read once for a whole build. No source may rely on it: a build without
// TILEWRIGHT_UNITY has none.
#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <queue>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

// Never called. It makes the compiler instantiate, here and once, the templates that most sources need.
namespace tilewright::precompiled {

template <typename T>
void use_vector(std::vector<T>& items) {
  std::vector<T> other = items;
  other.resize(other.size() + 1);
  other.reserve(other.size() + 1);
  other.push_back(items.front());
  other.push_back(T());
  other.insert(other.end(), items.begin(), items.end());
  items = other;
  items = {other.front(), other.back()};
  other.push_back(*std::optional<T>(std::span<const T>(items).front()));
}

inline void use_common_templates(std::vector<std::string>& words, std::vector<int64_t>& numbers,
                                 std::vector<int>& small, std::vector<uint32_t>& registers,
                                 nlohmann::json& json) {
  use_vector(words);
  use_vector(numbers);
  use_vector(small);
  use_vector(registers);
  json = nlohmann::json::parse(json.dump() + std::filesystem::path(words.front()).string());
  json = {{"words", words}, {"first", json.at("first").get<std::string>()}};
}

}  // namespace tilewright::precompiled
