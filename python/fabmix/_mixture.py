"""The scikit-learn estimator."""

import copy
import json
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from fabmix import _columns, _core, _inference, _options, _results, _tables, _warnings
from fabmix._options import Columns, ColumnType, Loss, Seed
from fabmix._report import Paper, Report
from fabmix._tables import TableLike, Truth, Weights


class FABMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A mixture model that chooses its own number of components, and joins them into groups that replicate.

    `X` may be a NumPy array, a pandas or Polars DataFrame, a SciPy sparse matrix of 0 and 1, or a Dask
    DataFrame or array. NaN, None and NA are gaps. The type of each column is guessed from its values.

    Parameters
    ----------
    n_components : int, optional
        Fit exactly this many components. By default the data decides.
    max_components : int, optional
        The most components to try. By default 20, or more where the rows clearly fall into more classes.
    n_groups : int, optional
        Give exactly this many groups. By default they are those that replicate or, with `n_components`, the
        components.
    min_share : float
        A group with less than this share of the rows joins its nearest.
    n_replicates : int, optional
        The refits to halves of the rows behind the groups and their stability. At 0 each component is a
        group. By default 6 under "fab", and otherwise 0.
    method : {"fab", "paper", "em"}
        FAB with a search, FAB as published, or maximum likelihood with BIC choosing the count.
    distributions : {"auto", "plain"}
        Under "auto", FIC also chooses a trait, joint and ordinal columns, the distributions of counts and
        amounts, heavy tails and outliers. "paper" and "em" are always plain.
    covariance_type : {"auto", "full", "diag", "spherical", "tied"}
        For the Gaussian columns. Under "auto" each component chooses.
    structure : {"auto", "full"}
        Under "auto" a component may share a background for the columns that do not mark it.
    guard : bool
        Whether small components must also pay what their exact evidence asks. Without it, FIC alone
        often keeps components of a few rows.
    columns, ignore : list of str or int, optional
        The only columns to fit, and columns to leave out: names, ranges such as "q1:q9", or positions.
    column_types : str or dict, optional
        "binary", "categorical", "gaussian" or "count", for all columns or by column. Each has its plain
        distribution; "ordinal", "negative-binomial", "zero-inflated", "log-normal", "student-t" and "log-t"
        name the others.
    level_orders : dict, optional
        By column, its levels from the lowest to the highest. Numbers, ordered categories and the common
        English scales need none.
    gaps_as_level : bool
        Whether a gap in a binary or categorical column is a level of its own.
    covariates : list of str or int, optional
        Columns that predict membership. They are fitted after the groups, and predictions use them where a
        row has them. A column of levels is compared with its first, or with the first in `level_orders`.
    one_step : bool
        Fit the covariates jointly with the groups, without the rows that lack one.
    sampling_weights, cluster, strata : str or int, optional
        The columns of a survey's design. The weights' scale does not matter.
    prior : (float, float) or "fit"
        The Beta prior behind each rate's posterior and losses. It does not change the fit.
    prior_loss : {"loocv", "iscv", "waic", "free-energy"}
        What `prior="fit"` minimises.
    inverse_temperature : float
        The power of the likelihood in each rate's posterior. It does not change the fit.
    n_init : int, optional
        The number of starts. By default smaller tables get more.
    max_iter : int
        The most iterations of one run of the loop.
    tol : float
        The last run stops when it gains less than this, in nats per row.
    random_state : int, RandomState or Generator, optional
        None means the seed 0, so a fit is reproducible by default.
    warm_start : bool
        Whether the next `fit` keeps this model's columns and goes on from its parameters, with no search.
    n_threads : int, optional
        All cores by default, or with -1. The model does not depend on it.

    Attributes
    ----------
    n_components_, n_groups_ : int
        Components and groups are each numbered from 0, largest first.
    weights_ : ndarray
        Each component's share of the population, outliers aside.
    fic_ : float or None
        The factorised information criterion; higher is better. None if a component is too small for it.
    loocv_ : float or None
        The leave-one-out loss of the binary columns, in nats per row. None without such columns.
    log_likelihood_ : float
        Summed over the fitted rows.
    n_parameters_ : int
        The number of free parameters.
    prior_ : (float, float)
        The prior that was given or fitted.
    column_types_ : dict
        The type of each column that was fitted.
    notes_ : list of str
        What was assumed or set aside, and how to say otherwise. Those that could change the answer are also
        raised as a `FabmixWarning`.
    n_iter_, converged_ : int, bool
        Of the last run of the loop.
    n_features_in_, feature_names_in_ : int, ndarray
        Of the table as it was passed.

    Examples
    --------
    >>> X = np.repeat([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]], [30, 10], axis=0)
    >>> model = FABMixture().fit(X)
    >>> model.n_components_, model.predict(X[[0, -1]]).tolist()
    (2, [0, 1])
    """

    # For estimators that were pickled before they had these parameters.
    distributions: Literal["auto", "plain"] = "auto"
    level_orders: Mapping[Any, Iterable[object]] | None = None
    n_groups: int | None = None
    min_share: float = 0.0
    n_replicates: int | None = None
    covariates: Columns | None = None
    one_step: bool = False
    sampling_weights: str | int | None = None
    cluster: str | int | None = None
    strata: str | int | None = None

    n_components_: int
    weights_: NDArray[np.float64]
    fic_: float | None
    loocv_: float | None
    log_likelihood_: float
    n_parameters_: int
    prior_: tuple[float, float]
    column_types_: dict[str, str]
    notes_: list[str]
    n_iter_: int
    converged_: bool
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_components: int | None = None,
        n_groups: int | None = None,
        min_share: float = 0.0,
        n_replicates: int | None = None,
        method: Literal["fab", "paper", "em"] = "fab",
        distributions: Literal["auto", "plain"] = "auto",
        covariance_type: Literal["auto", "full", "diag", "spherical", "tied"] = "auto",
        structure: Literal["auto", "full"] = "auto",
        guard: bool = True,
        columns: Columns | None = None,
        ignore: Columns | None = None,
        column_types: ColumnType | Mapping[Any, ColumnType] | None = None,
        level_orders: Mapping[Any, Iterable[object]] | None = None,
        gaps_as_level: bool = False,
        covariates: Columns | None = None,
        one_step: bool = False,
        sampling_weights: str | int | None = None,
        cluster: str | int | None = None,
        strata: str | int | None = None,
        prior: tuple[float, float] | Literal["fit"] = (1.0, 1.0),
        prior_loss: Loss = "loocv",
        inverse_temperature: float = 1.0,
        n_init: int | None = None,
        max_iter: int = 1000,
        tol: float = 1e-8,
        random_state: Seed = None,
        warm_start: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.max_components = max_components
        self.n_groups = n_groups
        self.min_share = min_share
        self.n_replicates = n_replicates
        self.method = method
        self.distributions = distributions
        self.covariance_type = covariance_type
        self.structure = structure
        self.guard = guard
        self.columns = columns
        self.ignore = ignore
        self.column_types = column_types
        self.level_orders = level_orders
        self.gaps_as_level = gaps_as_level
        self.covariates = covariates
        self.one_step = one_step
        self.sampling_weights = sampling_weights
        self.cluster = cluster
        self.strata = strata
        self.prior = prior
        self.prior_loss = prior_loss
        self.inverse_temperature = inverse_temperature
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.warm_start = warm_start
        self.n_threads = n_threads

    def fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Learn the mixture. `y` is ignored.

        `sample_weight` is one weight for each row, or the name of a column. A row of weight w counts as
        w rows, so rescaling the weights changes the number of components. A survey's weights go in the
        parameter `sampling_weights`.
        """
        options = _options.options_of(self)
        start = getattr(self, "_model", None) if self.warm_start else None
        needs_table = _options.has_covariates_or_design(self) or (
            start is not None and start.has_covariates_or_design()
        )
        if needs_table and (start is not None or _tables.is_dask(X)):
            raise ValueError("covariates and a survey's design need a table in memory, and warm_start=False")
        if _tables.is_dask(X):
            from fabmix import _dask

            table = _dask.in_whole_rows(X)
        else:
            table = _tables.as_table(X, min_rows=2)
        names = _columns.names_of(table) if start is None else self._match(table)
        weights = _tables.weights_name(names, sample_weight)
        plan = _options.roles_of(self, table, names, weights) if start is None else start
        if _tables.is_dask(table):
            model = _dask.fit(table, names, sample_weight, plan, options)
        elif isinstance(plan, _options.Roles):
            model = _core.fit(_tables.to_frame(table, names, plan, sample_weight), plan, options)
        else:
            # The warm start is the cluster's, with one partition.
            schema = _core.schema_of(plan)
            frame = _tables.to_frame(table, names, plan, sample_weight)
            rows = _core.Partition.pack(frame, schema, weights, 0)
            model = _core.fit_partitions(
                schema, options, plan, lambda question: [rows.answer(question, options.n_threads)]
            )
        if start is None:
            self._remember_input(names, are_own=_columns.own_names(table) is not None)
        self._adopt(model)
        _warnings.warn(model.cautions(), stacklevel=2)
        if not self.converged_ and options.tol > 0:
            message = f"the fit had not converged after {self.n_iter_} iterations; raise max_iter or tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Any:
        """`fit`, then `predict` on the same rows."""
        return self.fit(X, y, sample_weight).predict(X)

    def predict(self, X: TableLike) -> Any:
        """Each row's most probable component: an array, or a lazy collection for a Dask `X`.

        A frame's columns are found by name, in any order. A level that the model has not seen counts as
        a gap, with a warning.
        """
        return self._assign(X, "predict")

    def predict_proba(self, X: TableLike) -> Any:
        """The probability of each row being in each component. Lazy for a Dask `X`."""
        return self._assign(X, "predict_proba")

    def predict_group(self, X: TableLike) -> Any:
        """Each row's most probable group. Lazy for a Dask `X`."""
        return self._assign(X, "predict_group")

    def predict_group_proba(self, X: TableLike) -> Any:
        """The probability of each row being in each group. Lazy for a Dask `X`."""
        return self._assign(X, "predict_group_proba")

    def with_groups(self, n_groups: int) -> Self:
        """A copy with the same components in this many groups. Nothing is refitted."""
        check_is_fitted(self)
        other = copy.copy(self).set_params(n_groups=n_groups)
        other._adopt(self._model.with_groups(_options.count(n_groups, "n_groups")))
        return cast("Self", other)

    def score_samples(self, X: TableLike) -> Any:
        """Each row's log-likelihood, over the cells that it has. Lazy for a Dask `X`."""
        return self._assign(X, "score_samples")

    def outlier_proba(self, X: TableLike) -> Any:
        """Each row's probability of belonging to no component. Lazy for a Dask `X`."""
        return self._assign(X, "outlier_proba")

    def trait_scores(self, X: TableLike) -> Any:
        """Each row's expected trait, in standard deviations within its component. Lazy for a Dask `X`."""
        if self.trait_ is None:
            raise ValueError("this model has no trait, as FIC did not keep one; trait_ is None")
        return self._assign(X, "trait_scores")

    def score(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> float:
        """The mean log-likelihood per row. Higher is better."""
        log_likelihood, n_rows = self._total(X, sample_weight)
        return log_likelihood / n_rows

    def bic(self, X: TableLike, sample_weight: Weights = None) -> float:
        """The Bayesian information criterion of this model on `X`. Lower is better."""
        log_likelihood, n_rows = self._total(X, sample_weight)
        return -2 * log_likelihood + self.n_parameters_ * float(np.log(n_rows))

    def aic(self, X: TableLike, sample_weight: Weights = None) -> float:
        """Akaike's information criterion of this model on `X`. Lower is better."""
        return -2 * self._total(X, sample_weight)[0] + 2 * self.n_parameters_

    def sample(self, n_samples: int = 1, *, random_state: Seed = None) -> tuple[Any, NDArray[np.int64]]:
        """Draw rows, and say which component drew each. The seed is the estimator's unless one is given.

        After a fit to a frame the rows are a pandas DataFrame of the fitted columns. After a fit to an
        array they are an array of its width, with NaN in the columns that were not fitted.
        """
        check_is_fitted(self)
        seed = _options.seed_of(self.random_state if random_state is None else random_state)
        cells, components = self._model.sample(_options.count(n_samples, "n_samples"), seed)
        rows = _results.drawn_rows(self._model.columns(), cells)
        if hasattr(self, "feature_names_in_") or not hasattr(self, "n_features_in_"):
            return rows, components
        return rows.reindex(columns=_columns.default_names(self.n_features_in_)).to_numpy(), components

    @property
    def n_groups_(self) -> int:
        """The number of groups."""
        check_is_fitted(self)
        return self._model.n_groups()

    @property
    def groups_(self) -> pd.DataFrame:
        """A row for each group: its `components`, `weight`, `size`, the rows assigned to it, and its
        `stability` from 0 to 1. It is `stable` if that is at least 0.8. The errors are the weight's."""
        check_is_fitted(self)
        return _results.groups(self._model)

    @property
    def marks_(self) -> pd.DataFrame:
        """For each group, the columns that tell its rows from the rest, strongest first."""
        check_is_fitted(self)
        return _results.marks(self._model)

    @property
    def group_profiles_(self) -> pd.DataFrame:
        """`profiles_` for the rows of each group."""
        return _results.profiles(self.group_estimates_)

    @property
    def group_estimates_(self) -> pd.DataFrame:
        """`estimates_` for the rows of each group."""
        check_is_fitted(self)
        return _results.estimates(self._model, "group")

    @property
    def distributions_(self) -> dict[str, str]:
        """The distribution of each column that was fitted."""
        check_is_fitted(self)
        return dict(self._model.distributions())

    @property
    def trait_(self) -> pd.DataFrame | None:
        """What the trait within components is made of, or None without one. For each column that moves with
        it: a level's share or the mean at a `low` and a `high` trait, and a `loading` from -1 to 1."""
        check_is_fitted(self)
        lines = self._model.loadings()
        return (
            None
            if lines is None
            else pd.DataFrame(lines, columns=["column", "level", "low", "high", "loading"])
        )

    @property
    def n_outliers_(self) -> float:
        """The weight of the fitted rows that more likely than not belong to no component."""
        check_is_fitted(self)
        return self._model.n_outliers()

    @property
    def profiles_(self) -> pd.DataFrame:
        """A row for each component: the rate of each binary column, the mean of each Gaussian or count
        column, and the share of each categorical level, as `column=level`. A rate that is not of 1, true
        or yes names its level too."""
        return _results.profiles(self.estimates_)

    @property
    def estimates_(self) -> pd.DataFrame:
        """The profiles in long form. It adds which level a rate is of, whether an estimate is the
        component's `own`, a Gaussian column's `sd`, and the further parameters of the columns' distributions,
        such as an amount's `median`. Report `standard_error`, `ci_lower` and `ci_upper`: `lower` and
        `upper` are of a rate's Beta posterior, which takes the memberships as known."""
        check_is_fitted(self)
        return _results.estimates(self._model, "component")

    @property
    def covariates_(self) -> pd.DataFrame | None:
        """Each term's log-odds of a group against group 0, with its errors and its odds ratio. The intercept
        has no `column`. None without covariates, or after `with_groups` has made other groups."""
        check_is_fitted(self)
        return _inference.coefficients(self._model.covariates())

    @property
    def covariate_tests_(self) -> pd.DataFrame | None:
        """For each covariate, the Wald test that it says nothing about the groups."""
        check_is_fitted(self)
        return _inference.covariate_tests(self._model.covariates())

    def describe(
        self,
        X: TableLike,
        columns: Columns,
        *,
        sample_weight: Weights = None,
        by: Literal["group", "component", "pair"] = "group",
    ) -> pd.DataFrame:
        """The shares or means of outside `columns` of `X`, corrected for classification error (BCH).

        By "group", each line also has the Wald test that the groups are alike in its column. By "pair", the
        lines are the differences between two groups.
        """
        if by not in ("group", "component", "pair"):
            raise ValueError(f"by: give 'group', 'component' or 'pair', not {by!r}")
        frame, roles = self._with_roles(X, sample_weight, describe=columns)
        described = _core.describe(self._model, frame, roles, _options.threads_of(self))
        return _inference.outcome_pairs(described) if by == "pair" else _inference.outcomes(described, by)

    def classification(self, X: TableLike, *, sample_weight: Weights = None) -> pd.DataFrame:
        """For the rows of `X` that are assigned to each group, their mean probability of every group.
        `attrs` has `n_assigned`, `assignment_probabilities`, the `error_rate` and the `relative_entropy`."""
        frame, roles = self._with_roles(X, sample_weight)
        return _inference.classification(
            _core.classification(self._model, frame, roles, _options.threads_of(self))
        )

    def paper(
        self,
        X: TableLike,
        *,
        sample_weight: Weights = None,
        describe: Columns | None = None,
        bootstrap: int | None = None,
    ) -> Paper:
        """The tables, figures and methods paragraph of a paper, for the `X` that was fitted.

        `describe` lists outcomes, and `bootstrap` adds that test to the enumeration, which takes a fit for
        each count.
        """
        frame, roles = self._with_roles(X, sample_weight, describe=describe)
        replicates = _options.optional_count(bootstrap, "bootstrap")
        return Paper(dict(_core.paper(self._model, frame, roles, self._options_to_compare(), replicates)))

    def summary(self) -> dict[str, Any]:
        """The model's figures, as `fabmix fit --json` gives them, with covariances and losses."""
        check_is_fitted(self)
        summary: dict[str, Any] = json.loads(self._model.summary(_options.threads_of(self)))
        return summary | {"notes": list(self.notes_)}

    def report(
        self,
        X: TableLike,
        *,
        sample_weight: Weights = None,
        truth: Truth = None,
        describe: Columns | None = None,
        compare: bool = False,
    ) -> Report:
        """A page that explains the model on the rows of `X`. It shows in a notebook, and can be saved.

        `truth` is a column or an array of known labels, and `describe` lists outside variables to summarise
        for each group. `compare` adds FIC and BIC for every count, which takes a fit for each.
        """
        frame, roles = self._with_roles(X, sample_weight, truth, describe)
        return Report(self._model.report(frame, roles, self._options_to_compare(), compare, repr(self)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that the command line reads. Unlike a pickle, it is safe to share."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model file from `save` or `fabmix fit --model`. The parameters are the defaults."""
        estimator = cls()
        estimator._adopt(_core.Model.load(path))
        names = list(estimator.column_types_)
        # The width of an array is lost if its last columns were set aside.
        if not all(map(_columns.is_default, names)):
            estimator._remember_input(names, are_own=True)
        return estimator

    def __sklearn_tags__(self) -> Any:
        # The tag `sparse` stays off, as it promises sparse matrices of any values.
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _with_roles(
        self, X: TableLike, sample_weight: Weights, truth: Truth = None, describe: Columns | None = None
    ) -> tuple[_core.Frame, _options.Roles]:
        check_is_fitted(self)
        table = _tables.as_table(X, min_rows=2)
        names = self._match(table)
        weights, labels = _tables.weights_name(names, sample_weight), _tables.truth_name(names, truth)
        roles = _options.roles_of(self, table, names, weights, truth=labels, describe=describe)
        return _tables.to_frame(table, names, roles, sample_weight, truth), roles

    def _options_to_compare(self) -> _options.Options:
        return _options.options_of(self)._replace(n_components=None, n_groups=None)

    def _adopt(self, model: _core.Model) -> None:
        self._model = model
        self.column_types_ = {name: kind for name, kind, _ in model.columns()}
        for name, value in model.attributes().items():
            setattr(self, name, value)

    def _remember_input(self, names: list[str], *, are_own: bool) -> None:
        self.n_features_in_ = len(names)
        if are_own:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _match(self, table: TableLike) -> list[str]:
        """What the model calls the columns of a new table."""
        if hasattr(self, "feature_names_in_"):
            return _columns.match_named(table, list(self.feature_names_in_))
        return _columns.match_unnamed(table, self.column_types_, getattr(self, "n_features_in_", None))

    def _assign(self, X: TableLike, method: str) -> Any:
        check_is_fitted(self)
        if not _tables.is_dask(X):
            table = _tables.as_table(X)
            return _assign(self._model, method, self._match(table), _options.threads_of(self), table)
        from fabmix import _dask

        X = _dask.in_whole_rows(X)
        return _dask.map_rows(X, partial(_assign, self._model, method, self._match(X), 1), method)

    def _total(self, X: TableLike, weights: Weights) -> tuple[float, float]:
        """The log-likelihood of all rows, and their weight."""
        if isinstance(weights, str):
            if weights not in getattr(X, "columns", ()):
                raise ValueError(f"sample_weight: X has no column `{weights}`")
            weights = X[weights]
        if _tables.is_dask(X):
            from fabmix import _dask

            parts = _dask.compute_each(_weigh, self.score_samples(X), weights)
        else:
            parts = [_weigh(self.score_samples(X), weights)]
        log_likelihood, n_rows = np.sum(parts, axis=0).tolist()
        if n_rows == 0:
            raise ValueError("there is nothing to score: X has no rows, or every weight is zero")
        return log_likelihood, n_rows


def _assign(model: _core.Model, method: str, names: list[str], threads: int | None, X: _tables.Table) -> Any:
    result, notes = getattr(model, method)(_tables.to_frame(_tables.as_table(X), names, model), threads)
    _warnings.warn(notes, stacklevel=4)
    return result


def _weigh(scores: ArrayLike, weights: ArrayLike | None) -> tuple[float, float]:
    scores = np.asarray(scores)
    weights = _tables.as_weights(1 if weights is None else weights, len(scores))
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold numbers from 0 up")
    return float(scores @ weights), float(weights.sum())
