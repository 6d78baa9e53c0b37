#pragma once

#include "core/options.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// What a job uses where the STFT is left open, in words.
struct StftDefaults {
  std::string window = std::string(name_of(kWindowNames, StftSettings().window));
  std::string size = std::to_string(StftSettings().size);
  std::string hop = "half the window";
  std::string offset = std::to_string(StftSettings().offset);
  /// Unset if the job takes no padded FFT.
  std::optional<std::string> fft_size = "the window's size";
  /// Whether --help lists these options in its second part.
  bool are_research = false;
};

void declare_options(StftOptions& options, OptionTable& table, const StftDefaults& defaults = {});

}  // namespace stemfill
