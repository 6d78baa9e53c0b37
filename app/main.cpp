#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "command.h"
#include "manual.h"
#include "stemfill/core/parallel.h"
#include "stemfill/core/version.h"

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace stemfill::app {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

// Each step of a job frees arrays that the next allocates again. Left to itself, glibc returns
// them to the system in between, and up to half of the time goes into page faults.
void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int kMebibyte = 1 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread allocates yet
  mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 128 * kMebibyte);
  mallopt(M_TOP_PAD, 16 * kMebibyte);
  // Each arena keeps a hoard of its own, but many threads in one wait for each other.
  mallopt(M_ARENA_MAX, std::max(2, static_cast<int>(std::thread::hardware_concurrency()) / 2));
  // NOLINTEND(concurrency-mt-unsafe)

  // The start of the heap gets huge pages. A short job would spend a third of its time on the
  // first faults of small ones.
  constexpr int kFirstBytes = 30 * kMebibyte;
  void* start = std::aligned_alloc(kMebibyte, kFirstBytes);
  if (start != nullptr) madvise(start, kFirstBytes, MADV_HUGEPAGE);
  std::free(start);
#endif
}

// A batch on many cores has more files open than the usual soft limit of 1,024.
void allow_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h"; }

void run_command(Command& command, Console& console, const std::vector<std::string>& words) {
  Job job(console, words);
  Arguments arguments;
  command.declare(arguments);
  job.declare(arguments);
  console.spelling = arguments.spelling();
  if (std::ranges::any_of(words, asks_for_help)) {
    return console.print(command_help(command.about(), arguments));
  }
  try {
    arguments.parse({words.begin() + 1, words.end()});
  } catch (const UsageError& error) {
    throw UsageError("{}; see 'stemfill {} --help'", error.what(), words.front());
  }
  try {
    with_threads(job.threads, [&] { command.run(job); });
  } catch (const Error&) {
    Console::check_interrupt();  // which makes a running ffmpeg fail
    throw;
  }
  Console::check_interrupt();
  job.outputs().commit();
}

void run_program(Console& console, const std::vector<std::string>& words) {
  if (words.empty()) throw UsageError("a command is missing\n\n{}", program_help());
  if (asks_for_help(words.front()) || words.front() == "help") return console.print(program_help());
  if (words.front() == "--version") return console.print(fmt::format("stemfill {}\n", version()));
  if (words.front() == "--man-page") return console.print(man_page());
  if (words.front() == "--completion") {
    return console.print(completion_script(words.size() == 2 ? words.back() : ""));
  }
  for (const auto& command : all_commands()) {
    if (command->about().name == words.front()) return run_command(*command, console, words);
  }
  throw UsageError("'{}' is not a command; see 'stemfill --help'", words.front());
}

}  // namespace
}  // namespace stemfill::app

int main(int count, char** words) {
  using namespace stemfill::app;
  Console console;
  keep_freed_memory();
  allow_open_files();
  // These become write errors, after which partial files are removed.
  for (const int signal : {SIGXFSZ, SIGPIPE}) static_cast<void>(std::signal(signal, SIG_IGN));
  try {
    run_program(console, {words + 1, words + count});
    return 0;
  } catch (const Interrupted& interrupted) {
    console.fail("interrupted");
    static_cast<void>(std::raise(interrupted.signal));  // so that a shell loop stops too
  } catch (const stemfill::UsageError& error) {
    console.fail(error.what());
    return kWrongUsage;
  } catch (const std::exception& error) {
    console.fail(message_of(error));
  }
  return kFailure;
}
