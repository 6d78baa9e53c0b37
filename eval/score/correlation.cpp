#include "score/correlation.h"

#include "score/spectra.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// More blocks per batch mean fewer trips over the sums, until the batch falls out of the cache.
constexpr Index kCorrelationBatch = 8;

/// Sums cross-spectra block by block. A block of a reference, reversed, filters the same block of
/// every signal with the taps − 1 samples that follow. The last `taps` outputs do not wrap around.
class Correlator {
 public:
  Correlator(const Signals& signals, Index taps)
      : signals_(signals),
        taps_(taps),
        size_(block_transform_size(taps, signals.length())),
        reversed_(size_, kCorrelationBatch, signals.reference_channels()),
        extended_(size_, kCorrelationBatch,
                  signals.reference_channels() + signals.estimate_channels()),
        sums_(size_, signals.reference_channels(), extended_.view().columns),
        block_energies_(kCorrelationBatch, signals.estimate_channels()),
        energies_(Eigen::ArrayXd::Zero(signals.estimate_channels())) {}

  [[nodiscard]] Index block_count() const { return ceil_div(signals_.length(), hop()); }

  void add_blocks(Index first, Index count) {
    const Index stems = std::ssize(signals_.references) + std::ssize(signals_.estimates);
    parallel_for(stems * count, [&](Index task) {
      transform_block(task / count, task % count, (first + task % count) * hop());
    });
    energies_ += block_energies_.topRows(count).colwise().sum().transpose();
    multiply(reversed_.view().top_rows(count).transposed(), extended_.view().top_rows(count),
             sums_.view(), first == 0 ? Accumulate::kNo : Accumulate::kYes);
  }

  [[nodiscard]] Correlations finish() const {
    const Index inputs = signals_.reference_channels();
    Eigen::ArrayXXd lags(taps_ * inputs, sums_.view().columns);
    parallel_for(lags.cols(), [&](Index column) {
      NegacyclicFft fft(size_);
      for (Index input = 0; input < inputs; ++input) {
        lags(Eigen::seqN(input, taps_, inputs), column) =
            sums_.signal(input, column, fft).tail(taps_);
      }
    });
    return {lags.leftCols(inputs), lags.rightCols(signals_.estimate_channels()), energies_,
            signals_.channels()};
  }

 private:
  [[nodiscard]] Index hop() const { return size_ - taps_ + 1; }

  void transform_block(Index stem, Index row, Index start) {
    const Index estimate = stem - std::ssize(signals_.references);
    const Excerpt& excerpt =
        estimate < 0 ? signals_.references[stem] : signals_.estimates[estimate];
    const Samples block = excerpt.read(start, size_);
    NegacyclicFft fft(size_);
    for (Index channel = 0; channel < block.cols(); ++channel) {
      const Index column = stem * block.cols() + channel;
      const auto own_samples = block.col(channel).head(hop());
      extended_.set(row, column, block.col(channel), fft);
      if (estimate < 0) {
        reversed_.set(row, column, own_samples.reverse(), fft);
      } else {
        block_energies_(row, estimate * block.cols() + channel) = own_samples.square().sum();
      }
    }
  }

  const Signals& signals_;
  Index taps_;
  Index size_;
  Spectra reversed_;
  Spectra extended_;
  Spectra sums_;
  Eigen::ArrayXXd block_energies_;
  Eigen::ArrayXd energies_;
};

/// Of some columns of `all`, the rows of one reference at each lag.
Eigen::ArrayXXd rows_of_reference(Index reference, const Eigen::ArrayXXd& columns,
                                  const Correlations& all) {
  const Index per_lag = all.references.cols();
  const Index taps = columns.rows() / per_lag;
  Eigen::ArrayXXd rows(taps * all.channels, columns.cols());
  for (Index lag = 0; lag < taps; ++lag) {
    rows.middleRows(lag * all.channels, all.channels) =
        columns.middleRows(lag * per_lag + reference * all.channels, all.channels);
  }
  return rows;
}

}  // namespace

double Correlations::reference_energy(Index reference) const {
  return references.matrix().diagonal().segment(reference * channels, channels).sum();
}

Eigen::ArrayXXd Correlations::between(Index from, Index to) const {
  return rows_of_reference(from, references.middleCols(to * channels, channels), *this);
}

Eigen::ArrayXXd Correlations::with_estimates(Index from) const {
  return rows_of_reference(from, estimates, *this);
}

Correlations correlate(const Signals& signals, Index taps, const Progress& progress) {
  Correlator correlator(signals, taps);
  const Index blocks = correlator.block_count();
  for (Index first = 0; first < blocks; first += kCorrelationBatch) {
    progress(first, blocks);
    correlator.add_blocks(first, std::min(kCorrelationBatch, blocks - first));
  }
  return correlator.finish();
}

}  // namespace stemfill
