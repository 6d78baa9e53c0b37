#include "report/sound_view.h"

#include <algorithm>
#include <cmath>

#include "plot/svg.h"
#include "report/media.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill::report {
namespace {

constexpr Index kPictureColumns = 900;
constexpr Index kDetailRows = 220;
constexpr Index kOverviewRows = 100;
// A peak outside this range would clip in 16 bits, or be too faint for them.
constexpr double kQuietestPeak = 0.03;
constexpr double kLoudestPeak = 1;
constexpr double kRestoredPeak = 0.9;
constexpr Index kFoldBlock = 1 << 14;

/// More than two channels are mixed down, alternately to the left and the right.
Samples fold_to_stereo(const Excerpt& audio, Interval span) {
  Samples folded = Samples::Zero(span.size(), played_channels(audio.channels()));
  for (Index done = 0; done < span.size(); done += kFoldBlock) {
    const Samples block = audio.read(span.start + done, std::min(kFoldBlock, span.size() - done));
    for (Index channel = 0; channel < block.cols(); ++channel) {
      folded.col(channel % 2).segment(done, block.rows()) += block.col(channel);
    }
  }
  return folded;
}

std::string hint(std::string_view text) { return fmt::format("<p class=\"hint\">{}</p>\n", text); }

}  // namespace

SoundView::SoundView(const Report& report, const Section& section, Index played_length,
                     const Progress& progress)
    : section_(section),
      rate_(report.rate),
      levels_(section, rate_, progress.part(0, 0.2)),
      played_{levels_.most_changed(played_length), rate_,
              window_size_near(report.window_seconds, rate_), kDetailRows, kPictureColumns},
      detail_(section, played_, progress.part(0.2, 0.3)) {
  const Index length = section.versions.front().audio.length();
  if (played_.span.size() == length) return;
  overview_.emplace(section,
                    Raster{{0, length}, rate_, played_.window_size, kOverviewRows, kPictureColumns},
                    progress.part(0.3, 1));
}

float SoundView::loudest() const {
  return overview_ ? std::max(detail_.loudest(), overview_->loudest()) : detail_.loudest();
}

std::string SoundView::players() const {
  std::vector<Samples> sounds;
  double peak = 0;
  for (const Version& version : section_.versions) {
    peak = std::max(
        peak, sounds.emplace_back(fold_to_stereo(version.audio, played_.span)).abs().maxCoeff());
  }
  const bool keeps_level = peak == 0 || (kQuietestPeak <= peak && peak <= kLoudestPeak);
  const double gain = keeps_level ? 1 : kRestoredPeak / peak;

  std::string buttons;
  std::string plain;
  for (std::size_t index = 0; index < sounds.size(); ++index) {
    const std::string label = plot::escaped(section_.versions[index].label);
    buttons +=
        fmt::format(R"(<button class="version" title="Key {}">{}</button>)", index + 1, label);
    plain += fmt::format("<p>{} <audio controls preload=\"none\" src=\"{}\"></audio></p>\n", label,
                         sound_uri(sounds[index] *= gain, rate_));
  }
  std::string text = fmt::format(
      R"(<div class="player" hidden><button class="play">Play</button>{}
<input class="position" type="range" max="1" step="any" aria-label="Position"><output></output></div>
<div class="plain-players">{}</div>
)",
      buttons, plain);
  if (!keeps_level) {
    text += hint(fmt::format("Every version is played at {:+.1f} dB.", 20 * std::log10(gain)));
  }
  if (section_.versions.front().audio.channels() > 2) text += hint("Played as a stereo mixdown.");
  return text;
}

std::string SoundView::html(double top) const {
  const plot::Axis seconds = played_.seconds();
  std::string text = fmt::format(
      "<section class=\"sound\" data-start=\"{}\" data-duration=\"{}\" data-after=\"{}\">\n"
      "<h2>{}</h2>\n{}",
      seconds.low, seconds.high - seconds.low, section_.after, plot::escaped(section_.name),
      players());
  text += detail_.svg(top);
  if (!section_.holes.legend.empty()) {
    text += hint(fmt::format(
        R"(<label><input class="show-holes" type="checkbox" checked> Tinted blue: {}</label>)",
        plot::escaped(section_.holes.legend)));
  }
  if (overview_) {
    text += hint(fmt::format(
        "Above are the seconds from {:.1f} to {:.1f}, in which the versions differ most. They are "
        "outlined in the whole recording below.",
        seconds.low, seconds.high));
    text += overview_->svg(top, played_.span);
  }
  text += (section_.curves ? *section_.curves : levels_.curves()).svg();
  if (!section_.details.panels.empty()) text += section_.details.svg();
  return text + "</section>\n";
}

}  // namespace stemfill::report
