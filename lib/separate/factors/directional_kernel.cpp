#include "separate/factors/directional_kernel.h"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "separate/factors/directional_kernel.cpp"
#include <hwy/foreach_target.h>

#include "core/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stemfill::HWY_NAMESPACE {
namespace {

class DirectionalFrames {
 public:
  explicit DirectionalFrames(const DirectionalStep& step)
      : step_(step),
        rows_(step.rows),
        models_(rows_ * step.sources),
        nearness_(models_.size()),
        ratios_(models_.size()) {}

  void update(Index frame) {
    cells_ = step_.cells + 4 * frame * rows_;
    activations_ = step_.activations + frame * step_.sources * step_.rank;
    for (Index row = 0; row < rows_; row += kLanes) expect(frame, row);
    for (Index source = 0; source < step_.sources; ++source) {
      if (step_.basis_sums != nullptr) add_place(source);
      for (Index k = 0; k < step_.rank; ++k) maximise(source, source * step_.rank + k);
    }
  }

 private:
  using Tag = hn::CappedTag<float, kDirectionalPadding>;
  using Vec = hn::Vec<Tag>;
  static constexpr Index kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE Vec all(float value) { return hn::Set(Tag(), value); }
  static HWY_INLINE Vec load(const float* values) { return hn::LoadU(Tag(), values); }
  static HWY_INLINE void store(Vec values, float* to) { hn::StoreU(values, Tag(), to); }
  [[nodiscard]] HWY_INLINE Vec cell(Index part, Index row) const {
    return load(cells_ + part * rows_ + row);
  }

  HWY_INLINE void expect(Index frame, Index row) {
    constexpr float kSilence = 1e-15F;
    Vec prior = all(0);
    Vec joint = all(0);
    for (Index source = 0; source < step_.sources; ++source) {
      Vec model = all(kSilence);
      for (Index k = source * step_.rank; k < (source + 1) * step_.rank; ++k) {
        model = hn::MulAdd(load(step_.bases + k * rows_ + row), all(activations_[k]), model);
      }
      const float* r = step_.places + 3 * source;
      const Vec nearness = all(1) / (all(1) - all(r[0]) * cell(1, row) - all(r[1]) * cell(2, row) -
                                     all(r[2]) * cell(3, row));
      const Vec density = all(1 - r[0] * r[0] - r[1] * r[1] - r[2] * r[2]) * nearness * nearness;
      store(model, &models_[source * rows_ + row]);
      store(nearness, &nearness_[source * rows_ + row]);
      store(density, &ratios_[source * rows_ + row]);
      prior += model;
      joint = hn::MulAdd(model, density, joint);
    }
    if (step_.evidence != nullptr) store(joint / prior, step_.evidence + frame * rows_ + row);
    const Vec scale = cell(0, row) / joint;
    for (Index source = 0; source < step_.sources; ++source) {
      float* ratio = &ratios_[source * rows_ + row];
      store(scale * load(ratio), ratio);
    }
  }

  HWY_INLINE void add_place(Index source) {
    constexpr float kSilence = 1e-30F;
    Vec sums[4] = {all(0), all(0), all(0), all(0)};
    for (Index row = 0; row < rows_; row += kLanes) {
      const Index at = source * rows_ + row;
      const Vec weight = load(&ratios_[at]) * load(&models_[at]) * load(&nearness_[at]) /
                         hn::Sqrt(cell(0, row) + all(kSilence));
      sums[0] += weight;
      for (int part = 1; part < 4; ++part) {
        sums[part] = hn::MulAdd(weight, cell(part, row), sums[part]);
      }
    }
    for (int part = 0; part < 4; ++part)
      step_.place_sums[4 * source + part] += sum_of_lanes(Tag(), sums[part]);
  }

  HWY_INLINE void maximise(Index source, Index k) {
    constexpr float kLeastActivation = 1e-12F;
    const float* ratios = &ratios_[source * rows_];
    const float* basis = step_.bases + k * rows_;
    Vec factor = all(0);
    for (Index row = 0; row < rows_; row += kLanes) {
      factor = hn::MulAdd(load(ratios + row), load(basis + row), factor);
    }
    if (step_.basis_sums != nullptr) {
      const Vec activation = all(activations_[k]);
      float* sums = step_.basis_sums + k * rows_;
      for (Index row = 0; row < rows_; row += kLanes) {
        store(hn::MulAdd(load(ratios + row), activation, load(sums + row)), sums + row);
      }
    }
    activations_[k] = activations_[k] * sum_of_lanes(Tag(), factor) + kLeastActivation;
  }

  const DirectionalStep& step_;
  Index rows_;
  const float* cells_ = nullptr;
  float* activations_ = nullptr;
  // A column for each source.
  std::vector<float> models_;    // v_j
  std::vector<float> nearness_;  // 1 / (1 - r_j s)
  std::vector<float> ratios_;    // V q_j / v_j
};

}  // namespace

void step_directional_lanes(const DirectionalStep& step) {
  DirectionalFrames frames(step);
  for (Index frame = 0; frame < step.frames; ++frame) frames.update(frame);
}

}  // namespace stemfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stemfill {

HWY_EXPORT(step_directional_lanes);

void step_directional_nmf(const DirectionalStep& step) {
  HWY_DYNAMIC_DISPATCH(step_directional_lanes)(step);
}

}  // namespace stemfill
#endif
