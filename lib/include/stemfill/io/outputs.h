#pragma once

#include <deque>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

/// The files that one job writes. They appear whole, at commit(), or not at all.
///
/// Until then each is a hidden file beside its final name. Destroying the set removes those, and
/// any folders that it made. Claim every output before the work, so that a refusal comes at once.
class Outputs {
 public:
  /// `replace` allows existing files to be replaced, though never an input.
  explicit Outputs(bool replace) : replace_(replace) {}
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// Marks a file as an input.
  void protect(const Path& input);

  /// The file that will become `path`; it stays open until commit(). Makes missing folders.
  File& create(const Path& path);

  void commit();

 private:
  struct Pending {
    Path path;
    File file;
  };

  void require_free(const Path& path) const;
  void make_folder(const Path& folder);

  bool replace_;
  std::vector<Path> inputs_;
  std::vector<Path> new_folders_;
  std::deque<Pending> pending_;
};

}  // namespace stemfill
