#include "spectral/blocks.h"

#include <atomic>
#include <cstring>
#include <numeric>
#include <thread>

#include "core/memory.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

bool same_bits(const Samples& a, const Samples& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

Samples output_of(const BlockPlan& plan, const BlockJob& job, const Progress& progress = {}) {
  MemorySink sink(plan.shape);
  run_blocks(plan, job, {&sink}, progress);
  return sink.take();
}

// Fills each block with its number.
BlockJob numbering(const BlockPlan& plan) {
  return [&](Index index, const Progress&) -> BlockResult {
    return {{Samples::Constant(plan.blocks[index].read.size(), 1, static_cast<double>(index))}};
  };
}

TEST_CASE("blocks that change nothing give back every bit, at any length") {
  for (const Index length : {1, 95, 96, 97, 400, 401, 1234, 70001}) {
    Samples audio = noise(length, 2, 1) / 3;
    audio.col(1).head(length / 2) = -0.0;
    const MemorySource source(audio, 8000);
    for (const auto& blocks : {cross_faded_blocks(length, 400, 32, 16),
                               seamless_blocks(length, 25, {Window::kHann, 64, 16})}) {
      const auto copy = [&](Index index, const Progress&) -> BlockResult {
        return {{source.read(blocks[index].read.start, blocks[index].read.size())}};
      };
      CHECK(same_bits(output_of({source.shape(), blocks}, copy), audio));
    }
  }
}

TEST_CASE("neighbouring blocks cross-fade linearly between their margins") {
  const BlockPlan plan{{8000, 1, 104}, cross_faded_blocks(104, 58, 4, 2)};
  REQUIRE(plan.blocks.size() == 2);
  CHECK(plan.blocks[1].read == Interval{46, 104});
  Samples expected = Samples::Ones(104, 1);
  expected.topRows(50) = 0;
  expected.middleRows(50, 4) << 0.2, 0.4, 0.6, 0.8;
  CHECK((output_of(plan, numbering(plan)) - expected).abs().maxCoeff() < 1e-15);
}

TEST_CASE("blocks of one channel leave the rest of the original alone") {
  Samples audio = noise(100000, 2, 2);
  audio(99000, 0) = 1e-310;  // subnormal
  const MemorySource source(audio, 8000);
  const BlockPlan plan{.shape = source.shape(),
                       .blocks = {{{0, 90000}, {10, 80000}, 0, 1},
                                  {{10, 50}, {20, 30}, 0, 0},
                                  {{60000, 61000}, {60100, 60200}, 0, 0}},
                       .originals = {&source}};
  audio.col(1).segment(10, 79990) = 0;
  audio.col(0).segment(20, 10) = 1;
  audio.col(0).segment(60100, 100) = 2;
  CHECK(same_bits(output_of(plan, numbering(plan)), audio));
}

TEST_CASE("the kept frames of seamless blocks are those of the whole recording") {
  for (const Index length : {800, 801, 815, 1000}) {
    const StftSettings grid{Window::kHann, 64, 16, -5};
    const Signal signal = noise(length, 1, 3).cast<float>();
    const Spectrogram whole = Stft(grid, length).forward(signal);
    Index done = 0;
    for (const Block& block : seamless_blocks(length, 10, grid)) {
      const Interval frames = kept_frames(block, grid);
      const Spectrogram own = Stft(grid, block.read.size()).forward(block.read.of(signal));
      CHECK((own.middleCols(frames.start, frames.size()) == whole.middleCols(done, frames.size()))
                .all());
      done += frames.size();
    }
    CHECK(done == whole.cols());
  }
}

TEST_CASE("blocks are gathered in order and within the memory budget, on any thread count") {
  const BlockPlan plan{{8000, 1, 20000}, cross_faded_blocks(20000, 200, 8, 4), 300 * kMegabyte};
  std::vector<Index> expected(plan.blocks.size());
  std::iota(expected.begin(), expected.end(), 0);
  const Samples usual = output_of(plan, numbering(plan));
  for (const int threads : {1, 2, 5}) {
    std::vector<Index> order;
    std::atomic<int> held = 0;
    std::atomic<bool> is_over_budget = false;
    const auto job = [&](Index index, const Progress& own) {
      if (++held > std::max(200 * threads / 300, 1)) is_over_budget = true;
      std::ignore = noise(index % 3 == 0 ? 5000 : 1, 1, 0);  // so that some overtake others
      BlockResult result = numbering(plan)(index, own);
      result.gather = [&, index] {
        order.push_back(index);
        --held;
      };
      return result;
    };
    with_threads(threads, [&] { CHECK(same_bits(output_of(plan, job), usual)); });
    CHECK(order == expected);
    CHECK_FALSE(is_over_budget.load());
  }
  with_threads(2, [] { CHECK(blocks_at_once(100 * kMegabyte) == 4); });
  with_threads(64, [] { CHECK(blocks_at_once(available_memory() / 3) == 1); });
}

TEST_CASE("the block driver reports progress, and stops when that throws, even while copying") {
  const MemorySource source(noise(200000, 1, 4), 8000);
  for (const auto& blocks : {cross_faded_blocks(200000, 9000, 8, 4), std::vector<Block>()}) {
    const BlockPlan plan{source.shape(), blocks, 0, {&source}};
    std::vector<double> heard;
    const Progress listen([&](double fraction) { heard.push_back(fraction); });
    with_threads(1, [&] { output_of(plan, numbering(plan), listen); });
    CHECK(std::ranges::is_sorted(heard));
    CHECK(heard.front() < 0.2);
    CHECK(heard.back() == 1);

    std::atomic<bool> has_ended = false;
    const Progress cancel([&](double fraction) {
      if (fraction == 1) has_ended = true;
      if (fraction > 0.3) throw Error("cancelled");
    });
    CHECK(error_of([&] { output_of(plan, numbering(plan), cancel); }) == "cancelled");
    CHECK_FALSE(has_ended.load());
  }
}

TEST_CASE("a level gives an RMS of 1 whatever the gain, and leaves silence alone") {
  const Waveform samples = noise(1000, 1, 5);
  const Signal usual = Level::of(samples).normalised(samples);
  CHECK(usual.square().mean() == doctest::Approx(1));
  for (const double gain : {0.7, 3e-200, 3e200}) {
    const Waveform scaled = gain * samples;
    CHECK((Level::of(scaled).normalised(scaled) - usual).abs().maxCoeff() < 1e-6);
    CHECK(snr(samples, Level::of(scaled).restored(usual) / gain) > 130);
  }
  const Waveform silence = Waveform::Zero(10);
  CHECK((Level::of(silence).normalised(silence) == 0).all());
}

TEST_CASE("runs side by side share one memory budget") {
  constexpr double kWholeBudget = 1e15;
  const BlockPlan plan{{8000, 1, 40}, {{{0, 20}, {0, 20}}, {{20, 40}, {20, 40}}}, kWholeBudget};
  std::atomic<int> under_way = 0;
  std::atomic<int> overlaps = 0;
  const auto job = [&](Index, const Progress&) {
    overlaps += under_way++;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    --under_way;
    return BlockResult{{Samples::Zero(20, 1)}};
  };
  with_threads(4, [&] { parallel_for(4, [&](Index) { run_blocks(plan, job, {nullptr}, {}); }); });
  CHECK(overlaps == 0);
}

}  // namespace
}  // namespace stemfill::test
