// How well clipped peaks are restored, also where the sound was saturated before it clipped.

#include "core/random.h"
#include "damage.h"
#include "restore/repair/saturation.h"

namespace stemfill::test {
namespace {

/// Whether a curve is fitted to `mono` once that is clipped at `rail`.
bool seems_saturated(const Samples& mono, double rail) {
  const Waveform sound = clipped(mono, -rail, rail).col(0);
  Intervals plateaus;
  for (Index n = 0; n < sound.size(); ++n) {
    if (std::abs(sound[n]) == rail) plateaus.push_back({n, n + 1});
  }
  const Saturation saturation(sound, {0, sound.size()}, merged(plateaus), {}, 0, kTakeRate);
  return (saturation.undone(sound) != sound).any();
}

TEST_CASE("declipping restores the peaks and changes nothing else") {
  const Samples clean = take(1.5);
  const Samples damaged = clipped(clean, -0.06, 0.05);
  on_every_vector_target([&] {
    const Samples fixed = repaired(damaged);
    CHECK(snr(clean, fixed) > snr(clean, damaged) + 15);
    CHECK((clean >= 0.05)
              .select(fixed >= 0.05, (clean <= -0.06).select(fixed <= -0.06, fixed == clean))
              .all());
  });
}

TEST_CASE("clipping is restored after it was blurred") {
  const Samples clean = take(6);
  const Samples damaged = blurred(clipped(clean, -0.06, 0.06));
  const Samples fixed = repaired(damaged);
  CHECK(snr(clean, fixed) > snr(clean, damaged) + 10);
  CHECK((damaged.abs() > 0.05 || fixed == damaged).all());
}

TEST_CASE("a label or a level finds a rail that is too blurred to be proven") {
  const Samples clean = take(1);
  const Samples damaged = blurred(clipped(clean, -0.06, 0.06), 0.07);
  REQUIRE(faults_in(damaged).empty());
  const auto gain = [&](const RepairOptions& options) {
    return snr(clean, repaired(damaged, options)) - snr(clean, damaged);
  };
  CHECK(gain(marking({{0, 1, "clipping"}})) > 0.75);
  CHECK(gain(with_clip_level(0.06)) > 2);
  CHECK(gain(with_clip_level(20 * std::log10(0.06))) ==
        doctest::Approx(gain(with_clip_level(0.06))));
  CHECK(contains(diagnose(MemorySource(damaged, kTakeRate), with_clip_level(0.0)).warnings.at(0),
                 "no sample reaches"));
}

TEST_CASE("a label over light clipping that shows no rail spares the lower crests") {
  const Samples clean = take(3);
  const double rail = 0.85 * clean.abs().maxCoeff();
  const Samples damaged = blurred(clipped(clean, -rail, rail), 0.002);
  const MemorySource source(damaged, kTakeRate);
  const RepairOptions options = marking({{0, 3, "clipping"}});
  REQUIRE(contains(diagnose(source, options).warnings.at(0), "shows none"));
  const Samples fixed = repaired(damaged, options);
  CHECK(snr(clean, fixed) > snr(clean, damaged));
  CHECK((damaged.abs() > 0.6 * rail || fixed == damaged).all());
}

TEST_CASE("a louder knock under a label does not hide the rail") {
  Samples clean = take(2.5);
  Samples damaged = clipped(clean, -0.06, 0.06);
  damaged.bottomRows(4000) = clean.bottomRows(4000) =
      synthesised(0.5, [](double t) { return 0.18 * std::exp(-40 * t) * sine(120, t); });
  damaged += 0.04 * noise(damaged.rows(), 1, 3);
  const RepairOptions options = marking({{0, 2.5, "clipping"}});
  REQUIRE(
      contains(diagnose(MemorySource(damaged, kTakeRate), options).warnings.at(0), "shows none"));
  CHECK(snr(clean, repaired(damaged, options)) > snr(clean, damaged) + 1.5);
}

TEST_CASE("a rail that is only assumed is restored halfway") {
  const Samples damaged = blurred(clipped(take(1), -0.06, 0.06), 0.07);
  const MemorySource source(damaged, kTakeRate);
  const RepairOptions options = marking({{0, 1, "clipping"}});
  Faults faults = diagnose(source, options).faults;
  for (ClippedPassage& passage : faults.at(0).passages) passage.rail.is_assumed = false;
  MemorySink whole(source.shape());
  repair(source, faults, whole);
  CHECK(snr(whole.samples() - damaged, 2 * (repaired(damaged, options) - damaged)) > 100);
}

TEST_CASE("peaks that were saturated before they clipped are not overshot") {
  const Samples loud = 24 * take(3);
  const Samples soft_knee = soft_clipped(loud, 0.6);
  for (const Samples& clean : {Samples(loud.tanh()), Samples(loud.atan()), soft_knee}) {
    for (const double rail : {0.85, 0.95}) {
      CAPTURE(rail);
      const Samples damaged = clipped(clean, -rail, rail);
      // The start of a knee fits a sine as well as a tanh, and the sine ends lower.
      const double least = rail == 0.85 && (clean == soft_knee).all() ? 3 : 6;
      CHECK(snr(clean, repaired(damaged, with_clip_level(rail))) > snr(clean, damaged) + least);
    }
  }
}

TEST_CASE("peaks under a curve that ends just above the rail are not overshot") {
  const Samples driven = clipped(dense_chord(3, 97) / 2 + 0.1 * noise(3 * kTakeRate, 1, 1), -1, 1);
  const Samples clean = (3 * driven - driven.cube()) / 2;
  for (const double rail : {0.85, 0.95}) {
    CAPTURE(rail);
    const Samples damaged = clipped(clean, -rail, rail);
    CHECK(snr(clean, repaired(damaged, with_clip_level(rail))) > snr(clean, damaged) + 5);
  }
}

TEST_CASE("peaks behind a knee just below the rail are not overshot") {
  const Samples loud = dense_chord(3, 97) / 2 + 0.0003 * noise(3 * kTakeRate, 1, 1);
  for (const double knee : {0.96, 0.98, 0.99}) {
    CAPTURE(knee);
    const Samples clean = soft_clipped(loud, knee);
    const double rail = (knee + 1) / 2;
    const Samples damaged = clipped(clean, -rail, rail);
    CHECK(snr(clean, repaired(damaged, with_clip_level(rail))) > snr(clean, damaged) + 1);
  }
}

TEST_CASE("a curve is not underrated on pulses, which leave short flanks between the plateaus") {
  for (const double pitch : {113, 131, 173}) {
    CAPTURE(pitch);
    const Samples pulses = synthesised(2, [=](double t) {
      const double age = std::fmod(t, 1 / pitch);
      return 1.6 * (1 + 0.3 * sine(3, t)) * std::exp(-700 * age) * sine(500, age);
    });
    const Samples driven = clipped(pulses + 0.01 * dense_chord(2, 811), -1, 1);
    const Samples clean = (3 * driven - driven.cube()) / 2;
    const Samples damaged = clipped(clean, -0.97, 0.97);
    CHECK(snr(clean, repaired(damaged, with_clip_level(0.97))) > snr(clean, damaged) + 5);
  }
}

TEST_CASE("a smooth curve is found on pure tones too") {
  const Samples driven = clipped(0.4 * dense_chord(3, 97), -1, 1);
  const Samples clean = (3 * driven - driven.cube()) / 2;
  const Samples damaged = clipped(clean, -0.85, 0.85);
  CHECK(snr(clean, repaired(damaged)) > snr(clean, damaged) + 6);
}

TEST_CASE("noise that lost its tails to clipping is not taken for saturated") {
  CHECK_FALSE(seems_saturated(noise(8000, 1, 2), 0.2));
}

TEST_CASE("one note with a round crest is not taken for a saturated recording") {
  const Samples note = synthesised(
      0.05, [](double t) { return 0.2 * std::tanh(2 * std::exp(-40 * t) * sine(200, t)); });
  Samples sound = noise(8000, 1, 2);
  sound.topRows(note.rows()) = note;
  CHECK_FALSE(seems_saturated(sound, 0.2));
}

TEST_CASE("the ringing of clipping that was resampled is not taken for saturation") {
  const Samples sound = dense_chord(1, 97) / 3;
  const double rail = 0.5;
  const Samples clean = upsampled(sound, 3);
  const Samples damaged = upsampled(clipped(sound, -rail, rail), 3);
  CHECK(snr(clean, repaired(damaged, with_clip_level(rail))) > snr(clean, damaged) + 15);
}

TEST_CASE("a dropout that holds a clipped value is not made a burst") {
  const Samples clean = take(1.5);
  for (const Index length : {160, 800}) {
    CAPTURE(length);
    Samples damaged = clipped(clean, -0.06, 0.06);
    Index start = 6000;
    while (damaged(start, 0) < 0.06) ++start;
    damaged.middleRows(start, length) = 0.06;
    CHECK(snr(clean, repaired(damaged)) > snr(clean, damaged));
  }
}

TEST_CASE("a label or a level takes only the samples on an exact rail, however few") {
  const Samples clean = quantised(take(1) + 0.01 * noise(8000, 1, 4));
  Waveform heights = clean.col(0).abs();
  std::ranges::sort(heights, std::greater());
  const double level = heights[6];
  const Samples damaged = clipped(clean, -level, level);
  REQUIRE(faults_in(damaged).empty());
  for (const RepairOptions& options : {marking({{0, 1, "clipping"}}), marking({{0, 1, "Clipped"}}),
                                       marking({{0, 1, "CLIP"}}), with_clip_level(level)}) {
    const Samples fixed = repaired(damaged, options);
    CHECK(snr(clean, fixed) > snr(clean, damaged));
    CHECK((damaged.abs() == level || fixed == damaged).all());
  }
}

TEST_CASE("a dithered rail is restored, and nothing below it is changed") {
  constexpr double kStep = 0x1p-15;
  const Samples clean = 10 * take(1.5);
  Random random(5);
  const Samples dither = Samples::NullaryExpr(
      clean.rows(), 1, [&] { return random.uniform() + random.uniform() - 1; });
  for (const double steps : {1, 2}) {
    CAPTURE(steps);
    const Samples damaged = quantised(clipped(clean, -0.625, 0.625) + steps * kStep * dither);
    const Samples fixed = repaired(damaged);
    CHECK(snr(clean, fixed) > snr(clean, damaged) + 10);
    CHECK((damaged.abs() >= 0.625 - steps * kStep || fixed == damaged).all());
  }
}

TEST_CASE("possible clipping that is handed to repair() is declipped, and not discarded") {
  const Samples kick =
      synthesised(0.5, [](double t) { return 1.6 * std::exp(-15 * t) * sine(55, t); });
  const Samples damaged = clipped(kick, -1, 1);
  const MemorySource source(damaged, kTakeRate);
  const Faults doubtful = diagnose(source).doubtful;
  REQUIRE(doubtful.at(0).kind == Damage::kPossibleClipping);
  MemorySink sink(source.shape());
  repair(source, doubtful, sink);
  CHECK((damaged.abs() == 1 || sink.samples() == damaged).all());
  CHECK((sink.samples() == repaired(damaged, with_doubtful())).all());
}

}  // namespace
}  // namespace stemfill::test
