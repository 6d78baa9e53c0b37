#include "audio_options.h"

namespace stemfill::app {

void declare_stft(Arguments& arguments, StftOptions& stft, std::string_view defaults) {
  arguments.choice("window", stft.window, kWindowNames,
                   fmt::format("the STFT's window ({})", defaults));
  arguments.flag("symmetric", stft.symmetric,
                 "a symmetric window, as in MATLAB, not a periodic one");
  arguments.option("window-size", "N", stft.size, "the window's length in samples");
  arguments.option("hop", "N", stft.hop, "samples from one frame to the next");
  arguments.option("offset", "N", stft.offset, "the sample on which the first frame is centred");
}

void declare_format(Arguments& arguments, AudioFormat& format) {
  arguments
      .custom("format", "FORMAT",
              "wav, flac or aiff; pcm16, pcm24, pcm32, float or double; or both, as in flac:pcm16",
              [&format](const std::string& text) { format = AudioFormat::parse(text); })
      .default_text = "float WAV";
}

}  // namespace stemfill::app
