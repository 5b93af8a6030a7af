//! What a fit says beyond its parameters: who is in the components, and what they leave unexplained.

mod describe;
mod pairs;
mod sample;
mod split;
mod strata;

use std::borrow::Cow;

pub use describe::{Description, Statistic};
pub(crate) use pairs::PairSearch;
pub use pairs::{Dependence, DependentPair, PairScope};
pub use split::Split;

use crate::{
    Model, Result, Table,
    data::{Encoder, Rows},
};

impl Model {
    /// A table's weighted rows in this model's coding, which is the table's own if it was fitted.
    pub(crate) fn rows_of<'a>(&self, table: &'a Table) -> Result<Cow<'a, Rows>> {
        if table.columns() == self.columns() {
            return Ok(Cow::Borrowed(table.rows()));
        }
        let rows = Encoder::new(self.columns(), table.frame())?.pack(0..table.n_rows());
        Ok(Cow::Owned(Rows { weights: table.row_weights().map(<[f64]>::to_vec), ..rows }))
    }
}
