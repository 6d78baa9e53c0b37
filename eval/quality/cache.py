"""Folders that are built once and kept: Debian packages, pieces and cases."""

import ast
import fcntl
import functools
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@functools.cache
def code_digest(*modules: str) -> str:
    """Changes with the code of these modules of the benchmark, but not with their layout."""
    paths = (Path(__file__).with_name(f"{module}.py") for module in modules)
    return digest(*(ast.dump(ast.parse(path.read_text())) for path in paths))


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """The folder of this name, which `build` fills on first use. It appears whole or not at all."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stemfill" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch) / "draft"
                draft.mkdir()
                build(draft)
                draft.rename(folder)
    return folder


def package_files(package: str, pattern: str) -> list[Path]:
    """The files of a Debian package whose paths end in `pattern`. Nothing is installed."""

    def unpack(folder: Path) -> None:
        fetch = subprocess.run(
            ["apt-get", "download", package], cwd=folder, capture_output=True, text=True
        )
        if fetch.returncode:
            raise RuntimeError(f"cannot download {package}: {fetch.stderr.strip()}")
        (archive,) = folder.glob("*.deb")
        subprocess.run(["dpkg-deb", "-x", archive, folder], check=True)
        archive.unlink()

    found = sorted(cached(f"packages/{package}", unpack).rglob(pattern))
    if not found:
        raise RuntimeError(f"{package} holds no {pattern}")
    return found
