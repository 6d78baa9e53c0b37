#include "keywords.h"

#include <nanobind/stl/string_view.h>

#include <atomic>
#include <chrono>
#include <future>

#include "stemfill/core/parallel.h"

namespace stemfill::python {
namespace {

bool is_main_thread() {
  const nb::module_ threading = nb::module_::import_("threading");
  return threading.attr("current_thread")().is(threading.attr("main_thread")());
}

}  // namespace

void Keywords::refuse(const char* name, nb::handle value) {
  throw UsageError("{} is {}, which is of the wrong type or out of range", name,
                   nb::repr(value).c_str());
}

bool Keywords::is_set(const char* name) const {
  const nb::object value = values_[name];
  return static_cast<bool>(nb::bool_(value));
}

// A value goes through its text, so that both shells accept and refuse the same.
void Keywords::assign(const OptionTable& table) const {
  for (const Option& option : table.options()) {
    const nb::object value = values_[option.name.c_str()];
    if (option.type == Option::Type::kFlag ? is_set(option.name.c_str()) : !value.is_none()) {
      option.assign(nb::str("{}").format(value).c_str());
    }
  }
}

std::optional<int> Keywords::threads() const {
  std::optional<int> count;
  OptionTable table;
  declare_threads(count, table);
  assign(table);
  return count;
}

nb::object text_of(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::string spelt(std::string_view text) {
  return spell_options(text, [](std::string_view name, std::string_view value) {
    return value.empty() ? std::string(name) : fmt::format(R"({}="{}")", name, value);
  });
}

nb::list spelt(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(text_of(spelt(text)));
  return list;
}

nb::dict keywords_of(const StftSettings& stft) {
  nb::dict keywords;
  keywords["window"] = name_of(kWindowNames, stft.window);
  keywords["window_size"] = stft.size;
  keywords["hop"] = stft.hop;
  keywords["offset"] = stft.offset;
  keywords["symmetric"] = stft.symmetric;
  if (stft.padding > 0) keywords["fft_size"] = stft.fft_size();
  return keywords;
}

// Python handles signals on its main thread only, and a thread that takes part in the job can wait
// long for the others. So the job gets a thread of its own, and the caller's only keeps watch.
void Keywords::run(const std::function<void(const Progress&)>& job) const {
  constexpr std::chrono::milliseconds kWatchInterval(50);
  const std::optional<int> limit = threads();
  const nb::object report = values_["progress"];
  if (report.is_none() && !is_main_thread()) return run_unwatched([&] { job({}); });

  std::atomic<bool> is_cancelled = false;
  std::atomic<double> done = 0;
  const Progress progress([&](double fraction) {
    if (is_cancelled) throw Error("cancelled");
    if (fraction > done) done = fraction;
  });

  std::future<void> outcome =
      std::async(std::launch::async, [&] { with_threads(limit, [&] { job(progress); }); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release unlocked;
    return outcome.wait_for(kWatchInterval) == std::future_status::ready;
  };
  try {
    while (!has_ended()) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!report.is_none()) report(done.load());
    }
  } catch (const nb::python_error&) {
    is_cancelled = true;
    const nb::gil_scoped_release unlocked;
    outcome.wait();
    throw;
  }
  outcome.get();
  if (!report.is_none()) report(1.0);
}

// stop_threads() fails while another thread that has run a job is alive. So a caller other than the
// main thread, which is the one that forks, hands its job to a thread that ends with it.
void Keywords::run_unwatched(const std::function<void()>& job) const {
  const std::optional<int> limit = threads();
  const auto launch = is_main_thread() ? std::launch::deferred : std::launch::async;
  const nb::gil_scoped_release unlocked;
  std::async(launch, [&] { with_threads(limit, job); }).get();
}

}  // namespace stemfill::python
