#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/names.h"
#include "stemfill/io/file.h"

namespace stemfill::app {

/// One option, as the parser, the help, the man page and shell completion all see it.
struct Option {
  std::string name;        ///< without dashes; "output,o" adds a short form
  std::string value_name;  ///< empty for a flag
  std::string help;
  std::string default_text;
  std::vector<std::string> choices;
  bool repeatable = false;
  bool required = false;
  bool is_path = false;  ///< whether the shell offers file names
  std::function<void(const std::string&)> assign;
  std::vector<std::string> given = {};  ///< the values on the command line, once it is parsed

  [[nodiscard]] std::string long_name() const { return name.substr(0, name.find(',')); }
  /// Such as "-o, --output DIR".
  [[nodiscard]] std::string synopsis() const;
  /// The help with the choices and the default.
  [[nodiscard]] std::string description() const;
};

/// A command's options and operands, each bound to the variable that it sets.
///
/// A variable's value when it is declared is shown as the default, so defaults live in the
/// library's option structs alone. Where a variable is unset, the help says what that means.
class Arguments {
 public:
  /// A number, string or path; a std::optional of one; or a std::vector, for a repeatable option.
  template <class Target>
  Option& option(std::string name, std::string value_name, Target& target, std::string help) {
    Option& added = custom(std::move(name), std::move(value_name), std::move(help), {});
    added.assign = [&target, label = "--" + added.long_name()](const std::string& text) {
      convert(text, target, label);
    };
    added.repeatable = requires { target.emplace_back(); };
    if constexpr (std::is_assignable_v<Target&, Path>) added.is_path = true;
    if constexpr (std::is_arithmetic_v<Target>) added.default_text = fmt::format("{}", target);
    return added;
  }

  /// An enumeration, or a std::optional of one.
  template <class Target, class Value, std::size_t Count>
  Option& choice(std::string name, Target& target, const Names<Value, Count>& names,
                 std::string help) {
    Option& added = custom(std::move(name), "NAME", std::move(help), {});
    added.assign = [&target, names, label = "--" + added.long_name()](const std::string& text) {
      target = value_of(names, text, label);
    };
    for (const auto& row : names) {
      added.choices.emplace_back(row.name);
      if (target == row.value) added.default_text = row.name;
    }
    return added;
  }

  Option& flag(std::string name, bool& target, std::string help);
  Option& custom(std::string name, std::string value_name, std::string help,
                 std::function<void(const std::string&)> assign);

  /// The required `-o`; `value_name` is DIR or FILE.
  void output(std::string value_name, Path& target, std::string help);
  /// The next operand.
  void operand(std::string name, Path& target);
  /// All remaining operands, at least one.
  void operands(std::string name, std::vector<Path>& target);

  /// Sets the variables. Throws a UsageError.
  void parse(const std::vector<std::string>& words);

  [[nodiscard]] const std::vector<Option>& options() const { return options_; }
  /// Such as "STEM... -o DIR [options]".
  [[nodiscard]] std::string usage() const;

 private:
  static void convert(const std::string& text, int& target, const std::string& label);
  static void convert(const std::string& text, long& target, const std::string& label);
  static void convert(const std::string& text, unsigned long& target, const std::string& label);
  static void convert(const std::string& text, float& target, const std::string& label);
  static void convert(const std::string& text, double& target, const std::string& label);
  static void convert(const std::string& text, std::string& target, const std::string& label);
  static void convert(const std::string& text, Path& target, const std::string& label);
  template <class Value>
  static void convert(const std::string& text, std::optional<Value>& target,
                      const std::string& label) {
    convert(text, target.emplace(), label);
  }
  template <class Value>
  static void convert(const std::string& text, std::vector<Value>& target,
                      const std::string& label) {
    convert(text, target.emplace_back(), label);
  }

  void assign_operands(const std::vector<std::string>& words) const;

  std::vector<Option> options_;
  std::vector<Option> operands_;
};

}  // namespace stemfill::app
