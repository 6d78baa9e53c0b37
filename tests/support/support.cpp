#include "support/support.h"

#include <hwy/targets.h>
#include <sndfile.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/shell.h"
#include "stemfill/core/error.h"
#include "stemfill/io/audio_outputs.h"

namespace stemfill::test {

ScratchFolder::ScratchFolder() {
  std::string path = std::filesystem::temp_directory_path() / "stemfill-test-XXXXXX";
  REQUIRE(mkdtemp(path.data()) != nullptr);
  path_ = path;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::vector<std::string> ScratchFolder::files() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
    if (!entry.is_directory()) found.push_back(entry.path().lexically_relative(path_));
  }
  std::ranges::sort(found);
  return found;
}

double Random::normal() {
  const double radius = rayleigh();
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Samples noise(Index length, Index channels, int seed) {
  Random random(seed);
  Samples samples(length, channels);
  std::generate_n(samples.data(), samples.size(),
                  [&] { return static_cast<float>(0.1 * random.normal()); });
  return samples;
}

Samples melody(Index length, int rate, int seed, Index channels) {
  Random random(seed);
  std::vector<double> mono(length);
  const Index note_length = rate;
  for (Index onset = 0; onset < length; onset += rate / 3) {
    const double pitch = 130 * std::exp2(std::floor(18 * random.uniform()) / 12) / rate;
    for (int partial = 1; partial <= 8 && partial * pitch < 0.45; ++partial) {
      const std::complex<double> turn =
          std::polar(std::exp(-5.0 / rate), 2 * std::numbers::pi * partial * pitch);
      std::complex<double> phasor = std::polar(0.1 / partial, 6 * random.uniform());
      for (Index n = 0; n < std::min(note_length, length - onset); ++n, phasor *= turn) {
        mono[onset + n] += phasor.real() * std::min(1.0, 200.0 * static_cast<double>(n) / rate);
      }
    }
  }
  Samples samples(length, channels);
  for (Index channel = 0; channel < channels; ++channel) {
    const double gain = 0.5 + 0.5 * random.uniform();
    std::ranges::transform(mono, &samples(0, channel),
                           [&](double sample) { return static_cast<float>(gain * sample); });
  }
  return samples;
}

Grid random_grid(Index rows, Index columns, int seed) {
  Random random(seed);
  Grid grid(rows, columns);
  std::generate_n(grid.data(), grid.size(), [&] { return static_cast<float>(random.uniform()); });
  return grid;
}

Spectrogram random_bins(Index rows, Index columns, int seed) {
  Spectrogram values(rows, columns);
  values.real() = random_grid(rows, columns, seed) - 0.5F;
  values.imag() = random_grid(rows, columns, seed + 100) - 0.5F;
  return values;
}

Samples delayed(const Samples& samples, Index delay) {
  return MemorySource(samples, 1).read(-delay, samples.rows());
}

double snr(const Samples& reference, const Samples& estimate) {
  REQUIRE(reference.rows() == estimate.rows());
  REQUIRE(reference.cols() == estimate.cols());
  return 10 * std::log10(reference.square().sum() / (reference - estimate).square().sum());
}

void save_audio(const Path& path, const Samples& samples, int rate, int format) {
  create_directories(path.parent_path());
  if (format == 0) format = SF_FORMAT_WAV | SF_FORMAT_FLOAT;
  SF_INFO info{0, rate, static_cast<int>(samples.cols()), format, 0, 0};
  SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
  REQUIRE(file != nullptr);
  const Samples interleaved = samples.transpose();
  CHECK(sf_writef_double(file, interleaved.data(), samples.rows()) == samples.rows());
  sf_close(file);
}

Samples load_audio(const Path& path) { return AudioReader(path).read_all(); }

void save_text(const Path& path, std::string_view text) {
  create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
}

std::string load_text(const Path& path) { return File::open(path).read_all(); }

Outcome run_stemfill(const ScratchFolder& folder, const std::vector<std::string>& words,
                     const std::string& prelude) {
  const ScratchFolder streams;
  std::string line = fmt::format("cd {} && {} {}", shell_word(folder.path().string()), prelude,
                                 shell_word(STEMFILL_PROGRAM));
  for (const std::string& word : words) line += " " + shell_word(word);
  line += fmt::format(" >{0}/out 2>{0}/err", shell_word(streams.path().string()));
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          load_text(streams / "out"), load_text(streams / "err")};
}

void check_refusal(const ScratchFolder& folder, const std::vector<std::string>& words, int status,
                   std::string_view cause, const std::string& prelude) {
  const std::vector<std::string> before = folder.files();
  const Outcome outcome = run_stemfill(folder, words, prelude);
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(contains(outcome.err, cause));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  CHECK(folder.files() == before);
}

std::string run_ffmpeg(const ScratchFolder& folder, const std::string& words,
                       const std::string& program) {
  const ScratchFolder streams;
  const std::string line = fmt::format("cd {} && {} -v error {} </dev/null | cat >{}/out",
                                       shell_word(folder.path().string()), program, words,
                                       shell_word(streams.path().string()));
  REQUIRE(std::system(line.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  return load_text(streams / "out");
}

std::string rewrite(const Path& from, const Path& to, const std::string& format) {
  const AudioReader source(from);
  Outputs outputs(true);
  AudioOutputs audio(outputs, format.empty() ? AudioFormat() : AudioFormat::parse(format));
  audio.add(to, source).write(source.read_all());
  std::string warnings;
  for (const std::string& warning : audio.finish()) warnings += warning + "\n";
  outputs.commit();
  return warnings;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

void on_every_vector_target(const std::function<void()>& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    INFO("vector target ", std::string(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace stemfill::test
