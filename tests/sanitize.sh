#!/usr/bin/env bash
# Builds without unity, which shows missing includes and clashing names, and runs the tests of what
# reads users' files under ASan and UBSan. Installs what it needs.
set -euo pipefail
cd "$(dirname "$0")/.."

llvm=${LLVM_VERSION:-22}
if [[ ${1:-} != --provided ]]; then
  STEMFILL_PACKAGES="clang-$llvm libclang-rt-$llvm-dev" exec ./setup.sh tests/sanitize.sh --provided
fi

# To be quick it is not optimised, has one vector target, and uses Clang, which takes half of
# GCC's time.
CXX=clang++-$llvm cmake -S . -B build/clang --log-level=WARNING \
  -DCMAKE_UNITY_BUILD=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= \
  -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -march=native -DHWY_COMPILE_ONLY_STATIC"
cmake --build build/clang --parallel "$(nproc)" --target stemfill_tests

# The usual status, 1, would pass for one of the program's own refusals.
printf '*tests/%s*\0' io/ spectral/ factor/nmf eval/score/pairing app/{complete,separate,repair,matrix} |
  ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
    xargs -0 -I {} -P "$(nproc)" build/clang/stemfill_tests --source-file={}
