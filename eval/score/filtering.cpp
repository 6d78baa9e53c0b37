#include "score/filtering.h"

#include "score/energies_kernel.h"
#include "score/spectra.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kPieceLength = 1 << 16;  // samples per task, so that long spans are shared out too
constexpr Index kPlainBlock = 1 << 13;
constexpr Index kFilterBatch = 4;  // blocks that share one trip over the filters' spectra

void add_plain_energies(const Signals& signals, const StemPairs& pairs, Interval piece,
                        std::vector<Energies>& sums) {
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    for (Index done = 0; done < piece.size(); done += kPlainBlock) {
      const Index count = std::min(kPlainBlock, piece.size() - done);
      const Samples s = signals.references[pairs[pair].reference].read(piece.start + done, count);
      const Samples e = signals.estimates[pairs[pair].estimate].read(piece.start + done, count);
      add_energies({s.data(), e.data(), nullptr, nullptr, s.size()}, sums[pair]);
    }
  }
}

/// A projection's filters as spectra, with one column for each channel of each pair.
struct FilterBank {
  FilterBank(const Signals& signals, const StemPairs& pairs, const Projection& projection,
             Index span_length, const Progress& progress)
      : history(projection.taps() - 1),
        size(block_transform_size(projection.taps(), span_length)),
        joint(size, signals.reference_channels(), std::ssize(pairs) * signals.channels()),
        own(size, signals.channels(), joint.view().columns) {
    const Index channels = signals.channels();
    const Eigen::ArrayXXd joint_filters = projection.joint_filters(progress);
    parallel_for(joint.view().columns, [&](Index column) {
      const StemPair pair = pairs[column / channels];
      NegacyclicFft fft(size);
      const auto transform = [&](const Eigen::ArrayXXd& filters, Spectra& spectra) {
        const Index inputs = spectra.view().rows;
        for (Index input = 0; input < inputs; ++input) {
          spectra.set(input, column,
                      filters(Eigen::seqN(input, projection.taps(), inputs),
                              pair.estimate * channels + column % channels),
                      fft);
        }
      };
      transform(joint_filters, joint);
      transform(projection.own_filters(pair.reference), own);
    });
  }

  /// New samples per block.
  [[nodiscard]] Index hop() const { return size - history; }

  Index history;
  Index size;
  Spectra joint;
  Spectra own;
};

/// Filters the references by overlap-save, a batch of blocks at a time.
class BatchFilter {
 public:
  BatchFilter(const Signals& signals, const StemPairs& pairs, const FilterBank& bank)
      : signals_(signals),
        pairs_(pairs),
        bank_(bank),
        samples_(signals.references.size()),
        references_(bank.size, kFilterBatch, signals.reference_channels()),
        explained_(bank.size, kFilterBatch, bank.joint.view().columns),
        targets_(bank.size, kFilterBatch, signals.channels()),
        fft_(bank.size),
        second_fft_(bank.size) {}

  void add_energies_of(Interval piece, std::vector<Energies>& sums) {
    const Index step = kFilterBatch * bank_.hop();
    for (Index done = 0; done < piece.size(); done += step) {
      const Interval batch = Interval{done, done + step}.shifted(piece.start).within(piece);
      const Index blocks = ceil_div(batch.size(), bank_.hop());
      transform_references(batch.start, blocks);
      const SpectraView inputs = references_.view().top_rows(blocks);
      multiply(inputs, bank_.joint.view(), explained_.view().top_rows(blocks), Accumulate::kNo);
      for (Index pair = 0; pair < std::ssize(pairs_); ++pair) {
        const Index channels = signals_.channels();
        multiply(inputs.middle_columns(pairs_[pair].reference * channels, channels),
                 bank_.own.view().middle_columns(pair * channels, channels),
                 targets_.view().top_rows(blocks), Accumulate::kNo);
        compare(pair, batch, sums[pair]);
      }
    }
  }

 private:
  void transform_references(Index start, Index blocks) {
    for (Index reference = 0; reference < std::ssize(samples_); ++reference) {
      const Samples& samples = samples_[reference] = signals_.references[reference].read(
          start - bank_.history, blocks * bank_.hop() + bank_.history);
      for (Index channel = 0; channel < samples.cols(); ++channel) {
        for (Index block = 0; block < blocks; ++block) {
          references_.set(block, reference * samples.cols() + channel,
                          samples.col(channel).segment(block * bank_.hop(), bank_.size), fft_);
        }
      }
    }
  }

  void compare(Index pair, Interval batch, Energies& sums) {
    const Samples& reference = samples_[pairs_[pair].reference];
    const Samples estimate =
        signals_.estimates[pairs_[pair].estimate].read(batch.start, batch.size());
    for (Index channel = 0; channel < estimate.cols(); ++channel) {
      for (Index block = 0, at = 0; at < batch.size(); ++block, at += bank_.hop()) {
        const auto target = targets_.signal(block, channel, fft_);
        const auto explained =
            explained_.signal(block, pair * estimate.cols() + channel, second_fft_);
        add_energies({&reference.coeffRef(bank_.history + at, channel),
                      &estimate.coeffRef(at, channel), target.data() + bank_.history,
                      explained.data() + bank_.history, std::min(bank_.hop(), batch.size() - at)},
                     sums);
      }
    }
  }

  const Signals& signals_;
  const StemPairs& pairs_;
  const FilterBank& bank_;
  std::vector<Samples> samples_;
  Spectra references_;
  Spectra explained_;
  Spectra targets_;
  NegacyclicFft fft_;
  NegacyclicFft second_fft_;
};

}  // namespace

std::vector<std::vector<Energies>> measure_energies(const Signals& signals, const StemPairs& pairs,
                                                    const std::vector<Interval>& spans,
                                                    SpanEdges edges, const Projection* projection,
                                                    const Progress& progress) {
  std::optional<FilterBank> bank;
  if (projection != nullptr) {
    bank.emplace(signals, pairs, *projection, spans.front().size(), progress.part(0, 0));
  }
  const bool cuts = edges == SpanEdges::kCutFirst;
  const Index length = spans.front().size() + (bank && cuts ? bank->history : 0);
  const Index piece_length = bank ? round_up(kPieceLength, bank->hop()) : kPieceLength;
  const Index pieces = ceil_div(length, piece_length);

  const std::vector<Energies> zeros(pairs.size());
  std::vector partial_sums(spans.size() * pieces, zeros);
  parallel_for(std::ssize(partial_sums), progress, [&](Index task, const Progress&) {
    const Interval span = spans[task / pieces];
    const Signals view = cuts ? signals.cut(span) : signals;
    const Index start = task % pieces * piece_length;
    const Interval piece =
        Interval{start, std::min(start + piece_length, length)}.shifted(cuts ? 0 : span.start);
    if (bank) {
      BatchFilter(view, pairs, *bank).add_energies_of(piece, partial_sums[task]);
    } else {
      add_plain_energies(view, pairs, piece, partial_sums[task]);
    }
  });

  std::vector sums(spans.size(), zeros);
  for (Index task = 0; task < std::ssize(partial_sums); ++task) {
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      sums[task / pieces][pair] += partial_sums[task][pair];
    }
  }
  return sums;
}

}  // namespace stemfill
