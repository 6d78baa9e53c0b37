#include <algorithm>
#include <csignal>

#include "command.h"
#include "manual.h"
#include "process.h"
#include "stemfill/core/parallel.h"
#include "stemfill/core/version.h"

namespace stemfill::app {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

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
  prepare_process();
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
