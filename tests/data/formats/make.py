"""Writes one small survey in each format. Run in this folder, with pandas, pyreadstat and openpyxl."""

import datetime

import pandas as pd
import pyreadstat

survey = pd.DataFrame(
    {
        "trust": [1, 2, 3, 9, 3, 1],
        "age": [21.5, 34, 999, 58, 47, 63],
        "town": ["Zürich", "Bern", "", "Bern", "Genf", "Bern"],
        "seen": [datetime.date(2024, 1, day) for day in range(1, 7)],
    }
)
labels = {
    "column_labels": {"trust": "Trust in <others>"},
    "variable_value_labels": {"trust": {1: "slight", 2: "middling", 3: "firm", 9: "refused"}},
}
gapped = survey.replace({"trust": {9: None}, "age": {999: None}})
missing = {"trust": [9], "age": [{"lo": 997, "hi": 999}]}
pyreadstat.write_sav(survey, "survey.sav", missing_ranges=missing, row_compress=True, **labels)
tagged = gapped.assign(trust=[1, 2, 3, "a", 3, 1], age=gapped["age"].astype(float))
pyreadstat.write_dta(tagged, "survey.dta", missing_user_values={"trust": ["a"]}, **labels)
with pd.ExcelWriter("survey.xlsx") as workbook:
    named = gapped.replace(labels["variable_value_labels"])
    named.to_excel(workbook, sheet_name="Answers", index=False, startrow=2, startcol=1)
    workbook.sheets["Answers"]["B1"] = "Survey of 2024"
    pd.DataFrame({"wave": [1, 2]}).to_excel(workbook, sheet_name="Waves", index=False)
