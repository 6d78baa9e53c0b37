#include "process.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace stemfill::app {
namespace {

// Each step of a job frees arrays that the next allocates again. Left to itself, glibc returns
// them to the system in between, and up to half of the time goes into page faults.
void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int kMebibyte = 1 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread allocates yet
  mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 128 * kMebibyte);
  mallopt(M_TOP_PAD, 16 * kMebibyte);
  // Each arena keeps a hoard of its own, but many threads in one wait for each other.
  mallopt(M_ARENA_MAX, std::max(2, static_cast<int>(std::thread::hardware_concurrency()) / 2));
  // NOLINTEND(concurrency-mt-unsafe)

  // The start of the heap gets huge pages. A short job would spend a third of its time on the
  // first faults of small ones.
  constexpr int kFirstBytes = 30 * kMebibyte;
  void* start = std::aligned_alloc(kMebibyte, kFirstBytes);
  if (start != nullptr) madvise(start, kFirstBytes, MADV_HUGEPAGE);
  std::free(start);
#endif
}

// A batch on many cores has more files open than the usual soft limit of 1,024.
void allow_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void prepare_process() {
  keep_freed_memory();
  allow_open_files();
  // These become write errors, after which partial files are removed.
  for (const int signal : {SIGXFSZ, SIGPIPE}) static_cast<void>(std::signal(signal, SIG_IGN));
}

}  // namespace stemfill::app
