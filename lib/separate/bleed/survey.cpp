#include "separate/bleed/survey.h"

#include <algorithm>
#include <utility>

#include "core/tunable.h"
#include "separate/bleed/cell_powers.h"
#include "separate/bleed/pair_findings.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct BleedSurveyTuning {
  /// A leak counts this many times over where two microphones show only one delay between them.
  float lone_margin = tunable("separate.bleed.lone_margin", 8.0F, 1, 200);
  /// A microphone without a player is ambient unless close ones beside it, on one player, explain
  /// this share of its energy.
  float second_share = tunable("separate.bleed.second_share", 0.8F, 0.3, 0.95);
};
const BleedSurveyTuning kBleedSurvey;

// 1 for each pair with the same number.
Grid same_in(const std::vector<Index>& numbers) {
  return Grid::NullaryExpr(std::ssize(numbers), std::ssize(numbers), [&](Index m, Index k) {
    return numbers[m] == numbers[k] ? 1.0F : 0.0F;
  });
}

// For each microphone without a player, a row with the share of it that each other explains. The
// two channels of a stereo track, which are the `same`, count together.
Grid explained_in(const std::vector<CellPowers::Account>& accounts, const Grid& same) {
  Grid explained = 0 * same;
  for (Index m = 0; m < same.rows(); ++m) {
    if (!accounts[m].has_player) explained.row(m) = accounts[m].explained.cast<float>();
  }
  explained = same.matrix() * explained.matrix();
  return explained.colwise() / (explained.rowwise().sum() + 1e-30F);
}

// A microphone that the others explain throughout joins the player who is loudest in it.
void join_players(const std::vector<CellPowers::Account>& accounts, std::vector<Index>& players) {
  const Grid explained = explained_in(accounts, same_in(players));
  for (Index m = 0; m < explained.rows(); ++m) {
    if (accounts[m].has_player) continue;
    Index loudest = 0;
    explained.row(m).maxCoeff(&loudest);
    const auto [first, second] = std::minmax({players[m], players[loudest]});
    std::ranges::replace(players, second, first);
  }
}

// 1 for each microphone that is close to a player of its own, or is explained by such microphones
// on one player and is not behind them. Being beside a distant one makes it no closer.
Signal close_microphones(const std::vector<CellPowers::Account>& accounts,
                         const PairFindings& pairs, const Grid& known, const Grid& joined) {
  const Grid beside = explained_in(accounts, known) * joined * pairs.is_heard * (1 - pairs.is_late);
  const Signal distant = pairs.distant();
  Signal is_close = Signal::Zero(known.rows());
  for (Index step = 0; step < known.rows(); ++step) {
    for (Index m = 0; m < known.rows(); ++m) {
      const float share = (beside.row(m).transpose() * is_close).sum();
      if (accounts[m].has_player ? distant[m] == 0 : share >= kBleedSurvey.second_share)
        is_close[m] = 1;
    }
  }
  return is_close;
}

}  // namespace

BleedSurvey survey_bleed(const AudioSource& take, Index window_size,
                         const std::vector<Index>& files, std::vector<Index> players,
                         const Progress& progress) {
  const Index channels = take.shape().channels;
  BleedSurvey survey{.levels = {},
                     .players = std::move(players),
                     .is_ambient = std::vector<bool>(channels),
                     .has_bleed = std::vector<bool>(channels),
                     .leaks = Grid::Zero(channels, channels),
                     .least_leaks = Grid::Zero(channels, channels)};
  constexpr Index kLeastWindows = 4;
  if (take.shape().length < kLeastWindows * window_size) return survey;
  const TakeExcerpts excerpts(take, window_size, progress.part(0, 0.2));
  survey.levels = excerpts.levels();
  const CellPowers powers(excerpts.cells(progress.part(0.2, 0.4)), excerpts.bands());

  Grid& leaks = survey.leaks;
  parallel_for(channels, [&](Index m) {
    for (Index k = 0; k < channels; ++k) {
      if (survey.players[m] == survey.players[k]) continue;
      leaks(m, k) = powers.leak(m, k);
      survey.least_leaks(m, k) = powers.least_leak(m, k);
    }
  });
  std::vector<CellPowers::Account> accounts;
  const auto find_pairs = [&](const Progress& own) {
    accounts = powers.accounts(leaks);
    Grid is_own = Grid::Zero(powers.size(), channels);
    for (Index m = 0; m < channels; ++m) {
      if (accounts[m].has_player) is_own.col(m) = powers.own_cells(m, accounts[m].excess);
    }
    return PairFindings(excerpts.phases(is_own, own), files);
  };
  PairFindings pairs = find_pairs(progress.part(0.4, 0.9));
  const Grid known = same_in(survey.players);
  const Signal is_mixdown = pairs.mixdowns(known);
  const Grid are_microphones = (1 - is_mixdown).matrix() * (1 - is_mixdown).matrix().transpose();
  leaks *= are_microphones * (1 - pairs.is_panned);
  // A mixdown explains every track, and so hides whose sound is whose.
  if (is_mixdown.sum() > 0) pairs = find_pairs(progress.part(0.9, 1));
  join_players(powers.accounts(leaks * (1 + (kBleedSurvey.lone_margin - 1) * pairs.has_one_delay)),
               survey.players);
  const Signal is_close = close_microphones(accounts, pairs, known, same_in(survey.players));
  const Signal is_ambient = known.matrix() * (1 - is_close + is_mixdown).matrix();

  // What one microphone of a player shares with another, all of them do.
  const Eigen::MatrixXf joined = same_in(survey.players);
  const Grid shares =
      (joined + joined * (are_microphones * pairs.shares_player).matrix() * joined).array().min(1);
  leaks *= 1 - shares;
  for (Index m = 0; m < channels; ++m) {
    shares.col(m).maxCoeff(&survey.players[m]);
    survey.is_ambient[m] = is_ambient[m] > 0;
    survey.has_bleed[m] = (pairs.is_heard.row(m) * leaks.row(m) > 0).any();
  }
  return survey;
}

}  // namespace stemfill
