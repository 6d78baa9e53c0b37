#include "report/panels.h"

#include <algorithm>

#include "plot/svg.h"
#include "report/media.h"

namespace stemfill::report {
namespace {

constexpr double kShownRange = 80;  // dB
constexpr float kHoleDepth = 3;     // dB
// A hole is not worth marking so far below the stem's loudest cell, or below that of its moment.
constexpr float kAudibleRange = 50;  // dB
constexpr float kMaskingRange = 30;  // dB
constexpr double kLeftMargin = 70;
constexpr double kRightMargin = 80;
constexpr double kTitleRoom = 28;
constexpr double kBottomMargin = 44;
constexpr double kPixelsPerTick = 32;

void draw_image(plot::Svg& svg, const plot::Box& box, std::string_view kind,
                const std::string& uri) {
  svg.place("image", box,
            fmt::format(R"(class="{}" preserveAspectRatio="none" href="{}")", kind, uri));
}

}  // namespace

Panels::Panels(const Section& section, const Raster& raster, const Progress& progress)
    : section_(section), raster_(raster), holes_(raster.cover(section.holes.regions)) {
  const Index count = std::ssize(section.versions);
  for (Index version = 0; version < count; ++version) {
    levels_.push_back(
        raster.levels(section.versions[version].audio, progress.step(version, count + 1)));
  }
  if (section.holes.cut_from) {
    const Grid whole = raster.levels(*section.holes.cut_from, progress.step(count, count + 1));
    const Grid faintest = (whole.colwise().maxCoeff() - kMaskingRange)
                              .max(whole.maxCoeff() - kAudibleRange)
                              .replicate(whole.rows(), 1);
    holes_ = holes_ || (levels_[section.before] < whole - kHoleDepth && whole > faintest);
  }
}

float Panels::loudest() const {
  float level = std::numeric_limits<float>::lowest();
  for (const Grid& levels : levels_) level = std::max(level, levels.maxCoeff());
  return level;
}

std::string Panels::svg(double top, std::optional<Interval> outlined) const {
  const auto width = static_cast<double>(raster_.columns);
  const auto height = static_cast<double>(raster_.rows);
  const double stack = (height + kTitleRoom) * static_cast<double>(levels_.size());
  const plot::Axis scale{top - kShownRange, top};
  const plot::Axis hertz = raster_.hertz();

  plot::Svg svg(kLeftMargin + width + kRightMargin, stack + kBottomMargin);
  plot::Box box{kLeftMargin, kTitleRoom, width, height};
  for (Index version = 0; version < std::ssize(levels_); ++version) {
    box.top = kTitleRoom + (height + kTitleRoom) * static_cast<double>(version);
    draw_image(svg, box, "spectrogram", picture_uri((levels_[version] - scale.low) / kShownRange));
    if (version == section_.before && !section_.holes.legend.empty()) {
      draw_image(svg, box, "holes", tint_uri(holes_));
    }
    for (const double tick : hertz.ticks(static_cast<int>(height / kPixelsPerTick))) {
      svg.left_tick(box, hertz.position(tick), plot::tick_label(tick));
    }
    const bool is_last = version + 1 == std::ssize(levels_);
    svg.frame(box, section_.versions[version].label, is_last ? "Time (s)" : "", "Frequency (Hz)");
    if (outlined) {
      const double pixels = width / static_cast<double>(raster_.span.size());
      svg.rectangle({box.left + pixels * static_cast<double>(outlined->start), box.top,
                     pixels * static_cast<double>(outlined->size()), height},
                    "none", "#fff");
    } else {
      svg.place("rect", {box.left, box.top, 1.5, height}, R"(class="cursor" fill="none")");
      svg.place("rect", box, R"(class="panel" fill="transparent")");
    }
  }
  svg.bottom_ticks(box, raster_.seconds(), 10);
  const plot::Box bar{kLeftMargin + width + 14, kTitleRoom, 12, stack - kTitleRoom};
  draw_image(svg, bar, "scale", picture_uri(Eigen::ArrayXf::LinSpaced(256, 0, 1)));
  svg.bar_labels(bar, scale);
  svg.text(bar.at(4.8, 0.5), "Level (dBFS)", {.reads_upward = true});
  return svg.markup();
}

}  // namespace stemfill::report
