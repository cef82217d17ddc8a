#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gam {

/// A thread pool for loops. Tasks write only to their own slot, so that results do not depend on
/// the number of threads. One loop runs at a time.
class Workers {
 public:
  explicit Workers(int threads);
  ~Workers();

  /// Calls `task(0)` to `task(count - 1)` and rethrows the first exception.
  void each(size_t count, const std::function<void(size_t)>& task);

  /// The same for cheap tasks, which are handed out in batches.
  template <typename Task>
  void batched(size_t count, const Task& task, size_t batch = 64) {
    each((count + batch - 1) / batch, [&](size_t b) {
      for (size_t i = b * batch; i < count && i < (b + 1) * batch; ++i) task(i);
    });
  }

 private:
  void serve();
  void drain();

  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable started_, finished_;
  const std::function<void(size_t)>* task_ = nullptr;
  size_t count_ = 0;
  std::atomic<size_t> next_{0};
  int busy_ = 0;
  bool stopping_ = false;
  std::exception_ptr error_;
};

template <typename T>
std::vector<T> flatten(const std::vector<std::vector<T>>& parts) {
  std::vector<T> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace gam
