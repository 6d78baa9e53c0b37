#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

#include "stemfill/core/error.h"

namespace stemfill {

/// One row of the table that spells an enumeration's values for users.
template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

template <class Value, std::size_t Count>
using Names = std::array<Named<Value>, Count>;

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

template <class Value, std::size_t Count>
std::string_view name_of(const Names<Value, Count>& names, Value value) {
  return std::ranges::find(names, value, &Named<Value>::value)->name;
}

/// The value spelt `name`, in any letter case; otherwise a UsageError that lists the choices.
template <class Value, std::size_t Count>
Value value_of(const Names<Value, Count>& names, std::string_view name, std::string_view option) {
  std::string choices;
  for (const auto& row : names) {
    if (row.name == lower_case(name)) return row.value;
    choices += (choices.empty() ? "" : ", ") + std::string(row.name);
  }
  throw UsageError("{} is '{}', but must be one of {}", option, name, choices);
}

}  // namespace stemfill
