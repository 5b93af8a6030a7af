"""Writes survey.csv, and in values.json what StepMix 3.0, R's survey 4.4 and plain differences make of it.

It needs numpy, pandas, stepmix and statsmodels, and R with survey and jsonlite.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit
from statsmodels.tools.numdiff import approx_fprime, approx_hess
from stepmix.stepmix import StepMix

HERE = Path(__file__).parent
SURVEY = """library(survey)
options(survey.lonely.psu = "adjust")
rows <- read.csv("stdin", na.strings = "")
designs <- list(
  weights = svydesign(~1, weights = ~w, data = rows),
  strata = svydesign(~1, strata = ~stratum, weights = ~w, data = rows),
  both = svydesign(~psu, strata = ~stratum, weights = ~w, data = rows, nest = TRUE))
columns <- c(q0 = ~q0, visits = ~visits, income = ~income, region = ~region)
of <- function(design) lapply(columns, function(column) {
  found <- svymean(column, design, na.rm = TRUE)
  interval <- confint(found, df = degf(design))
  list(value = I(unname(coef(found))), error = I(unname(SE(found))), interval = interval)
})
cat(jsonlite::toJSON(lapply(designs, of), digits = NA))"""


def draw(n_rows=900):
    random = np.random.default_rng(16)
    psu = random.integers(24, size=n_rows)
    z = random.normal(size=n_rows) + 0.4 * random.normal(size=24)[psu]
    region = random.choice(["east", "north", "west"], n_rows)
    logits = np.stack([0 * z, -0.5 + 0.6 * z + 0.7 * (region == "west"), -0.9 - 0.5 * z], axis=1)
    classes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    rates = np.array([[0.85] * 6, [0.8] * 3 + [0.2] * 3, [0.15] * 6])
    table = pd.DataFrame((random.random((n_rows, 6)) < rates[classes]).astype(int)).add_prefix("q")
    return table.assign(
        z=(40 + 10 * z).round(2),
        region=region,
        y=(classes + random.normal(size=n_rows)).round(3),
        visits=random.poisson(2 + 2 * classes),
        income=np.where(
            random.random(n_rows) < 0.1, np.nan, random.normal(50 + 5 * z + 15 * classes, 9).round(2)
        ),
        w=np.exp(random.normal(7, 0.5, n_rows)).round(),
        stratum=np.where(psu == 23, 6, psu // 4),
        psu=psu % 4,
    )


def stepmix(table):
    items, terms = (
        table.filter(like="q"),
        pd.get_dummies(table[["z", "region"]], drop_first=True, dtype=float),
    )
    terms["z"] = (terms["z"] - 40) / 10
    options = {"measurement": "binary", "n_init": 5, "abs_tol": 1e-14, "max_iter": 20000, "random_state": 0}
    newton = {"method": "newton-raphson", "lr": 1, "max_iter": 1, "intercept": True}
    two_step = StepMix(
        3, n_steps=2, structural="covariate", structural_params=newton, progress_bar=0, **options
    )
    bch = StepMix(3, n_steps=3, correction="BCH", structural="gaussian_unit", progress_bar=0, **options)
    bch = bch.fit(items, table[["y"]]).get_parameters()
    two_step = two_step.fit(items, terms).get_parameters()
    order = np.argsort(-bch["weights"])
    same = [
        np.abs(two_step["measurement"]["pis"] - row).sum(axis=1).argmin() for row in bch["measurement"]["pis"]
    ]
    beta = two_step["structural"]["beta"][same][order]
    beta = beta[1:] - beta[0]
    beta[:, 0], beta[:, 1] = beta[:, 0] - 4 * beta[:, 1], beta[:, 1] / 10
    return {"two_step": beta.ravel().tolist(), "bch": bch["structural"]["means"][order, 0].tolist()}


def cheating(has_slope):
    """The errors of the small class's LIEEXAM rate or of the slope, three ways."""
    table = pd.read_csv(HERE.parents[2] / "datasets/cheating.csv")
    table = table.dropna() if has_slope else table.fillna(0)
    yes = table.iloc[:, :4].to_numpy() == 2

    def by_row(values):
        small = expit(values[8] + (values[9] * table["GPA"].to_numpy() if has_slope else 0))
        densities = [
            np.where(yes, rates, 1 - rates).prod(axis=1) for rates in expit(values[:8]).reshape(2, 4)
        ]
        return np.log((1 - small) * densities[0] + small * densities[1])

    start = [-4, -3, -3, -1.5, 0.3, 0.3, -1, -0.5, -1.5, 0][: 9 + has_slope]
    best = minimize(lambda values: -by_row(values).sum(), start, jac="3-point", tol=1e-9).x
    scores = approx_fprime(best, by_row, centered=True)
    products, inverse = (
        scores.T @ scores,
        np.linalg.inv(-approx_hess(best, lambda values: by_row(values).sum())),
    )
    place, scale = (9, 1) if has_slope else (4, expit(best[4]) * expit(-best[4]))
    ways = {
        "outer_product": np.linalg.inv(products),
        "hessian": inverse,
        "sandwich": inverse @ products @ inverse,
    }
    return {name: scale * matrix[place, place] ** 0.5 for name, matrix in ways.items()}


table = draw()
table.to_csv(HERE / "survey.csv", index=False)
in_r = subprocess.run(
    ["Rscript", "-e", SURVEY], input=table.to_csv(index=False), text=True, capture_output=True, check=True
)
values = {
    "stepmix": stepmix(table),
    "survey": json.loads(in_r.stdout),
    "rate": cheating(False),
    "slope": cheating(True),
}
(HERE / "values.json").write_text(json.dumps(values) + "\n")
