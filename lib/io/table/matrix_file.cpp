#include "io/table/matrix_file.h"

#include <fmt/format.h>

#include "io/npy.h"
#include "io/table/text_table.h"

namespace stemfill {
namespace {

std::string extension_of(const Path& path) { return lower_case(path.extension().string()); }

std::optional<char> separator_for(std::string_view extension) {
  if (extension == ".csv") return ',';
  if (extension == ".tsv" || extension == ".tab") return '\t';
  return std::nullopt;
}

// Every value with the fewest digits that read back as the same number.
void write_plain_text(const Eigen::ArrayXXd& values, char separator, File& file) {
  std::string text;
  for (const auto row : values.rowwise()) {
    for (const double value : row) {
      fmt::format_to(std::back_inserter(text), "{}{}", value, separator);
    }
    text.back() = '\n';
  }
  file.append(text);
}

void require_at_most(Index count, Index limit, std::string_view unit, const Path& path) {
  if (count <= limit) return;
  throw Error("{} has {} {}, but the limit is {}; split it by rows", path.string(), count, unit,
              limit);
}

}  // namespace

MatrixFile::MatrixFile(const Path& path, const TableOptions& options)
    : extension_(extension_of(path)) {
  if (extension_ == ".npy") {
    const NpyReader reader(path);
    require_at_most(reader.header().count(), kMaxMatrixCells, "cells", path);
    is_single_precision_ = reader.header().kind == 'f' && reader.header().item_size <= 4;
    array_ = reader.read_matrix();
    return;
  }
  const File file = File::open(path);
  require_at_most(file.size(), kMaxTableBytes, "bytes", path);
  std::string text = file.read_all();
  const auto ends_cell = [](char c) { return c == ',' || c == ';' || c == '\t' || c == '\n'; };
  require_at_most(std::ranges::count_if(text, ends_cell), kMaxMatrixCells, "cells", path);
  table_ = std::make_unique<TextTable>(std::move(text), file.name(), options);
}

MatrixFile::~MatrixFile() = default;

void MatrixFile::require_writable(const Path& path) {
  for (const std::string_view binary :
       {".xlsx", ".xls", ".ods", ".mat", ".npz", ".parquet", ".gz"}) {
    if (extension_of(path) == binary) {
      throw UsageError("cannot write {} as {}; end its name in .csv, .tsv or .npy", path.string(),
                       binary);
    }
  }
}

const Eigen::ArrayXXd& MatrixFile::values() const { return table_ ? table_->values() : array_; }

TableLayout MatrixFile::layout() const { return table_ ? table_->layout() : TableLayout(); }

void MatrixFile::write_like(const Eigen::ArrayXXd& filled, const Path& path, File& file) const {
  const std::string extension = extension_of(path);
  const std::optional<char> separator =
      extension == extension_ ? std::nullopt : separator_for(extension);
  if (extension == ".npy" && is_single_precision_) {
    write_npy(file, Eigen::ArrayXXf(filled.cast<float>()));
  } else if (extension == ".npy") {
    write_npy(file, filled);
  } else if (table_) {
    file.append(table_->text_with(filled, separator));
  } else {
    write_plain_text(filled, separator.value_or(','), file);
  }
}

}  // namespace stemfill
