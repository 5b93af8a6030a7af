"""Writes small tables. Run in this folder, with pandas, pyarrow, pyreadstat, openpyxl and XlsxWriter."""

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
with pd.ExcelWriter("survey.xlsx", engine="openpyxl") as workbook:
    named = gapped.replace(labels["variable_value_labels"])
    named.to_excel(workbook, sheet_name="Answers", index=False, startrow=2, startcol=1)
    workbook.sheets["Answers"]["B1"] = "Survey of 2024"
    pd.DataFrame({"wave": [1, 2]}).to_excel(workbook, sheet_name="Waves", index=False)

odd = {
    "band": ["18-24", "25-44", "65+", "-"],
    "money": ["$10,000", "5%", "1/2", "2024-01-31"],
    "gap": ["NA", "None", "?", "Inf"],
    "gene": ["aa", "Aa", "AA", "0110"],
    "shifted": ["0", "1", "2", "03"],
    "twice": ["other", "one", "other", "2"],
    "pair": ["small", "big", "small", "big"],
}
codes = pd.DataFrame({name: [1.0, 2, 3, 4] * 3 for name in odd}).assign(pair=[1.0, 2] * 6)
value_labels = {name: dict(zip(codes[name], names * 3, strict=True)) for name, names in odd.items()}
pyreadstat.write_dta(codes, "labels.dta", variable_value_labels=value_labels, version=12)
value_labels["text"] = {"10": "ten", "2": "two", "99": "refused", "NA": "America"}
codes["text"] = ["2", "10", "NA", "99"] * 3
pyreadstat.write_sav(codes, "labels.zsav", variable_value_labels=value_labels, compress=True)
del odd["twice"]
categories = {
    name: pd.Categorical(names * 3, list(dict.fromkeys(names)), True) for name, names in odd.items()
}
categories["region"] = pd.Categorical(["NA", "EU", "NA", None] * 3)
pd.DataFrame(categories).to_parquet("labels.parquet", index=False)

plain = gapped[["age", "town"]].astype({"age": float})
plain.to_stata("big-endian.dta", write_index=False, byteorder=">", version=118, convert_strl=["town"])
pyreadstat.write_sav(plain, "plain.sav")
digits = pd.DataFrame({"v": [str(number) for number in range(200)] + [""]})
pyreadstat.write_sav(digits, "digits.zsav", missing_ranges={"v": [" ", "99"]}, compress=True)
with pd.ExcelWriter("sheets.xlsx", engine="xlsxwriter") as workbook:
    sheet = workbook.book.add_worksheet("Errors")
    sheet.write_column("A1", ["v", 1.5, 0, 2.5])
    for row, error in enumerate(["#REF!", "#DIV/0!", "#NAME?"], 4):
        sheet.write_formula(row, 0, "=B1", value=error)
    sheet.write_formula("A8", "=B1", value=0)
    workbook.book.add_worksheet("Unsaved").write_column("A1", ["v", 1.5, 0, "=A2+1"])
    sheet = workbook.book.add_worksheet("Grid")
    sheet.merge_range("A1:A2", "Respondent")
    sheet.merge_range("B1:C1", "What matters?")
    sheet.write_row("B2", ["Price", "Speed"])
    for row in range(2, 8):
        sheet.write_row(row, 0, [100 + row, row % 2, row % 3])
