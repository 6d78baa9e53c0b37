#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stemfill/core/array.h"
#include "stemfill/io/file.h"

namespace stemfill {

/// What the start of a NumPy .npy file says.
struct NpyHeader {
  std::vector<Index> shape;
  bool fortran_order = true;
  char kind = 'f';  ///< as in NumPy: 'b' bool, 'i' or 'u' integer, 'f' float
  Index item_size = 4;
  bool big_endian = false;
  Index data_offset = 0;

  /// Parses the first bytes of the file called `name`. Throws unless it holds real numbers.
  static NpyHeader parse(std::string_view bytes, std::string_view name);
  /// The bytes that begin such a file; the values follow directly.
  [[nodiscard]] std::string bytes() const;
  [[nodiscard]] Index count() const;
};

/// A .npy file of booleans, integers or floats, in either memory and byte order.
class NpyReader {
 public:
  explicit NpyReader(const Path& path);

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  [[nodiscard]] const NpyHeader& header() const { return header_; }

  /// `count` values from the `first`th on, in the order of the file. Thread-safe.
  [[nodiscard]] Eigen::ArrayXd read(Index first, Index count) const;
  /// The whole array. Throws unless it has two dimensions.
  [[nodiscard]] Eigen::ArrayXXd read_matrix() const;

 private:
  File file_;
  NpyHeader header_;
};

void write_npy(File& file, const Eigen::ArrayXXf& matrix);
void write_npy(File& file, const Eigen::ArrayXXd& matrix);

}  // namespace stemfill
