//! Columns that took no part in the fit: covariates and outside variables.

use std::io::{self, Write};

use super::{Screen, words::counted};
use crate::{
    Contrast, Description, Model,
    sheet::{self, Notation::PValue},
};

const MOST_LEVELS: usize = 12;
const SIGNIFICANT: f64 = 0.05;

impl Screen {
    /// The covariates' odds ratios, and the outside variables by group.
    pub fn write_outcomes(
        &self,
        out: &mut impl Write,
        model: &Model,
        described: &[Description],
    ) -> io::Result<()> {
        self.write_covariates(out, model)?;
        self.write_described(out, model, described)?;
        self.write_adjusted(out, model, described)
    }

    fn write_covariates(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let Some((covariates, sheet)) = model.covariates().zip(sheet::odds_ratios(model)) else {
            return Ok(());
        };
        let how = if covariates.one_step { "jointly with" } else { "after" };
        let has_intervals = covariates.coefficients.iter().any(|term| term.interval.is_some());
        let intervals = if has_intervals { ", with 95% intervals" } else { "" };
        let (rows, reference) =
            (counted(covariates.n_rows, "row"), &self.group_titles(model)[covariates.reference_group]);
        writeln!(
            out,
            "\nCovariates, fitted {how} the groups on {rows}: odds ratios against {reference}{intervals}"
        )?;
        self.write_by_group(out, model, &sheet)
    }

    fn write_described(
        &self,
        out: &mut impl Write,
        model: &Model,
        described: &[Description],
    ) -> io::Result<()> {
        let (Some(first), has_groups) = (described.first(), model.n_groups() > 1) else { return Ok(()) };
        let variables = described.chunk_by(|a, b| a.column == b.column);
        let lines = Vec::from_iter(variables.clone().flat_map(|levels| levels.iter().take(MOST_LEVELS)));
        let corrected = if has_groups { ", corrected for misplaced rows (BCH)" } else { "" };
        writeln!(out, "\nOutside variables{corrected}, with 95% intervals")?;
        self.write_by_group(out, model, &sheet::outcomes_by_group(model, &lines))?;
        variables.filter(|levels| levels.len() <= 2).try_for_each(|levels| {
            self.write_pairs(out, model, &levels[0].column, levels[0].p_value, &levels[0].pairs)
        })?;
        let has_intervals =
            lines.iter().flat_map(|line| line.groups.iter().flatten()).any(|one| one.interval.is_some());
        if !first.allows_for_fit && has_groups && has_intervals {
            writeln!(out, "  The intervals and tests take the groups' own parameters as known.")?;
        }
        if described.len() > lines.len() {
            let rest = counted(described.len() - lines.len(), "more level");
            writeln!(out, "  and {rest}; {} has them all", self.all())?;
        }
        Ok(())
    }

    fn write_adjusted(
        &self,
        out: &mut impl Write,
        model: &Model,
        described: &[Description],
    ) -> io::Result<()> {
        let variables = described.chunk_by(|a, b| a.column == b.column);
        let adjusted = Vec::from_iter(
            variables.clone().filter_map(|levels| Some((levels, levels.last()?.adjusted.as_ref()?))),
        );
        if let Some((_, first)) = adjusted.first() {
            let covariates = first.slope_tests.iter().map(|test| self.name(&test.column));
            writeln!(
                out,
                "\n{}",
                self.listed("The same, if each group had the whole sample's covariates", covariates)
            )?;
            let lines = Vec::from_iter(variables.clone().flat_map(|levels| levels.iter().take(MOST_LEVELS)));
            self.write_by_group(out, model, &sheet::adjusted_by_group(model, &lines))?;
        }
        for (levels, one) in &adjusted {
            let column = &levels[0].column;
            if levels.len() <= 2 {
                self.write_pairs(out, model, column, one.p_value, &one.pairs)?;
            } else if model.n_groups() > 1 {
                let tests = one.slope_tests.iter().map(|one| {
                    format!("{} {}", self.name(&one.column), p(one.test.map(|test| test.p_value)))
                });
                writeln!(
                    out,
                    "  {}",
                    self.listed(&format!("{}, p for equal slopes", self.name(column)), tests)
                )?;
            }
        }
        if adjusted.iter().any(|(_, one)| one.groups.contains(&None)) {
            writeln!(
                out,
                "  A group with - has too few rows, in all or in a covariate's level; merge levels, or name fewer covariates."
            )?;
        }
        let others = Vec::from_iter(
            variables
                .filter(|levels| levels[0].adjusted.is_none())
                .map(|levels| self.name(&levels[0].column)),
        );
        if !others.is_empty() && !model.covariate_columns().is_empty() {
            writeln!(
                out,
                "  {}",
                self.listed("Not adjusted, for being a covariate or having too many levels", others)
            )?;
        }
        // A binary column's levels mirror each other, and the tables of more levels would fill the screen.
        for (levels, one) in adjusted.iter().filter(|(levels, _)| levels.len() <= 2) {
            let Description { column, level, .. } = &levels[levels.len() - 1];
            let outcome = self.name(column)
                + &level.as_ref().map_or(String::new(), |level| format!("={}", self.name(level)));
            let test = if model.n_groups() > 1 { "; p tests equal slopes" } else { "" };
            writeln!(
                out,
                "\nRegression of {outcome} within each group, on {}, with 95% intervals{test}",
                counted(one.n_rows, "row")
            )?;
            self.write_by_group(out, model, &sheet::regression_by_group(model, one))?;
        }
        Ok(())
    }

    /// Says which groups differ in a number or a binary column, if the overall test finds that some do.
    fn write_pairs(
        &self,
        out: &mut impl Write,
        model: &Model,
        column: &str,
        p_value: Option<f64>,
        pairs: &[Contrast],
    ) -> io::Result<()> {
        if pairs.len() <= 1 || !p_value.is_some_and(|p_value| p_value <= SIGNIFICANT) {
            return Ok(());
        }
        let names = model.group_names();
        let pair = |pair: &Contrast| {
            let [first, second] = pair.groups.map(|group| self.name(&names[group]));
            format!("{first} vs {second} {}", p(pair.p_value))
        };
        writeln!(
            out,
            "  {}",
            self.listed(&format!("{}, p by pair", self.name(column)), pairs.iter().map(pair))
        )
    }
}

fn p(p_value: Option<f64>) -> String {
    p_value.map_or("-".to_owned(), |p_value| PValue.number(p_value))
}
