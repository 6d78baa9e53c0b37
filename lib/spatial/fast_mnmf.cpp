#include "spatial/fast_mnmf.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Panels are dealt into tasks by their number alone, so no sum depends on the thread count.
Index panels_per_task(const MicrophoneSpectra& mixture) {
  constexpr Index kMostTasks = 32;
  return std::max<Index>(ceil_div(mixture.panels(), kMostTasks), 8);
}

// Calls `work(task, first_bin, panel)` for each panel.
template <class Work>
void for_each_panel(const FastMnmf& model, const MicrophoneSpectra& mixture, const Work& work) {
  // NOLINTNEXTLINE(*-const-cast): only update_panel() writes, and only FastMnmf::update() calls it
  auto& own = const_cast<FastMnmf&>(model);
  const Index grain = panels_per_task(mixture);
  parallel_chunks(mixture.panels(), grain, [&](Index first, Index count) {
    for (Index index = first; index < first + count; ++index) {
      const Index bin = index * mixture.width();
      work(first / grain, bin,
           FastMnmfPanel{.channels = mixture.channels(),
                         .sources = own.sources(),
                         .rank = own.rank(),
                         .frames = mixture.frames(),
                         .stride = mixture.rows(),
                         .noise = own.noise,
                         .degrees_of_freedom = own.degrees_of_freedom.value_or(0),
                         .mixture = mixture.panel(index, 0).data(),
                         .weights = &own.weights[bin],
                         .diagonaliser = &own.diagonaliser(bin, 0),
                         .gains = &own.gains(bin, 0),
                         .bases = &own.bases(bin, 0),
                         .activations = own.activations.data()});
    }
  });
}

// Of the transpose of a bin's Q.
Eigen::PartialPivLU<Eigen::MatrixXcd> factors_at(const Spectrogram& diagonaliser, Index bin) {
  const Index channels = std::lround(std::sqrt(diagonaliser.cols()));
  return Eigen::PartialPivLU<Eigen::MatrixXcd>(
      diagonaliser.row(bin).reshaped(channels, channels).matrix().cast<std::complex<double>>());
}

// The multiplicative step of Itakura-Saito NMF. What has no weight stays.
Grid step_from(const Grid& numerator, const Grid& denominator) {
  constexpr float kTiny = 1e-30F;
  return ((numerator + kTiny) / (denominator + kTiny)).sqrt();
}

}  // namespace

void FastMnmf::update(const MicrophoneSpectra& mixture, Free free) {
  const Index width = mixture.width();
  const Index frames = mixture.frames();
  const Index runs = ceil_div(rank(), width);
  const Index columns = frames * runs * sources();
  std::vector<Grid> parts(ceil_div(mixture.panels(), panels_per_task(mixture)));
  for_each_panel(*this, mixture, [&](Index task, Index, const FastMnmfPanel& panel) {
    Grid& own = parts[task];
    if (own.size() == 0) own.setZero(width, 2 * columns);
    update_panel(panel, free.diagonaliser, free.bases, {&own(0, 0), &own(0, columns)});
  });
  for (std::size_t task = 1; task < parts.size(); ++task) parts[0] += parts[task];
  const Grid step = step_from(parts[0].leftCols(columns), parts[0].rightCols(columns));
  for (Index run = 0; run < runs * sources(); ++run) {
    const Index first = run % runs * width;
    const Index count = std::min(width, rank() - first);
    activations.block(first, run / runs * frames, count, frames) *=
        step.block(0, run * frames, count, frames);
  }
  activations = activations.max(kFastMnmfFloor);
}

void FastMnmf::update_gains(const MicrophoneSpectra& mixture) {
  Grid above(gains.rows(), gains.cols());
  Grid below(gains.rows(), gains.cols());
  for_each_panel(*this, mixture, [&](Index, Index bin, const FastMnmfPanel& panel) {
    gain_gradient(panel, {&above(bin, 0), &below(bin, 0)});
  });
  gains.rowwise() *=
      step_from((gains * above).colwise().sum(), (gains * below).colwise().sum()).row(0);
  gains = gains.max(kFastMnmfFloor);
}

double FastMnmf::cost(const MicrophoneSpectra& mixture) const {
  std::vector<double> costs(mixture.panels());
  for_each_panel(*this, mixture, [&](Index, Index first, const FastMnmfPanel& panel) {
    double cost = panel_cost(panel);
    for (Index bin = first; bin < first + mixture.width(); ++bin) {
      cost -= static_cast<double>(mixture.frames()) * weights[bin] *
              std::log(std::norm(factors_at(diagonaliser, bin).determinant()));
    }
    costs[first / mixture.width()] = cost;
  });
  return std::accumulate(costs.begin(), costs.end(), 0.0);
}

Spectrogram FastMnmf::remixing() const {
  constexpr Index kBinsPerTask = 128;
  Spectrogram inverse(diagonaliser.rows(), diagonaliser.cols());
  parallel_chunks(diagonaliser.rows(), kBinsPerTask, [&](Index first, Index count) {
    for (Index bin = first; bin < first + count; ++bin) {
      const Eigen::MatrixXcd own = factors_at(diagonaliser, bin).inverse();
      inverse.row(bin) = own.reshaped().transpose().cast<Complex>();
    }
  });
  return inverse;
}

std::vector<Spectrogram> FastMnmf::images(const MicrophoneSpectra& mixture, const Grid& shares,
                                          const Spectrogram& rows) const {
  std::vector<Spectrogram> images(rows.cols() / mixture.channels());
  for (Spectrogram& image : images) image.resize(mixture.rows(), mixture.frames());
  Grid wanted = gains;
  for (Index n = 0; n < sources(); ++n) {
    wanted.middleCols(n * mixture.channels(), mixture.channels()).colwise() *= shares.col(n);
  }
  for_each_panel(*this, mixture, [&](Index, Index bin, const FastMnmfPanel& panel) {
    std::vector<Complex*> starts;
    starts.reserve(images.size());
    for (Spectrogram& image : images) starts.push_back(&image(bin, 0));
    filter_panel(panel, &wanted(bin, 0), &rows(bin, 0), std::ssize(images), starts.data());
  });
  return images;
}

}  // namespace stemfill
