"""The signatures against the library's option tables, and messages in Python's spelling."""

import inspect
import re
import types
import typing
from pathlib import Path

import numpy as np
import pytest

import stemfill
from stemfill._core import OPTIONS

NOISE = np.random.default_rng(0).normal(size=(2, 4000))
# Arguments that carry data or ask for results, and so are in no table.
NOT_OPTIONS = {
    *("mixture", "masks", "examples", "example_rate", "regions", "baseline", "weights"),
    *("bases", "activations", "length", "curves", "factors", "progress"),
}


def accepted(annotation):
    """The types and the literal values in an annotation."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType, typing.Literal):
        return set().union(*map(accepted, typing.get_args(annotation)))
    return {annotation}


@pytest.mark.parametrize("name", OPTIONS)
def test_a_signature_has_its_tables_options_and_no_defaults(name):
    function = getattr(stemfill, name)
    parameters = inspect.signature(function).parameters
    optional = {key for key, value in parameters.items() if value.default is not value.empty}
    assert optional - NOT_OPTIONS == {option["name"] for option in OPTIONS[name]}

    for option in OPTIONS[name]:
        parameter = parameters[option["name"]]
        assert parameter.default is (False if option["type"] == "flag" else None)
        expected = {"flag": {bool}, "whole": {int}, "real": {float}, "choice": {*option["choices"]}}
        if option["type"] != "text":
            assert accepted(parameter.annotation) - {types.NoneType} == expected[option["type"]]
        assert len(re.findall(rf"^    {option['name']}:", function.__doc__, re.M)) == 1


@pytest.mark.parametrize(
    ("name", "command"),
    [(name, name) for name in ("complete", "mask", "separate", "repair", "score")]
    + [("complete_matrix", "matrix")],
)
def test_the_command_has_every_option_of_the_function(name, command, program):
    listed = re.findall(r"^  --([a-z-]+)", program(command, "--help").decode(), re.M)
    assert {option["name"].replace("_", "-") for option in OPTIONS[name]} <= set(listed)


def test_docstrings_give_the_librarys_limits_and_defaults():
    assert "taps of the distortion filters [1 to 16384] (default: 512)" in stemfill.score.__doc__


def test_messages_spell_options_as_keywords():
    with pytest.raises(stemfill.Error, match=r"^window_size is 8, but must be from 16"):
        stemfill.stft(NOISE[0], window_size=8)
    with pytest.raises(stemfill.Error, match=r'^nu goes with method="t" only'):
        stemfill.complete(NOISE, 8000, nu=1)
    notes = stemfill.score(NOISE, np.roll(NOISE, 600, axis=1), 8000).notes
    assert any('use lag="align"' in note for note in notes)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: stemfill.complete(NOISE, 8000), "found no holes.*no trace of a mask"),
        (lambda: stemfill.separate(np.zeros(4000), 8000, sources=2), "mixture is silent"),
        (lambda: stemfill.repair(NOISE[0], 8000), "nothing to repair"),
        (lambda: stemfill.complete_matrix(np.ones((3, 3))), "nothing is missing"),
    ],
)
def test_a_job_that_does_nothing_says_why(call, reason):
    with pytest.warns(stemfill.StemfillWarning, match=reason) as caught:
        call()
    assert Path(caught[0].filename).name == "test_options.py"
