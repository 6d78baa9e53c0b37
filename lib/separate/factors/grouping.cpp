#include "separate/factors/grouping.h"

#include <algorithm>
#include <cmath>

#include "core/indices.h"
#include "core/tunable.h"
#include "factor/product.h"
#include "separate/factors/clusters.h"

namespace stemfill {
namespace {

struct GroupingTuning {
  /// The scale of each feature in k-means, where that of timbre is 1.
  float timing_weight = tunable("separate.grouping.timing_weight", 0.5F, 0.05, 4);
  float flux_weight = tunable("separate.grouping.flux_weight", 2.5F, 0.25, 10);
  float panning_weight = tunable("separate.grouping.panning_weight", 12.0F, 1, 40);
  /// That of flux in a stereo mix, where it would split drums that are in one place.
  float placed_flux_weight = tunable("separate.grouping.placed_flux_weight", 1.0F, 0.25, 10);
  /// There a component counts by its mass to this power, so that a faint source keeps its stem.
  float placed_exponent = tunable("separate.grouping.placed_exponent", 0.3F, 0, 1);
  /// The points of a spectral envelope for each factor of e in frequency, far above the corner.
  double envelope_resolution = tunable("separate.grouping.envelope_resolution", 6.0, 2, 18);
  /// Below this frequency, in Hz, the points are evenly spaced, as on the mel scale.
  double envelope_corner = tunable("separate.grouping.envelope_corner", 200.0, 50, 1000);
  /// An envelope's dynamic range, as a ratio of powers.
  float envelope_range = tunable("separate.grouping.envelope_range", 1000.0F, 30, 1e5);
  /// Of k-means.
  int starts = tunable("separate.grouping.starts", 32, 4, 64);
};
const GroupingTuning kGrouping;

constexpr float kNoFeature = 1e-30F;

Grid unit_columns(const Grid& columns) {
  return columns.rowwise() / (columns.square().colwise().sum() + kNoFeature).sqrt();
}

// Each band's position on a scale like the mel scale.
Eigen::ArrayXf pitch_scale(const Bands& bands) {
  return Eigen::ArrayXf::NullaryExpr(bands.count(), [&](Index band) {
    return static_cast<float>(kGrouping.envelope_resolution *
                              std::log1p(bands.frequency(band) / kGrouping.envelope_corner));
  });
}

// Each feature has a column for each component. Timbre is the log spectral envelope (Spiertz and
// Gnann, 2009).
Grid timbres(const Grid& bases, const Bands& bands) {
  const Eigen::ArrayXf scale = pitch_scale(bands);
  Grid envelopes = Grid::Zero(static_cast<Index>(scale.maxCoeff()) + 2, bases.cols());
  for (Index band = 0; band < bands.count(); ++band) {
    const auto below = static_cast<Index>(scale[band]);
    const float above = scale[band] - static_cast<float>(below);
    const Grid power = bases.row(band).square() / static_cast<float>(bands.width(band));
    envelopes.row(below) += (1 - above) * power;
    envelopes.row(below + 1) += above * power;
  }
  envelopes.rowwise() /= (envelopes.colwise().maxCoeff() + kNoFeature).eval();
  return unit_columns((kGrouping.envelope_range * envelopes).log1p());
}

Grid timings(const Grid& activations) {
  const Grid loudness = activations.transpose().sqrt();
  return unit_columns(loudness.rowwise() - loudness.colwise().mean());
}

// sum_t |h_t+lag - h_t| / sum_t h_t, over half a window: near 0 for held notes and near 2 for
// clicks.
Grid flux(const Grid& activations, double redundancy) {
  const Index lag = std::min(std::lround(redundancy / 2), activations.cols() - 1);
  const Index pairs = activations.cols() - lag;
  const Grid changes = (activations.rightCols(pairs) - activations.leftCols(pairs)).abs();
  return (changes.rowwise().sum() / (activations.rowwise().sum() + kNoFeature)).transpose();
}

// Each component's mass, with every cell counted by its weight.
Grid weighted_masses(const Factors& components, const Grid& weights) {
  const Grid sums = parallel_product(components.bases.transpose(), weights);
  return (sums * components.activations).rowwise().sum().transpose();
}

// How much of each channel's magnitude falls to a component.
Grid channel_gains(const Factors& components, const Spectrograms& spectra, const Bands& bands) {
  const Grid model = components.product() + kNoFeature;
  Grid gains(spectra.size(), components.bases.cols());
  for (Index channel = 0; channel < gains.rows(); ++channel) {
    gains.row(channel) =
        weighted_masses(components, bands.magnitudes({&spectra[channel], 1}) / model);
  }
  return unit_columns(gains);
}

std::vector<Index> numbered_by_pitch(std::vector<Index> owners, const Grid& bases,
                                     const Eigen::ArrayXf& masses, const Bands& bands,
                                     Index sources) {
  const Eigen::ArrayXf scale = pitch_scale(bands);
  // A source with nothing in it comes last.
  Eigen::ArrayXf pitch = Eigen::ArrayXf::Constant(sources, 1000 * kNoFeature);
  Eigen::ArrayXf mass = Eigen::ArrayXf::Constant(sources, kNoFeature);
  for (Index k = 0; k < bases.cols(); ++k) {
    pitch[owners[k]] += masses[k] * (bases.col(k) * scale).sum();
    mass[owners[k]] += masses[k];
  }
  pitch /= mass;
  const std::vector<Index> order = sorting_indices(pitch);
  for (Index& owner : owners) owner = std::ranges::find(order, owner) - order.begin();
  return owners;
}

}  // namespace

std::vector<Index> group_components(const Factors& components, const TrainingSet& training,
                                    const Bands& bands, Index sources, std::uint64_t seed,
                                    bool by_place) {
  const auto& [bases, activations] = components;
  const Eigen::ArrayXf masses = activations.rowwise().sum();
  std::vector<Index> owners = indices_below(bases.cols());
  if (bases.cols() > sources) {
    const float flux_weight = by_place ? kGrouping.placed_flux_weight : kGrouping.flux_weight;
    const Grid timbre = timbres(bases, bands);
    Grid features(timbre.rows() + activations.cols() + 1 + std::ssize(training.spectra),
                  bases.cols());
    features << timbre, kGrouping.timing_weight * timings(activations),
        flux_weight * flux(activations, training.redundancy),
        kGrouping.panning_weight * channel_gains(components, training.spectra, bands);
    const Signal weights = by_place ? Signal(masses.pow(kGrouping.placed_exponent)) : masses;
    owners = cluster(features, weights, sources, kGrouping.starts, seed);
  }
  return numbered_by_pitch(std::move(owners), bases, masses, bands, sources);
}

std::vector<Index> group_around(const Factors& components, const Dictionary& guide,
                                const Grid& guide_activations) {
  const std::vector<Grid> shares = guide.shares(guide_activations, guide.bases.cols());
  Grid masses(shares.size(), components.bases.cols());
  for (Index source = 0; source < masses.rows(); ++source) {
    masses.row(source) = weighted_masses(components, shares[source]);
  }
  std::vector<Index> owners(masses.cols());
  for (Index k = 0; k < masses.cols(); ++k) masses.col(k).maxCoeff(&owners[k]);
  return owners;
}

}  // namespace stemfill
