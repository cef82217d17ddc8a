#pragma once

#include <atomic>
#include <mutex>

#include "image/pyramid.hpp"

namespace gam {

/// Built when first needed, from any thread: a frame meets few of a large library's views.
class LazyPyramid {
 public:
  /// The pixels must outlive it.
  explicit LazyPyramid(const ImageRef& image) : image_(image) {}

  const Pyramid& get() const {
    if (state_ != State::kUsed) wake();
    return pyramid_;
  }

  /// Frees it, if it was not used since the last call. Nobody may be using it meanwhile.
  void rest() const {
    state_ = state_ == State::kUsed ? State::kIdle : State::kAbsent;
    if (state_ == State::kAbsent) pyramid_ = {};
  }

 private:
  enum class State { kAbsent, kIdle, kUsed };

  void wake() const {
    std::lock_guard lock(mutex_);
    if (state_ == State::kAbsent) {
      Workers alone(1);
      pyramid_.build(image_, alone);
      pyramid_.trim();
    }
    state_ = State::kUsed;
  }

  ImageRef image_;
  mutable Pyramid pyramid_;
  mutable std::atomic<State> state_ = State::kAbsent;
  mutable std::mutex mutex_;
};

}  // namespace gam
