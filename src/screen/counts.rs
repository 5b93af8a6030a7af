//! The tables by count, with their legends.

use std::io::{self, Write};

use super::Screen;
use crate::{Comparison, FormTable, Method, ProfileModel, message::Setting, sheet::Sheet};

impl Screen {
    /// The criteria by count, the advice, and any table of forms.
    pub fn write_comparison(&self, out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
        let [criteria, tests, checks, splits] = comparison.screen_sheets();
        let chosen = &comparison.chosen;
        self.write_with_legends(out, &criteria, &[])?;
        if comparison.model.has_shrunk_rates() {
            let grid = "FIC's fits have shrunk rates, as `fabmix fit` gives them, and each plain maximum-likelihood fit starts from one of those.";
            writeln!(out, "{}", self.wrap(grid))?;
        }
        let exact =
            chosen.exact_fic.map_or("", |_| ", and so has exact, which is FIC without its approximation");
        let legend = format!(
            "Lower is better, and * marks each criterion's choice. FIC has its own fit{exact}; the rest is maximum likelihood's. \
         entropy: how certain the memberships are, from 0 to 1. smallest: rows in the smallest component. \
         starts: how many reached the best optimum."
        );
        writeln!(out, "{}", self.wrap(&legend))?;

        let bootstrap = match chosen.bootstrap {
            Some(_) => {
                "bootstrap p: of the test against one component fewer; * is the last count before one over 0.05."
            }
            None => "bootstrap p: of the test against one component fewer. These tests choose no count.",
        };
        let deviance =
            "G²: the misfit to the table's cells, which is near df for a true model if no cell is rare.";
        let lmr = "LMR p: of the Vuong-Lo-Mendell-Rubin test against one component fewer, plain and adjusted; it is a rough guide.";
        self.write_with_legends(
            out,
            &tests,
            &[("G²", deviance), ("LMR p", lmr), ("bootstrap p", bootstrap)],
        )?;

        self.write_with_legends(out, &checks, &[])?;
        if let Some(validation) = &comparison.validation {
            let scores = format!(
                "Held-out log-likelihood is per row; higher is better. Choosing K anew in each of {} folds, FIC scores {:.3} and BIC {:.3}, a difference of {}.",
                validation.folds, validation.fic.mean, validation.bic.mean, validation.difference
            );
            writeln!(out, "{}", self.wrap(&scores))?;
        }

        let pairs = "dependent pairs: columns that still go together inside the components of FIC's fit.";
        let split = "split: which component of the line above divides. moved: the rows that change sides apart from splits.";
        self.write_with_legends(out, &splits, &[("dependent pairs", pairs), ("moved", split)])?;

        if let Some(richer) = comparison.richer_sheet() {
            let legend = "The tables above are about plain distributions. The richer fit is the one that `fabmix fit` gives.";
            self.write_with_legends(out, &richer, &[("distributions", legend)])?;
        }
        writeln!(out, "\n{}", self.wrap(&comparison.advice.worded(self.wording)))?;
        comparison.forms.iter().try_for_each(|forms| self.write_forms(out, forms))
    }

    fn write_forms(&self, out: &mut impl Write, forms: &FormTable) -> io::Result<()> {
        writeln!(out, "\nLatent profiles, by form of covariance")?;
        let legend = "tied-diag: equal variances, no covariances (tidyLPA's model 1). diag: own variances (2). \
                  tied: equal variances and covariances (3). full: own variances and covariances (6). \
                  Here every criterion rates the maximum-likelihood fit, and * marks its choice.";
        self.write_with_legends(out, &forms.screen_sheet(), &[("covariance", legend)])?;
        let ProfileModel { covariance, n_components, .. } = forms.chosen.fic;
        writeln!(out, "\n{}", self.wrap(&forms.verdict()))?;
        let options = [
            Setting::Method.to(Method::Em),
            Setting::Covariance.to(covariance),
            Setting::Components.to(n_components),
        ];
        let options = options.map(|option| self.word(option));
        // Flags are parted by spaces, and arguments by commas.
        writeln!(
            out,
            "To fit FIC's choice: {}",
            options.join(if options[0].starts_with('-') { " " } else { ", " })
        )
    }

    /// Writes a table unless it has only the count, and then the legends of those headings that it has.
    fn write_with_legends(
        &self,
        out: &mut impl Write,
        sheet: &Sheet,
        legends: &[(&str, &str)],
    ) -> io::Result<()> {
        if sheet.fields().len() > 1 {
            writeln!(out)?;
            self.write_sheet(out, sheet)?;
        }
        let legends = legends.iter().filter(|(heading, _)| sheet.field(heading).is_some());
        match Vec::from_iter(legends.map(|(_, legend)| *legend)).join(" ") {
            none if none.is_empty() => Ok(()),
            some => writeln!(out, "{}", self.wrap(&some)),
        }
    }
}
