//! Fitting a whole mixture: each block's estimator in turn, and what spans the blocks.

use rayon::prelude::*;

use super::{Mixture, Statistics, ownership, shareable::Shareable};
use crate::{
    Result, Structure,
    data::Rows,
    family::{
        Columnwise, Demands, Estimator, LEAST_SHARE_KEPT, SMALLEST_RATE, Settings, Singular,
        registry::{Block, BlockEstimator, BlockPrior},
    },
    math::{combine, normalise},
};

/// The outliers' share at a start, and the most that it may be. Any more would be a group.
const FIRST_OUTLIERS: f64 = 0.01;
pub(super) const MOST_OUTLIERS: f64 = 0.2;

/// The methods without a comment do for all blocks what [`Estimator`]'s of that name does for one.
pub(crate) struct MixtureEstimator {
    pub settings: Settings,
    pub demands: Demands,
    /// One component that is like the table as a whole.
    pub overall: Mixture,
    blocks: Vec<BlockEstimator>,
}

pub(crate) struct MixturePrior(Vec<BlockPrior>);

/// What exact conjugate evidence charges beyond FIC's Laplace term, where that term is known to fail.
/// Without these charges, FIC rewards carving out a few rows that happen to agree.
#[derive(Debug, Clone)]
pub(crate) struct Guard {
    /// For each component's own parameters.
    pub own: Vec<f64>,
    /// For the parameters that they share.
    pub background: f64,
}

impl Guard {
    pub fn total(&self) -> f64 {
        self.own.iter().sum::<f64>() + self.background
    }
}

/// A charge is a logarithm of rows, and would turn into a reward under one row.
fn charged_sizes(statistics: &Statistics) -> Vec<f64> {
    statistics.sizes.iter().map(|size| size.max(1.0)).collect()
}

impl MixtureEstimator {
    /// `whole` has the statistics of all rows under `neutral`.
    pub fn new(neutral: &Mixture, whole: &Statistics, sample: &Rows, settings: Settings) -> Result<Self> {
        let (mut blocks, mut overall, mut demands) = (Vec::new(), Vec::new(), Demands::default());
        for (block, whole) in neutral.blocks.iter().zip(&whole.blocks) {
            blocks.push(map_each!(|block, whole| block.estimator(&whole[0], sample, settings)?));
        }
        for (estimator, block) in blocks.iter().zip(&neutral.blocks) {
            demands = demands.and(each!(|estimator| estimator.demands(sample)));
            overall.push(map_each!(|estimator, block| block.with(vec![estimator.overall()])));
        }
        let has_outliers = neutral.shape.as_ref().is_some_and(|shape| shape.has_outliers());
        let overall = Mixture {
            outliers: f64::from(has_outliers) * FIRST_OUTLIERS,
            ..neutral.with(vec![1.0], overall)
        };
        Ok(Self { settings, demands, overall, blocks })
    }

    fn with<T>(&self, blocks: impl IntoIterator<Item = T>) -> impl Iterator<Item = (&BlockEstimator, T)> {
        self.blocks.iter().zip(blocks)
    }

    // The M-step.

    pub fn prior(&self, statistics: &Statistics) -> MixturePrior {
        let priors = self
            .with(&statistics.blocks)
            .map(|(estimator, statistics)| map_each!(|estimator, statistics| estimator.prior(statistics)));
        MixturePrior(priors.collect())
    }

    /// α_c = N_c / N, and each block's update.
    pub fn update(
        &self,
        mixture: &mut Mixture,
        statistics: &Statistics,
        prior: &MixturePrior,
    ) -> Result<(), Singular> {
        let total: f64 = statistics.sizes.iter().sum();
        mixture.weights = statistics.sizes.iter().map(|size| (size / total).max(SMALLEST_RATE)).collect();
        mixture.outliers = self.bounded_outliers(statistics.outliers / (total + statistics.outliers));
        for ((estimator, block), (statistics, prior)) in
            self.with(&mut mixture.blocks).zip(statistics.blocks.iter().zip(&prior.0))
        {
            each!(|estimator, block, statistics, prior| {
                estimator.update(&mut block.components, statistics, prior)
            })?;
        }
        Ok(())
    }

    fn bounded_outliers(&self, share: f64) -> f64 {
        if self.overall.outliers > 0.0 { share.clamp(SMALLEST_RATE, MOST_OUTLIERS) } else { 0.0 }
    }

    /// One update outside the loop. `None` if a component is singular.
    pub fn updated(&self, mut mixture: Mixture, statistics: &Statistics) -> Option<Mixture> {
        self.update(&mut mixture, statistics, &self.prior(statistics)).ok().map(|()| mixture)
    }

    pub fn log_prior(&self, mixture: &Mixture, prior: &MixturePrior) -> f64 {
        let blocks = self.with(&mixture.blocks).zip(&prior.0);
        blocks
            .map(|((estimator, block), prior)| {
                each!(|estimator, block, prior| estimator.log_prior(&block.components, prior))
            })
            .sum()
    }

    pub fn guard(&self, mixture: &Mixture, statistics: &Statistics) -> Guard {
        if !self.settings.guards {
            return Guard { own: vec![0.0; mixture.len()], background: 0.0 };
        }
        let sizes = charged_sizes(statistics);
        let (mut own, mut background) = match self.columnwise().next() {
            Some(_) => {
                self.shareable().guard(&mixture.ownership(), &self.shareable_tallies(statistics), &sizes)
            }
            None => (vec![0.0; mixture.len()], 0.0),
        };
        for ((estimator, block), statistics) in self.with(&mixture.blocks).zip(&statistics.blocks) {
            background += each!(|estimator, block| estimator.shared_guard(&block.components, &sizes));
            own.par_iter_mut().enumerate().for_each(|(c, charge)| {
                *charge += each!(|estimator, block, statistics| {
                    estimator.guard(&block.components[c], &statistics[c], sizes[c])
                });
            });
        }
        Guard { own, background }
    }

    pub fn evidence(
        &self,
        like: &Mixture,
        statistics: &Statistics,
        component: usize,
        prior: &MixturePrior,
    ) -> f64 {
        let blocks = self.with(&like.blocks).zip(statistics.blocks.iter().zip(&prior.0));
        blocks
            .map(|((estimator, block), (statistics, prior))| {
                each!(|estimator, block, statistics, prior| {
                    estimator.evidence(&block.components[0], &statistics[component], prior)
                })
            })
            .sum()
    }

    // Structure.

    fn columnwise(&self) -> impl Iterator<Item = &dyn Columnwise> {
        self.blocks.iter().filter_map(|estimator| each!(|estimator| estimator.columnwise()))
    }

    /// [`Statistics::tallies`] of those blocks alone.
    fn shareable_tallies(&self, statistics: &Statistics) -> Vec<Vec<f64>> {
        let blocks = self
            .blocks
            .iter()
            .zip(&statistics.blocks)
            .filter(|(estimator, _)| each!(|estimator| estimator.columnwise().is_some()));
        statistics.tallies_of(blocks.map(|(_, block)| block))
    }

    pub(super) fn shareable(&self) -> Shareable<'_> {
        Shareable::new(self.columnwise(), self.settings.guards)
    }

    fn chooses_columns(&self) -> bool {
        self.settings.structure == Structure::Auto && self.columnwise().next().is_some()
    }

    pub fn chooses_structure(&self) -> bool {
        self.chooses_columns() || self.demands.chooses_forms
    }

    /// Lets each component choose its own columns and its forms, and says whether any changed. An update
    /// must follow. With `stay_apart`, no component may use the background for everything, as two that did
    /// would coincide.
    pub fn restructure(
        &self,
        mixture: &mut Mixture,
        statistics: &Statistics,
        prior: &MixturePrior,
        stay_apart: bool,
    ) -> bool {
        let mut changed = false;
        if self.chooses_columns() {
            let fewest = usize::from(stay_apart && self.columnwise().count() == self.blocks.len());
            let (current, tallies) = (mixture.ownership(), self.shareable_tallies(statistics));
            let chosen =
                ownership::choose(&self.shareable(), &current, &tallies, &charged_sizes(statistics), fewest);
            changed = chosen != current;
            for (component, chosen) in chosen.into_iter().enumerate() {
                mixture.own_mut(component).zip(chosen).for_each(|(own, chosen)| *own = chosen);
            }
        }
        for ((estimator, block), (statistics, prior)) in
            self.with(&mut mixture.blocks).zip(statistics.blocks.iter().zip(&prior.0))
        {
            changed |= each!(|estimator, block, statistics, prior| {
                estimator.choose_forms(&mut block.components, statistics, prior)
            });
        }
        changed
    }

    /// The mixture under each other structure that all its components could be given.
    pub fn other_structures(&self, mixture: &Mixture) -> Vec<Mixture> {
        let has_plain = self.chooses_columns() && mixture.has_backgrounds();
        let mut others = Vec::from_iter(has_plain.then(|| mixture.clone().without_backgrounds()));
        for (at, estimator) in self.blocks.iter().enumerate() {
            let block = &mixture.blocks[at];
            let forms: Vec<Block> = each!(|estimator, block| {
                estimator
                    .other_forms(&block.components)
                    .into_iter()
                    .map(|other| block.with(other).into())
                    .collect()
            });
            for form in forms {
                let mut other = mixture.clone();
                other.blocks[at] = form;
                others.push(other);
            }
        }
        others
    }

    /// Whether a fit under these settings could have arrived at the mixture's structure.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code, reason = "only a warm start asks"))]
    pub fn allows_structure(&self, mixture: &Mixture) -> bool {
        let allows = |(estimator, block): (&BlockEstimator, &Block)| {
            each!(|estimator, block| {
                block.components.iter().all(|component| estimator.allows_form(component))
            })
        };
        self.with(&mixture.blocks).all(allows) && (self.chooses_columns() || !mixture.has_backgrounds())
    }

    /// Gives every component of `to` the forms of one component of `from`.
    pub fn copy_forms(&self, to: &mut Mixture, from: &Mixture, component: usize) {
        for ((estimator, to), from) in self.with(&mut to.blocks).zip(&from.blocks) {
            each!(|estimator, to, from| {
                to.components.iter_mut().for_each(|to| estimator.copy_form(to, &from.components[component]))
            });
        }
    }

    // Extrapolation.

    /// Where the mixture is, for measuring steps. On the scale of its square root, a weight's noise is the
    /// same whatever its size.
    pub fn coordinates(&self, mixture: &Mixture) -> Vec<f64> {
        let mut all: Vec<f64> = mixture.weights.iter().map(|weight| weight.sqrt()).collect();
        for (estimator, block) in self.with(&mixture.blocks) {
            each!(|estimator, block| {
                block.components.iter().for_each(|one| estimator.push_coordinates(one, &mut all))
            });
        }
        all
    }

    pub fn blend(&self, terms: [(f64, &Mixture); 3]) -> Option<Mixture> {
        let [(a, first), (b, second), (c, last)] = terms;
        let mut weights = combine(terms.map(|(factor, mixture)| (factor, &mixture.weights[..])));
        weights
            .iter_mut()
            .zip(&last.weights)
            .for_each(|(weight, last)| *weight = weight.max(LEAST_SHARE_KEPT * last));
        normalise(&mut weights);
        let blend = |(at, estimator): (usize, &BlockEstimator)| {
            let [first, second, last] = [first, second, last].map(|mixture| &mixture.blocks[at]);
            Some(map_each!(|estimator, first, second, last| {
                last.with(estimator.blend(&[
                    (a, &first.components),
                    (b, &second.components),
                    (c, &last.components),
                ])?)
            }))
        };
        let outliers = terms.iter().map(|(factor, mixture)| factor * mixture.outliers).sum::<f64>();
        Some(Mixture {
            outliers: self.bounded_outliers(outliers.max(LEAST_SHARE_KEPT * last.outliers)),
            ..last.with(weights, self.blocks.iter().enumerate().map(blend).collect::<Option<_>>()?)
        })
    }

    // Starts and splits.

    /// Each row's squared distance from the row `from`.
    pub fn distances(&self, rows: &Rows, from: usize) -> Vec<f64> {
        let mut distances = vec![0.0; rows.len];
        self.blocks
            .iter()
            .for_each(|estimator| each!(|estimator| estimator.add_distances(rows, from, &mut distances)));
        distances
    }

    pub fn seed(&self, rows: &Rows, seeds: &[usize], nearest: &[usize]) -> Mixture {
        let seed = |(estimator, block): (&BlockEstimator, &Block)| {
            map_each!(|estimator, block| block.with(estimator.seed(rows, seeds, nearest)))
        };
        let weights = vec![(seeds.len() as f64).recip(); seeds.len()];
        self.overall.with(weights, self.with(&self.overall.blocks).map(seed).collect())
    }

    pub fn relocate(&self, mixture: &mut Mixture, statistics: &Statistics) {
        for ((estimator, block), statistics) in self.with(&mut mixture.blocks).zip(&statistics.blocks) {
            each!(|estimator, block, statistics| estimator.relocate(&mut block.components, statistics));
        }
    }

    pub fn describe(&self, mixture: &mut Mixture, statistics: &Statistics) {
        for ((estimator, block), statistics) in self.with(&mut mixture.blocks).zip(&statistics.blocks) {
            each!(|estimator, block, statistics| estimator.describe(&mut block.components, statistics));
        }
    }

    /// The Fisher distance between the first two components, which differ only in location.
    pub fn separation(&self, pair: &Mixture) -> f64 {
        let square = |(estimator, block): (&BlockEstimator, &Block)| {
            each!(|estimator, block| estimator.squared_separation(&block.components[0], &block.components[1]))
        };
        self.with(&pair.blocks).map(square).sum::<f64>().sqrt()
    }

    pub fn without_dependence(&self, mut mixture: Mixture) -> Option<Mixture> {
        for (estimator, block) in self.with(&mut mixture.blocks) {
            each!(|estimator, block| {
                for component in &mut block.components {
                    *component = estimator.without_dependence(component)?;
                }
            });
        }
        Some(mixture)
    }
}
