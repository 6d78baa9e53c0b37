#include "stemfill/io/audio_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <limits>
#include <system_error>

#include "io/sound_file.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct Encoding {
  int subtype;
  int bits;
  bool is_integer;
};

Encoding encoding_of(SampleType type) {
  constexpr std::array<Encoding, 5> kEncodings{{{SF_FORMAT_PCM_16, 16, true},
                                                {SF_FORMAT_PCM_24, 24, true},
                                                {SF_FORMAT_PCM_32, 32, true},
                                                {SF_FORMAT_FLOAT, 32, false},
                                                {SF_FORMAT_DOUBLE, 64, false}}};
  return kEncodings.at(static_cast<std::size_t>(type));
}

int major_format(const File& file, Container container, const AudioShape& shape, int bits,
                 bool has_channel_map) {
  constexpr Index kMaxBytes = (Index{1} << 32) - (1 << 20);  // less room for the header
  const bool is_large = shape.length * shape.channels * (bits / 8) > kMaxBytes;
  if (container == Container::kFlac) return SF_FORMAT_FLAC;
  if (container == Container::kAiff) {
    if (is_large) throw Error("{} would outgrow AIFF's 4 GiB; use WAV", file.name());
    return SF_FORMAT_AIFF;
  }
  if (is_large) return SF_FORMAT_RF64;
  return has_channel_map && shape.channels > 2 ? SF_FORMAT_WAVEX : SF_FORMAT_WAV;
}

}  // namespace

// Floats go straight to the file. Integers wait in a scratch file until the gain is known.
class AudioOutputs::Writer final : public AudioSink {
 public:
  Writer(File& file, const AudioShape& shape, Container container, SampleType samples,
         const AudioMetadata* metadata)
      : file_(file), channels_(shape.channels), encoding_(encoding_of(samples)) {
    const int major = major_format(file, container, shape, encoding_.bits,
                                   metadata != nullptr && metadata->has_channel_map());
    SF_INFO info{0, shape.rate, static_cast<int>(channels_), major | encoding_.subtype, 0, 0};
    if (sf_format_check(&info) == SF_FALSE) {
      throw UsageError("{} cannot hold {} channel(s) of {} samples; choose another format",
                       name_of(kContainerNames, container), channels_,
                       name_of(kSampleTypeNames, samples));
    }
    std::string error;
    sound_ = open_sound_file(file.descriptor(), SFM_WRITE, info, error);
    if (!sound_) throw Error("cannot write {}: {}", file.name(), error);
    // The PEAK chunk holds a timestamp. In RF64, asking for its removal adds it.
    if (major != SF_FORMAT_RF64) sf_command(sound_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, 0);
    if (metadata != nullptr) lost_ = metadata->apply(sound_.get(), major);
    if (encoding_.is_integer) waiting_ = File::scratch();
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
        put(sf_writef_float, finite<float>(piece));
      } else {
        put(sf_writef_double, finite<double>(piece));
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
      put(sf_writef_int, Interleaved<int>(((frames * (gain * full_scale())).rint() *
                                           std::ldexp(1.0, 32 - encoding_.bits))
                                              .cast<int>()));
    }
    errno = 0;  // the FLAC encoder's last write is checked by nothing else
    if (sf_close(sound_.release()) != 0 || errno == ENOSPC || errno == EFBIG || errno == EDQUOT) {
      fail();
    }
  }

  [[nodiscard]] const File& file() const { return file_; }
  /// The peak as a multiple of what the format holds; at least 1.
  [[nodiscard]] double overload() const { return overload_; }
  [[nodiscard]] const std::vector<std::string>& lost() const { return lost_; }

 private:
  [[nodiscard]] double full_scale() const { return std::ldexp(1.0, encoding_.bits - 1); }

  template <class Sample>
  [[nodiscard]] Interleaved<Sample> finite(const Eigen::Ref<const Samples>& block) const {
    Interleaved<Sample> frames = block.cast<Sample>();
    if (std::isnan((frames * 0).sum())) {
      throw Error("cannot write {}: the result is not finite; lower the input's level",
                  file_.name());
    }
    return frames;
  }

  void put(auto write_frames, const auto& frames) {
    if (write_frames(sound_.get(), frames.data(), frames.rows()) != frames.rows()) fail();
  }

  [[noreturn]] void fail() const {
    throw Error("cannot write {}: {}", file_.name(), std::generic_category().message(errno));
  }

  File& file_;
  Index channels_;
  Encoding encoding_;
  SoundFile sound_;
  std::optional<File> waiting_;
  double overload_ = 1;
  std::vector<std::string> lost_;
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
  SampleType samples = SampleType::kFloat;
  if (origin != nullptr && origin->needs_double()) samples = SampleType::kDouble;
  if (container == Container::kFlac) samples = SampleType::kPcm24;
  return *writers_.emplace_back(std::make_unique<Writer>(
      outputs_.create(path), shape, container, format_.samples.value_or(samples),
      origin != nullptr ? &origin->metadata() : nullptr));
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
