#pragma once

// What one cell of a text table holds.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "stemfill/core/names.h"

namespace stemfill {

enum class DecimalMark : char { kPoint = '.', kComma = ',' };
constexpr Names<DecimalMark, 2> kDecimalMarks{
    {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}}};

enum class CellKind : std::uint8_t {
  kBlank,
  kMissing,  ///< NaN, NA and their like, in any letter case
  kNumber,   ///< with either decimal mark
  kAmount,   ///< a number with a unit: see Amount
  kText,
};

/// A cell such as "15 %" or "$15", in three parts. Without a unit, `number` is all of it.
struct Amount {
  explicit Amount(std::string_view content);

  /// The percent sign or the currency's, without spaces; or nothing.
  std::string_view unit;
  std::string_view before;
  std::string number;  ///< with a sign that stood before the unit
  std::string_view after;
};

/// A field without the spaces and quotes around it.
std::string_view cell_content(std::string_view field);

CellKind cell_kind(std::string_view content);

/// The number that `content` spells with this decimal mark. Thousands may be set apart by the
/// other mark, a space or an apostrophe, but only in whole groups of three.
std::optional<double> read_number(std::string_view content, DecimalMark mark);

/// Significant digits: more than any estimate is good for.
inline constexpr int kUsualDigits = 8;
/// The significant digits for values from `low` to `high`: the usual ones after those that all
/// share, as times do, and at least those of the whole part.
int digits_between(double low, double high);

std::string spell_number(double value, DecimalMark mark, int digits = kUsualDigits);

}  // namespace stemfill
