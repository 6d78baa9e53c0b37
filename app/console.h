#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"
#include "stemfill/core/error.h"
#include "stemfill/core/progress.h"

namespace stemfill::app {

/// Thrown through the job after Ctrl-C, so that its partial files are removed.
struct Interrupted {
  int signal;
};

/// The terminal: results on standard output, progress and warnings on standard error.
class Console {
 public:
  bool quiet = false;
  /// For the options that warnings and errors mention.
  Spelling spelling = [](std::string_view, std::string_view) { return std::nullopt; };

  /// What the user asked for, such as scores. Printed as it is, even when quiet.
  void print(std::string_view text);
  /// A line about what was found or done; nothing when quiet.
  template <class... Values>
  void say(fmt::format_string<Values...> text, Values&&... values) {
    const std::string line = fmt::format(text, std::forward<Values>(values)...);
    remarks_.push_back(line);
    if (!quiet) print(line + "\n");
  }
  void warn(std::string_view text);
  void warn(const std::vector<std::string>& texts);
  void fail(std::string_view text);
  /// All that say() and warn() were given, quiet or not.
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }

  /// Shows the share done and the time left, on a terminal, and stops the job after Ctrl-C.
  Progress progress();
  /// From here on, Ctrl-C stops the job at its next report of progress; a second stops it at once.
  static void catch_signals();
  /// Throws Interrupted if Ctrl-C was pressed.
  static void check_interrupt();

 private:
  using Clock = std::chrono::steady_clock;

  void show(double fraction);
  void erase_progress();

  std::vector<std::string> remarks_;
  std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_at_ = start_;
  double fraction_ = 0;
  bool is_showing_ = false;
};

}  // namespace stemfill::app
