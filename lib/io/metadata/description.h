#pragma once

// What a file says about its sound, in terms that belong to no container.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.h"

namespace stemfill {

/// Both are UTF-8. The key is a Vorbis comment's, such as "ALBUMARTIST", and may repeat.
struct Tag {
  std::string key;
  std::string value;

  bool operator==(const Tag&) const = default;
};

struct Picture {
  std::uint64_t type = 3;  ///< as in ID3 and FLAC: 3 is the front cover
  std::string mime_type{};
  std::string caption{};
  std::string data{};
};

/// A cue, or a region if it has a length. Both are in samples.
struct Marker {
  std::int64_t start = 0;
  std::int64_t length = 0;
  std::string name{};
};

/// How a sampler plays the sound.
struct Instrument {
  struct Loop {
    std::uint64_t start = 0;
    std::uint64_t end = 0;  ///< the sample after the last
    bool alternates = false;
  };
  std::uint64_t note = 60;  ///< MIDI's number for the pitch
  int cents = 0;            ///< by which it is played higher
  int decibels = 0;
  std::string ranges{0, 127, 1, 127};  ///< the lowest and highest note, and velocity: a byte each
  std::vector<Loop> loops{};
};

/// A named part of a file or of an ID3 tag.
struct Chunk {
  std::string id;
  std::string body;
  bool follows_sound = true;
};

struct Description {
  std::vector<Tag> tags;
  std::vector<Picture> pictures;
  std::vector<Marker> markers;
  std::optional<Instrument> instrument;
  /// The length of an Apple loop, which states no tempo.
  std::int64_t beats = 0;
  /// Those that are neither text nor pictures, such as ratings and DJ programs' cues.
  std::vector<Chunk> id3_frames;
  /// What else the file holds, in words for a warning.
  std::vector<std::string> others;

  /// Takes a key of Vorbis, ID3 or FFmpeg, in any letter case. Passes over an empty value, a
  /// repeat, and what describes the old encoding, such as the encoder's name.
  void add_tag(std::string_view key, std::string_view value);
  /// Each key's values, with `separator` between them.
  [[nodiscard]] std::map<std::string, std::string> joined_tags(std::string_view separator) const;
  /// As the tag BPM.
  void add_tempo(double beats_per_minute);
};

/// One tag's names. An empty one means that the format has none.
struct TagNames {
  std::string_view vorbis;
  std::string_view id3{};
  std::string_view info{};  ///< in WAV's INFO list
  std::string_view aiff{};
  std::string_view ffmpeg{};  ///< where it is none of the first two
};
using TagFormat = std::string_view TagNames::*;

/// What the tag `name` of one format is called in another; empty if there is no such name.
std::string_view translate_tag(std::string_view name, TagFormat from, TagFormat to);

}  // namespace stemfill
