#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/options.h"
#include "stemfill/io/audio_format.h"
#include "stemfill/io/file.h"

namespace stemfill::app {

/// Such as "--window-size".
std::string long_form(std::string_view name);
/// Such as "-o, --output DIR".
std::string synopsis(const Option& option);

/// A command's operands and options: those of its job, and those that name files.
class Arguments : public OptionTable {
 public:
  Option& path(std::string name, std::string value_name, std::optional<Path>& target,
               std::string help);
  /// The same for an option that may be repeated.
  Option& paths(std::string name, std::vector<Path>& target, std::string help);
  /// `-o`, which is required unless `target` is a std::optional. `value_name` is DIR or FILE.
  template <class Target>
  void output(std::string value_name, Target& target, std::string help) {
    Option& added = custom_path("output", std::move(value_name), std::move(help),
                                [&target](const std::string& text) { target = text; });
    added.letter = 'o';
    added.is_required = std::is_same_v<Target, Path>;
  }
  Option& custom_path(std::string name, std::string value_name, std::string help,
                      std::function<void(const std::string&)> assign);
  /// --format.
  void format(AudioFormat& target);

  /// The next operand.
  void operand(std::string name, Path& target);
  /// All remaining operands, at least one.
  void operands(std::string name, std::vector<Path>& target);

  /// Sets the variables. Throws a UsageError.
  void parse(const std::vector<std::string>& words);

  /// Such as "STEM... -o DIR [options]".
  [[nodiscard]] std::string usage() const;
  /// The command line's spelling of these options. It leaves other text in backticks alone.
  [[nodiscard]] Spelling spelling() const;
  /// The option's description, in that spelling.
  [[nodiscard]] std::string describe(const Option& option) const {
    return spell_options(option.description(), spelling());
  }

 private:
  void assign_operands(const std::vector<std::string>& words) const;

  std::vector<Option> operands_;
};

}  // namespace stemfill::app
