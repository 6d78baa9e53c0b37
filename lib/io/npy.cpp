#include "io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>

#include "io/bytes.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr Index kMaxNpyHeader = 1 << 16;
constexpr Index kMaxNpyCount = Index{1} << 48;

// What follows "'key':" in the header's Python dictionary; empty if the key is absent.
std::string_view after_key(std::string_view text, std::string_view key) {
  const std::size_t colon = text.find(':', text.find(key));
  const std::size_t value = text.find_first_not_of(": '\"", colon);
  return value == std::string_view::npos ? std::string_view() : text.substr(value);
}

// Reads "(2, 3)"; false if it is anything else, or too large to be a file.
bool parse_shape(std::string_view text, std::vector<Index>& shape) {
  if (!text.starts_with('(')) return false;
  for (Index count = 1;;) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("(, L")));
    if (text.starts_with(')')) return true;
    Index size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || size < 0 || size > kMaxNpyCount / count) return false;
    count *= std::max<Index>(size, 1);
    shape.push_back(size);
    text.remove_prefix(end - text.data());
  }
}

template <class Stored>
Eigen::ArrayXd decode_values(const void* bytes, Index count) {
  using Values = Eigen::Array<Stored, Eigen::Dynamic, 1>;
  return Eigen::Map<const Values>(static_cast<const Stored*>(bytes), count).template cast<double>();
}

using ValueDecoder = Eigen::ArrayXd (*)(const void*, Index);

ValueDecoder decoder_for(char kind, Index item_size) {
  constexpr std::array<std::pair<std::string_view, ValueDecoder>, 12> kDecoders{{
      {"b1", decode_values<std::uint8_t>},
      {"u1", decode_values<std::uint8_t>},
      {"u2", decode_values<std::uint16_t>},
      {"u4", decode_values<std::uint32_t>},
      {"u8", decode_values<std::uint64_t>},
      {"i1", decode_values<std::int8_t>},
      {"i2", decode_values<std::int16_t>},
      {"i4", decode_values<std::int32_t>},
      {"i8", decode_values<std::int64_t>},
      {"f2", decode_values<Eigen::half>},
      {"f4", decode_values<float>},
      {"f8", decode_values<double>},
  }};
  for (const auto& [type, decoder] : kDecoders) {
    if (type[0] == kind && type[1] - '0' == item_size) return decoder;
  }
  return nullptr;
}

void write_matrix(File& file, const auto& matrix) {
  NpyHeader header;
  header.shape = {matrix.rows(), matrix.cols()};
  header.item_size = sizeof(*matrix.data());
  file.append(header.bytes());
  file.append(matrix.data(), matrix.size() * header.item_size);
}

}  // namespace

NpyHeader NpyHeader::parse(std::string_view bytes, std::string_view name) {
  if (!bytes.starts_with(kNpyMagic) || bytes.size() < 12) {
    throw Error("{} is not a .npy file; write it with numpy.save", name);
  }
  const int length_size = bytes[6] == 1 ? 2 : 4;
  const std::uint64_t length = Fields(bytes, std::endian::little).skip(8).number(length_size);
  const std::string_view text = bytes.substr(8 + length_size, length);

  NpyHeader header;
  header.data_offset = static_cast<Index>(8 + length_size + length);
  const std::string_view order = after_key(text, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (text.size() != length || !(header.fortran_order || order.starts_with("False")) ||
      !parse_shape(after_key(text, "shape"), header.shape)) {
    throw Error("{} has a damaged .npy header; write it again with numpy.save", name);
  }
  std::string_view type = after_key(text, "descr");
  type = type.substr(0, type.find_first_of("'\""));
  if (type.size() != 3 || decoder_for(type[1], type[2] - '0') == nullptr) {
    throw Error("{} does not hold plain real numbers; save it as bool, integer or float", name);
  }
  header.big_endian = type[0] == '>';
  header.kind = type[1];
  header.item_size = type[2] - '0';
  return header;
}

std::string NpyHeader::bytes() const {
  constexpr Index kPrefix = 10;
  constexpr Index kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({},), }}",
                                 big_endian ? '>' : '<', kind, item_size,
                                 fortran_order ? "True" : "False", fmt::join(shape, ", "));
  text.resize(round_up(kPrefix + std::ssize(text) + 1, kAlignment) - kPrefix, ' ');
  text.back() = '\n';
  const std::string version{1, 0};
  return std::string(kNpyMagic) + version + little_endian(text.size(), 2) + text;
}

Index NpyHeader::count() const {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

NpyReader::NpyReader(const Path& path) : file_(File::open(path)) {
  header_ = NpyHeader::parse(file_.read_up_to(0, kMaxNpyHeader), name());
  if (file_.size() < header_.data_offset + header_.count() * header_.item_size) {
    throw Error("{} is too short for its shape ({}); write it again", name(),
                fmt::join(header_.shape, ", "));
  }
}

Eigen::ArrayXd NpyReader::read(Index first, Index count) const {
  Eigen::Array<char, Eigen::Dynamic, Eigen::Dynamic> bytes(header_.item_size, count);
  file_.read(header_.data_offset + first * header_.item_size, bytes.data(), bytes.size());
  if (header_.big_endian) bytes.colwise().reverseInPlace();
  return decoder_for(header_.kind, header_.item_size)(bytes.data(), count);
}

Eigen::ArrayXXd NpyReader::read_matrix() const {
  const std::vector<Index>& shape = header_.shape;
  if (shape.size() != 2) {
    throw Error("{} has {} dimension(s), but a matrix has 2", name(), shape.size());
  }
  if (header_.count() == 0)
    throw Error("{} holds an empty matrix, {} x {}", name(), shape[0], shape[1]);
  const Eigen::ArrayXd values = read(0, header_.count());
  using Stored = Eigen::Map<const Eigen::ArrayXXd>;
  if (header_.fortran_order) return Stored(values.data(), shape[0], shape[1]);
  return Stored(values.data(), shape[1], shape[0]).transpose();
}

void write_npy(File& file, const Eigen::ArrayXXf& matrix) { write_matrix(file, matrix); }

void write_npy(File& file, const Eigen::ArrayXXd& matrix) { write_matrix(file, matrix); }

}  // namespace stemfill
