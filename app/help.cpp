#include <sstream>

#include "manual.h"

namespace stemfill::app {
namespace {

// A term, and beside it a text wrapped to the terminal's usual width.
std::string help_entry(std::string_view term, std::size_t indent, const std::string& text) {
  constexpr std::size_t kWidth = 96;
  std::string entry;
  std::string line = fmt::format("  {:{}}", term, indent);
  std::istringstream words(text);
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + 1 + word.size() > kWidth) {
      entry += std::exchange(line, std::string(2 + indent, ' ')) + "\n";
    }
  }
  return entry + line + "\n";
}

}  // namespace

std::string program_help() {
  std::string text =
      "Example: stemfill complete stems/ -o fixed/\n\n"
      "Usage: stemfill COMMAND [arguments]\n\n"
      "Completes, separates, repairs and scores sound with something missing.\n\n";
  for (const auto& command : all_commands()) {
    text += help_entry(command->about().name, 12, std::string(command->about().summary));
  }
  return text +
         "\n'stemfill COMMAND --help' lists a command's options; --version the version.\n"
         "--man-page prints the manual page, and --completion bash|zsh a completion script.\n";
}

std::string command_help(const Command::About& about, const Arguments& arguments) {
  std::string text;
  std::istringstream examples{std::string(about.example)};
  for (std::string line; std::getline(examples, line);) {
    text += fmt::format("{:9}{}\n", text.empty() ? "Example:" : "", line);
  }
  text += fmt::format("\nUsage: stemfill {} {}\n\n{}.\n\n", about.name, arguments.usage(),
                      about.summary);
  std::string research;
  for (const Option& option : arguments.options()) {
    (option.is_research ? research : text) +=
        help_entry(synopsis(option), 24, arguments.describe(option));
  }
  return research.empty() ? text : text + "\nFor research:\n\n" + research;
}

}  // namespace stemfill::app
