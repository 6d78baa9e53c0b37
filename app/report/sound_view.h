#pragma once

#include "report/levels.h"
#include "report/panels.h"

namespace stemfill::report {

/// One section of the page: its player, spectrograms and curves.
class SoundView {
 public:
  /// At most `played_length` samples are played, and shown in detail.
  SoundView(const Report& report, const Section& section, Index played_length,
            const Progress& progress);

  [[nodiscard]] const Levels& levels() const { return levels_; }
  /// In dB, of all its spectrograms.
  [[nodiscard]] float loudest() const;

  /// With `top` dB at the bright end of the spectrograms' scale.
  [[nodiscard]] std::string html(double top) const;

 private:
  [[nodiscard]] std::string players() const;

  const Section& section_;
  int rate_;
  Levels levels_;
  Raster played_;
  Panels detail_;
  std::optional<Panels> overview_;
};

/// How many channels of a sound are played.
constexpr Index played_channels(Index channels) { return channels > 1 ? 2 : 1; }

}  // namespace stemfill::report
