#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace stemfill {

using Path = std::filesystem::path;

/// An open file whose every failure becomes an Error with its name and the system's reason.
class File {
 public:
  static File open(const Path& path);
  /// Messages call the file `name`, since users never see the temporary path that is written.
  static File create(const Path& path, std::string name);
  /// A file without a name, in $TMPDIR, that vanishes when it is closed.
  static File scratch();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return fileno(stream_.get()); }
  [[nodiscard]] std::int64_t size() const;

  /// Reads exactly `count` bytes. Thread-safe.
  void read(std::int64_t offset, void* bytes, std::size_t count) const;
  /// Fewer than `count` bytes where the file ends. Thread-safe.
  [[nodiscard]] std::string read_up_to(std::int64_t offset, std::int64_t count) const;
  [[nodiscard]] std::string read_all() const { return read_up_to(0, size()); }

  void append(const void* bytes, std::size_t count);
  void append(std::string_view text) { append(text.data(), text.size()); }
  /// Adds the bytes of `other` from `start` to `end`.
  void append(const File& other, std::int64_t start, std::int64_t end);
  /// Writes at any place, and leaves alone where append() goes on.
  void write(std::int64_t offset, std::string_view bytes);

 private:
  struct Close {
    void operator()(std::FILE* stream) const { static_cast<void>(std::fclose(stream)); }
  };

  File(std::FILE* stream, Path path, std::string name, std::string_view action);
  [[noreturn]] void fail(std::string_view action) const;

  std::unique_ptr<std::FILE, Close> stream_;
  Path path_;
  std::string name_;
};

}  // namespace stemfill
