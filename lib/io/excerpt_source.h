#pragma once

#include <string>
#include <utility>

#include "stemfill/core/interval.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// A stretch of some channels of another recording.
class ExcerptSource final : public AudioSource {
 public:
  /// `whole` must outlive this.
  ExcerptSource(const AudioSource& whole, Interval span, Interval channels, std::string name)
      : AudioSource(std::move(name), {whole.shape().rate, channels.size(), span.size()}),
        whole_(whole),
        start_(span.start),
        first_channel_(channels.start) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    block = whole_.read(start_ + start, block.rows()).middleCols(first_channel_, block.cols());
  }

  const AudioSource& whole_;
  Index start_;
  Index first_channel_;
};

}  // namespace stemfill
