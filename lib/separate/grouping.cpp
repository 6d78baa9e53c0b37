#include "separate/grouping.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separate/clusters.h"

namespace stemfill {
namespace {

// How much each trait counts against timbre. Each is a column for each component.
constexpr float kTimingWeight = 0.5F;
constexpr float kAbruptnessWeight = 2.5F;
constexpr float kPlaceWeight = 12;
constexpr float kNoTrait = 1e-30F;

Grid unit_columns(const Grid& columns) {
  return columns.rowwise() / (columns.square().colwise().sum() + kNoTrait).sqrt();
}

// Each band's place on a scale like the mel scale: about 1 to the fourth of an octave, far up.
Eigen::ArrayXf pitch_scale(const Bands& bands) {
  return Eigen::ArrayXf::NullaryExpr(bands.count(), [&](Index band) {
    return static_cast<float>(6 * std::log1p(bands.frequency(band) / 200));
  });
}

// The top 30 dB of the spectral envelope (Spiertz and Gnann, 2009).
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
  envelopes.rowwise() /= (envelopes.colwise().maxCoeff() + kNoTrait).eval();
  return unit_columns((1000 * envelopes).log1p());
}

Grid timings(const Grid& activations) {
  const Grid loudness = activations.transpose().sqrt();
  return unit_columns(loudness.rowwise() - loudness.colwise().mean());
}

// The change over half a window: near 0 for held notes and near 2 for clicks.
Grid abruptness(const Grid& activations, double redundancy) {
  const Index lag = std::min(std::lround(redundancy / 2), activations.cols() - 1);
  const Index pairs = activations.cols() - lag;
  const Grid changes = (activations.rightCols(pairs) - activations.leftCols(pairs)).abs();
  return (changes.rowwise().sum() / (activations.rowwise().sum() + kNoTrait)).transpose();
}

// Each component's mass, with every cell counted by its weight.
Grid weighted_masses(const Factors& components, Grid weights) {
  const Factors sums{components.bases.transpose(), std::move(weights)};
  return (sums.product() * components.activations).rowwise().sum().transpose();
}

// How much of each channel's magnitude falls to a component.
Grid places(const Factors& components, const Scene& scene, const Bands& bands) {
  const Grid model = components.product() + kNoTrait;
  Grid gains(scene.size(), components.bases.cols());
  for (Index channel = 0; channel < gains.rows(); ++channel) {
    gains.row(channel) =
        weighted_masses(components, bands.magnitudes({&scene[channel], 1}) / model);
  }
  return unit_columns(gains);
}

std::vector<Index> numbered_by_pitch(std::vector<Index> owners, const Grid& bases,
                                     const Eigen::ArrayXf& masses, const Bands& bands,
                                     Index sources) {
  const Eigen::ArrayXf scale = pitch_scale(bands);
  // A source with nothing in it comes last.
  Eigen::ArrayXf pitch = Eigen::ArrayXf::Constant(sources, 1000 * kNoTrait);
  Eigen::ArrayXf mass = Eigen::ArrayXf::Constant(sources, kNoTrait);
  for (Index k = 0; k < bases.cols(); ++k) {
    pitch[owners[k]] += masses[k] * (bases.col(k) * scale).sum();
    mass[owners[k]] += masses[k];
  }
  pitch /= mass;
  std::vector<Index> order(sources);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index source) { return pitch[source]; });
  for (Index& owner : owners) owner = std::ranges::find(order, owner) - order.begin();
  return owners;
}

}  // namespace

std::vector<Index> group_components(const Factors& components, const Survey& survey,
                                    const Bands& bands, Index sources, std::uint64_t seed) {
  constexpr int kStarts = 32;
  const auto& [bases, activations] = components;
  const Eigen::ArrayXf masses = activations.rowwise().sum();
  std::vector<Index> owners(bases.cols());
  std::iota(owners.begin(), owners.end(), 0);
  if (bases.cols() > sources) {
    const Grid timbre = timbres(bases, bands);
    Grid traits(timbre.rows() + activations.cols() + 1 + std::ssize(survey.scene), bases.cols());
    traits << timbre, kTimingWeight * timings(activations),
        kAbruptnessWeight * abruptness(activations, survey.redundancy),
        kPlaceWeight * places(components, survey.scene, bands);
    owners = cluster(traits, masses, sources, kStarts, seed);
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
