#include "io/sound_file.h"

#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <mutex>

namespace stemfill {
namespace {

bool is_riff(int container) {
  return container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX || container == SF_FORMAT_RF64;
}

std::string little_endian(std::size_t value) {
  std::string bytes;
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

SF_CHUNK_INFO chunk_named(std::string_view id) {
  SF_CHUNK_INFO chunk{};
  chunk.id_size = id.copy(chunk.id, id.size());
  return chunk;
}

std::string read_chunk(SNDFILE* file, std::string_view id) {
  constexpr unsigned kMaxBytes = 1U << 20U;
  SF_CHUNK_INFO chunk = chunk_named(id);
  const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file, &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != 0 || chunk.datalen > kMaxBytes) {
    return {};
  }
  std::string bytes(chunk.datalen, '\0');
  chunk.data = bytes.data();
  return sf_get_chunk_data(found, &chunk) == 0 ? bytes : std::string();
}

bool write_chunk(SNDFILE* file, std::string_view id, std::string bytes) {
  constexpr std::size_t kMaxBytes = 40000;  // libsndfile's whole header must fit in 100 kB
  if (bytes.size() > kMaxBytes) return false;
  SF_CHUNK_INFO chunk = chunk_named(id);
  chunk.datalen = bytes.size();
  bytes.append(4, '\0');  // libsndfile reads up to the next multiple of four
  chunk.data = bytes.data();
  return sf_set_chunk(file, &chunk) == 0;
}

int byte_count(const auto& values) { return static_cast<int>(values.size() * sizeof(values[0])); }

}  // namespace

SoundFile open_sound_file(int descriptor, int mode, SF_INFO& info, std::string& error) {
  static std::mutex mutex;  // the reason for a failed open is a global
  const std::scoped_lock lock(mutex);
  // libsndfile closes the descriptor after a failed open whatever it is told, so it gets a copy.
  SoundFile file(sf_open_fd(dup(descriptor), mode, &info, SF_TRUE));
  if (!file) error = sf_strerror(nullptr);
  return file;
}

AudioMetadata::AudioMetadata(SNDFILE* file, int channels)
    : broadcast_(Broadcast{}), channel_map_(channels), ixml_(read_chunk(file, "iXML")) {
  for (int tag = SF_STR_FIRST; tag <= SF_STR_LAST; ++tag) {
    const char* text = sf_get_string(file, tag);
    if (text != nullptr && *text != '\0' && tag != SF_STR_SOFTWARE) tags_.emplace_back(tag, text);
  }
  if (sf_command(file, SFC_GET_BROADCAST_INFO, &*broadcast_, sizeof(Broadcast)) == SF_FALSE) {
    broadcast_.reset();
  }
  if (sf_command(file, SFC_GET_CHANNEL_MAP_INFO, channel_map_.data(), byte_count(channel_map_)) ==
      SF_FALSE) {
    channel_map_.clear();
  }
  read_cues(file);
}

// libsndfile passes cues as a 32-bit count followed by that many points.
void AudioMetadata::read_cues(SNDFILE* file) {
  std::uint32_t count = 0;
  sf_command(file, SFC_GET_CUE_COUNT, &count, sizeof count);
  if (count == 0) return;
  cues_.resize(count);
  std::string packed(sizeof count + byte_count(cues_), '\0');
  sf_command(file, SFC_GET_CUE, packed.data(), byte_count(packed));
  std::memcpy(cues_.data(), packed.data() + sizeof count, byte_count(cues_));
}

bool AudioMetadata::write_cues(SNDFILE* file, int container) const {
  if (container == SF_FORMAT_AIFF) {
    const auto count = static_cast<std::uint32_t>(cues_.size());
    std::string packed(sizeof count + byte_count(cues_), '\0');
    std::memcpy(packed.data(), &count, sizeof count);
    std::memcpy(packed.data() + sizeof count, cues_.data(), byte_count(cues_));
    return sf_command(file, SFC_SET_CUE, packed.data(), byte_count(packed)) == SF_TRUE;
  }
  if (!is_riff(container)) return false;

  // libsndfile would drop the cues' names, and in RF64 the cues too.
  std::string points = little_endian(cues_.size());
  std::string labels = "adtl";
  for (const SF_CUE_POINT& cue : cues_) {
    points += little_endian(cue.indx) + little_endian(cue.position) + "data" + little_endian(0) +
              little_endian(0) + little_endian(cue.sample_offset);
    std::string name(cue.name, strnlen(cue.name, sizeof cue.name));
    if (name.empty()) continue;
    name.append(4 - name.size() % 4, '\0');
    labels += "labl" + little_endian(4 + name.size()) + little_endian(cue.indx) + name;
  }
  return write_chunk(file, "cue ", points) &&
         (labels.size() == 4 || write_chunk(file, "LIST", labels));
}

std::vector<std::string> AudioMetadata::apply(SNDFILE* file, int container) const {
  std::vector<std::string> lost;
  bool tagged = true;
  for (const auto& [tag, text] : tags_) tagged &= sf_set_string(file, tag, text.c_str()) == 0;
  if (!tagged) lost.emplace_back("some tags");
  if (auto copy = broadcast_;
      copy && sf_command(file, SFC_SET_BROADCAST_INFO, &*copy, sizeof(Broadcast)) == SF_FALSE) {
    lost.emplace_back("the broadcast timecode");
  }
  if (auto copy = channel_map_; !copy.empty()) {
    sf_command(file, SFC_SET_CHANNEL_MAP_INFO, copy.data(), byte_count(copy));
  }
  if (!cues_.empty() && !write_cues(file, container)) lost.emplace_back("the cue markers");
  if (!ixml_.empty() && !(is_riff(container) && write_chunk(file, "iXML", ixml_))) {
    lost.emplace_back("the iXML notes");
  }
  return lost;
}

}  // namespace stemfill
