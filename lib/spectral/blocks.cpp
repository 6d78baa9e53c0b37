#include "spectral/blocks.h"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "core/memory.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

double block_budget(int threads) {
  constexpr double kBytesPerThread = 200 * kMegabyte;
  return std::min(kBytesPerThread * threads, available_memory() / 2);
}

// A block's share of the one budget of all the runs in this process. It waits for room.
class BlockMemory {
 public:
  BlockMemory(double bytes, double budget) : bytes_(static_cast<Index>(bytes)) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock,
                [&] { return taken_ == 0 || static_cast<double>(taken_ + bytes_) <= budget; });
    taken_ += bytes_;
  }
  ~BlockMemory() {
    const std::scoped_lock lock(mutex_);
    taken_ -= bytes_;
    freed_.notify_all();
  }
  BlockMemory(const BlockMemory&) = delete;
  BlockMemory& operator=(const BlockMemory&) = delete;

 private:
  static inline std::mutex mutex_;
  static inline std::condition_variable freed_;
  static inline Index taken_ = 0;
  Index bytes_;
};

// Joins one output's blocks and writes them.
class BlockWriter {
 public:
  BlockWriter(AudioSink& sink, const AudioSource* original, Index channels)
      : sink_(sink), original_(original), channels_(channels) {}

  void add(const Block& block, Samples samples) { held_.emplace_back(block, std::move(samples)); }

  // Writes the next samples, which no block still to come may keep.
  void write(Interval range) {
    Samples output = original_ != nullptr ? original_->read(range.start, range.size())
                                          : Samples::Zero(range.size(), channels_);
    for (const auto& [block, samples] : held_) lay(block, samples, range, output);
    sink_.write(output);
  }

  // Frees what lies before sample `start`.
  void release(Index start) {
    std::erase_if(held_, [&](const auto& held) { return held.first.kept.end <= start; });
    for (auto& [block, samples] : held_) {
      const Interval left{start, block.kept.end};
      if (2 * left.size() > samples.rows()) continue;  // so that copying takes linear time
      samples = samples.middleRows(start - block.read.start, left.size()).eval();
      block.read = left;
    }
  }

 private:
  static void lay(const Block& block, const Samples& samples, Interval range, Samples& output) {
    const Interval faded = range.within({block.kept.start, block.kept.start + block.fade});
    const Interval copied = range.within({block.kept.start + block.fade, block.kept.end});
    for (Index column = 0; column < samples.cols(); ++column) {
      const auto from = samples.col(column);
      auto to = output.col(block.channel.value_or(column));
      for (Index n = faded.start; n < faded.end; ++n) {
        const double weight =
            static_cast<double>(n - block.kept.start + 1) / static_cast<double>(block.fade + 1);
        const double next = from[n - block.read.start];
        double& sample = to[n - range.start];
        if (sample != next) sample = std::lerp(sample, next, weight);
      }
      if (copied.empty()) continue;
      copied.shifted(-range.start).of(to) = copied.shifted(-block.read.start).of(from);
    }
  }

  AudioSink& sink_;
  const AudioSource* original_;
  Index channels_;
  std::vector<std::pair<Block, Samples>> held_;
};

// One call of run_blocks(). Work is counted in samples written.
class BlockRun {
 public:
  BlockRun(const BlockPlan& plan, const AudioSinks& sinks, const Progress& progress)
      : plan_(plan), progress_(progress), writers_(sinks.size()), total_work_(plan.shape.length) {
    for (std::size_t n = 0; n < sinks.size(); ++n) {
      if (sinks[n] == nullptr) continue;
      writers_[n].emplace(*sinks[n], plan.originals.empty() ? nullptr : plan.originals[n],
                          plan.shape.channels);
    }
    for (const Block& block : plan.blocks) total_work_ += work_of(block);
  }

  void run(const BlockJob& job) {
    write_up_to_block(0);
    // Block n uses slot n modulo their number, which block n - slots has left by then.
    const Index slots = blocks_at_once(plan_.bytes_per_block);
    std::vector<BlockResult> results(slots);
    Index next = 0;
    const auto take = [&](tbb::flow_control& flow) {
      if (next == std::ssize(plan_.blocks)) flow.stop();
      return next++;
    };
    const double budget = block_budget(std::max(thread_count(), tbb::info::default_concurrency()));
    const auto process = [&](Index index) {
      const BlockMemory memory(plan_.bytes_per_block, budget);
      results[index % slots] = result_of(job, index);
      return index;
    };
    const auto finish = [&](Index index) { join(index, std::move(results[index % slots])); };
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(slots,
                           tbb::make_filter<void, Index>(serial_in_order, take) &
                               tbb::make_filter<Index, Index>(parallel, process) &
                               tbb::make_filter<Index, void>(serial_in_order, finish),
                           context_);
  }

 private:
  static Index work_of(const Block& block) {
    constexpr Index kWorkPerSample = 100;
    return kWorkPerSample * block.read.size();
  }

  void advance(Index work) {
    if (context_.is_group_execution_cancelled()) throw Error("another block has failed");
    progress_(done_work_ += work, total_work_);
  }

  BlockResult result_of(const BlockJob& job, Index index) {
    const auto work = static_cast<double>(work_of(plan_.blocks[index]));
    std::atomic<Index> counted = 0;
    const Progress whole([&](double fraction) {
      const auto done = static_cast<Index>(fraction * work);
      advance(done - counted.exchange(done));
    });
    BlockResult result;
    // As a task of the pool, the job has subnormals flushed and its last report made for it.
    parallel_for(1, whole, [&](Index, const Progress& own) { result = job(index, own); });
    return result;
  }

  void join(Index index, BlockResult result) {
    if (result.gather) result.gather();
    for (std::size_t n = 0; n < writers_.size(); ++n) {
      if (writers_[n]) writers_[n]->add(plan_.blocks[index], std::move(result.outputs[n]));
    }
    write_up_to_block(index + 1);
  }

  void write_up_to_block(Index index) {
    constexpr Index kSamplesPerWrite = 1 << 15;
    const Index end =
        index < std::ssize(plan_.blocks) ? plan_.blocks[index].kept.start : plan_.shape.length;
    // Not the pool's loop: it flushes subnormals, and untouched samples must keep every bit.
    const auto write = [&](std::size_t n) {
      for (Index start = written_; start < end; start += kSamplesPerWrite) {
        const Interval range{start, std::min(start + kSamplesPerWrite, end)};
        if (writers_[n]) writers_[n]->write(range);
        advance(n == 0 ? range.size() : 0);
      }
      if (writers_[n]) writers_[n]->release(end);
    };
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(std::size_t{0}, writers_.size(), write, context);
    });
    written_ = end;
  }

  const BlockPlan& plan_;
  const Progress& progress_;
  std::vector<std::optional<BlockWriter>> writers_;
  Index written_ = 0;
  Index total_work_;
  std::atomic<Index> done_work_ = 0;
  tbb::task_group_context context_{tbb::task_group_context::isolated};
};

}  // namespace

Index blocks_at_once(double bytes_per_block) {
  // More blocks than threads let quick ones wait, finished, for a slow one before them.
  constexpr double kBlocksPerThread = 4;
  const int threads = thread_count();
  const double budget = block_budget(threads);
  return static_cast<Index>(
      std::clamp(budget / std::max(bytes_per_block, 1.0), 1.0, kBlocksPerThread * threads));
}

void run_blocks(const BlockPlan& plan, const BlockJob& job, const AudioSinks& sinks,
                const Progress& progress) {
  tbb::this_task_arena::isolate([&] { BlockRun(plan, sinks, progress).run(job); });
}

}  // namespace stemfill
