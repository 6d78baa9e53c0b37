#include "io/sound_writer.h"

#include "io/bytes.h"

namespace stemfill {
namespace {

constexpr unsigned kLastFlacBlock = 0x80;
constexpr unsigned kFlacPadding = 1;

std::string flac_block_header(std::uint64_t type, std::size_t size) {
  return big_endian(type, 1) + big_endian(size, 3);
}

}  // namespace

SoundWriter::SoundWriter(File& file, const AudioShape& shape, Container container, int subtype,
                         int bits, const AudioMetadata& metadata)
    : file_(file), container_(container), speakers_(metadata.speakers) {
  frame(metadata.chunks_for(container, shape.channels, lost_));
  const int major = major_format(shape, bits);
  SF_INFO info{0, shape.rate, static_cast<int>(shape.channels), major | subtype, 0, 0};
  SF_VIRTUAL_IO functions = access();
  sound_.reset(sf_open_virtual(&functions, SFM_WRITE, &info, this));
  require(sound_ != nullptr);
  // The PEAK chunk holds a timestamp. In RF64, asking for its removal adds it.
  if (major != SF_FORMAT_RF64) sf_command(sound_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, 0);
  if (speakers_.is_ambisonic) {
    sf_command(sound_.get(), SFC_WAVEX_SET_AMBISONIC, nullptr, SF_AMBISONIC_B_FORMAT);
  }
}

void SoundWriter::frame(const Chunks& chunks) {
  const auto order = container_ == Container::kWav ? std::endian::little : std::endian::big;
  for (const auto& [id, body, follows_sound] : chunks) {
    if (container_ == Container::kFlac) {
      before_sound_ += flac_block_header(std::stoul(id), body.size()) + body;
    } else {
      (follows_sound ? after_sound_ : before_sound_) += framed_chunk(id, body, order);
    }
  }
}

int SoundWriter::major_format(const AudioShape& shape, int bits) const {
  constexpr Index kMaxBytes = (Index{1} << 32) - (1 << 20);  // less room for the header
  const Index metadata_bytes = std::ssize(before_sound_) + std::ssize(after_sound_);
  const bool is_large = shape.length * shape.channels * (bits / 8) + metadata_bytes > kMaxBytes;
  if (container_ == Container::kFlac) {
    if (is_flac_rate(shape.rate)) return SF_FORMAT_FLAC;
    throw Error("{} cannot be FLAC at {} Hz; use WAV", file_.name(), shape.rate);
  }
  if (container_ == Container::kAiff) {
    if (is_large) throw Error("{} would outgrow AIFF's 4 GiB; use WAV", file_.name());
    return SF_FORMAT_AIFF;
  }
  if (is_large) return SF_FORMAT_RF64;
  return speakers_.needs_stating(shape.channels) ? SF_FORMAT_WAVEX : SF_FORMAT_WAV;
}

SF_VIRTUAL_IO SoundWriter::access() {
  SF_VIRTUAL_IO functions{};
  functions.get_filelen = [](void* self) { return static_cast<SoundWriter*>(self)->length_; };
  functions.tell = [](void* self) { return static_cast<SoundWriter*>(self)->position_; };
  functions.seek = [](sf_count_t offset, int whence, void* self) {
    SoundWriter& writer = *static_cast<SoundWriter*>(self);
    if (whence != SEEK_SET) offset += whence == SEEK_CUR ? writer.position_ : writer.length_;
    return writer.position_ = offset;
  };
  functions.write = [](const void* bytes, sf_count_t count, void* self) -> sf_count_t {
    SoundWriter& writer = *static_cast<SoundWriter*>(self);
    try {
      writer.file_.write(std::ssize(writer.before_sound_) + writer.position_,
                         {static_cast<const char*>(bytes), static_cast<std::size_t>(count)});
    } catch (...) {
      writer.failure_ = std::current_exception();  // libsndfile overlooks some failed writes
      return 0;
    }
    writer.length_ = std::max(writer.length_, writer.position_ += count);
    return count;
  };
  return functions;
}

void SoundWriter::require(bool has_succeeded) const {
  if (failure_) std::rethrow_exception(failure_);
  if (!has_succeeded) throw Error("cannot write {}: {}", file_.name(), sf_strerror(sound_.get()));
}

void SoundWriter::finish() {
  require(sf_close(sound_.release()) == 0);
  const FileMap map = map_file(file_, std::ssize(before_sound_));
  if (container_ == Container::kFlac) return finish_flac(map);
  finish_wav_or_aiff(map);
}

// libsndfile's header is STREAMINFO and a comment of its own, which becomes padding.
void SoundWriter::finish_flac(const FileMap& map) {
  if (before_sound_.empty()) return;
  const std::string info = map.chunks.front().body(file_);
  const std::string header = "fLaC" + flac_block_header(0, info.size()) + info + before_sound_;
  const std::size_t padding = map.sound_start - header.size() - 4;
  file_.write(0, header + flac_block_header(kLastFlacBlock + kFlacPadding, padding) +
                     std::string(padding, '\0'));
}

void SoundWriter::finish_wav_or_aiff(const FileMap& map) {
  const std::int64_t gap = std::ssize(before_sound_);
  const std::int64_t sound_chunk = map.sound_start - (container_ == Container::kAiff ? 16 : 8);
  std::string header = file_.read_up_to(gap, sound_chunk - gap);
  file_.write(gap + length_, std::string(length_ % 2, '\0') + after_sound_);

  const std::int64_t size = file_.size() - 8;
  if (const ChunkPlace* long_sizes = map.find("ds64")) {
    header.replace(long_sizes->start - gap, 8, little_endian(size, 8));
  } else {
    header.replace(4, 4,
                   container_ == Container::kWav ? little_endian(size, 4) : big_endian(size, 4));
  }
  constexpr std::int64_t kExtensibleFormatBytes = 40;
  const ChunkPlace* format = map.find("fmt ");
  if (format != nullptr && format->size == kExtensibleFormatBytes) {
    header.replace(format->start - gap + 20, 4, little_endian(speakers_.mask, 4));
  }
  file_.write(0, header + before_sound_);
}

}  // namespace stemfill
