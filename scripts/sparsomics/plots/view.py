"""One analysis's tables as the figures need them, and the panels that give each component its place."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from sparsomics import defaults
from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, NothingToDraw, Plate
from sparsomics.plots.style import (
    BLOCK_PALETTE,
    BLUE,
    FAILED,
    INK,
    MUTED,
    PALETTE,
    SHADE,
    TITLE_SIZE,
    block_colours,
)
from sparsomics.results.schema import stacked
from sparsomics.results.status import Status
from sparsomics.wording import TOTAL_OF

Tables = Mapping[str, pd.DataFrame]
MOST_COMPONENTS = 6
HEADING = 16.0
PENALTIES = {"keep": "features kept", "l1": "L1 penalty", "l1_bound": "L1 bound"}
_DASHES = [(0, (4, 1.5)), (0, (1, 1.2)), (0, (4, 1.2, 1, 1.2)), (0, (2, 2.5)), (0, (7, 2)), (0, (1, 3))]


class View(Mapping[str, pd.DataFrame]):
    """Any figure takes this in place of the tables, to choose its `components`.

    By default they are six, those that hold before the others. `cohort_blocks` gives each block the same
    colour in every analysis.
    """

    def __init__(
        self, tables: Tables, components: Sequence[int] | None = None, cohort_blocks: Sequence[str] = ()
    ) -> None:
        self._tables, self._cohort_blocks = tables, list(cohort_blocks)
        self.rows: dict[int, Any] = {row.component: row for row in tables["components"].itertuples()}
        self.components = list(components or sorted([*self.holding, *self.failed][:MOST_COMPONENTS]))
        self.is_pca = tables["summary"]["kind"].iloc[0] == "spca"
        self.has_outcome = "outcome" in tables["summary"]

    @classmethod
    def of(cls, tables: Tables) -> "View":
        view = tables if isinstance(tables, View) else cls(tables)
        if not view.components:
            raise NothingToDraw("This analysis was not fitted.")
        return view

    def first(self, count: int | None) -> "View":
        """The same view, of at most `count` components: those that hold, and then one that does not.

        A `count` of None gives every component.
        """
        view = copy.copy(self)
        view.components = sorted([*self.holding, *self.failed[:1]][:count]) if count else list(self.rows)
        return view

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __contains__(self, name: object) -> bool:
        return name in list(self._tables)  # without reading it

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def part(self, name: str) -> pd.DataFrame:
        """A table's rows for the chosen components."""
        table = self.get(name)
        if table is not None and "component" in table:
            table = table[table["component"].isin(self.components)]
        if table is None or table.empty:
            raise NothingToDraw(f"This analysis has no rows in {name!r}.")
        return table

    @staticmethod
    def require(condition: bool, otherwise: str) -> None:
        if not condition:
            raise NothingToDraw(otherwise)

    @cached_property
    def blocks(self) -> list[str]:
        return list(self["blocks"]["block"].unique()) if "blocks" in self else []

    @property
    def totals(self) -> list[str]:
        """The variables of `associations` that are a block's totals, and no column of the sample sheet."""
        return [TOTAL_OF + block for block in self.blocks]

    @cached_property
    def replicated_blocks(self) -> list[str]:
        """Those of its blocks that the second cohort has."""
        present = set(self["replication_coverage"]["block"]) if "replication_coverage" in self else set()
        return [block for block in self.blocks if block in present]

    @cached_property
    def is_validated(self) -> bool:
        return bool(self.rows) and self["summary"]["n_independent"].iloc[0] >= defaults.MIN_UNITS

    @property
    def is_undecided(self) -> bool:
        """Whether the settings ruled out a finding, so that its absence says nothing of the data."""
        return not self.holding and self.rows[1].status in (Status.UNDECIDED, Status.EMPTY)

    @cached_property
    def holding(self) -> list[int]:
        """The components that passed validation."""
        return [k for k, row in self.rows.items() if row.status == Status.HOLDS]

    @property
    def failed(self) -> list[int]:
        return [k for k in self.rows if k not in self.holding]

    @property
    def leading(self) -> list[int]:
        """The chosen components that hold or, if none does, all of them."""
        return [k for k in self.components if k in self.holding] or self.components

    def status(self, component: int) -> str:
        """As a label."""
        status = self.rows[component].status
        return "not validated" if status == Status.TOO_SMALL else status.replace("_", " ")

    def p_value(self, component: int, column: str = "p_adjusted") -> str:
        """As text. Where no permutation matched the data, it is an upper bound."""
        row = self.rows[component]
        raw = row.p_value if column == "p_adjusted" else getattr(row, column)
        at_floor = component == 1 and "permutations" in self and raw * len(self["permutations"]) < 1.001
        return text.p_value(getattr(row, column), at_floor)

    def name(self, component: int) -> str:
        """As an axis or a key has it."""
        return f"Component {component}" + (
            "" if component in self.holding else f" ({self.status(component)})"
        )

    def colour(self, component: int, block: str | None = None) -> str:
        """Colour is for what passed validation. All else is grey."""
        if component not in self.holding:
            return FAILED
        return BLUE if block is None else self.block_colour(block)

    def block_colour(self, block: str) -> str:
        is_known = block in self._cohort_blocks and len(self._cohort_blocks) <= len(BLOCK_PALETTE)
        return block_colours(self._cohort_blocks if is_known else self.blocks)[block]

    def line(self, component: int) -> Entry:
        """How a component is drawn where several share a panel."""
        place = self.components.index(component)
        if component in self.holding:
            return Entry(self.name(component), PALETTE[place % len(PALETTE)], line="-")
        earlier = sum(k not in self.holding for k in self.components[:place])
        return Entry(self.name(component), FAILED, line=_DASHES[earlier % len(_DASHES)])

    def label(self, block: str, feature: Any) -> str:
        """The feature's symbol where it has one."""
        return self._labels.get((block, feature)) or str(feature)

    @cached_property
    def stable(self) -> dict[tuple[int, str, Any], float]:
        """Each stable feature's weight by its component, block and id, the heaviest first."""
        rows = self["weights"][self["weights"]["stable"].astype(bool)]
        return {(row.component, row.block, row.feature): row.weight for row in rows.itertuples()}

    @cached_property
    def associated(self) -> pd.DataFrame:
        """The rows of `features` that are associated, the strongest first. Results of format 1 have none."""
        if "features" not in self:
            return stacked("features")
        rows = self["features"][self["features"]["associated"]]
        rows = rows.assign(label=rows.get("label", rows["feature"]).fillna(rows["feature"]))
        return rows.sort_values("correlation", key=abs, ascending=False, kind="stable")

    @property
    def named_as(self) -> str:
        return "associated" if "features" in self else "stable"

    @cached_property
    def named(self) -> set[tuple[int, str, Any]]:
        """The component, block and id of each feature that may be quoted, whose name is set in bold."""
        if "features" not in self:
            return set(self.stable)
        return set(zip(*(self.associated[key] for key in ("component", "block", "feature")), strict=True))

    @cached_property
    def _labels(self) -> dict[tuple[str, Any], str]:
        if "label" not in self["weights"]:
            return {}
        named = self["weights"].dropna(subset="label")
        return dict(zip(zip(named["block"], named["feature"], strict=True), named["label"], strict=True))

    def heading(self, plate: Plate, component: int, x: float, y: float, room: float) -> None:
        passed = component in self.holding
        words = f"Component {component}: {self.status(component)}"
        style = {"color": INK, "weight": "bold"} if passed else {"color": MUTED, "style": "italic"}
        plate.write(x, y + 6, words, room, TITLE_SIZE, **style)

    def shade(self, axes: Axes, *components: int) -> None:
        if not set(components) <= set(self.holding):
            axes.set_facecolor(SHADE)


class PanelGrid(NamedTuple):
    """Equal cells in rows across the page."""

    n_cells: int
    cell_height: float
    most_across: int = 3

    @property
    def across(self) -> int:
        """Four go two by two, and one does not stretch over the whole page."""
        return min(2 if self.n_cells == 4 else max(self.n_cells, 2), self.most_across)

    @property
    def cell_width(self) -> float:
        return WIDTH / self.across

    @property
    def height(self) -> float:
        return -(-self.n_cells // self.across) * self.cell_height

    @property
    def corners(self) -> list[tuple[float, float]]:
        places = (divmod(cell, self.across) for cell in range(self.n_cells))
        return [(column * self.cell_width, row * self.cell_height) for row, column in places]
