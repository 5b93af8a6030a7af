//! Declaring a sheet's columns, each by its name, its type and its value in a row.

use super::{Entry, Field, FieldType, Measured, Notation, Sheet, Term};
use crate::{By, Model, WaldTest};

/// A sheet whose columns are being declared. Each method adds one, and `None` is a missing entry.
pub struct SheetBuilder<'a, T> {
    rows: &'a [T],
    fields: Vec<Field>,
}

impl Sheet {
    /// Starts a sheet that has a row for each of these values.
    pub fn of<T>(rows: &[T]) -> SheetBuilder<'_, T> {
        SheetBuilder { rows, fields: Vec::new() }
    }
}

impl<'a, T> SheetBuilder<'a, T> {
    /// Adds a column of any type.
    pub fn add(&mut self, name: &str, of: FieldType, entry: impl Fn(&'a T) -> Option<Entry>) -> &mut Field {
        let entries = self.rows.iter().map(|row| entry(row).unwrap_or(Entry::Missing));
        let last = self.fields.len();
        self.fields.push(Field::new(name.to_owned(), of, entries.collect()));
        &mut self.fields[last]
    }

    /// Adds real numbers.
    pub fn number<V: Into<Option<f64>>>(&mut self, name: &str, value: impl Fn(&'a T) -> V) -> &mut Field {
        self.add(name, FieldType::Number, |row| value(row).into().map(Entry::Number))
    }

    /// Adds counts.
    pub fn whole<V: Into<Option<usize>>>(&mut self, name: &str, value: impl Fn(&'a T) -> V) -> &mut Field {
        self.add(name, FieldType::Whole, |row| Some(Entry::Whole(value(row).into()? as i64)))
    }

    /// Adds the numbers of rows, components or groups.
    pub fn index<V: Into<Option<usize>>>(&mut self, name: &str, value: impl Fn(&'a T) -> V) -> &mut Field {
        self.add(name, FieldType::Index, |row| Some(Entry::Whole(value(row).into()? as i64)))
    }

    /// Adds yes or no.
    pub fn flag<V: Into<Option<bool>>>(&mut self, name: &str, value: impl Fn(&'a T) -> V) -> &mut Field {
        self.add(name, FieldType::Flag, |row| value(row).into().map(Entry::Flag))
    }

    /// Adds text.
    pub fn text<V: ToString>(&mut self, name: &str, value: impl Fn(&'a T) -> Option<V>) -> &mut Field {
        self.add(name, FieldType::Text, |row| Some(Entry::Text(value(row)?.to_string())))
    }

    /// Adds intervals.
    pub fn interval(&mut self, name: &str, value: impl Fn(&'a T) -> Option<(f64, f64)>) -> &mut Field {
        self.add(name, FieldType::Interval, |row| value(row).map(|(low, high)| Entry::Interval(low, high)))
    }

    /// Adds values with their errors.
    pub(super) fn measured(&mut self, name: &str, value: impl Fn(&'a T) -> Option<Measured>) -> &mut Field {
        self.add(name, FieldType::Measured, |row| Some(Entry::Measured(value(row)?.into())))
    }

    /// Adds groups of a model, by their names if they have any and otherwise by their numbers.
    pub fn group<V: Into<Option<usize>>>(&mut self, name: &str, model: &Model, group: impl Fn(&'a T) -> V) {
        if model.has_names() {
            let names = model.group_names();
            self.text(name, |row| Some(&names[group(row).into()?])).shown(Notation::Name);
        } else {
            self.index(name, |row| Some(model.number(group(row).into()?)));
        }
    }

    /// Adds the column `group` or `component`.
    pub(super) fn class(&mut self, model: &Model, by: By, class: impl Fn(&'a T) -> usize) {
        match by {
            By::Group => self.group("group", model, class),
            By::Component => _ = self.index("component", |row| model.number(class(row))),
        }
    }

    /// Adds a test's statistic, its degrees of freedom and its p-value, under these names.
    pub(super) fn test(&mut self, names: [&str; 3], test: impl Fn(&'a T) -> Option<WaldTest>) {
        self.number(names[0], |row| Some(test(row)?.statistic));
        self.whole(names[1], |row| Some(test(row)?.degrees_of_freedom));
        self.number(names[2], |row| Some(test(row)?.p_value));
    }

    /// Adds what each row is about, in a column without a heading.
    pub(super) fn term(&mut self, term: impl Fn(&'a T) -> Term) {
        self.add("", FieldType::Term, |row| Some(Entry::Term(term(row).into())));
    }

    /// Adds `Wald p` to a sheet that starts with its terms. A test is of all the levels of a column, so only the first
    /// of those shows it.
    pub(super) fn p_value_by_column(&mut self, test: impl Fn(&'a T) -> Option<WaldTest>) {
        let is_repeat =
            |pair: &[Entry]| matches!(pair, [Entry::Term(a), Entry::Term(b)] if a.column == b.column);
        let repeats = Vec::from_iter(self.fields[0].entries.windows(2).map(is_repeat));
        let field = self.text("Wald p", |row| Some(Notation::PValue.number(test(row)?.p_value)));
        let later = field.entries.iter_mut().skip(1).zip(repeats).filter(|&(_, is_repeat)| is_repeat);
        later.for_each(|(entry, _)| *entry = Entry::Text(String::new()));
    }

    /// Adds a column for each of a model's groups. `add` declares it, given its name and group.
    /// The name's prefix keeps it from meeting another heading, or being run as a formula.
    pub(super) fn each_group(
        &mut self,
        model: &Model,
        add: impl for<'b> Fn(&'b mut Self, &str, usize) -> &'b mut Field,
    ) {
        for (group, name) in model.group_names().iter().enumerate() {
            add(self, &format!("group_{name}"), group).group = Some(group);
        }
    }

    /// The sheet.
    pub fn finish(self) -> Sheet {
        Sheet { fields: self.fields }
    }
}
