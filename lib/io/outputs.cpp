#include "stemfill/io/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <random>

#include "io/stem_file.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

std::optional<struct stat> status_of(const Path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

}  // namespace

Outputs::~Outputs() {
  std::error_code ignored;
  for (const Pending& output : pending_) remove(output.file.path(), ignored);
  for (; !new_folders_.empty(); new_folders_.pop_back()) remove(new_folders_.back(), ignored);
}

void Outputs::protect(const Path& input) {
  if (const auto status = status_of(file_holding(input))) {
    inputs_.emplace(status->st_dev, status->st_ino);
  }
  for (const Pending& output : pending_) require_not_input(output.path);
}

void Outputs::require_not_input(const Path& path) const {
  const auto status = status_of(path);
  if (status && inputs_.contains({status->st_dev, status->st_ino})) {
    throw Error("{} is an input and is never replaced; choose another output", path.string());
  }
  if (batch_ != nullptr) batch_->require_not_input(path);
}

void Outputs::require_free(const Path& path) const {
  require_not_input(path);
  std::error_code unknown;  // then creating it gives the reason
  const auto status = std::filesystem::status(path, unknown);
  if (!path.has_filename() || is_directory(status)) {
    throw Error("'{}' is a folder, but a file is to be written; give a file name", path.string());
  }
  if (!exists(status)) return;
  if (!is_regular_file(status)) {
    throw Error("{} is a pipe or a device; give a file name", path.string());
  }
  if (!replace_) throw Error("{} exists already; use `force` to replace it", path.string());
}

void Outputs::make_folder(const Path& folder) {
  std::error_code error;
  if (folder.empty() || is_directory(folder, error)) return;
  make_folder(folder.parent_path());
  if (create_directory(folder, error)) new_folders_.push_back(folder);
  if (error) throw Error("cannot make the folder {}: {}", folder.string(), error.message());
}

File& Outputs::create(const Path& path) {
  make_folder(path.parent_path());
  require_free(path);
  for (const Pending& output : pending_) {
    if (output.path.filename() == path.filename() &&
        weakly_canonical(absolute(output.path)) == weakly_canonical(absolute(path))) {
      throw Error("two outputs would both be {}; rename one of them", path.string());
    }
  }
  const Path temporary = path.parent_path() / fmt::format(".stemfill-{}-{:08x}.partial", getpid(),
                                                          std::random_device()());
  pending_.push_back({path, File::create(temporary, path.string())});
  File& file = pending_.back().file;
  // Before anything is written, so that a private file's successor is never open to others.
  if (const auto old = status_of(path)) fchmod(file.descriptor(), old->st_mode & ACCESSPERMS);
  return file;
}

void Outputs::commit() {
  for (const Pending& output : pending_) require_free(output.path);
  for (; !pending_.empty(); pending_.pop_front()) {
    const Pending& output = pending_.front();
    std::error_code error;
    rename(output.file.path(), output.path, error);
    if (error) throw Error("cannot write {}: {}", output.path.string(), error.message());
  }
  new_folders_.clear();
}

}  // namespace stemfill
