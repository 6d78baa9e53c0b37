#!/usr/bin/env bash
# Usage: sudo packaging/try-in-root.sh WHEEL DEB
#
# Installs each in a minimal root of this Debian release, and runs the main job there. The wheel
# goes first, while none of its libraries is installed. Needs debootstrap. MIRROR overrides its
# source of packages.
set -euo pipefail
wheel=$(realpath "$1")
deb=$(realpath "$2")
cd "$(dirname "$0")/.."

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
debootstrap --variant=minbase --include=python3-venv "$release" "$root" ${MIRROR:+"$MIRROR"} >/dev/null
mkdir "$root/try"
cp -r assets/demo "$deb" "$root/try"
python3 -m pip download --quiet --disable-pip-version-check --dest "$root/try" "$wheel"

# The loader finds the wheel's libraries through /proc. This mount ends with the command.
unshare --pid --fork --mount-proc="$root/proc" chroot "$root" /bin/bash -euo pipefail <<'IN_ROOT'
cd /try
main_job() {
  "$1" mask demo -o "$2/cut"
  "$1" complete "$2/cut/stems" -o "$2/fixed"
  "$1" score demo "$2/fixed" --baseline "$2/cut/stems"
}

echo "== The wheel"
if ldconfig -p | grep -E 'fftw|FLAC|sndfile|hwy|soxr|tbb|fmt|boost|png'; then exit 1; fi
python3 -m venv venv
venv/bin/pip --isolated install --quiet --no-index --find-links . stemfill
main_job venv/bin/stemfill wheel
venv/bin/python - <<'PYTHON'
import stemfill

named, rate = stemfill.read_stems("demo")
sources = list(named.values())
cut = stemfill.mask(sources, rate).stems
fixed = stemfill.complete(cut, rate).stems
assert ((fixed - sources) ** 2).sum() < ((cut - sources) ** 2).sum()
PYTHON

echo "== The Debian package"
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends ./*.deb >/dev/null </dev/null
main_job stemfill deb
diff -r wheel/fixed deb/fixed
IN_ROOT
