#include "stemfill/spectral/mask_store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/npy.h"

namespace stemfill {
namespace {

template <class Stored>
void append_mask(File& file, const std::vector<Grid>& channels) {
  Eigen::Array<Stored, Eigen::Dynamic, Eigen::Dynamic> values(channels.size(), channels[0].size());
  for (Index channel = 0; channel < values.rows(); ++channel) {
    const Grid& mask = channels[channel];
    values.row(channel) = Eigen::Map<const Signal>(mask.data(), mask.size()).cast<Stored>();
  }
  file.append(values.data(), values.size() * sizeof(Stored));
}

}  // namespace

MaskSource::MaskSource(std::string name, std::vector<Index> shape)
    : name_(std::move(name)), shape_(std::move(shape)) {
  if (shape_.size() < 2 || shape_.size() > 3 || std::ranges::count(shape_, 0) > 0) {
    throw Error("{} has the shape ({}), but a mask is bins x frames or channels x bins x frames",
                name_, fmt::join(shape_, ", "));
  }
  if (shape_.size() == 2) shape_.insert(shape_.begin(), 1);
}

Grid MaskSource::read(Index channel, Index first, Index count) const {
  const auto nearest = [&](Index frame) { return std::clamp<Index>(frame, 0, frames() - 1); };
  const Grid stored = fetch(channels() == 1 ? 0 : channel, nearest(first),
                            nearest(first + count - 1) - nearest(first) + 1);
  if (!(stored >= 0 && stored <= 1).all()) {
    throw Error("{} holds values outside 0 to 1, so it is not a mask", name_);
  }
  Grid mask(bins(), count);
  for (Index frame = 0; frame < count; ++frame) {
    mask.col(frame) = stored.col(nearest(first + frame) - nearest(first));
  }
  return mask;
}

MaskFile::MaskFile(const Path& path) : MaskFile(std::make_unique<NpyReader>(path)) {}

MaskFile::MaskFile(std::unique_ptr<NpyReader> file)
    : MaskSource(file->name(), file->header().shape), file_(std::move(file)) {}

MaskFile::~MaskFile() = default;

Grid MaskFile::fetch(Index channel, Index first, Index count) const {
  Grid mask(bins(), count);
  if (file_->header().fortran_order) {
    const Index per_frame = channels() * bins();
    for (Index frame = 0; frame < count; ++frame) {
      const Eigen::ArrayXd values = file_->read((first + frame) * per_frame, per_frame);
      mask.col(frame) = values(Eigen::seqN(channel, bins(), channels())).cast<float>();
    }
  } else {
    for (Index bin = 0; bin < bins(); ++bin) {
      mask.row(bin) = file_->read((channel * bins() + bin) * frames() + first, count).cast<float>();
    }
  }
  return mask;
}

MaskWriter::MaskWriter(File& file, Index channels, Index bins, Index frames, bool is_binary)
    : file_(file), is_binary_(is_binary) {
  NpyHeader header;
  header.shape = {bins, frames};
  if (channels > 1) header.shape.insert(header.shape.begin(), channels);
  header.kind = is_binary ? 'b' : 'f';
  header.item_size = is_binary ? sizeof(bool) : sizeof(float);
  file.append(header.bytes());
}

void MaskWriter::write(const std::vector<Grid>& channels) {
  if (is_binary_) return append_mask<bool>(file_, channels);
  append_mask<float>(file_, channels);
}

}  // namespace stemfill
