#include "io/stream_map.h"

#include <array>
#include <map>
#include <utility>

#include "io/bytes.h"

namespace stemfill {
namespace {

using End = FileMap::End;

// A frame or a page, by its header.
struct Frame {
  std::string_view format{};  // as FFmpeg calls it
  std::int64_t size = 0;      // 0: it is none
  bool is_first = false;
};

// ISO/IEC 11172-3 and 13818-3. An encoder's notes, if any, take the place of its first frame.
Frame mpeg_frame(std::string_view head) {
  constexpr std::array<std::array<int, 16>, 5> kKilobits{{
      {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},  // MPEG-1, layer I
      {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
      {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
      {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},  // MPEG-2, layer I
      {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
  }};
  constexpr std::array kRates = {44100, 48000, 32000, 0};
  constexpr std::array kRateDivisors = {4, 0, 2, 1};
  const std::uint64_t word = Fields(head, std::endian::big).number(4);
  const auto field = [&](unsigned last, unsigned bits) { return (word >> last) % (1U << bits); };
  const int divisor = kRateDivisors.at(field(19, 2));
  const std::uint64_t layer = 4 - field(17, 2);
  const int rate = kRates.at(field(10, 2));
  if (field(21, 11) != 0x7ff || divisor == 0 || layer == 4 || rate == 0) return {};

  const std::uint64_t row = divisor == 1 ? layer - 1 : (layer == 1 ? 3 : 4);
  const int bit_rate = 1000 * kKilobits.at(row).at(field(12, 4));
  if (bit_rate == 0) return {};
  const int slot_bytes = layer == 1 ? 4 : 1;
  const int samples = layer == 1 ? 384 : (layer == 3 && divisor > 1 ? 576 : 1152);
  const int slots = samples / 8 / slot_bytes * bit_rate / (rate / divisor);
  const bool is_mono = field(6, 2) == 3;
  const int side_bytes = divisor == 1 ? (is_mono ? 17 : 32) : (is_mono ? 9 : 17);
  const std::string_view notes = Fields(head, std::endian::big).skip(4 + side_bytes).take(4);
  return {"mp3", slot_bytes * (slots + static_cast<std::int64_t>(field(9, 1))),
          layer == 3 && (notes == "Xing" || notes == "Info")};
}

// ISO/IEC 13818-7.
Frame adts_frame(std::string_view head) {
  constexpr std::int64_t kHeadBytes = 7;
  Fields fields(head, std::endian::big);
  if ((fields.number(2) & 0xfff6U) != 0xfff0U) return {};
  const auto size = static_cast<std::int64_t>((fields.number(4) >> 5U) % (1U << 13U));
  return {"aac", size > kHeadBytes ? size : 0};
}

// RFC 3533, section 6.
struct OggPage {
  explicit OggPage(std::string_view head) {
    Fields fields(head, std::endian::little);
    const std::uint64_t flags = fields.skip(5).number(1);
    is_first = (flags & 2U) != 0;
    is_last = (flags & 4U) != 0;
    granule = static_cast<std::int64_t>(fields.number(8));
    serial = fields.number(4);
    sequence = fields.number(4);
    for (const unsigned char bytes : fields.take(fields.skip(4).number(1))) size += 1 + bytes;
    body = fields.rest();
  }

  bool is_first;
  bool is_last;
  std::int64_t granule;  // the samples up to the page's end
  std::uint64_t serial;
  std::uint64_t sequence;
  std::int64_t size = 27;
  std::string_view body;
};

Frame frame_in(std::string_view head) {
  if (head.starts_with("OggS")) return {"ogg", OggPage(head).size, OggPage(head).is_first};
  const Frame frame = adts_frame(head);
  return frame.size > 0 ? frame : mpeg_frame(head);
}

// The rate at which Opus was encoded, if that is below its usual 48 kHz: RFC 7845, section 5.1.
int low_opus_rate(std::string_view packet) {
  if (!packet.starts_with("OpusHead")) return 0;
  const std::uint64_t original = Fields(packet, std::endian::little).skip(12).number(4);
  for (const unsigned rate : {8000U, 12000U, 16000U, 24000U}) {
    if (original > 0 && original <= rate) return static_cast<int>(rate);
  }
  return 0;
}

class StreamWalk {
 public:
  StreamWalk(const File& file, FileMap& map) : file_(file), size_(file.size()), map_(map) {}

  void run(std::int64_t start) {
    for (std::int64_t at = next_frame(start); at < size_ && map_.end != End::kDamaged;) {
      const std::string head = head_at(at);
      const Frame frame = frame_in(head);
      if (frame.size == 0) {
        at = next_frame(at);
      } else if (at + frame.size > size_) {
        map_.end = End::kCutShort;
        return;
      } else {
        add(frame, at);
        if (frame.format == "ogg") follow(OggPage(head));
        at += frame.size;
      }
    }
    if (is_unfinished_ && map_.end == End::kWhole) map_.end = End::kCutShort;
  }

 private:
  [[nodiscard]] std::string head_at(std::int64_t at) const {
    constexpr int kLongestHead = 300;
    return file_.read_up_to(at, kLongestHead);
  }

  // Other bytes can look like one frame's header, but hardly like several in a row.
  [[nodiscard]] bool is_in_step(std::int64_t at) const {
    constexpr int kFramesInARow = 4;
    for (int n = 0; n < kFramesInARow && at != size_; ++n) {
      const std::string head = head_at(at);
      if (head.starts_with("OggS")) return true;
      const std::int64_t size = frame_in(head).size;
      if (size == 0) return false;
      at += size;
    }
    return true;
  }

  [[nodiscard]] std::int64_t next_frame(std::int64_t at) const {
    constexpr std::int64_t kBytesPerRead = 1 << 12;
    for (; at < size_; at += kBytesPerRead) {
      const std::string bytes = file_.read_up_to(at, kBytesPerRead);
      for (std::int64_t n = 0; n < std::ssize(bytes); ++n) {
        if ((bytes[n] == '\xff' || bytes[n] == 'O') && is_in_step(at + n)) return at + n;
      }
    }
    return size_;
  }

  // Only tags may lie between two frames, unless the second begins a file.
  void add(const Frame& frame, std::int64_t at) {
    const bool follows_first = std::exchange(was_first_, frame.is_first);
    if (!map_.parts.empty() && frame.format == map_.parts.back().format &&
        (!frame.is_first || follows_first)) {
      auto& runs = map_.parts.back().runs;
      if (at != runs.back().second) {
        if (!is_tag(head_at(runs.back().second))) map_.end = End::kDamaged;
        runs.emplace_back(at, at);
      }
      runs.back().second += frame.size;
      return;
    }
    if (is_unfinished_) map_.end = End::kCutShort;
    map_.parts.push_back({frame.format, {{at, at + frame.size}}});
    last_sequences_.clear();
    is_unfinished_ = has_sound_ = false;
  }

  void follow(const OggPage& page) {
    FileMap::Part& part = map_.parts.back();
    // A recording of a broadcast skips from the headers to the first sound.
    const auto last = last_sequences_.find(page.serial);
    if (has_sound_ && last != last_sequences_.end() && page.sequence > last->second + 1) {
      map_.end = End::kDamaged;
    }
    last_sequences_[page.serial] = page.sequence;
    if (page.is_first) {
      part.rate = low_opus_rate(page.body);
      is_vorbis_ = page.body.starts_with("\1vorbis") && last_sequences_.size() == 1;
    }
    if (page.is_last && is_vorbis_ && !has_sound_) part.length = page.granule;
    has_sound_ |= page.granule > 0;
    is_unfinished_ = !page.is_last;
  }

  const File& file_;
  std::int64_t size_;
  FileMap& map_;
  bool was_first_ = false;
  std::map<std::uint64_t, std::uint64_t> last_sequences_;  // of Ogg's streams, by serial number
  bool is_vorbis_ = false;
  bool has_sound_ = false;
  bool is_unfinished_ = false;
};

}  // namespace

void map_stream(const File& file, FileMap& map) {
  const ChunkPlace* tag = map.find("id3 ");
  StreamWalk(file, map).run(tag != nullptr ? tag->size : 0);
}

// They are the second packet, which begins the second page.
std::string ogg_comments(const File& file) {
  constexpr int kLongestPage = 65307;
  std::string packets;
  for (std::int64_t at = 0; file.read_up_to(at, 4) == "OggS";) {
    const std::string head = file.read_up_to(at, kLongestPage);
    const OggPage page(std::string_view(head).substr(0, OggPage(head).size));
    if (page.granule > 0 || (page.is_first && at > 0)) break;
    if (at > 0) packets += page.body;
    at += page.size;
  }
  for (const std::string_view magic : {"\3vorbis", "OpusTags"}) {
    if (packets.starts_with(magic)) return packets.substr(magic.size());
  }
  return {};
}

}  // namespace stemfill
