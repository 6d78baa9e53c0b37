#include <fmt/ranges.h>

#include <algorithm>

#include "command.h"
#include "manual.h"

namespace stemfill::app {
namespace {

std::vector<std::string> spellings_of(const Option& option) {
  std::vector<std::string> spellings = {long_form(option.name)};
  if (option.letter != 0) spellings.push_back({'-', option.letter});
  return spellings;
}

// The words of a command whose operand is spelt "this|that"; empty where it takes files.
std::string operand_words(const Arguments& arguments) {
  std::string operand = arguments.usage();
  operand.resize(operand.find(' '));
  if (operand != lower_case(operand)) return "";
  std::ranges::replace(operand, '|', ' ');
  return operand;
}

std::string bash_cases(const Command::About& about, const Arguments& arguments) {
  std::string after_option;
  std::string options;
  for (const Option& option : arguments.options()) {
    options += " " + long_form(option.name);
    if (option.value_name.empty()) continue;
    after_option += fmt::format(
        "        {}) {} ;;\n", fmt::join(spellings_of(option), "|"),
        option.is_path ? "files=1" : fmt::format("words='{}'", fmt::join(option.choices, " ")));
  }
  const std::string words = operand_words(arguments);
  return fmt::format(R"(    {})
      case $previous in
{}        *) if [[ $current == -* ]]; then words='--help{}'; else {}; fi ;;
      esac ;;
)",
                     about.name, after_option, options,
                     words.empty() ? "files=1" : "words='" + words + "' files=1");
}

std::string bash_completion() {
  std::string names;
  std::string cases;
  describe_commands([&](const Command::About& about, const Arguments& arguments) {
    names += fmt::format("{} ", about.name);
    cases += bash_cases(about, arguments);
  });
  return fmt::format(R"bash(_stemfill() {{
  local current=$2 previous=$3 command=${{COMP_WORDS[1]}} words='' files=''
  if ((COMP_CWORD == 1)); then command=; fi
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  case $command in
    '') words='{}--help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if [[ $files ]]; then compopt -o default; fi
}}
complete -F _stemfill stemfill
)bash",
                     names, cases);
}

// For a description inside single quotes, where zsh gives these characters a meaning.
std::string zsh_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view(R"(\[]:)").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  }
  return escaped;
}

std::string zsh_value(const Option& option) {
  if (option.value_name.empty()) return "";
  const std::string name = zsh_text(option.value_name);
  if (option.is_path) return fmt::format(":{}:_files", name);
  if (option.choices.empty()) return fmt::format(":{}: ", name);
  return fmt::format(":{}:({})", name, fmt::join(option.choices, " "));
}

std::string zsh_case(const Command::About& about, const Arguments& arguments) {
  std::string text = fmt::format("  {}) _arguments '--help[list the options]' \\\n", about.name);
  for (const Option& option : arguments.options()) {
    for (const std::string& spelling : spellings_of(option)) {
      text += fmt::format("    '{}{}[{}]{}' \\\n", option.is_repeatable ? "*" : "", spelling,
                          zsh_text(spell_options(option.help, arguments.spelling())),
                          zsh_value(option));
    }
  }
  const std::string words = operand_words(arguments);
  return text + (words.empty() ? "    '*:file:_files' ;;\n" : "    ':name:(" + words + ")' ;;\n");
}

std::string zsh_completion() {
  std::string summaries;
  std::string cases;
  describe_commands([&](const Command::About& about, const Arguments& arguments) {
    summaries += fmt::format("    '{}:{}'\n", about.name, zsh_text(about.summary));
    cases += zsh_case(about, arguments);
  });
  return fmt::format(R"(#compdef stemfill
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     summaries, cases);
}

}  // namespace

std::string completion_script(std::string_view shell) {
  using Writer = std::string (*)();
  constexpr Names<Writer, 2> kShells{{{"bash", bash_completion}, {"zsh", zsh_completion}}};
  return value_of(kShells, shell, "--completion")();
}

}  // namespace stemfill::app
