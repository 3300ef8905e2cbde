"""Hand a kernel any number of like values, such as one for each block.

numba compiles a kernel anew for each length of tuple. Copies of the values in one array of bytes have no
length in their type.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from sparsomics.solvers.compiled import kernel

_RECORD_BYTES = 4096


class Records(NamedTuple):
    first: Any  # gives the type of all
    table: np.ndarray  # (values, bytes)


def as_records(values: Sequence[Any]) -> Records:
    """Arrays within `values` are copied as addresses, so the caller must keep `values` while in use."""
    records = Records(values[0], np.empty((len(values), _RECORD_BYTES), np.uint8))
    for index, value in enumerate(values):
        _write(records, index, value)
    return records


@kernel
def _write(records: Records, index: int, value: Any) -> None:
    _store(records, index, value)  # type: ignore[call-arg]


def _address(context: Any, builder: Any, records_type: Any, records: Any, index: Any) -> Any:
    value_type, table_type = records_type
    layout = context.get_value_type(value_type)
    assert context.get_abi_sizeof(layout) <= _RECORD_BYTES
    table = context.make_array(table_type)(context, builder, builder.extract_value(records, 1))
    row = builder.gep(table.data, [builder.mul(index, index.type(_RECORD_BYTES))])
    return builder.bitcast(row, layout.as_pointer())


@intrinsic
def _store(_: Any, records: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, records, *values[:2]))
        return context.get_dummy_value()

    # A value of another type than the first fails to compile.
    return types.none(records, types.intp, records[0]), generate


@intrinsic
def _load(_: Any, records: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, records, *values))

    return records[0](records, types.intp), generate


# In a kernel, `record(records, index)` is one of the values.
record: Any = _load
