#include "io/metadata/description.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace stemfill {
namespace {

// Where a name occurs twice, the first is written.
constexpr auto kTagNames = std::to_array<TagNames>({
    {"TITLE", "TIT2", "INAM", "NAME"},
    {"ARTIST", "TPE1", "IART", "AUTH"},
    {"COMMENT", "COMM", "ICMT", "ANNO"},
    {"COPYRIGHT", "TCOP", "ICOP", "(c) "},
    {"ALBUM", "TALB", "IPRD"},
    {"DATE", "TDRC", "ICRD"},
    {"DATE", "TYER"},
    {"GENRE", "TCON", "IGNR"},
    {"TRACKNUMBER", "TRCK", "ITRK", "", "TRACK"},
    {"TRACKNUMBER", "", "IPRT"},
    {"DISCNUMBER", "TPOS", "", "", "DISC"},
    {"ALBUMARTIST", "TPE2", "", "", "ALBUM_ARTIST"},
    {"COMPOSER", "TCOM"},
    {"CONDUCTOR", "TPE3"},
    {"REMIXER", "TPE4"},
    {"LYRICIST", "TEXT"},
    {"LYRICS", "USLT"},
    {"GROUPING", "TIT1"},
    {"SUBTITLE", "TIT3"},
    {"PUBLISHER", "TPUB"},
    {"ISRC", "TSRC"},
    {"BPM", "TBPM", "IBPM"},
    {"INITIALKEY", "TKEY"},
    {"COMPILATION", "TCMP"},
    {"MOOD", "TMOO"},
    {"MEDIA", "TMED", "IMED"},
    {"ORIGINALDATE", "TDOR"},
    {"TITLESORT", "TSOT"},
    {"ARTISTSORT", "TSOP"},
    {"ALBUMSORT", "TSOA"},
    {"LANGUAGE", "TLAN", "ILNG"},
    {"ENCODEDBY", "TENC", "ITCH", "", "ENCODED_BY"},
    {"ENCODER", "TSSE", "ISFT"},
    {"ENGINEER", "", "IENG"},
    {"KEYWORDS", "", "IKEY"},
    {"SUBJECT", "", "ISBJ"},
    {"SOURCE", "", "ISRC"},
});

constexpr std::array kEncodingTags = {"ENCODER",           "MAJOR_BRAND", "MINOR_VERSION",
                                      "COMPATIBLE_BRANDS", "DURATION",    "VENDOR_ID",
                                      "HANDLER_NAME",      "ITUNSMPB",    "TLEN"};

}  // namespace

std::string_view translate_tag(std::string_view name, TagFormat from, TagFormat to) {
  const auto* row = std::ranges::find(kTagNames, name, from);
  return name.empty() || row == kTagNames.end() ? std::string_view() : row->*to;
}

void Description::add_tag(std::string_view key, std::string_view value) {
  Tag tag{as_utf8(key), as_utf8(value)};
  for (char& c : tag.key) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  for (const TagFormat format : {&TagNames::id3, &TagNames::ffmpeg}) {
    const std::string_view name = translate_tag(tag.key, format, &TagNames::vorbis);
    if (!name.empty()) tag.key = name;
  }
  if (tag.value.empty() || std::ranges::count(kEncodingTags, tag.key) > 0) return;
  if (std::ranges::find(tags, tag) == tags.end()) tags.push_back(std::move(tag));
}

std::map<std::string, std::string> Description::joined_tags(std::string_view separator) const {
  std::map<std::string, std::string> values;
  for (const auto& [key, value] : tags) {
    std::string& joined = values[key];
    joined.append(joined.empty() ? "" : separator).append(value);
  }
  return values;
}

void Description::add_tempo(double beats_per_minute) {
  if (beats_per_minute > 0 && std::ranges::count(tags, "BPM", &Tag::key) == 0) {
    add_tag("BPM", fmt::format("{:.5g}", beats_per_minute));
  }
}

}  // namespace stemfill
