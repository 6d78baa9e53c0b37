#include "report/media.h"

#include <png.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cstdint>

#include "io/sound_writer.h"
#include "plot/colour.h"
#include "stemfill/core/error.h"

namespace stemfill::report {
namespace {

// Steps of 1.25 dB in a spectrogram. Fewer shades compress better.
constexpr int kShades = 64;
constexpr std::uint8_t kOpaque = 255;

using Rgba = std::array<std::uint8_t, 4>;
constexpr Rgba kTint = {0, 220, 255, 84};

std::string data_uri(std::string_view type, const std::string& bytes) {
  using namespace boost::archive::iterators;
  using Base64 = base64_from_binary<transform_width<const char*, 6, 8>>;
  std::string digits(Base64(bytes.data()), Base64(bytes.data() + bytes.size()));
  digits.resize(round_up(std::ssize(digits), 4), '=');
  return fmt::format("data:{};base64,{}", type, digits);
}

std::string png_uri(const Interleaved<std::uint8_t>& indices, const std::vector<Rgba>& palette) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = indices.cols();
  image.height = indices.rows();
  image.format = PNG_FORMAT_RGBA_COLORMAP;
  image.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  const auto bottom_up = -static_cast<png_int_32>(image.width);
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, indices.data(), bottom_up,
                                palette.data()) == 0) {
    throw Error("cannot make a picture for the report: {}", image.message);
  }
  bytes.resize(size);
  return data_uri("image/png", bytes);
}

}  // namespace

std::string picture_uri(const Grid& positions) {
  std::vector<Rgba> palette;
  for (int shade = 0; shade < kShades; ++shade) {
    const plot::Colour colour = plot::sequential_colour(shade / (kShades - 1.0));
    palette.push_back({colour.red, colour.green, colour.blue, kOpaque});
  }
  const Grid known = positions.isNaN().select(1, positions);  // where the power overflowed
  return png_uri((known.max(0).min(1) * (kShades - 1)).round().cast<std::uint8_t>(), palette);
}

std::string tint_uri(const Marks& marks) {
  return png_uri(marks.cast<std::uint8_t>(), {Rgba{}, kTint});
}

std::string sound_uri(const Samples& samples, int rate) {
  File file = File::scratch();
  const bool fits_flac = is_flac_rate(rate);
  SoundWriter writer(file, {rate, samples.cols(), samples.rows()},
                     fits_flac ? Container::kFlac : Container::kWav, SF_FORMAT_PCM_16, 16, {});
  writer.put(sf_writef_short, Interleaved<short>((samples * INT16_MAX).rint().cast<short>()));
  writer.finish();
  return data_uri(fits_flac ? "audio/flac" : "audio/wav", file.read_all());
}

}  // namespace stemfill::report
