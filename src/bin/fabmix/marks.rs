//! A table of groups, with what sets each apart at the end of its line.

use std::io::{self, Write};

use fabmix::{Group, Mark, Model};

use crate::layout::{self, WIDTH, figure, name};

/// A mark weaker than this share of a group's strongest is left out.
const FAINT_MARK: f64 = 0.15;
/// With this many marks shown, a group starts no further line.
const ENOUGH_MARKS: usize = 4;

/// A group's cell in one column of the table, if the model has that column.
pub type Fact<'a> = (&'a str, &'a dyn Fn(&Group<'_>) -> Option<String>);

/// Each of `groups` gets up to `n_lines` lines for its marks.
pub fn write_table(
    out: &mut impl Write,
    model: &Model,
    groups: &[Group<'_>],
    facts: &[Fact<'_>],
    n_lines: usize,
) -> io::Result<()> {
    let column = |(title, fact): &Fact<'_>| {
        std::iter::once(Some((*title).to_owned())).chain(groups.iter().map(fact)).collect()
    };
    let lines = layout::align(&facts.iter().filter_map(column).collect::<Vec<_>>());
    let (indent, is_baskets) = (lines[0].len(), model.is_baskets());
    let title = match (groups.len(), is_baskets) {
        (1, _) => "",
        (_, true) => "what sets it apart (share here, and lift over all rows)",
        (_, false) => "what sets it apart (here vs elsewhere)",
    };
    writeln!(out, "{}", format!("{}  {title}", lines[0]).trim_end())?;
    for (line, group) in lines[1..].iter().zip(groups) {
        let marks = group.marks();
        let telling = marks.iter().take_while(|mark| mark.strength >= FAINT_MARK * marks[0].strength);
        let marks =
            fill(telling.map(|mark| words(mark, is_baskets)), WIDTH.saturating_sub(indent + 2), n_lines);
        writeln!(out, "{}", format!("{line}  {}", marks.join(&format!("\n{:indent$}  ", ""))).trim_end())?;
    }
    Ok(())
}

fn words(mark: &Mark<'_>, is_baskets: bool) -> String {
    let Mark { column, value, elsewhere, .. } = *mark;
    match (mark.level, mark.lift.filter(|_| is_baskets)) {
        (Some(level), Some(lift)) => {
            format!("{} {:.0}% ×{lift:.1}", layout::level(column, level), 100.0 * value)
        }
        (Some(level), None) => {
            format!("{} {:.0}% vs {:.0}%", layout::level(column, level), 100.0 * value, 100.0 * elsewhere)
        }
        (None, _) => {
            let [value, elsewhere] = [value, elsewhere].map(|number| figure(number, value - elsewhere));
            format!("{} {value} vs {elsewhere}", name(column.name()))
        }
    }
}

/// As many of the first items as fit.
fn fill(items: impl Iterator<Item = String>, room: usize, n_lines: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (n_shown, item) in items.enumerate() {
        let is_full = lines.len() == n_lines || n_shown >= ENOUGH_MARKS;
        match lines.last_mut().filter(|line| line.chars().count() + item.chars().count() + 2 <= room) {
            Some(line) => *line += &format!(", {item}"),
            None if is_full => break,
            None => lines.push(item),
        }
    }
    lines
}
