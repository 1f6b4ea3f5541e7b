// Bytes that may be gigabytes, such as a model's weights. A copy of the value shares them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace tilewright {

class SharedBytes {
 public:
  SharedBytes() = default;
  SharedBytes(std::string bytes)
      : owner_(std::make_shared<const std::string>(std::move(bytes))), view_(*owner_) {}

  std::string_view view() const { return view_; }
  int64_t size() const { return std::ssize(view_); }
  // `inside` is a part of view().
  SharedBytes share(std::string_view inside) const {
    SharedBytes part = *this;
    part.view_ = inside;
    return part;
  }

  bool operator==(const SharedBytes& other) const { return view_ == other.view_; }

 private:
  std::shared_ptr<const std::string> owner_;
  std::string_view view_;
};

struct PlacedBytes {
  int64_t offset = 0;
  SharedBytes bytes;
};

}  // namespace tilewright
