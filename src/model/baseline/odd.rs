//! The cells that make a row odd: those that, made gaps one after another, leave it ordinary.

use super::Judge;
use crate::{
    data::{Cell, Rows},
    math::{Precision, arg_max, descending},
    pass::Scorer,
};

/// From this percentile on, a row is odd.
pub(crate) const ODD: f64 = 0.95;
/// Only this many of a row's cells are tried, the least likely ones.
const MOST_TRIED: usize = 32;
/// A cell must add this many nats.
const LEAST_SURPRISE: f64 = 1.0;
/// Beyond any surprise that a discounted component could spare a row.
const RULED_OUT: f64 = 1e200;

/// One of the user's rows, while its cells are taken out.
pub(crate) struct Suspect {
    pub cells: Vec<Option<Cell>>,
    /// The columns in which it has a level that the model never saw.
    pub unseen: Vec<usize>,
    /// By column, how surprising the cell is by itself.
    pub hints: Vec<f64>,
}

impl Suspect {
    fn tried(&self) -> Vec<usize> {
        let others = descending(&self.hints)
            .into_iter()
            .filter(|at| self.cells[*at].is_some() && !self.unseen.contains(at));
        self.unseen.iter().copied().chain(others).take(MOST_TRIED).collect()
    }
}

impl Judge<'_> {
    /// A remote component excuses nothing, so its rows get the cells that set them apart from the ordinary ones.
    fn without_remote(&self) -> Vec<f64> {
        self.discounts.iter().map(|&nats| if nats > 0.0 { RULED_OUT } else { 0.0 }).collect()
    }

    /// Each row's best component among those that are not remote.
    pub fn nearest_ordinary(&self, rows: &Rows) -> Vec<usize> {
        let scorer = Scorer::shrinking(rows, &self.model.mixture, &self.without_remote(), Precision::Double);
        scorer.collect(|all, block| all.extend((0..block.rows.len()).map(|at| block.best(at))))
    }

    /// For each row, up to `most` columns, each with the nats that its cell adds.
    pub fn odd_cells(&self, mut suspects: Vec<Suspect>, most: usize) -> Vec<Vec<(usize, f64)>> {
        let discounts = self.without_remote();
        let mut found: Vec<Vec<(usize, f64)>> = vec![Vec::new(); suspects.len()];
        let mut open = Vec::from_iter(0..suspects.len());
        for _ in 0..most {
            let tried: Vec<Vec<usize>> = open.iter().map(|&row| suspects[row].tried()).collect();
            // Each row as it stands, and then without each of those cells.
            let variants = open.iter().zip(&tried).flat_map(|(&row, tried)| {
                let suspect = &suspects[row];
                [None].into_iter().chain(tried.iter().copied().map(Some)).map(move |gap| (suspect, gap))
            });
            let unseen = variants.clone().enumerate().flat_map(|(variant, (suspect, gap))| {
                suspect
                    .unseen
                    .iter()
                    .filter(move |&&column| Some(column) != gap)
                    .map(move |&column| (variant, column))
            });
            let cells = variants.map(|(suspect, gap)| {
                suspect
                    .cells
                    .iter()
                    .enumerate()
                    .map(move |(column, cell)| cell.filter(|_| Some(column) != gap))
            });
            let rows = Rows::from_cells(&self.model.layout, &self.model.columns, cells);
            let mut surprises = self
                .measure([&rows, &self.model.mixture.recode(&rows)], &unseen.collect::<Vec<_>>(), &discounts)
                .into_iter();
            let mut tried = tried.into_iter();
            open.retain(|&row| {
                let tried = tried.next().unwrap_or_default();
                let variants: Vec<_> = surprises.by_ref().take(1 + tried.len()).collect();
                let best = arg_max(variants[1..].iter().map(|variant| -variant.excess()));
                let Some((&column, without)) = tried.get(best).zip(variants.get(1 + best)) else {
                    return false;
                };
                let nats = variants[0].excess() - without.excess();
                found[row].extend((nats >= LEAST_SURPRISE).then_some((column, nats)));
                suspects[row].cells[column] = None;
                suspects[row].unseen.retain(|&other| other != column);
                nats >= LEAST_SURPRISE && self.rank(without) >= ODD
            });
        }
        found.iter_mut().for_each(|cells| cells.sort_by(|a, b| b.1.total_cmp(&a.1)));
        found
    }
}
