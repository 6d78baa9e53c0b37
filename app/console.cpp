#include "console.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace stemfill::app {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

std::string_view message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return error.what();
  return "out of memory; try fewer --threads or a smaller model";
}

void Console::catch_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // as under nohup
  }
}

void Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (item_) {
    if (std::ranges::none_of(held_, &Line::is_result)) held_.push_back({true, item_->name + ":\n"});
    return held_.push_back({true, std::string(text)});
  }
  erase_progress();
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader that has seen enough, such as head, must not cost the job its files.
  if (!is_written && errno != EPIPE) {
    throw Error("cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

void Console::warn(std::string_view text) {
  remarks_.push_back("warning: " + spell_options(text, spelling));
  complain("warning: ", text);
}

void Console::warn(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) warn(text);
}

void Console::fail(std::string_view text) { complain("", text); }

void Console::complain(std::string_view kind, std::string_view text) {
  const bool needs_name = item_ && !text.starts_with(item_->name);
  print_error(fmt::format("stemfill: {}{}{}\n", kind, needs_name ? item_->name + ": " : "",
                          spell_options(text, spelling)));
}

void Console::print_error(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (item_) return held_.push_back({false, line});
  erase_progress();
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

void Console::replay(const std::vector<Line>& lines) {
  for (const auto& [is_result, text] : lines) is_result ? print(text) : print_error(text);
}

Progress Console::progress() {
  if (item_) return item_->progress;
  catch_signals();
  const bool is_visible = !quiet && isatty(STDERR_FILENO) != 0;
  return Progress([this, is_visible](double fraction) {
    check_interrupt();
    if (is_visible) show(fraction);
  });
}

bool Console::is_interrupted() { return caught_signal != 0; }

void Console::check_interrupt() {
  if (const int signal = caught_signal) throw Interrupted{signal};
}

void Console::show(double fraction) {
  using namespace std::chrono_literals;
  const std::scoped_lock lock(mutex_);
  fraction_ = std::max(fraction_, fraction);
  const Clock::time_point now = Clock::now();
  if (fraction_ >= 1) return erase_progress();
  if (now - shown_at_ < 250ms || fraction_ <= 0) return;
  const auto left = static_cast<long>((now - start_) / 1.0s * (1 - fraction_) / fraction_) + 1;
  fmt::print(stderr, "\r\033[K{:3.0f}%, about {}:{:02} left", 100 * fraction_, left / 60,
             left % 60);
  shown_at_ = now;
  is_showing_ = true;
}

void Console::erase_progress() {
  if (std::exchange(is_showing_, false)) fmt::print(stderr, "\r\033[K");
}

}  // namespace stemfill::app
