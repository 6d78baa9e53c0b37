// AIFF's text chunks and markers, and the tags of its successor CAF.

#include "io/bytes.h"
#include "io/metadata/formats.h"

namespace stemfill {
namespace {

void read_aiff_markers(Fields fields, Description& description) {
  for (auto left = fields.number(2); left > 0 && !fields.empty(); --left) {
    const auto start = static_cast<std::int64_t>(fields.skip(2).number(4));
    const std::uint64_t size = fields.number(1);
    description.markers.push_back({start, 0, as_utf8(fields.take(size))});
    fields.skip(1 - size % 2);
  }
}

std::string aiff_markers(const std::vector<Marker>& markers, Losses& lost) {
  constexpr std::size_t kMostMarkers = 32767;
  constexpr std::size_t kLongestName = 255;
  if (markers.size() > kMostMarkers) lost.emplace_back("more than 32,767 markers");
  const std::size_t count = std::min(markers.size(), kMostMarkers);
  std::string body = big_endian(count, 2);
  for (std::size_t n = 0; n < count; ++n) {
    const std::string name = markers[n].name.substr(0, kLongestName);
    if (name != markers[n].name) lost.emplace_back("the ends of long marker names");
    if (markers[n].length > 0) lost.emplace_back("the regions' lengths");
    body += big_endian(n + 1, 2) + big_endian(markers[n].start, 4) + big_endian(name.size(), 1);
    body.append(name).append(1 - name.size() % 2, '\0');
  }
  return body;
}

}  // namespace

void read_aiff_chunks(const Chunks& chunks, Description& description) {
  for (const Chunk& chunk : chunks) {
    Fields fields(chunk.body, std::endian::big);
    const std::string_view key = translate_tag(chunk.id, &TagNames::aiff, &TagNames::vorbis);
    if (!key.empty()) {
      description.add_tag(key, fields.text());
    } else if (chunk.id == "MARK") {
      read_aiff_markers(fields, description);
    } else if (chunk.id == "COMT") {
      for (auto left = fields.number(2); left > 0 && !fields.empty(); --left) {
        const std::uint64_t size = fields.skip(6).number(2);
        description.add_tag("COMMENT",
                            Fields(fields.take(size + size % 2), std::endian::big).text());
      }
    } else if (chunk.id != "CHAN") {  // the speakers are mapped apart
      description.others.push_back(chunk_in_words(chunk.id));
    }
  }
}

Chunks aiff_chunks(const Description& description, Losses& lost) {
  Chunks chunks;
  for (const auto& [key, value] : description.tags) {
    const std::string id(translate_tag(key, &TagNames::vorbis, &TagNames::aiff));
    if (!id.empty() && std::ranges::count(chunks, id, &Chunk::id) == 0)
      chunks.push_back({id, value});
  }
  if (!description.markers.empty()) {
    chunks.push_back({"MARK", aiff_markers(description.markers, lost)});
  }
  if (std::string tag = id3_tag(description); !tag.empty()) chunks.push_back({"ID3 ", tag});
  return chunks;
}

void read_caf_chunks(const Chunks& chunks, Description& description) {
  for (const Chunk& chunk : chunks) {
    if (chunk.id != "info") {
      description.others.push_back(chunk_in_words(chunk.id));
      continue;
    }
    Fields fields(chunk.body, std::endian::big);
    for (fields.skip(4); !fields.empty();) {
      const std::string_view key = fields.text();
      description.add_tag(key, fields.text());
    }
  }
}

}  // namespace stemfill
