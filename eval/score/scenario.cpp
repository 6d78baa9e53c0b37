#include "score/scenario.h"

#include <algorithm>

#include "stemfill/io/stem_folder.h"

namespace stemfill {
namespace {

bool is_vocals(const NamedStem& stem) { return lower_case(stem.name) == "vocals"; }

bool is_accompaniment(const NamedStem& stem) {
  const std::string name = lower_case(stem.name);
  return name == "accompaniment" || name == "no_vocals" || name == "instrumental";
}

/// Removes the stems that satisfy `wanted` and returns them.
NamedStems take_stems(NamedStems& stems, const auto& wanted) {
  NamedStems taken;
  std::ranges::copy_if(stems, std::back_inserter(taken), wanted);
  std::erase_if(stems, wanted);
  return taken;
}

NamedStem sum_of_stems(const NamedStems& stems, std::string name) {
  NamedStem sum = stems.front();
  sum.name = std::move(name);
  for (const NamedStem& stem : std::span(stems).subspan(1)) {
    sum.audio = sum.audio.plus(stem.audio);
    sum.inputs.push_back(stem.inputs.front());
  }
  return sum;
}

Index count_named_in(const NamedStems& stems, const NamedStems& others) {
  return std::ranges::count_if(
      stems, [&](const NamedStem& stem) { return find_stem(others, stem.name).has_value(); });
}

NamedStems take_unestimated(Scenario& scenario) {
  return take_stems(scenario.references, [&](const NamedStem& reference) {
    return !find_stem(scenario.estimates, reference.name);
  });
}

void gather_rest(Scenario& scenario) {
  const Index named = count_named_in(scenario.estimates, scenario.references);
  if (find_stem(scenario.estimates, "rest") && !find_stem(scenario.references, "rest") &&
      named == std::ssize(scenario.estimates) - 1 && std::ssize(scenario.references) > named + 1) {
    scenario.references.push_back(sum_of_stems(take_unestimated(scenario), "rest"));
  }
}

/// Moves the accompaniments of `stems` to a new list, behind a copy of the vocals.
NamedStems take_duet(NamedStems& stems) {
  NamedStems duet = take_stems(stems, is_accompaniment);
  std::ranges::copy_if(stems, std::inserter(duet, duet.begin()), is_vocals);
  return duet;
}

}  // namespace

std::string stem_name(const AudioSource& source) {
  const Path path = source.name();
  return has_audio_extension(path) ? path.stem().string() : source.name();
}

std::optional<Index> find_stem(const NamedStems& stems, std::string_view name) {
  const auto found = std::ranges::find(stems, lower_case(name),
                                       [](const NamedStem& stem) { return lower_case(stem.name); });
  if (found == stems.end()) return {};
  return found - stems.begin();
}

std::vector<Scenario> split_by_names(Scenario whole) {
  gather_rest(whole);
  NamedStems instruments = whole.references;
  std::erase_if(instruments,
                [](const NamedStem& stem) { return is_vocals(stem) || is_accompaniment(stem); });
  if (instruments.empty() || !find_stem(whole.references, "vocals")) return {whole};
  // Beside several instruments, a reference of the accompaniment is their sum and no further stem.
  const bool is_estimated = std::ranges::any_of(whole.estimates, is_accompaniment);
  if (!is_estimated && instruments.size() == 1) return {whole};

  Scenario duet{take_duet(whole.references), take_duet(whole.estimates),
                whole.baseline_is_mixture ? whole.baseline : take_duet(whole.baseline),
                whole.baseline_is_mixture};
  if (!is_estimated) return {whole};
  if (duet.references.size() == 1) {
    duet.references.push_back(sum_of_stems(instruments, duet.estimates.back().name));
  }
  if (std::ranges::all_of(whole.estimates, is_vocals)) return {duet};
  return {whole, duet};
}

std::vector<std::string> drop_unestimated(Scenario& scenario) {
  const Index named = count_named_in(scenario.estimates, scenario.references);
  std::vector<std::string> names;
  if (named < 2 || named < std::ssize(scenario.estimates)) return names;
  for (const NamedStem& stem : take_unestimated(scenario)) names.push_back(stem.name);
  return names;
}

}  // namespace stemfill
