//! How hard to search. It depends on the table alone, so that results do not depend on the machine.

use std::ops::{Range, RangeInclusive};

use rand::RngExt;
use rayon::prelude::*;

use super::{
    Fitted, Ladder, Lineage, Method, Problem, Stage,
    climb::Climber,
    search::Search,
    start::{random_memberships, seeded},
};
use crate::{Result, family::rates, math::random_stream};

/// The [`Problem::cost`] above which a table stops feeling instant.
const COSTLY: f64 = 1e5;
/// The count at which a start's search costs about as much as its first descent.
const USUAL_COUNT: f64 = 6.0;

impl Problem<'_> {
    /// Roughly the nanoseconds of one iteration for one component on this many rows.
    fn cost(&self, n_stored: usize) -> f64 {
        let layout = self.families.layout();
        let order = layout.n_reals as f64;
        let pairs = if self.families.normals.full { order * order } else { order };
        let per_row = 6.0
            + 0.2 * self.sample.indicators.bytes_per_row()
            + 2.0 * layout.n_counts as f64
            + order
            + pairs / 16.0;
        n_stored as f64 * per_row + 15.0 * rates::n_slots(layout) as f64 + 0.5 * pairs * order
    }

    pub(super) fn search<'a>(
        &self,
        climber: Climber<'a>,
        counts: RangeInclusive<usize>,
        stream: usize,
    ) -> Search<'a> {
        let breadth = match self.cost(climber.source.n_stored()) / COSTLY {
            10.0.. => 0,
            _ if self.is_sampled => 1,
            1.0.. => 2,
            _ => 3,
        };
        let random = random_stream(self.options.seed, 1 + stream as u64);
        Search { climber, counts, breadth, random, ladder: Ladder::default() }
    }

    /// How many starts a table gets if they end at about `count` components: an even number, which
    /// keeps two threads busy.
    fn n_starts(&self, count: usize) -> usize {
        let affordable = COSTLY / self.cost(self.sample.len);
        let pairs = match self.options.method {
            _ if self.options.components == Some(1) => return 1,
            Method::Paper => return 1,
            Method::Fab if self.is_sampled => 1.0,
            Method::Fab => (0.5 * affordable * (USUAL_COUNT / count as f64).powi(2).min(1.0)).clamp(1.0, 5.0),
            Method::Em if count == 1 => 1.0,
            Method::Em => (affordable * (USUAL_COUNT / count as f64).min(1.0)).clamp(2.0, 20.0),
        };
        2 * pairs as usize
    }

    /// Runs `work` for every start. Returns their number, and their ends from the best to the worst.
    pub(super) fn each_start(
        &self,
        work: impl Fn(usize) -> Result<Option<(Fitted, Ladder)>> + Sync,
    ) -> Result<(usize, Vec<(Fitted, Ladder)>)> {
        let run = |starts: Range<usize>| -> Result<Vec<_>> {
            self.monitor.begin(Stage::Searching, starts.len());
            let work = |start| work(start).inspect(|_| self.monitor.advance(Stage::Searching)).transpose();
            starts.into_par_iter().filter_map(work).collect()
        };
        // The first few show how many components there are, and so what further ones will cost.
        let first = self.options.restarts.unwrap_or_else(|| self.n_starts(1).min(2));
        let mut ends = run(0..first)?;
        let count = ends.iter().map(|(fitted, _)| fitted.len()).max().unwrap_or(2);
        let starts = self.options.restarts.unwrap_or_else(|| self.n_starts(count));
        ends.extend(run(first..starts)?);
        ends.sort_by(|a, b| a.0.rank(&b.0));
        self.monitor.begin(Stage::Finishing, 1);
        Ok((starts, ends))
    }

    pub(super) fn start(&self, search: &mut Search<'_>, count: usize, index: usize) -> Option<Lineage> {
        if self.options.method != Method::Paper {
            let trials = if index.is_multiple_of(2) { 2 + (count as f64).ln() as usize } else { 1 };
            return Some(Lineage::new(seeded(
                &self.sample,
                &self.families,
                count,
                trials,
                &mut search.random,
            )));
        }
        let mut mixture = self.families.neutral().select(&vec![0; count]);
        let statistics =
            random_memberships(&self.sample, &mixture, self.families.normals.full, search.random.random());
        self.families.update(&mut mixture, &statistics, None).ok()?;
        Some(Lineage::new(mixture))
    }
}
