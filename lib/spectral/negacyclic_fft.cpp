#include "spectral/negacyclic_fft.h"

#include <bit>
#include <map>
#include <mutex>
#include <numbers>
#include <vector>

namespace stemfill {
namespace {

// The w of each node of a SplitTree.
class SplitRoots {
 public:
  explicit SplitRoots(Index bins)
      : roots_(bins), twig_roots_(make_fft_buffer<BinGroup>(bins / BinGroup::kSize)) {
    // The first w² is i. A node's children have w² = w and w² = −w.
    std::vector<double> angles(bins, std::numbers::pi / 4);
    for (Index node = 1; node < bins; ++node) {
      if (node > 1) angles[node] = (angles[node / 2] + (node % 2 == 0 ? 0 : std::numbers::pi)) / 2;
      roots_[node] = std::polar(1.0, angles[node]);
    }
    const Index twigs = bins / kTwigSize;
    for (Index twig = 0; twig < twigs; ++twig) {
      BinGroup* groups = twig_roots_.get() + twig / BinGroup::kSize * (kTwigSize - 1);
      for (std::size_t node = 1; node < kTwigSize; ++node) {
        const std::complex<double> w = roots_[(twigs + twig - 1) * std::bit_floor(node) + node];
        groups[node - 1].real[twig % BinGroup::kSize] = w.real();
        groups[node - 1].imag[twig % BinGroup::kSize] = w.imag();
      }
    }
  }

  [[nodiscard]] SplitTree tree() const {
    return {std::ssize(roots_), roots_.data(), twig_roots_.get()};
  }

 private:
  std::vector<std::complex<double>> roots_;
  FftBuffer<BinGroup> twig_roots_;
};

SplitTree cached_tree(Index bins) {
  static std::mutex mutex;
  static auto& cache = *new std::map<Index, SplitRoots>;  // a job may outlive static destructors
  const std::scoped_lock lock(mutex);
  return cache.try_emplace(bins, bins).first->second.tree();
}

}  // namespace

NegacyclicFft::NegacyclicFft(Index size)
    : tree_(cached_tree(size / 2)), time_(make_fft_buffer<double>(size)) {}

}  // namespace stemfill
