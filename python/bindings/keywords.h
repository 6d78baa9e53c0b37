#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "stemfill/core/names.h"
#include "stemfill/core/progress.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill::python {

/// The arguments of a Python function. None leaves the library's default in place.
class Keywords {
 public:
  explicit Keywords(nb::dict values) : values_(std::move(values)) {}

  template <class Value>
  void read(const char* name, Value& target) const {
    const nb::object value = values_[name];
    if (!value.is_none() && !nb::try_cast(value, target)) refuse(name, value);
  }

  /// A flag, by Python's own rule of truth.
  void read(const char* name, bool& target) const {
    const nb::object value = values_[name];
    target = static_cast<bool>(nb::bool_(value));
  }

  /// An enumeration, or a std::optional of one.
  template <class Target, class Value, std::size_t Count>
  void read(const char* name, Target& target, const Names<Value, Count>& names) const {
    if (const auto text = get<std::string>(name)) target = value_of(names, *text, name);
  }

  template <class Value>
  [[nodiscard]] std::optional<Value> get(const char* name) const {
    std::optional<Value> value;
    read(name, value);
    return value;
  }

  /// From `window`, `window_size`, `hop`, `offset` and `symmetric`.
  [[nodiscard]] StftOptions stft() const;

  /// Runs `job` without the GIL on `threads` threads, and tells `progress` how far it is. Ctrl-C,
  /// or an exception from `progress`, stops the job at its next report.
  void run(const std::function<void(const Progress&)>& job) const;
  /// The same with no reports and no way to stop it.
  void run_unwatched(const std::function<void()>& job) const;

 private:
  [[noreturn]] static void refuse(const char* name, nb::handle value);

  nb::dict values_;
};

/// The keywords that ask for these settings.
nb::dict keywords_of(const StftSettings& stft);

}  // namespace stemfill::python
