#include "separate/bleed_survey.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/tunable.h"
#include "separate/take_excerpts.h"
#include "spectral/fft.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct BleedSurveyTuning {
  /// A leak is the ratio of two microphones' powers that this share of the source's energy is
  /// under.
  double quantile = tunable("separate.bleed.quantile", 0.05, 0.02, 0.4);
  /// A cell is a microphone's own if it is this many times louder than the leaks explain.
  float own_margin = tunable("separate.bleed.own_margin", 40.0F, 5, 200);
  /// The margin is this many times wider where two microphones show only one delay between them.
  float lone_margin = tunable("separate.bleed.lone_margin", 8.0F, 1, 200);
  /// It must also be this many times louder than the quietest tenth of its band.
  float noise_margin = tunable("separate.bleed.noise_margin", 6.0F, 1, 30);
  /// The share of a sound's power that may be left in the room one frame later.
  float decay = tunable("separate.bleed.decay", 0.5F, 0, 0.9);
  /// A microphone has no player of its own if less than this share of its energy is in such cells.
  double own_share = tunable("separate.bleed.own_share", 0.05, 0.005, 0.3);
  /// It is then a second one on the player who explains this share of it, or else ambient.
  double second_share = tunable("separate.bleed.second_share", 0.8, 0.3, 0.9);
  /// One microphone is heard in another if their correlation peaks this many times above its RMS.
  float least_peak = tunable("separate.bleed.least_peak", 5.0F, 4, 10);
  /// Two are on one player from this Delays::overlap on, unless their delays are those of two.
  float overlap = tunable("separate.bleed.overlap", 0.35F, 0.2, 0.8);
  /// From this on they are in any case.
  float sure_overlap = tunable("separate.bleed.sure_overlap", 0.8F, 0.5, 1);
};
const BleedSurveyTuning kBleedSurvey;

// Two players each reach the other's microphone late, so that their two lags add up to 1.5 ms or
// more. With one source they cancel, or one is an echo's.
bool is_round_trip(Index lags, Index bins) {
  constexpr Index kRoundTripsPerWindow = 85;
  return lags * kRoundTripsPerWindow >= 4 * bins;
}

// A circular correlation. Its size is four times the number of bins, and spans one window.
Signal correlation_of(const Eigen::ArrayXcf& phases) {
  RealFft<float> fft(4 * phases.size());
  fft.bins().setZero();
  fft.bins().head(phases.size()) = phases;
  fft.backward();
  return fft.time() / 2;
}

// Sound that travels from one microphone to another makes a sharp peak in their whitened
// correlation. Players who only play alike make a broad hump.
std::optional<Index> sharp_peak_of(const Eigen::ArrayXcf& phases) {
  const Signal sizes = phases.abs();
  const Signal power = correlation_of(phases / (sizes + 0.3F * sizes.mean() + 1e-20F)).square();
  const Index size = power.size();
  Index peak = 0;
  const float height = power.maxCoeff(&peak);
  const Index span = size / 8;
  const Signal around = Signal::NullaryExpr(
      span, [&](Index n) { return power[(peak + size - span / 2 + n) % size]; });
  // A real sinusoid's peak power is twice its mean.
  if (!(height > 2 * std::pow(kBleedSurvey.least_peak, 2.0F) * around.mean())) return std::nullopt;
  return peak > size / 2 ? peak - size : peak;
}

// Compares the delay between two microphones in the own cells of each. An equaliser, a fader or a
// compressor gives both of them such cells on one source, but leaves them one delay.
struct Delays {
  Delays(const Eigen::ArrayXcf& in_first, const Eigen::ArrayXcf& in_second) {
    const Signal first = envelope_of(in_first);
    const Signal second = envelope_of(in_second.conjugate());
    Index first_peak = 0;
    Index second_peak = 0;
    const Eigen::Array2f tops(first.maxCoeff(&first_peak), second.maxCoeff(&second_peak));
    constexpr float kChance = 0.1F;
    overlap = first.min(second).maxCoeff() / std::max(tops.mean(), kChance);
    are_of_two = std::sqrt(tops.prod()) > kChance &&
                 is_round_trip(second_peak - first_peak, in_first.size());
  }

  [[nodiscard]] bool are_of_one() const {
    return overlap >= (are_of_two ? kBleedSurvey.sure_overlap : kBleedSurvey.overlap);
  }

  [[nodiscard]] bool are_surely_of_two() const {
    return are_of_two && overlap < kBleedSurvey.overlap;
  }

  float overlap = 0;  // the highest correlation that both have at one lag, over their mean peak
  bool are_of_two = false;

 private:
  static Signal envelope_of(const Eigen::ArrayXcf& phases) {
    const Signal sizes =
        (correlation_of(phases).square() + correlation_of(phases * Complex(0, 1)).square()).sqrt();
    Signal centred(2 * phases.size());
    centred << sizes.tail(phases.size()), sizes.head(phases.size());
    return centred;
  }
};

// The ratio that this share of the weight lies under, to a decibel.
float weighted_quantile(const Signal& ratios, const Signal& weights, double share) {
  constexpr float kLeast = 1e-6F;
  constexpr Index kStepsPerOctave = 3;
  constexpr Index kSteps = 40 * kStepsPerOctave;
  const Signal steps = (kStepsPerOctave * (ratios / kLeast).max(1).log2()).min(kSteps - 1);
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(kSteps);
  for (Index n = 0; n < steps.size(); ++n) sums[static_cast<Index>(steps[n])] += weights[n];
  Index step = 0;
  for (double left = share * sums.sum(); left > sums[step]; ++step) left -= sums[step];
  return kLeast * std::exp2(static_cast<float>(step) / kStepsPerOctave);
}

// How much of each microphone's power the other microphones, and its own noise, explain.
class CellPowers {
 public:
  CellPowers(Grid cells, Index bands)
      : cells_(std::move(cells)), ringing_(cells_), floors_(bands, cells_.cols()) {
    // A sound rings on in the room, and so in a microphone that is further away.
    for (Index n = bands; n < cells_.rows(); ++n) {
      ringing_.row(n) = ringing_.row(n).max(kBleedSurvey.decay * ringing_.row(n - bands));
    }
    parallel_for(cells_.cols(), [&](Index m) {
      for (Index band = 0; band < bands; ++band) {
        Signal powers = cells_.col(m)(Eigen::seq(band, Eigen::indexing::last, bands));
        const auto tenth = powers.begin() + powers.size() / 10;
        std::nth_element(powers.begin(), tenth, powers.end());
        floors_(band, m) = kBleedSurvey.noise_margin * *tenth;
      }
    });
  }

  [[nodiscard]] Index size() const { return cells_.rows(); }

  [[nodiscard]] float leak(Index m, Index k) const {
    constexpr float kMuted = 1e-10F;
    if (cells_.col(k).maxCoeff() == 0) return 0;
    return weighted_quantile(cells_.col(m) / (cells_.col(k) + 1e-20F),
                             (cells_.col(m) < kMuted).select(0, cells_.col(k)),
                             kBleedSurvey.quantile);
  }

  struct Account {
    Signal excess;  // of each cell's power over the loudest leak, where that makes it its own
    double mean_log_excess = 0;
    bool has_player = false;
    Index loudest = 0;  // the microphone that explains the most
    Eigen::ArrayXd explained;
  };

  // Two microphones on one player explain each other. So the one that is best explained is set
  // aside, and those without a player are judged again.
  [[nodiscard]] std::vector<Account> accounts(Grid leaks) const {
    std::vector<Account> found(leaks.rows());
    std::vector<Index> open(leaks.rows());
    std::iota(open.begin(), open.end(), 0);
    while (true) {
      parallel_for(std::ssize(open), [&](Index n) { found[open[n]] = account_of(open[n], leaks); });
      std::erase_if(open, [&](Index m) { return found[m].has_player; });
      if (open.empty()) return found;
      const auto least =
          std::ranges::min_element(open, {}, [&](Index m) { return found[m].mean_log_excess; });
      leaks.col(*least).setZero();
      open.erase(least);
    }
  }

  // Those with the most excess, since a fader lifts the bleed too.
  [[nodiscard]] Signal own_cells(Index m, const Signal& excess) const {
    return (excess > weighted_quantile(excess, cells_.col(m), 0.5) / 4).cast<float>();
  }

 private:
  [[nodiscard]] Account account_of(Index m, const Grid& leaks) const {
    Account account{.excess = Signal::Zero(size()),
                    .explained = Eigen::ArrayXd::Zero(leaks.cols())};
    double own = 0;
    for (Index n = 0; n < size(); ++n) {
      const float power = cells_(n, m);
      Index loudest = 0;
      const float excess = power / ((ringing_.row(n) * leaks.row(m)).maxCoeff(&loudest) + 1e-20F);
      if (excess <= kBleedSurvey.own_margin) {
        account.explained[loudest] += power;
        account.mean_log_excess += power * std::log1p(excess);
      } else if (power > floors_(n % floors_.rows(), m)) {
        account.excess[n] = excess;
        own += power;
      }
    }
    const double explained = account.explained.sum();
    account.mean_log_excess /= explained + 1e-30;
    account.has_player = own >= kBleedSurvey.own_share * (own + explained);
    account.explained.maxCoeff(&account.loudest);
    return account;
  }

  Grid cells_;
  Grid ringing_;
  Grid floors_;  // bands x microphones
};

// 1 for each pair with the same number.
Grid same_in(const std::vector<Index>& numbers) {
  return Grid::NullaryExpr(std::ssize(numbers), std::ssize(numbers), [&](Index m, Index k) {
    return numbers[m] == numbers[k] ? 1.0F : 0.0F;
  });
}

// What the phases say of each pair (m, k), as 0 or 1.
struct PairFindings {
  PairFindings(const TakeExcerpts::Phases& phases, const std::vector<Index>& files)
      : is_heard(Grid::Zero(std::ssize(files), std::ssize(files))),
        has_one_delay(is_heard),
        shares_player(is_heard),
        is_mixed(is_heard) {
    const Index channels = std::ssize(files);
    const bool is_stereo_file = channels == 2 && files[0] == files[1];
    parallel_for(channels * channels, [&](Index pair) {
      const auto [m, k] = std::div(pair, channels);
      if (m >= k) return;
      const Index reverse = k * channels + m;
      const std::optional<Index> there = sharp_peak_of(phases.of_others.col(pair));
      const std::optional<Index> back = sharp_peak_of(phases.of_others.col(reverse));
      const Delays delays(phases.of_own.col(pair), phases.of_own.col(reverse));
      is_heard(m, k) = there ? 1 : 0;
      is_heard(k, m) = back ? 1 : 0;
      const auto set = [&, m = m, k = k](Grid& finding, bool holds) {
        finding(m, k) = finding(k, m) = holds ? 1 : 0;
      };
      const bool are_apart = delays.are_surely_of_two() ||
                             (there && back && is_round_trip(*there + *back, phases.of_own.rows()));
      set(has_one_delay, there && back && !are_apart);
      set(shares_player, delays.are_of_one());
      // Sound that is in two channels of a file at once was panned there.
      const auto is_instant = [](std::optional<Index> lag) { return lag && std::abs(*lag) <= 1; };
      set(is_mixed, files[m] == files[k] &&
                        (is_instant(there) || is_instant(back) || (is_stereo_file && !are_apart)));
    });
  }

  Grid is_heard;  // k in m
  Grid has_one_delay;
  Grid shares_player;
  Grid is_mixed;
};

// A microphone that the others explain throughout joins the player who is loudest in it.
void join_players(const CellPowers& powers, const Grid& leaks, BleedSurvey& survey) {
  const std::vector<CellPowers::Account> accounts = powers.accounts(leaks);
  for (Index m = 0; m < leaks.rows(); ++m) {
    if (accounts[m].has_player) continue;
    const auto [first, second] =
        std::minmax({survey.players[m], survey.players[accounts[m].loudest]});
    std::ranges::replace(survey.players, second, first);
  }
  const Eigen::ArrayXXd same = same_in(survey.players).cast<double>();
  for (Index m = 0; m < leaks.rows(); ++m) {
    const Eigen::ArrayXd& explained = accounts[m].explained;
    survey.is_ambient[m] =
        !accounts[m].has_player &&
        (explained * same.col(m)).sum() < kBleedSurvey.second_share * explained.sum();
  }
}

}  // namespace

BleedSurvey survey_bleed(const AudioSource& take, Index window_size,
                         const std::vector<Index>& files, std::vector<Index> players,
                         const Progress& progress) {
  const Index channels = take.shape().channels;
  BleedSurvey survey{
      {}, std::move(players), std::vector<bool>(channels), Grid::Zero(channels, channels)};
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
  for (Index m = 0; const CellPowers::Account& account : powers.accounts(leaks)) {
    if (account.has_player) is_own.col(m) = powers.own_cells(m, account.excess);
    ++m;
  }
  const PairFindings pairs(excerpts.phases(is_own, progress.part(0.4, 1)), files);
  leaks *= 1 - pairs.is_mixed;
  join_players(powers, leaks * (1 + (kBleedSurvey.lone_margin - 1) * pairs.has_one_delay), survey);

  // What one microphone of a player shares with another, all of them do.
  const Eigen::MatrixXf joined = same_in(survey.players);
  const Grid shares = (joined + joined * pairs.shares_player.matrix() * joined).array().min(1);
  leaks *= 1 - shares;
  leaks.colwise() *= Signal((pairs.is_heard * leaks.sign()).rowwise().maxCoeff());
  for (Index m = 0; m < channels; ++m) shares.col(m).maxCoeff(&survey.players[m]);
  return survey;
}

}  // namespace stemfill
