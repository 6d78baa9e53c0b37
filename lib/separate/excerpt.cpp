#include "separate/excerpt.h"

#include <algorithm>

#include "stemfill/core/error.h"
#include "stemfill/core/interval.h"

namespace stemfill {
namespace {

class Excerpt final : public AudioSource {
 public:
  Excerpt(const AudioSource& whole, Interval part, std::string name)
      : AudioSource(std::move(name), {whole.shape().rate, whole.shape().channels, part.size()}),
        whole_(whole),
        start_(part.start) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    block = whole_.read(start_ + start, block.rows());
  }

  const AudioSource& whole_;
  Index start_;
};

}  // namespace

std::unique_ptr<AudioSource> excerpt_of(const AudioSource& whole, TimeRange range,
                                        const std::string& name) {
  const AudioShape& shape = whole.shape();
  const auto [start, end] = range;
  if (!(0 <= start && start < end)) {
    throw UsageError(
        "the example '{}' runs from {} to {} s, but must start at 0 or later and end after that",
        name, start, end);
  }
  const auto sample = [&](double time) {
    return samples_in(std::min(time, shape.seconds()), shape.rate);
  };
  const Interval part{sample(start), sample(end)};
  if (part.empty()) {
    throw Error("the example '{}', from {} s, holds nothing of {}, which lasts {:.2f} s", name,
                start, whole.name(), shape.seconds());
  }
  return std::make_unique<Excerpt>(
      whole, part,
      fmt::format("from {} to {:g} s of {}", start, std::min(end, shape.seconds()), whole.name()));
}

}  // namespace stemfill
