//! What a refit changed, for the terminal.

use std::io::{self, Write};

use fabmix::{Changes, GroupChange, Model, Shift};

use crate::layout::{self, WIDTH, figure, name, percent, shortlist};

/// A column is named if it moved this many standard deviations.
const LEAST_DISTANCE: f64 = 0.1;
const MOST_NAMED: usize = 3;

pub fn write(out: &mut impl Write, model: &Model, changes: &Changes) -> io::Result<()> {
    let (n_changed, n_rows) = (changes.n_changed, model.total_weight());
    let share = if n_changed > 0.0 { format!(" ({})", percent(n_changed / n_rows)) } else { String::new() };
    writeln!(out, "\nSince the old model: {n_changed:.0} of {n_rows:.0} rows changed group{share}")?;
    let column = |title: &str, cell: &dyn Fn(&GroupChange) -> String| -> Vec<String> {
        std::iter::once(title.to_owned()).chain(changes.groups.iter().map(cell)).collect()
    };
    let names = model.group_names();
    let lines = layout::align(&[
        ["group"].into_iter().chain(names.iter().map(String::as_str)).map(name).collect(),
        column("was", &|group| percent(group.weight_before)),
        column("is", &|group| percent(group.weight)),
        column("left", &|group| format!("{:.0}", group.n_left)),
        column("joined", &|group| format!("{:.0}", group.n_joined)),
    ]);
    let room = WIDTH.saturating_sub(lines[0].chars().count() + 2);
    let moved = column("what moved most", &|group| {
        let far = group.moved.iter().take(MOST_NAMED).filter(|shift| shift.distance >= LEAST_DISTANCE);
        match far.map(words).collect::<Vec<_>>() {
            none if none.is_empty() => "-".to_owned(),
            some => shortlist(some, room),
        }
    });
    lines.iter().zip(moved).try_for_each(|(line, moved)| writeln!(out, "{line}  {moved}"))?;
    match &changes.another_group {
        Some(found) => writeln!(
            out,
            "  The rows call for another group: a fresh search finds {}, and sets apart {}, now mostly in {}.",
            found.n_groups,
            percent(found.share),
            layout::group_titles(model)[found.now_in]
        ),
        None if changes.is_searched => writeln!(out, "  The rows call for no other group."),
        None => Ok(()),
    }
}

fn words(&Shift { ref column, ref level, before, after, .. }: &Shift) -> String {
    match level {
        Some(level) => {
            format!("{}={} {:.0}% to {:.0}%", name(column), name(level), 100.0 * before, 100.0 * after)
        }
        None => format!(
            "{} {} to {}",
            name(column),
            figure(before, after - before),
            figure(after, after - before)
        ),
    }
}
