"""From arrays, data frames and sparse matrices to the engine's frame.

Cells are handed over as a CSV file would show them, so that a table and its file give one model.
"""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array

from fabmix._columns import unused
from fabmix._core import Frame

# Whatever a user may pass. A union would need Polars and Dask to be installed.
TableLike: TypeAlias = Any
Table: TypeAlias = "pd.DataFrame | NDArray[Any] | sparse.csr_array"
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
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(np.nan if X.dtype.kind in "iuf" else None), X.data)
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_samples=min_rows)
    return np.asarray(X) if isinstance(X, np.ndarray) else sparse.csr_array(X)


def _from_polars(series: Any) -> Any:
    if is_instance(series.dtype, "polars", "Enum"):
        return pd.Categorical(series.to_numpy(), series.dtype.categories.to_list(), ordered=True)
    return series.to_list() if series.dtype.is_nested() else series.to_numpy()


def weights_name(names: Sequence[str], weights: Weights) -> str | None:
    """The column of the frame that holds the weights."""
    return weights if weights is None or isinstance(weights, str) else unused("sample_weight", names)


def as_weights(weights: ArrayLike, n_rows: int) -> NDArray[np.float64]:
    numbers = np.asarray(weights, dtype=np.float64)
    if numbers.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has the shape {numbers.shape}; give one for each of {n_rows} rows")
    return np.full(n_rows, numbers)


def to_frame(table: Table, names: Sequence[str], weights: Weights = None) -> Frame:
    n_rows = table.shape[0]
    if isinstance(table, sparse.csr_array):
        frame = _from_sparse(table, names)
    elif (matrix := _sparse_indicators(table)) is not None:
        frame = _from_sparse(matrix, names)
    else:
        frame = Frame(n_rows)
        columns = (cells for _, cells in table.items()) if isinstance(table, pd.DataFrame) else table.T
        for name, cells in zip(names, columns, strict=True):
            _push(frame, name, cells)
    if weights is not None and not isinstance(weights, str):
        frame.push_numbers(str(weights_name(names, weights)), as_weights(weights, n_rows))
    return frame


def push_truth(frame: Frame, names: Sequence[str], truth: Truth, n_rows: int) -> str | int | None:
    """The column of known labels. Labels that are given apart from the table join the frame."""
    if truth is None or isinstance(truth, str | int):
        return truth
    if isinstance(truth, np.integer):
        return int(truth)
    labels, name = np.asarray(truth), unused("truth", names)
    if labels.shape != (n_rows,):
        raise ValueError(f"truth has the shape {labels.shape}; give one label for each of {n_rows} rows")
    _push(frame, name, labels)
    return name


def _push(frame: Frame, name: str, cells: "pd.Series[Any] | NDArray[Any]") -> None:
    kind = cells.dtype.kind
    if kind == "c":
        raise ValueError(f"column `{name}`: complex numbers cannot be modelled; split it into two columns")
    if kind == "m":
        return _push(frame, name, pd.Series(cells).dt.total_seconds())
    if kind == "b" and isinstance(cells.dtype, np.dtype):
        return frame.push_labels(name, ["False", "True"], np.ascontiguousarray(cells, np.int32))
    if kind in "iuf":
        plain = cells.to_numpy(np.float64, na_value=np.nan) if isinstance(cells, pd.Series) else cells
        numbers = np.require(plain, np.float64, ["CONTIGUOUS", "ALIGNED"])
        if kind == "f" or not (np.abs(numbers) >= _LARGEST_EXACT).any():
            return frame.push_numbers(name, numbers)
    try:
        codes, levels = pd.factorize(cells)
    except TypeError as error:
        problem = "every cell of the argument must be a string, a number or a gap"
        raise TypeError(f"column `{name}`: {problem} ({error}); drop the column") from None
    texts = [level.decode() if isinstance(level, bytes) else str(level) for level in levels]
    return frame.push_labels(name, texts, codes.astype(np.int32))


def _sparse_indicators(table: Table) -> "sparse.csr_array | None":
    """The matrix behind a frame such as `pd.get_dummies(..., sparse=True)` makes."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        return None
    if not all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in table.dtypes):
        return None
    matrix = sparse.csr_array(table.sparse.to_coo())  # type: ignore[attr-defined]
    return matrix if np.isin(matrix.data, (0, 1)).all() else None


def _from_sparse(matrix: "sparse.csr_array", names: Sequence[str]) -> Frame:
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    others = matrix.data[matrix.data != 1]
    if others.size:
        raise ValueError(
            f"a sparse matrix may hold only 0 and 1, and this one holds {others[0]}; pass X != 0 to model "
            "presence, or X.toarray() to model the values, which are stored densely"
        )
    return Frame.from_sparse(names, matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uint32))
