"""Advice names Python's parameters, and can be pasted into a call."""

import re

import numpy as np
import pandas as pd
import pytest

import fabmix
from fabmix import FABMixture


def test_the_guard_is_called_guard(datasets):
    fits = fabmix.compare(pd.read_csv(datasets / "zoo.csv"), ignore=["type", "legs"], max_components=7)
    assert any("guard=False trusts it anyway" in note for note in fits.attrs["notes"])


@pytest.mark.parametrize("name", ["calls", "driver's calls", "a=b", "calls --tol 0", "a\\b"])
def test_advice_on_a_column_can_be_pasted(people, name):
    people[name] = np.arange(len(people)) * 7 % 15
    (note,) = FABMixture(1, distributions="plain").fit(people).notes_
    advice = re.search(r"pass (column_types=.*)\.$", note)[1]
    assert f"`{name}`" in note
    assert eval(f"FABMixture(1, {advice})").fit(people).column_types_[name] == "count"


def test_the_report_names_no_flag(people):
    model = FABMixture(max_components=2).fit(people)
    for compare in (False, True):
        body = model.report(people, compare=compare).html.split("</style>")[1]
        assert "raise max_components" in body
        assert not re.search(r"[ >]--[a-z]", body)
