#include "stemfill/io/outputs.h"

#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("outputs appear at the commit or leave no trace") {
  const ScratchFolder folder;
  {
    Outputs abandoned(false);
    abandoned.create(folder / "new/deeper/a.txt").append("half");
  }
  CHECK(std::filesystem::is_empty(folder.path()));

  Outputs outputs(false);
  outputs.create(folder / "new/a.txt").append("whole");
  CHECK_FALSE(exists(folder / "new/a.txt"));
  outputs.commit();
  CHECK(folder.files() == std::vector<std::string>{"new/a.txt"});
  CHECK(load_text(folder / "new/a.txt") == "whole");
}

TEST_CASE("a file is replaced only on request, and an input never") {
  const ScratchFolder folder;
  save_text(folder / "old", "old");
  save_text(folder / "input", "input");
  create_symlink(folder / "input", folder / "link");
  CHECK(contains(error_of([&] { Outputs(false).create(folder / "old"); }), "`force`"));

  Outputs outputs(true);
  outputs.protect(folder / "input");
  CHECK(contains(error_of([&] { outputs.create(folder / "./input"); }), "is an input"));
  CHECK(contains(error_of([&] { outputs.create(folder / "link"); }), "is an input"));
  CHECK(contains(error_of([&] { outputs.create(folder / "made/../input"); }), "is an input"));
  outputs.create(folder / "old").append("new");
  CHECK(contains(error_of([&] { outputs.create(folder / "./old"); }), "two outputs"));
  CHECK(load_text(folder / "old") == "old");
  outputs.commit();
  CHECK(load_text(folder / "old") == "new");
  CHECK(load_text(folder / "input") == "input");
}

TEST_CASE("a replaced file keeps its permissions, also while it is written") {
  using std::filesystem::perms;
  const ScratchFolder folder;
  save_text(folder / "private", "old");
  permissions(folder / "private", perms::owner_read | perms::owner_write);
  Outputs outputs(true);
  const Path partial = outputs.create(folder / "private").path();
  CHECK(status(partial).permissions() == (perms::owner_read | perms::owner_write));
  outputs.commit();
  CHECK(status(folder / "private").permissions() == (perms::owner_read | perms::owner_write));
}

}  // namespace
}  // namespace stemfill::test
