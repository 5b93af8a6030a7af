//! The forms that a covariance can take: fitting them, and choosing one for each component.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::{Moments, Normal, Overhead, laplace_penalty};
use crate::math::{Factor, Symmetric};

/// A shared form is `diag(s)·B·diag(s)`, with `B` common to the components that use it and the
/// stretch `s` their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    Full,
    Diag,
    /// One variance, in the columns' own units.
    Spherical,
    /// Shared, with no stretch.
    Tied,
    /// Shared, with one stretch for all columns.
    Scaled,
    /// Shared and diagonal, with one stretch for all columns.
    ScaledDiag,
    /// Shared, with a stretch for each column.
    TiedCorrelation,
}

keywords!(
    Form,
    "form",
    Full = "full",
    Diag = "diag",
    Spherical = "spherical",
    Tied = "tied",
    Scaled = "scaled",
    ScaledDiag = "scaled-diag",
    TiedCorrelation = "tied-correlation"
);

impl Form {
    /// Those that a component may choose, simplest first. None depends on the columns' units.
    pub const CHOICES: [Self; 6] =
        [Self::Diag, Self::Full, Self::Tied, Self::ScaledDiag, Self::Scaled, Self::TiedCorrelation];

    pub fn is_shared(self) -> bool {
        !matches!(self, Self::Full | Self::Diag | Self::Spherical)
    }

    pub fn is_full(self) -> bool {
        !matches!(self, Self::Diag | Self::Spherical | Self::ScaledDiag)
    }

    pub fn n_own_parameters(self, order: usize) -> usize {
        match self {
            Self::Full => order * (order + 1) / 2,
            Self::Diag | Self::TiedCorrelation => order,
            Self::Spherical | Self::Scaled | Self::ScaledDiag => order.min(1),
            Self::Tied => 0,
        }
    }

    fn n_shared_parameters(self, order: usize) -> usize {
        let whole = if self.is_full() { Self::Full } else { Self::Diag };
        if self.is_shared() { whole.n_own_parameters(order) - self.n_own_parameters(order) } else { 0 }
    }

    pub fn overhead(forms: &[Self], sizes: &[f64], order: usize) -> Overhead {
        let mut overhead = Overhead::default();
        for form in Self::CHOICES.into_iter().filter(|form| form.is_shared() && forms.contains(form)) {
            let rows = forms.iter().zip(sizes).filter(|(used, _)| **used == form).map(|(_, size)| size).sum();
            overhead.shared_parameters += form.n_shared_parameters(order);
            overhead.penalty += laplace_penalty(form.n_shared_parameters(order), rows);
        }
        if forms.iter().any(|&form| form != forms[0]) {
            overhead.penalty += forms.len() as f64 * (Self::CHOICES.len() as f64).ln();
        }
        overhead
    }
}

/// How covariances are estimated.
#[derive(Debug, Clone)]
pub(crate) struct NormalFamily {
    /// What each column was divided by.
    pub scales: Vec<f64>,
    /// The square of the smallest step between two values of each column.
    pub squared_steps: Vec<f64>,
    /// Whether passes gather the products of different columns.
    pub full: bool,
}

/// A component's scatter with the pseudo-row added.
struct Scatter {
    rows: f64,
    matrix: Symmetric,
}

/// The common part of a shared form.
struct Shared {
    form: Form,
    matrix: Symmetric,
    factor: Factor,
}

impl NormalFamily {
    /// The scatter of the pseudo-row: the pooled covariance within components.
    pub fn pseudo_row(&self, moments: &[Moments]) -> Symmetric {
        let mut pooled = Symmetric::zeros(self.scales.len(), moments[0].scatter.is_full());
        let rows: f64 = moments.iter().map(|moments| moments.size).sum();
        moments.iter().for_each(|moments| pooled.add_scaled(rows.recip(), &moments.scatter));
        // The variance of rounding keeps it positive definite when every scatter is singular.
        for (entry, step) in pooled.diagonal_mut().zip(&self.squared_steps) {
            *entry += step / 12.0 + 1e-9 * *entry;
        }
        pooled
    }

    pub fn log_prior(components: &[Normal], pseudo_row: &Symmetric) -> f64 {
        components.iter().map(|normal| log_likelihood(normal.factor(), pseudo_row, 1.0)).sum()
    }

    fn scatters(&self, moments: &[Moments], pseudo_row: Option<&Symmetric>) -> Vec<Scatter> {
        let smooth = |moments: &Moments| {
            let mut scatter = Scatter { rows: moments.size, matrix: moments.scatter.clone() };
            if let Some(pseudo_row) = pseudo_row {
                scatter.rows += 1.0;
                scatter.matrix.add_scaled(1.0, pseudo_row);
                // A narrower normal would give a rounded value a probability above 1.
                for (entry, step) in scatter.matrix.diagonal_mut().zip(&self.squared_steps) {
                    *entry = entry.max(scatter.rows * (step / TAU).min(1.0));
                }
            }
            scatter
        };
        moments.iter().map(smooth).collect()
    }

    fn own_covariance(&self, form: Form, scatter: &Scatter) -> Symmetric {
        let matrix = match form {
            Form::Full => scatter.matrix.clone(),
            Form::Spherical => {
                let squares = self.scales.iter().map(|scale| scale * scale);
                let total: f64 =
                    scatter.matrix.diagonal().zip(squares.clone()).map(|(entry, unit)| entry * unit).sum();
                Symmetric::from_diagonal(
                    squares.map(|unit| total / self.scales.len() as f64 / unit).collect(),
                )
            }
            _ => scatter.matrix.to_diagonal(),
        };
        matrix.scaled(scatter.rows.recip())
    }

    /// The M-step, with each component's form held fixed. Fails with a component whose covariance is
    /// singular.
    pub fn update(
        &self,
        components: &mut [Normal],
        moments: &[Moments],
        pseudo_row: Option<&Symmetric>,
    ) -> Result<(), usize> {
        if self.scales.is_empty() {
            return Ok(());
        }
        let scatters = self.scatters(moments, pseudo_row);
        let mut covariances: Vec<Option<Symmetric>> = vec![None; components.len()];
        for form in Form::CHOICES.into_iter().filter(|form| form.is_shared()) {
            let users: Vec<usize> = (0..components.len()).filter(|&c| components[c].form == form).collect();
            let Some(&first) = users.first() else { continue };
            let mut stretches: Vec<_> =
                components.iter().map(|normal| stretch_of(form, normal.covariance())).collect();
            let shared = Shared::fit(form, &users, &scatters, &mut stretches, 1).ok_or(first)?;
            users.iter().for_each(|&c| covariances[c] = Some(shared.matrix.clone().stretched(&stretches[c])));
        }
        let lone = components.len() == 1;
        for (index, (normal, covariance)) in components.iter_mut().zip(covariances).enumerate() {
            let covariance = covariance.unwrap_or_else(|| self.own_covariance(normal.form, &scatters[index]));
            let fitted = Normal::new(moments[index].mean.clone(), normal.form, covariance).ok_or(index)?;
            if pseudo_row.is_none() && !lone && self.has_collapsed(&fitted) {
                return Err(index);
            }
            *normal = fitted;
        }
        Ok(())
    }

    /// Whether a direction is far thinner than the rounding of the data: a spurious maximum.
    fn has_collapsed(&self, normal: &Normal) -> bool {
        normal.factor().pivots().zip(&self.squared_steps).any(|(pivot, step)| pivot < 1e-3 * step.min(1.0))
    }

    /// Picks the forms that maximise FIC at fixed memberships, and says whether any changed. One
    /// shared form at most is in use; each component takes it or a form of its own.
    pub fn choose_forms(
        &self,
        components: &mut [Normal],
        moments: &[Moments],
        pseudo_row: &Symmetric,
    ) -> bool {
        let (order, everyone) = (self.scales.len(), (0..components.len()).collect::<Vec<_>>());
        if order == 0 {
            return false;
        }
        let scatters = self.scatters(moments, Some(pseudo_row));
        let sizes: Vec<f64> = moments.iter().map(|moments| moments.size).collect();
        let penalty = |form: Form, c: usize| laplace_penalty(form.n_own_parameters(order), sizes[c].max(1.0));
        let own_option = |form: Form, c: usize| {
            let possible = form == Form::Diag || (self.full && order > 1 && sizes[c] >= order as f64 + 1.0);
            let factor = possible.then(|| Factor::new(&self.own_covariance(form, &scatters[c]))).flatten();
            let fit = factor
                .map_or(f64::NEG_INFINITY, |factor| log_likelihood(&factor, &moments[c].scatter, sizes[c]));
            (form, fit - penalty(form, c))
        };
        let all = |form| everyone.iter().map(|&c| own_option(form, c)).collect::<Vec<_>>();
        let (diagonal, full) = (all(Form::Diag), all(Form::Full));
        let own = better_of(&diagonal, &full);
        let mut plans = vec![diagonal, full, own.clone()];
        for form in
            Form::CHOICES.into_iter().filter(|form| form.is_shared() && (self.full || !form.is_full()))
        {
            let current: Vec<usize> =
                everyone.iter().copied().filter(|&c| components[c].form == form).collect();
            let partial = (1..everyone.len()).contains(&current.len()).then_some(current);
            for mut users in std::iter::once(everyone.clone()).chain(partial) {
                let mut stretches: Vec<_> = (everyone.iter())
                    .map(|&c| stretch_of(form, &self.own_covariance(Form::Diag, &scatters[c])))
                    .collect();
                for _ in 0..SHARING_ROUNDS {
                    let spare_rows: f64 = users.iter().map(|&c| sizes[c] - 1.0).sum();
                    if users.len() < 2 || (form.is_full() && spare_rows < order as f64) {
                        break;
                    }
                    let Some(shared) = Shared::fit(form, &users, &scatters, &mut stretches, 3) else { break };
                    let option = |&c: &usize| {
                        shared.adapt(&mut stretches[c], &scatters[c]);
                        (form, shared.log_likelihood(&stretches[c], &moments[c]) - penalty(form, c))
                    };
                    let sharing: Vec<_> = everyone.iter().map(option).collect();
                    let mixed = better_of(&own, &sharing);
                    let willing: Vec<usize> =
                        everyone.iter().copied().filter(|&c| mixed[c].0 == form).collect();
                    plans.push(sharing);
                    if willing.len() > 1 {
                        plans.push(mixed);
                    }
                    if willing == users {
                        break;
                    }
                    users = willing;
                }
            }
        }
        let value = |plan: &Vec<(Form, f64)>| {
            let (forms, values): (Vec<Form>, Vec<f64>) = plan.iter().copied().unzip();
            // The margin stops a tie from switching back and forth.
            let margin = if forms.iter().zip(&*components).all(|(&form, normal)| form == normal.form) {
                1e-3
            } else {
                0.0
            };
            values.iter().sum::<f64>() - Form::overhead(&forms, &sizes, order).penalty + margin
        };
        let best = &plans[crate::math::arg_max(plans.iter().map(value))];
        let changed = best.iter().zip(&*components).any(|(&(form, _), normal)| form != normal.form);
        if changed {
            // The update reads each stretch off the current covariance, so start those from the scatters.
            for ((normal, &(form, _)), scatter) in components.iter_mut().zip(best).zip(&scatters) {
                normal.form = form;
                if let Some(start) =
                    Normal::new(normal.mean.clone(), form, self.own_covariance(Form::Diag, scatter))
                {
                    *normal = start;
                }
            }
        }
        changed
    }
}

/// How often the users of a shared form are revised in one choice.
const SHARING_ROUNDS: usize = 3;

fn better_of(first: &[(Form, f64)], second: &[(Form, f64)]) -> Vec<(Form, f64)> {
    first
        .iter()
        .zip(second)
        .map(|(&first, &second)| if second.1 > first.1 { second } else { first })
        .collect()
}

/// The log-likelihood of `rows` rows with this scatter, without its constant.
fn log_likelihood(factor: &Factor, scatter: &Symmetric, rows: f64) -> f64 {
    -0.5 * (rows * factor.ln_determinant + factor.inverse.trace_with(scatter))
}

/// The stretch of a covariance that has this form, up to a factor common to all its users.
fn stretch_of(form: Form, covariance: &Symmetric) -> Vec<f64> {
    let order = covariance.order();
    match form {
        Form::TiedCorrelation => covariance.diagonal().map(f64::sqrt).collect(),
        Form::Tied => vec![1.0; order],
        _ => vec![(0.5 * covariance.diagonal().map(f64::ln).sum::<f64>() / order as f64).exp(); order],
    }
}

fn unstretched(scatter: &Symmetric, stretch: &[f64]) -> Symmetric {
    scatter.clone().stretched(&stretch.iter().map(|factor| factor.recip()).collect::<Vec<_>>())
}

impl Shared {
    /// Alternates between the common matrix and the users' stretches. Each step raises the likelihood.
    fn fit(
        form: Form,
        users: &[usize],
        scatters: &[Scatter],
        stretches: &mut [Vec<f64>],
        rounds: usize,
    ) -> Option<Self> {
        let rows: f64 = users.iter().map(|&c| scatters[c].rows).sum();
        let mut fitted = None;
        for _ in 0..if form == Form::Tied { 1 } else { rounds } {
            let mut matrix = Symmetric::zeros(stretches[0].len(), form.is_full());
            users.iter().for_each(|&c| {
                matrix.add_scaled(rows.recip(), &unstretched(&scatters[c].matrix, &stretches[c]))
            });
            let shared = Self { form, factor: Factor::new(&matrix)?, matrix };
            users.iter().for_each(|&c| shared.adapt(&mut stretches[c], &scatters[c]));
            fitted = Some(shared);
        }
        fitted
    }

    /// Improves one component's stretch.
    fn adapt(&self, stretch: &mut [f64], scatter: &Scatter) {
        let (order, inverse) = (stretch.len(), &self.factor.inverse);
        match self.form {
            Form::Tied => {}
            Form::TiedCorrelation => {
                // In the reciprocal of one column's stretch, the optimum is the root of a quadratic.
                let mut shrink: Vec<f64> = stretch.iter().map(|factor| factor.recip()).collect();
                for column in (0..order).chain(0..order) {
                    let span = column * order..(column + 1) * order;
                    let products = inverse.values()[span.clone()].iter().zip(&scatter.matrix.values()[span]);
                    let all: f64 = products.zip(&shrink).map(|((a, b), shrink)| a * b * shrink).sum();
                    let square = inverse.get(column, column) * scatter.matrix.get(column, column);
                    let linear = all - square * shrink[column];
                    shrink[column] =
                        ((linear * linear + 4.0 * square * scatter.rows).sqrt() - linear) / (2.0 * square);
                    stretch[column] = shrink[column].recip();
                }
            }
            _ => stretch.fill((inverse.trace_with(&scatter.matrix) / (scatter.rows * order as f64)).sqrt()),
        }
    }

    fn log_likelihood(&self, stretch: &[f64], moments: &Moments) -> f64 {
        log_likelihood(&self.factor, &unstretched(&moments.scatter, stretch), moments.size)
            - moments.size * stretch.iter().map(|factor| factor.ln()).sum::<f64>()
    }
}
