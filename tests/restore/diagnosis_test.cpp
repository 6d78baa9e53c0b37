#include "damage.h"

namespace stemfill::test {
namespace {

TEST_CASE("flats that belong to the sound are not damage") {
  const auto square = [](double t) { return sine(110.3, t) > 0 ? 0.5 : -0.5; };
  const auto beat = [](double t) { return std::fmod(t, 0.25); };
  const auto shaped = [](const Samples& sound,
                         const std::function<double(double)>& gain) -> Samples {
    return sound * synthesised(3, gain);
  };
  const Samples notes = take(3);
  const Samples hiss = noise(notes.rows(), 1, 2);
  const std::vector<std::pair<std::string, Samples>> sounds{
      {"notes", notes},
      {"silence", 0 * notes},
      {"a constant", 0 * notes + 0.25},
      {"a pause", shaped(notes, [](double t) { return t < 0.5 || (t > 1.2 && t < 1.6) ? 0 : 1; })},
      {"fades",
       shaped(notes,
              [](double t) { return std::clamp((std::abs(t - 1.5) - 0.02) / 0.02, 0.0, 1.0); })},
      {"gated drums",
       shaped(hiss, [&](double t) { return beat(t) < 0.18 ? std::exp(-9 * beat(t)) : 0; })},
      {"beeps",
       synthesised(3, [](double t) { return std::fmod(t, 0.16) < 0.08 ? sine(443, t) / 2 : 0; })},
      {"staccato",
       synthesised(3, [&](double t) { return beat(t) < 0.21 ? sine(331, beat(t)) / 2 : 0; })},
      {"a square wave", synthesised(3, square)},
      {"a trapezoid", synthesised(3,
                                  [](double t) {
                                    return std::clamp(
                                        20 * std::abs(std::fmod(25.1 * t, 1) - 0.5) - 5, -0.5, 0.5);
                                  })},
      {"pulses", synthesised(3, [&](double t) { return (square(t) + 0.5) * std::exp(-t); })},
      {"a rectified sine", synthesised(3, [](double t) { return std::max(sine(110.3, t), 0.0); })},
      {"deep bass", synthesised(3, [](double t) { return 0.002 * sine(21, t); })},
      {"eight bits", quantised(notes, 128)},
      {"faint notes, faded", shaped(quantised(0.002 * notes), [](double t) { return 1 - t / 3; })},
      {"faint notes, turned up", 30.3 * quantised(0.01 * notes)},
      {"one sample", notes.middleRows(100, 1)}};
  for (const auto& sound : sounds) {
    INFO(sound.first);
    CHECK(faults_in(sound.second).empty());
    CHECK(faults_in(quantised(sound.second)).empty());
  }
}

TEST_CASE("neither an attack nor an inaudible tick is a click") {
  const Samples drum =
      synthesised(
          1,
          [](double t) { return t < 0.5 ? 0 : 0.5 * std::exp(5 - 10 * t) * sine(60, t + 0.004); }) +
      1e-5 * noise(8000, 1, 1);
  const MemorySource source(with_clicks(drum, {1000}, 1e-3), kTakeRate);
  CHECK(diagnose(source, seeking(Search::kClicks)).faults.empty());
}

TEST_CASE("a burst that dies away slowly is no click") {
  const Samples decay =
      synthesised(1, [](double t) { return t < 0.5 ? 0 : std::exp(300 - 600 * t); });
  const Samples bass = synthesised(1, [](double t) { return sine(61.3, t) / 2; });
  const MemorySource source(bass + (0.01 + decay) * noise(8000, 1, 1), kTakeRate);
  CHECK(diagnose(source, seeking(Search::kClicks)).faults.empty());
}

TEST_CASE("noise whose steps pass its peak has not wrapped round") {
  const Samples hiss = noise(16001, 1, 6);
  const MemorySource source(hiss.topRows(16000) - 0.5 * hiss.bottomRows(16000), kTakeRate);
  CHECK(diagnose(source, seeking(Search::kClicks)).faults.empty());
}

TEST_CASE("clicks are found only on request, each from its first sample") {
  const std::vector<Index> starts{300, 2500, 2600, 7777, 12000, 15800};
  const MemorySource source(with_clicks(take(2), starts, 0.05), kTakeRate);
  CHECK(diagnose(source).faults.empty());
  on_every_vector_target([&] {
    std::vector<Index> found;
    for (const Fault& fault : diagnose(source, seeking(Search::kClicks)).faults) {
      CHECK(fault.kind == Damage::kClick);
      found.push_back(fault.span.start);
    }
    CHECK(found == starts);
  });
  const Samples square = synthesised(1, [](double t) { return sine(110.3, t) > 0 ? 0.99 : -0.99; });
  for (const Samples& sound : {take(2), Samples(10 * noise(8000, 1, 1)), square}) {
    CHECK(diagnose(MemorySource(sound, kTakeRate), seeking(Search::kClicks)).faults.empty());
  }
}

TEST_CASE("with labels, only what they mark is repaired unless more is asked for") {
  const MemorySource source(with_dropouts(clipped(take(2), -0.06, 0.06), {{8300, 8460}}),
                            kTakeRate);
  const std::vector<Label> cough{{0.5, 0.6, "cough"}};
  const Diagnosis marked = diagnose(source, marking(cough));
  REQUIRE(marked.faults.size() == 1);
  CHECK(marked.faults[0].span == Interval{4000, 4800});
  CHECK(contains(marked.warnings.at(0), "`find=all`"));
  CHECK(diagnose(source, {cough, Search::kDropouts}).faults.size() == 2);
  CHECK(diagnose(source, {cough, Search::kAll}).faults.size() ==
        diagnose(source).faults.size() + 1);

  const Faults part = diagnose(source, marking({{0.7, 1, "Clipping"}})).faults;
  REQUIRE(part.size() == 1);
  CHECK(part[0].kind == Damage::kClipping);
  CHECK(part[0].span.within({5600, 8000}) == part[0].span);
}

TEST_CASE("labels that do not fit the recording are refused or reported") {
  const MemorySource source(take(2, 2), kTakeRate, "take.wav");
  const auto diagnosed = [&](const std::vector<Label>& labels) {
    return diagnose(source, marking(labels));
  };
  const auto refusal = [&](const Label& label) { return error_of([&] { diagnosed({label}); }); };
  CHECK(contains(refusal({1500, 1600}), "take.wav: the recording lasts 2.000 s"));
  CHECK(contains(refusal({1, 0.5}), "start before it ends"));
  CHECK(contains(refusal({1, 1.1, "dropout (channel 3)"}), "channel 3 of 2"));
  CHECK(contains(refusal({1, 1.1, "", FrequencyBand{5000, 6000}}), "0 to 4000 Hz"));

  CHECK(diagnosed({{1.9, 1e300}}).faults.at(0).span == Interval{15200, 16000});
  CHECK(!diagnosed({{1, 1.1, "", FrequencyBand{0, 9000}}}).faults.at(0).band);
  CHECK(contains(diagnosed({}).warnings.at(0), "no labels"));
  CHECK(contains(diagnosed({{1, 1}}).warnings.at(0), "point"));
  const std::string idle = diagnosed({{1, 1.1, "clipping"}}).warnings.at(0);
  CHECK(contains(idle, "`clip_level`"));
  CHECK(!contains(idle, "rename"));
  CHECK(diagnosed({{1, 1.1, "possible dropout"}}).faults.empty());
  CHECK(diagnosed({{1, 1.1, "click"}}).faults.at(0).kind == Damage::kRegion);
  const Diagnosis chained = diagnosed({{0.5, 0.9}, {0.8, 1.2}});
  CHECK(chained.faults.at(1).is_too_long);
  CHECK(contains(chained.warnings.at(0), "too long"));
}

}  // namespace
}  // namespace stemfill::test
