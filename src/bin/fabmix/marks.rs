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
    // A single line has room for the marks or for their intervals.
    let has_intervals = n_lines > 1 && model.error_method().has_errors();
    let (indent, is_baskets) = (lines[0].len(), model.is_baskets());
    // A name says more than a figure of a word or a gene, and a group has many.
    let is_terse = is_baskets && model.has_shrunk_rates();
    let interval = if has_intervals { " with 95% interval," } else { "" };
    let title = match (groups.len(), is_baskets) {
        (1, _) => String::new(),
        (_, true) if is_terse => "what it has (fitted rate)".to_owned(),
        (_, true) => format!("what sets it apart (share here,{interval} and lift over all rows)"),
        (_, false) => format!("what sets it apart (here{interval} vs elsewhere)"),
    };
    writeln!(out, "{}", format!("{}  {title}", lines[0]).trim_end())?;
    for (line, group) in lines[1..].iter().zip(groups) {
        let marks = group.marks();
        let telling = marks.iter().take_while(|mark| mark.strength >= FAINT_MARK * marks[0].strength);
        let marks = fill(
            telling.map(|mark| words(mark, [is_baskets, is_terse], has_intervals)),
            WIDTH.saturating_sub(indent + 2),
            n_lines,
        );
        writeln!(out, "{}", format!("{line}  {}", marks.join(&format!("\n{:indent$}  ", ""))).trim_end())?;
    }
    Ok(())
}

fn words(mark: &Mark<'_>, [is_baskets, is_terse]: [bool; 2], has_intervals: bool) -> String {
    let Mark { column, value, elsewhere, .. } = *mark;
    let interval = mark.confidence_interval.filter(|_| has_intervals);
    let Some(level) = mark.level else {
        let reach = interval.map(|(low, high)| (high - low) / 2.0);
        let gap = reach.map_or(value - elsewhere, |reach| (value - elsewhere).abs().min(10.0 * reach));
        let reach = reach.map(|reach| format!(" ±{}", figure(reach, gap))).unwrap_or_default();
        return format!(
            "{} {}{reach} vs {}",
            name(column.name()),
            figure(value, gap),
            figure(elsewhere, gap)
        );
    };
    let interval = interval.map(|interval| format!(" {}", layout::percents(interval))).unwrap_or_default();
    let here = format!("{} {:.0}%{interval}", layout::level(column, level), 100.0 * value);
    match mark.lift.filter(|_| is_baskets) {
        Some(_) if is_terse => here,
        Some(lift) => format!("{here} ×{lift:.1}"),
        None => format!("{here} vs {:.0}%", 100.0 * elsewhere),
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
