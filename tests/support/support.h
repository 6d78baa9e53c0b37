#pragma once

// What tests share: scratch folders, signals, files and the program.

#include <doctest/doctest.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "core/random.h"
#include "stemfill/core/array.h"
#include "stemfill/io/file.h"

namespace stemfill::test {

/// A fresh folder that is removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }
  /// Every file below, hidden ones too, as sorted relative paths.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  Path path_;
};

/// The library's generator, with the distribution that only tests need.
struct Random : stemfill::Random {
  using stemfill::Random::Random;
  double normal();
};

/// White noise with a standard deviation of 0.1, exact in single precision.
Samples noise(Index length, Index channels, int seed);
/// Decaying harmonic notes of random pitch, exact in single precision.
Samples melody(Index length, int rate, int seed, Index channels = 1);
/// Uniform in (0, 1).
Grid random_grid(Index rows, Index columns, int seed);
/// Real and imaginary parts are uniform in (-0.5, 0.5).
Spectrogram random_bins(Index rows, Index columns, int seed);
/// As long as before, with silence where there was nothing. A negative delay brings it forward.
Samples delayed(const Samples& samples, Index delay);

double snr(const Samples& reference, const Samples& estimate);

/// Writes with libsndfile itself; `format` is its code, or 0 for float WAV. Makes missing folders.
void save_audio(const Path& path, const Samples& samples, int rate, int format = 0);
Samples load_audio(const Path& path);
void save_text(const Path& path, std::string_view text);
std::string load_text(const Path& path);

struct Outcome {
  int status;
  std::string out;
  std::string err;
};
/// Runs the program in `folder`. `prelude` is shell code to run first, such as "ulimit -f 8;".
Outcome run_stemfill(const ScratchFolder& folder, const std::vector<std::string>& words,
                     const std::string& prelude = "");
/// Checks that the program fails with one line that holds `cause`, and leaves no file behind.
void check_refusal(const ScratchFolder& folder, const std::vector<std::string>& words, int status,
                   std::string_view cause, const std::string& prelude = "");

/// Runs `ffmpeg` or `ffprobe` in `folder` with these shell words, and returns what it prints.
std::string run_ffmpeg(const ScratchFolder& folder, const std::string& words,
                       const std::string& program = "ffmpeg");

/// Copies a file through our reader and writer, and returns the writer's warnings, a line for each.
std::string rewrite(const Path& from, const Path& to, const std::string& format = "");

bool contains(std::string_view text, std::string_view part);
/// The message of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

/// Runs `check` once on each vector target that this CPU and build have.
void on_every_vector_target(const std::function<void()>& check);

}  // namespace stemfill::test
