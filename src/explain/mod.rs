//! What a fit says beyond its parameters: who is in the components, and what they leave unexplained.

mod bch;
mod classification;
mod describe;
mod gaps;
mod pairs;
mod sample;
mod split;
mod strata;

use std::borrow::Cow;

pub use classification::Classification;
pub use describe::{Contrast, Description, Statistic};
pub(crate) use pairs::PairSearch;
pub use pairs::{Dependence, DependentPair, PairScope};
pub use split::Split;

use crate::{Model, Result, Table, data::Rows};

impl Model {
    /// A table's weighted rows in this model's coding, which is the table's own if it was fitted.
    pub(crate) fn rows_of<'a>(&self, table: &'a Table) -> Result<Cow<'a, Rows>> {
        if table.columns() == self.columns() {
            return Ok(Cow::Borrowed(table.rows()));
        }
        table.unfolded(self.columns()).map(Cow::Owned)
    }

    /// Whether a table has the columns and the number of rows of the one that was fitted.
    pub(crate) fn has_rows_of(&self, table: &Table) -> bool {
        table.columns() == self.columns() && table.n_fitted_rows() == self.n_rows()
    }

    /// Whether it has its weight too.
    pub(crate) fn was_fitted_to(&self, table: &Table) -> bool {
        self.has_rows_of(table) && (table.total_weight() / self.total_weight() - 1.0).abs() < 1e-9
    }
}
