#include <set>

#include "restore/repair/detection.h"
#include "restore/repair/options.h"
#include "stemfill/restore/repair/repair.h"

namespace stemfill {
namespace {

bool is_sought(Damage kind, Search search) {
  if (search == Search::kAllAndClicks) return true;
  if (kind == Damage::kClick) return search == Search::kClicks;
  return search == Search::kAll ||
         search == (kind == Damage::kClipping ? Search::kClipping : Search::kDropouts);
}

/// For each channel, the merged spans of the `faults` that `counts`.
template <class Counts>
std::vector<Intervals> coverage_of(const Faults& faults, Index channels, const Counts& counts) {
  std::vector<Intervals> covered(channels);
  for (Index channel = 0; channel < channels; ++channel) {
    for (const Fault& fault : faults) {
      if (fault.affects(channel) && counts(fault)) covered[channel].push_back(fault.span);
    }
    covered[channel] = merged(std::move(covered[channel]));
  }
  return covered;
}

bool is_clipping(const Fault& fault) { return fault.kind == Damage::kClipping; }
bool is_click(const Fault& fault) { return fault.kind == Damage::kClick; }
bool is_discarded(const Fault& fault) { return !is_clipping(fault) && !is_click(fault); }
bool is_gap(const Fault& fault) { return is_discarded(fault) && !fault.band; }

/// Whether `test` holds in any channel of `fault` for the `covered` spans that it overlaps.
template <class Test>
bool any_overlap(const Fault& fault, const std::vector<Intervals>& covered, const Test& test) {
  for (Index channel = 0; channel < std::ssize(covered); ++channel) {
    if (fault.affects(channel) &&
        std::ranges::any_of(overlapping(covered[channel], fault.span), test)) {
      return true;
    }
  }
  return false;
}

/// The part of a clipping `fault` that lies in `range`. Its counts of samples are in proportion.
Fault clipping_within(Fault fault, Interval range) {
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

/// What tells a click from any other.
auto place_of(const Fault& fault) { return std::pair(fault.span, fault.channel.value_or(0)); }

/// The places of those of `faults` that are clicks at all frequencies.
auto places_of_clicks(const Faults& faults) {
  std::set<std::pair<Interval, Index>> places;
  for (const Fault& fault : faults) {
    if (is_click(fault) && !fault.band) places.insert(place_of(fault));
  }
  return places;
}

/// The faults that `labels` mark, without those that ask for nothing.
Faults marked_faults(const std::vector<Label>& labels, const AudioSource& source,
                     std::vector<std::string>& warnings) {
  Faults marked;
  for (const Label& label : labels) marked.push_back(fault_of(label, source));
  if (marked.empty()) warnings.emplace_back("`regions` holds no labels");
  if (const auto points = std::erase_if(marked, [](const Fault& f) { return f.span.empty(); })) {
    warnings.push_back(fmt::format(
        "{} label(s) mark a point, which holds nothing to repair; drag them to a range", points));
  }
  if (const auto doubtful = std::erase_if(
          marked, [](const Fault& fault) { return fault.kind == Damage::kPossibleDropout; })) {
    warnings.push_back(fmt::format(
        "{} label(s) say 'possible dropout' and are left alone; rename one 'dropout' to fill it",
        doubtful));
  }
  return marked;
}

/// Adds to `diagnosis` those of the `found` faults that are sought or `marked`.
void choose_findings(const Faults& found, const Faults& marked, Search search, Index channels,
                     Diagnosis& diagnosis) {
  const auto to_declip = coverage_of(marked, channels, is_clipping);
  const auto to_discard = coverage_of(marked, channels, is_gap);
  const auto to_declick = places_of_clicks(marked);
  Index left_alone = 0;
  for (const Fault& fault : found) {
    if (any_overlap(fault, to_discard,
                    [&](Interval gap) { return fault.span.within(gap) == fault.span; })) {
      continue;
    }
    const std::size_t before = diagnosis.faults.size();
    if (fault.kind == Damage::kPossibleDropout) {
      if (is_sought(fault.kind, search)) diagnosis.doubtful.push_back(fault);
      continue;
    }
    if (is_sought(fault.kind, search) ||
        (is_click(fault) && to_declick.contains(place_of(fault)))) {
      diagnosis.faults.push_back(fault);
    } else if (is_clipping(fault)) {
      for (const Interval& range : overlapping(to_declip[*fault.channel], fault.span)) {
        diagnosis.faults.push_back(clipping_within(fault, range));
      }
    }
    if (diagnosis.faults.size() == before && !is_click(fault)) ++left_alone;
  }
  if (left_alone > 0) {
    diagnosis.warnings.push_back(
        fmt::format("{} more fault(s) were found but not asked for; `find={}` repairs them too",
                    left_alone, search == Search::kClicks ? "all+clicks" : "all"));
  }
}

/// Where a label says 'clipping' and none was `found`, takes the label's word for it.
void assume_marked_clipping(const AudioSource& source, Faults marked, Faults& found,
                            std::vector<std::string>& warnings) {
  const Index channels = source.shape().channels;
  const auto clipped = coverage_of(found, channels, is_clipping);
  std::erase_if(marked, [&](const Fault& fault) {
    return !is_clipping(fault) || any_overlap(fault, clipped, [](Interval) { return true; });
  });
  if (marked.empty()) return;
  const auto to_declip = coverage_of(marked, channels, is_clipping);
  for (Index channel = 0; channel < channels; ++channel) {
    for (const Interval& span : to_declip[channel]) {
      std::ranges::move(detect_marked_clipping(source, channel, span), std::back_inserter(found));
    }
  }
  warnings.push_back(fmt::format(
      "{} label(s) say 'clipping' where the recording shows none, so their highest peaks are taken "
      "to be clipped; if you know the level, give it as `clip_level`",
      marked.size()));
}

void warn_of_doubts(const AudioShape& shape, Diagnosis& diagnosis) {
  if (diagnosis.doubtful.empty()) return;
  diagnosis.warnings.push_back(fmt::format(
      "{} possible dropout(s), the first at {:.3f} s, may be pauses and are left alone; to fill "
      "one, mark it in `regions`",
      diagnosis.doubtful.size(), label_of(diagnosis.doubtful.front(), shape).start));
}

void flag_long_faults(const AudioShape& shape, Diagnosis& diagnosis) {
  const auto gaps = coverage_of(diagnosis.faults, shape.channels, is_gap);
  const auto all = coverage_of(diagnosis.faults, shape.channels, is_discarded);
  Index count = 0;
  for (Fault& fault : diagnosis.faults) {
    fault.is_too_long =
        is_discarded(fault) && any_overlap(fault, is_gap(fault) ? gaps : all, [&](Interval span) {
          return span.size() > samples_in(kLongestRebuilt, shape.rate);
        });
    if (fault.is_too_long) ++count;
  }
  if (count > 0) {
    diagnosis.warnings.push_back(
        fmt::format("{} region(s) last over {} s, which is too long to rebuild: the sound around "
                    "them fades into their edges, and the rest of them is left silent",
                    count, kLongestRebuilt));
  }
}

}  // namespace

Diagnosis diagnose(const AudioSource& source, const RepairOptions& options,
                   const Progress& progress) {
  check_limits(options);
  Diagnosis diagnosis;
  Faults marked;
  if (options.regions) marked = marked_faults(*options.regions, source, diagnosis.warnings);
  const Search search = options.find.value_or(options.regions ? Search::kNone : Search::kAll);

  DetectionOptions detection{
      is_sought(Damage::kClick, search) || std::ranges::any_of(marked, is_click),
      options.clip_level};
  if (options.clip_level && *options.clip_level <= 0) {
    detection.clip_level = std::pow(10, *options.clip_level / 20);
  }
  Faults found = detect_damage(source, detection, progress);
  if (options.clip_level && std::ranges::none_of(found, is_clipping)) {
    diagnosis.warnings.emplace_back("no sample reaches `clip_level`");
  }
  if (!options.clip_level) assume_marked_clipping(source, marked, found, diagnosis.warnings);

  // A label 'click' that is not one of our findings marks a region like any other.
  const auto clicks = places_of_clicks(found);
  for (Fault& fault : marked) {
    if (is_click(fault) && (fault.band || !clicks.contains(place_of(fault)))) {
      fault.kind = Damage::kRegion;
    }
  }
  std::ranges::copy_if(marked, std::back_inserter(diagnosis.faults), is_discarded);
  choose_findings(found, marked, search, source.shape().channels, diagnosis);
  flag_long_faults(source.shape(), diagnosis);
  for (Faults* faults : {&diagnosis.faults, &diagnosis.doubtful}) {
    std::ranges::stable_sort(*faults, {}, [](const Fault& fault) { return fault.span.start; });
  }
  warn_of_doubts(source.shape(), diagnosis);
  return diagnosis;
}

}  // namespace stemfill
