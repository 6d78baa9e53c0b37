#include "io/pcm_reader.h"

#include <algorithm>
#include <bit>

#include "io/bytes.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

// 0 for a compressed format.
int bytes_per_sample(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
      return 1;
    case SF_FORMAT_PCM_16:
      return 2;
    case SF_FORMAT_PCM_24:
      return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
      return 4;
    case SF_FORMAT_DOUBLE:
      return 8;
    default:
      return 0;
  }
}

// Of the compressed formats, libsndfile keeps ADPCM and its kin, some of which FFmpeg misreads.
bool is_left_to_ffmpeg(int format, const FileMap& map) {
  const int type = format & SF_FORMAT_SUBMASK;
  if ((format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG) return false;  // a free bit rate
  return type >= SF_FORMAT_VORBIS || map.end == FileMap::End::kOpen ||
         map.end == FileMap::End::kStale;
}

// The "fmt " chunk of a plain integer WAV from its bits per sample on, or else nothing.
std::string integer_format(const File& file, const FileMap& map) {
  const ChunkPlace* chunk = map.family == FileFamily::kWav ? map.find("fmt ") : nullptr;
  const std::string body = chunk != nullptr ? chunk->body(file) : "";
  Fields format(body, std::endian::little);
  return format.number(2) == 1 ? std::string(format.skip(12).rest()) : "";
}

// Cool Edit and Audition mark their "16.8" floats as integers, which only FFmpeg sees through.
bool hides_floats(std::string_view format) {
  return format.starts_with(little_endian(32, 2) + little_endian(2, 2) + little_endian(1, 2));
}

// Of 24 bits in four bytes, the lowest byte should be unused. `arecord -f S24_LE` fills it, and
// leaves the highest unused but for the sign.
bool uses_lowest_bytes(const File& file, const FileMap& map, std::int64_t bytes) {
  constexpr std::int64_t kProbedBytes = 1 << 22;
  if (map.end != FileMap::End::kWhole) bytes = kProbedBytes;
  const std::string sound = file.read_up_to(map.sound_start, std::min(bytes, kProbedBytes));
  // A few words may be those of a tag.
  constexpr Index kOverTags = 100;
  Index lowest = 0;
  Index highest = 0;
  for (std::size_t at = 0; at + 4 <= sound.size(); at += 4) {
    lowest += sound[at] != 0 ? 1 : 0;
    highest += sound[at + 3] != 0 && sound[at + 3] != '\xFF' ? 1 : 0;
  }
  return lowest > kOverTags * highest;
}

}  // namespace

std::unique_ptr<PcmReader> PcmReader::open(const File& file, const FileMap& map) {
  if (map.family == FileFamily::kStream) return {};  // libsndfile's MP3 decoder prints as it opens
  const std::string format = integer_format(file, map);
  if (hides_floats(format)) return {};
  auto reader = std::make_unique<PcmReader>(file);
  std::string error;
  reader->sound_ = open_sound_file(file.descriptor(), SFM_READ, reader->info_, error);
  const int bytes = bytes_per_sample(reader->info_.format);
  if (!reader->sound_ || (bytes == 0 && is_left_to_ffmpeg(reader->info_.format, map))) return {};

  SNDFILE* sound = reader->sound_.get();
  const int type = reader->info_.format & SF_FORMAT_SUBMASK;
  reader->needs_double_ = type == SF_FORMAT_PCM_32 || type == SF_FORMAT_DOUBLE;
  reader->is_right_aligned_ =
      type == SF_FORMAT_PCM_32 && format.starts_with(little_endian(24, 2)) &&
      uses_lowest_bytes(file, map, 4 * reader->info_.frames * reader->info_.channels);
  reader->speakers_ = read_speakers(file, map);
  if (bytes == 0) {
    reader->decode();
  } else if (map.end == FileMap::End::kOpen || map.end == FileMap::End::kStale) {
    const bool is_swapped = sf_command(sound, SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) != 0;
    const bool is_big = is_swapped == (std::endian::native == std::endian::little);
    reader->open_bare(type | (is_big ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE), map.sound_start, bytes);
  }
  return reader;
}

std::unique_ptr<PcmReader> PcmReader::of_integers(const File& file, const AudioShape& shape,
                                                  unsigned bits) {
  auto reader = std::make_unique<PcmReader>(file);
  reader->info_.samplerate = shape.rate;
  reader->info_.channels = static_cast<int>(shape.channels);
  reader->needs_double_ = bits > std::numeric_limits<float>::digits;
  reader->open_bare(SF_FORMAT_PCM_32 | SF_ENDIAN_CPU, 0, 4);
  return reader;
}

// Into a scratch file, since most of libsndfile's codecs cannot seek.
void PcmReader::decode() {
  decoded_ = File::scratch();
  Interleaved<float> frames(kSoundFileBlock, info_.channels);
  while (const sf_count_t count = sf_readf_float(sound_.get(), frames.data(), frames.rows())) {
    decoded_->append(frames.data(), count * info_.channels * sizeof(float));
  }
  open_bare(SF_FORMAT_FLOAT | SF_ENDIAN_CPU, 0, sizeof(float));
}

// Takes everything from byte `start` on for samples.
void PcmReader::open_bare(int format, std::int64_t start, int sample_bytes) {
  const File& samples = decoded_ ? *decoded_ : file_;
  info_.format = SF_FORMAT_RAW | format;
  std::string error;
  sound_ = open_sound_file(samples.descriptor(), SFM_READ, info_, error);
  if (!sound_) throw Error("cannot read {}: {}", file_.name(), error);
  sf_command(sound_.get(), SFC_SET_RAW_START_OFFSET, &start, sizeof start);
  info_.frames = (samples.size() - start) / sample_bytes / info_.channels;
}

template <class Sample>
void PcmReader::read_as(auto read_frames, Index start, Eigen::Ref<Samples>& block) {
  Interleaved<Sample> frames;
  for (Index done = 0; done < block.rows(); done += frames.rows()) {
    frames.resize(std::min(kSoundFileBlock, block.rows() - done), block.cols());
    std::unique_lock lock(mutex_);
    if (sf_seek(sound_.get(), start + done, SEEK_SET) != start + done ||
        read_frames(sound_.get(), frames.data(), frames.rows()) != frames.rows()) {
      throw Error("cannot read {} past sample {}: {}", file_.name(), start + done,
                  sf_strerror(sound_.get()));
    }
    lock.unlock();
    if (std::ssize(speakers_.order) == frames.cols()) {
      frames = frames(Eigen::seqN(0, frames.rows()), speakers_.order).eval();
    }
    block.middleRows(done, frames.rows()) = frames.template cast<double>();
  }
}

void PcmReader::read(Index start, Eigen::Ref<Samples>& block) {
  if (!needs_double_) return read_as<float>(sf_readf_float, start, block);
  read_as<double>(sf_readf_double, start, block);
  // A shift by eight bits, which drops the highest byte.
  if (is_right_aligned_) block = 256 * block - 2 * (128 * block + 0.5).floor();
}

}  // namespace stemfill
