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
  erase_progress();
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader that has seen enough, such as head, must not cost the job its files.
  if (!is_written && errno != EPIPE) {
    throw Error("cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

void Console::warn(std::string_view text) {
  fail(remarks_.emplace_back("warning: " + spell_options(text, spelling)));
}

void Console::warn(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) warn(text);
}

void Console::fail(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  const std::string line = fmt::format("stemfill: {}\n", spell_options(text, spelling));
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

Progress Console::progress() {
  catch_signals();
  const bool is_visible = !quiet && isatty(STDERR_FILENO) != 0;
  return Progress([this, is_visible](double fraction) {
    check_interrupt();
    if (is_visible) show(fraction);
  });
}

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
