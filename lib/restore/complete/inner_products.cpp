#include "restore/complete/inner_products.h"

#include <algorithm>

#include "stemfill/core/parallel.h"

namespace stemfill {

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
  constexpr Index kSummed = 8;  // samples
  const Index count = std::ssize(sources);
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(count, count);
  for (const Interval piece : spread_pieces(range)) {
    const Index sums = piece.size() / kSummed;
    Eigen::MatrixXd columns(sums * sources.front()->shape().channels, count);
    parallel_for(count, [&](Index n) {
      const Samples samples = sources[n]->read(piece.start, sums * kSummed);
      columns.col(n) =
          Eigen::ArrayXXd::Map(samples.data(), kSummed, columns.rows()).colwise().sum();
    });
    gram += columns.transpose() * columns;
  }
  return gram;
}

}  // namespace stemfill
