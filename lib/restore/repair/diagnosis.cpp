#include "restore/repair/detection.h"
#include "restore/repair/marks.h"
#include "restore/repair/options.h"
#include "stemfill/restore/repair/repair.h"

namespace stemfill {
namespace {

bool is_sought(const Fault& fault, Search search) {
  if (search == Search::kAllAndClicks) return true;
  if (is_click(fault)) return search == Search::kClicks;
  return search == Search::kAll ||
         search == (is_clipping(fault) ? Search::kClipping : Search::kDropouts);
}

/// Adds to the regions in `diagnosis` those of the `found` faults that are sought or marked.
void choose_findings(const Faults& found, const Marks& marks, Search search, Index channels,
                     Diagnosis& diagnosis) {
  const Coverage gaps(diagnosis.faults, channels, is_gap);
  Index left_alone = 0;
  for (const Fault& fault : found) {
    const auto holds_it = [&](Interval gap) { return fault.span.within(gap) == fault.span; };
    if (std::ranges::any_of(gaps.under(fault), holds_it)) continue;
    const bool is_wanted = is_sought(fault, search);
    const Faults parts = is_wanted && !is_doubtful(fault) ? Faults{fault} : marks.parts_of(fault);
    std::ranges::copy(parts, std::back_inserter(diagnosis.faults));
    if (!parts.empty()) continue;
    if (is_wanted) diagnosis.doubtful.push_back(fault);
    if (!is_doubtful(fault) && !is_click(fault)) ++left_alone;
  }
  if (left_alone > 0) {
    diagnosis.warnings.push_back(
        fmt::format("{} more fault(s) were found but not asked for; `find={}` repairs them too",
                    left_alone, search == Search::kClicks ? "all+clicks" : "all"));
  }
}

void warn_of_doubts(const AudioShape& shape, Diagnosis& diagnosis) {
  for (const auto& [kind, noun, innocent] :
       {std::tuple(Damage::kPossibleDropout, "possible dropout(s)", "pauses"),
        std::tuple(Damage::kPossibleClipping, "passage(s) of possible clipping",
                   "limiting or distortion")}) {
    const auto first = std::ranges::find(diagnosis.doubtful, kind, &Fault::kind);
    if (first == diagnosis.doubtful.end()) continue;
    diagnosis.warnings.push_back(fmt::format(
        "{} {}, the first at {:.3f} s, may be {} and are left alone; `doubtful` repairs them",
        std::ranges::count(diagnosis.doubtful, kind, &Fault::kind), noun,
        label_of(*first, shape).start, innocent));
  }
}

void flag_long_faults(const AudioShape& shape, Diagnosis& diagnosis) {
  const Coverage gaps(diagnosis.faults, shape.channels, is_gap);
  const Coverage all(diagnosis.faults, shape.channels, is_discarded);
  const auto is_long = [&](Interval span) {
    return span.size() > samples_in(kLongestRebuilt, shape.rate);
  };
  for (Fault& fault : diagnosis.faults) {
    fault.is_too_long = is_discarded(fault) &&
                        std::ranges::any_of((is_gap(fault) ? gaps : all).under(fault), is_long);
  }
  if (const auto count = std::ranges::count_if(diagnosis.faults, &Fault::is_too_long)) {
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
  const Marks marks(source, options, diagnosis.warnings);
  const Search search = options.find.value_or(options.regions ? Search::kNone : Search::kAll);

  DetectionOptions detection{
      search == Search::kClicks || search == Search::kAllAndClicks || marks.has_clicks(),
      options.clip_level};
  if (options.clip_level && *options.clip_level <= 0) {
    detection.clip_level = std::pow(10, *options.clip_level / 20);
  }
  Faults found = detect_damage(source, detection, progress);
  if (!options.clip_level) {
    std::ranges::move(marks.assumed_clipping(found, diagnosis.warnings), std::back_inserter(found));
  } else if (std::ranges::count(found, Damage::kClipping, &Fault::kind) == 0) {
    diagnosis.warnings.emplace_back("no sample reaches `clip_level`");
  }
  if (options.repairs_doubtful) std::ranges::for_each(found, confirm);

  diagnosis.faults = marks.regions(found);
  choose_findings(found, marks, search, source.shape().channels, diagnosis);
  flag_long_faults(source.shape(), diagnosis);
  for (Faults* faults : {&diagnosis.faults, &diagnosis.doubtful}) {
    std::ranges::stable_sort(*faults, {}, [](const Fault& fault) { return fault.span.start; });
  }
  warn_of_doubts(source.shape(), diagnosis);
  return diagnosis;
}

}  // namespace stemfill
