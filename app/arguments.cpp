#include "arguments.h"

#include <fmt/format.h>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cmath>
#include <map>

#include "core/numbers.h"

namespace stemfill::app {
namespace {

namespace po = boost::program_options;

template <class Number>
void convert_number(const std::string& text, Number& target, const std::string& label,
                    std::string_view kind) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number || std::isnan(static_cast<double>(*number))) {
    throw UsageError("{} is '{}', but must be {}", label, text, kind);
  }
  target = *number;
}

std::vector<po::option> split_words(const std::vector<Option>& options,
                                    const std::vector<std::string>& words) {
  po::options_description known;
  for (const Option& option : options) {
    known.add_options()(option.name.c_str(), new po::untyped_value(option.value_name.empty()));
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

std::string Option::synopsis() const {
  const std::size_t comma = name.find(',');
  return fmt::format("{}--{}{}{}",
                     comma == std::string::npos ? "" : "-" + name.substr(comma + 1) + ", ",
                     long_name(), value_name.empty() ? "" : " ", value_name);
}

std::string Option::description() const {
  std::string text = help;
  if (!choices.empty()) text += fmt::format(" [{}]", fmt::join(choices, ", "));
  if (!default_text.empty()) text += fmt::format(" (default: {})", default_text);
  return text;
}

Option& Arguments::custom(std::string name, std::string value_name, std::string help,
                          std::function<void(const std::string&)> assign) {
  Option& added = options_.emplace_back();
  added.name = std::move(name);
  added.is_path = value_name.find("FILE") != std::string::npos;
  added.value_name = std::move(value_name);
  added.help = std::move(help);
  added.assign = std::move(assign);
  return added;
}

Option& Arguments::flag(std::string name, bool& target, std::string help) {
  return custom(std::move(name), "", std::move(help),
                [&target](const std::string&) { target = true; });
}

void Arguments::output(std::string value_name, Path& target, std::string help) {
  option("output,o", std::move(value_name), target, std::move(help)).required = true;
}

void Arguments::operand(std::string name, Path& target) {
  Option& added = operands_.emplace_back();
  added.name = std::move(name);
  added.assign = [&target](const std::string& text) { target = text; };
}

void Arguments::operands(std::string name, std::vector<Path>& target) {
  Option& added = operands_.emplace_back();
  added.name = std::move(name);
  added.repeatable = true;
  added.assign = [&target](const std::string& text) { target.emplace_back(text); };
}

void Arguments::parse(const std::vector<std::string>& words) {
  std::map<std::string, std::vector<std::string>> given;
  for (const po::option& found : split_words(options_, words)) {
    given[found.string_key].push_back(found.value.empty() ? "" : found.value.front());
  }
  for (Option& option : options_) {
    const std::string name = option.long_name();
    option.given = given[name];
    if (given[name].size() > 1 && !option.repeatable) {
      throw UsageError("--{} is given more than once", name);
    }
    for (const std::string& value : given[name]) {
      // Boost takes the next word as the value even when it is an option.
      if (!option.value_name.empty() && (value.empty() || value.starts_with("--"))) {
        throw UsageError("--{} needs a value ({})", name, option.value_name);
      }
      option.assign(value);
    }
  }
  assign_operands(given[""]);
  for (const Option& option : options_) {
    if (option.required && given[option.long_name()].empty()) {
      throw UsageError("{} is required", option.synopsis());
    }
  }
}

void Arguments::assign_operands(const std::vector<std::string>& words) const {
  auto word = words.begin();
  for (const Option& operand : operands_) {
    if (word == words.end()) throw UsageError("{} is missing", operand.name);
    do {
      operand.assign(*word++);
    } while (operand.repeatable && word != words.end());
  }
  if (word != words.end()) throw UsageError("'{}' is one argument too many", *word);
}

std::string Arguments::usage() const {
  std::string text;
  for (const Option& operand : operands_) text += operand.name + " ";
  for (const Option& option : options_) {
    const std::string synopsis = option.synopsis();
    if (!option.required) continue;
    text += synopsis.starts_with("--") ? synopsis : synopsis.substr(0, 2) + " " + option.value_name;
    text += " ";
  }
  return text + "[options]";
}

void Arguments::convert(const std::string& text, int& target, const std::string& label) {
  convert_number(text, target, label, "a whole number within range");
}
void Arguments::convert(const std::string& text, long& target, const std::string& label) {
  convert_number(text, target, label, "a whole number within range");
}
void Arguments::convert(const std::string& text, unsigned long& target, const std::string& label) {
  convert_number(text, target, label, "a whole number from 0");
}
void Arguments::convert(const std::string& text, float& target, const std::string& label) {
  convert_number(text, target, label, "a number such as 0.5");
}
void Arguments::convert(const std::string& text, double& target, const std::string& label) {
  convert_number(text, target, label, "a number such as 0.5");
}
void Arguments::convert(const std::string& text, std::string& target,
                        const std::string& /*label*/) {
  target = text;
}
void Arguments::convert(const std::string& text, Path& target, const std::string& /*label*/) {
  target = text;
}

}  // namespace stemfill::app
