#include "io/pcm_reader.h"

#include <algorithm>
#include <array>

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

// libsndfile knows the layouts that AIFF and CAF give by name.
Speakers speakers_of(SNDFILE* sound, int channels) {
  constexpr std::array kInMaskOrder = {SF_CHANNEL_MAP_LEFT,
                                       SF_CHANNEL_MAP_RIGHT,
                                       SF_CHANNEL_MAP_CENTER,
                                       SF_CHANNEL_MAP_LFE,
                                       SF_CHANNEL_MAP_REAR_LEFT,
                                       SF_CHANNEL_MAP_REAR_RIGHT,
                                       SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
                                       SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
                                       SF_CHANNEL_MAP_REAR_CENTER,
                                       SF_CHANNEL_MAP_SIDE_LEFT,
                                       SF_CHANNEL_MAP_SIDE_RIGHT};
  std::vector<int> positions(channels);
  const int bytes = channels * static_cast<int>(sizeof(int));
  if (channels == 1 || sf_command(sound, SFC_GET_CHANNEL_MAP_INFO, positions.data(), bytes) == 0) {
    return {};
  }
  Speakers speakers;
  for (const int position : positions) {
    const auto* found = std::ranges::find(kInMaskOrder, position);
    const std::uint64_t bit = std::uint64_t{1} << (found - kInMaskOrder.begin());
    if (found == kInMaskOrder.end() || bit <= speakers.mask) return {.is_out_of_order = true};
    speakers.mask |= bit;
  }
  return speakers;
}

}  // namespace

std::unique_ptr<PcmReader> PcmReader::open(const File& file, const FileMap& map) {
  if (map.family == FileFamily::kStream) return {};  // libsndfile's MP3 decoder prints as it opens
  auto reader = std::make_unique<PcmReader>(file);
  std::string error;
  reader->sound_ = open_sound_file(file.descriptor(), SFM_READ, reader->info_, error);
  const int bytes = bytes_per_sample(reader->info_.format);
  if (!reader->sound_ || bytes == 0) return {};

  SNDFILE* sound = reader->sound_.get();
  const int type = reader->info_.format & SF_FORMAT_SUBMASK;
  reader->needs_double_ = type == SF_FORMAT_PCM_32 || type == SF_FORMAT_DOUBLE;
  reader->speakers_ = map.find("fmt ") != nullptr ? wav_speakers(file, map)
                                                  : speakers_of(sound, reader->info_.channels);
  if (map.end == FileMap::End::kOpen) {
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

// Takes everything from byte `start` on for samples.
void PcmReader::open_bare(int format, std::int64_t start, int sample_bytes) {
  info_.format = SF_FORMAT_RAW | format;
  std::string error;
  sound_ = open_sound_file(file_.descriptor(), SFM_READ, info_, error);
  if (!sound_) throw Error("cannot read {}: {}", file_.name(), error);
  sf_command(sound_.get(), SFC_SET_RAW_START_OFFSET, &start, sizeof start);
  info_.frames = (file_.size() - start) / sample_bytes / info_.channels;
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
    block.middleRows(done, frames.rows()) = frames.template cast<double>();
  }
}

void PcmReader::read(Index start, Eigen::Ref<Samples>& block) {
  if (needs_double_) return read_as<double>(sf_readf_double, start, block);
  read_as<float>(sf_readf_float, start, block);
}

}  // namespace stemfill
