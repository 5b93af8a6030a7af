"""The scikit-learn clusterer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin

from fabmix import _results
from fabmix._mixture import FABMixture
from fabmix._options import Seed
from fabmix._tables import TableLike, Weights


class FABClustering(ClusterMixin, FABMixture):  # type: ignore[misc]
    """A `FABMixture` whose labels and probabilities are those of the groups, not the components.

    It has the same parameters and attributes. `labels_`, `transform` and `sample` too are about the groups.
    """

    _labels_by, _shares_by = "predict_group", "predict_group_proba"

    def fit_predict(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Any:
        """`fit`, then `labels_`."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: TableLike) -> Any:
        """Each row's most probable group. Lazy for a Dask `X`."""
        return self._assign(X, "predict_group")

    def predict_proba(self, X: TableLike) -> Any:
        """The probability of each row being in each group. Lazy for a Dask `X`."""
        return self._assign(X, "predict_group_proba")

    def sample(self, n_samples: int = 1, *, random_state: Seed = None) -> tuple[Any, NDArray[Any]]:
        """Draw rows, as `FABMixture.sample` does, and say which group drew each."""
        rows, components = super().sample(n_samples, random_state=random_state)
        groups = np.zeros(self.n_components_, dtype=np.int64)
        for group, members in enumerate(self.groups_["components"]):
            groups[members] = group
        return rows, _results.labels(groups[components], self._model)

    def with_groups(self, n_groups: int) -> Self:
        """A copy with the same components in this many groups. It has no `labels_`; `predict` gives them."""
        other = super().with_groups(n_groups)
        other.__dict__.pop("labels_", None)
        return other

    def with_names(self, group_names: Iterable[str]) -> Self:
        """A copy whose groups have these names, in their order, in `labels_` too."""
        other = super().with_names(group_names)
        if hasattr(other, "labels_"):
            other.labels_ = _results.labels(self.groups_.index.get_indexer(self.labels_), other._model)
        return other
