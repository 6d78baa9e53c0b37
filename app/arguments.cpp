#include "arguments.h"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <map>
#include <set>

namespace stemfill::app {
namespace {

namespace po = boost::program_options;

std::vector<po::option> split_words(const std::vector<Option>& options,
                                    const std::vector<std::string>& words) {
  po::options_description known;
  for (const Option& option : options) {
    std::string names = long_form(option.name).substr(2);
    if (option.letter != 0) names += {',', option.letter};
    known.add_options()(names.c_str(), new po::untyped_value(option.value_name.empty()));
  }
  try {
    namespace style = po::command_line_style;
    return po::command_line_parser(words)
        .options(known)
        .style(style::default_style & ~style::allow_guessing)
        .run()
        .options;
  } catch (const po::error& error) {
    throw UsageError("{}", error.what());
  }
}

}  // namespace

std::string long_form(std::string_view name) {
  std::string word = fmt::format("--{}", name);
  std::ranges::replace(word, '_', '-');
  return word;
}

std::string synopsis(const Option& option) {
  return fmt::format("{}{}{}{}", option.letter != 0 ? fmt::format("-{}, ", option.letter) : "",
                     long_form(option.name), option.value_name.empty() ? "" : " ",
                     option.value_name);
}

Option& Arguments::custom_path(std::string name, std::string value_name, std::string help,
                               std::function<void(const std::string&)> assign) {
  Option& added =
      custom(std::move(name), std::move(value_name), std::move(help), std::move(assign));
  added.is_path = true;
  return added;
}

Option& Arguments::path(std::string name, std::string value_name, std::optional<Path>& target,
                        std::string help) {
  return custom_path(std::move(name), std::move(value_name), std::move(help),
                     [&target](const std::string& text) { target = text; });
}

Option& Arguments::paths(std::string name, std::vector<Path>& target, std::string help) {
  Option& added = custom_path(std::move(name), "FILE", std::move(help),
                              [&target](const std::string& text) { target.emplace_back(text); });
  added.is_repeatable = true;
  return added;
}

void Arguments::format(AudioFormat& target) {
  custom("format", "FORMAT",
         "wav, flac or aiff; pcm16, pcm24, pcm32, float or double; or both, as in flac:pcm16",
         [&target](const std::string& text) { target = AudioFormat::parse(text); })
      .by_default("float WAV");
}

void Arguments::operand(std::string name, Path& target) {
  Option& added = operands_.emplace_back();
  added.name = std::move(name);
  added.assign = [&target](const std::string& text) { target = text; };
}

void Arguments::operands(std::string name, std::vector<Path>& target) {
  Option& added = operands_.emplace_back();
  added.name = std::move(name);
  added.is_repeatable = true;
  added.assign = [&target](const std::string& text) { target.emplace_back(text); };
}

void Arguments::parse(const std::vector<std::string>& words) {
  std::map<std::string, std::vector<std::string>> given;
  for (const po::option& found : split_words(options_, words)) {
    given[found.string_key].push_back(found.value.empty() ? "" : found.value.front());
  }
  for (Option& option : options_) {
    option.given = given[long_form(option.name).substr(2)];
    if (option.given.size() > 1 && !option.is_repeatable) {
      throw UsageError("`{}` is given more than once", option.name);
    }
    for (const std::string& value : option.given) {
      // Boost takes the next word as the value even when it is an option.
      if (!option.value_name.empty() && (value.empty() || value.starts_with("--"))) {
        throw UsageError("`{}` needs a value ({})", option.name, option.value_name);
      }
      option.assign(value);
    }
  }
  assign_operands(given[""]);
  for (const Option& option : options_) {
    if (option.is_required && option.given.empty()) {
      throw UsageError("{} is required", synopsis(option));
    }
  }
}

void Arguments::assign_operands(const std::vector<std::string>& words) const {
  auto word = words.begin();
  for (const Option& operand : operands_) {
    if (word == words.end()) throw UsageError("{} is missing", operand.name);
    do {
      operand.assign(*word++);
    } while (operand.is_repeatable && word != words.end());
  }
  if (word != words.end()) throw UsageError("'{}' is one argument too many", *word);
}

std::string Arguments::usage() const {
  std::string text;
  for (const Option& operand : operands_) text += operand.name + " ";
  for (const Option& option : options_) {
    if (option.is_required) text += fmt::format("-{} {} ", option.letter, option.value_name);
  }
  return text + "[options]";
}

Spelling Arguments::spelling() const {
  std::set<std::string, std::less<>> names;
  for (const Option& option : options_) names.insert(option.name);
  return [names](std::string_view name, std::string_view value) -> std::optional<std::string> {
    if (!names.contains(name)) return std::nullopt;
    return fmt::format("{}{}{}", long_form(name), value.empty() ? "" : " ", value);
  };
}

}  // namespace stemfill::app
