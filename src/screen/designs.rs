//! What the designs add to the first screen: the curves over time, and the comparison of known samples.

use std::io::{self, Write};

use super::{Screen, words::counted};
use crate::{Model, sheet};

/// With more waves than this, the words and the report stand for the table of their values.
const MOST_WAVES: usize = 12;
const MOST_DIFFERING_LINES: usize = 60;

impl Screen {
    pub(super) fn write_curves(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let Some((variation, sheet)) = model.variation_in_words().zip(sheet::curves_by_group(model)) else {
            return Ok(());
        };
        writeln!(out, "\n{}", self.wrap(&format!("People {variation}.")))?;
        if sheet.n_rows() > MOST_WAVES {
            return Ok(());
        }
        writeln!(out, "The curves at each wave{}", with_intervals(model))?;
        self.write_by_group(out, model, &sheet)
    }

    /// The shares by known sample, the items that differ, and the tests.
    pub fn write_samples(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let Some(samples) = model.samples() else { return Ok(()) };
        let by = self.name(&samples.column);
        if let Some(sheet) = sheet::shares_by_sample(model).filter(|_| model.n_groups() > 1) {
            writeln!(out, "\nShares by {by}{}", with_intervals(model))?;
            self.write_by_group(out, model, &sheet)?;
        }
        if let Some(sheet) = sheet::differing_items(model).filter(|sheet| sheet.n_rows() > 0) {
            let mut items = Vec::from_iter(samples.differing.iter().map(|one| self.name(&one.column)));
            items.dedup();
            let found = format!(
                "FIC finds that {} differ{} by {by}, within the groups: ",
                counted(items.len(), "item"),
                if items.len() == 1 { "s" } else { "" }
            );
            writeln!(
                out,
                "\n{}",
                self.wrap(&format!("{found}{}. The shares allow for that.", items.join(", ")))
            )?;
            match sheet.n_rows() <= MOST_DIFFERING_LINES {
                true => self.write_by_group(out, model, &sheet)?,
                false => writeln!(out, "  {} says in which samples, and how.", self.all())?,
            }
        } else if samples.tried_every_item {
            writeln!(out, "\nFIC finds no item that differs by {by} within the groups.")?;
        }
        let Some(sheet) = sheet::readable_invariance(model) else { return Ok(()) };
        writeln!(
            out,
            "\nWhat differs by {by}, by maximum likelihood. Each p tests the line above against its own"
        )?;
        let meanings = ["nothing", "the groups' shares", "the shares and the groups"];
        self.write_with_remarks(out, &sheet, "what differs", |row, _| vec![meanings[row].to_owned()])?;
        if model.survey_design().is_some() {
            writeln!(
                out,
                "  In a survey, the shares' p is a Wald test under its design, and the last line has no test."
            )?;
        }
        Ok(())
    }
}

fn with_intervals(model: &Model) -> &'static str {
    if model.error_method().has_errors() { ", with 95% intervals" } else { "" }
}
