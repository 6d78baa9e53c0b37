#include "stemfill/io/audio_outputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/sound_writer.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kMaxFlacChannels = 8;

struct Encoding {
  int subtype;
  int bits;
};

Encoding encoding_of(SampleType type) {
  constexpr std::array<Encoding, 5> kEncodings{{{SF_FORMAT_PCM_16, 16},
                                                {SF_FORMAT_PCM_24, 24},
                                                {SF_FORMAT_PCM_32, 32},
                                                {SF_FORMAT_FLOAT, 32},
                                                {SF_FORMAT_DOUBLE, 64}}};
  return kEncodings.at(static_cast<std::size_t>(type));
}

}  // namespace

// Floats go straight to the file. Integers wait in a scratch file until the gain is known.
class AudioOutputs::Writer final : public AudioSink {
 public:
  Writer(File& file, const AudioShape& shape, Container container, SampleType samples,
         const AudioMetadata& metadata)
      : file_(file),
        channels_(shape.channels),
        encoding_(encoding_of(samples)),
        sound_(file, shape, container, encoding_.subtype, encoding_.bits, metadata) {
    if (is_integer(samples)) waiting_ = File::scratch();
  }

  void write(const Eigen::Ref<const Samples>& block) override {
    for (Index done = 0; done < block.rows(); done += kSoundFileBlock) {
      const auto piece = block.middleRows(done, std::min(kSoundFileBlock, block.rows() - done));
      if (waiting_) {
        const Interleaved<double> frames = finite<double>(piece);
        waiting_->append(frames.data(), frames.size() * sizeof(double));
        const double highest = 1 - 1 / full_scale();
        overload_ = std::max({overload_, frames.maxCoeff() / highest, -frames.minCoeff()});
      } else if (encoding_.bits == 32) {
        sound_.put(sf_writef_float, finite<float>(piece));
      } else {
        sound_.put(sf_writef_double, finite<double>(piece));
      }
    }
  }

  void finish(double gain) {
    const Index frame_bytes = channels_ * Index{sizeof(double)};
    const Index length = waiting_ ? waiting_->size() / frame_bytes : 0;
    for (Index done = 0; done < length; done += kSoundFileBlock) {
      Interleaved<double> frames(std::min(kSoundFileBlock, length - done), channels_);
      waiting_->read(done * frame_bytes, frames.data(), frames.rows() * frame_bytes);
      // libsndfile's own scales for reading and writing differ, so it gets whole numbers.
      sound_.put(sf_writef_int, Interleaved<int>(((frames * (gain * full_scale())).rint() *
                                                  std::ldexp(1.0, 32 - encoding_.bits))
                                                     .cast<int>()));
    }
    sound_.finish();
  }

  [[nodiscard]] const File& file() const { return file_; }
  /// The peak as a multiple of what the format holds; at least 1.
  [[nodiscard]] double overload() const { return overload_; }
  [[nodiscard]] const std::vector<std::string>& lost() const { return sound_.lost(); }

 private:
  [[nodiscard]] double full_scale() const { return std::ldexp(1.0, encoding_.bits - 1); }

  template <class Sample>
  [[nodiscard]] Interleaved<Sample> finite(const Eigen::Ref<const Samples>& block) const {
    Interleaved<Sample> frames(block.rows(), block.cols());
    // Eigen would go frame by frame, in loops of one or two samples.
    for (Index n = 0; n < block.cols(); ++n) frames.col(n) = block.col(n).cast<Sample>();
    if (std::isnan((frames * 0).sum())) {
      throw Error("cannot write {}: the result is not finite; lower the input's level",
                  file_.name());
    }
    return frames;
  }

  File& file_;
  Index channels_;
  Encoding encoding_;
  SoundWriter sound_;
  std::optional<File> waiting_;
  double overload_ = 1;
};

AudioOutputs::AudioOutputs(Outputs& outputs, const AudioFormat& format)
    : outputs_(outputs), format_(format) {}

AudioOutputs::~AudioOutputs() = default;

AudioSink& AudioOutputs::add(const Path& path, const AudioReader& origin,
                             std::optional<Index> length) {
  AudioShape shape = origin.shape();
  shape.length = length.value_or(shape.length);
  return add(path, shape, &origin);
}

AudioSink& AudioOutputs::add(const Path& path, const AudioShape& shape) {
  return add(path, shape, nullptr);
}

AudioSink& AudioOutputs::add(const Path& path, const AudioShape& shape, const AudioReader* origin) {
  const Container container = format_.container_for(path);
  const SampleType samples = format_.samples_for(path, origin != nullptr && origin->needs_double());
  if (container == Container::kFlac &&
      (encoding_of(samples).bits > 24 || shape.channels > kMaxFlacChannels)) {
    throw UsageError("flac cannot hold {} channel(s) of {} samples; choose another format",
                     shape.channels, name_of(kSampleTypeNames, samples));
  }
  const AudioMetadata none;
  return *writers_.emplace_back(
      std::make_unique<Writer>(outputs_.create(path), shape, container, samples,
                               origin != nullptr ? origin->metadata() : none));
}

std::vector<std::string> AudioOutputs::finish() {
  std::vector<std::string> notes;
  double overload = 1;
  for (const auto& writer : writers_) {
    overload = std::max(overload, writer->overload());
    if (writer->lost().empty()) continue;
    notes.push_back(fmt::format("{} has no place for {}", writer->file().name(),
                                fmt::join(writer->lost(), " or ")));
  }
  if (overload > 1) {
    notes.push_back(fmt::format(
        "the output is lowered by {:.2f} dB so that no peak clips; float output keeps the level",
        20 * std::log10(overload)));
  }
  parallel_for(std::ssize(writers_), [&](Index index) { writers_[index]->finish(1 / overload); });
  return notes;
}

AudioReaders AudioOutputs::read_back() const {
  std::vector<Path> paths;
  for (const auto& writer : writers_) paths.push_back(writer->file().path());
  return open_audio(paths);
}

}  // namespace stemfill
