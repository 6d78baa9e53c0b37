// FLAC's Vorbis comments, cue sheet and pictures: RFC 9639, sections 8.6 to 8.8. Ogg has the same
// comments.

#include "io/bytes.h"
#include "io/metadata/formats.h"
#include "io/stream_map.h"

namespace stemfill {
namespace {

constexpr const char* kCommentBlock = "4";
constexpr const char* kCueSheetBlock = "5";
constexpr const char* kPictureBlock = "6";

void read_vorbis_comments(Fields fields, Description& description) {
  fields.skip(fields.number(4));  // the encoder's name
  for (auto left = fields.number(4); left > 0 && !fields.empty(); --left) {
    const std::string_view comment = fields.take(fields.number(4));
    const std::size_t sign = comment.find('=');
    if (sign == std::string_view::npos) continue;
    description.add_tag(comment.substr(0, sign), comment.substr(sign + 1));
  }
}

// A marker for each index point. The last track, which is the end of the sound, has none.
void read_cue_sheet(Fields fields, Description& description) {
  description.add_tag("BARCODE", fields.padded_text(128));
  for (auto tracks = fields.skip(267).number(1); tracks > 0; --tracks) {
    const std::uint64_t start = fields.number(8);
    const std::string track = "Track " + std::to_string(fields.number(1));
    const std::string isrc = as_utf8(fields.padded_text(12));
    for (auto points = fields.skip(14).number(1); points > 0; --points) {
      const auto position = static_cast<std::int64_t>(start + fields.number(8));
      const std::uint64_t index = fields.number(1);
      fields.skip(3);
      std::string name = track;
      if (index != 1) name += ", index " + std::to_string(index);
      if (index == 1 && !isrc.empty()) name += ", ISRC " + isrc;
      description.markers.push_back({position, 0, name});
    }
  }
}

Picture read_flac_picture(Fields fields) {
  return {.type = fields.number(4),
          .mime_type = std::string(fields.take(fields.number(4))),
          .caption = as_utf8(fields.take(fields.number(4))),
          .data = std::string(fields.take(fields.skip(16).number(4)))};
}

std::string vorbis_comments(const std::vector<Tag>& tags) {
  std::string body = little_endian(0, 4) + little_endian(tags.size(), 4);
  for (auto [key, value] : tags) {
    std::ranges::replace_if(
        key, [](char c) { return c < ' ' || c > '}' || c == '='; }, '_');
    body.append(little_endian(key.size() + 1 + value.size(), 4)).append(key + "=").append(value);
  }
  return body;
}

// The picture's dimensions may be left as zeros.
std::string flac_picture(const Picture& picture) {
  const auto sized = [](const std::string& text) { return big_endian(text.size(), 4) + text; };
  return big_endian(picture.type, 4) + sized(picture.mime_type) + sized(picture.caption) +
         std::string(16, '\0') + sized(picture.data);
}

}  // namespace

void read_flac_blocks(const Chunks& blocks, Description& description) {
  for (const Chunk& block : blocks) {
    if (block.id == kCommentBlock) {
      read_vorbis_comments({block.body, std::endian::little}, description);
    } else if (block.id == kCueSheetBlock) {
      read_cue_sheet({block.body, std::endian::big}, description);
    } else if (block.id == kPictureBlock) {
      description.pictures.push_back(read_flac_picture({block.body, std::endian::big}));
    } else {
      description.others.push_back(chunk_in_words(block.id));
    }
  }
}

void add_ogg_remarks(const File& file, Description& description) {
  const auto is_remark = [](const Tag& tag) {
    return tag.key == "COMMENT" || tag.key == "DESCRIPTION";
  };
  Description own;
  read_vorbis_comments({ogg_comments(file), std::endian::little}, own);
  if (std::ranges::count_if(own.tags, is_remark) < 2) return;
  std::erase_if(description.tags, is_remark);
  std::ranges::copy_if(own.tags, std::back_inserter(description.tags), is_remark);
}

Chunks flac_blocks(const Description& description, Losses& lost) {
  Chunks blocks;
  if (!description.tags.empty())
    blocks.push_back({kCommentBlock, vorbis_comments(description.tags)});
  for (const Picture& picture : description.pictures) {
    blocks.push_back({kPictureBlock, flac_picture(picture)});
  }
  if (std::erase_if(blocks, [](const Chunk& block) { return block.body.size() >> 24U > 0; }) > 0) {
    lost.emplace_back("tags or pictures of 16 MB or more");
  }
  if (!description.markers.empty()) lost.emplace_back("the cue markers");
  if (description.instrument) lost.emplace_back("the loop points and root note");
  for (const Chunk& frame : description.id3_frames) {
    lost.push_back("the ID3 frame " + as_utf8(frame.id));
  }
  return blocks;
}

}  // namespace stemfill
