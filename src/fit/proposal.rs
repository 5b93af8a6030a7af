//! Ways to add components to a fit, worked out on the rows of one component at a time.

use std::borrow::Cow;

use rand::RngExt;
use rayon::prelude::*;

use super::{
    Count, Fitted,
    climb::Climber,
    history::Lineage,
    start::{random_memberships, seeded},
};
use crate::{
    Result,
    data::Rows,
    family::{Families, Form, Mixture, Normal},
    math::{Precision, random_stream},
    pass::{Draw, Pass},
};

/// The most rows of a component on which its split is tried.
const SPLIT_ROWS: f64 = 16_384.0;
const SPLIT_ITERATIONS: usize = 12;
const POWER_ITERATIONS: usize = 6;
/// How far apart two halves are held while they turn, in the component's standard deviations.
const TURNING_DISTANCE: f64 = 1.5;
/// A newborn takes this share of its parent's rows, and at most this many.
const NEWBORN_SHARE: f64 = 0.03;
const NEWBORN_ROWS: f64 = 64.0;

/// Two components in place of one.
pub(super) struct Split {
    pub parent: usize,
    pub children: Mixture,
    /// The rise in score on the parent's rows alone. The whole fit usually gains more.
    pub gain: f64,
}

impl Split {
    pub fn apply(&self, lineage: &mut Lineage) {
        lineage.branch(self.parent, &self.children, lineage.mixture.weights[self.parent]);
    }
}

/// The best split of each component from `attempts` starts, with the most promising first.
pub(super) fn splits(
    climber: &Climber<'_>,
    fitted: &Fitted,
    attempts: usize,
    seed: u64,
) -> Result<Vec<Split>> {
    let stored = climber.source.n_stored() as f64;
    let shares = fitted.sizes().iter().map(|size| SPLIT_ROWS / size.min(stored)).collect();
    let members =
        climber.source.draw(&Draw::Members { mixture: Cow::Borrowed(fitted.mixture()), shares, seed })?;
    let split = |(parent, rows): (usize, &Rows)| {
        let n_rows = rows.total_weight();
        let local =
            Climber { source: rows, n_rows, count: Count::Fixed, max_iter: SPLIT_ITERATIONS, ..*climber };
        if rows.len < 2 || n_rows < 2.0 * climber.floor {
            return Ok(None);
        }
        split_one(&local, rows, fitted.mixture(), parent, attempts, seed)
    };
    let found: Vec<Option<Split>> = members.par_iter().enumerate().map(split).collect::<Result<_>>()?;
    let mut found: Vec<Split> = found.into_iter().flatten().collect();
    found.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    Ok(found)
}

fn split_one(
    local: &Climber<'_>,
    rows: &Rows,
    mixture: &Mixture,
    parent: usize,
    attempts: usize,
    seed: u64,
) -> Result<Option<Split>> {
    let mut random = random_stream(seed, u64::MAX - parent as u64);
    let mut alone = mixture.select(&[parent]);
    alone.rates[0].own.fill(true);
    let Some(whole) = (Climber { max_iter: 1, ..*local }).fit(Lineage::new(alone))? else { return Ok(None) };
    let mut best: Option<Fitted> = None;
    for attempt in 0..attempts {
        let start = match attempt {
            0 => principal_halves(local, rows, whole.mixture(), random.random())?,
            _ => Some(seeded(rows, local.families, 2, 1, &mut random)).filter(|seeds| seeds.len() == 2),
        };
        let Some(pair) = start.map(|start| local.fit(Lineage::new(start))).transpose()?.flatten() else {
            continue;
        };
        if best.as_ref().is_none_or(|best| pair.beats(best, 0.0)) {
            best = Some(pair);
        }
    }
    Ok(best.map(|pair| {
        let gain = pair.score - whole.score;
        let gain = if pair.beats(&whole, 0.0) { gain } else { gain.min(0.0) };
        let mut children = pair.lineage.mixture;
        let differs: Vec<bool> =
            children.rates[0].own.iter().zip(&children.rates[1].own).map(|(a, b)| a | b).collect();
        for (rates, normal) in children.rates.iter_mut().zip(&mut children.normals) {
            rates.own = differs.iter().zip(&mixture.rates[parent].own).map(|(a, b)| a | b).collect();
            normal.form = mixture.normals[parent].form;
        }
        Split { parent, children, gain }
    }))
}

/// Two halves of a component that lie along the direction in which its columns vary together most.
/// For halves that stay close, an EM iteration is a power iteration on the columns' correlations.
fn principal_halves(local: &Climber<'_>, rows: &Rows, whole: &Mixture, seed: u64) -> Result<Option<Mixture>> {
    let independent = Families { form: Form::Diag, ..local.families.clone() };
    let mut centre = whole.select(&[0, 0]);
    for normal in &mut centre.normals {
        let Some(diagonal) = Normal::new(normal.mean.clone(), Form::Diag, normal.covariance().to_diagonal())
        else {
            return Ok(None);
        };
        *normal = diagonal;
    }
    let mut halves = centre.clone();
    let mut statistics = random_memberships(rows, &centre, false, seed);
    for iteration in 0..=POWER_ITERATIONS {
        if iteration > 0 {
            statistics = local.pass(&Pass::new(&halves, Precision::Single, false))?.statistics;
        }
        independent.rates.update(&mut halves.rates, &statistics.tallies);
        halves
            .normals
            .iter_mut()
            .zip(&statistics.moments)
            .for_each(|(normal, moments)| normal.mean.clone_from(&moments.mean));
        let stretch = TURNING_DISTANCE / separation(&halves);
        let swapped = halves.select(&[1, 0]);
        let terms = [(0.5 * stretch, &halves), (-0.5 * stretch, &swapped), (1.0, &centre)];
        let Some(turned) = stretch.is_finite().then(|| independent.blend(&terms)).flatten() else {
            return Ok(None);
        };
        halves = turned;
    }
    halves.normals.iter_mut().for_each(|normal| normal.form = whole.normals[0].form);
    Ok(Some(halves))
}

/// The Fisher distance between two components that differ in rates and means only.
fn separation(pair: &Mixture) -> f64 {
    let rates = pair.rates[0]
        .values
        .iter()
        .zip(&pair.rates[1].values)
        .map(|(a, b)| 4.0 * (a.sqrt() - b.sqrt()).powi(2));
    let shifts = pair.normals[0].mean.iter().zip(&pair.normals[1].mean).map(|(a, b)| (a - b).powi(2));
    let means =
        shifts.zip(pair.normals[0].covariance().diagonal()).map(|(square, variance)| square / variance);
    rates.chain(means).sum::<f64>().sqrt()
}

/// The fit with a new component on the least likely rows of each old one. A small, distinct class
/// that the starts never saw is found among those rows.
pub(super) fn births(climber: &Climber<'_>, fitted: &Fitted) -> Result<Lineage> {
    let (mixture, families, sizes) = (fitted.mixture(), climber.families, fitted.sizes());
    let counts = sizes
        .iter()
        .map(|size| (size * NEWBORN_SHARE).min(NEWBORN_ROWS).max(2.0 * climber.floor) as usize)
        .collect();
    let misfits = climber.source.draw(&Draw::Misfits { mixture: Cow::Borrowed(mixture), counts })?;
    let mut lineage = fitted.lineage.clone();
    for (parent, rows) in misfits.iter().enumerate() {
        let n_rows = rows.total_weight();
        if n_rows < climber.floor || n_rows > 0.5 * sizes[parent] {
            continue;
        }
        let mut newborn = mixture.select(&[parent]);
        let statistics = Pass::new(&newborn, Precision::Double, false).run(rows).statistics;
        newborn.rates[0].own.fill(true);
        families.rates.update(&mut newborn.rates, &statistics.tallies);
        newborn.normals[0].mean.clone_from(&statistics.moments[0].mean);
        lineage.branch(parent, &newborn, mixture.weights[parent] * n_rows / sizes[parent]);
    }
    Ok(lineage)
}
