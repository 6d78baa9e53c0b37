#pragma once

// The block driver. A job says which blocks a recording is cut into and what becomes of one block;
// the driver runs them side by side, joins their results and writes them in order.

#include <functional>
#include <vector>

#include "spectral/block_layout.h"
#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// Scales samples to a known size and back, so that work in single precision, with its floors and
/// thresholds, gives the same result at any level.
class Level {
 public:
  /// `unit` is the amplitude that becomes 1. Silence is not scaled.
  explicit Level(double unit = 1) : unit_(std::isnormal(unit) ? unit : 1) {}

  /// The level at which these samples have an RMS of 1.
  template <class Array>
  static Level of(const Array& samples) {
    return Level(samples.matrix().stableNorm() / std::sqrt(static_cast<double>(samples.size())));
  }

  [[nodiscard]] Signal normalised(const WaveformView& samples) const {
    return (samples / unit_).cast<float>();
  }
  [[nodiscard]] Waveform restored(const Signal& signal) const {
    return unit_ * signal.cast<double>();
  }

 private:
  double unit_;
};

struct BlockPlan {
  /// That of every output.
  AudioShape shape;
  /// In order of `kept.start`.
  std::vector<Block> blocks{};
  /// About the most memory that processing one block takes.
  double bytes_per_block = 0;
  /// For each output, what it holds where no block is kept. May be empty if there is no such place.
  AudioSources originals{};
};

struct BlockResult {
  /// For each output, the samples of the block's `read`, in the block's channels.
  std::vector<Samples> outputs;
  /// If set, it is called for one block at a time, in their order: the place to gather statistics.
  std::function<void()> gather{};
};

/// Processes `plan.blocks[index]`. It is called from several threads at once.
using BlockJob = std::function<BlockResult(Index index, const Progress& progress)>;

/// How many blocks may be in memory at once: as many as fit in 200 MB for each thread and in half
/// of available_memory(), but at least one.
Index blocks_at_once(double bytes_per_block);

/// Runs `job` on each block and writes one output to each sink; a null sink is passed over.
///
/// Runs that go on side by side share one memory budget, and a block waits for room in it; so `job`
/// must not call run_blocks() itself.
///
/// The bytes do not depend on the thread count. A sample that no block changes keeps every bit, in
/// a cross-fade too. When the job, a sink or `progress` throws, the blocks under way stop at their
/// next report, and the first exception is rethrown.
void run_blocks(const BlockPlan& plan, const BlockJob& job, const AudioSinks& sinks,
                const Progress& progress);

}  // namespace stemfill
