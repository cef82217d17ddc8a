#pragma once

#include <chrono>
#include <map>
#include <string>

namespace gam {

/// Milliseconds and counts per stage of one frame.
struct Stats {
  std::map<std::string, double> ms;
  std::map<std::string, long> counts;
};

class Stopwatch {
 public:
  explicit Stopwatch(Stats& stats) : stats_(stats) {}

  /// Books the time since the last lap on `stage`.
  void lap(const char* stage) {
    const auto now = std::chrono::steady_clock::now();
    stats_.ms[stage] += std::chrono::duration<double, std::milli>(now - last_).count();
    last_ = now;
  }

 private:
  Stats& stats_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace gam
