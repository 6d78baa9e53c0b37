"""The examples in the manual, run as they stand."""

import re
import shutil
import subprocess
import sys

from conftest import ROOT


def code_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))


def test_python_examples(tmp_path):
    shutil.copytree(ROOT / "assets/demo", tmp_path / "assets/demo")
    command = [sys.executable, "-W", "error", "-c", code_in("python.md")]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "guitar.wav").exists()


def test_dask_recipe_equals_a_single_run(sources, program, save, tmp_path):
    tracks = {
        "duo": ["guitar", "piano"],
        "other duo": ["clarinet", "guitar"],
        "trio": list(sources),
    }
    for track, names in tracks.items():
        save(f"sources/{track}", {name: sources[name][:30000] for name in names})
        program("mask", f"sources/{track}", "-o", f"cut/{track}")
        shutil.copytree(tmp_path / f"cut/{track}/stems", tmp_path / "stems" / track)
        program("complete", f"stems/{track}", "-o", f"single/{track}")
    (tmp_path / "stems/empty").mkdir()

    (tmp_path / "recipe.py").write_text(code_in("dask.md"))
    command = [sys.executable, "recipe.py", "stems", "cluster"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.wav")}

    assert len(contents(tmp_path / "single")) == 7
    assert contents(tmp_path / "cluster") == contents(tmp_path / "single")
    assert run.returncode == 1
    assert "1 of 4 tracks failed" in run.stderr
