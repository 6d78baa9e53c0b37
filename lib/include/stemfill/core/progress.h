#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <utility>

namespace stemfill {

/// Tells the caller how much of a job is done, and lets the caller cancel it by throwing.
///
/// The callback gets a fraction from 0 to 1. It may be called from several threads at once.
class Progress {
 public:
  Progress() = default;
  explicit Progress(std::function<void(double)> callback) : callback_(std::move(callback)) {}

  void operator()(double fraction) const {
    if (callback_) callback_(from_ + fraction * (to_ - from_));
  }

  template <class Done, class Total>
  void operator()(Done done, Total total) const {
    (*this)(total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 1.0);
  }

  /// The progress of a step that covers `from` to `to` of this job.
  [[nodiscard]] Progress part(double from, double to) const {
    Progress step = *this;
    step.from_ = from_ + from * (to_ - from_);
    step.to_ = from_ + to * (to_ - from_);
    return step;
  }

  /// The progress of the `index`th of `count` equal steps.
  [[nodiscard]] Progress step(std::ptrdiff_t index, std::ptrdiff_t count) const {
    const double share = 1 / static_cast<double>(count);
    return part(share * static_cast<double>(index), share * static_cast<double>(index + 1));
  }

 private:
  std::function<void(double)> callback_;
  double from_ = 0;
  double to_ = 1;
};

/// The progress of jobs that run in parallel and end in any order.
class Tally {
 public:
  Tally(Progress progress, std::ptrdiff_t jobs) : progress_(std::move(progress)), jobs_(jobs) {}

  /// Counts one job as done.
  void add() { progress_(++done_, jobs_); }

  /// For use inside a job: it reports no advance, but lets the caller cancel.
  [[nodiscard]] Progress waiting() const {
    return Progress([this](double) { progress_(done_.load(), jobs_); });
  }

 private:
  Progress progress_;
  std::ptrdiff_t jobs_;
  std::atomic<std::ptrdiff_t> done_ = 0;
};

}  // namespace stemfill
