#include "stemfill/core/parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "stemfill/core/error.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace stemfill {
namespace {

// Subnormals halve the speed of NMF on x86. The mode belongs to the thread, so each task sets it.
class FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | kFlushAndTreatAsZero); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  static constexpr unsigned kFlushAndTreatAsZero = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

void parallel_for(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& task) {
  const auto run = [&](std::ptrdiff_t index) {
    [[maybe_unused]] const FlushSubnormals mode;
    task(index);
  };
  if (count == 1) return run(0);
  tbb::this_task_arena::isolate([&] {
    // A loop bound to an outer one would return early, its work undone, when that one fails.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::ptrdiff_t{0}, count, run, tbb::simple_partitioner(), context);
  });
}

void parallel_for(std::ptrdiff_t count, const Progress& progress,
                  const std::function<void(std::ptrdiff_t, const Progress&)>& task) {
  std::mutex mutex;
  std::vector<double> fractions(count);
  double total = 0;
  parallel_for(count, [&](std::ptrdiff_t index) {
    const Progress own([&](double fraction) {
      std::unique_lock lock(mutex);
      const double advance = std::max(fraction - fractions[index], 0.0);
      fractions[index] += advance;
      const double done = total += advance;
      lock.unlock();
      progress(std::min(done / static_cast<double>(count), 1.0));
    });
    task(index, own);
    own(1);
  });
}

void parallel_chunks(std::ptrdiff_t count, std::ptrdiff_t grain,
                     const std::function<void(std::ptrdiff_t, std::ptrdiff_t)>& task) {
  parallel_for((count + grain - 1) / grain, [&](std::ptrdiff_t chunk) {
    task(chunk * grain, std::min(grain, count - chunk * grain));
  });
}

void with_threads(std::optional<int> threads, const std::function<void()>& job) {
  if (!threads) return job();
  require_range("`threads`", *threads, 1, 1024);
  // The allowance is shared with other jobs in the process, so it is only ever raised.
  std::optional<tbb::global_control> allowance;
  if (*threads > tbb::info::default_concurrency()) {
    allowance.emplace(tbb::global_control::max_allowed_parallelism, *threads);
  }
  tbb::task_arena(*threads).execute(job);
}

bool stop_threads() {
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  return tbb::finalize(scheduler, std::nothrow);
}

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace stemfill
