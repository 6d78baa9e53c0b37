#include "report_option.h"

namespace stemfill::app {

void ReportOption::declare(Arguments& arguments) {
  arguments_ = &arguments;
  arguments.path("report", "FILE", path_, "write an HTML page on which to see and hear the result");
}

void ReportOption::claim(Job& job) {
  if (!path_) return;
  const std::string extension = lower_case(path_->extension().string());
  // `--report stems/*` must not take the first stem for the page.
  if (extension != ".html" && extension != ".htm") {
    throw UsageError("--report is '{}', but must end in .html", path_->string());
  }
  file_ = &job.outputs().create(*path_);
}

void ReportOption::write(Job& job, report::Report report) const {
  report.notes = job.console.remarks();
  report.command = job.words;
  report.command.insert(report.command.begin(), "stemfill");
  for (const Option& option : arguments_->options()) {
    const std::string name = long_form(option.name);
    for (const std::string& value : option.given) {
      report.settings.emplace_back(name, option.value_name.empty() ? "yes" : value);
    }
    if (option.given.empty() && !option.default_text.empty()) {
      report.settings.emplace_back(
          name, spell_options(option.default_text, job.console.spelling) + " (default)");
    }
  }
  file_->append(report::html(report, job.console.progress()));
}

}  // namespace stemfill::app
