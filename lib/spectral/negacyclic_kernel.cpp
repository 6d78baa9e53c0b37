#include "spectral/negacyclic_kernel.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spectral/negacyclic_kernel.cpp"
#include <hwy/foreach_target.h>

#include "spectral/bin_group-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

enum class Way : bool { kSplit, kJoin };

// Joining doubles the values.
template <Way Direction>
HWY_INLINE void butterfly(Bins w, Bins& a, Bins& b) {
  if constexpr (Direction == Way::kSplit) {
    const Bins sum = multiply_add(w, b, a);
    const auto two = hn::Set(kBinTag, 2);
    b = {hn::MulSub(two, a.real, sum.real), hn::MulSub(two, a.imag, sum.imag)};
    a = sum;
  } else {
    const Bins difference = a - b;
    a = a + b;
    b = times_conjugate(difference, w);
  }
}

// The subtree below `Node` on `Size` coefficients in registers. `root_of(node)` gives each w.
template <Way Direction, Index Size, Index Node = 1>
HWY_INLINE void butterflies(Bins* values, const auto& root_of) {
  if constexpr (Size > 1) {
    const auto own = [&]() HWY_ATTR {
      const Bins w = root_of(Node);
      HWY_UNROLL(4)
      for (Index n = 0; n < Size / 2; ++n) butterfly<Direction>(w, values[n], values[n + Size / 2]);
    };
    if (Direction == Way::kSplit) own();
    butterflies<Direction, Size / 2, 2 * Node>(values, root_of);
    butterflies<Direction, Size / 2, 2 * Node + 1>(values + Size / 2, root_of);
    if (Direction == Way::kJoin) own();
  }
}

// One or two levels of the tree, from the level that has so many `nodes` down.
template <Way Direction, Index Radix>
void pass(SplitTree tree, Index nodes, const double* from, double* to) {
  const Index step = tree.bins / nodes / Radix;
  for (Index node = nodes, at = 0; node < 2 * nodes; ++node, at += (Radix - 1) * step) {
    Bins roots[Radix];
    HWY_UNROLL(4)
    for (Index n = 1; n < Radix; ++n) {
      const std::complex<double> w = tree.roots[n == 1 ? node : 2 * node + n - 2];
      roots[n] = {hn::Set(kBinTag, w.real()), hn::Set(kBinTag, w.imag())};
    }
    for (const Index end = at + step; at < end; at += kBinLanes) {
      Bins values[Radix];
      HWY_UNROLL(4)
      for (Index n = 0; n < Radix; ++n)
        values[n] = load_bins(from, from + tree.bins, at + n * step);
      butterflies<Direction, Radix>(values, [&](Index n) HWY_ATTR { return roots[n]; });
      HWY_UNROLL(4)
      for (Index n = 0; n < Radix; ++n) store_bins(values[n], to, to + tree.bins, at + n * step);
    }
  }
}

// Each round moves the values in even places before those in odd ones, and so rotates the bits of
// their indices. Three rounds give each lane a twig, and log2(lanes) more undo that.
template <int Rounds>
HWY_INLINE void unzip([[maybe_unused]] Bins* values) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (Rounds > 0) {
    Bins turned[kTwigSize];
    HWY_UNROLL(4)
    for (Index n = 0; n < kTwigSize / 2; ++n) {
      const Bins low = values[2 * n];
      const Bins high = values[2 * n + 1];
      turned[n] = {hn::ConcatEven(kBinTag, high.real, low.real),
                   hn::ConcatEven(kBinTag, high.imag, low.imag)};
      turned[n + kTwigSize / 2] = {hn::ConcatOdd(kBinTag, high.real, low.real),
                                   hn::ConcatOdd(kBinTag, high.imag, low.imag)};
    }
    HWY_UNROLL(8)
    for (Index n = 0; n < kTwigSize; ++n) values[n] = turned[n];
    unzip<Rounds - 1>(values);
  }
#endif
}

// Of the twigs from `twig` on. Their bins fill kTwigSize groups, in the lanes that they have here.
template <Way Direction>
HWY_INLINE void twig_butterflies(const SplitTree& tree, Index twig, Bins* values) {
  const BinGroup* roots = tree.twig_roots + twig / BinGroup::kSize * (kTwigSize - 1);
  butterflies<Direction, kTwigSize>(
      values, [&](Index n) HWY_ATTR { return load_bins(roots[n - 1], twig % BinGroup::kSize); });
}

}  // namespace

void split_lanes(SplitTree tree, const double* signal, double* work, BinGroup* bins) {
  const Index twigs = tree.bins / kTwigSize;
  Index nodes = 1;
  for (; 4 * nodes <= twigs; nodes *= 4) {
    pass<Way::kSplit, 4>(tree, nodes, nodes == 1 ? signal : work, work);
  }
  if (nodes < twigs) pass<Way::kSplit, 2>(tree, nodes, work, work);

  for (Index twig = 0; twig < twigs; twig += kBinLanes) {
    const Index lane = twig % BinGroup::kSize;
    Bins values[kTwigSize];
    HWY_UNROLL(8)
    for (Index n = 0; n < kTwigSize; ++n) {
      values[n] = load_bins(work, work + tree.bins, twig * kTwigSize + n * kBinLanes);
    }
    unzip<3>(values);
    twig_butterflies<Way::kSplit>(tree, twig, values);
    HWY_UNROLL(8)
    for (Index n = 0; n < kTwigSize; ++n) store_bins(values[n], bins[twig - lane + n], lane);
  }
}

void join_lanes(SplitTree tree, const BinGroup* bins, double* signal) {
  const Index twigs = tree.bins / kTwigSize;
  const auto scale = hn::Set(kBinTag, 1 / static_cast<double>(tree.bins));
  for (Index twig = 0; twig < twigs; twig += kBinLanes) {
    const Index lane = twig % BinGroup::kSize;
    Bins values[kTwigSize];
    HWY_UNROLL(8)
    for (Index n = 0; n < kTwigSize; ++n)
      values[n] = load_bins(bins[twig - lane + n], lane) * scale;
    twig_butterflies<Way::kJoin>(tree, twig, values);
    unzip<std::countr_zero(std::size_t{kBinLanes})>(values);
    HWY_UNROLL(8)
    for (Index n = 0; n < kTwigSize; ++n) {
      store_bins(values[n], signal, signal + tree.bins, twig * kTwigSize + n * kBinLanes);
    }
  }

  Index nodes = twigs;
  for (; nodes >= 4; nodes /= 4) pass<Way::kJoin, 4>(tree, nodes / 4, signal, signal);
  if (nodes > 1) pass<Way::kJoin, 2>(tree, 1, signal, signal);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(split_lanes);
HWY_EXPORT(join_lanes);

void split_signal(const SplitTree& tree, const double* signal, double* work, BinGroup* bins) {
  HWY_DYNAMIC_DISPATCH(split_lanes)(tree, signal, work, bins);
}

void join_bins(const SplitTree& tree, const BinGroup* bins, double* signal) {
  HWY_DYNAMIC_DISPATCH(join_lanes)(tree, bins, signal);
}

}  // namespace stemfill
#endif
