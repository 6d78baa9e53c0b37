#include "stemfill/restore/repair/fault.h"

#include <charconv>

#include "restore/repair/coverage.h"

namespace stemfill {
namespace {

/// Removes "(channel N)" from the end of `text`, and returns N.
std::optional<Index> take_channel(std::string& text) {
  constexpr std::string_view kOpening = "(channel ";
  const std::size_t opening = text.rfind(kOpening);
  if (opening == std::string::npos || !text.ends_with(')')) return std::nullopt;
  Index number = 0;
  const auto [end, error] = std::from_chars(&text[opening + kOpening.size()], &text.back(), number);
  if (error != std::errc() || end != &text.back()) return std::nullopt;
  text.erase(opening);
  while (text.ends_with(' ')) text.pop_back();
  return number;
}

}  // namespace

Label label_of(const Fault& fault, const AudioShape& shape) {
  std::string text(name_of(kDamageNames, fault.kind));
  if (fault.channel && shape.channels > 1) text += fmt::format(" (channel {})", *fault.channel + 1);
  return {static_cast<double>(fault.span.start) / shape.rate,
          static_cast<double>(fault.span.end) / shape.rate, std::move(text), fault.band};
}

std::vector<Label> labels_of(const Faults& faults, const AudioShape& shape) {
  std::vector<Label> labels;
  for (const Fault& fault : faults) labels.push_back(label_of(fault, shape));
  return labels;
}

Fault fault_of(const Label& label, const AudioSource& source) {
  const AudioShape& shape = source.shape();
  const auto refusal = [&](const std::string& reason) {
    return Error("the label from {} to {} s does not fit {}: {}", label.start, label.end,
                 source.name(), reason);
  };
  if (!(label.start <= label.end)) throw refusal("it must start before it ends");
  if (label.start > shape.seconds() || label.end < 0) {
    throw refusal(
        fmt::format("the recording lasts {:.3f} s, and times are in seconds", shape.seconds()));
  }
  const auto sample_at = [&](double seconds) {
    return samples_in(std::clamp(seconds, 0.0, shape.seconds()), shape.rate);
  };
  Fault fault{Damage::kRegion, {sample_at(label.start), sample_at(label.end)}};

  std::string text = lower_case(label.text);
  if (const auto number = take_channel(text)) {
    if (*number < 1 || *number > shape.channels) {
      throw refusal(fmt::format("it names channel {} of {}", *number, shape.channels));
    }
    fault.channel = *number - 1;
  }
  if (text == "clip" || text == "clipped") fault.kind = Damage::kClipping;
  const auto* const named = std::ranges::find(kDamageNames, text, &Named<Damage>::name);
  if (named != kDamageNames.end()) fault.kind = named->value;

  const double nyquist = shape.rate / 2.0;
  if (label.band && !is_clipping(fault)) {
    const auto [low, high] = *label.band;
    // A click in Audacity's spectrogram selects one frequency, and a drag along it keeps that.
    if (low == high) return fault;
    if (!(low <= high && low < nyquist && high > 0)) {
      throw refusal(fmt::format("{} to {} Hz is no band within 0 to {} Hz", low, high, nyquist));
    }
    if (low > 0 || high < nyquist) fault.band = {std::max(low, 0.0), std::min(high, nyquist)};
  }
  return fault;
}

}  // namespace stemfill
