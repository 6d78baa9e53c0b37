#include "io/metadata/description.h"

#include <fmt/format.h>
#include <iconv.h>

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

void Description::add_tempo(double beats_per_minute) {
  if (beats_per_minute > 0 && std::ranges::count(tags, "BPM", &Tag::key) == 0) {
    add_tag("BPM", fmt::format("{:.5g}", beats_per_minute));
  }
}

std::string as_utf8(std::string_view text, const char* encoding) {
  std::string input(text);
  // Windows-1252 leaves five bytes undefined, and Latin-1 none.
  for (const char* source : {encoding, "WINDOWS-1252", "ISO-8859-1"}) {
    iconv_t converter = iconv_open("UTF-8", source);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) continue;
    std::string output(3 * input.size(), '\0');
    char* from = input.data();
    char* to = output.data();
    std::size_t unread = input.size();
    std::size_t room = output.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread == 0) return output.substr(0, output.size() - room);
  }
  return {};
}

}  // namespace stemfill
