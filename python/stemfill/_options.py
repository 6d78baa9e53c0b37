"""The options' lines of the docstrings, from the library's tables."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from ._core import OPTIONS

_Function = TypeVar("_Function", bound=Callable[..., object])


def with_options(function: _Function) -> _Function:
    """Describes the function's options below its docstring."""
    lines = [
        textwrap.fill(
            f"{option['name']}: {option['description']}",
            width=96,
            initial_indent=4 * " ",
            subsequent_indent=8 * " ",
            break_on_hyphens=False,
        )
        for option in OPTIONS[function.__name__]
    ]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Keyword Args:", *lines])
    return function
