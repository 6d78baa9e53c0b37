#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace stemfill {

/// What the library throws. The message names the file or option, the cause and the way out.
class Error : public std::runtime_error {
 public:
  template <class... Values>
  explicit Error(fmt::format_string<Values...> text, Values&&... values)
      : std::runtime_error(fmt::format(text, std::forward<Values>(values)...)) {}
};

/// The request itself is wrong, whatever the data.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Throws a UsageError unless low <= value <= high, which NaN never is.
inline void require_range(std::string_view option, double value, double low, double high) {
  if (!(low <= value && value <= high)) {
    throw UsageError("{} is {}, but must be from {} to {}", option, value, low, high);
  }
}

}  // namespace stemfill
