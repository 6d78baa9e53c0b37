#include "io/metadata/metadata.h"

#include <array>
#include <functional>

#include "io/bytes.h"

namespace stemfill {
namespace {

// These hold the encoding, padding, or peaks, checksums and seek points of the old samples.
constexpr std::array kEncodingChunks = {"fmt ", "fact", "ds64", "data", "JUNK", "junk", "PAD ",
                                        "FLLR", "PEAK", "levl", "MD5 ", "LGWV", "COMM", "FVER",
                                        "SSND", "wave", "desc", "chan", "kuki", "pakt", "free",
                                        "peak", "ovvw", "0",    "1",    "3"};

bool is_id3(const Chunk& chunk) { return lower_case(chunk.id) == "id3 "; }

Speakers take_flac_speakers(std::vector<Tag>& tags) {
  const auto tag = std::ranges::find(tags, kChannelMaskTag, &Tag::key);
  if (tag == tags.end()) return {};
  Speakers speakers{std::strtoull(tag->value.c_str(), nullptr, 16)};
  tags.erase(tag);
  return speakers;
}

// What `description` has stays: it is from an ID3 tag, which holds more than the container's own.
void add_missing(const Description& more, Description& description) {
  const std::vector<Tag> known = description.tags;
  for (const Tag& tag : more.tags) {
    if (std::ranges::count(known, tag.key, &Tag::key) == 0) description.tags.push_back(tag);
  }
  if (description.pictures.empty()) description.pictures = more.pictures;
  if (description.markers.empty()) description.markers = more.markers;
  if (!description.instrument) description.instrument = more.instrument;
  description.beats += more.beats;
  description.others.insert(description.others.end(), more.others.begin(), more.others.end());
}

Chunk core_audio_layout(const Speakers& speakers) {
  return {"CHAN", big_endian(kBitmapLayout, 4) + big_endian(speakers.mask, 4) + big_endian(0, 4),
          false};
}

Chunks mapped_chunks(Description description, const Speakers& speakers, Container target,
                     std::ptrdiff_t channels, Losses& lost) {
  const bool is_stated = speakers.mask != 0 && speakers.needs_stating(channels);
  if (speakers.is_exotic) lost.emplace_back("the names of the speakers");
  if (target == Container::kWav) return wav_chunks(description, lost);
  if (speakers.is_ambisonic) lost.emplace_back("the mark of ambisonic B-format");
  if (target == Container::kFlac) {
    const std::string mask = fmt::format("0x{:04X}", speakers.mask);
    if (is_stated) description.add_tag(kChannelMaskTag, mask);
    return flac_blocks(description, lost);
  }
  Chunks chunks = aiff_chunks(description, lost);
  if (is_stated) chunks.push_back(core_audio_layout(speakers));
  return chunks;
}

}  // namespace

std::string chunk_in_words(std::string_view id) {
  constexpr Names<std::string_view, 6> kWords{{{"id3 ", "the ID3 tag"},
                                               {"iXML", "the iXML notes"},
                                               {"acid", "the loop's key and metre"},
                                               {"basc", "the loop's key and metre"},
                                               {"mark", "CAF's markers"},
                                               {"2", "FLAC's application data"}}};
  const auto* row = std::ranges::find(kWords, id, &Named<std::string_view>::name);
  if (row != kWords.end()) return std::string(row->value);
  std::string name(id);
  std::ranges::replace_if(name, std::not_fn(is_printable), '?');
  return fmt::format("the chunk '{}'", name);
}

std::string framed_chunk(std::string_view id, std::string_view body, std::endian order) {
  const std::size_t size = body.size();
  std::string bytes(id);
  bytes += order == std::endian::big ? big_endian(size, 4) : little_endian(size, 4);
  return bytes.append(body).append(size % 2, '\0');
}

AudioMetadata::AudioMetadata(const File& file, const FileMap& map)
    : speakers(read_speakers(file, map)) {
  Chunks own;
  for (const ChunkPlace& place : map.chunks) {
    if (std::ranges::count(kEncodingChunks, place.id) > 0) continue;
    const Chunk chunk{place.id, place.body(file), place.start > map.sound_start};
    if (!is_id3(chunk)) {
      own.push_back(chunk);
    } else if (!read_id3_tag(chunk.body, description) && map.family != FileFamily::kStream) {
      description.others.emplace_back("an old ID3 tag");
    }
    // Wave64 names some chunks by numbers, and FLAC has no block for ID3.
    const bool is_stray = map.family == FileFamily::kFlac
                              ? is_id3(chunk)
                              : !std::ranges::all_of(chunk.id, is_printable);
    if (is_stray) {
      strays.push_back(chunk_in_words(chunk.id));
    } else {
      chunks.push_back(chunk);
    }
  }

  Description native;
  if (map.family == FileFamily::kWav || map.family == FileFamily::kBigEndianWav) {
    const bool is_usual = map.family == FileFamily::kWav;
    if (is_usual) container = Container::kWav;
    read_wav_chunks(own, is_usual ? std::endian::little : std::endian::big, native);
  } else if (map.family == FileFamily::kFlac) {
    container = Container::kFlac;
    read_flac_blocks(own, native);
    speakers = take_flac_speakers(native.tags);
  } else if (map.family == FileFamily::kAiff) {
    container = Container::kAiff;
    read_aiff_chunks(own, native);
    if (!speakers.order.empty()) {
      *std::ranges::find(chunks, "CHAN", &Chunk::id) = core_audio_layout(speakers);
    }
  } else if (map.family == FileFamily::kCaf) {
    read_caf_chunks(own, native);
  }
  add_missing(native, description);
}

void AudioMetadata::add_ape_tag(const File& file) {
  Description more;
  if (!read_ape_tag(file, more)) return;
  add_missing(more, description);
  strays.emplace_back("the APE tag");
}

Chunks AudioMetadata::chunks_for(Container target, std::ptrdiff_t channels, Losses& lost) const {
  lost = target == container ? strays : description.others;
  Chunks carried =
      target == container ? chunks : mapped_chunks(description, speakers, target, channels, lost);
  std::ranges::sort(lost);
  lost.erase(std::unique(lost.begin(), lost.end()), lost.end());
  return carried;
}

}  // namespace stemfill
