//! Results as sheets: tables of named, typed columns.
//!
//! Each result declares its columns once, and each format has one writer that takes any sheet: [`CsvWriter`],
//! [`Sheet::to_json`], and those of the terminal, the report and Python.
//!
//! ```
//! use fabmix::sheet::Digits;
//! use fabmix::{Frame, Learner, Roles, Table};
//!
//! let table = Table::new(&Frame::read("datasets/values.csv")?, &Roles::new())?;
//! let sheet = Learner::new().max_components(2).compare(&table)?.sheet();
//! let csv = sheet.select(&["n_components", "n_parameters"]).to_csv(Digits::Plain);
//! assert_eq!(csv, "n_components,n_parameters\n1,4\n2,9\n");
//! # Ok::<(), fabmix::Error>(())
//! ```

mod adjusted;
mod beta;
mod builder;
mod changes;
mod classes;
mod counts;
mod covariates;
mod csv;
mod curves;
mod entry;
mod forms;
mod outcomes;
mod profiles;
mod rows;
mod samples;
mod summary;

pub use adjusted::{
    adjusted_by_group, adjusted_outcomes, adjusted_pairs, outcome_coefficients, regression_by_group,
};
pub use beta::rates;
pub use builder::SheetBuilder;
pub use changes::{changes, drift, shifts};
pub use classes::{classes, loadings, marks};
pub use covariates::{coefficients, covariate_tests, odds_ratios};
pub use curves::{curve_coefficients, curve_points, curves_by_group};
use entry::Quantity;
pub(crate) use entry::percent;
pub use entry::{Entry, FieldType, Measured, Notation, Term};
pub use outcomes::{classification, outcome_pairs, outcomes, outcomes_by_group};
pub use profiles::{estimates, profiles};
pub use rows::RowSheets;
pub use samples::{
    differences, differing_items, invariance, readable_invariance, sample_shares, shares_by_sample,
};
use serde_json::Value;

pub use self::csv::{CsvWriter, Digits};
#[cfg(feature = "report")]
pub(crate) use self::{
    adjusted::{adjusted_in_paper, regressions_in_paper},
    classes::readable_classes,
    covariates::coefficients_in_paper,
    outcomes::outcomes_in_paper,
    profiles::profiles_in_paper,
    samples::differing_in_paper,
};
// These serve the screen and the report, and are not part of the stable interface.
#[doc(hidden)]
pub use self::{
    classes::{classes_on_screen, leads_with_gains},
    entry::figure,
    profiles::is_implied,
};

/// Columns of one length.
///
/// The methods that take names panic if the sheet has no such column, as indexing does.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Sheet {
    fields: Vec<Field>,
}

/// One column of a [`Sheet`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Field {
    /// The column's key or heading.
    pub name: String,
    /// The type of every entry that is not missing.
    pub field_type: FieldType,
    /// One entry for each row.
    pub entries: Vec<Entry>,
    /// How people are shown the entries.
    pub notation: Notation,
    /// The group that the column is about, in a sheet that has the groups side by side.
    pub group: Option<usize>,
    /// A sign, and the rows that it draws a reader's eye to.
    pub highlight: Option<(char, Vec<usize>)>,
}

impl Field {
    fn new(name: String, field_type: FieldType, entries: Vec<Entry>) -> Self {
        Self { name, field_type, entries, notation: Notation::Plain, group: None, highlight: None }
    }

    /// Sets [`Self::notation`].
    pub fn shown(&mut self, notation: Notation) -> &mut Self {
        self.notation = notation;
        self
    }

    fn highlight(&mut self, sign: char, rows: impl IntoIterator<Item = usize>) {
        self.highlight = Some((sign, rows.into_iter().collect()));
    }

    /// The sign that one row has, if it is highlighted.
    pub fn sign(&self, row: usize) -> Option<char> {
        self.highlight.as_ref().filter(|(_, rows)| rows.contains(&row)).map(|(sign, _)| *sign)
    }

    /// A column for each number in an interval or a measured value. Any other column stays as it is.
    fn flat(self) -> Vec<Self> {
        let suffixes: &[&str] = match self.field_type {
            FieldType::Interval => &["_lower", "_upper"],
            FieldType::Measured => &["", "_se", "_lower", "_upper"],
            _ => return vec![self],
        };
        let part = |(at, suffix): (usize, &&str)| {
            let entries =
                self.entries.iter().map(|entry| entry.part(at).map_or(Entry::Missing, Entry::Number));
            Self::new(format!("{}{suffix}", self.name), FieldType::Number, entries.collect())
        };
        suffixes.iter().enumerate().map(part).collect()
    }
}

impl Sheet {
    /// The columns.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The column with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.fields.first().map_or(0, |field| field.entries.len())
    }

    fn position(&self, name: &str) -> usize {
        let position = self.fields.iter().position(|field| field.name == name);
        position.unwrap_or_else(|| panic!("the sheet has no column `{name}`"))
    }

    /// Only these columns, in this order.
    pub fn select(&self, names: &[&str]) -> Self {
        Self { fields: names.iter().map(|name| self.fields[self.position(name)].clone()).collect() }
    }

    /// Only the columns that these pairs name first, under the names that come second.
    pub fn select_as(&self, names: &[(&str, &str)]) -> Self {
        self.select(&Vec::from_iter(names.iter().map(|(name, _)| *name))).rename(names)
    }

    /// All the columns, with those that these pairs name first under the names that come second.
    pub fn rename(mut self, names: &[(&str, &str)]) -> Self {
        for (old, new) in names {
            let position = self.position(old);
            self.fields[position].name = (*new).to_owned();
        }
        self
    }

    /// All the columns, with these at the front.
    pub fn starting_with(mut self, names: &[&str]) -> Self {
        for (place, name) in names.iter().enumerate() {
            let position = self.position(name);
            self.fields[place..=position].rotate_right(1);
        }
        self
    }

    /// All the columns but these.
    pub fn without(mut self, names: &[&str]) -> Self {
        self.fields.retain(|field| !names.contains(&field.name.as_str()));
        self
    }

    /// Only the columns in which some row has a value.
    pub fn without_empty(mut self) -> Self {
        self.fields.retain(|field| field.entries.iter().any(|entry| !matches!(entry, Entry::Missing)));
        self
    }

    /// These columns, and then those of another sheet with as many rows.
    pub fn beside(mut self, other: Self) -> Self {
        self.fields.extend(other.fields);
        self
    }

    /// The same figures with one number in an entry, for formats that have no nesting. An interval `x` becomes
    /// `x_lower` and `x_upper`, and a measured value has `x` and `x_se` before those.
    pub fn flat(self) -> Self {
        Self { fields: self.fields.into_iter().flat_map(Field::flat).collect() }
    }

    /// An object for each row. A number that is not finite is null.
    pub fn to_json(&self) -> Vec<Value> {
        let object = |row: usize| {
            self.fields.iter().map(|field| (&field.name, serde_json::json!(field.entries[row]))).collect()
        };
        (0..self.n_rows()).map(object).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sheet() -> Sheet {
        let rows = [("=1+1", Some((0.25, 2.0))), ("a, b", None)];
        let mut sheet = Sheet::of(&rows);
        sheet.text("name", |row| Some(row.0));
        sheet.interval("ci", |row| row.1);
        sheet.flag("is_known", |row| row.1.is_some());
        sheet.finish()
    }

    #[test]
    fn json_nests_an_interval_and_keeps_text_as_it_is() {
        let rows = sheet().starting_with(&["ci"]).without(&["is_known"]).to_json();
        assert_eq!(json!(rows).to_string(), r#"[{"ci":[0.25,2.0],"name":"=1+1"},{"ci":null,"name":"a, b"}]"#);
    }

    #[test]
    fn csv_splits_an_interval_and_disarms_a_formula() {
        let styles = [
            (Digits::Plain, "0.25,2,1"),
            (Digits::Float, "0.25,2.0,true"),
            (Digits::Rounded, "0.2500,2,true"),
        ];
        for (digits, figures) in styles {
            let start = format!("name,ci_lower,ci_upper,is_known\n'=1+1,{figures}\n\"a, b\",,,");
            assert!(sheet().to_csv(digits).starts_with(&start), "{}", sheet().to_csv(digits));
        }
    }
}
