use serde::{Deserialize, Serialize};

use super::MAGNITUDES;
use crate::{Error, Result};

/// A Beta(a, b) prior on a rate: `a` imagined successes and `b` imagined failures.
///
/// The default is the uniform prior, Beta(1, 1). It is serialised as `[a, b]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Prior(f64, f64);

impl Prior {
    /// The prior Beta(a, b).
    ///
    /// # Errors
    /// If `a` or `b` is not between 1e-100 and 1e100.
    pub fn new(a: f64, b: f64) -> Result<Self> {
        if MAGNITUDES.contains(&a) && MAGNITUDES.contains(&b) {
            Ok(Self(a, b))
        } else {
            let problem = format!("both numbers must be positive (1e-100 to 1e100), not {a:?} and {b:?}");
            Err(Error::option("--prior", problem))
        }
    }

    /// The imagined successes.
    pub fn a(self) -> f64 {
        self.0
    }

    /// The imagined failures.
    pub fn b(self) -> f64 {
        self.1
    }
}

impl Default for Prior {
    fn default() -> Self {
        Self(1.0, 1.0)
    }
}

impl<'de> Deserialize<'de> for Prior {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (a, b) = Deserialize::deserialize(deserializer)?;
        Self::new(a, b).map_err(serde::de::Error::custom)
    }
}
