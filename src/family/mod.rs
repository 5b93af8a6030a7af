//! The distributions inside a component.
//!
//! A row's log-density is the sum of two families': [`rates`] for the columns that are independent
//! within a component (binary, categorical, count) and [`normal`] for the Gaussian ones. Each family
//! scores a block of rows, gathers statistics that merge, and updates all components at once, since
//! they may share parameters.

mod covariance;
mod form_choice;
mod gaps;
mod grain;
mod guard;
mod mixture;
pub(crate) mod normal;
mod one_factor;
mod ownership;
pub(crate) mod rates;

pub(crate) use covariance::{Form, NormalFamily};
pub(crate) use gaps::Conditional;
pub(crate) use grain::Grain;
pub(crate) use guard::Guard;
pub(crate) use mixture::{Families, Mixture, Statistics};
pub(crate) use normal::{Moments, Normal};
pub(crate) use ownership::choice_penalty;
pub(crate) use rates::{Law, RateFamily, Rates, Span};

/// FIC's charge for parameters that are estimated from `rows` rows.
pub(crate) fn laplace_penalty(n_parameters: usize, rows: f64) -> f64 {
    0.5 * n_parameters as f64 * rows.ln()
}

/// What a family needs beyond each component's own parameters.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Overhead {
    pub shared_parameters: usize,
    /// The charge for the shared parameters and for choosing who uses them.
    pub penalty: f64,
}
