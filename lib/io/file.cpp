#include "stemfill/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "stemfill/core/error.h"

namespace stemfill {

File::File(std::FILE* stream, Path path, std::string name, std::string_view action)
    : stream_(stream), path_(std::move(path)), name_(std::move(name)) {
  if (!stream_) fail(action);
}

void File::fail(std::string_view action) const {
  throw Error("cannot {} {}: {}", action, name_, std::generic_category().message(errno));
}

File File::open(const Path& path) {
  std::error_code unknown;  // then opening it gives the reason
  const auto status = std::filesystem::status(path, unknown);
  if (is_directory(status)) throw Error("{} is a folder, but a file is needed", path.string());
  if (exists(status) && !is_regular_file(status)) {
    throw Error("{} is a pipe or a device; save it as a file first", path.string());
  }
  return {std::fopen(path.c_str(), "rbe"), path, path.string(), "read"};
}

File File::create(const Path& path, std::string name) {
  return {std::fopen(path.c_str(), "w+bxe"), path, std::move(name), "write"};
}

File File::scratch() {
  const char* chosen = std::getenv("TMPDIR");
  const Path folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder / "stemfill-XXXXXX";
  std::string name = fmt::format("a scratch file in {} (set TMPDIR to move it)", folder.string());
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, "w+b"), {}, std::move(name), "write");
  unlink(path.c_str());
  return file;
}

std::int64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor(), &status) != 0) fail("read");
  return status.st_size;
}

void File::read(std::int64_t offset, void* bytes, std::size_t count) const {
  for (std::span rest(static_cast<char*>(bytes), count); !rest.empty();) {
    const ssize_t done = pread(descriptor(), rest.data(), rest.size(), offset);
    if (done < 0) fail("read");
    if (done == 0) throw Error("{} is cut short; copy or export it again", name_);
    rest = rest.subspan(done);
    offset += done;
  }
}

std::string File::read_up_to(std::int64_t offset, std::int64_t count) const {
  std::string bytes(std::max<std::int64_t>(std::min(count, size() - offset), 0), '\0');
  read(offset, bytes.data(), bytes.size());
  return bytes;
}

void File::append(const void* bytes, std::size_t count) {
  for (std::span rest(static_cast<const char*>(bytes), count); !rest.empty();) {
    const ssize_t done = ::write(descriptor(), rest.data(), rest.size());
    if (done < 0) fail("write");
    rest = rest.subspan(done);
  }
}

void File::append(const File& other, std::int64_t start, std::int64_t end) {
  constexpr std::int64_t kBytesPerCopy = 1 << 20;
  for (; start < end; start += kBytesPerCopy) {
    append(other.read_up_to(start, std::min(kBytesPerCopy, end - start)));
  }
}

void File::write(std::int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor(), bytes.data(), bytes.size(), offset);
    if (done < 0) fail("write");
    bytes.remove_prefix(done);
    offset += done;
  }
}

}  // namespace stemfill
