// Which flat crests are clipping, and which are a limiter's or the sound's own.

#include "core/quantile.h"
#include "damage.h"

namespace stemfill::test {
namespace {

/// With the gain that holds each peak within `reach` samples to `ceiling`, and returns to 1 in a
/// straight line of `release` samples.
Samples limited_to(double ceiling, const Samples& loud, Index reach, double release) {
  Samples limited = loud;
  for (Index n = 0; n < loud.rows(); ++n) {
    double gain = 1;
    for (Index k = std::max<Index>(n - reach, 0); k < std::min(n + reach, loud.rows()); ++k) {
      gain = std::min(gain,
                      ceiling / std::abs(loud(k)) + static_cast<double>(std::abs(k - n)) / release);
    }
    limited(n) *= gain;
  }
  return limited;
}

TEST_CASE("each rail of each channel is found on its own, at any level") {
  const Samples clean = take(2, 3);
  Samples damaged = clean;
  damaged.col(0) = clipped(clean.col(0), -0.05, 0.06);
  damaged.col(2) = clipped(clean.col(2), -0.06, 1);
  on_every_vector_target([&] {
    for (const double gain : {1.0, 1e-5}) {
      const Faults faults = faults_in(gain * damaged);
      CHECK(clipped_samples(faults, 0, true) == (clean.col(0) >= 0.06).count());
      CHECK(clipped_samples(faults, 0, false) == (clean.col(0) <= -0.05).count());
      CHECK(clipped_samples(faults, 2, true) == 0);
      CHECK(clipped_samples(faults, 2, false) == (clean.col(2) <= -0.06).count());
      CHECK(std::ranges::all_of(faults, [](const Fault& fault) {
        return fault.kind == Damage::kClipping && !fault.affects(1);
      }));
    }
  });
}

TEST_CASE("clipping is found after it was turned down, with dither or in part") {
  const Samples clean = 8 * take(2).replicate(2, 1);
  const Samples damaged = clipped(clean, -9, 0.4);
  const auto share_found = [&](const Samples& samples) {
    return static_cast<double>(clipped_samples(faults_in(samples), 0, true)) /
           static_cast<double>((clean >= 0.4).count());
  };
  const Samples dither = 0.5 / 32768 / 0.1 * noise(clean.rows(), 1, 7);
  const double dithered = share_found(quantised(0.3 * damaged + dither));
  CHECK(dithered >= 1);
  CHECK(dithered <=
        static_cast<double>((clean >= 0.38).count()) / static_cast<double>((clean >= 0.4).count()));
  Samples ridden = damaged;
  ridden.bottomRows(7000) *= 0.4;
  CHECK(share_found(ridden) == 1);
}

TEST_CASE("a blurred rail that few crests reach is only listed") {
  const Samples clean = take(1);
  const double rail = 0.7 * clean.abs().maxCoeff();
  const Diagnosis diagnosis =
      diagnose(MemorySource(upsampled(clipped(clean, -rail, rail), 3), 3 * kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.at(0).kind == Damage::kPossibleClipping);
}

TEST_CASE("a wide blur that hides little is only listed") {
  const Samples damaged = clipped(dense_chord(6, 30) / 2, -1, 1);
  const Samples ripple = synthesised(6, [](double t) { return std::fmod(3091.7 * t, 1) - 0.5; });
  const Diagnosis diagnosis = diagnose(MemorySource(damaged + 0.1 * ripple, kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(!diagnosis.doubtful.empty());
}

TEST_CASE("the flat top of saturation is no rail, and that of a clipped tone is one") {
  const Samples loud = 8 * take(3);
  const Samples driven = clipped(4 * loud, -1, 1);
  CHECK(faults_in(quantised(0.45 * (3 * driven - driven.cube()))).empty());
  CHECK(faults_in(quantised(0.9 * (30 * loud).tanh())).empty());

  const Samples tone = synthesised(1, [](double t) { return sine(97.3, t) / 2; });
  CHECK(clipped_samples(faults_in(clipped(tone, -1, 0.45)), 0, true) == (tone > 0.45).count());
}

TEST_CASE("the coarse steps of mu-law make no rail of a loud tone's crests") {
  const Samples tone = synthesised(2, [](double t) { return 0.9 * sine(61.3, t); });
  const Samples codes = quantised((255 * tone.abs()).log1p() / std::log(256), 128);
  CHECK(faults_in(tone.sign() * (std::log(256) * codes).expm1() / 255).empty());
}

TEST_CASE("a rail far below the recording's peak is passed over") {
  Samples sound = take(2);
  sound.bottomRows(8000) = 0.001 * clipped(sound.bottomRows(8000), -0.05, 0.05);
  CHECK(faults_in(sound).empty());
}

TEST_CASE("limiting, saturation and steady tones leave no blurred rail") {
  const Samples loud = 8 * take(3);
  const Samples limited = limited_to(0.4, loud, 40, 400);
  const Samples tone = synthesised(3, [](double t) { return sine(97.3, t) / 2; });
  for (const Samples& sound : {limited, Samples(loud.tanh()), tone, Samples(tone.sign() / 2)}) {
    CHECK(faults_in(sound).empty());
    CHECK(faults_in(blurred(sound)).empty());
  }
  // A limiter also clips the little that its gain lets through.
  CHECK(faults_in(clipped(limited, -0.398, 0.398)).empty());
}

TEST_CASE("a limiter that is fast enough to leave plateaus is not clipping") {
  const Samples loud = 16 * take(3) + 0.3 * noise(3 * kTakeRate, 1, 5);
  for (const double release : {20, 60}) {
    CAPTURE(release);
    const Samples master = clipped(limited_to(0.4, loud, 40, release), -0.399, 0.399);
    CHECK(faults_in(quantised(master)).empty());
    // Also where louder sound follows.
    Samples show(2 * master.rows(), 1);
    show << master / 4, 4 * take(3, 1, 2);
    CHECK(faults_in(show).empty());
  }
}

TEST_CASE("a ceiling with a wide skirt and nothing beyond it is no blurred rail") {
  const Samples master = clipped(take(5), -0.06, 0.06);
  const Samples ripple = 0.25 * noise(master.rows(), 1, 5).abs();
  CHECK(faults_in(master * (1 - ripple)).empty());
}

TEST_CASE("a limited sound is left alone after coarse quantisation or coding") {
  const Samples chord = dense_chord(6, 97);
  CHECK(faults_in(quantised(limited_to(1, chord / 2, 40, 8), 15)).empty());

  // The limiter lets a tenth through, which is clipped: little of the tail lies on the ceiling.
  const Samples master = clipped(limited_to(1.1, chord / 1.5, 40, 200), -1, 1);
  const Samples whine = synthesised(6, [](double t) { return 0.01 * sine(3001, t); });
  const Diagnosis coded = diagnose(MemorySource(master + whine, kTakeRate));
  CHECK(coded.faults.empty());
  CHECK(!coded.doubtful.empty());
}

TEST_CASE("distortion is left alone after a cabinet's filter") {
  for (const double drive : {12, 24}) {
    CAPTURE(drive);
    const Samples driven = clipped(drive * take(3), -1, 1);
    CHECK(faults_in(blurred(0.4 * (3 * driven - driven.cube()), 0.002)).empty());
  }
}

TEST_CASE("a soft clipper leaves no blurred rail") {
  for (const double knee : {0.85, 0.9}) {
    CAPTURE(knee);
    const Samples rounded = soft_clipped(0.6 * dense_chord(6, 97), knee);
    CHECK(faults_in(rounded).empty());
    CHECK(faults_in(quantised(rounded / 2)).empty());
  }
}

TEST_CASE("the ringing of a resampled soft clipper does not make its plateaus a rail") {
  for (const double lowest : {30, 131}) {
    CAPTURE(lowest);
    const Samples loud = 0.6 * dense_chord(6, lowest) + 0.06 * dense_chord(6, 811);
    CHECK(faults_in(upsampled(soft_clipped(loud, 0.9), 2), 2 * kTakeRate).empty());
    CHECK(!faults_in(upsampled(clipped(loud, -1, 1), 2), 2 * kTakeRate).empty());
  }
}

TEST_CASE(
    "a sharp soft clipper that is driven hard is left alone after resampling or under noise") {
  for (const int seed : {1, 2, 3}) {
    const Samples sound = take(6, 1, seed);
    for (const double share : {0.06, 0.12}) {
      for (const double knee : {0.8, 0.9}) {
        CAPTURE(seed);
        CAPTURE(share);
        CAPTURE(knee);
        const Samples rounded =
            soft_clipped(sound / quantile_of(sound.col(0).abs(), 1 - share), knee);
        CHECK(faults_in(blurred(rounded)).empty());
        // A wider blur can hide the sharper knee.
        if (knee > 0.8) continue;
        CHECK(faults_in(upsampled(rounded, 2), 2 * kTakeRate).empty());
        CHECK(faults_in(blurred(rounded, 0.02)).empty());
      }
    }
  }
}

TEST_CASE("the top step of a soft clipper in 8 bits is no rail, and that of a hard one is") {
  const Samples loud = 0.6 * dense_chord(3, 61);
  for (const double knee : {0.6, 0.8, 0.9}) {
    CAPTURE(knee);
    CHECK(faults_in(quantised(0.7 * soft_clipped(loud, knee), 128)).empty());
    CHECK(faults_in(quantised(0.7 * soft_clipped(16 * take(3), knee), 128)).empty());
  }
  CHECK(!faults_in(quantised(0.7 * clipped(loud, -1, 1), 128)).empty());
}

TEST_CASE("a soft clipper that was then clipped is no blur that was clipped again") {
  for (const double lowest : {30, 61, 97}) {
    for (const double ripple : {0.03, 0.12}) {
      CAPTURE(lowest);
      CAPTURE(ripple);
      const Samples sound = 0.6 * dense_chord(3, lowest) + ripple * dense_chord(3, 811);
      for (const double rail : {0.995, 0.999})
        CHECK(faults_in(clipped(soft_clipped(sound, 0.9), -rail, rail)).empty());
    }
  }
}

TEST_CASE("clipping is found after it was resampled and its ringing was clipped again") {
  for (const double lowest : {30, 61}) {
    CAPTURE(lowest);
    const Samples ringing = upsampled(clipped(dense_chord(2, lowest), -1, 1), 2);
    CHECK(clipped_samples(faults_in(clipped(ringing, -1, 1), 2 * kTakeRate), 0, true) >=
          (ringing > 0.97).count());
  }
}

TEST_CASE("the little that a limiter lets through to its clipper is only listed") {
  const Samples master = clipped(limited_to(1, 2 * dense_chord(3, 97), 40, 40), -0.98, 0.98);
  const Diagnosis diagnosis = diagnose(MemorySource(master, kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(!diagnosis.doubtful.empty());
}

TEST_CASE("the crests of a deep drum are no rail") {
  const Samples drum = synthesised(3, [](double t) {
    const double since = std::fmod(t, 0.25);
    return (0.6 - 0.4 * since) * sine(55, since) * std::clamp(10 - 50 * since, 0.0, 1.0);
  });
  CHECK(faults_in(drum).empty());
}

TEST_CASE("a drum sample with a few flat crests is only listed") {
  const Samples kick =
      synthesised(0.5, [](double t) { return 1.6 * std::exp(-15 * t) * sine(55, t); });
  const MemorySource source(clipped(kick, -1, 1), kTakeRate);
  const Diagnosis diagnosis = diagnose(source);
  CHECK(diagnosis.faults.empty());
  REQUIRE(diagnosis.doubtful.size() == 1);
  CHECK(contains(diagnosis.warnings.at(0), "may be limiting or distortion"));

  Label label = label_of(diagnosis.doubtful[0], source.shape());
  CHECK(label.text == "possible clipping");
  const std::vector<Label> listed{label};
  CHECK(diagnose(source, marking(listed)).faults.empty());
  label.text = "clipping";
  for (const RepairOptions& options : {with_doubtful(), {listed, {}, {}, true}, marking({label})}) {
    const Faults faults = diagnose(source, options).faults;
    CHECK(faults.at(0).kind == Damage::kClipping);
    CHECK(clipped_samples(faults, 0, true) == (kick > 1).count());
  }
}

TEST_CASE("a sound that was driven far into a blurred ceiling is only listed") {
  const Diagnosis diagnosis =
      diagnose(MemorySource(blurred(clipped(take(3), -0.02, 0.02)), kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.at(0).kind == Damage::kPossibleClipping);
}

TEST_CASE("a held crest or two below the recording's peak are no rail") {
  Samples sound = take(2);
  sound.bottomRows(8000) *= 0.1;
  for (const Index start : {12000, 12100}) sound.middleRows(start, 6).setConstant(0.05);
  CHECK(faults_in(sound).empty());
}

}  // namespace
}  // namespace stemfill::test
