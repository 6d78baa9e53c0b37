#pragma once

// Each container's chunks, to and from a Description. A reader adds what it understands to the
// description, and names the rest among its `others`. A writer adds what has no place to `lost`.

#include <bit>

#include "io/metadata/description.h"
#include "stemfill/io/file.h"

namespace stemfill {

using Chunks = std::vector<Chunk>;
using Losses = std::vector<std::string>;

/// Such as "the iXML notes" or "the chunk 'Cr8r'".
std::string chunk_in_words(std::string_view id);
/// A chunk of WAV or AIFF with its header and padding.
std::string framed_chunk(std::string_view id, std::string_view body, std::endian order);

void read_wav_chunks(const Chunks& chunks, std::endian order, Description& description);
Chunks wav_chunks(const Description& description, Losses& lost);

void read_aiff_chunks(const Chunks& chunks, Description& description);
Chunks aiff_chunks(const Description& description, Losses& lost);
void read_caf_chunks(const Chunks& chunks, Description& description);

/// The Vorbis comment that holds WAV's channel mask in FLAC.
constexpr std::string_view kChannelMaskTag = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";
void read_flac_blocks(const Chunks& blocks, Description& description);
Chunks flac_blocks(const Description& description, Losses& lost);

/// Corrects ffprobe's tags of an MP4, and leaves any other file's alone: adds the tempo, and gives
/// each value of an item a tag of its own.
void add_mp4_tags(const File& file, Description& description);
/// The same for Ogg: ffprobe takes DESCRIPTION for COMMENT and keeps one, where this keeps both.
void add_ogg_remarks(const File& file, Description& description);

/// Returns whether the file ends in such a tag.
bool read_ape_tag(const File& file, Description& description);

/// Reads versions 2.3 and 2.4. Returns false for a tag that it cannot read.
bool read_id3_tag(std::string_view tag, Description& description);
/// Version 2.4, which has a place for every tag and picture.
std::string id3_tag(const Description& description);

}  // namespace stemfill
