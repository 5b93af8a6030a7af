//! What a fit has beyond plain components, in plain words.

use std::io::{self, Write};

use super::{
    Screen,
    words::{self, counted, shortlist},
};
use crate::{Loading, Model, sheet::figure};

/// Sets of columns that get a line each. The rest are only counted.
const MOST_LINES: usize = 12;

impl Screen {
    /// Writes nothing for a plain model.
    pub(super) fn write_shape(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        if let Some(found) = model.latent_trait() {
            let rows = match (model.n_components(), found.own_slopes) {
                (1, _) => "Rows differ by degree along one trait",
                (_, false) => "Within each component, rows also differ by degree along a trait",
                (_, true) => "Within each component, rows also differ by degree along a trait of its own",
            };
            writeln!(out, "{rows}. From low to high (-1 to +1 SD):")?;
            writeln!(
                out,
                "  {}",
                shortlist(
                    found.columns.iter().map(|loading| self.loading_in_words(loading)).collect(),
                    self.width - 2
                )
            )?;
        }
        let distributions = model.distributions_in_words();
        if !distributions.is_empty() {
            writeln!(out, "How the columns were modelled:")?;
        }
        for (words, columns) in distributions.iter().take(MOST_LINES) {
            writeln!(out, "  {}", self.listed(words, columns.iter().map(|column| self.name(column.name()))))?;
        }
        let n_more: usize = distributions.iter().skip(MOST_LINES).map(|(_, columns)| columns.len()).sum();
        if n_more > 0 {
            writeln!(out, "  and {}, which {} lists", counted(n_more, "more column"), self.all())?;
        }
        if let Some(freedom) = model.tail_freedom() {
            writeln!(out, "  The tails have {freedom:.1} degrees of freedom.")?;
        }
        if let Some(strength) = model.prior_strength().filter(|_| model.has_shrunk_rates()) {
            let rows = figure(strength, strength);
            writeln!(
                out,
                "  Rates are shrunk towards the whole table's, by a fitted prior that is worth {rows} rows."
            )?;
        }
        model.plain_fit().map_or(Ok(()), |plain| {
            let needed = counted(plain.n_components, "component");
            writeln!(out, "With plain distributions: {needed}, and FIC lower by {:.1}.", plain.fic_gain)
        })
    }

    /// What was made of the rows' sizes, if anything.
    pub(super) fn write_row_size(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let Some(size) = model.row_size() else { return Ok(()) };
        let within = format!(
            "Rows differ in size, and the model allows for that: one SD multiplies the odds of a 1 by {:.1}",
            size.sd.exp()
        );
        let between = match size.sd_between_groups {
            _ if model.n_groups() == 1 => ".".to_owned(),
            sd if sd > size.sd => format!(
                " within components. The groups differ more, by {:.1}, so size helps to part them.",
                sd.exp()
            ),
            sd => format!(" within components, against {:.1} between groups.", sd.exp()),
        };
        writeln!(out, "{}", self.wrap(&(within + &between)))
    }

    fn loading_in_words(&self, Loading { column, level, low, high, .. }: &Loading<'_>) -> String {
        let subject =
            level.as_ref().map_or_else(|| self.name(column.name()), |level| self.level(column, level));
        format!("{subject} {}", words::movement(*low, *high, level.is_some()))
    }
}
