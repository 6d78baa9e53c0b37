// What the page shows and plays in a browser is tested by test_in_browser.py.

#include <numbers>

#include "report/audio_reports.h"
#include "report/levels.h"
#include "report/panels.h"
#include "report/sound_view.h"
#include "report/waveforms.h"
#include "stemfill/core/parallel.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr int kPageRate = 4000;

Excerpt all_of(const AudioSource& source) { return {{&source}, {0, source.shape().length}}; }

TEST_CASE("a spectrogram shows a tone at its time, pitch and level") {
  Samples tone =
      0.1 *
      (Eigen::ArrayXd::LinSpaced(8000, 0, 7999) * 2 * std::numbers::pi * 500 / kPageRate).sin();
  tone.topRows(4000).setZero();
  const MemorySource source(tone, kPageRate);
  const report::Raster raster{{0, 8000}, kPageRate, 256, 100, 50};
  const Grid levels = raster.levels(all_of(source), {});
  Index row = 0;
  CHECK(levels.col(40).maxCoeff(&row) == doctest::Approx(-20).epsilon(0.001));
  CHECK(std::abs(static_cast<double>(row) + 0.5 - 100 * raster.hertz().position(500)) <= 1);
  CHECK(levels.leftCols(24).maxCoeff() < -300);
}

TEST_CASE("regions mark the pixels that they touch, however short or far outside") {
  const report::Raster raster{{1000, 2000}, kPageRate, 256, 10, 10};
  const report::Marks marks =
      raster.cover({{0.3125, 0.3126}, {0.46, 9, "", FrequencyBand{1500, 9000}}, {0, 0.2}, {1, 2}});
  CHECK(marks.col(2).all());
  CHECK(marks.bottomRightCorner(1, 2).all());
  CHECK(marks.count() == 12);
}

TEST_CASE("the part of a long sound that is played is centred on its change") {
  const Samples before = noise(100 * kPageRate, 1, 1);
  Samples after = before;
  after.middleRows(70 * kPageRate, 100) *= 2;
  const MemorySource first(before, kPageRate);
  const MemorySource second(after, kPageRate);
  const report::Section section{"x", {{"a", all_of(first)}, {"b", all_of(second)}}};
  const Interval span = report::Levels(section, kPageRate, {}).most_changed(10 * kPageRate);
  CHECK(std::abs(span.start - 65 * kPageRate) < kPageRate);
}

TEST_CASE("the spectrograms' scale reaches a loud passage that is not played") {
  Samples before = 0.001 * noise(40 * kPageRate, 1, 1);
  const Eigen::ArrayXd phase = Eigen::ArrayXd::LinSpaced(4000, 0, 3999) * std::numbers::pi / 4;
  before.topRows(4000) = 0.1 * phase.sin();
  Samples after = before;
  after.middleRows(30 * kPageRate, 100) *= 2;
  const MemorySource first(before, kPageRate);
  const MemorySource second(after, kPageRate);
  const report::Report page = report::bleed_report({&first}, {&second});
  const report::SoundView view(page, page.sections.front(), 5 * kPageRate, {});
  CHECK(view.loudest() == doctest::Approx(-20).epsilon(0.01));
}

TEST_CASE("only the holes of a bass that are audibly filled are tinted") {
  const Eigen::ArrayXd phase =
      Eigen::ArrayXd::LinSpaced(8000, 0, 7999) * 2 * std::numbers::pi / kPageRate;
  const Samples bass = 0.5 * (100 * phase).sin();
  const MemorySource before(bass, kPageRate);
  const MemorySource after(bass + 0.2 * (400 * phase).sin() + 0.01 * noise(8000, 1, 1), kPageRate);
  const report::Report page = report::completion_report({&before}, {&after}, true);
  const report::Section& section = page.sections.front();
  const report::Raster raster{{1000, 7000}, kPageRate, 256, 100, 50};
  const report::Marks tint = report::Panels(section, raster, {}).holes();
  CHECK(tint.row(static_cast<Index>(100 * raster.hertz().position(400))).all());
  CHECK(tint.count() < tint.size() / 10);
  CHECK(section.versions.back().audio.read(0, 8000).isApprox(after.read_all() - bass));
}

TEST_CASE("waveforms show the largest repairs, in the channel that changed") {
  const Samples clean = noise(40 * kPageRate, 2, 1);
  Samples clicked = clean;
  std::vector<Label> faults{{0.5, 0.6, "untouched"}};
  for (int second = 1; second <= 30; ++second) {
    clicked(second * kPageRate, 1) += second;
    faults.push_back({1.0 * second, second + 0.001, "dropout"});
  }
  const MemorySource before(clicked, kPageRate);
  const MemorySource after(clean, kPageRate);
  const plot::Figure figure = report::fault_waveforms(before, after, faults);
  CHECK(contains(figure.title, "24 largest of 30"));
  const auto& chart = std::get<plot::LineChart>(figure.panels.at(0));
  CHECK(chart.labels.title == "dropout at 7.000 s, channel 2");
  const plot::Series& damaged = chart.series.front();
  const auto peak = std::ranges::max_element(damaged.y);
  CHECK(*peak == clicked(7 * kPageRate, 1));
  CHECK(damaged.x[peak - damaged.y.begin()] == doctest::Approx(0));
}

TEST_CASE("clipping throughout is not tinted, and a dropout is drawn whole") {
  const Samples clean = noise(4 * kPageRate, 1, 1);
  Samples mended = clean;
  mended(kPageRate, 0) += 1;
  const MemorySource before(clean, kPageRate);
  const MemorySource after(mended, kPageRate);
  const report::Report page =
      report::repair_report(before, after, {{1, 1.1, "dropout"}, {2, 4, "clipping (channel 1)"}});
  const report::Section& section = page.sections.front();
  CHECK(section.holes.regions.size() == 1);
  CHECK(std::get<plot::LineChart>(section.details.panels.at(0)).series.front().x.back() > 100);
}

TEST_CASE("a report does not grow with the recording or vary with the threads") {
  const auto page = [](Index seconds, int threads) {
    const MemorySource before(noise(seconds * kPageRate, 1, 1), kPageRate);
    const MemorySource after(noise(seconds * kPageRate, 1, 2), kPageRate);
    std::string text;
    with_threads(threads, [&] { text = html(report::repair_report(before, after, {{1, 2}})); });
    return text;
  };
  const std::string minute = page(60, 1);
  CHECK(bool(minute == page(60, 3)));
  CHECK(page(300, 2).size() < minute.size() * 11 / 10);
}

TEST_CASE("silence, one sample, three channels and any rate make a report without NaN") {
  for (const auto& [samples, rate] : {std::pair<Samples, int>(Samples::Zero(500, 1), 8000),
                                      {noise(1, 2, 1), 1},
                                      {noise(900, 3, 1) * 1e-6, 65537}}) {
    const MemorySource source(samples, rate);
    const std::string page = html(report::repair_report(source, source, {}));
    CHECK(contains(page, "data:audio/"));
    for (const char* bad : {"\"nan", "-nan", "nan,", ">nan"}) CHECK(!contains(page, bad));
  }
}

}  // namespace
}  // namespace stemfill::test
