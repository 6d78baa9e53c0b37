#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "core/options.h"
#include "stemfill/core/progress.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill::python {

/// The arguments of a Python function. None leaves the library's default in place.
class Keywords {
 public:
  explicit Keywords(nb::dict values) : values_(std::move(values)) {}

  /// A job's options: those that its table declares.
  template <class Options>
  [[nodiscard]] Options options() const {
    Options result;
    OptionTable table;
    declare_options(result, table);
    assign(table);
    return result;
  }

  /// An argument that is in no table.
  template <class Value>
  [[nodiscard]] std::optional<Value> get(const char* name) const {
    const nb::object given = values_[name];
    std::optional<Value> value;
    if (!nb::try_cast(given, value)) refuse(name, given);
    return value;
  }

  /// A flag, by Python's own rule of truth.
  [[nodiscard]] bool is_set(const char* name) const;

  /// Runs `job` without the GIL on `threads` threads, and tells `progress` how far it is. Ctrl-C,
  /// or an exception from `progress`, stops the job at its next report.
  void run(const std::function<void(const Progress&)>& job) const;
  /// The same with no reports and no way to stop it.
  void run_unwatched(const std::function<void()>& job) const;

 private:
  void assign(const OptionTable& table) const;
  [[nodiscard]] std::optional<int> threads() const;
  [[noreturn]] static void refuse(const char* name, nb::handle value);

  nb::dict values_;
};

/// Messages hold file names, which need not be UTF-8; other bytes are replaced.
nb::object text_of(const std::string& text);

/// A message of the library, with the options that it mentions spelt as keywords.
std::string spelt(std::string_view text);
nb::list spelt(const std::vector<std::string>& texts);

/// The keywords that ask for these settings.
nb::dict keywords_of(const StftSettings& stft);

}  // namespace stemfill::python
