#include "io/table/cell.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"

namespace stemfill {
namespace {

// As NumPy, pandas, R, Excel, SQL and the UCI repository write them. A dash is left out, since
// accountants mean zero by it.
constexpr std::array<std::string_view, 9> kMissingWords{"nan",  "-nan", "na",   "n/a", "#n/a",
                                                        "<na>", "null", "none", "?"};

std::string_view without_padding(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

bool is_missing_word(std::string_view content) {
  constexpr std::size_t kLongest = 4;
  return content.size() <= kLongest &&
         std::ranges::find(kMissingWords, lower_case(content)) != kMissingWords.end();
}

std::optional<double> read_plain_number(std::string_view text) {
  const auto value = parse_number<double>(text);
  return value && !std::isnan(*value) ? value : std::nullopt;
}

std::size_t leading_digits(std::string_view text) {
  return std::min(text.size(), text.find_first_not_of("0123456789"));
}

// Moves the whole part of a number from `text` to `plain`, without its thousands marks.
void take_whole_part(std::string_view& text, std::string_view other_mark, std::string& plain) {
  const auto take = [&](std::size_t count) {
    plain += text.substr(0, count);
    text.remove_prefix(count);
  };
  if (text.starts_with('-')) take(1);
  const std::size_t first_group = leading_digits(text);
  const bool may_be_grouped = first_group >= 1 && first_group <= 3 && text.front() != '0';
  take(first_group);
  if (!may_be_grouped) return;
  const std::array<std::string_view, 6> marks{other_mark, " ", "'", "\u00a0", "\u202f", "\u2019"};
  for (const std::string_view mark : marks) {
    while (text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3) {
      text.remove_prefix(mark.size());
      take(3);
    }
  }
}

bool is_number(std::string_view text) {
  return read_number(text, DecimalMark::kPoint) || read_number(text, DecimalMark::kComma);
}

}  // namespace

Amount::Amount(std::string_view content) : number(content) {
  // The last four are in Windows-1252, in which Excel saves CSV.
  constexpr std::array kUnits = {"%", "‰",   "$", "R$", "€",    "£",    "¥",    "₹",
                                 "₩", "₽", "₺", "₪",  "\x89", "\x80", "\xa3", "\xa5"};
  constexpr std::array kSpaces = {" ", "\u00a0", "\u202f", "\xa0", ""};
  const std::size_t sign = content.starts_with('-') || content.starts_with('+') ? 1 : 0;
  for (const std::string_view known : kUnits) {
    if (content.find(known) == std::string_view::npos) continue;
    for (const char* space : kSpaces) {
      if (const std::string head = std::string(known) + space;
          content.substr(sign).starts_with(head)) {
        before = content.substr(sign, head.size());
        number.erase(sign, head.size());
      } else if (const std::string tail = space + std::string(known); content.ends_with(tail)) {
        after = content.substr(content.size() - tail.size());
        number.resize(number.size() - tail.size());
      } else {
        continue;
      }
      unit = known;
      return;
    }
  }
}

std::string_view cell_content(std::string_view field) {
  field = without_padding(field);
  const bool is_quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return is_quoted ? without_padding(field.substr(1, field.size() - 2)) : field;
}

CellKind cell_kind(std::string_view content) {
  if (content.empty()) return CellKind::kBlank;
  if (is_number(content)) return CellKind::kNumber;
  if (is_missing_word(content)) return CellKind::kMissing;
  const Amount amount(content);
  return !amount.unit.empty() && is_number(amount.number) ? CellKind::kAmount : CellKind::kText;
}

std::optional<double> read_number(std::string_view content, DecimalMark mark) {
  if (content.starts_with('+')) content.remove_prefix(1);
  if (mark == DecimalMark::kPoint) {
    if (const auto value = read_plain_number(content)) return value;
  }
  const std::string_view other_mark = mark == DecimalMark::kPoint ? "," : ".";
  std::string plain;
  take_whole_part(content, other_mark, plain);
  if (content.find(other_mark) != std::string_view::npos) return std::nullopt;
  plain += content;
  std::ranges::replace(plain, ',', '.');
  return read_plain_number(plain);
}

int digits_between(double low, double high) {
  constexpr double kMostDigits = 16;
  if (!(high > 0)) return kUsualDigits;
  const double alike = std::floor(std::log10(high / (high - low)));
  const double whole = std::floor(std::log10(high)) + 1;
  return static_cast<int>(
      std::clamp<double>(std::max(kUsualDigits + alike, whole), kUsualDigits, kMostDigits));
}

std::string spell_number(double value, DecimalMark mark, int digits) {
  std::string text = fmt::format("{:.{}g}", value, digits);
  std::ranges::replace(text, '.', static_cast<char>(mark));
  return text;
}

}  // namespace stemfill
