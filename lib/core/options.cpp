#include "core/options.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/numbers.h"

namespace stemfill {

Option& Option::within(Limits range) {
  limits = range;
  return *this;
}

Option& Option::by_default(std::string text) {
  default_text = std::move(text);
  return *this;
}

Option& Option::research() {
  is_research = true;
  return *this;
}

std::string Option::description() const {
  std::string text = help;
  if (!choices.empty()) text += fmt::format(" [{}]", fmt::join(choices, ", "));
  if (limits) text += fmt::format(" [{:.7g} to {:.7g}]", limits->low, limits->high);
  if (!default_text.empty()) text += fmt::format(" (default: {})", default_text);
  return text;
}

Option& OptionTable::custom(std::string name, std::string value_name, std::string help,
                            std::function<void(const std::string&)> assign) {
  Option& added = options_.emplace_back();
  added.name = std::move(name);
  added.value_name = std::move(value_name);
  added.help = std::move(help);
  added.assign = std::move(assign);
  return added;
}

Option& OptionTable::flag(std::string name, bool& target, std::string help) {
  Option& added = custom(std::move(name), "", std::move(help),
                         [&target](const std::string&) { target = true; });
  added.type = Option::Type::kFlag;
  return added;
}

template <class Number>
Number OptionTable::read_number(const std::string& text, const std::string& name) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (number && !std::isnan(static_cast<double>(*number))) return *number;
  throw UsageError("`{}` is '{}', but must be {}", name, text,
                   std::is_floating_point_v<Number> ? "a number such as 0.5"
                   : std::is_signed_v<Number>       ? "a whole number within range"
                                                    : "a whole number from 0");
}
template int OptionTable::read_number(const std::string&, const std::string&);
template long OptionTable::read_number(const std::string&, const std::string&);
template unsigned long OptionTable::read_number(const std::string&, const std::string&);
template double OptionTable::read_number(const std::string&, const std::string&);

void OptionTable::research_from(std::size_t first) {
  for (; first < options_.size(); ++first) options_[first].research();
}

void OptionTable::check_limits() const {
  for (const Option& option : options_) {
    if (!option.value || !option.limits) continue;
    require_range("`" + option.name + "`", *option.value, option.limits->low, option.limits->high);
  }
}

void declare_threads(std::optional<int>& threads, OptionTable& table) {
  table.number("threads", "N", threads, "threads to use; the result is the same on any number")
      .by_default("every core");
}

std::string spell_options(std::string_view text, const Spelling& spelling) {
  std::string result;
  while (true) {
    const std::size_t open = text.find('`');
    const std::size_t close = text.find('`', open + 1);
    if (close == std::string_view::npos) return result.append(text);
    const std::string_view mention = text.substr(open + 1, close - open - 1);
    const std::string_view name = mention.substr(0, mention.find('='));
    const auto spelt = spelling(name, mention.substr(std::min(name.size() + 1, mention.size())));
    // A backtick that opens no mention, as in a file's name, stays; the next may open one.
    result.append(text.substr(0, open)).append(spelt.value_or("`"));
    text.remove_prefix((spelt ? close : open) + 1);
  }
}

}  // namespace stemfill
