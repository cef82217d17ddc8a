#include "base/workers.hpp"

#include <stdexcept>
#include <utility>

namespace gam {

Workers::Workers(int threads) {
  if (threads < 1 || threads > 256) throw std::invalid_argument("threads must be 1 to 256");
  for (int i = 1; i < threads; ++i) threads_.emplace_back([this] { serve(); });
}

Workers::~Workers() {
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (auto& thread : threads_) thread.join();
}

void Workers::each(size_t count, const std::function<void(size_t)>& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  lock.unlock();
  if (count > 1) started_.notify_all();
  drain();
  // Only helpers that joined are waited for, so a busy machine delays nobody.
  lock.lock();
  finished_.wait(lock, [this] { return busy_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Workers::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [this] { return stopping_ || next_ < count_; });
    if (stopping_) return;
    ++busy_;
    lock.unlock();
    drain();
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

void Workers::drain() {
  for (size_t i = next_++; i < count_; i = next_++) {
    try {
      (*task_)(i);
    } catch (...) {
      std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }
}

}  // namespace gam
