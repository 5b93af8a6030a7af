//! The families side by side: a mixture's parameters, its statistics and its M-step.

use serde::{Deserialize, Serialize};

use super::{Form, Moments, Normal, NormalFamily, Overhead, RateFamily, Rates, rates};
use crate::{
    data::Layout,
    math::{Symmetric, add_scaled},
};

/// Every list has one entry for each component.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mixture {
    pub weights: Vec<f64>,
    pub rates: Vec<Rates>,
    pub normals: Vec<Normal>,
}

fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position].clone()).collect()
}

impl Mixture {
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// The given components, which may repeat, with their weights scaled to sum to 1.
    pub fn select(&self, components: &[usize]) -> Self {
        let mut weights = pick(&self.weights, components);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { weights, rates: pick(&self.rates, components), normals: pick(&self.normals, components) }
    }

    /// Adds components that together take `weight`. The weights need scaling afterwards.
    pub fn append(&mut self, other: &Self, weight: f64) {
        self.weights.extend(other.weights.iter().map(|share| share * weight));
        self.rates.extend_from_slice(&other.rates);
        self.normals.extend_from_slice(&other.normals);
    }

    pub fn n_own_parameters(&self, layout: &Layout, component: usize) -> usize {
        self.rates[component].n_own_parameters(layout) + self.normals[component].n_own_parameters()
    }

    pub fn overhead(&self, layout: &Layout, sizes: &[f64]) -> Overhead {
        let forms: Vec<Form> = self.normals.iter().map(|normal| normal.form).collect();
        let (rates, normals) =
            (rates::overhead(layout, &self.rates, sizes), Form::overhead(&forms, sizes, layout.n_reals));
        Overhead {
            shared_parameters: rates.shared_parameters + normals.shared_parameters,
            penalty: rates.penalty + normals.penalty,
        }
    }

    /// The weights, rates and means in one list: where the mixture is, for measuring steps.
    pub fn location(&self) -> impl Iterator<Item = f64> {
        // On the scale of its square root, a rate's noise is the same whatever its size.
        let rates = self.rates.iter().flat_map(|rates| &rates.values).map(|rate| rate.sqrt());
        let means = self.normals.iter().flat_map(|normal| &normal.mean).copied();
        self.weights.iter().map(|weight| weight.sqrt()).chain(rates).chain(means)
    }
}

/// What a pass gathers for each component.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Statistics {
    pub tallies: Vec<Vec<f64>>,
    pub moments: Vec<Moments>,
}

impl Statistics {
    pub fn sizes(&self) -> Vec<f64> {
        self.moments.iter().map(|moments| moments.size).collect()
    }

    pub fn select(&self, components: &[usize]) -> Self {
        Self { tallies: pick(&self.tallies, components), moments: pick(&self.moments, components) }
    }

    /// Adds the rows of `other`'s component `from` to this one's component `to`.
    pub fn absorb(&mut self, to: usize, other: &Self, from: usize) {
        add_scaled(&mut self.tallies[to], 1.0, &other.tallies[from]);
        self.moments[to].merge(&other.moments[from]);
    }

    #[cfg(any(test, feature = "cluster"))]
    pub fn merge(&mut self, other: &Self) {
        (0..self.tallies.len()).for_each(|component| self.absorb(component, other, component));
    }
}

/// How a mixture is estimated from statistics.
#[derive(Debug, Clone)]
pub(crate) struct Families {
    pub rates: RateFamily,
    pub normals: NormalFamily,
    /// The covariance form of a new component, and of every component unless `chooses_forms`.
    pub form: Form,
    pub chooses_forms: bool,
    pub chooses_columns: bool,
}

impl Families {
    pub fn layout(&self) -> &Layout {
        &self.rates.layout
    }

    pub fn smooths(&self) -> bool {
        self.rates.smooths
    }

    /// One component with the overall rates and standard normal columns.
    pub fn neutral(&self) -> Mixture {
        let normal = Normal::round(vec![0.0; self.layout().n_reals], self.form, 1.0);
        let rates = Rates::plain(self.layout(), self.rates.overall.clone());
        Mixture { weights: vec![1.0], rates: vec![rates], normals: vec![normal] }
    }

    /// The covariance that smoothing adds, if there is any smoothing.
    pub fn pseudo_row(&self, statistics: &Statistics) -> Option<Symmetric> {
        self.smooths().then(|| self.normals.pseudo_row(&statistics.moments))
    }

    /// The M-step at a fixed structure. Fails with a component whose covariance is singular.
    pub fn update(
        &self,
        mixture: &mut Mixture,
        statistics: &Statistics,
        pseudo_row: Option<&Symmetric>,
    ) -> Result<(), usize> {
        let sizes = statistics.sizes();
        let total: f64 = sizes.iter().sum();
        mixture.weights = sizes.iter().map(|size| (size / total).max(rates::SMALLEST_RATE)).collect();
        self.rates.update(&mut mixture.rates, &statistics.tallies);
        self.normals.update(&mut mixture.normals, &statistics.moments, pseudo_row)
    }

    /// Lets each component choose its structure, and says whether any changed. An update must follow.
    pub fn restructure(
        &self,
        mixture: &mut Mixture,
        statistics: &Statistics,
        pseudo_row: &Symmetric,
        count_is_fixed: bool,
    ) -> bool {
        let sizes: Vec<f64> = statistics.sizes().iter().map(|size| size.max(1.0)).collect();
        let distinct = count_is_fixed && self.layout().n_reals == 0;
        let columns = self.chooses_columns
            && self.rates.choose_columns(&mut mixture.rates, &statistics.tallies, &sizes, distinct);
        let forms = self.chooses_forms
            && self.normals.choose_forms(&mut mixture.normals, &statistics.moments, pseudo_row);
        columns || forms
    }

    pub fn log_prior(&self, mixture: &Mixture, pseudo_row: Option<&Symmetric>) -> f64 {
        self.rates.log_prior(&mixture.rates)
            + pseudo_row.map_or(0.0, |row| NormalFamily::log_prior(&mixture.normals, row))
    }

    /// A linear combination of mixtures with the structure of the last, whose factors sum to 1. `None`
    /// if a covariance leaves its range.
    pub fn blend(&self, terms: &[(f64, &Mixture)]) -> Option<Mixture> {
        let (&(_, anchor), _) = terms.split_last()?;
        let combine = |part: &dyn Fn(&Mixture) -> &[f64]| {
            let mut sum = vec![0.0; part(anchor).len()];
            terms.iter().for_each(|&(factor, mixture)| add_scaled(&mut sum, factor, part(mixture)));
            sum
        };
        let mut blended = anchor.clone();
        for (c, weight) in combine(&|mixture| &mixture.weights).into_iter().enumerate() {
            blended.weights[c] = weight.max(0.1 * anchor.weights[c]);
            blended.rates[c].values = combine(&|mixture| &mixture.rates[c].values);
            self.rates.repair(&mut blended.rates[c].values, &anchor.rates[c].values);
            let normal = &anchor.normals[c];
            let mut covariance = Symmetric::zeros(normal.mean.len(), normal.covariance().is_full());
            terms.iter().for_each(|&(factor, mixture)| {
                covariance.add_scaled(factor, mixture.normals[c].covariance())
            });
            blended.normals[c] =
                Normal::new(combine(&|mixture| &mixture.normals[c].mean), normal.form, covariance)?
                    .with_loadings(normal.loadings.clone());
        }
        let total: f64 = blended.weights.iter().sum();
        blended.weights.iter_mut().for_each(|weight| *weight /= total);
        Some(blended)
    }
}
