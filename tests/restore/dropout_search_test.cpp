// Which silences are dropouts, and which belong to the sound.

#include "core/quantile.h"
#include "damage.h"

namespace stemfill::test {
namespace {

Intervals dropouts_in(const Samples& samples, int rate = kTakeRate,
                      const RepairOptions& options = {}) {
  Intervals spans;
  for (const Fault& fault : diagnose(MemorySource(samples, rate), options).faults) {
    if (fault.kind == Damage::kDropout) spans.push_back(fault.span);
  }
  return spans;
}

/// A chord over noise, which goes on in the same way throughout.
Samples drone(double seconds) {
  const Samples chord = synthesised(seconds, [](double t) {
    return 0.1 * (sine(211.3, t) + sine(347.9, t) + sine(733.1, t) / 2);
  });
  return chord + 0.2 * noise(chord.rows(), 1, 3);
}

TEST_CASE("dropouts are found to the sample") {
  const Samples clean = take(6);
  const Intervals spans{{40, 120},    {3000, 3006},   {8300, 8460},   {8470, 8550},
                        {8560, 8600}, {19100, 19900}, {30000, 30040}, {47900, 47980}};
  on_every_vector_target([&] {
    CHECK(dropouts_in(with_dropouts(clean, spans), kTakeRate, with_doubtful()) == spans);
    CHECK(dropouts_in(with_dropouts(clean, spans, true), kTakeRate, with_doubtful()) == spans);
  });
  CHECK(dropouts_in(with_dropouts(clipped(clean, -0.04, 0.04), {{8300, 8460}})) ==
        Intervals{{8300, 8460}});
}

TEST_CASE("a dropout is found once wherever it lies in a long recording") {
  const Samples clean = drone(20);
  Intervals spans;
  for (Index start = 1000; start + 1000 < clean.rows(); start += 3877 + start % 397)
    spans.push_back({start, start + 700});
  CHECK(dropouts_in(with_dropouts(clean, spans)) == spans);
}

TEST_CASE("damage to a test tone is found, though it repeats exactly") {
  const Samples tone = quantised(synthesised(
      0.5, [](double t) { return sine(1000, t) / 2; }, 48000));
  CHECK(dropouts_in(with_dropouts(tone, {{12005, 12965}}), 48000) == Intervals{{12005, 12965}});
  CHECK(clipped_samples(faults_in(clipped(tone, -0.3, 0.3), 48000), 0, true) ==
        (tone > 0.3).count());
}

TEST_CASE("a float mix of scaled integer tracks has no dropouts") {
  const auto track = [](int seed) -> Samples {
    const Samples whole_steps = quantised(melody(4 * 44100, 44100, seed) / 8);
    return (0.3 * whole_steps).cast<float>().cast<double>();
  };
  CHECK(faults_in((track(1) + track(2)).cast<float>().cast<double>(), 44100).empty());
}

TEST_CASE("a dropout in every channel is one fault") {
  Samples damaged = with_dropouts(take(2, 2), {{3000, 3100}});
  damaged.col(1) = with_dropouts(damaged.col(1), {{9000, 9100}});
  const Faults faults = faults_in(damaged);
  REQUIRE(faults.size() == 2);
  CHECK(!faults[0].channel);
  CHECK(faults[1].channel == 1);
}

TEST_CASE("the pauses of synthetic speech are left alone, and the abrupt ones are listed") {
  // Vowels and fricatives that start and stop at full level, 20 to 60 ms apart.
  const Samples hiss = noise(3 * kTakeRate, 1, 4);
  Samples speech = 0 * hiss;
  for (Index n = 0, start = 100; start + 1300 < speech.rows(); ++n) {
    const double pitch = 110 + 7 * static_cast<double>(n % 5);
    const Samples vowel = synthesised(0.1625, [&](double t) {
      return 0.2 * sine(pitch, t + 0.001) + 0.1 * sine(4 * pitch, t) + 0.05 * sine(9 * pitch, t);
    });
    speech.middleRows(start, 1300) = n % 2 == 0 ? vowel : Samples(hiss.middleRows(start, 1300));
    start += 1300 + 160 * (1 + n % 3);
  }
  const Diagnosis diagnosis = diagnose(MemorySource(quantised(speech), kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.size() > 8);
  CHECK(contains(diagnosis.warnings.at(0), "may be pauses"));
}

TEST_CASE("a gate that chatters is left alone") {
  const Samples sound = synthesised(3, [](double t) {
    return std::exp(-7 * std::fmod(t, 0.6)) * (sine(140, t) + sine(283, t) / 2) / 2;
  });
  Samples gated = sound + 0.01 * noise(sound.rows(), 1, 5);
  double envelope = 0;
  for (Index n = 0; n < gated.rows(); ++n) {
    envelope = std::max(std::abs(gated(n)), 0.98 * envelope);
    if (envelope < 0.03) gated(n) = 0;
  }
  const Diagnosis diagnosis = diagnose(MemorySource(gated, kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(!diagnosis.doubtful.empty());
}

TEST_CASE("a gate that chatters at the zero crossings of a loud, deep sound is left alone") {
  const Samples tone = synthesised(
                           2, [](double t) { return sine(61.3, t) / 2; }, 44100) +
                       0.01 * noise(88200, 1, 5);
  Intervals closed;
  Intervals at_crests;
  for (Index n = 1000; n < 87000; ++n) {
    if (std::abs(tone(n - 1)) > 0.0005) continue;
    closed.push_back({n, n + 30 + n % 40});
    at_crests.push_back(closed.back().shifted(150));
    n += 5000;
  }
  const Diagnosis diagnosis = diagnose(MemorySource(with_dropouts(tone, closed), 44100));
  CHECK(diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.size() > 8);
  CHECK(dropouts_in(with_dropouts(tone, at_crests), 44100) == at_crests);
}

TEST_CASE("a gate that shuts in the dips of a beating chord is left alone") {
  const Samples sound = drone(3) + synthesised(3, [](double t) { return 0.06 * sine(217.1, t); });
  constexpr Index kHold = 80;
  const Index count = sound.rows() - kHold;
  const Waveform held = Waveform::NullaryExpr(
      count, [&](Index n) { return sound.middleRows(n, kHold).abs().maxCoeff(); });
  Samples gated = sound;
  gated.bottomRows(count) *= (held > quantile_of(held, 0.03)).cast<double>();
  const Diagnosis diagnosis = diagnose(MemorySource(gated, kTakeRate));
  CHECK(diagnosis.faults.empty());
  REQUIRE(diagnosis.doubtful.size() > 8);

  // The gate is linked to a channel that does not show why it shut.
  Samples linked(sound.rows(), 2);
  linked << gated, (gated != 0).select(drone(3).reverse() / 5, 0);
  CHECK(dropouts_in(linked).empty());

  Intervals anywhere;
  for (const Fault& cut : diagnosis.doubtful) {
    const Index n = std::ssize(anywhere);
    anywhere.push_back(cut.span.shifted(500 + 900 * n + 37 * n * n % 500 - cut.span.start));
  }
  CHECK(dropouts_in(with_dropouts(sound, anywhere)).size() > anywhere.size() / 2);
}

TEST_CASE("close cuts of many lengths are a gate's, and count against others") {
  const Intervals lone{{8003, 8083}};
  Intervals cuts = lone;
  for (const Index start : {11000, 11050, 11130, 11170, 11230})
    cuts.push_back({start, start + 20 + start % 7});
  CHECK(dropouts_in(with_dropouts(drone(2), lone)) == lone);
  CHECK(dropouts_in(with_dropouts(drone(2), cuts)).empty());
}

TEST_CASE("dropouts within milliseconds of each other are filled with the others") {
  const Intervals cuts{{3000, 3080}, {8003, 8083}, {8100, 8180}, {8200, 8280}, {13500, 13580}};
  CHECK(dropouts_in(with_dropouts(take(2), cuts)) == cuts);
}

TEST_CASE("an edit whose sides happen to join in one channel of two is only listed") {
  const Intervals cuts{{8003, 8083}};
  Samples sound = drone(2).replicate(1, 2);
  CHECK(dropouts_in(with_dropouts(sound, cuts)) == cuts);
  sound.col(1).tail(sound.rows() - 8083) *= -1;
  CHECK(dropouts_in(with_dropouts(sound, cuts)).empty());
}

TEST_CASE("speech through a gate with an attack and a release is left alone") {
  const Samples speech = noise(32000, 1, 3) * synthesised(4, [](double t) {
                           return 0.01 + std::pow(sine(1.9, t + sine(0.37, t) / 5), 4);
                         });
  for (const auto& [attack, release] : {std::pair(0.005, 0.1), std::pair(0.001, 0.02)}) {
    Samples gated = speech;
    double power = 0;
    double gain = 0;
    for (Index n = 0; n < gated.rows(); ++n) {
      power = std::lerp(power, speech(n) * speech(n), 0.02);
      gain = std::clamp(gain + 1 / (kTakeRate * (power > 1e-3 ? attack : -release)), 0.0, 1.0);
      gated(n) *= gain;
    }
    REQUIRE((gated == 0).count() > 1000);
    CHECK(faults_in(quantised(gated)).empty());
  }
}

TEST_CASE("a silence longer than a packet is only listed, unless its length recurs") {
  const Samples sound = take(6);
  const Intervals equal{{3000, 3480}, {12700, 13180}, {19100, 19580}, {30000, 30480}};
  CHECK(dropouts_in(with_dropouts(sound, equal)) == equal);

  const Intervals edits{{3000, 3480}, {12700, 13100}, {19100, 19700}, {30000, 30333}};
  const MemorySource edited(with_dropouts(sound, edits), kTakeRate);
  CHECK(diagnose(edited).faults.empty());
  CHECK(diagnose(edited).doubtful.size() == edits.size());
  const Diagnosis trusted = diagnose(edited, with_doubtful());
  CHECK(std::ranges::count(trusted.faults, Damage::kDropout, &Fault::kind) == std::ssize(edits));
  CHECK(trusted.warnings.empty());
}

TEST_CASE("plain waves that are switched on and off are left alone") {
  const std::vector<std::function<double(double)>> waves{
      [](double phase) { return phase < 0.5 ? 0.5 : -0.5; },
      [](double phase) { return phase - 0.5; },
      [](double phase) { return std::abs(2 * phase - 1) - 0.5; },
      [](double phase) { return sine(1, phase) / 2; }};
  for (const auto& wave : waves) {
    const auto tune = [&](double t) {
      const double pitch = 110 * std::exp2(std::fmod(5 * std::floor(4 * t), 12) / 12);
      return std::fmod(4 * t, 1) < 0.9 ? wave(std::fmod(pitch * t, 1)) : 0;
    };
    CAPTURE(&wave - waves.data());
    CHECK(faults_in(quantised(synthesised(2, tune, 22050)), 22050).empty());
  }
}

TEST_CASE("equal rests between uneven notes are only listed, and equal gaps within them are not") {
  constexpr int kRate = 22050;
  for (const Index gap : {220, 1100}) {
    CAPTURE(gap);
    Samples tune(4 * kRate, 1);
    Intervals rests;
    Intervals losses;
    for (Index n = 0, start = 0; start < tune.rows(); ++n) {
      const double pitch = 220 * std::exp2(static_cast<double>(5 * n % 12) / 12);
      const Samples note = synthesised(
          4, [&](double t) { return sine(pitch, t + 0.001) / 3 + sine(2 * pitch, t) / 4; }, kRate);
      tune.bottomRows(tune.rows() - start) = note.topRows(tune.rows() - start);
      const Index length = 7000 + 37 * n * n;
      if (start + length + kRate / 5 < tune.rows()) {
        rests.push_back({start + length - gap, start + length});
        losses.push_back(rests.back().shifted(-length / 3));
      }
      start += length;
    }
    const Diagnosis played = diagnose(MemorySource(quantised(with_dropouts(tune, rests)), kRate));
    CHECK(played.faults.empty());
    CHECK(played.doubtful.size() == rests.size());
    CHECK(dropouts_in(quantised(with_dropouts(tune, losses)), kRate) == losses);
  }
}

TEST_CASE("rests between notes with vibrato are only listed, also at one pitch") {
  constexpr int kRate = 16000;
  for (const Index interval : {0, 5}) {
    CAPTURE(interval);
    Samples tune = Samples::Zero(3 * kRate, 1);
    for (Index n = 0, start = 0; n < 8; ++n) {
      const double pitch = 440 * std::exp2(static_cast<double>(interval * n % 12) / 12);
      const Samples note = synthesised(
          0.2 + 0.00317 * static_cast<double>(n * n),
          [&](double t) {
            const double warped = t + sine(5, t) / 6000;
            return 0.6 * sine(pitch, warped + sine(2 * pitch, warped) / (3 * pitch));
          },
          kRate);
      tune.middleRows(start, note.rows()) = note;
      start += note.rows() + 80;
    }
    const Diagnosis diagnosis = diagnose(MemorySource(quantised(tune), kRate));
    CHECK(diagnosis.faults.empty());
    CHECK(diagnosis.doubtful.size() == 7);
  }
}

TEST_CASE("a short gap is a dropout if the sound went on under it, and not between two clips") {
  const Samples sound = drone(4);
  for (const Index length : {16, 160}) {
    CAPTURE(length);
    const Intervals gap{{8003, 8003 + length}};
    CHECK(dropouts_in(with_dropouts(sound, gap)) == gap);
    for (const Index removed : {1111, 5003, 9500}) {
      CAPTURE(removed);
      Samples edited = sound.topRows(16000);
      edited.bottomRows(7990) = sound.middleRows(8010 + removed, 7990);
      const Diagnosis diagnosis = diagnose(MemorySource(with_dropouts(edited, gap), kTakeRate));
      CHECK(diagnosis.faults.empty());
      CHECK(diagnosis.doubtful.size() == 1);
    }
  }
}

TEST_CASE("two clips are only listed, at whatever phase their one partial joins") {
  const Samples sound =
      synthesised(3, [](double t) { return 0.2 * sine(125, t); }) + noise(3 * kTakeRate, 1, 6);
  for (Index removed = 4000; removed < 4064; removed += 4) {
    CAPTURE(removed);
    Samples edited = sound.topRows(16000);
    edited.bottomRows(7990) = sound.middleRows(8010 + removed, 7990);
    const Diagnosis diagnosis =
        diagnose(MemorySource(with_dropouts(edited, {{8003, 8083}}), kTakeRate));
    CHECK(diagnosis.faults.empty());
    CHECK(diagnosis.doubtful.size() == 1);
  }
}

TEST_CASE("equal gaps between clips are only listed, though a hum joins in phase across them") {
  const Samples hum = synthesised(4, [](double t) { return 0.16 * sine(100, t); });
  const Samples hiss = noise(hum.rows() + 2, 1, 2);
  const Samples middle = hiss.middleRows(1, hum.rows());
  const Samples sides = (hiss.topRows(hum.rows()) + hiss.bottomRows(hum.rows())) / 2;
  const Samples steady = hum + middle + sides;
  Samples edited = steady;
  Intervals gaps;
  for (double sign = -1; const Index start : {5000, 9100, 15300, 20200, 26900}) {
    gaps.push_back({start, start + 400});
    edited.bottomRows(hum.rows() - start) =
        (hum + middle + sign * sides).bottomRows(hum.rows() - start);
    sign = -sign;  // dull and bright noise in turn
  }
  const Diagnosis diagnosis = diagnose(MemorySource(with_dropouts(edited, gaps), kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.size() == gaps.size());
  CHECK(dropouts_in(with_dropouts(steady, gaps)) == gaps);
}

TEST_CASE("a dropout that holds a clipped value is listed, and filled on request") {
  const Samples clean = take(1.5);
  Samples damaged = clipped(clean, -0.06, 0.06);
  CHECK(diagnose(MemorySource(damaged, kTakeRate)).doubtful.empty());
  Index start = 6000;
  while (damaged(start) < 0.06) ++start;
  damaged.middleRows(start, 160) = 0.06;
  const Faults doubtful = diagnose(MemorySource(damaged, kTakeRate)).doubtful;
  REQUIRE(doubtful.size() == 1);
  CHECK(doubtful[0].kind == Damage::kPossibleDropout);
  CHECK(doubtful[0].span.within({start, start + 160}) == Interval{start + 1, start + 160});
  CHECK(snr(clean, repaired(damaged, with_doubtful())) > snr(clean, repaired(damaged)) + 6);
}

TEST_CASE("a long clipped crest, as of wind on the microphone, is no dropout") {
  const Samples pop = synthesised(1.5, [](double t) {
    return 0.2 * std::exp(-std::pow((t - 0.75) / 0.02, 2)) * sine(15, t - 0.75 + 0.25 / 15);
  });
  const Diagnosis diagnosis =
      diagnose(MemorySource(clipped(take(1.5) + 2 * pop, -0.06, 0.06), kTakeRate));
  CHECK(!diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.empty());
}

TEST_CASE("a dropout is found from its first sample if its silence has an offset") {
  const Intervals cuts{{8003, 8083}};
  const Samples damaged = with_dropouts(drone(2), cuts);
  for (const double offset : {0.0, 8.0 / 32768, -0.1}) {  // the second is that of A-law
    CAPTURE(offset);
    CHECK(dropouts_in(damaged + offset) == cuts);
  }
}

TEST_CASE("faded pauses count against a cut if silence is half a step off zero, as in A-law") {
  Samples sound = with_dropouts(drone(2), {{8003, 8083}});
  for (const Index start : {1000, 2900, 5400, 10100, 12300, 14900}) {
    const Waveform fade = Waveform::LinSpaced(160, 1, 0);
    sound.middleRows(start - 160, 160).col(0) *= fade;
    sound.middleRows(start, 400) = 0;
    sound.middleRows(start + 400, 160).col(0) *= fade.reverse();
  }
  for (const double offset : {0.0, 0.5}) {
    CAPTURE(offset);
    CHECK(dropouts_in(((32768 * sound).round() + offset) / 32768).empty());
  }
}

TEST_CASE("long mutes of one length are only listed where nothing shows that the sound went on") {
  const Samples hiss = noise(6 * kTakeRate, 1, 3);
  Intervals mutes;
  for (const Index start : {5000, 12000, 21000, 27000, 38000})
    mutes.push_back({start, start + 800});
  const Diagnosis muted = diagnose(MemorySource(with_dropouts(hiss, mutes), kTakeRate));
  CHECK(muted.faults.empty());
  CHECK(muted.doubtful.size() == mutes.size());
  CHECK(dropouts_in(with_dropouts(drone(6), mutes)) == mutes);
}

TEST_CASE("staircases and pulse waves have no dropouts") {
  const auto note = [](double t) {
    return 440 * std::exp2(std::fmod(5 * std::floor(4 * t), 12) / 12);
  };
  const auto triangle = [&](double t) {
    const double height = std::floor(15.99 * std::abs(2 * std::fmod(note(t) / 2 * t, 1) - 1));
    return std::fmod(4 * t, 1) < 0.8 ? height / 15 - 0.5 : 0;
  };
  const auto pulse = [&](double t) {
    const double height = std::fmod(note(t) * t, 1) < 0.125 ? 0.5 : -0.5;
    return t < 1 || t > 1.05 ? height * std::exp(-t) : 0;
  };
  CHECK(faults_in(synthesised(2, triangle, 22050), 22050).empty());
  CHECK(faults_in(synthesised(2, pulse, 22050), 22050).empty());
}

TEST_CASE("a coder that repeats samples, as ADPCM does, leaves no dropouts") {
  Samples coded = take(3);
  for (Index n = 1; n < coded.rows(); ++n) {
    if (std::abs(coded(n) - coded(n - 1)) < 0.02) coded(n) = coded(n - 1);
  }
  CHECK(dropouts_in(coded).empty());
}

TEST_CASE("a sound that is chopped on the beat is left alone") {
  Intervals rests;
  for (Index start = 1700; start < 22000; start += 2000) rests.push_back({start, start + 300});
  const Diagnosis diagnosis = diagnose(MemorySource(with_dropouts(drone(3), rests), kTakeRate));
  CHECK(diagnosis.faults.empty());
  CHECK(diagnosis.doubtful.size() == rests.size());
}

TEST_CASE("a held tone that is muted for one buffer at a fixed period is only listed") {
  constexpr int kRate = 48000;
  const Samples tone = synthesised(
      2, [](double t) { return sine(311.1, t) / 2; }, kRate);
  for (const Index size : {64, 512}) {
    CAPTURE(size);
    Intervals mutes;
    for (Index start = 1700; start + 2000 < tone.rows(); start += 8192)
      mutes.push_back({start, start + size});
    const Samples muted = with_dropouts(tone, mutes);
    CHECK(faults_in(muted, kRate).empty());
    CHECK(dropouts_in(muted, kRate, with_doubtful()) == mutes);
  }
}

TEST_CASE("a silence in quiet sound is only listed, unless a plain dropout is near") {
  Samples sound = drone(3);
  sound.middleRows(10000, 4000) *= 0.1;
  const Interval breath{11500, 12000};
  const Diagnosis edited = diagnose(MemorySource(with_dropouts(sound, {breath}), kTakeRate));
  CHECK(edited.faults.empty());
  CHECK(edited.doubtful.size() == 1);
  const Intervals both{{5000, 5100}, breath};
  CHECK(dropouts_in(with_dropouts(sound, both)) == both);
}

TEST_CASE("a gate that closes between the pulses of a voice is left alone") {
  const Samples voice = noise(16000, 1, 3) * synthesised(2, [](double t) {
                          return 0.03 + std::exp(-600 * std::fmod(t, 0.0125));
                        });
  CHECK(dropouts_in(with_dropouts(voice, {{8060, 8072}})).empty());
}

TEST_CASE("rests in a sequencer's uneven pattern are left alone") {
  Intervals rests;
  for (Index step = 1; step < 39; ++step) {
    if (step % 5 == 0 || step % 5 == 2) rests.push_back({1000 * step, 1000 * step + 400});
  }
  CHECK(faults_in(with_dropouts(drone(5), rests)).empty());
}

TEST_CASE("pauses count against a cut that lies in the next chunk") {
  const Samples sound = drone(16);
  const Interval cut{70000, 70160};
  CHECK(dropouts_in(with_dropouts(sound, {cut})) == Intervals{cut});
  CHECK(dropouts_in(with_dropouts(sound, {{45000, 47000}, cut})).empty());
}

}  // namespace
}  // namespace stemfill::test
