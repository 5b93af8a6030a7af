//! What a reader should know about a table or a fit.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Message;

/// Something that was assumed, left out or not achieved, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    kind: NoteKind,
    message: Message,
}

/// What a [`Note`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NoteKind {
    /// Which lines were taken for titles, names or units, or how columns were named.
    Header,
    /// Which decimal mark was assumed.
    DecimalMark,
    /// Empty rows were skipped, or rows have no fitted value.
    EmptyRows,
    /// The last row is, or may be, a row of totals.
    Totals,
    /// Columns are left out of the fit.
    SetAside,
    /// How a column's cells became levels or gaps.
    Levels,
    /// A fitted column may hold weights, known labels or identifiers.
    ColumnRole,
    /// Columns may be of another type than was guessed.
    ColumnType,
    /// More notes on single columns were left out.
    Abridged,
    /// New rows have levels or items that the model has not seen.
    Unseen,
    /// The weights add up to far fewer than the rows.
    LightWeights,
    /// No prior could be fitted.
    Prior,
    /// The answer is the most components that were tried.
    ReachedLimit,
    /// The iterations ran out, or convergence was not tested.
    NotConverged,
    /// A covariance turned singular.
    Singular,
    /// FIC is undefined, or exact evidence refutes it.
    InvalidFic,
    /// A comparison found a better fit than the search did.
    MissedOptimum,
    /// Some rows belong to no component.
    Outliers,
    /// The note comes from a model file, which keeps a note's words and not its kind.
    Saved,
    /// Some groups do not replicate on halves of the rows.
    Unstable,
    /// Numbers such as 99 or -9 are read as gaps, or may stand for them.
    MissingCodes,
    /// Stray quotation marks may have joined rows.
    Quotes,
    /// Rows lack covariates, or their coefficients or errors fall short.
    Covariates,
    /// The weights may be a survey's, or its design has a flaw.
    Survey,
    /// Other parameters would fit just as well.
    NotIdentified,
    /// New rows no longer look like the fitted ones.
    Drift,
    /// In a refit, a group has lost its rows, or the rows call for another.
    Refit,
    /// What the rows and columns of a file were taken for, or may be instead.
    Layout,
    /// A test or an interval that was asked for cannot be given.
    Withheld,
    /// Which rows were selected.
    Selection,
    /// A known sample is small, lacks a group, or cannot be compared in some way.
    Samples,
    /// What the waves of a measure were taken for.
    Waves,
}

impl Note {
    pub(crate) fn new(kind: NoteKind, message: Message) -> Self {
        Self { kind, message }
    }

    /// The same note, with another number wherever it says `group 2`. It goes by the words, since a model file keeps
    /// nothing else.
    pub(crate) fn renumbered(&self, number: impl Fn(usize) -> usize) -> Self {
        let renumber = |text: &str| {
            let (mut last, mut is_quoted) = ("", false);
            let words = text.split(' ').map(|word| {
                let (digits, rest) = word.split_at(word.bytes().take_while(u8::is_ascii_digit).count());
                let group = digits.parse().ok().filter(|_| !is_quoted && last.eq_ignore_ascii_case("group"));
                // What stands between backticks comes from the user's table.
                (last, is_quoted) = (word, is_quoted ^ (word.matches('`').count() % 2 == 1));
                group.map_or_else(|| word.to_owned(), |group| format!("{}{rest}", number(group)))
            });
            Vec::from_iter(words).join(" ")
        };
        Self { kind: self.kind, message: self.message.with_texts(renumber) }
    }

    /// What it is about.
    pub fn kind(&self) -> NoteKind {
        self.kind
    }

    /// What it says.
    pub fn message(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_numbers_of_groups_change() {
        let note =
            note!(Refit, "Group 0 has 3 rows where `age group 4` is 2, most now in group 9; fit afresh");
        let expected = "Group 1 has 3 rows where `age group 4` is 2, most now in group 10; fit afresh";
        assert_eq!(note.renumbered(|group| group + 1).to_string(), expected);
    }
}
