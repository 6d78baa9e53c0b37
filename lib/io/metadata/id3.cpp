// ID3v2, in which WAV and AIFF keep the tags that they have no chunk for.

#include <array>

#include "io/bytes.h"
#include "io/metadata/formats.h"

namespace stemfill {
namespace {

constexpr unsigned kSynchsafeBits = 7;

// The strings of a frame, whose first byte gives their encoding.
class FrameText {
 public:
  explicit FrameText(std::string_view body)
      : fields(body, std::endian::big), encoding_(fields.number(1) % 4) {}

  std::string next() {
    constexpr std::array kEncodings = {"WINDOWS-1252", "UTF-16", "UTF-16BE", "UTF-8"};
    return as_utf8(fields.text(encoding_ == 1 || encoding_ == 2 ? 2 : 1), kEncodings.at(encoding_));
  }

  Fields fields;

 private:
  std::size_t encoding_;
};

bool has_language(std::string_view id) { return id == "COMM" || id == "USLT"; }

void read_id3_frame(std::string_view id, std::string_view body, Description& description) {
  FrameText text(body);
  if (id == "APIC") {
    Picture& picture = description.pictures.emplace_back();
    picture.mime_type = text.fields.text();
    picture.type = text.fields.number(1);
    picture.caption = text.next();
    picture.data = text.fields.rest();
  } else if (id.starts_with('T') || has_language(id)) {
    if (has_language(id)) text.fields.skip(3);
    const std::string key = id == "TXXX" || has_language(id) ? text.next() : "";
    while (!text.fields.empty()) description.add_tag(key.empty() ? id : key, text.next());
  } else {
    description.id3_frames.push_back({std::string(id), std::string(body)});
  }
}

// Unsynchronisation puts a zero after each byte FF.
std::string resynchronised(std::string_view bytes) {
  std::string plain;
  char last = 0;
  for (const char byte : bytes) {
    if (last != '\xff' || byte != 0) plain += byte;
    last = byte;
  }
  return plain;
}

std::string id3_frame(std::string_view id, const std::string& body) {
  return std::string(id) + big_endian(body.size(), 4, kSynchsafeBits) + big_endian(0, 2) + body;
}

}  // namespace

bool read_id3_tag(std::string_view tag, Description& description) {
  constexpr unsigned kUnsynchronisedTag = 0x80;
  constexpr unsigned kExtendedHeader = 0x40;
  constexpr unsigned kUnsynchronisedFrame = 2;  // these two are of version 2.4
  constexpr unsigned kDataLength = 1;
  Fields header(tag, std::endian::big);
  const std::uint64_t version = header.skip(3).number(1);
  const std::uint64_t flags = header.skip(1).number(1);
  if (!tag.starts_with("ID3") || (version != 3 && version != 4)) return false;
  const unsigned bits = version == 4 ? kSynchsafeBits : 8;
  std::string bytes(header.take(header.number(4, kSynchsafeBits)));
  if (version == 3 && (flags & kUnsynchronisedTag) != 0) bytes = resynchronised(bytes);

  Fields frames(bytes, std::endian::big);
  if ((flags & kExtendedHeader) != 0) frames.skip(frames.number(4, bits) - (version == 4 ? 4 : 0));
  while (frames.rest().size() > 10 && frames.rest().front() != 0) {
    const std::string_view id = frames.take(4);
    const std::uint64_t size = frames.number(4, bits);
    const std::uint64_t coding = frames.skip(1).number(1);
    std::string body(frames.take(size));
    if ((coding & kUnsynchronisedFrame) != 0) body = resynchronised(body);
    if ((coding & kDataLength) != 0) body.erase(0, 4);
    if (coding > (kUnsynchronisedFrame | kDataLength)) {
      description.others.emplace_back("a compressed ID3 frame");
    } else {
      read_id3_frame(id, body, description);
    }
  }
  return true;
}

std::string id3_tag(const Description& description) {
  const std::string utf8 = "\3";
  std::string frames;
  for (const auto& [key, value] : description.joined_tags({"\0", 1})) {  // one frame a key
    const std::string_view id = translate_tag(key, &TagNames::vorbis, &TagNames::id3);
    std::string body = utf8;
    if (id.empty()) body += key + '\0';
    if (has_language(id)) body += std::string("XXX") + '\0';  // unknown
    frames += id3_frame(id.empty() ? "TXXX" : id, body + value);
  }
  for (const Picture& picture : description.pictures) {
    frames += id3_frame("APIC", utf8 + picture.mime_type + '\0' + big_endian(picture.type, 1) +
                                    picture.caption + '\0' + picture.data);
  }
  for (const Chunk& frame : description.id3_frames) frames += id3_frame(frame.id, frame.body);
  if (frames.empty()) return {};
  return "ID3\4" + big_endian(0, 2) + big_endian(frames.size(), 4, kSynchsafeBits) + frames;
}

}  // namespace stemfill
