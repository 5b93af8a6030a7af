//! The forms that a covariance can take, and fitting them.

use serde::{Deserialize, Serialize};

use super::{Grain, Moments, Normal, Overhead, laplace_penalty, one_factor};
use crate::math::{Factor, Symmetric};

/// A shared form is `diag(s)·B·diag(s)`, with `B` common to the components that use it and the
/// stretch `s` their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    Full,
    Diag,
    /// Its own variances, and one direction along which the columns vary together.
    OneFactor,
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
    Full = "full",
    Diag = "diag",
    OneFactor = "one-factor",
    Spherical = "spherical",
    Tied = "tied",
    Scaled = "scaled",
    ScaledDiag = "scaled-diag",
    TiedCorrelation = "tied-correlation"
);

impl Form {
    /// Those that a component may choose, simplest first. None depends on the columns' units.
    pub const CHOICES: [Self; 7] = [
        Self::Diag,
        Self::OneFactor,
        Self::Full,
        Self::Tied,
        Self::ScaledDiag,
        Self::Scaled,
        Self::TiedCorrelation,
    ];

    pub fn is_shared(self) -> bool {
        !matches!(self, Self::Full | Self::Diag | Self::OneFactor | Self::Spherical)
    }

    pub fn is_full(self) -> bool {
        !matches!(self, Self::Diag | Self::Spherical | Self::ScaledDiag)
    }

    pub fn n_own_parameters(self, order: usize) -> usize {
        match self {
            Self::Full => order * (order + 1) / 2,
            Self::Diag | Self::TiedCorrelation => order,
            Self::Spherical | Self::Scaled | Self::ScaledDiag => order.min(1),
            Self::OneFactor => 2 * order,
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
    pub grains: Vec<Grain>,
    /// Whether passes gather the products of different columns.
    pub full: bool,
}

/// A component's scatter with the pseudo-row added.
pub(super) struct Scatter {
    rows: f64,
    matrix: Symmetric,
}

/// The common part of a shared form.
pub(super) struct Shared {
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
        for (entry, grain) in pooled.diagonal_mut().zip(&self.grains) {
            *entry += grain.squared_step / 12.0 + 1e-9 * *entry;
        }
        pooled
    }

    pub fn log_prior(components: &[Normal], pseudo_row: &Symmetric) -> f64 {
        components.iter().map(|normal| log_likelihood(normal.factor(), pseudo_row, 1.0)).sum()
    }

    pub(super) fn scatters(&self, moments: &[Moments], pseudo_row: Option<&Symmetric>) -> Vec<Scatter> {
        let smooth = |moments: &Moments| {
            let mut scatter = Scatter { rows: moments.size, matrix: moments.scatter.clone() };
            if let Some(pseudo_row) = pseudo_row {
                scatter.rows += 1.0;
                scatter.matrix.add_scaled(1.0, pseudo_row);
                for (entry, grain) in scatter.matrix.diagonal_mut().zip(&self.grains) {
                    *entry = entry.max(grain.least_scatter(scatter.rows));
                }
            }
            scatter
        };
        moments.iter().map(smooth).collect()
    }

    /// `current` with a covariance of its own in this form, if that is positive definite.
    pub(super) fn with_own_covariance(
        &self,
        current: &Normal,
        form: Form,
        scatter: &Scatter,
    ) -> Option<Normal> {
        let covariance = self.own_covariance(form, scatter);
        let (loadings, covariance) = match form {
            Form::OneFactor => one_factor::fit(&covariance, current),
            _ => (Vec::new(), covariance),
        };
        Some(Normal::new(current.mean.clone(), form, covariance)?.with_loadings(loadings))
    }

    pub(super) fn own_covariance(&self, form: Form, scatter: &Scatter) -> Symmetric {
        let matrix = match form {
            Form::Full | Form::OneFactor => scatter.matrix.clone(),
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
            normal.mean.clone_from(&moments[index].mean);
            let fitted = match covariance {
                Some(shared) => Normal::new(normal.mean.clone(), normal.form, shared),
                None => self.with_own_covariance(normal, normal.form, &scatters[index]),
            };
            let fitted = fitted.ok_or(index)?;
            if pseudo_row.is_none() && !lone && self.has_collapsed(&fitted) {
                return Err(index);
            }
            *normal = fitted;
        }
        Ok(())
    }

    /// Whether a direction is far thinner than the rounding of the data: a spurious maximum.
    fn has_collapsed(&self, normal: &Normal) -> bool {
        normal
            .factor()
            .pivots()
            .zip(&self.grains)
            .any(|(pivot, grain)| pivot < 1e-3 * grain.squared_step.min(1.0))
    }
}

/// The log-likelihood of `rows` rows with this scatter, without its constant.
pub(super) fn log_likelihood(factor: &Factor, scatter: &Symmetric, rows: f64) -> f64 {
    -0.5 * (rows * factor.ln_determinant + factor.inverse.trace_with(scatter))
}

/// The stretch of a covariance that has this form, up to a factor common to all its users.
pub(super) fn stretch_of(form: Form, covariance: &Symmetric) -> Vec<f64> {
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
    pub(super) fn fit(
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
    pub(super) fn adapt(&self, stretch: &mut [f64], scatter: &Scatter) {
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

    pub(super) fn log_likelihood(&self, stretch: &[f64], moments: &Moments) -> f64 {
        log_likelihood(&self.factor, &unstretched(&moments.scatter, stretch), moments.size)
            - moments.size * stretch.iter().map(|factor| factor.ln()).sum::<f64>()
    }
}
