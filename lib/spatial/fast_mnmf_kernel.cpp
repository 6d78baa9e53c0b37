#include "spatial/fast_mnmf_kernel.h"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spatial/fast_mnmf_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>

#include "factor/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

// The terms of one panel, frame by frame. They fit the second-level cache.
class PanelTerms {
  using Tag = hn::ScalableTag<float>;
  using Vec = hn::Vec<Tag>;
  using Value = ComplexVec<Tag>;
  static constexpr Tag kTag{};

 public:
  explicit PanelTerms(const FastMnmfPanel& panel)
      : panel_(panel),
        frames_(panel.frames),
        channels_(panel.channels),
        length_(frames_ + channels_),
        storage_(
            hwy::AllocateAligned<float>((4 * channels_ + panel.sources + 2) * length_ * kLanes)),
        outputs_(reinterpret_cast<Value*>(storage_.get())),
        precisions_(reinterpret_cast<Vec*>(outputs_ + channels_ * length_)),
        ratios_(precisions_ + channels_ * length_),
        powers_(ratios_ + channels_ * length_),
        above_(powers_ + panel.sources * length_),
        below_(above_ + length_) {
    diagonalise();
    set_variances();
  }

  // Iterative source steering (Scheibler and Ono 2020): Q <- Q - v q_k for each row k in turn, with
  // the v of least cost. It needs no inverse, and so suffers nothing from nearly equal channels.
  void update_diagonaliser() {
    Vec* weights = precisions_;
    if (panel_.degrees_of_freedom > 0) {
      set_ratios();
      weights = ratios_;
      for (Index m = 0; m < channels_; ++m) {
        for (Index t = 0; t < frames_; ++t) row(weights, m)[t] = above_[t] * row(precisions_, m)[t];
      }
    }
    for (Index m = 0; m < channels_; ++m) {
      Vec total = hn::Zero(kTag);
      for (Index t = 0; t < frames_; ++t) total += row(weights, m)[t];
      std::fill_n(row(weights, m) + frames_, channels_, total * hn::Set(kTag, panel_.noise));
    }
    for (Index k = 0; k < channels_; ++k) {
      for (Index m = 0; m < channels_; ++m) {
        if (m != k) decorrelate(row(outputs_, m), row(outputs_, k), row(weights, m));
      }
      normalise(row(outputs_, k), row(weights, k));
    }
    for (Index m = 0; m < channels_; ++m) {
      for (Index j = 0; j < channels_; ++j) {
        store_complex(row(outputs_, m)[frames_ + j], entry(panel_.diagonaliser, m, j));
      }
    }
  }

  void update_bases() {
    set_ratios();
    for (Index n = 0; n < panel_.sources; ++n) {
      set_parts(n);
      const auto sums = hwy::AllocateAligned<float>(panel_.rank * kLanes);
      const Strided activations{activations_of(n), panel_.rank, 1};
      multiply_panel<1>(floats(above_), frames_, activations, panel_.rank,
                        [&](Vec sum, Index at) HWY_ATTR { hn::Store(sum, kTag, &sums[at]); });
      multiply_panel<1>(
          floats(below_), frames_, activations, panel_.rank, [&](Vec sum, Index at) HWY_ATTR {
            float* basis = basis_of(n, at / kLanes);
            const Vec moved = hn::LoadU(kTag, basis) * hn::Sqrt(hn::Load(kTag, &sums[at]) / sum);
            hn::StoreU(hn::Max(moved, hn::Set(kTag, kFastMnmfFloor)), kTag, basis);
          });
    }
    set_variances();
  }

  // The lanes of the result run over the bases, so these are transposed.
  void add_activation_gradient(GradientParts parts) {
    set_ratios();
    for (Index n = 0; n < panel_.sources; ++n) {
      set_parts(n);
      for (Index first = 0; first < panel_.rank; first += kLanes) {
        HWY_ALIGN float transposed[kLanes * kLanes] = {};
        for (Index k = 0; k < std::min(kLanes, panel_.rank - first); ++k) {
          for (Index bin = 0; bin < kLanes; ++bin) {
            transposed[bin * kLanes + k] = panel_.weights[bin] * basis_of(n, first + k)[bin];
          }
        }
        for (const auto& [terms, part] :
             {std::pair(above_, &parts.numerator), std::pair(below_, &parts.denominator)}) {
          multiply_panel<1>(transposed, kLanes, {floats(terms), 1, kLanes}, frames_,
                            [sums = *part](Vec sum, Index at) HWY_ATTR {
                              hn::StoreU(sum + hn::LoadU(kTag, sums + at), kTag, sums + at);
                            });
          *part += frames_ * kLanes;
        }
      }
    }
  }

  void set_gain_gradient(GradientParts parts) {
    set_ratios();
    const Vec weights = hn::LoadU(kTag, panel_.weights);
    for (Index n = 0; n < panel_.sources; ++n) {
      for (Index m = 0; m < channels_; ++m) {
        Vec above = hn::Zero(kTag);
        Vec below = above;
        for (Index t = 0; t < frames_; ++t) {
          above = hn::MulAdd(row(powers_, n)[t], row(ratios_, m)[t], above);
          below = hn::MulAdd(row(powers_, n)[t], row(precisions_, m)[t], below);
        }
        hn::StoreU(weights * above, kTag, entry(parts.numerator, n, m));
        hn::StoreU(weights * below, kTag, entry(parts.denominator, n, m));
      }
    }
  }

  double cost() {
    set_ratios();
    const Vec weights = hn::LoadU(kTag, panel_.weights);
    const float half = panel_.degrees_of_freedom / 2;
    double total = 0;
    for (Index t = 0; t < frames_; ++t) {
      Vec sum = below_[t];
      if (half > 0) {
        sum = hn::Set(kTag, static_cast<float>(channels_) + half) *
              hn::Log1p(kTag, sum / hn::Set(kTag, half));
      }
      for (Index m = 0; m < channels_; ++m) sum -= hn::Log(kTag, row(precisions_, m)[t]);
      total += sum_of_lanes(kTag, weights * sum);
    }
    return total;
  }

  void filter(const float* wanted, const std::complex<float>* remixing, Index count,
              std::complex<float>* const* images) {
    for (Index m = 0; m < channels_; ++m) {
      combine(powers_, panel_.sources, entry(wanted, 0, m), channels_ * panel_.stride,
              [to = above_](Vec variance, Index t) HWY_ATTR { to[t] = variance; });
      for (Index t = 0; t < frames_; ++t) {
        Value& output = row(outputs_, m)[t];
        output = output * (above_[t] * row(precisions_, m)[t]);
      }
    }
    for (Index image = 0; image < count; ++image) {
      for (Index t = 0; t < frames_; ++t) {
        Value sum{hn::Zero(kTag), hn::Zero(kTag)};
        for (Index m = 0; m < channels_; ++m) {
          sum =
              multiply_add(load_complex(kTag, entry(remixing, image, m)), row(outputs_, m)[t], sum);
        }
        store_complex(sum, images[image] + t * panel_.stride);
      }
    }
  }

 private:
  template <class Term>
  HWY_INLINE Term* row(Term* terms, Index index) const {
    return terms + index * length_;
  }
  template <class Entry>
  HWY_INLINE Entry* entry(Entry* matrix, Index first, Index second) const {
    return matrix + (first * channels_ + second) * panel_.stride;
  }
  [[nodiscard]] float* basis_of(Index source, Index k) const {
    return panel_.bases + (source * panel_.rank + k) * panel_.stride;
  }
  [[nodiscard]] const float* activations_of(Index source) const {
    return panel_.activations + source * panel_.rank * frames_;
  }
  static float* floats(Vec* terms) { return reinterpret_cast<float*>(terms); }

  // Each output is followed by its row of Q, which is what it makes of white noise.
  void diagonalise() {
    for (Index m = 0; m < channels_; ++m) {
      for (Index j = 0; j < channels_; ++j) {
        row(outputs_, m)[frames_ + j] = load_complex(kTag, entry(panel_.diagonaliser, m, j));
      }
    }
    const Index frames = frames_;
    const Index length = length_;
    const Index count = channels_;
    const std::complex<float>* heard = panel_.mixture;
    Value* outputs = outputs_;
    Value mixture[kMaxMicrophones];
    for (Index t = 0; t < frames; ++t) {
#pragma GCC unroll 4
      for (Index j = 0; j < count; ++j) {
        mixture[j] = load_complex(kTag, heard + (j * frames + t) * kLanes);
      }
#pragma GCC unroll 4
      for (Index m = 0; m < count; ++m) {
        Value* output = outputs + m * length;
        Value sum{hn::Zero(kTag), hn::Zero(kTag)};
#pragma GCC unroll 4
        for (Index j = 0; j < count; ++j) sum = multiply_add(output[frames + j], mixture[j], sum);
        output[t] = sum;
      }
    }
  }

  void set_variances() {
    const auto bases = hwy::AllocateAligned<float>(panel_.rank * kLanes);
    for (Index n = 0; n < panel_.sources; ++n) {
      for (Index k = 0; k < panel_.rank; ++k)
        std::copy_n(basis_of(n, k), kLanes, &bases[k * kLanes]);
      multiply_panel<1>(bases.get(), panel_.rank, {activations_of(n), 1, panel_.rank}, frames_,
                        [powers = floats(row(powers_, n))](Vec power, Index at)
                            HWY_ATTR { hn::Store(power, kTag, powers + at); });
    }
    for (Index m = 0; m < channels_; ++m) {
      combine(powers_, panel_.sources, entry(panel_.gains, 0, m), channels_ * panel_.stride,
              [precisions = row(precisions_, m)](Vec variance, Index t)
                  HWY_ATTR { precisions[t] = hn::Set(kTag, 1) / variance; });
    }
  }

  // Sets the ratios. It leaves pi in `above_`, and the sum of p / y in `below_`.
  void set_ratios() {
    const Index frames = frames_;
    const Index length = length_;
    const Index count = channels_;
    const Value* outputs = outputs_;
    const Vec* precisions = precisions_;
    Vec* all_ratios = ratios_;
    Vec* slopes = above_;
    Vec* sums = below_;
    Vec noises[kMaxMicrophones];
    Vec ratios[kMaxMicrophones];
    for (Index m = 0; m < count; ++m) {
      const Value* output = row(outputs_, m);
      noises[m] = hn::Zero(kTag);
      for (Index j = frames; j < length; ++j) noises[m] += along(output[j], output[j]);
      noises[m] *= hn::Set(kTag, panel_.noise);
    }
    const float half = panel_.degrees_of_freedom / 2;
    for (Index t = 0; t < frames; ++t) {
      Vec sum = hn::Zero(kTag);
#pragma GCC unroll 4
      for (Index m = 0; m < count; ++m) {
        const Index at = m * length + t;
        const Vec ratio = (along(outputs[at], outputs[at]) + noises[m]) * precisions[at];
        sum += ratio;
        ratios[m] = ratio * precisions[at];
      }
      const Vec slope =
          half > 0 ? hn::Set(kTag, static_cast<float>(count) + half) / (hn::Set(kTag, half) + sum)
                   : hn::Set(kTag, 1);
      sums[t] = sum;
      slopes[t] = slope;
#pragma GCC unroll 4
      for (Index m = 0; m < count; ++m) all_ratios[m * length + t] = ratios[m] * slope;
    }
  }

  // The two parts of the gradient by a source's power.
  void set_parts(Index source) {
    for (const auto& [terms, sums] : {std::pair(ratios_, above_), std::pair(precisions_, below_)}) {
      combine(terms, channels_, entry(panel_.gains, source, 0), panel_.stride,
              [to = sums](Vec sum, Index t) HWY_ATTR { to[t] = sum; });
    }
  }

  // Gives `finish` the sum of `count` rows of terms, each times its gain, for each frame.
  template <class Finish>
  HWY_INLINE void combine(const Vec* terms, Index count, const float* gains, Index stride,
                          const Finish& finish) const {
    constexpr Index kRun = 4;
    const Index frames = frames_;
    const Index length = length_;
    for (Index next = 0; next < frames; next += kRun) {
      const Index first = std::min(next, frames - kRun);
      Vec sums[kRun];
#pragma GCC unroll 4
      for (Vec& sum : sums) sum = hn::Zero(kTag);
      for (Index n = 0; n < count; ++n) {
        const Vec gain = hn::LoadU(kTag, gains + n * stride);
#pragma GCC unroll 4
        for (Index t = 0; t < kRun; ++t) {
          sums[t] = hn::MulAdd(gain, terms[n * length + first + t], sums[t]);
        }
      }
#pragma GCC unroll 4
      for (Index t = 0; t < kRun; ++t) finish(sums[t], first + t);
    }
  }

  // Takes from `output` what `other` predicts of it, by weighted least squares.
  void decorrelate(Value* output, const Value* other, const Vec* weights) const {
    const Index length = length_;
    Value product{hn::Zero(kTag), hn::Zero(kTag)};
    Vec energy = hn::Zero(kTag);
    for (Index t = 0; t < length; ++t) {
      const Value weighted = other[t] * weights[t];
      product = product + times_conjugate(output[t], weighted);
      energy += along(other[t], weighted);
    }
    const Value step = product * (hn::Set(kTag, -1) / energy);
    for (Index t = 0; t < length; ++t) output[t] = multiply_add(step, other[t], output[t]);
  }

  void normalise(Value* output, const Vec* weights) const {
    const Index length = length_;
    Vec energy = hn::Zero(kTag);
    for (Index t = 0; t < length; ++t) {
      energy = hn::MulAdd(along(output[t], output[t]), weights[t], energy);
    }
    const Vec scale = hn::Sqrt(hn::Set(kTag, static_cast<float>(frames_)) / energy);
    for (Index t = 0; t < length; ++t) output[t] = output[t] * scale;
  }

  const FastMnmfPanel& panel_;
  Index frames_;
  Index channels_;
  Index length_;  // of a row of terms
  hwy::AlignedFreeUniquePtr<float[]> storage_;
  Value* outputs_;   // Q x
  Vec* precisions_;  // 1 / y
  Vec* ratios_;      // pi p / y^2
  Vec* powers_;      // lambda
  Vec* above_;
  Vec* below_;
};

}  // namespace

Index fast_mnmf_width_lanes() { return kLanes; }

void update_panel_lanes(const FastMnmfPanel& panel, bool updates_diagonaliser, bool updates_bases,
                        GradientParts of_activations) {
  PanelTerms terms(panel);
  if (updates_diagonaliser) terms.update_diagonaliser();
  if (updates_bases) terms.update_bases();
  terms.add_activation_gradient(of_activations);
}

void gain_gradient_lanes(const FastMnmfPanel& panel, GradientParts of_gains) {
  PanelTerms(panel).set_gain_gradient(of_gains);
}

double panel_cost_lanes(const FastMnmfPanel& panel) { return PanelTerms(panel).cost(); }

void filter_panel_lanes(const FastMnmfPanel& panel, const float* wanted,
                        const std::complex<float>* remixing, Index count,
                        std::complex<float>* const* images) {
  PanelTerms(panel).filter(wanted, remixing, count, images);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(fast_mnmf_width_lanes);
HWY_EXPORT(update_panel_lanes);
HWY_EXPORT(gain_gradient_lanes);
HWY_EXPORT(panel_cost_lanes);
HWY_EXPORT(filter_panel_lanes);

std::ptrdiff_t fast_mnmf_panel_width() { return HWY_DYNAMIC_DISPATCH(fast_mnmf_width_lanes)(); }

void update_panel(const FastMnmfPanel& panel, bool updates_diagonaliser, bool updates_bases,
                  GradientParts of_activations) {
  HWY_DYNAMIC_DISPATCH(update_panel_lanes)
  (panel, updates_diagonaliser, updates_bases, of_activations);
}

void gain_gradient(const FastMnmfPanel& panel, GradientParts of_gains) {
  HWY_DYNAMIC_DISPATCH(gain_gradient_lanes)(panel, of_gains);
}

double panel_cost(const FastMnmfPanel& panel) {
  return HWY_DYNAMIC_DISPATCH(panel_cost_lanes)(panel);
}

void filter_panel(const FastMnmfPanel& panel, const float* wanted,
                  const std::complex<float>* remixing, std::ptrdiff_t count,
                  std::complex<float>* const* images) {
  HWY_DYNAMIC_DISPATCH(filter_panel_lanes)(panel, wanted, remixing, count, images);
}

}  // namespace stemfill
#endif
