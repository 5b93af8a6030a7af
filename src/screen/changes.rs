//! What a refit changed.

use std::io::{self, Write};

use super::{
    Screen,
    words::{self, shortlist},
};
use crate::{
    Changes, Model, Shift,
    sheet::{self, Notation::Percent},
};

/// A column is named if it moved this many standard deviations.
const LEAST_DISTANCE: f64 = 0.1;
const MOST_NAMED: usize = 3;

impl Screen {
    /// How the groups and their rows have moved.
    pub fn write_changes(&self, out: &mut impl Write, model: &Model, changes: &Changes) -> io::Result<()> {
        let (n_changed, n_rows) = (changes.n_changed, model.total_weight());
        let share = if n_changed > 0.0 {
            format!(" ({})", Percent.number(n_changed / n_rows))
        } else {
            String::new()
        };
        writeln!(out, "\nSince the old model: {n_changed:.0} of {n_rows:.0} rows changed group{share}")?;
        let headings =
            [("weight_before", "was"), ("weight", "is"), ("n_left", "left"), ("n_joined", "joined")];
        let sheet = sheet::changes(model, changes).rename(&headings);
        self.write_with_remarks(out, &sheet, "what moved most", |group, room| {
            let moved = changes.groups[group].moved.iter().take(MOST_NAMED);
            let far = Vec::from_iter(
                moved
                    .filter(|shift| shift.distance >= LEAST_DISTANCE)
                    .map(|shift| self.shift_in_words(shift)),
            );
            vec![if far.is_empty() { "-".to_owned() } else { shortlist(far, room) }]
        })?;
        match &changes.another_group {
            Some(found) => writeln!(
                out,
                "  The rows call for another group: a fresh search finds {}, and sets apart {}, now mostly in {}.",
                found.n_groups,
                Percent.number(found.share),
                self.group_titles(model)[found.now_in]
            ),
            None if changes.is_searched => writeln!(out, "  The rows call for no other group."),
            None => Ok(()),
        }
    }

    fn shift_in_words(&self, Shift { column, level, before, after, .. }: &Shift) -> String {
        let of_level = level.as_ref().map(|level| format!("={}", self.name(level))).unwrap_or_default();
        format!("{}{of_level} {}", self.name(column), words::movement(*before, *after, level.is_some()))
    }
}
