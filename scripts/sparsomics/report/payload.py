"""The tables and figures that the page carries, compressed, for its script to show and to save."""

import base64
import gzip
import json
from typing import Any

from sparsomics.report.drawing import Picture
from sparsomics.report.tables import PageTable


class Payload:
    """The templates add each table and figure where it stands, and get the number that the script knows."""

    def __init__(self, samples: list[Any], colourings: list[dict[str, Any]]) -> None:
        self._sample_numbers = {name: number for number, name in enumerate(samples)}
        self._content: dict[str, list[Any]] = {"samples": samples, "colourings": colourings}

    def add_table(self, table: PageTable) -> int:
        columns = [column._asdict() for column in table.columns]
        return self._add("tables", table._asdict() | {"columns": columns})

    def add_figure(self, picture: Picture, is_in_markup: bool) -> int:
        figure = {
            "markup": None if is_in_markup else picture.svg.markup,
            "samples": [self._sample_numbers[name] for name in picture.samples],
            "downloads": [download._asdict() for download in picture.downloads],
        }
        return self._add("figures", figure)

    def packed(self) -> str:
        content = json.dumps({"tables": [], "figures": []} | self._content, separators=(",", ":"))
        return base64.b64encode(gzip.compress(content.encode(), compresslevel=5, mtime=0)).decode()

    def _add(self, kind: str, item: dict[str, Any]) -> int:
        self._content.setdefault(kind, []).append(item)
        return len(self._content[kind]) - 1
