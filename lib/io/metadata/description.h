#pragma once

// What a file says about its sound, in terms that belong to no container.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
  /// Those that are neither text nor pictures, such as ratings and DJ programs' cues.
  std::vector<Chunk> id3_frames;
  /// What else the file holds, in words for a warning.
  std::vector<std::string> others;

  /// Takes a key of Vorbis, ID3 or FFmpeg, in any letter case. Passes over an empty value, a
  /// repeat, and what describes the old encoding, such as the encoder's name.
  void add_tag(std::string_view key, std::string_view value);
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

/// `text`, which is in the given encoding of iconv, as UTF-8. Text that is not valid there is taken
/// for Windows-1252.
std::string as_utf8(std::string_view text, const char* encoding = "UTF-8");

}  // namespace stemfill
