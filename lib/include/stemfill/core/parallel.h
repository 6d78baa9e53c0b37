#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "stemfill/core/progress.h"

namespace stemfill {

/// Runs `task(0)` ... `task(count - 1)` on the thread pool, with subnormal numbers flushed to zero.
///
/// Calls may nest, and a thread that waits for an inner loop starts no task of an outer one, so
/// memory follows the thread count. The first exception is rethrown. For the same bytes on any
/// number of threads, let the data alone decide how work is cut, and add partial sums in order.
void parallel_for(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& task);

/// The same for jobs of equal size that report their own progress; `progress` hears the mean.
void parallel_for(std::ptrdiff_t count, const Progress& progress,
                  const std::function<void(std::ptrdiff_t, const Progress&)>& task);

/// Runs `task(first, size)` over 0 ... count - 1 in pieces of `grain`; the last may be shorter.
void parallel_chunks(std::ptrdiff_t count, std::ptrdiff_t grain,
                     const std::function<void(std::ptrdiff_t, std::ptrdiff_t)>& task);

/// Runs `job` on at most `threads` threads; unset means every core.
void with_threads(std::optional<int> threads, const std::function<void()>& job);

/// How many threads parallel_for() may use here.
int thread_count();

/// Ends the pool's threads; the next job starts new ones. Call it before fork(), or the child
/// counts on threads that it lacks, and runs on one. It declines while another thread that has run
/// a job is alive.
bool stop_threads();

}  // namespace stemfill
