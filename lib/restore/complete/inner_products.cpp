#include "restore/complete/inner_products.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// A column for each source, with one channel after another.
Eigen::MatrixXd low_passed(const AudioSources& sources, Interval piece) {
  constexpr Index kSummed = 8;  // samples
  const Index sums = piece.size() / kSummed;
  Eigen::MatrixXd columns(sums * sources.front()->shape().channels, std::ssize(sources));
  parallel_for(columns.cols(), [&](Index n) {
    const Samples samples = sources[n]->read(piece.start, sums * kSummed);
    columns.col(n) = Eigen::ArrayXXd::Map(samples.data(), kSummed, columns.rows()).colwise().sum();
  });
  return columns;
}

}  // namespace

Intervals spread_pieces(Interval range) {
  constexpr Index kPiece = 1 << 14;
  constexpr Index kMostPieces = 96;
  const Index steps = ceil_div(range.size(), kPiece);
  Intervals pieces(std::min(steps, kMostPieces));
  for (Index n = 0; n < std::ssize(pieces); ++n) {
    const Index start = range.start + n * steps / std::ssize(pieces) * kPiece;
    pieces[n] = Interval{start, start + kPiece}.within(range);
  }
  return pieces;
}

Eigen::MatrixXd inner_products(const AudioSources& sources, Interval range) {
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(std::ssize(sources), std::ssize(sources));
  for (const Interval piece : spread_pieces(range)) {
    const Eigen::MatrixXd columns = low_passed(sources, piece);
    gram += columns.transpose() * columns;
  }
  return gram;
}

double remixed_share(const AudioSources& stems, const AudioSource& mixture, Interval range) {
  AudioSources sources = stems;
  sources.push_back(&mixture);
  const Index channels = mixture.shape().channels;
  const Index count = std::ssize(stems) * channels;
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(count + channels, count + channels);
  for (const Interval piece : spread_pieces(range)) {
    Eigen::MatrixXd columns = low_passed(sources, piece);
    columns.rightCols<1>() -= columns.leftCols(std::ssize(stems)).rowwise().sum();
    const auto by_channel = columns.reshaped(columns.rows() / channels, gram.cols());
    gram += by_channel.transpose() * by_channel;
  }
  gram.diagonal() *= 1 + 1e-9;
  const Eigen::MatrixXd with_residual = gram.topRightCorner(count, channels);
  const Eigen::MatrixXd mix = gram.topLeftCorner(count, count).ldlt().solve(with_residual);
  return mix.cwiseProduct(with_residual).sum() / (gram.diagonal().tail(channels).sum() + 1e-300);
}

}  // namespace stemfill
