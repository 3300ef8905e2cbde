"""A matplotlib SVG file, made small and safe to stand in a page beside others."""

import re
import zlib
from html import escape
from typing import NamedTuple
from xml.etree import ElementTree

from sparsomics.plots.plate import KEY_ID, SAMPLES_ID

_EXTRA_DECIMALS = re.compile(r"(?<=\.\d\d)\d+")
_SPACE = re.compile(r"\s+")
_NO_TURN = re.compile(r"rotate\(-?0 [^)]*\)$")
_REFERENCE = re.compile(r"^(url\()?#")
_SKIPPED = ("metadata", "style")


class Inline(NamedTuple):
    markup: str  # what goes inside an <svg> element
    view_box: str
    styles: dict[str, str]  # by class; a class means the same in every figure


def inline(svg: str, prefix: str) -> Inline:
    """Repeated styles become classes, idle groups go, and ids get a `prefix` to keep them unique."""
    root, parts = ElementTree.fromstring(svg), []
    styles: dict[str, str] = {}
    ids: dict[str, str] = {}

    def own_id(name: str) -> str:
        return ids.setdefault(name, f"{prefix}-{len(ids)}")

    def write(element: ElementTree.Element) -> None:
        tag, attributes = element.tag.rpartition("}")[2], ""
        for name, value in element.attrib.items():
            name = name.rpartition("}")[2]
            if name == "id" and tag == "g":
                attributes += f' class="{value}"' if value in (KEY_ID, SAMPLES_ID) else ""
            elif name == "id":
                attributes += f' id="{own_id(value)}"'
            elif name == "style":
                styles[short := f"s{zlib.crc32(value.encode()):x}"] = value
                attributes += f' class="{short}"'
            elif name in ("d", "x", "y"):
                attributes += f' {name}="{_SPACE.sub(" ", _EXTRA_DECIMALS.sub("", value))}"'
            elif _REFERENCE.match(value):
                target = f"#{own_id(value.partition('#')[2].rstrip(')'))}"
                attributes += f' href="{target}"' if name == "href" else f' {name}="url({target})"'
            elif not _NO_TURN.match(value):
                attributes += f' {name}="{escape(value)}"'
        is_idle = tag == "g" and not attributes
        parts.append("" if is_idle else f"<{tag}{attributes}>")
        parts.append(escape(element.text or "", quote=False) if tag in ("text", "tspan") else "")
        write_children(element)
        parts.append("" if is_idle else f"</{tag}>")

    def write_children(element: ElementTree.Element) -> None:
        for child in element:
            if not child.tag.endswith(_SKIPPED):
                write(child)

    write_children(root)
    return Inline("".join(parts), root.attrib["viewBox"], styles)
