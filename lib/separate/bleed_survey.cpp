#include "separate/bleed_survey.h"

#include <algorithm>
#include <utility>

#include "core/tunable.h"
#include "separate/cell_powers.h"
#include "separate/pair_findings.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct BleedSurveyTuning {
  /// A leak counts this many times over where two microphones show only one delay between them.
  float lone_margin = tunable("separate.bleed.lone_margin", 8.0F, 1, 200);
  /// A microphone without a player is a second one on the player who explains this share of its
  /// energy, or else ambient.
  double second_share = tunable("separate.bleed.second_share", 0.8, 0.3, 0.95);
  /// One that is far from its own sound is ambient if it holds this much of the players near that
  /// sound, in multiples of its own.
  double ambient_share = tunable("separate.bleed.ambient_share", 0.25, 0.05, 2);
};
const BleedSurveyTuning kBleedSurvey;

// 1 for each pair with the same number.
Grid same_in(const std::vector<Index>& numbers) {
  return Grid::NullaryExpr(std::ssize(numbers), std::ssize(numbers), [&](Index m, Index k) {
    return numbers[m] == numbers[k] ? 1.0F : 0.0F;
  });
}

// A microphone that the others explain throughout joins the player who is loudest in it. The two
// channels of a stereo track join the same one.
void join_players(const CellPowers& powers, const Grid& leaks, BleedSurvey& survey) {
  const std::vector<CellPowers::Account> accounts = powers.accounts(leaks);
  Eigen::MatrixXd explained = Eigen::MatrixXd::Zero(leaks.rows(), leaks.rows());
  for (Index m = 0; m < leaks.rows(); ++m) {
    if (!accounts[m].has_player) explained.col(m) = accounts[m].explained;
  }
  explained *= same_in(survey.players).matrix().cast<double>();
  for (Index m = 0; m < leaks.rows(); ++m) {
    if (accounts[m].has_player) continue;
    Index loudest = 0;
    explained.col(m).maxCoeff(&loudest);
    const auto [first, second] = std::minmax({survey.players[m], survey.players[loudest]});
    std::ranges::replace(survey.players, second, first);
  }
  const Eigen::MatrixXd same = same_in(survey.players).cast<double>();
  for (Index m = 0; m < leaks.rows(); ++m) {
    survey.is_ambient[m] =
        !accounts[m].has_player &&
        explained.col(m).dot(same.col(m)) < kBleedSurvey.second_share * explained.col(m).sum();
  }
}

// Drum overheads have the cymbals for their own, but are there for the whole kit. They are about as
// far from the cymbals as the drums' microphones are, and hold those drums about as loudly.
void find_overheads(const std::vector<CellPowers::Account>& accounts, const Grid& is_distant,
                    BleedSurvey& survey) {
  for (Index m = 0; m < is_distant.rows(); ++m) {
    const double held =
        (accounts[m].explained * is_distant.row(m).transpose().cast<double>()).sum();
    if (held <= kBleedSurvey.ambient_share * accounts[m].own) continue;
    for (Index k = 0; k < is_distant.rows(); ++k) {
      if (survey.players[k] == survey.players[m]) survey.is_ambient[k] = true;
    }
  }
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
                     .leaks = Grid::Zero(channels, channels)};
  constexpr Index kLeastWindows = 4;
  if (take.shape().length < kLeastWindows * window_size) return survey;
  const TakeExcerpts excerpts(take, window_size, progress.part(0, 0.2));
  survey.levels = excerpts.levels();
  const CellPowers powers(excerpts.cells(progress.part(0.2, 0.4)), excerpts.bands());

  Grid& leaks = survey.leaks;
  Grid is_own = Grid::Zero(powers.size(), channels);
  parallel_for(channels, [&](Index m) {
    for (Index k = 0; k < channels; ++k) {
      if (survey.players[m] != survey.players[k]) leaks(m, k) = powers.leak(m, k);
    }
  });
  const std::vector<CellPowers::Account> accounts = powers.accounts(leaks);
  for (Index m = 0; m < channels; ++m) {
    if (accounts[m].has_player) is_own.col(m) = powers.own_cells(m, accounts[m].excess);
  }
  const PairFindings pairs(excerpts.phases(is_own, progress.part(0.4, 1)), files);
  const Signal is_mixdown =
      (same_in(survey.players).matrix() * pairs.mixdowns().matrix()).array().sign();
  const Grid are_microphones = (1 - is_mixdown).matrix() * (1 - is_mixdown).matrix().transpose();
  leaks *= are_microphones * (1 - pairs.is_panned);
  join_players(powers, leaks * (1 + (kBleedSurvey.lone_margin - 1) * pairs.has_one_delay), survey);

  // What one microphone of a player shares with another, all of them do.
  const Eigen::MatrixXf joined = same_in(survey.players);
  const Grid shares =
      (joined + joined * (are_microphones * pairs.shares_player).matrix() * joined).array().min(1);
  leaks *= 1 - shares;
  for (Index m = 0; m < channels; ++m) {
    shares.col(m).maxCoeff(&survey.players[m]);
    if (is_mixdown[m] > 0) survey.is_ambient[m] = true;
    survey.has_bleed[m] = (pairs.is_heard.row(m) * leaks.row(m) > 0).any();
  }
  find_overheads(accounts, pairs.is_distant * leaks.sign(), survey);
  return survey;
}

}  // namespace stemfill
