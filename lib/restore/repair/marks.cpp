#include "restore/repair/marks.h"

#include "restore/repair/detection.h"

namespace stemfill {
namespace {

auto place_of(const Fault& fault) { return std::pair(fault.span, fault.channel.value_or(0)); }

Faults marked_faults(const AudioSource& source, const RepairOptions& options,
                     std::vector<std::string>& warnings) {
  if (!options.regions) return {};
  Faults marked;
  for (const Label& label : *options.regions) marked.push_back(fault_of(label, source));
  if (marked.empty()) warnings.emplace_back("`regions` holds no labels");
  if (const auto points = std::erase_if(marked, [](const Fault& f) { return f.span.empty(); })) {
    warnings.push_back(fmt::format(
        "{} label(s) mark a point, which holds nothing to repair; drag them to a range", points));
  }
  if (options.repairs_doubtful) std::ranges::for_each(marked, confirm);
  if (const auto doubtful = std::erase_if(marked, is_doubtful)) {
    warnings.push_back(
        fmt::format("{} label(s) say 'possible' and are left alone; delete that word to repair "
                    "one, or give `doubtful` for all",
                    doubtful));
  }
  return marked;
}

/// The part of a clipping `fault` that lies in `range`. Its counts of samples are in proportion.
Fault clipping_within(Fault fault, Interval range) {
  confirm(fault);
  fault.span = fault.span.within(range);
  for (ClippedPassage& passage : fault.passages) {
    const Interval part = passage.span.within(range);
    const double share =
        static_cast<double>(part.size()) / static_cast<double>(passage.span.size());
    passage = {part, passage.rail, std::llround(share * static_cast<double>(passage.samples))};
  }
  std::erase_if(fault.passages, [](const ClippedPassage& passage) { return passage.span.empty(); });
  return fault;
}

}  // namespace

Marks::Marks(const AudioSource& source, const RepairOptions& options,
             std::vector<std::string>& warnings)
    : source_(source),
      marked_(marked_faults(source, options, warnings)),
      clipping_(marked_, source.shape().channels, is_clipping),
      clicks_(places_of_clicks(marked_)) {}

Marks::Places Marks::places_of_clicks(const Faults& faults) {
  Places places;
  for (const Fault& fault : faults) {
    if (is_click(fault) && !fault.band) places.insert(place_of(fault));
  }
  return places;
}

Faults Marks::regions(const Faults& found) const {
  const Places clicks = places_of_clicks(found);
  Faults regions;
  for (Fault fault : marked_) {
    if (is_click(fault) && (fault.band || !clicks.contains(place_of(fault))))
      fault.kind = Damage::kRegion;
    if (is_discarded(fault)) regions.push_back(std::move(fault));
  }
  return regions;
}

Faults Marks::assumed_clipping(const Faults& found, std::vector<std::string>& warnings) const {
  const Index channels = source_.shape().channels;
  const Coverage clipped(found, channels, is_clipping);
  Faults unmet;
  std::ranges::copy_if(marked_, std::back_inserter(unmet), [&](const Fault& fault) {
    return is_clipping(fault) && clipped.under(fault).empty();
  });
  if (unmet.empty()) return {};
  warnings.push_back(fmt::format(
      "{} label(s) say 'clipping' where the recording shows none, so their highest peaks are taken "
      "to be clipped; if you know the level, give it as `clip_level`",
      unmet.size()));

  const Coverage to_declip(unmet, channels, is_clipping);
  Faults assumed;
  for (Index channel = 0; channel < channels; ++channel) {
    for (const Interval& span : to_declip.of(channel)) {
      std::ranges::move(detect_marked_clipping(source_, channel, span),
                        std::back_inserter(assumed));
    }
  }
  return assumed;
}

Faults Marks::parts_of(const Fault& finding) const {
  if (is_click(finding) && clicks_.contains(place_of(finding))) return {finding};
  if (!is_clipping(finding)) return {};
  Faults parts;
  for (const Interval& range : clipping_.under(finding))
    parts.push_back(clipping_within(finding, range));
  return parts;
}

}  // namespace stemfill
