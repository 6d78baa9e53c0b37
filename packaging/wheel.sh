#!/usr/bin/env bash
# Usage: packaging/wheel.sh [PIP_OPTION...]
#
# Builds a wheel into dist/ that holds every library it needs, with their licences. It serves the
# version of Python that builds it (PYTHON, or python3), on this system's glibc or a later one.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} != --provided ]]; then
  STEMFILL_PACKAGES="python3-dev python3-venv" exec ./setup.sh packaging/wheel.sh --provided "$@"
fi
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch/venv"
PATH=$scratch/venv/bin:$PATH
pip install --quiet --disable-pip-version-check auditwheel patchelf wheel
pip wheel --disable-pip-version-check --no-deps --wheel-dir "$scratch/plain" "$@" .
auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/plain/*.whl

wheel unpack --dest "$scratch/unpacked" "$scratch"/repaired/*.whl
licences=$(echo "$scratch"/unpacked/*/*.dist-info/licenses)
for library in "$scratch"/unpacked/*/stemfill.libs/*; do
  # auditwheel puts a hash into each name.
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\.so/.so/')
  package=$(dpkg-query --search "*/$name" | sed -n '1s/:.*//p')
  cp "/usr/share/doc/$package/copyright" "$licences/$package"
done
cp /usr/share/common-licenses/{Apache-2.0,GPL-2,LGPL-2,LGPL-2.1} "$licences"  # which those refer to
mkdir -p dist
wheel pack --dest-dir dist "$scratch"/unpacked/*
