#include "batch.h"

#include <atomic>
#include <map>

#include "stemfill/core/parallel.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::app {
namespace {

// Keeps the items from replacing each other's inputs, and from removing each other's folders.
void prepare_batch(Outputs& outputs, const std::vector<Item>& items) {
  for (const Item& item : items) {
    outputs.protect(item.input);
    outputs.make_folder(item.output.parent_path());
    try {
      if (!is_folder(item.input)) continue;
      for (const Path& path : list_audio_files(item.input)) outputs.protect(path);
    } catch (const Error&) {
      continue;  // the item itself reports this
    }
  }
}

// Prints what the items said, as soon as all before them are done.
class Transcript {
 public:
  explicit Transcript(Console& console) : console_(console) {}

  void add(Index index, std::vector<Console::Line> lines) {
    const std::scoped_lock lock(mutex_);
    waiting_[index] = std::move(lines);
    for (; waiting_.contains(next_); waiting_.erase(next_++)) console_.replay(waiting_[next_]);
  }

 private:
  Console& console_;
  std::mutex mutex_;
  std::map<Index, std::vector<Console::Line>> waiting_;
  Index next_ = 0;
};

}  // namespace

bool is_batch(const std::vector<Path>& operands) {
  std::error_code unknown;
  return operands.size() > 1 || is_directory(operands.front(), unknown);
}

std::vector<Path> gather_recordings(const std::vector<Path>& operands) {
  std::vector<Path> paths;
  for (const Path& operand : operands) {
    const auto found = is_batch({operand}) ? list_recordings(operand) : std::vector{operand};
    if (found.empty()) throw Error("the folder {} holds no audio files", operand.string());
    paths.insert(paths.end(), found.begin(), found.end());
  }
  return paths;
}

void refuse_in_batch(std::initializer_list<std::pair<std::string_view, bool>> options) {
  for (const auto& [name, is_given] : options) {
    if (is_given)
      throw UsageError("`{}` is for one input, not for several or a whole folder", name);
  }
}

void run_batch(Job& job, const std::vector<Item>& items,
               const std::function<void(Job&, const Item&)>& run) {
  prepare_batch(job.outputs(), items);
  std::map<Path, const Item*> owners;
  for (const Item& item : items) owners.emplace(item.output, &item);

  Transcript transcript(job.console);
  std::atomic<Index> next = 0;
  std::atomic<Index> failures = 0;
  std::atomic<Index> wrong_requests = 0;
  parallel_for(std::ssize(items), job.console.progress(), [&](Index, const Progress& progress) {
    const Index index = next++;  // in order, so that the transcript waits for no early item
    const Item& item = items[index];
    Console console(job.console, item.input.string(), progress);
    try {
      progress(0);
      if (const Item* owner = owners.at(item.output); owner != &item && !item.output.empty()) {
        throw Error("{} is taken by {}; rename one of them", item.output.string(),
                    owner->input.string());
      }
      Job part(console, job);
      run(part, item);
      Console::check_interrupt();
      part.outputs().commit();
    } catch (const Interrupted&) {
      console.forget();
    } catch (const std::exception& error) {
      console.forget();
      if (!Console::is_interrupted()) console.fail(message_of(error));
      ++failures;
      if (dynamic_cast<const UsageError*>(&error) != nullptr) ++wrong_requests;
    }
    transcript.add(index, console.held());
  });
  if (wrong_requests == std::ssize(items)) throw UsageError("the request fits none of the inputs");
  if (failures > 0) {
    throw Error("{} of {} inputs failed{}", failures.load(), items.size(),
                failures < std::ssize(items) ? "; the others are done" : "");
  }
}

}  // namespace stemfill::app
