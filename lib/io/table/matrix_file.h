#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/table/layout.h"
#include "stemfill/core/array.h"
#include "stemfill/io/file.h"

namespace stemfill {

class TextTable;

/// The most cells that a matrix may have, and the most bytes that its text may have.
constexpr Index kMaxMatrixCells = 100'000'000;
constexpr Index kMaxTableBytes = 2'000'000'000;

/// A matrix read from .npy or, under any other extension, from delimited text.
class MatrixFile {
 public:
  explicit MatrixFile(const Path& path, const TableOptions& options = {});
  MatrixFile(const MatrixFile&) = delete;
  MatrixFile& operator=(const MatrixFile&) = delete;
  ~MatrixFile();

  /// Throws a UsageError if the extension of `path` promises a format that is not written.
  static void require_writable(const Path& path);

  /// NaN where a cell is missing.
  [[nodiscard]] const Eigen::ArrayXXd& values() const;
  /// Where the matrix lies in its text; empty for .npy.
  [[nodiscard]] TableLayout layout() const;

  /// Writes `filled` in this file's style: its headers and labels, or its precision. If `path`,
  /// which `file` will become, has another extension, that chooses .npy, commas or tabs.
  void write_like(const Eigen::ArrayXXd& filled, const Path& path, File& file) const;

 private:
  std::string extension_;
  std::unique_ptr<TextTable> table_;
  Eigen::ArrayXXd array_;
  bool is_single_precision_ = false;
};

}  // namespace stemfill
