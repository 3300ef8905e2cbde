"""How users' names become parts of paths. Standard library only."""

import re
from collections.abc import Iterable
from urllib.parse import quote

# Beyond what quote() escapes: underscores that could be read as the "__" between two names, dots
# that would hide a folder or climb out of one, and the tilde that shells expand.
_AMBIGUOUS = re.compile(r"^[._]|[._]$|_(?=_)|(?<=_)_|~")


def path_safe(name: str) -> str:
    """Percent-encode a name as one part of a path. `urllib.parse.unquote` gives it back."""
    return _AMBIGUOUS.sub(lambda match: f"%{ord(match.group()):02X}", quote(name, safe=""))


def analysis_id(kind: str, blocks: Iterable[str], variant: str | None = None) -> str:
    """An analysis's folder under the results: "spls/<a>__<b>" or "spca/<block>", blocks sorted."""
    return in_variant(f"{kind}/{'__'.join(path_safe(name) for name in sorted(blocks))}", variant)


def in_variant(folder: str, variant: str | None) -> str:
    """Where a named variant keeps what the main settings keep in `folder`."""
    return folder if variant is None else f"variants/{path_safe(variant)}/{folder}"
