#!/usr/bin/env bash
# Usage: ./setup.sh [COMMAND...]
#
# Installs the Debian or Ubuntu packages that stemfill needs, then runs COMMAND with them.
# Without root or sudo they are unpacked under .deps/ instead, and the system is left alone.
#   STEMFILL_PACKAGES="NAME..."   further packages
#   STEMFILL_UNPACK=1             unpack even where installing is possible
set -euo pipefail

checkout=$(cd "$(dirname "$0")" && pwd -P)
deps=$checkout/.deps
sysroot=$deps/sysroot
triplet=$(uname -m)-linux-gnu
libraries=$sysroot/usr/lib/$triplet

read -ra wanted <<<"g++ cmake ninja-build ffmpeg libboost-program-options-dev libpng-dev doctest-dev \
$(tr '\n' ' ' <"$checkout/cmake/library-packages.txt") ${STEMFILL_PACKAGES:-}"

say() { echo "setup: $*" >&2; }

# The names of the installed packages, the names that they stand in for, and the unpacked ones.
present_packages() {
  dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed //p' |
    tr -s ', ' '\n'
  if [[ -e $deps/unpacked ]]; then cat "$deps/unpacked"; fi
}

# The arguments are the way to call apt-get.
fetch_missing() {
  # One unreachable third-party source fails the update, though ours may be fine.
  "$@" -qq update || say "some package lists could not be updated; trying those that were"
  "$@" -qq install --yes --no-install-recommends "${missing[@]}" >&2
}

# Makes $sysroot a whole system to compile against: the new files, and links to those in place.
complete_sysroot() {
  local folder link
  for folder in include "lib/$triplet" lib/gcc libexec/gcc lib64 lib/linux; do
    [[ -d /usr/$folder ]] || continue
    mkdir -p "$sysroot/usr/$folder"
    # Some versions of cp fail when they skip a file, and skipping is the point.
    cp -rsn "/usr/$folder/." "$sysroot/usr/$folder" 2>/dev/null || true
  done
  find "$sysroot" -xtype l -lname '/*' -print0 | while IFS= read -rd '' link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
  done
}

unpack_missing() {
  say "unpacking under $deps: ${missing[*]}"
  mkdir -p "$deps"/apt/{lists,archives}/partial "$sysroot"/usr/{bin,lib,lib64}
  local folder archive
  for folder in bin lib lib64; do ln -sfn "usr/$folder" "$sysroot/$folder"; done
  # The system's apt hooks want root, so only its sources and its way to the network are kept.
  printf '#clear %s;\n' APT::Update::{Pre-Invoke,Post-Invoke,Post-Invoke-Success} >"$deps/apt/conf"
  fetch_missing apt-get -c "$deps/apt/conf" -o "Dir::State::Lists=$deps/apt/lists" \
    -o "Dir::Cache=$deps/apt" -o Debug::NoLocking=1 -o APT::Get::Download-Only=1
  for archive in "$deps"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$archive" | tar -x --keep-directory-symlink -C "$sysroot"
  done
  complete_sysroot
  printf '%s\n' "${missing[@]}" >>"$deps/unpacked"
  rm -r "$deps/apt"
}

use_sysroot() {
  export PATH=$sysroot/usr/bin:$PATH
  # FFmpeg's own dependencies lie in the subfolders.
  export LD_LIBRARY_PATH=$libraries:$libraries/blas:$libraries/lapack:$libraries/pulseaudio${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export PKG_CONFIG_SYSROOT_DIR=$sysroot
  export PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$sysroot/usr/share/pkgconfig
  export CMAKE_PREFIX_PATH=$sysroot/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export CMAKE_TOOLCHAIN_FILE=$checkout/cmake/unpacked.cmake
}

missing=()
if command -v dpkg-query >/dev/null; then
  present=$(present_packages)
  for package in "${wanted[@]}"; do
    grep -qxF "$package" <<<"$present" || missing+=("$package")
  done
else
  say "this is not Debian or Ubuntu; docs/install.md lists what must be installed"
fi

if ((${#missing[@]})); then
  installer=(env DEBIAN_FRONTEND=noninteractive apt-get -o Dpkg::Use-Pty=0)
  if [[ -n ${STEMFILL_UNPACK:-} || -e $deps/unpacked ]]; then
    unpack_missing
  elif ((EUID == 0)); then
    say "installing ${missing[*]}"
    fetch_missing "${installer[@]}"
  elif command -v sudo >/dev/null && say "asking sudo to install ${missing[*]}" && sudo true; then
    fetch_missing sudo "${installer[@]}"
  else
    unpack_missing
  fi
fi

if [[ -e $deps/unpacked ]]; then use_sysroot; fi
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
if (($#)); then exec "$@"; fi
