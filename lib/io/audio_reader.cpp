#include "stemfill/io/audio_reader.h"

#include <algorithm>
#include <exception>
#include <limits>
#include <mutex>

#include "core/shell.h"
#include "io/sound_file.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

std::string conversion_advice(const File& file) {
  return fmt::format("convert it with: ffmpeg -i {} -c:a pcm_f32le converted.wav",
                     shell_word(file.name()));
}

SoundFile open_for_reading(const File& file, SF_INFO& info) {
  if (file.size() == 0) throw Error("{} is empty", file.name());
  std::string error;
  SoundFile sound = open_sound_file(file.descriptor(), SFM_READ, info, error);
  if (!sound) {
    throw Error("cannot read {} as audio ({}); if it is audio, such as M4A, {}", file.name(), error,
                conversion_advice(file));
  }
  return sound;
}

bool is_plain(int format) {
  constexpr std::array kPlain = {SF_FORMAT_PCM_S8, SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16,
                                 SF_FORMAT_PCM_24, SF_FORMAT_PCM_32, SF_FORMAT_FLOAT,
                                 SF_FORMAT_DOUBLE, SF_FORMAT_ULAW,   SF_FORMAT_ALAW};
  return (format & SF_FORMAT_TYPEMASK) != SF_FORMAT_FLAC &&
         std::ranges::count(kPlain, format & SF_FORMAT_SUBMASK) > 0;
}

// Whether an MP3's first frame, after any ID3 tag, gives the length and the encoder's delay.
bool has_xing_header(const File& file) {
  const auto bytes_at = [&](std::int64_t offset) {
    std::string bytes(std::clamp<std::int64_t>(file.size() - offset, 0, 4096), '\0');
    file.read(offset, bytes.data(), bytes.size());
    return bytes;
  };
  std::string head = bytes_at(0);
  if (head.starts_with("ID3") && head.size() > 10) {
    std::int64_t tag_size = 0;
    for (const unsigned char digit : head.substr(6, 4)) tag_size = tag_size * 128 + digit;
    head = bytes_at(10 + tag_size);
  }
  return head.find("Xing") != std::string::npos || head.find("Info") != std::string::npos;
}

// libsndfile reads what there is of a WAV or AIFF file, and keeps quiet about the rest.
bool is_shorter_than_declared(const File& file) {
  constexpr std::int64_t kSlack = 64;                // writers differ on what the size includes
  constexpr std::int64_t kUnknownFrom = 0x7fff0000;  // what those that stream write in its place
  std::string head(8, '\0');
  file.read(0, head.data(), head.size());
  if (head.starts_with("RIFF")) {
    std::reverse(head.begin() + 4, head.end());
  } else if (!head.starts_with("RIFX") && !head.starts_with("FORM")) {
    return false;
  }
  std::int64_t size = 0;
  for (const unsigned char digit : head.substr(4)) size = size * 256 + digit;
  return size > file.size() + kSlack && size < kUnknownFrom;
}

}  // namespace

struct AudioReader::Opened {
  explicit Opened(const Path& path)
      : file(File::open(path)),
        sound(open_for_reading(file, info)),
        metadata(sound.get(), info.channels) {
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG && !has_xing_header(file)) {
      warnings.push_back(fmt::format(
          "{} is an MP3 without a Xing header: it starts 1105 samples late and may end early; {}",
          file.name(), conversion_advice(file)));
    }
    if (!is_plain(info.format)) {
      decode();
    } else if (is_shorter_than_declared(file)) {
      warnings.push_back(
          fmt::format("{} is cut short: only {} samples can be read", file.name(), info.frames));
    }
  }

  void decode() {
    decoded = File::scratch();
    Interleaved<float> block(kSoundFileBlock, info.channels);
    sf_count_t length = 0;
    while (const sf_count_t count = sf_readf_float(sound.get(), block.data(), block.rows())) {
      decoded->append(block.data(), count * info.channels * sizeof(float));
      length += count;
    }
    if (length < info.frames && info.frames != std::numeric_limits<sf_count_t>::max()) {
      warnings.push_back(fmt::format("{} is cut short: only {} of its {} samples can be read",
                                     file.name(), length, info.frames));
    }
    info.frames = length;
    sound.reset();
  }

  void read(Index start, Interleaved<float>& frames) {
    if (!decoded) return read_with(sf_readf_float, start, frames);
    decoded->read(start * info.channels * Index{sizeof(float)}, frames.data(),
                  frames.size() * sizeof(float));
  }
  void read(Index start, Interleaved<double>& frames) { read_with(sf_readf_double, start, frames); }

  void read_with(auto read_frames, Index start, auto& frames) {
    const std::scoped_lock lock(mutex);
    if (sf_seek(sound.get(), start, SEEK_SET) != start ||
        read_frames(sound.get(), frames.data(), frames.rows()) != frames.rows()) {
      throw Error("cannot read {} past sample {}: {}", file.name(), start,
                  sf_strerror(sound.get()));
    }
  }

  template <class Sample>
  void fetch(Index start, Eigen::Ref<Samples>& block) {
    Interleaved<Sample> frames;
    for (Index done = 0; done < block.rows(); done += frames.rows()) {
      frames.resize(std::min(kSoundFileBlock, block.rows() - done), block.cols());
      read(start + done, frames);
      block.middleRows(done, frames.rows()) = frames.template cast<double>();
    }
  }

  File file;
  SF_INFO info{};
  SoundFile sound;
  AudioMetadata metadata;
  std::optional<File> decoded;
  std::vector<std::string> warnings;
  std::mutex mutex;
};

AudioReader::AudioReader(const Path& path) : AudioReader(path, std::make_unique<Opened>(path)) {}

AudioReader::AudioReader(const Path& path, std::unique_ptr<Opened> opened)
    : AudioSource(path.string(),
                  {opened->info.samplerate, opened->info.channels, opened->info.frames}),
      path_(path),
      opened_(std::move(opened)) {}

AudioReader::~AudioReader() = default;

const AudioMetadata& AudioReader::metadata() const { return opened_->metadata; }

const std::vector<std::string>& AudioReader::warnings() const { return opened_->warnings; }

bool AudioReader::needs_double() const {
  const int type = opened_->info.format & SF_FORMAT_SUBMASK;
  return !opened_->decoded && (type == SF_FORMAT_PCM_32 || type == SF_FORMAT_DOUBLE);
}

void AudioReader::fetch(Index start, Eigen::Ref<Samples> block) const {
  if (needs_double()) return opened_->fetch<double>(start, block);
  opened_->fetch<float>(start, block);
}

AudioReaders open_audio(const std::vector<Path>& paths) {
  AudioReaders readers(paths.size());
  std::vector<std::exception_ptr> failures(paths.size());
  parallel_for(std::ssize(paths), [&](Index index) {
    try {
      readers[index] = std::make_unique<AudioReader>(paths[index]);
    } catch (const Error&) {
      failures[index] = std::current_exception();  // so that the first bad file is the one named
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return readers;
}

}  // namespace stemfill
