//! Outside variables and dependent pairs, for the terminal.

use std::io::{self, Write};

use fabmix::{Dependence, Description, Statistic};

use crate::layout::{self, WIDTH, counted, figure, name};

const MOST_LEVELS: usize = 12;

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
    writeln!(out, "\nColumn pairs still dependent inside components{scope}: {found}")
}

/// A line for each level or mean and a column for each group, in as many blocks as the width needs.
pub fn write_described(out: &mut impl Write, described: &[Description]) -> io::Result<()> {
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
    let groups =
        (0..first.groups.len()).map(|at| column(format!("group {at}"), &|line| cell(line, line.groups[at])));
    let mut blocks = vec![vec![labels.clone(), column("all".to_owned(), &|line| cell(line, line.overall))]];
    for group in groups {
        let last = blocks.len() - 1;
        blocks[last].push(group);
        if layout::align(&blocks[last])[0].chars().count() > WIDTH {
            let overflow = blocks[last].pop();
            blocks.push(std::iter::once(labels.clone()).chain(overflow).collect());
        }
    }
    writeln!(out, "\nOutside variables, weighted by membership, with 95% intervals")?;
    blocks.iter().flat_map(|block| layout::align(block)).try_for_each(|line| writeln!(out, "{line}"))?;
    match described.len() - lines.len() {
        0 => Ok(()),
        rest => {
            writeln!(out, "  and {}; --group-profiles and --json have them all", counted(rest, "more level"))
        }
    }
}

fn cell(line: &Description, statistic: Option<Statistic>) -> String {
    let Some(Statistic { value, interval, .. }) = statistic else { return "-".to_owned() };
    match (interval, &line.level) {
        (Some((low, high)), Some(_)) => {
            format!("{:.0}% ({:.0}-{:.0})", 100.0 * value, 100.0 * low, 100.0 * high)
        }
        (Some((low, high)), None) if high > low => {
            let reach = (high - low) / 2.0;
            format!("{} ± {}", figure(value, reach), figure(reach, reach))
        }
        _ => figure(value, if value == 0.0 { 10.0 } else { value }),
    }
}
