#include "separate/factors/psdtf_filter.h"

#include <algorithm>

#include "core/indices.h"
#include "core/tunable.h"

namespace stemfill {
namespace {

struct PsdtfTuning {
  /// The share of the components' energy that may lie in bins outside the blocks.
  float share_left_out = tunable("separate.psdtf.share_left_out", 1e-4F, 1e-6, 1e-2);
  /// A bin's strength includes this many bins on each side: a partial's weak neighbours hold the
  /// phases that tell it apart.
  Index skirt = tunable("separate.psdtf.skirt", Index{2}, 0, 6);
};
const PsdtfTuning kPsdtfBins;

// A block's cost grows with the cube of its coordinates.
constexpr Index kDefaultBlockSide = 128;
constexpr Index kDefaultBlocks = 4;

Index band_or_default(std::optional<Index> band, Index bins, Index channels) {
  return std::min(band.value_or(std::max<Index>(kDefaultBlockSide / (2 * channels), 1)), bins);
}

// Each component's power in each bin.
Grid bin_powers(const Dictionary& dictionary, const Bands& bands) {
  return bands.spread(dictionary.bases.colwise() / bands.widths()).square();
}

// Whole blocks of the strongest bins, from the lowest up, until little energy is left outside.
std::vector<Index> strongest_bins(const Eigen::ArrayXf& power, Index band, Index max_blocks) {
  const Index bins = power.size();
  Eigen::ArrayXf strength = Eigen::ArrayXf::Zero(bins);
  for (Index bin = 0; bin < bins; ++bin) {
    for (Index near = std::max<Index>(bin - kPsdtfBins.skirt, 0);
         near <= std::min(bin + kPsdtfBins.skirt, bins - 1); ++near) {
      strength[bin] +=
          std::sqrt(power[near]) * static_cast<float>(kPsdtfBins.skirt + 1 - std::abs(near - bin));
    }
  }
  std::vector<Index> order = sorting_indices(strength, std::greater());
  Index needed = bins;
  for (float left = kPsdtfBins.share_left_out * power.sum(); needed > 1 && left > 0; --needed) {
    left -= power[order[needed - 1]];
  }
  order.resize(std::min(std::min(ceil_div(needed, band), max_blocks) * band, bins));
  std::ranges::sort(order);
  return order;
}

}  // namespace

PsdtfFilter::PsdtfFilter(const Dictionary& dictionary, const Bands& bands, Index channels,
                         const std::vector<SpatialCovariance>& spatial, std::optional<Index> band,
                         const PsdtfOptions& options)
    : band_(band_or_default(band, bands.bins(), channels)), owners_(dictionary.owners) {
  Grid powers = bin_powers(dictionary, bands);
  power_sums_ = powers.colwise().sum().transpose();
  powers.rowwise() /= power_sums_.transpose();
  const std::vector<Index> bins =
      strongest_bins(powers.rowwise().sum(), band_, band ? bands.bins() : kDefaultBlocks);
  blocks_.resize(ceil_div(std::ssize(bins), band_));
  for (Index n = 0; n < std::ssize(bins); ++n) {
    for (Index channel = 0; channel < channels; ++channel) {
      blocks_[n / band_].push_back({bins[n], channel, false});
      if (!bands.is_real(bins[n])) blocks_[n / band_].push_back({bins[n], channel, true});
    }
  }
  Psdtf::Bases start;
  for (const Block& block : blocks_) {
    auto& bases = start.emplace_back();
    for (Index k = 0; k < powers.cols(); ++k) {
      bases.push_back(first_basis(block, powers.col(k), spatial, owners_[k]));
    }
  }
  model_.emplace(std::move(start), options);
}

// Bins start uncorrelated, and a bin's channels as the spatial covariance has them.
Eigen::MatrixXf PsdtfFilter::first_basis(const Block& block, const Eigen::ArrayXf& power,
                                         const std::vector<SpatialCovariance>& spatial,
                                         Index source) {
  const Index side = std::ssize(block);
  return Eigen::MatrixXf::NullaryExpr(side, side, [&](Index row, Index column) -> float {
    const Coordinate& a = block[row];
    const Coordinate& b = block[column];
    if (spatial.empty() || a.bin != b.bin) return row == column ? power[a.bin] : 0;
    const Complex entry = power[a.bin] * spatial[source].at(a.bin)(a.channel, b.channel);
    if (a.is_imaginary == b.is_imaginary) return entry.real();
    return a.is_imaginary ? entry.imag() : -entry.imag();
  });
}

void PsdtfFilter::fit(const Spectrograms& spectra, const Grid& activations,
                      const Progress& progress) {
  model_->fit(gather(spectra), power_activations(activations), progress);
}

Grid PsdtfFilter::power_activations(const Grid& activations) const {
  constexpr float kLeastPower = 1e-12F;
  return activations.square().colwise() * (power_sums_ / 2) + kLeastPower;
}

Psdtf::Blocks PsdtfFilter::gather(const Spectrograms& spectra) const {
  Psdtf::Blocks data;
  for (const Block& block : blocks_) {
    Grid& values = data.emplace_back(block.size(), spectra.front().cols());
    for (Index frame = 0; frame < values.cols(); ++frame) {
      for (Index row = 0; row < values.rows(); ++row) {
        const auto [bin, channel, is_imaginary] = block[row];
        const Complex value = spectra[channel](bin, frame);
        values(row, frame) = is_imaginary ? value.imag() : value.real();
      }
    }
  }
  return data;
}

void PsdtfFilter::split(const Spectrograms& spectra, const Grid& activations,
                        std::vector<Spectrograms>& parts, const Progress& progress) const {
  const std::vector<Psdtf::Blocks> found = model_->split(
      gather(spectra), power_activations(activations), owners_, std::ssize(parts), progress);
  for (std::size_t source = 0; source < parts.size(); ++source) {
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      const Grid& values = found[source][block];
      for (Index frame = 0; frame < values.cols(); ++frame) {
        for (Index row = 0; row < values.rows(); ++row) {
          const auto [bin, channel, is_imaginary] = blocks_[block][row];
          Complex& value = parts[source][channel](bin, frame);
          is_imaginary ? value.imag(values(row, frame)) : value.real(values(row, frame));
        }
      }
    }
  }
}

double PsdtfFilter::bytes_needed(Index bins, Index channels, std::optional<Index> band,
                                 Index rank) {
  const Index width = band_or_default(band, bins, channels);
  return Psdtf::bytes_needed(2 * width * channels, band ? ceil_div(bins, width) : kDefaultBlocks,
                             rank);
}

}  // namespace stemfill
