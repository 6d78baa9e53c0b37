#pragma once

#include <deque>
#include <set>
#include <utility>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// The files that one job writes. They appear whole, at commit(), or not at all.
///
/// Until then each is a hidden file beside its final name. Destroying the set removes those, and
/// any folders that it made. Claim every output before the work, so that a refusal comes at once.
class Outputs {
 public:
  /// `replace` allows existing files to be replaced, though never an input: one of this job, or of
  /// the `batch` that it is an item of. A replaced file's permissions stay.
  explicit Outputs(bool replace, const Outputs* batch = nullptr)
      : replace_(replace), batch_(batch) {}
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// Marks a file as an input.
  void protect(const Path& input);

  /// The file that will become `path`; it stays open until commit(). Makes missing folders.
  File& create(const Path& path);

  /// Makes a folder early, so that the items of a batch can share it.
  void make_folder(const Path& folder);

  void commit();

 private:
  struct Pending {
    Path path;
    File file;
  };

  void require_free(const Path& path) const;
  void require_not_input(const Path& path) const;

  bool replace_;
  const Outputs* batch_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> inputs_;  // devices and inodes
  std::vector<Path> new_folders_;
  std::deque<Pending> pending_;
};

}  // namespace stemfill
