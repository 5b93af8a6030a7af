"""Mixture models that choose their own number of groups.

`FABMixture` is a scikit-learn estimator for tables of binary, categorical, count and real columns.
`FABClustering` is the same as a clusterer, whose labels are groups of components.
`compare` sets FIC beside BIC and its kin, and `plot_criteria` draws them.
`beta_bernoulli` and `fit_prior` work on plain counts.
"""

from fabmix._changes import Changes
from fabmix._clustering import FABClustering
from fabmix._compare import compare
from fabmix._core import __version__
from fabmix._losses import beta_bernoulli, fit_prior
from fabmix._mixture import FABMixture
from fabmix._plots import plot_criteria
from fabmix._report import Paper, Report
from fabmix._warnings import FabmixWarning

__all__ = [
    "Changes",
    "FABClustering",
    "FABMixture",
    "FabmixWarning",
    "Paper",
    "Report",
    "__version__",
    "beta_bernoulli",
    "compare",
    "fit_prior",
    "plot_criteria",
]
