//! The rows of a problem: all of them, and the sample that starts run on.

use std::{borrow::Cow, sync::Arc};

use super::{Learner, rules::Strategy};
use crate::{
    Result,
    data::Rows,
    math::Precision,
    mixture::{Mixture, Statistics},
    pass::{Draw, Pass, Source},
};

/// Starts on a larger table run on a sample of about this many rows.
const SAMPLE_ROWS: usize = 4096;
/// A sample has this many rows for each component, or more if columns vary together.
const ROWS_PER_COMPONENT: usize = 100;
/// A component's rows for each such column, which a full covariance needs to be well determined.
const ROWS_PER_JOINT_COLUMN: usize = 10;
/// That makes room for 100 such columns. With more, covariances are diagonal.
const MOST_ROWS_PER_COMPONENT: usize = 1000;
/// Rival maxima of the likelihood differ by little, and a small sample ranks them wrongly. Without moves to
/// mend that on all rows, the sample is this many times as large.
const WITHOUT_MOVES: usize = 4;
/// A sample is worth drawing if the table has this many times its rows.
const WORTHWHILE: usize = 2;
/// A redundant component dies slowly among many rows, even if few of them are distinct. So moves run on a
/// sample unless repeats fold the table to this fraction of one.
const FOLDED_FRACTION: usize = 4;

pub(crate) struct Dataset<'a> {
    /// The user's rows.
    pub given: &'a dyn Source,
    /// The same, if they are in this process and the shape recodes them.
    recoded: Option<Arc<Rows>>,
    /// The total weight.
    pub n_rows: f64,
    /// The statistics of all rows as one component.
    pub whole: Statistics,
    /// The rows that starts run on.
    pub sample: Arc<Rows>,
    /// Whether those are fewer than all.
    pub is_sampled: bool,
}

impl<'a> Dataset<'a> {
    pub(super) fn new(given: &'a dyn Source, neutral: &Mixture, options: &Learner) -> Result<Self> {
        let recode = |rows: &Rows| {
            if let Cow::Owned(recoded) = neutral.recode(rows) {
                Some(Arc::new(recoded.sorted_by_gaps()))
            } else {
                None
            }
        };
        let recoded = given.local().and_then(recode);
        let source = recoded.as_deref().map_or(given, |rows| rows);
        let whole = source.pass(&Pass::new(neutral, Precision::Double, false))?.statistics;
        let (n_rows, stored) = (whole.sizes[0], source.n_stored());
        let most = options.components.unwrap_or(options.most_components());
        let has_moves = options.method.rules().strategy == Strategy::Moves;
        let wanted = if has_moves {
            let n_joint = neutral.joint(0).map_or(0, |joint| joint.mean.len());
            let each = (ROWS_PER_JOINT_COLUMN * n_joint).clamp(ROWS_PER_COMPONENT, MOST_ROWS_PER_COMPONENT);
            SAMPLE_ROWS.max(most * each)
        } else {
            WITHOUT_MOVES * SAMPLE_ROWS.max(most * ROWS_PER_COMPONENT)
        };
        let repeats_many =
            has_moves && stored > wanted / FOLDED_FRACTION && n_rows > (WORTHWHILE * wanted) as f64;
        let is_sampled = stored > WORTHWHILE * wanted || repeats_many;
        let share = if is_sampled { wanted as f64 / n_rows.max(stored as f64) } else { 1.0 };
        let sample = match recoded.as_ref().filter(|_| !is_sampled) {
            Some(all) => all.clone(),
            None => {
                let drawn =
                    given.draw(&Draw::Uniform { share, seed: options.seed })?.swap_remove(0).distinct();
                recode(&drawn).unwrap_or_else(|| Arc::new(drawn))
            }
        };
        Ok(Self { given, recoded, n_rows, whole, sample, is_sampled })
    }

    /// About `wanted` of the rows as `shaped` recodes them, or all if they are not many more.
    pub(super) fn sample_of(&self, wanted: usize, shaped: &Mixture, seed: u64) -> Result<Arc<Rows>> {
        if !self.is_sampled {
            return Ok(self.sample.clone());
        }
        let stored = self.given.n_stored();
        let share =
            if stored > WORTHWHILE * wanted { wanted as f64 / self.n_rows.max(stored as f64) } else { 1.0 };
        let drawn = self.given.draw(&Draw::Uniform { share, seed })?.swap_remove(0).distinct();
        Ok(Arc::new(shaped.recode(&drawn).into_owned()))
    }

    pub fn source(&self) -> &dyn Source {
        self.recoded.as_deref().map_or(self.given, |rows| rows)
    }

    /// Rounding to single precision is lost in the noise of a large table, and a small one is quick anyway.
    pub(super) fn final_precision(&self) -> Precision {
        if self.given.n_stored() > WORTHWHILE * SAMPLE_ROWS { Precision::Single } else { Precision::Double }
    }
}
