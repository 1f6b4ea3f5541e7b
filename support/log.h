// In: messages about our own progress. Out: records of the spdlog logger "tilewright", which prints
// warnings to standard error unless a receiver, such as Python's `logging`, takes them.
#pragma once

#include <functional>
#include <string_view>

namespace tilewright {

enum class LogLevel { Debug, Info, Warning };

void log(LogLevel level, std::string_view message);

// Sends records of every level to `receiver`, on the thread that logs them. Call it before any logging.
void redirect_log(std::function<void(LogLevel, std::string_view)> receiver);

}  // namespace tilewright
