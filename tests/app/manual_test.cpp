#include "support/support.h"

namespace stemfill::test {
namespace {

// What bash offers for the last of `words`; "FILES" where it would list files.
std::string bash_offers(const std::string& words) {
  const ScratchFolder folder;
  const std::string script = run_stemfill(folder, {"--completion", "bash"}).out;
  save_text(folder / "try.sh", script + "COMP_WORDS=(stemfill " + words + R"()
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
compopt() { COMPREPLY=(FILES); }
_stemfill stemfill "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo -n "${COMPREPLY[*]}" >offers)");
  run_stemfill(folder, {"--version"}, "bash try.sh;");
  return load_text(folder / "offers");
}

TEST_CASE("bash completes commands, options, choices and files") {
  CHECK(bash_offers("sc") == "score");
  CHECK(bash_offers("mask --win") == "--window --window-size");
  CHECK(bash_offers("mask --window ha") == "hann hamming");
  CHECK(bash_offers("mask --window = ha") == "hann hamming");
  CHECK(bash_offers("mask --hop ''").empty());
  CHECK(bash_offers("mask -o ''") == "FILES");
  CHECK(bash_offers("score --baseline ''") == "FILES");
  CHECK(bash_offers("mask --soft gui") == "FILES");
}

TEST_CASE("the man page and the zsh completion are made from the commands' options") {
  const ScratchFolder folder;
  const std::string page = run_stemfill(folder, {"--man-page"}).out;
  CHECK(contains(page, ".SS stemfill score"));
  CHECK(contains(page,
                 ".B \\&\\-\\-filter\\-length N\n\\&taps of the distortion filters [1 to 16384] "
                 "(default: 512)"));
  const std::string script = run_stemfill(folder, {"--completion", "zsh"}).out;
  CHECK(contains(script, R"('--window[the STFT'\''s window]:NAME:(blackman)"));
  CHECK(contains(script, ":NAME:(sources images museval)'"));
}

TEST_CASE("the help lists research options in a second part") {
  const std::string help = run_stemfill(ScratchFolder(), {"complete", "--help"}).out;
  const std::size_t second = help.find("For research:");
  REQUIRE(second != std::string::npos);
  CHECK(help.find("--quiet") < second);
  CHECK(contains(help.substr(second), "--rank N"));
  CHECK(contains(help.substr(second), "of --method t"));
}

TEST_CASE("completion for an unknown shell is wrong usage") {
  const Outcome outcome = run_stemfill(ScratchFolder(), {"--completion", "csh"});
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "must be one of bash, zsh"));
}

}  // namespace
}  // namespace stemfill::test
