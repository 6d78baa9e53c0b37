#include "restore/repair/detection.h"
#include "stemfill/restore/repair/repair.h"

namespace stemfill {
namespace {

bool is_sought(Damage kind, Search search) {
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
bool is_discarded(const Fault& fault) { return !is_clipping(fault); }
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

/// Adds to `diagnosis` those of the `found` faults that are sought or, if clipping, `marked`.
void choose_findings(const Faults& found, const Faults& marked, Search search, Index channels,
                     Diagnosis& diagnosis) {
  const auto to_declip = coverage_of(marked, channels, is_clipping);
  const auto to_discard = coverage_of(marked, channels, is_gap);
  Index left_alone = 0;
  for (const Fault& fault : found) {
    if (any_overlap(fault, to_discard,
                    [&](Interval gap) { return fault.span.within(gap) == fault.span; })) {
      continue;
    }
    const std::size_t before = diagnosis.faults.size();
    if (is_sought(fault.kind, search)) {
      diagnosis.faults.push_back(fault);
    } else if (is_clipping(fault)) {
      for (const Interval& range : overlapping(to_declip[*fault.channel], fault.span)) {
        diagnosis.faults.push_back(clipping_within(fault, range));
      }
    }
    if (diagnosis.faults.size() == before) ++left_alone;
  }
  if (left_alone > 0) {
    diagnosis.warnings.push_back(fmt::format(
        "{} more fault(s) were found but not asked for; `find=all` repairs them too", left_alone));
  }

  const auto clipped = coverage_of(found, channels, is_clipping);
  const auto idle = std::ranges::count_if(marked, [&](const Fault& fault) {
    return is_clipping(fault) && !any_overlap(fault, clipped, [](Interval) { return true; });
  });
  if (idle > 0) {
    diagnosis.warnings.push_back(fmt::format(
        "{} label(s) say 'clipping' where no sample is clipped; rename them to discard the sound",
        idle));
  }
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
  Diagnosis diagnosis;
  Faults marked;
  for (const Label& label : options.regions.value_or(std::vector<Label>())) {
    marked.push_back(fault_of(label, source));
  }
  if (options.regions && marked.empty())
    diagnosis.warnings.emplace_back("`regions` holds no labels");
  if (const auto points = std::erase_if(marked, [](const Fault& f) { return f.span.empty(); })) {
    diagnosis.warnings.push_back(fmt::format(
        "{} label(s) mark a point, which holds nothing to repair; drag them to a range", points));
  }
  std::ranges::copy_if(marked, std::back_inserter(diagnosis.faults), is_discarded);

  const Search search = options.find.value_or(options.regions ? Search::kNone : Search::kAll);
  choose_findings(detect_damage(source, progress), marked, search, source.shape().channels,
                  diagnosis);
  flag_long_faults(source.shape(), diagnosis);
  std::ranges::stable_sort(diagnosis.faults, {},
                           [](const Fault& fault) { return fault.span.start; });
  return diagnosis;
}

}  // namespace stemfill
