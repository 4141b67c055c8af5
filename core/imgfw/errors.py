"""The one error that is the user's to fix, and help in wording it."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The user's files or settings are wrong. The message says where, what, and what to do."""


def nearest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or else lists them."""
    names = {each.lower(): each for each in sorted(known)}
    if close := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    return f"Choose from: {', '.join(names.values())}." if names else "There are none."
