//! One column's distribution by itself, in one component.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::{data::Cell, math::Cumulants};

/// A count's sums run over this many standard deviations each way, and this many counts further.
const REACH: f64 = 12.0;
const FURTHER: f64 = 20.0;
/// They skip counts, in steps of at most these shares of the count and of the standard deviation.
const STEP_OF_COUNT: f64 = 1.0 / 16.0;
const STEP_OF_SD: f64 = 0.25;

type LnDensity = Box<dyn Fn(f64) -> f64 + Send + Sync + UnwindSafe + RefUnwindSafe>;

pub(crate) enum Marginal {
    Levels(Vec<f64>),
    Count {
        mean: f64,
        sd: f64,
        ln: LnDensity,
    },
    /// Of the standardised value.
    Real {
        ln: LnDensity,
    },
}

impl Marginal {
    /// The log-probability or log-density.
    pub fn ln(&self, cell: Cell) -> f64 {
        match (self, cell) {
            (Self::Levels(shares), Cell::Level(level)) => shares[level].ln(),
            (Self::Count { ln, .. } | Self::Real { ln }, Cell::Number(number)) => ln(number),
            _ => unreachable!("a cell is of its column's kind"),
        }
    }

    /// Those of minus the log-probability of a cell. Real columns have theirs together, and none here.
    pub fn surprise(&self) -> Cumulants {
        match self {
            Self::Levels(shares) => surprise_of_shares(shares),
            Self::Count { mean, sd, ln } => {
                let step = |count: f64| (STEP_OF_COUNT * count).min(STEP_OF_SD * sd).floor().max(1.0);
                let next = |&count: &f64| {
                    Some((count + step(count)).max((mean - REACH * sd).floor())).filter(|&next| next > count)
                };
                let counts = std::iter::successors(Some(0.0), next)
                    .take_while(|&count| count < mean + REACH * sd + FURTHER);
                let term = |count: f64| (ln(count), step(count));
                let terms: Vec<_> = counts.map(term).filter(|term| term.0.is_finite()).collect();
                Cumulants::of_mixture(
                    terms
                        .iter()
                        .map(|&(ln, step)| (step * ln.exp() + f64::MIN_POSITIVE, Cumulants::constant(-ln))),
                )
            }
            Self::Real { .. } => Cumulants::default(),
        }
    }
}

pub(crate) fn surprise_of_shares(shares: &[f64]) -> Cumulants {
    let possible = shares.iter().filter(|&&share| share > 0.0);
    Cumulants::of_mixture(possible.map(|&share| (share, Cumulants::constant(-share.ln()))))
}
