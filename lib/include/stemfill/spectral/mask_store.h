#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stemfill/io/file.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

class NpyReader;

/// A time-frequency mask that is read a few frames at a time, from any thread.
class MaskSource {
 public:
  MaskSource(const MaskSource&) = delete;
  MaskSource& operator=(const MaskSource&) = delete;
  virtual ~MaskSource() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// 1 if all channels share the mask.
  [[nodiscard]] Index channels() const { return shape_.front(); }
  [[nodiscard]] Index bins() const { return shape_[1]; }
  [[nodiscard]] Index frames() const { return shape_.back(); }

  /// `count` frames from `first`; past either end the nearest frame repeats. Throws on values
  /// outside 0 to 1.
  [[nodiscard]] Grid read(Index channel, Index first, Index count) const;

 protected:
  /// `shape` is bins x frames, or channels x bins x frames.
  MaskSource(std::string name, std::vector<Index> shape);

  /// The same for a channel and frames that exist.
  [[nodiscard]] virtual Grid fetch(Index channel, Index first, Index count) const = 0;

 private:
  std::string name_;
  std::vector<Index> shape_;
};

/// A mask in a .npy file.
class MaskFile final : public MaskSource {
 public:
  explicit MaskFile(const Path& path);
  ~MaskFile() override;

 private:
  explicit MaskFile(std::unique_ptr<NpyReader> file);
  [[nodiscard]] Grid fetch(Index channel, Index first, Index count) const override;

  std::unique_ptr<NpyReader> file_;
};

/// A mask in memory: one grid for all channels, or one for each.
class MemoryMask final : public MaskSource {
 public:
  explicit MemoryMask(std::vector<Grid> grids, std::string name = "the mask")
      : MaskSource(std::move(name), {std::ssize(grids), grids.at(0).rows(), grids.at(0).cols()}),
        grids_(std::move(grids)) {}

 private:
  [[nodiscard]] Grid fetch(Index channel, Index first, Index count) const override {
    return grids_[channel].middleCols(first, count);
  }

  std::vector<Grid> grids_;
};

/// Streams a mask to a .npy file in Fortran order: bins x frames, with channels first if there are
/// several.
class MaskWriter {
 public:
  MaskWriter(File& file, Index channels, Index bins, Index frames, bool is_binary);

  /// Appends the next frames, one grid for each channel.
  void write(const std::vector<Grid>& channels);

 private:
  File& file_;
  bool is_binary_;
};

}  // namespace stemfill
