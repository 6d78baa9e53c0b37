#include "spectral/options.h"

namespace stemfill {

void declare_options(StftOptions& options, OptionTable& table, const StftDefaults& defaults) {
  const std::size_t first = table.options().size();
  table.choice("window", options.window, kWindowNames, "the STFT's window")
      .by_default(defaults.window);
  table.number("window_size", "N", options.size, "the window's length in samples")
      .within({kMinWindowSize, kMaxWindowSize})
      .by_default(defaults.size);
  table.number("hop", "N", options.hop, "samples from one frame to the next")
      .by_default(defaults.hop);
  if (defaults.fft_size) {
    table
        .number("fft_size", "N", options.fft_size,
                "the FFT's length, if the window is padded with zeros")
        .within({kMinWindowSize, kMaxWindowSize})
        .by_default(*defaults.fft_size);
  }
  table.number("offset", "N", options.offset, "the sample on which the first frame is centred")
      .by_default(defaults.offset);
  table.flag("symmetric", options.symmetric,
             "a symmetric window, as in MATLAB, not a periodic one");
  if (defaults.are_research) table.research_from(first);
}

}  // namespace stemfill
