//! The columns of levels in a sample: which are ordinal, and which belong together.

use std::ops::Range;

use foldhash::HashMap;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::{
    Strata,
    census::FEWEST_SLOPES,
    dummies,
    factor::factor_gains,
    pick::{Judge, Pick, free, ordinal},
};
use crate::{
    Distribution,
    data::{Given, Rows},
    family::items::{Item, Law},
    math::descending,
    mixture::choice_penalty,
    recode::{Packing, Part},
    tuning::Tuning,
};

/// Joined columns have at most this many combinations of levels and gaps: four binary columns, or two of eight
/// levels.
pub(super) const MOST_PATTERNS: usize = 81;

/// Which dependent columns may be joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Joins {
    None,
    Dummies,
    /// Dummies, and columns that repeat each other. Weaker ties may be the doing of groups or a trait that the
    /// strata do not have yet.
    Plain,
    All,
}

pub(super) struct LevelColumns<'a> {
    pub rows: &'a Rows,
    pub tuning: &'a Tuning,
    packings: &'a [Packing],
    given: &'a [Given],
    /// Their positions among the user's columns.
    pub columns: Vec<usize>,
    /// The rows that have each feature.
    by_feature: Vec<Vec<u32>>,
}

impl<'a> LevelColumns<'a> {
    pub fn new(rows: &'a Rows, packings: &'a [Packing], given: &'a [Given], tuning: &'a Tuning) -> Self {
        let mut by_feature = vec![Vec::new(); rows.layout.n_features()];
        for row in 0..rows.len {
            rows.indicators.for_each_feature(row, |feature| by_feature[feature].push(row as u32));
        }
        let columns = (0..packings.len()).filter(|&column| packings[column].n_levels() > 0).collect();
        Self { rows, tuning, packings, given, columns, by_feature }
    }

    pub fn n_levels(&self, at: usize) -> usize {
        self.packings[self.columns[at]].n_levels()
    }

    /// The rows that have a level other than the first, or a gap.
    pub fn rows_with(&self, at: usize, level: Option<usize>) -> &[u32] {
        self.rows.layout.feature(at, level).map_or(&[], |feature| &self.by_feature[feature])
    }

    pub fn cells(&self, at: usize) -> Vec<Option<usize>> {
        let mut cells = vec![Some(0); self.rows.len];
        for level in (1..self.n_levels(at)).map(Some).chain([None]) {
            self.rows_with(at, level).iter().for_each(|&row| cells[row as usize] = level);
        }
        cells
    }

    /// A column that was named categorical or ordinal stays so.
    pub fn may_join(&self, at: usize) -> bool {
        matches!(self.given[self.columns[at]].distribution, None | Some(Distribution::Bernoulli))
    }

    /// One column by itself, free and then ordinal as far as it may be, in the rows that `counts`.
    fn alone(&self, at: usize, judge: Judge<'_>, counts: impl Fn(usize) -> bool) -> Vec<Pick> {
        let (column, cells) = (self.columns[at], self.cells(at));
        let Given { distribution, places } = &self.given[column];
        let ordinal =
            places.as_deref().filter(|_| *distribution != Some(Distribution::Categorical)).map(ordinal);
        let free = (ordinal.is_none() || distribution.is_none()).then(|| free(self.n_levels(at)));
        let pick = |law| {
            Pick::new(
                Part::Levels { column },
                judge.levels(law, |row| cells[row].filter(|_| counts(row))),
                0.0,
            )
        };
        free.into_iter().chain(ordinal).map(pick).collect()
    }

    /// Each row's combination of levels, in the order of [`Part::patterns`], unless it has a gap.
    fn combinations(&self, set: &[usize]) -> Vec<Option<usize>> {
        set.iter().fold(vec![Some(0); self.rows.len], |so_far, &at| {
            so_far
                .iter()
                .zip(self.cells(at))
                .map(|(so_far, level)| Some((*so_far)? * self.n_levels(at) + level?))
                .collect()
        })
    }

    /// Some columns as one, in the rows that `counts`.
    fn crossed(&self, set: &[usize], judge: Judge<'_>, counts: impl Fn(usize) -> bool) -> Option<Pick> {
        if let [only] = *set {
            return Pick::best(self.alone(only, judge, counts));
        }
        let part = Part::Crossed { columns: set.iter().map(|&at| self.columns[at]).collect() };
        let (patterns, cells) = (part.patterns(self.packings), self.combinations(set));
        let n_levels = patterns.iter().take_while(|pattern| !pattern.contains(&None)).count();
        let (item, value) = judge.levels(free(n_levels), |row| cells[row].filter(|_| counts(row)));
        let law = Law::Free { n_levels, partial: Part::partial_levels(&patterns) };
        Some(Pick::new(part, (Item { law, ..item }, value), self.naming(set.len())))
    }

    /// The charge for saying which columns make up a set.
    pub fn naming(&self, count: usize) -> f64 {
        count as f64 * (self.columns.len() as f64).ln()
    }

    /// Those of some columns that vary most, each with its rows in a matrix that has a 1 where a row of the sample has a level.
    fn indicators(&self, columns: &[usize]) -> (Vec<(usize, Range<usize>)>, DMatrix<f64>) {
        let variety = |&at: &usize| {
            let others: usize =
                (1..self.n_levels(at)).map(|level| self.rows_with(at, Some(level)).len()).sum();
            others.min(self.rows.len - others) as f64
        };
        let (mut chosen, mut n_features) = (Vec::new(), 0);
        for at in
            descending(&columns.iter().map(variety).collect::<Vec<_>>()).into_iter().map(|at| columns[at])
        {
            if 3 * (self.n_levels(at) + 1) <= MOST_PATTERNS
                && n_features + self.n_levels(at) <= 2 * self.tuning.widest
            {
                chosen.push((at, n_features..n_features + self.n_levels(at) - 1));
                n_features += self.n_levels(at) - 1;
            }
        }
        let mut cells = DMatrix::zeros(n_features, self.rows.len);
        for (at, features) in &chosen {
            let gaps = self.rows_with(*at, None);
            for (feature, level) in features.clone().zip(1..) {
                let ones = self.rows_with(*at, Some(level));
                let share = ones.len() as f64 / (self.rows.len - gaps.len()).max(1) as f64;
                ones.iter().for_each(|&row| cells[(feature, row as usize)] = 1.0);
                gaps.iter().for_each(|&row| cells[(feature, row as usize)] = share);
            }
        }
        (chosen, cells)
    }

    /// Whether all columns are binary, and no set of them varies together enough within the strata to pay for a trait.
    pub fn rule_out_trait(&self, strata: &Strata) -> bool {
        self.packings.iter().all(|packing| packing.n_levels() == 2) && {
            let (_, cells) = self.indicators(&Vec::from_iter(0..self.columns.len()));
            let correlations = strata.tempered_correlations(&cells);
            let cost = |count: usize| strata.penalty(0, count) + choice_penalty(self.columns.len(), count);
            let pays = |(count, gain): (usize, f64)| {
                count >= FEWEST_SLOPES && strata.n_rows() * gain > self.tuning.promising * cost(count)
            };
            !factor_gains(&correlations).any(pays)
        }
    }

    /// Pairs whose levels go together within the strata, the strongest first.
    fn pairs(&self, free_columns: &[usize], judge: Judge<'_>, joins: Joins) -> Vec<[usize; 2]> {
        let (strata, mut found) = (judge.strata, Vec::new());
        let (chosen, cells) = self.indicators(free_columns);
        let (correlations, promising) =
            (strata.correlations(&cells), self.tuning.promising * strata.penalty(1, 0));
        for (first, (one, ours)) in chosen.iter().enumerate() {
            for (other, theirs) in &chosen[..first] {
                let squares = correlations.view_range(ours.clone(), theirs.clone()).norm_squared();
                let repeats = squares >= self.tuning.repeating * ours.len().min(theirs.len()) as f64;
                if 0.5 * strata.n_rows() * squares > promising && (repeats || joins == Joins::All) {
                    found.push((squares / ours.len().min(theirs.len()) as f64, [*other, *one]));
                }
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().take(2 * chosen.len()).map(|found| found.1).collect()
    }

    /// Goes through the pairs, and unites their sets wherever FIC gains by it.
    fn dependent_sets(&self, free_columns: &[usize], judge: Judge<'_>, joins: Joins) -> Vec<Vec<usize>> {
        let (mut sets, mut set_of): (Vec<Vec<usize>>, Vec<usize>) =
            (0..self.columns.len()).map(|at| (vec![at], at)).unzip();
        for [one, other] in self.pairs(free_columns, judge, joins) {
            let (one, other) = (set_of[one], set_of[other]);
            let mut both = [&sets[one][..], &sets[other]].concat();
            both.sort_unstable();
            if one == other || both.iter().map(|&at| self.n_levels(at) + 1).product::<usize>() > MOST_PATTERNS
            {
                continue;
            }
            let complete = self.combinations(&both);
            let score = |set: &[usize]| {
                self.crossed(set, judge, |row| complete[row].is_some()).map_or(0.0, |pick| pick.score())
            };
            if score(&both) > score(&sets[one]) + score(&sets[other]) {
                both.iter().for_each(|&at| set_of[at] = one);
                (sets[one], sets[other]) = (both, Vec::new());
            }
        }
        sets.into_iter().filter(|set| set.len() > 1).collect()
    }

    /// The best distribution for each column or set. Columns on one scale are all ordinal, or none is.
    pub fn pick(&self, judge: Judge<'_>, joins: Joins, charge: f64) -> Vec<Pick> {
        let alone: Vec<Vec<Pick>> =
            (0..self.columns.len()).into_par_iter().map(|at| self.alone(at, judge, |_| true)).collect();
        let (mut picks, mut is_joined) = (Vec::new(), vec![false; alone.len()]);
        if joins != Joins::None {
            for (set, pick) in dummies::find(self, judge) {
                if pick.score() > set.iter().map(|&at| alone[at][0].score()).sum() {
                    set.iter().for_each(|&at| is_joined[at] = true);
                    picks.push(pick);
                }
            }
            let rest: Vec<usize> = (0..alone.len())
                .filter(|&at| joins != Joins::Dummies && !is_joined[at] && self.may_join(at))
                .collect();
            for set in self.dependent_sets(&rest, judge, joins) {
                set.iter().for_each(|&at| is_joined[at] = true);
                picks.extend(self.crossed(&set, judge, |_| true));
            }
        }
        let mut by_scale: HashMap<usize, Vec<Vec<Pick>>> = HashMap::default();
        for (at, rivals) in alone.into_iter().enumerate().filter(|&(at, _)| !is_joined[at]) {
            match rivals.len() {
                1 => picks.extend(rivals),
                _ => by_scale.entry(self.n_levels(at)).or_default().push(rivals),
            }
        }
        for columns in by_scale.into_values() {
            let gain: f64 = columns.iter().map(|rivals| rivals[1].value - rivals[0].value).sum();
            let (is_ordinal, share) = (gain > charge, charge / columns.len() as f64);
            let chosen = columns.into_iter().map(|mut rivals| rivals.swap_remove(is_ordinal.into()));
            picks.extend(chosen.map(|pick| Pick { charge: f64::from(is_ordinal) * share, ..pick }));
        }
        picks
    }
}
