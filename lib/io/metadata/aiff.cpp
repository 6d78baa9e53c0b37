// AIFF's text chunks, markers and loops, and the tags of its successor CAF.

#include <map>

#include "io/bytes.h"
#include "io/metadata/formats.h"

namespace stemfill {
namespace {

constexpr std::size_t kLoops = 2;  // one for the sustain, and one for the release
constexpr std::size_t kInstrumentBytes = 20;

using Positions = std::map<std::uint64_t, std::uint64_t>;  // by the markers' numbers

void read_aiff_markers(Fields fields, Positions& positions, Description& description) {
  for (auto left = fields.number(2); left > 0 && !fields.empty(); --left) {
    std::uint64_t& position = positions[fields.number(2)];
    position = fields.number(4);
    const auto start = static_cast<std::int64_t>(position);
    const std::uint64_t size = fields.number(1);
    description.markers.push_back({start, 0, as_utf8(fields.take(size))});
    fields.skip(1 - size % 2);
  }
}

Instrument read_aiff_instrument(Fields fields, Positions& positions) {
  Instrument instrument{.note = fields.number(1), .cents = fields.signed_number(1)};
  instrument.ranges = fields.take(4);
  instrument.decibels = fields.signed_number(2);
  for (std::size_t n = 0; n < kLoops; ++n) {
    const std::uint64_t mode = fields.number(2);
    const Instrument::Loop loop{positions[fields.number(2)], positions[fields.number(2)],
                                mode == 2};
    if (mode != 0 && loop.start < loop.end) instrument.loops.push_back(loop);
  }
  return instrument;
}

// A loop's ends are markers, which this adds where there are none.
std::string aiff_instrument(const Instrument& instrument, std::vector<Marker>& markers,
                            Losses& lost) {
  const auto marker_at = [&](std::uint64_t position) {
    const auto start = static_cast<std::int64_t>(position);
    const auto index = std::ranges::find(markers, start, &Marker::start) - markers.begin();
    if (index == std::ssize(markers)) markers.push_back({start});
    return big_endian(index + 1, 2);
  };
  const auto& [note, cents, decibels, ranges, loops] = instrument;
  if (loops.size() > kLoops) lost.emplace_back("more than two loops");
  std::string body = big_endian(note, 1) + big_endian(cents, 1) + ranges + big_endian(decibels, 2);
  for (std::size_t n = 0; n < std::min(loops.size(), kLoops); ++n) {
    body += big_endian(loops[n].alternates ? 2 : 1, 2) + marker_at(loops[n].start);
    body += marker_at(loops[n].end);
  }
  body.resize(kInstrumentBytes);
  return body;
}

std::string aiff_markers(const std::vector<Marker>& markers, Losses& lost) {
  constexpr std::size_t kMostMarkers = 32767;
  constexpr std::size_t kLongestName = 255;
  if (markers.size() > kMostMarkers) lost.emplace_back("more than 32,767 markers");
  const std::size_t count = std::min(markers.size(), kMostMarkers);
  std::string body = big_endian(count, 2);
  for (std::size_t n = 0; n < count; ++n) {
    const std::string_view name = first_letters(markers[n].name, kLongestName);
    if (name != markers[n].name) lost.emplace_back("the ends of long marker names");
    if (markers[n].length > 0) lost.emplace_back("the regions' lengths");
    body += big_endian(n + 1, 2) + big_endian(markers[n].start, 4) + big_endian(name.size(), 1);
    body.append(name).append(1 - name.size() % 2, '\0');
  }
  return body;
}

}  // namespace

void read_aiff_chunks(const Chunks& chunks, Description& description) {
  Positions positions;
  std::string_view instrument;
  for (const Chunk& chunk : chunks) {
    Fields fields(chunk.body, std::endian::big);
    const std::string_view key = translate_tag(chunk.id, &TagNames::aiff, &TagNames::vorbis);
    if (!key.empty()) {
      description.add_tag(key, fields.text());
    } else if (chunk.id == "MARK") {
      read_aiff_markers(fields, positions, description);
    } else if (chunk.id == "INST" && chunk.body.size() == kInstrumentBytes) {
      instrument = chunk.body;
    } else if (chunk.id == "COMT") {
      for (auto left = fields.number(2); left > 0 && !fields.empty(); --left) {
        const std::uint64_t size = fields.skip(6).number(2);
        description.add_tag("COMMENT", fields.padded_text(size + size % 2));
      }
    } else if (chunk.id != "CHAN") {  // the speakers are mapped apart
      if (chunk.id == "basc")
        description.beats = static_cast<std::int64_t>(fields.skip(4).number(4));
      description.others.push_back(chunk_in_words(chunk.id));
    }
  }
  if (instrument.empty()) return;
  description.instrument = read_aiff_instrument({instrument, std::endian::big}, positions);
}

Chunks aiff_chunks(const Description& description, Losses& lost) {
  Chunks chunks;
  for (const auto& [key, value] : description.tags) {
    const std::string id(translate_tag(key, &TagNames::vorbis, &TagNames::aiff));
    if (!id.empty() && std::ranges::count(chunks, id, &Chunk::id) == 0)
      chunks.push_back({id, value});
  }
  std::vector<Marker> markers = description.markers;
  const auto& instrument = description.instrument;
  const std::string loops = instrument ? aiff_instrument(*instrument, markers, lost) : "";
  if (!markers.empty()) chunks.push_back({"MARK", aiff_markers(markers, lost)});
  if (instrument) chunks.push_back({"INST", loops});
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
