//! Outside variables and dependent pairs, for the terminal.

use std::io::{self, Write};

use fabmix::{Dependence, Description, Model, Statistic};

use crate::layout::{self, WIDTH, counted, figure, name, shortlist};

const MOST_LEVELS: usize = 12;
const SIGNIFICANT: f64 = 0.05;

/// One line: how many pairs are dependent, and the worst.
pub fn write_dependence(out: &mut impl Write, dependence: &Dependence) -> io::Result<()> {
    let Some(worst) = dependence.pairs.first() else { return Ok(()) };
    let [first, second] = worst.columns.each_ref().map(|column| name(column));
    let found = match (dependence.n_dependent, worst.duplicate) {
        (0, _) => format!("none of {}", dependence.n_pairs),
        (count, true) => format!("{count} of {}; {second} is a copy of {first}", dependence.n_pairs),
        (count, false) => {
            format!(
                "{count} of {}; worst {first} and {second} (residual {:.1})",
                dependence.n_pairs, worst.residual
            )
        }
    };
    let scope = match dependence.complete {
        true => String::new(),
        false => {
            format!(", in {:.0} rows and {}", dependence.n_rows, counted(dependence.n_columns, "column"))
        }
    };
    writeln!(out, "Column pairs still dependent inside components{scope}: {found}")
}

/// A line for each level or mean and a column for each group, in as many blocks as the width needs.
pub fn write_described(out: &mut impl Write, model: &Model, described: &[Description]) -> io::Result<()> {
    let Some(first) = described.first() else { return Ok(()) };
    let variables = described.chunk_by(|a, b| a.column == b.column);
    let lines: Vec<&Description> = variables.flat_map(|levels| levels.iter().take(MOST_LEVELS)).collect();
    let column = |title: String, cell: &dyn Fn(&Description) -> String| -> Vec<String> {
        std::iter::once(title).chain(lines.iter().map(|line| cell(line))).collect()
    };
    let labels = column(String::new(), &|line| match &line.level {
        Some(level) => format!("{}={}", name(&line.column), name(level)),
        None => format!("{}, mean", name(&line.column)),
    });
    let groups = layout::group_titles(model)
        .into_iter()
        .enumerate()
        .map(|(at, title)| column(title, &|line| cell(line, line.groups[at])));
    let is_first = |line: &Description| {
        described.iter().find(|one| one.column == line.column).is_some_and(|one| one.level == line.level)
    };
    let tests = column("Wald p".to_owned(), &|line| {
        if is_first(line) { layout::p_value(line.p_value) } else { String::new() }
    });
    let all = column("all".to_owned(), &|line| cell(line, line.overall));
    let (labels, title) = match first.groups.len() {
        1 => (vec![labels], ""),
        _ => (vec![labels, tests], ", corrected for misplaced rows (BCH)"),
    };
    writeln!(out, "\nOutside variables{title}, with 95% intervals")?;
    layout::in_blocks(&labels, std::iter::once(all).chain(groups))
        .iter()
        .try_for_each(|line| writeln!(out, "{line}"))?;
    write_pairs(out, &model.group_names(), described)?;
    let has_intervals =
        lines.iter().flat_map(|line| line.groups.iter().flatten()).any(|one| one.interval.is_some());
    if !first.allows_for_fit && first.groups.len() > 1 && has_intervals {
        writeln!(out, "  The intervals and tests take the groups' own parameters as known.")?;
    }
    match described.len() - lines.len() {
        0 => Ok(()),
        rest => {
            writeln!(out, "  and {}; --group-profiles and --json have them all", counted(rest, "more level"))
        }
    }
}

/// For a number or a binary column in which the groups differ, which of them do.
fn write_pairs(out: &mut impl Write, names: &[String], described: &[Description]) -> io::Result<()> {
    let simple = described
        .chunk_by(|a, b| a.column == b.column)
        .filter(|levels| levels.len() <= 2)
        .map(|levels| &levels[0]);
    for line in simple
        .filter(|line| line.pairs.len() > 1 && line.p_value.is_some_and(|p_value| p_value <= SIGNIFICANT))
    {
        let pairs = line.pairs.iter().map(|pair| {
            format!(
                "{} vs {} {}",
                name(&names[pair.groups[0]]),
                name(&names[pair.groups[1]]),
                layout::p_value(pair.p_value)
            )
        });
        let title = format!("  {}, p by pair: ", name(&line.column));
        writeln!(out, "{title}{}", shortlist(pairs.collect(), WIDTH.saturating_sub(title.chars().count())))?;
    }
    Ok(())
}

fn cell(line: &Description, statistic: Option<Statistic>) -> String {
    let Some(Statistic { value, interval, .. }) = statistic else { return "-".to_owned() };
    match (interval, &line.level) {
        (Some(interval), Some(_)) => format!("{:.0}% {}", 100.0 * value, layout::percents(interval)),
        (None, Some(_)) => format!("{:.0}%", 100.0 * value),
        (Some((low, high)), None) if high > low => {
            let reach = (high - low) / 2.0;
            format!("{} ± {}", figure(value, reach), figure(reach, reach))
        }
        _ => figure(value, if value == 0.0 { 10.0 } else { value }),
    }
}
