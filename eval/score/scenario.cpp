#include "score/scenario.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "score/stem_names.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill {
namespace {

/// Two systems' files in one folder would otherwise be dealt out to the references by sound. What
/// all names state is part of their title.
void refuse_rival_estimates(const NamedStems& estimates,
                            const std::vector<std::string>& references) {
  std::map<std::string, std::vector<std::string>> claims;
  for (const NamedStem& stem : estimates) {
    if (stem.key.empty()) claims[stated_key(stem.name, references)].push_back(stem.name);
  }
  for (const auto& [key, names] : claims) {
    if (key.empty() || names.size() < 2 || names.size() == estimates.size()) continue;
    throw Error(
        "{} and {} are both named as the {}; keep one, or give each system a folder of its own",
        names[0], names[1], common_name(key));
  }
}

void recognise_stems(Scenario& scenario) {
  const auto assign = [](NamedStems& stems, const std::vector<std::string>& keys) {
    for (std::size_t place = 0; place < keys.size(); ++place) stems[place].key = keys[place];
  };
  const std::vector<std::string> references = names_of(scenario.references);
  assign(scenario.references, reference_keys(references));
  assign(scenario.estimates, estimate_keys(names_of(scenario.estimates), references));
  refuse_rival_estimates(scenario.estimates, references);
  if (scenario.baseline_is_mixture) return;
  assign(scenario.baseline, estimate_keys(names_of(scenario.baseline), references));
}

/// Removes the stems that satisfy `wanted` and returns them.
NamedStems take_stems(NamedStems& stems, const auto& wanted) {
  NamedStems taken;
  std::ranges::copy_if(stems, std::back_inserter(taken), wanted);
  std::erase_if(stems, wanted);
  return taken;
}

NamedStem sum_of_stems(const NamedStems& stems, std::string name, std::string key) {
  NamedStem sum = stems.front();
  sum.name = std::move(name);
  sum.key = std::move(key);
  for (const NamedStem& stem : std::span(stems).subspan(1)) {
    sum.audio = sum.audio.plus(stem.audio);
    sum.inputs.push_back(stem.inputs.front());
  }
  return sum;
}

NamedStem reference_for(const NamedStem& estimate, const NamedStems& parts) {
  return sum_of_stems(parts, sum_name(estimate.name, estimate.key), estimate.key);
}

Index count_named_in(const NamedStems& stems, const NamedStems& others) {
  return std::ranges::count_if(
      stems, [&](const NamedStem& stem) { return find_stem(others, stem.key).has_value(); });
}

NamedStems take_unestimated(Scenario& scenario) {
  return take_stems(scenario.references, [&](const NamedStem& reference) {
    return !find_stem(scenario.estimates, reference.key);
  });
}

double error_energy(const Excerpt& estimate, const Excerpt& reference) {
  constexpr Index kBlock = 1 << 14;
  const Excerpt error = estimate.plus(reference, -1);
  double energy = 0;
  for (Index start = 0; start < error.length(); start += kBlock) {
    energy += error.read(start, std::min(kBlock, error.length() - start)).square().sum();
  }
  return energy;
}

/// A separator calls "other" whatever it has no stem for, which may be more than the references do.
void widen_other(NamedStems& estimates, const NamedStems& references) {
  const auto own = find_stem(references, "other");
  const auto place = find_stem(estimates, "other");
  if (!own || !place || estimates.size() < 2 || estimates.size() >= references.size() ||
      count_named_in(estimates, references) < std::ssize(estimates)) {
    return;
  }
  NamedStem& other = estimates[*place];
  Excerpt rest = references[*own].audio;
  for (const NamedStem& reference : references) {
    if (!find_stem(estimates, reference.key)) rest = rest.plus(reference.audio);
  }
  constexpr double kClearlyLess = 0.5;  // 3 dB
  if (error_energy(other.audio, rest) <
      kClearlyLess * error_energy(other.audio, references[*own].audio)) {
    other.key = estimates.size() == 2 ? all_but(estimates[1 - *place].key) : "rest";
  }
}

/// Removes and returns the estimates of instruments that have no reference of their name.
NamedStems take_instruments(NamedStems& estimates) {
  const std::vector<std::string> instruments{"bass", "drums", "guitar", "other", "piano"};
  const std::vector<std::string> keys = estimate_keys(names_of(estimates), instruments);
  return take_stems(estimates, [&](const NamedStem& stem) {
    return stem.key.empty() && std::ranges::count(instruments, keys[stem.inputs.front()]) > 0;
  });
}

/// A separator may have more stems than the references. The instruments' estimates then add up to
/// the accompaniment's, or belong to `other` if that brings it nearer to its reference.
void add_up_instruments(NamedStems& estimates, const NamedStems& references) {
  NamedStems kept = estimates;
  NamedStems parts = take_instruments(kept);
  const auto sum_as = [&](const std::string& key) {
    return sum_of_stems(parts, fmt::to_string(fmt::join(names_of(parts), " + ")), key);
  };
  if (const std::string key = all_but("vocals"); references.size() == 2 && parts.size() > 1 &&
                                                 find_stem(references, key) &&
                                                 !find_stem(kept, key)) {
    kept.push_back(sum_as(key));
    estimates = kept;
  } else if (const auto other = find_stem(kept, "other"); other && !parts.empty()) {
    parts.insert(parts.begin(), kept[*other]);
    kept[*other] = sum_as("other");
    const Excerpt& reference = references[*find_stem(references, "other")].audio;
    if (error_energy(kept[*other].audio, reference) <
        error_energy(parts.front().audio, reference)) {
      estimates = kept;
    }
  }
}

/// Data sets keep their mixtures beside the stems, under several names.
void drop_mixtures(Scenario& scenario) {
  NamedStems stems = scenario.references;
  std::erase_if(stems, [&](const NamedStem& stem) {
    return is_mixture_key(stem.key) && !find_stem(scenario.estimates, stem.key);
  });
  if (stems.size() > 1) scenario.references = stems;
}

void gather_rest(Scenario& scenario) {
  const Index named = count_named_in(scenario.estimates, scenario.references);
  const auto rest = find_stem(scenario.estimates, "rest");
  if (rest && !find_stem(scenario.references, "rest") &&
      named == std::ssize(scenario.estimates) - 1 && std::ssize(scenario.references) > named + 1) {
    scenario.references.push_back(
        reference_for(scenario.estimates[*rest], take_unestimated(scenario)));
  }
}

/// Copies of the stem with this key and of the one that stands for all the others.
NamedStems duet_in(const NamedStems& stems, const std::string& key) {
  NamedStems duet;
  for (const std::string& wanted : {key, all_but(key)}) {
    if (const auto place = find_stem(stems, wanted)) duet.push_back(stems[*place]);
  }
  return duet;
}

Scenario duet_of(const Scenario& whole, NamedStems parts, const std::string& key) {
  Scenario duet{duet_in(whole.references, key), duet_in(whole.estimates, key),
                whole.baseline_is_mixture ? whole.baseline : duet_in(whole.baseline, key),
                whole.baseline_is_mixture, true};
  parts.erase(parts.begin() + *find_stem(parts, key));
  if (duet.references.size() == 1)
    duet.references.push_back(reference_for(duet.estimates.back(), parts));
  return duet;
}

}  // namespace

std::string stem_name(const AudioSource& source) {
  const Path path = source.name();
  return has_audio_extension(path) ? path.stem().string() : source.name();
}

std::vector<std::string> names_of(const NamedStems& stems) {
  std::vector<std::string> names;
  for (const NamedStem& stem : stems) names.push_back(stem.name);
  return names;
}

std::optional<Index> find_stem(const NamedStems& stems, std::string_view key) {
  const auto found = std::ranges::find(stems, key, &NamedStem::key);
  if (found == stems.end()) return {};
  return found - stems.begin();
}

std::vector<Scenario> split_by_names(Scenario whole) {
  recognise_stems(whole);
  drop_mixtures(whole);
  for (NamedStems* stems : {&whole.estimates, &whole.baseline}) {
    widen_other(*stems, whole.references);
    add_up_instruments(*stems, whole.references);
  }
  gather_rest(whole);
  std::set<std::string> sums;
  for (const NamedStem& stem : whole.references) sums.insert(all_but(stem.key));
  const auto is_sum = [&](const NamedStem& stem) { return sums.contains(stem.key); };
  NamedStems parts = whole.references;
  std::erase_if(parts, is_sum);
  if (parts.size() < 2) return {whole};

  std::vector<Scenario> scenarios;
  std::size_t in_duets = 0;
  for (const NamedStem& part : parts) {
    if (!find_stem(whole.estimates, all_but(part.key))) continue;
    in_duets += scenarios.emplace_back(duet_of(whole, parts, part.key)).estimates.size();
  }
  if (in_duets == whole.estimates.size()) return scenarios;
  // Beside several instruments, a reference of the accompaniment is their sum and no further stem.
  if (scenarios.empty() && parts.size() == 2) return {whole};
  for (NamedStems* stems : {&whole.references, &whole.estimates, &whole.baseline}) {
    std::erase_if(*stems, is_sum);
  }
  scenarios.insert(scenarios.begin(), whole);
  return scenarios;
}

std::vector<std::string> drop_unestimated(Scenario& scenario) {
  const Index named = count_named_in(scenario.estimates, scenario.references);
  if (named < 2 || named < std::ssize(scenario.estimates)) return {};
  return names_of(take_unestimated(scenario));
}

}  // namespace stemfill
