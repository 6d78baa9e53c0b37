#pragma once

#include "arguments.h"
#include "job.h"
#include "report/audio_reports.h"

namespace stemfill::app {

/// The option --report of a command.
class ReportOption {
 public:
  /// `arguments` must outlive the run: the page lists their values.
  void declare(Arguments& arguments);

  [[nodiscard]] bool is_wanted() const { return path_.has_value(); }
  /// Reserves the file, so that a refusal comes before the work.
  void claim(Job& job);
  /// Adds the settings, the command and all that the job has said so far, and writes the page.
  void write(Job& job, report::Report report) const;

 private:
  const Arguments* arguments_ = nullptr;
  std::optional<Path> path_;
  File* file_ = nullptr;
};

}  // namespace stemfill::app
