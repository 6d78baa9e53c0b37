#include "io/speakers.h"

#include <array>

#include "core/indices.h"
#include "io/bytes.h"

namespace stemfill {
namespace {

// The first bits of WAV's mask: left, right, centre, low frequencies, back left and right, left and
// right of centre, back centre, side left and right.
constexpr std::string_view kSpeakerLetters = "LRCFlr<>c[]";

// Core Audio's layouts, by the upper half of their tags. 7.1 is taken as FFmpeg writes it.
constexpr auto kNamedLayouts = std::to_array<std::pair<std::uint64_t, std::string_view>>({
    {100, "C"},        {101, "LR"},       {102, "LR"},       {108, "LRlr"},    {109, "LRlrC"},
    {110, "LRlrCc"},   {113, "LRC"},      {114, "CLR"},      {115, "LRCc"},    {116, "CLRc"},
    {117, "LRClr"},    {118, "LRlrC"},    {119, "LCRlr"},    {120, "CLRlr"},   {121, "LRCFlr"},
    {122, "LRlrCF"},   {123, "LCRlrF"},   {124, "CLRlrF"},   {125, "LRCFlrc"}, {126, "LRCFlr<>"},
    {127, "C<>LRlrF"}, {128, "LRCFlr[]"}, {129, "LRlrCF<>"}, {131, "LRc"},     {132, "LRlr"},
    {133, "LRF"},      {134, "LRFc"},     {135, "LRFlr"},    {136, "LRCF"},    {137, "LRCFc"},
    {138, "LRlrF"},    {139, "LRlrCc"},   {141, "CLRlrc"},   {142, "CLRlrcF"},
});

// From each channel's bit in the mask.
Speakers sorted_speakers(const std::vector<std::uint64_t>& bits) {
  constexpr std::uint64_t kMaskBits = 18;
  Speakers speakers;
  for (const std::uint64_t bit : bits) {
    if (bit >= kMaskBits || (speakers.mask >> bit) % 2 == 1) return {.is_exotic = bits.size() > 1};
    speakers.mask |= std::uint64_t{1} << bit;
  }
  if (!std::ranges::is_sorted(bits)) speakers.order = sorting_indices(bits);
  return speakers;
}

Speakers core_audio_speakers(Fields layout) {
  constexpr std::uint64_t kAmbisonic = 107;
  constexpr std::uint64_t kDiscrete = 147;
  const std::uint64_t tag = layout.number(4);
  const std::uint64_t bitmap = layout.number(4);
  const std::uint64_t name = tag >> 16U;
  if (tag == kBitmapLayout) return {bitmap};
  if (name == kAmbisonic || name == kDiscrete) return {.is_ambisonic = name == kAmbisonic};
  std::vector<std::uint64_t> bits;
  for (auto left = layout.number(4); tag == 0 && left > 0 && !layout.empty(); --left) {
    bits.push_back(layout.number(4) - 1);  // a channel's label; its flags and place follow
    layout.skip(16);
  }
  if (tag == 0) return sorted_speakers(bits);
  const auto* row =
      std::ranges::find_if(kNamedLayouts, [&](const auto& known) { return known.first == name; });
  if (row == kNamedLayouts.end()) return {.is_exotic = true};
  for (const char letter : row->second) bits.push_back(kSpeakerLetters.find(letter));
  return sorted_speakers(bits);
}

Speakers wav_speakers(Fields format) {
  constexpr std::uint64_t kExtensible = 0xfffe;
  constexpr std::uint64_t kAmbisonic = 0x0721;  // the second field of the subformat's GUID
  if (format.number(2) != kExtensible) return {};
  return {format.skip(18).number(4), format.skip(4).number(2) == kAmbisonic};
}

}  // namespace

bool Speakers::needs_stating(std::ptrdiff_t channels) const {
  constexpr std::uint64_t kCentre = 4;
  constexpr std::uint64_t kLeftAndRight = 3;
  const bool is_plain =
      (channels == 1 && mask == kCentre) || (channels == 2 && mask == kLeftAndRight);
  return is_ambisonic || (mask != 0 && !is_plain);
}

Speakers read_speakers(const File& file, const FileMap& map) {
  const auto order = map.family == FileFamily::kWav ? std::endian::little : std::endian::big;
  if (const ChunkPlace* format = map.find("fmt ")) return wav_speakers({format->body(file), order});
  const ChunkPlace* layout = map.find(map.family == FileFamily::kCaf ? "chan" : "CHAN");
  return layout != nullptr ? core_audio_speakers({layout->body(file), order}) : Speakers();
}

}  // namespace stemfill
