#include "spatial/crosstalk_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/crosstalk_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>

#include "factor/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// What is left of a microphone under the present filters.
class CrosstalkResidual {
  using Tag = hn::ScalableTag<float>;
  using Vec = hn::Vec<Tag>;
  using Value = ComplexVec<Tag>;
  static constexpr Tag kTag{};
  static constexpr Index kTaps = kCrosstalkLags.size();
  static constexpr Index kPad = std::ranges::max(kCrosstalkLags);

 public:
  explicit CrosstalkResidual(const CrosstalkPanel& panel)
      : panel_(panel),
        frames_(panel.frames),
        storage_(hwy::AllocateAligned<float>((5 * frames_ + 4 * kPad) * kLanes)),
        residual_(reinterpret_cast<Value*>(storage_.get())),
        other_(residual_ + frames_ + kPad),
        precisions_(reinterpret_cast<Vec*>(other_ + frames_ + kPad)) {
    std::fill_n(other_ - kPad, kPad, zero());
    std::fill_n(other_ + frames_, kPad, zero());
    for (Index t = 0; t < frames_; ++t) residual_[t] = load_complex(kTag, panel.heard + t * kLanes);
    for (Index k = 0; k < std::ssize(panel.others); ++k) {
      load(k);
      filter(k, [residual = residual_](Index t, Value leak)
                    HWY_ATTR { residual[t] = residual[t] - leak; });
    }
  }

  void fit(const CrosstalkFit& fit) {
    for (Index t = 0; t < frames_; ++t) {
      precisions_[t] = hn::LoadU(kTag, fit.precisions + t * panel_.stride);
    }
    for (Index k = 0; k < std::ssize(panel_.others); ++k) {
      load(k);
      for (Index tap = 0; tap < kTaps; ++tap) {
        fit_tap(other_ - kCrosstalkLags[tap], column(k, tap), fit);
      }
      if (fit.scores == nullptr) continue;
      filter(k, [&](Index t, Value leak) HWY_ATTR {
        const auto total = [&](Vec terms)
                               HWY_ATTR { return sum_of_lanes(kTag, terms * precisions_[t]); };
        fit.scores[k * frames_ + t] = total(along(leak, residual_[t]));
        fit.energies[k * frames_ + t] = total(along(leak, leak));
      });
    }
  }

  void store(std::complex<float>* values) const {
    for (Index t = 0; t < frames_; ++t) store_complex(residual_[t], values + t * kLanes);
  }

 private:
  static Value zero() { return {hn::Zero(kTag), hn::Zero(kTag)}; }
  [[nodiscard]] Index column(Index k, Index tap) const { return (k * kTaps + tap) * panel_.stride; }

  void load(Index k) {
    const std::complex<float>* values = panel_.others[k];
    const float* gains = panel_.gains + k * frames_;
    Value* other = other_;
    for (Index t = 0, end = frames_; t < end; ++t) {
      other[t] = load_complex(kTag, values + t * kLanes) * hn::Set(kTag, gains[t]);
    }
  }

  // Gives `use` each frame of what leaks from microphone k, which is loaded.
  template <class Use>
  HWY_INLINE void filter(Index k, const Use& use) const {
    Value taps[kTaps];
    for (Index tap = 0; tap < kTaps; ++tap) {
      taps[tap] = load_complex(kTag, panel_.filters + column(k, tap));
    }
    const Value* other = other_;
    for (Index t = 0, end = frames_; t < end; ++t) {
      Value sum = zero();
#pragma GCC unroll 5
      for (Index tap = 0; tap < kTaps; ++tap) {
        sum = multiply_add(taps[tap], other[t - kCrosstalkLags[tap]], sum);
      }
      use(t, sum);
    }
  }

  // Frames overlap and notes last, so they say less than their count. How much less shows in the
  // scatter of the score between batches of frames. An estimate far beyond what that variance and
  // the prior allow is more likely a unison than a leak, and counts for less.
  void fit_tap(const Value* other, Index at, const CrosstalkFit& fit) {
    const Index frames = frames_;
    Value* residual = residual_;
    const Vec* precisions = precisions_;
    Value score = zero();
    Value score_by_energy = zero();
    Vec energy = hn::Set(kTag, 1e-15F);
    Vec squared_scores = hn::Zero(kTag);
    Vec squared_energies = hn::Zero(kTag);
    for (Index first = 0; first < frames; first += fit.batch) {
      Value own_score = zero();
      Vec own_energy = hn::Zero(kTag);
      for (Index t = first, end = std::min(first + fit.batch, frames); t < end; ++t) {
        const Value weighted = other[t] * precisions[t];
        own_score = own_score + times_conjugate(residual[t], weighted);
        own_energy += along(other[t], weighted);
      }
      score = score + own_score;
      energy += own_energy;
      score_by_energy = score_by_energy + own_score * own_energy;
      squared_scores += along(own_score, own_score);
      squared_energies += own_energy * own_energy;
    }
    const Vec one = hn::Set(kTag, 1);
    const Value slope = score * (one / energy);
    const Vec scatter = squared_scores - hn::Set(kTag, 2) * along(slope, score_by_energy) +
                        along(slope, slope) * squared_energies;
    const Value old = load_complex(kTag, panel_.filters + at);
    const Value estimate = old + slope;
    const Vec prior = hn::LoadU(kTag, fit.priors + at);
    const Vec variance = hn::Set(kTag, fit.overcount) * hn::Max(scatter / energy, one) / energy;
    const Vec surprise =
        along(estimate, estimate) / (hn::Set(kTag, fit.outlier) * (prior + variance));
    const Vec certainty = prior / (prior + variance * (one + surprise * surprise));
    const Value tap = estimate * certainty;
    hn::StoreU(certainty, kTag, fit.certainties + at);
    store_complex(tap, panel_.filters + at);
    const Value change = old - tap;
    for (Index t = 0; t < frames; ++t) residual[t] = multiply_add(change, other[t], residual[t]);
  }

  const CrosstalkPanel& panel_;
  Index frames_;
  hwy::AlignedFreeUniquePtr<float[]> storage_;
  Value* residual_;
  Value* other_;  // with zeros on both sides
  Vec* precisions_;
};

}  // namespace

void fit_crosstalk_lanes(const CrosstalkPanel& panel, const CrosstalkFit& fit) {
  CrosstalkResidual(panel).fit(fit);
}

void cancel_crosstalk_lanes(const CrosstalkPanel& panel, std::complex<float>* own) {
  CrosstalkResidual(panel).store(own);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(fit_crosstalk_lanes);
HWY_EXPORT(cancel_crosstalk_lanes);

void fit_crosstalk(const CrosstalkPanel& panel, const CrosstalkFit& fit) {
  HWY_DYNAMIC_DISPATCH(fit_crosstalk_lanes)(panel, fit);
}

void cancel_crosstalk(const CrosstalkPanel& panel, std::complex<float>* own) {
  HWY_DYNAMIC_DISPATCH(cancel_crosstalk_lanes)(panel, own);
}

}  // namespace stemfill
#endif
