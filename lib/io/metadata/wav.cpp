// WAV's INFO list, its cues and their labels, its loops, and the broadcast extension.

#include <array>
#include <cmath>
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

// EBU Tech 3285.
constexpr std::array<std::pair<std::string_view, int>, 5> kBroadcastTexts{
    {{"DESCRIPTION", 256},
     {"ORIGINATOR", 32},
     {"ORIGINATOR_REFERENCE", 32},
     {"ORIGINATION_DATE", 10},
     {"ORIGINATION_TIME", 8}}};
constexpr int kUmidAndLoudnessBytes = 254;

void read_broadcast(Fields fields, Description& description) {
  for (const auto& [key, bytes] : kBroadcastTexts) {
    description.add_tag(key, fields.padded_text(bytes));
  }
  description.add_tag("TIME_REFERENCE", std::to_string(fields.number(8)));
  if (fields.skip(2).take(kUmidAndLoudnessBytes).find_first_not_of('\0') != std::string::npos) {
    description.others.emplace_back("the broadcast UMID and loudness");
  }
  description.add_tag("CODING_HISTORY", fields.text());
}

void add_broadcast(const std::vector<Tag>& tags, Chunks& chunks) {
  const auto value = [&](std::string_view key) {
    const auto tag = std::ranges::find(tags, key, &Tag::key);
    return tag == tags.end() ? std::string() : tag->value;
  };
  const std::string time = value("TIME_REFERENCE");
  if (time.empty()) return;
  std::string body;
  for (const auto& [key, bytes] : kBroadcastTexts) {
    body += std::string(first_letters(value(key), bytes)).append(bytes, '\0').substr(0, bytes);
  }
  body += little_endian(std::strtoull(time.c_str(), nullptr, 10), 8) + little_endian(1, 2);
  chunks.push_back(
      {"bext", body.append(kUmidAndLoudnessBytes, '\0') + value("CODING_HISTORY"), false});
}

// The pitch in `smpl` is the sound's own: a note, and a fraction of a semitone above it.
constexpr double kCentsPerFraction = 100 / 0x1p32;

void read_sampler(Fields fields, Instrument& instrument, Losses& others) {
  instrument.note = fields.skip(12).number(4);
  instrument.cents =
      -static_cast<int>(std::lround(static_cast<double>(fields.number(4)) * kCentsPerFraction));
  if (instrument.cents < -50) {
    instrument.cents += 100;
    ++instrument.note;
  }
  auto left = fields.skip(8).number(4);
  for (fields.skip(4); left > 0 && !fields.empty(); --left) {
    const std::uint64_t direction = fields.skip(4).number(4);
    if (direction > 1) others.emplace_back("a loop's backward direction");
    instrument.loops.push_back({fields.number(4), fields.number(4) + 1, direction == 1});
    fields.skip(8);
  }
}

void add_instrument(const Instrument& instrument, Chunks& chunks) {
  const auto& [note, cents, decibels, ranges, loops] = instrument;
  const double above = (cents > 0 ? 100 : 0) - cents;
  std::string body = std::string(12, '\0') + little_endian(cents > 0 ? note - 1 : note, 4) +
                     little_endian(std::llround(above / kCentsPerFraction), 4) +
                     little_endian(0, 8) + little_endian(loops.size(), 4) + little_endian(0, 4);
  for (const auto& [start, end, alternates] : loops) {
    body += little_endian(0, 4) + little_endian(alternates ? 1 : 0, 4) + little_endian(start, 4) +
            little_endian(end - 1, 4) + little_endian(0, 8);
  }
  chunks.push_back({"smpl", body});
  chunks.push_back({"inst", little_endian(note, 1) + little_endian(cents, 1) +
                                little_endian(decibels, 1) + ranges});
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
  const auto instrument = [&]() -> Instrument& {
    return description.instrument ? *description.instrument : description.instrument.emplace();
  };
  for (const Chunk& chunk : chunks) {
    Fields fields(chunk.body, order);
    if (chunk.id == "LIST" || chunk.id == "list") {
      read_wav_list(fields, order, cues, description);
    } else if (chunk.id == "cue ") {
      for (auto left = fields.number(4); left > 0 && !fields.empty(); --left) {
        Marker& marker = cues[fields.number(4)];
        marker.start = static_cast<std::int64_t>(fields.skip(16).number(4));
      }
    } else if (chunk.id == "bext") {
      read_broadcast(fields, description);
    } else if (chunk.id == "smpl") {
      read_sampler(fields, instrument(), description.others);
    } else if (chunk.id == "inst" && chunk.body.size() >= 7) {
      instrument().note = fields.number(1);
      instrument().cents = fields.signed_number(1);
      instrument().decibels = fields.signed_number(1);
      instrument().ranges = fields.take(4);
    } else {
      if (chunk.id == "acid") {
        description.add_tempo(
            std::bit_cast<float>(static_cast<std::uint32_t>(fields.skip(20).number(4))));
      }
      description.others.push_back(chunk_in_words(chunk.id));
    }
  }
  for (const auto& [number, marker] : cues) description.markers.push_back(marker);
}

Chunks wav_chunks(const Description& description, Losses& lost) {
  Chunks chunks;
  std::string info;
  for (const auto& [key, value] : description.joined_tags("; ")) {
    const std::string_view id = translate_tag(key, &TagNames::vorbis, &TagNames::info);
    if (!id.empty()) info += wav_item(id, value + '\0');
  }
  if (!info.empty()) chunks.push_back({"LIST", "INFO" + info});
  add_wav_markers(description.markers, chunks, lost);
  add_broadcast(description.tags, chunks);
  if (description.instrument) add_instrument(*description.instrument, chunks);
  if (std::string tag = id3_tag(description); !tag.empty()) chunks.push_back({"id3 ", tag});
  return chunks;
}

}  // namespace stemfill
