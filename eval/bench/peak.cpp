// Prints the single-precision multiply-adds per second of as many threads as the argument says.
// The benchmark compiles it for the machine that it runs on.

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;

// Enough independent sums to hide the latency, and few enough to stay in registers.
constexpr int kSums = 14;
constexpr long kSteps = 30'000'000;
constexpr int kTrials = 8;

void multiply_add() {
  volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  std::array<Vector, kSums> sums{};
  for (Vector& sum : sums) sum += opaque;
  for (long step = 0; step < kSteps; ++step) {
#pragma GCC unroll kSums
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  for (int lane = 0; lane < kLanes; ++lane) opaque = total[lane];
}

}  // namespace

int main(int count, char** words) {
  using Clock = std::chrono::steady_clock;
  const int threads = count > 1 ? std::stoi(words[1]) : 1;
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto start = Clock::now();
    std::vector<std::jthread> team(threads);
    for (std::jthread& member : team) member = std::jthread(multiply_add);
    team.clear();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  std::cout << static_cast<double>(kSteps * kSums * kLanes * threads) / best.count() << '\n';
}
