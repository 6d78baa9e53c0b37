#pragma once

#include <string_view>

namespace stemfill::report {

// All versions of a section run in step and only their gains change, so a switch neither stops
// nor shifts the sound, as seeking an <audio> element would.
constexpr std::string_view kPageScript = R"js(
"use strict";
const FADE_SECONDS = 0.003;
let context = null;
let active = null;

class Player {
  constructor(section) {
    const all = (selector) => [...section.querySelectorAll(selector)];
    this.audios = all("audio");
    this.choices = all(".version");
    this.panels = all(".panel");
    this.cursors = all(".cursor");
    [this.button] = all(".play");
    [this.slider] = all(".position");
    [this.clock] = all("output");
    this.start = Number(section.dataset.start);
    this.duration = Number(section.dataset.duration);
    this.offset = 0;
    this.voices = [];

    this.button.onclick = () => (active === this ? this.pause() : this.play());
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.choices.forEach((choice, version) => (choice.onclick = () => this.select(version)));
    this.panels.forEach((panel, version) => (panel.onclick = (event) => {
      const box = panel.getBoundingClientRect();
      this.select(version);
      this.seek((event.clientX - box.left) / box.width);
      if (active !== this) this.play();
    }));
    for (const box of all(".show-holes")) {
      box.onchange = () => section.classList.toggle("no-holes", !box.checked);
    }
    all(".plain-players")[0].hidden = true;
    all(".player")[0].hidden = false;
    this.select(Number(section.dataset.after));
    this.draw();
  }

  get position() {
    const elapsed = this.voices.length ? context.currentTime - this.since : 0;
    return (this.offset + elapsed) % this.duration;
  }

  async play() {
    active?.pause();
    active = this;
    this.button.textContent = "Pause";
    context ??= new AudioContext();
    try {
      this.buffers ??= await Promise.all(this.audios.map(async (audio) =>
        context.decodeAudioData(await (await fetch(audio.src)).arrayBuffer())));
    } catch {
      this.clock.value = "This browser cannot play the audio.";
      if (active === this) this.pause();
    }
    if (active === this && !this.voices.length) this.sound();
  }

  sound() {
    this.since = context.currentTime;
    this.voices = this.buffers.map((buffer, version) => {
      const source = new AudioBufferSourceNode(context, { buffer, loop: true });
      const fader = new GainNode(context, { gain: Number(version === this.version) });
      source.connect(fader).connect(context.destination);
      source.start(this.since, this.offset);
      return { source, fader };
    });
    this.draw();
  }

  silence() {
    this.offset = this.position;
    for (const { source } of this.voices.splice(0)) source.stop();
  }

  pause() {
    this.silence();
    active = null;
    this.button.textContent = "Play";
  }

  seek(share) {
    const wasSounding = this.voices.length > 0;
    this.silence();
    this.offset = Math.min(Math.max(share, 0), 0.9999) * this.duration;
    wasSounding ? this.sound() : this.draw();
  }

  select(chosen) {
    this.version = chosen;
    this.choices.forEach((choice, version) => {
      const isHeard = version === chosen;
      choice.setAttribute("aria-pressed", isHeard);
      this.panels[version].classList.toggle("heard", isHeard);
      this.voices[version]?.fader.gain.setTargetAtTime(+isHeard, context.currentTime, FADE_SECONDS);
    });
  }

  draw() {
    const share = this.position / this.duration;
    const { x, width } = this.panels[0].getBBox();
    for (const cursor of this.cursors) cursor.setAttribute("x", x + share * width);
    this.slider.value = share;
    this.clock.value = `${(this.start + this.position).toFixed(2)} s`;
    cancelAnimationFrame(this.frame);
    if (this.voices.length) this.frame = requestAnimationFrame(() => this.draw());
  }
}

const players = [...document.querySelectorAll("section.sound")].map((part) => new Player(part));
addEventListener("keydown", ({ key }) => active?.choices[key - 1]?.click());
)js";

}  // namespace stemfill::report
