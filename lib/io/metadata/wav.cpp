// WAV's INFO list, its cues and their labels.

#include <map>

#include "io/bytes.h"
#include "io/metadata/formats.h"

namespace stemfill {
namespace {

using Cues = std::map<std::uint64_t, Marker>;  // by their numbers

void read_wav_list(Fields list, std::endian order, Cues& cues, Description& description) {
  const std::string_view type = list.take(4);
  if (type != "INFO" && type != "adtl") return description.others.push_back(chunk_in_words(type));
  while (!list.empty()) {
    const std::string_view id = list.take(4);
    Fields item(list.take(list.number(4)), order);
    while (list.rest().starts_with('\0')) list.skip(1);
    if (type == "INFO") {
      const std::string_view key = translate_tag(id, &TagNames::info, &TagNames::vorbis);
      description.add_tag(key.empty() ? id : key, item.text());
    } else if (id == "labl") {
      Marker& marker = cues[item.number(4)];
      marker.name = as_utf8(item.text());
    } else if (id == "ltxt") {
      Marker& marker = cues[item.number(4)];
      marker.length = static_cast<std::int64_t>(item.number(4));
    } else {
      description.others.emplace_back("the markers' notes");
    }
  }
}

std::string wav_item(std::string_view id, const std::string& body) {
  return framed_chunk(id, body, std::endian::little);
}

void add_wav_markers(const std::vector<Marker>& markers, Chunks& chunks, Losses& lost) {
  std::string points;
  std::string labels = "adtl";
  std::uint64_t count = 0;
  for (const auto& [start, length, name] : markers) {
    if (start < 0 || start + length > UINT32_MAX) {
      lost.emplace_back("markers past sample 4,294,967,295");
      continue;
    }
    const std::string number = little_endian(++count, 4);
    const std::string position = little_endian(start, 4);
    points.append(number).append(position).append("data").append(8, '\0').append(position);
    labels += wav_item("labl", number + name + '\0');
    if (length > 0) {
      labels += wav_item("ltxt", number + little_endian(length, 4) + "rgn " + little_endian(0, 8));
    }
  }
  if (count == 0) return;
  chunks.push_back({"cue ", little_endian(count, 4) + points});
  chunks.push_back({"LIST", labels});
}

}  // namespace

void read_wav_chunks(const Chunks& chunks, std::endian order, Description& description) {
  Cues cues;
  for (const Chunk& chunk : chunks) {
    Fields fields(chunk.body, order);
    if (chunk.id == "LIST" || chunk.id == "list") {
      read_wav_list(fields, order, cues, description);
    } else if (chunk.id == "cue ") {
      for (auto left = fields.number(4); left > 0 && !fields.empty(); --left) {
        Marker& marker = cues[fields.number(4)];
        marker.start = static_cast<std::int64_t>(fields.skip(16).number(4));
      }
    } else {
      description.others.push_back(chunk_in_words(chunk.id));
    }
  }
  for (const auto& [number, marker] : cues) description.markers.push_back(marker);
}

Chunks wav_chunks(const Description& description, Losses& lost) {
  Chunks chunks;
  std::map<std::string_view, std::string> values;
  for (const auto& [key, value] : description.tags) {
    const std::string_view id = translate_tag(key, &TagNames::vorbis, &TagNames::info);
    if (id.empty()) continue;
    std::string& joined = values[id];
    joined += joined.empty() ? value : "; " + value;
  }
  std::string info = "INFO";
  for (const auto& [id, value] : values) info += wav_item(id, value + '\0');
  if (!values.empty()) chunks.push_back({"LIST", info});
  add_wav_markers(description.markers, chunks, lost);
  if (std::string tag = id3_tag(description); !tag.empty()) chunks.push_back({"id3 ", tag});
  return chunks;
}

}  // namespace stemfill
