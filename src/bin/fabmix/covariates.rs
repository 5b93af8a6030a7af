//! The odds ratios of covariates, for the terminal.

use std::io::{self, Write};

use fabmix::{Coefficient, Model};

use crate::layout::{self, counted, figure, name};

/// Odds ratios get two decimals at least.
const COARSEST: f64 = 0.1;

/// A line for each term, and a column for each group but the first.
pub fn write(out: &mut impl Write, model: &Model) -> io::Result<()> {
    let Some(covariates) = model.covariates() else { return Ok(()) };
    let by_group: Vec<&[Coefficient]> =
        covariates.coefficients.chunk_by(|a, b| a.group == b.group).map(|terms| &terms[1..]).collect();
    let column = |title: String, cells: Vec<String>| std::iter::once(title).chain(cells).collect::<Vec<_>>();
    let label = |term: &Coefficient| {
        let column = name(term.column.as_deref().unwrap_or_default());
        match term.level.as_deref().zip(term.reference.as_deref()) {
            Some((level, reference)) => format!("{column}={} vs {}", name(level), name(reference)),
            None => format!("{column}, per unit"),
        }
    };
    let tests =
        by_group[0].chunk_by(|a, b| a.column == b.column).zip(&covariates.tests).flat_map(|(terms, test)| {
            let first = layout::p_value(test.test.map(|test| test.p_value));
            std::iter::once(first).chain(terms[1..].iter().map(|_| String::new()))
        });
    // A line's figures all get the decimals that its narrowest interval needs.
    let gap = |at: usize| {
        let intervals = by_group.iter().filter_map(|terms| terms[at].odds_ratio_interval);
        intervals.map(|(low, high)| high - low).fold(COARSEST, f64::min)
    };
    let gaps: Vec<f64> = (0..by_group[0].len()).map(gap).collect();
    let titles = layout::group_titles(model);
    let groups = by_group.iter().map(|terms| {
        column(
            titles[terms[0].group].clone(),
            terms.iter().zip(&gaps).map(|(term, &gap)| cell(term, gap)).collect(),
        )
    });
    let labels = [
        column(String::new(), by_group[0].iter().map(label).collect()),
        column("Wald p".into(), tests.collect()),
    ];
    let how = if covariates.one_step { "jointly with" } else { "after" };
    let has_intervals = covariates.coefficients.iter().any(|term| term.interval.is_some());
    let intervals = if has_intervals { ", with 95% intervals" } else { "" };
    let rows = counted(covariates.n_rows, "row");
    writeln!(
        out,
        "\nCovariates, fitted {how} the groups on {rows}: odds ratios against {}{intervals}",
        titles[0]
    )?;
    layout::in_blocks(&labels, groups).iter().try_for_each(|line| writeln!(out, "{line}"))
}

fn cell(term: &Coefficient, gap: f64) -> String {
    let Some((ratio, (low, high))) = term.odds_ratio.zip(term.odds_ratio_interval) else {
        return term.odds_ratio.map_or_else(|| "separated".to_owned(), |ratio| figure(ratio, gap));
    };
    let [ratio, low, high] = [ratio, low, high].map(|value| figure(value, gap));
    format!("{ratio} ({low}-{high})")
}
