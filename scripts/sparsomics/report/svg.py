"""A matplotlib SVG file, made small and safe to stand in a page beside others."""

import re
import zlib
from html import escape
from typing import NamedTuple
from xml.etree import ElementTree

from sparsomics.plots.plate import KEY_ID, SAMPLES_ID

_EXTRA_DECIMALS = re.compile(r"(?<=\.\d\d)\d+")
_SPACE = re.compile(r"\s+")
_REFERENCE = re.compile(r"^(url\()?#")
_SKIPPED = ("metadata", "style")


class Inline(NamedTuple):
    markup: str  # what goes inside an <svg> element
    view_box: str


def inline(svg: str, name: str) -> Inline:
    """Idle groups go, coordinates are cut short, and the ids are made unique to the figure's `name`."""
    root, parts, prefix = ElementTree.fromstring(svg), [], f"f{zlib.crc32(name.encode()):x}"
    ids: dict[str, str] = {}

    def unique(given: str) -> str:
        return ids.setdefault(given, f"{prefix}-{len(ids)}")

    def write(element: ElementTree.Element) -> None:
        tag, attributes = element.tag.rpartition("}")[2], ""
        for key, value in element.attrib.items():
            key = key.rpartition("}")[2]
            if key == "id" and tag == "g":
                attributes += f' class="{value}"' if value in (KEY_ID, SAMPLES_ID) else ""
            elif key == "id":
                attributes += f' id="{unique(value)}"'
            elif key in ("d", "x", "y") or (key == "transform" and tag == "text"):
                is_idle_turn = value.startswith(("rotate(-0 ", "rotate(0 "))
                attributes += (
                    "" if is_idle_turn else f' {key}="{_SPACE.sub(" ", _EXTRA_DECIMALS.sub("", value))}"'
                )
            elif _REFERENCE.match(value):
                target = f"#{unique(value.partition('#')[2].rstrip(')'))}"
                attributes += f' href="{target}"' if key == "href" else f' {key}="url({target})"'
            else:
                attributes += f' {key}="{escape(value)}"'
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
    return Inline("".join(parts), root.attrib["viewBox"])
