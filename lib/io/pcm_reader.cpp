#include "io/pcm_reader.h"

#include <algorithm>
#include <bit>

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

bool holds_floats(WavWords words) {
  return words == WavWords::kFloats16 || words == WavWords::kFloats24;
}

}  // namespace

std::unique_ptr<PcmReader> PcmReader::open(const File& file, const FileMap& map) {
  if (map.family == FileFamily::kStream) return {};  // libsndfile's MP3 decoder prints as it opens
  auto reader = std::make_unique<PcmReader>(file);
  reader->words_ = find_wav_words(file, map);
  std::string error;
  reader->sound_ = open_sound_file(file.descriptor(), reader->info_, error);
  // libsndfile guesses at such words from a few of them, and often wrongly.
  const bool is_misstated = reader->words_ != WavWords::kAsStated;
  int type = reader->info_.format & SF_FORMAT_SUBMASK;
  if (is_misstated) type = holds_floats(reader->words_) ? SF_FORMAT_FLOAT : SF_FORMAT_PCM_32;
  if (reader->words_ == WavWords::kPacked) type = SF_FORMAT_PCM_24;
  const int bytes = bytes_per_sample(type);
  if (!reader->sound_ || (bytes == 0 && is_left_to_ffmpeg(reader->info_.format, map))) return {};

  reader->needs_double_ = type == SF_FORMAT_PCM_32 || type == SF_FORMAT_DOUBLE;
  reader->speakers_ = read_speakers(file, map);
  if (bytes == 0) {
    reader->decode();
  } else if (is_misstated || map.end == FileMap::End::kOpen || map.end == FileMap::End::kStale) {
    const bool is_swapped =
        sf_command(reader->sound_.get(), SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) != 0;
    const bool is_big = is_swapped == (std::endian::native == std::endian::little);
    reader->open_bare(type | (is_big ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE), map.sound_start,
                      map.sound_end);
  }
  return reader;
}

std::unique_ptr<PcmReader> PcmReader::of_integers(const File& file, const AudioShape& shape,
                                                  unsigned bits) {
  auto reader = std::make_unique<PcmReader>(file);
  reader->info_.samplerate = shape.rate;
  reader->info_.channels = static_cast<int>(shape.channels);
  reader->needs_double_ = bits > std::numeric_limits<float>::digits;
  reader->open_bare(SF_FORMAT_PCM_32 | SF_ENDIAN_CPU, 0, file.size());
  return reader;
}

// Into a scratch file, since most of libsndfile's codecs cannot seek.
void PcmReader::decode() {
  decoded_ = File::scratch();
  Interleaved<float> frames(kSoundFileBlock, info_.channels);
  while (const sf_count_t count = sf_readf_float(sound_.get(), frames.data(), frames.rows())) {
    decoded_->append(frames.data(), count * info_.channels * sizeof(float));
  }
  open_bare(SF_FORMAT_FLOAT | SF_ENDIAN_CPU, 0, decoded_->size());
}

// Takes everything from byte `start` to `end` for samples.
void PcmReader::open_bare(int format, std::int64_t start, std::int64_t end) {
  const File& samples = decoded_ ? *decoded_ : file_;
  info_.format = SF_FORMAT_RAW | format;
  std::string error;
  sound_ = open_sound_file(samples.descriptor(), info_, error);
  if (!sound_) throw Error("cannot read {}: {}", file_.name(), error);
  sf_command(sound_.get(), SFC_SET_RAW_START_OFFSET, &start, sizeof start);
  info_.frames = (end - start) / bytes_per_sample(format) / info_.channels;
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
  if (needs_double_) {
    read_as<double>(sf_readf_double, start, block);
  } else {
    read_as<float>(sf_readf_float, start, block);
  }
  if (holds_floats(words_)) block *= words_ == WavWords::kFloats16 ? 0x1p-15 : 0x1p-23;
  if (words_ == WavWords::kLower || words_ == WavWords::kEither) {
    block = 256 * block - 2 * (128 * block + 0.5).floor();  // a shift that drops the highest byte
  }
}

}  // namespace stemfill
