#!/usr/bin/env bash
# Usage: test.sh BUILD_FOLDER [CMAKE_OPTION...]
# Installs that build in a scratch prefix, then builds and runs the example of docs/library.md.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

quoted() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{//!p}" "$here/../../docs/library.md"; }
quoted cmake | diff - "$here/CMakeLists.txt"
quoted cpp | diff - "$here/consumer.cpp"

cmake --install "$1" --prefix "$scratch/prefix" >/dev/null
# Each public header stands on the installed ones alone.
headers=$scratch/prefix/include
test "$(find "$headers" -type f | wc -l)" -le 30
sed -n 's/^#include "\(.*\)"/\1/p' < <(find "$headers" -type f -exec cat {} +) |
  while read -r header; do test -f "$headers/$header"; done
cmake -S "$here" -B "$scratch/build" -Dstemfill_ROOT="$scratch/prefix" "${@:2}"
cmake --build "$scratch/build"
cd "$scratch"
prefix/bin/stemfill mask "$here/../../assets/demo" -o cut
build/consumer cut/stems fixed | grep "blackman window of 4096"
for stem in cut/stems/*; do test -s "fixed/${stem##*/}"; done
