#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the C++ tests. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")"

./setup.sh cmake -S . -B build --log-level=WARNING -DSTEMFILL_TESTS=ON
./setup.sh cmake --build build
./setup.sh ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
