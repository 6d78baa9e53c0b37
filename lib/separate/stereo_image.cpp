#include "separate/stereo_image.h"

#include <algorithm>

#include "separate/stereo_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Fills one column of each of `parts` from one frame of the scene.
void filter_frame(const std::vector<Grid>& covariances, const Scene& scene,
                  const std::vector<Grid>& masks, Index frame, std::vector<Scene>& parts,
                  Index column) {
  std::vector<StereoFrame::Source> sources;
  for (std::size_t source = 0; source < parts.size(); ++source) {
    sources.push_back({covariances[source].data(), &masks[source](0, frame),
                       &parts[source][0](0, column), &parts[source][1](0, column)});
  }
  filter_stereo({scene[0].rows(), &scene[0](0, frame), &scene[1](0, frame), std::ssize(sources),
                 sources.data()});
}

// A source's place changes slowly with frequency, so each bin borrows from those within `reach`.
Grid smoothed_covariance(Grid sums, Index reach) {
  // Keeps the filter from cancelling harder than the estimate deserves.
  constexpr float kSpatialLoading = 0.003F;
  constexpr float kNoPower = 1e-20F;
  const Index bins = sums.rows();
  sums.leftCols(2) += kNoPower;
  sums.colwise() /= (sums.col(0) + sums.col(1)).sqrt().eval();
  Grid covariance(bins, 4);
  for (Index bin = 0; bin < bins; ++bin) {
    const Index first = std::max<Index>(bin - reach, 0);
    const Index count = std::min(bin + reach + 1, bins) - first;
    for (Index entry = 0; entry < 4; ++entry) {
      covariance(bin, entry) = sums.col(entry).segment(first, count).sum();
    }
  }
  covariance.colwise() /= (covariance.col(0) + covariance.col(1)).eval();
  covariance.leftCols(2) += kSpatialLoading;
  return covariance;
}

}  // namespace

StereoImage::StereoImage(const Scene& scene, const std::vector<Grid>& masks, double bin_spacing) {
  constexpr int kRounds = 3;
  constexpr double kReach = 300;  // Hz
  Grid everywhere = Grid::Zero(scene[0].rows(), 4);
  everywhere.leftCols(2) = 0.5F;
  covariances_.assign(masks.size(), everywhere);
  for (int round = 0; round < kRounds; ++round) {
    refine(scene, masks, static_cast<Index>(kReach / bin_spacing));
  }
}

// Each source's covariance becomes that of its estimate, where it is the least in doubt.
void StereoImage::refine(const Scene& scene, const std::vector<Grid>& masks, Index reach) {
  constexpr Index kRuns = 8;
  const Index bins = scene[0].rows();
  const Index run_length = ceil_div(scene[0].cols(), kRuns);
  std::vector sums(kRuns, std::vector<Grid>(masks.size(), Grid::Zero(bins, 4)));
  parallel_chunks(scene[0].cols(), run_length, [&](Index first, Index frames) {
    std::vector parts(masks.size(), Scene(2, Spectrogram(bins, 1)));
    for (Index frame = first; frame < first + frames; ++frame) {
      filter_frame(covariances_, scene, masks, frame, parts, 0);
      for (std::size_t source = 0; source < masks.size(); ++source) {
        Grid& sum = sums[first / run_length][source];
        for (Index bin = 0; bin < bins; ++bin) {
          const Complex left = masks[source](bin, frame) * parts[source][0](bin);
          const Complex right = masks[source](bin, frame) * parts[source][1](bin);
          sum(bin, 0) += left.real() * left.real() + left.imag() * left.imag();
          sum(bin, 1) += right.real() * right.real() + right.imag() * right.imag();
          sum(bin, 2) += left.real() * right.real() + left.imag() * right.imag();
          sum(bin, 3) += left.imag() * right.real() - left.real() * right.imag();
        }
      }
    }
  });
  parallel_for(std::ssize(masks), [&](Index source) {
    for (Index run = 1; run < kRuns; ++run) sums[0][source] += sums[run][source];
    covariances_[source] = smoothed_covariance(std::move(sums[0][source]), reach);
  });
}

Eigen::Matrix2cf StereoImage::covariance(Index source, Index bin) const {
  const auto entries = covariances_[source].row(bin);
  const Complex cross(entries[2], entries[3]);
  return Eigen::Matrix2cf{{entries[0], cross}, {std::conj(cross), entries[1]}};
}

std::vector<Scene> StereoImage::split(const Scene& scene, const std::vector<Grid>& masks) const {
  constexpr Index kFramesPerRun = 32;
  std::vector<Scene> parts(masks.size(), Scene(2));
  for (Scene& part : parts) {
    for (Spectrogram& channel : part) channel.resizeLike(scene[0]);
  }
  parallel_chunks(scene[0].cols(), kFramesPerRun, [&](Index first, Index frames) {
    for (Index frame = first; frame < first + frames; ++frame) {
      filter_frame(covariances_, scene, masks, frame, parts, frame);
    }
  });
  return parts;
}

}  // namespace stemfill
