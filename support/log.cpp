#include "support/log.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace tilewright {
namespace {

// In the order of LogLevel.
constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn};

// Takes no lock: Python's receiver takes the GIL, and holding both could deadlock two threads.
class ReceiverSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit ReceiverSink(std::function<void(LogLevel, std::string_view)> receiver)
      : receiver_(std::move(receiver)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& record) override {
    const auto level = static_cast<LogLevel>(std::ranges::find(kLevels, record.level) - kLevels.begin());
    receiver_(level, {record.payload.data(), record.payload.size()});
  }
  void flush_() override {}

  std::function<void(LogLevel, std::string_view)> receiver_;
};

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger to_standard_error("tilewright", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    to_standard_error.set_level(spdlog::level::warn);
    return to_standard_error;
  }();
  return instance;
}

}  // namespace

void log(LogLevel level, std::string_view message) {
  logger().log(kLevels.at(static_cast<size_t>(level)), as_utf8(message));
}

void redirect_log(std::function<void(LogLevel, std::string_view)> receiver) {
  logger().sinks() = {std::make_shared<ReceiverSink>(std::move(receiver))};
  logger().set_level(spdlog::level::debug);
}

}  // namespace tilewright
