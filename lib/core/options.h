#pragma once

// Each job declares its options once, in declare_options(), in the options.cpp beside it:
//
//   table.number("rank", "N", options.rank, "components").within({1, 4096}).research();
//
// From that come the command line's parser, help, man page and completion, Python's keywords and
// docstrings, and the library's check of the ranges.
//
// A help text, warning or error mentions an option as `window_size`, or with a value as
// `lag=align`. Each shell puts its own spelling there, through spell_options().

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "stemfill/core/names.h"

namespace stemfill {

/// The values that a number may take, both ends included.
struct Limits {
  double low;
  double high;
};

/// One option, bound to the variable that it sets.
struct Option {
  enum class Type { kFlag, kWhole, kReal, kChoice, kText };

  std::string name;  ///< such as "window_size"
  Type type = Type::kText;
  std::string value_name;  ///< such as "N"; empty for a flag
  std::string help;
  std::string default_text;
  std::vector<std::string> choices;
  std::optional<Limits> limits;
  bool is_research = false;
  /// The variable's value when the option was declared, if that is a number.
  std::optional<double> value;
  /// Sets the variable from a user's text, or throws a UsageError.
  std::function<void(const std::string&)> assign;

  // For the command line only.
  char letter = 0;  ///< of the short form, if there is one
  bool is_repeatable = false;
  bool is_required = false;
  bool is_path = false;
  std::vector<std::string> given;

  Option& within(Limits range);
  /// Says what applies where the variable is unset. Otherwise its value is shown as the default.
  Option& by_default(std::string text);
  /// Marks a rank, model or weight, which --help lists in its second part.
  Option& research();

  /// The help with the choices, the limits and the default.
  [[nodiscard]] std::string description() const;
};

/// The variables must outlive the table. A returned reference lasts until the next declaration.
class OptionTable {
 public:
  /// Off by default.
  Option& flag(std::string name, bool& target, std::string help);

  /// An int, Index, std::uint64_t or double, or a std::optional of one.
  template <class Target>
  Option& number(const std::string& name, std::string value_name, Target& target,
                 std::string help) {
    const std::optional value = target;
    using Number = typename decltype(value)::value_type;
    Option& added = custom(
        name, std::move(value_name), std::move(help),
        [&target, name](const std::string& text) { target = read_number<Number>(text, name); });
    added.type = std::is_integral_v<Number> ? Option::Type::kWhole : Option::Type::kReal;
    if (!value) return added;
    added.value = static_cast<double>(*value);
    return added.by_default(fmt::format("{}", *value));
  }

  /// An enumeration, or a std::optional of one. `names` must outlive the table.
  template <class Target, class Value, std::size_t Count>
  Option& choice(const std::string& name, Target& target, const Names<Value, Count>& names,
                 std::string help) {
    Option& added =
        custom(name, "NAME", std::move(help), [&target, &names, name](const std::string& text) {
          target = value_of(names, text, "`" + name + "`");
        });
    added.type = Option::Type::kChoice;
    for (const auto& row : names) {
      added.choices.emplace_back(row.name);
      if (target == row.value) added.default_text = row.name;
    }
    return added;
  }

  Option& custom(std::string name, std::string value_name, std::string help,
                 std::function<void(const std::string&)> assign);

  /// Calls research() on every option from the `first` that was declared.
  void research_from(std::size_t first);

  [[nodiscard]] const std::vector<Option>& options() const { return options_; }
  /// Throws a UsageError if a number was outside its limits when it was declared.
  void check_limits() const;

 protected:
  std::vector<Option> options_;

 private:
  template <class Number>
  static Number read_number(const std::string& text, const std::string& name);
};

/// Throws a UsageError if one of a job's options is outside the limits that its table gives.
template <class Options>
void check_limits(Options options) {
  OptionTable table;
  declare_options(options, table);
  table.check_limits();
}

/// The argument of with_threads(), which goes with every job.
void declare_threads(std::optional<int>& threads, OptionTable& table);

/// A shell's words for an option and its value, which may be empty; or none, to keep the text.
using Spelling =
    std::function<std::optional<std::string>(std::string_view name, std::string_view value)>;

/// `text` with each mention of an option in a shell's spelling.
std::string spell_options(std::string_view text, const Spelling& spelling);

}  // namespace stemfill
