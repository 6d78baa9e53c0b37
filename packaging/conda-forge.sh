#!/usr/bin/env bash
# Usage: packaging/conda-forge.sh gcc|clang
#
# Builds stemfill and runs its C++ tests with conda-forge's current compiler and libraries, under
# build/conda-forge/. Needs micromamba. Delete that folder to move on to newer releases.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
  gcc) compiler=g++ ;;
  clang) compiler=clang++ ;;
  *) echo "usage: $0 gcc|clang" >&2 && exit 2 ;;
esac
prefix=$PWD/build/conda-forge/prefix
build=build/conda-forge/$1

[[ -d $prefix ]] || micromamba create --yes --quiet --prefix "$prefix" --override-channels \
  --channel conda-forge gxx clangxx cmake ninja pkg-config doctest eigen ffmpeg fftw fmt \
  libboost-devel libflac libhwy libpng libsndfile nlohmann_json soxr tbb-devel zlib

export PATH=$prefix/bin:$PATH CXX=$compiler CMAKE_PREFIX_PATH=$prefix CMAKE_GENERATOR=Ninja
export LDFLAGS="-Wl,-rpath,$prefix/lib"
cmake -S . -B "$build" --log-level=WARNING
cmake --build "$build"
ctest --test-dir "$build" --output-on-failure
