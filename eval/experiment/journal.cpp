#include "experiment/journal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <random>
#include <sstream>

#include "stemfill/core/error.h"

namespace stemfill::experiment {
namespace {

constexpr std::string_view kJournalExtension = ".jobs";

// Reads "JOB CELL CELL ...".
std::optional<std::pair<Index, Cells>> read_job(std::string_view line) {
  std::pair<Index, Cells> job;
  const char* const end = line.data() + line.size();
  std::from_chars_result read = std::from_chars(line.data(), line.data() + line.size(), job.first);
  while (read.ec == std::errc() && read.ptr != end) {
    read = std::from_chars(read.ptr + 1, end, job.second.emplace_back());
  }
  if (read.ec != std::errc() || job.second.empty()) return std::nullopt;
  return job;
}

}  // namespace

Journal::Journal(Path folder, std::string settings)
    : folder_(std::move(folder)), settings_(std::move(settings)) {
  std::error_code error;
  create_directories(folder_, error);
  if (error) throw Error("cannot make the folder {}: {}", folder_.string(), error.message());
}

Journal::Contents Journal::read(std::size_t width) const {
  Contents contents;
  for (const Path& path : std::filesystem::directory_iterator(folder_)) {
    if (path.extension() != kJournalExtension || path.filename().string().starts_with('.'))
      continue;
    std::istringstream text(File::open(path).read_all());
    std::string line;
    const auto has_whole_line = [&] { return std::getline(text, line).good(); };
    if (has_whole_line() && line != settings_) {
      contents.foreign_file = path;
      continue;
    }
    for (Index number = 2; has_whole_line(); ++number) {
      auto job = read_job(line);
      if (!job || job->second.size() % width != 0) {
        throw Error("{}, line {} is damaged; delete that line to have its job run again",
                    path.string(), number);
      }
      contents.jobs.insert(std::move(*job));
    }
  }
  return contents;
}

void Journal::record(Index job, const Cells& cells) {
  const std::scoped_lock lock(mutex_);
  if (!file_) {
    std::random_device random;
    const Path path =
        folder_ / fmt::format("{:08x}{:08x}{}", random(), random(), kJournalExtension);
    file_ = File::create(path, path.string());
    file_->append(settings_ + "\n");
  }
  file_->append(fmt::format("{} {}\n", job, fmt::join(cells, " ")));
}

}  // namespace stemfill::experiment
