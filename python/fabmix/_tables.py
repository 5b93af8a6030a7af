"""From arrays, data frames and sparse matrices to the engine's frame.

Cells are handed over as a CSV file would show them, so that a table and its file give one model.
"""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array

from fabmix import _core
from fabmix._columns import unused
from fabmix._core import Frame, Model
from fabmix._options import Reading, Roles, has_text_categories


class Categories(NamedTuple):
    """Declared levels, which stay levels whatever they look like, and each row's position among them."""

    levels: list[str]
    ordered: bool
    codes: NDArray[np.int32]


# Whatever a user may pass. A union would need Polars and Dask to be installed.
TableLike: TypeAlias = Any
Table: TypeAlias = "pd.DataFrame | NDArray[Any] | sparse.csr_array"
Cells: TypeAlias = "pd.Series[Any] | NDArray[Any]"
# Numbers, or levels and each row's position among them.
Converted: TypeAlias = NDArray[Any] | tuple[list[str], NDArray[np.int32]] | Categories
Weights: TypeAlias = ArrayLike | str | None
Truth: TypeAlias = ArrayLike | str | int | None

# From here on, neighbouring whole numbers may share a float.
_LARGEST_EXACT = 2**53


def is_instance(value: object, module: str, *classes: str) -> bool:
    """Like `isinstance`, for a package that is optional and slow to import."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in classes))


def is_dask(X: TableLike) -> bool:
    return is_instance(X, "dask.dataframe", "DataFrame", "Series") or is_instance(X, "dask.array", "Array")


def as_table(X: TableLike, min_rows: int = 0) -> Table:
    if is_dask(X) or is_instance(X, "polars", "LazyFrame"):
        raise TypeError("this needs a table in memory; pass one, or a sample of the lazy table's rows")
    if is_instance(X, "polars", "DataFrame"):
        X = pd.DataFrame({one.name: _from_polars(one) for one in X}, copy=False)
    if is_instance(X, "pyarrow", "Table", "RecordBatch"):
        nullable = {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}
        X = X.to_pandas(types_mapper=lambda kind: nullable.get(str(kind)))
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = _unmasked(X)
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_samples=min_rows)
    return np.asarray(X) if isinstance(X, np.ndarray) else sparse.csr_array(X)


def _unmasked(array: Any) -> NDArray[Any]:
    """An array with NaN or None where it was masked."""
    if not isinstance(array, np.ma.MaskedArray):
        return np.asarray(array)
    kind = array.dtype.kind
    is_float = kind == "f" or (kind in "iu" and not _are_inexact(array.compressed().astype(np.float64)))
    gap = np.array(np.nan, array.dtype if kind == "f" else np.float64) if is_float else np.array(None)
    return np.where(np.ma.getmaskarray(array), gap, array.data)


def _are_inexact(numbers: NDArray[np.float64]) -> bool:
    return bool((np.abs(numbers) >= _LARGEST_EXACT).any())


def _from_polars(series: Any) -> Any:
    if is_instance(series.dtype, "polars", "Enum"):
        return pd.Categorical(series.to_numpy(), series.dtype.categories.to_list(), ordered=True)
    if is_instance(series.dtype, "polars", "Categorical"):
        return pd.Categorical(series.to_numpy())
    if is_instance(series.dtype, "polars", "Int64", "UInt64") and series.null_count():
        return pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if series.dtype.is_nested() or str(series.dtype).endswith("Int128"):
        return pd.Series(series.to_list(), dtype=object)
    return series.to_numpy()


def weights_name(names: Sequence[str], weights: Weights) -> str | None:
    """The column of the frame that holds the weights."""
    return weights if weights is None or isinstance(weights, str) else unused("sample_weight", names)


def as_weights(weights: ArrayLike, n_rows: int) -> NDArray[np.float64]:
    numbers = _unmasked(weights).astype(np.float64)
    if numbers.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has the shape {numbers.shape}; give one for each of {n_rows} rows")
    return np.full(n_rows, numbers)


def truth_name(names: Sequence[str], truth: Truth) -> str | int | None:
    """The column of the frame that holds the known labels."""
    if truth is None or isinstance(truth, str | int):
        return truth
    return int(truth) if isinstance(truth, np.integer) else unused("truth", names)


def to_frame(
    table: Table,
    names: Sequence[str],
    plan: Roles | Model,
    weights: Weights = None,
    truth: Truth = None,
    *,
    reading: Reading,
) -> Frame:
    """`plan` says which columns are used. Weights and labels that are given apart join the frame."""
    n_rows = table.shape[0]
    if isinstance(table, sparse.csr_array):
        frame = _from_sparse(table, names, reading.binarise)
    elif (matrix := _sparse_indicators(table)) is not None:
        frame = _from_sparse(matrix, names, reading.binarise)
    else:
        frame = _from_columns(table, names, plan, weights_name(names, weights))
    if weights is not None and not isinstance(weights, str):
        frame.push_numbers(str(weights_name(names, weights)), as_weights(weights, n_rows))
    if truth is not None and not isinstance(truth, str | int | np.integer):
        labels, name = _unmasked(truth), str(truth_name(names, truth))
        if labels.shape != (n_rows,):
            raise ValueError(f"truth has the shape {labels.shape}; give one label for each of {n_rows} rows")
        _push(frame, name, _convert(name, labels))
    frame.read_as(*reading)
    return frame


def _from_columns(table: Any, names: Sequence[str], plan: Roles | Model, weights: str | None) -> Frame:
    """A column that is not used may hold anything. A model never looks at it. The guess does, as in a file,
    to tell repeated rows, and goes without it if it cannot be converted."""
    frame, gaps = Frame(table.shape[0]), np.full(table.shape[0], np.nan)
    columns = (cells for _, cells in table.items()) if isinstance(table, pd.DataFrame) else table.T
    if isinstance(plan, Model):
        used = plan.used(names)
    else:
        apart = dict.fromkeys(name for name in (plan.weights, plan.truth) if name and name not in names)
        used = _core.used([*names, *apart], plan)[: len(names)]
    for name, cells, is_read in zip(names, columns, used, strict=True):
        is_used = is_read or (weights is not None and name.casefold() == weights.casefold())
        try:
            converted = _convert(name, cells) if is_used or isinstance(plan, Roles) else gaps
        except Exception:
            if is_used:
                raise
            converted = gaps
        is_refused = not is_used and isinstance(converted, np.ndarray) and np.isinf(converted).any()
        _push(frame, name, gaps if is_refused else converted)
    return frame


def _push(frame: Frame, name: str, cells: Converted) -> None:
    if isinstance(cells, Categories):
        frame.push_categories(name, *cells)
    elif isinstance(cells, tuple):
        frame.push_labels(name, *cells)
    elif cells.dtype == np.float32:
        frame.push_singles(name, cells)
    else:
        frame.push_numbers(name, cells)


def _convert(name: str, cells: Cells) -> Converted:
    kind = cells.dtype.kind
    if isinstance(cells, pd.Series) and has_text_categories(cells.dtype):
        declared = [_text(level) for level in cells.cat.categories]
        return Categories(declared, bool(cells.cat.ordered), np.array(cells.cat.codes, np.int32))
    if kind == "c":
        raise ValueError(f"column `{name}`: complex numbers cannot be modelled; split it into two columns")
    if kind == "m":
        return _convert(name, pd.Series(cells).dt.total_seconds())
    if kind == "b" and isinstance(cells.dtype, np.dtype):
        return ["False", "True"], np.ascontiguousarray(cells, np.int32)
    if kind in "iuf":
        precision = np.float32 if kind == "f" and getattr(cells.dtype, "itemsize", 8) == 4 else np.float64
        plain = cells.to_numpy(precision, na_value=np.nan) if isinstance(cells, pd.Series) else cells
        numbers = np.require(plain, precision, ["CONTIGUOUS", "ALIGNED"])
        if kind == "f" or not _are_inexact(numbers):
            return numbers
    try:
        codes, levels = pd.factorize(cells)
    except TypeError as error:
        problem = "every cell of the argument must be a string, a number or a gap"
        raise TypeError(f"column `{name}`: {problem} ({error}); drop the column") from None
    # Taken one by one from an index, categories in single precision would gain digits.
    singles = np.asarray(levels)
    return [_text(level) for level in (singles if singles.dtype == np.float32 else levels)], codes.astype(
        np.int32
    )


def _text(level: object) -> str:
    if not isinstance(level, bytes):
        return str(level)
    try:
        return level.decode()
    except UnicodeDecodeError:
        return "0x" + level.hex()


def _sparse_indicators(table: Table) -> "sparse.csr_array | None":
    """The matrix behind a frame such as `pd.get_dummies(..., sparse=True)` makes."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        return None
    if not all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in table.dtypes):
        return None
    matrix = sparse.csr_array(table.sparse.to_coo())  # type: ignore[attr-defined]
    return matrix if np.isin(matrix.data, (0, 1)).all() else None


def _from_sparse(matrix: "sparse.csr_array", names: Sequence[str], binarise: bool) -> Frame:
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    others = matrix.data[~np.isfinite(matrix.data) if binarise else matrix.data != 1]
    if others.size and binarise:
        raise ValueError(f"a sparse matrix has no gaps, and this one holds {others[0]}; pass X.toarray()")
    if others.size:
        raise ValueError(
            f"a sparse matrix may hold only 0 and 1, and this one holds {others[0]}; pass X != 0 or "
            "binarise=True to model presence, or X.toarray() to model the values, which are stored densely"
        )
    return Frame.from_sparse(names, matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uint32))
