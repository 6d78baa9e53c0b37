#!/usr/bin/env bash
# Installs what is missing, builds build/stemfill, and runs the main job on the demo stems.
set -euo pipefail
cd "$(dirname "$0")"

./setup.sh cmake -S . -B build --log-level=WARNING
./setup.sh cmake --build build --target stemfill

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
out=build/demo
show build/stemfill mask assets/demo -o $out/cut --force
show build/stemfill complete $out/cut/stems -o $out/fixed --force
show build/stemfill score assets/demo $out/fixed --baseline $out/cut/stems \
  --report $out/report.html --force
printf '\nSee and hear the difference in %s\n' "$PWD/$out/report.html"
