#pragma once

#include <chrono>
#include <mutex>
#include <optional>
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

/// What to tell the user of an exception.
std::string_view message_of(const std::exception& error);

/// The terminal: results on standard output, progress and warnings on standard error.
class Console {
 public:
  Console() = default;
  /// For one item of a batch. It puts the item's name to its lines, and holds them for replay().
  Console(const Console& terminal, std::string name, Progress progress)
      : quiet(terminal.quiet),
        spelling(terminal.spelling),
        item_({std::move(name), std::move(progress)}) {}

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

  struct Line {
    bool is_result;
    std::string text;
  };
  [[nodiscard]] const std::vector<Line>& held() const { return held_; }
  /// Drops the held lines of an item that failed, whose files will not appear.
  void forget() { held_.clear(); }
  void replay(const std::vector<Line>& lines);

  /// Shows the share done and the time left, on a terminal, and stops the job after Ctrl-C.
  Progress progress();
  /// From here on, Ctrl-C stops the job at its next report of progress; a second stops it at once.
  static void catch_signals();
  static bool is_interrupted();
  /// Throws Interrupted if Ctrl-C was pressed.
  static void check_interrupt();

 private:
  using Clock = std::chrono::steady_clock;

  struct Item {
    std::string name;
    Progress progress;
  };

  void complain(std::string_view kind, std::string_view text);
  void print_error(const std::string& line);
  void show(double fraction);
  void erase_progress();

  std::optional<Item> item_;
  std::vector<Line> held_;
  std::vector<std::string> remarks_;
  std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_at_ = start_;
  double fraction_ = 0;
  bool is_showing_ = false;
};

}  // namespace stemfill::app
