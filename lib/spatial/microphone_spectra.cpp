#include "spatial/microphone_spectra.h"

#include <algorithm>

#include "spatial/fast_mnmf_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

MicrophoneSpectra::MicrophoneSpectra(Index bins, Index frames, Index channels)
    : bins_(bins),
      frames_(std::max(frames, kLeastFastMnmfFrames)),
      channels_(channels),
      values_(Spectrogram::Zero(fast_mnmf_panel_width(),
                                ceil_div(bins, fast_mnmf_panel_width()) * channels * frames_)) {}

MicrophoneSpectra::MicrophoneSpectra(const std::vector<Spectrogram>& channels)
    : MicrophoneSpectra(channels[0].rows(), channels[0].cols(), std::ssize(channels)) {
  for (Index channel = 0; channel < channels_; ++channel) {
    for (Index frame = 0; frame < channels[0].cols(); ++frame) {
      set_frame(frame, channel, &channels[channel](0, frame));
    }
  }
}

void MicrophoneSpectra::set_frame(Index frame, Index channel, const Complex* bins) {
  for (Index index = 0; index < panels(); ++index) {
    const Index first = index * width();
    std::copy_n(bins + first, std::min(width(), bins_ - first),
                panel(index, channel).col(frame).data());
  }
}

void MicrophoneSpectra::get_frame(Index frame, Index channel, Complex* bins) const {
  for (Index index = 0; index < panels(); ++index) {
    const Index first = index * width();
    std::copy_n(panel(index, channel).col(frame).data(), std::min(width(), bins_ - first),
                bins + first);
  }
}

Grid MicrophoneSpectra::power(Index channel) const {
  Grid power(rows(), frames_);
  parallel_for(panels(), [&](Index index) {
    power.middleRows(index * width(), width()) = panel(index, channel).abs2();
  });
  return power;
}

Grid MicrophoneSpectra::mean_power() const {
  Grid power(rows(), channels_);
  for (Index index = 0; index < panels(); ++index) {
    for (Index channel = 0; channel < channels_; ++channel) {
      power.col(channel).segment(index * width(), width()) =
          panel(index, channel).abs2().rowwise().mean();
    }
  }
  return power;
}

void MicrophoneSpectra::scale(const Grid& gains) {
  for (Index index = 0; index < panels(); ++index) {
    for (Index channel = 0; channel < channels_; ++channel) {
      panel(index, channel).colwise() *= gains.col(channel).segment(index * width(), width());
    }
  }
}

}  // namespace stemfill
