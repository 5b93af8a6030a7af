//! Checked options together with the rows: everything that a search is run with.

use std::sync::Arc;

use super::{Count, Covariance, Learner, Method, Monitor, Structure, climb::Climber};
use crate::{
    Error, Result,
    data::{Layout, Rows},
    family::{Families, Form, Grain, NormalFamily, RateFamily},
    limits,
    math::Precision,
    message::Step,
    pass::{Draw, Pass, Source},
};

/// Under `e` rows, FIC's charge of `½ ln N_c` is less than the ½ that a parameter gains by chance.
pub(crate) const FEWEST_ROWS: f64 = 3.0;
/// The published rule: a component goes when it holds less than this share of the rows.
const PUBLISHED_FLOOR: f64 = 0.01;
/// Starts on a larger table run on a sample of about this many rows.
const SAMPLE_ROWS: usize = 4096;
/// With more Gaussian columns than this, a component chooses among the diagonal forms only.
const WIDEST_AUTOMATIC_FULL: usize = 100;
/// Tolerances of the search, in nats per row: on the rows of the starts, and on a whole large table.
const SEARCH_TOLERANCE: f64 = 1e-4;
const REFINING_TOLERANCE: f64 = 1e-5;

pub(crate) struct Problem<'a> {
    pub options: Learner,
    pub source: &'a dyn Source,
    pub monitor: &'a Monitor,
    pub families: Families,
    /// The total weight.
    pub n_rows: f64,
    /// The tallies of all rows together.
    pub tallies: Vec<f64>,
    /// The rows that starts run on.
    pub sample: Rows,
    /// Whether those are fewer than all.
    pub is_sampled: bool,
}

impl<'a> Problem<'a> {
    pub fn new(
        options: &Learner,
        source: &'a dyn Source,
        layout: Arc<Layout>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let (order, adaptive) = (layout.n_reals, options.method == Method::Fab);
        let chooses_forms = adaptive && options.covariance == Covariance::Auto;
        let form = match options.covariance {
            Covariance::Auto if adaptive => Form::Diag,
            Covariance::Auto | Covariance::Full => Form::Full,
            Covariance::Diagonal => Form::Diag,
            Covariance::Spherical => Form::Spherical,
            Covariance::Tied => Form::Tied,
        };
        if form.is_full() && order > limits::FULL_COVARIANCE {
            let what = format!("Gaussian columns under a {form} covariance");
            return Err(Error::limit_with_step(what, limits::FULL_COVARIANCE, Step::UseDiagonal));
        }
        let mut families = Families {
            rates: RateFamily::new(layout.clone(), None),
            normals: NormalFamily { scales: layout.scales.clone(), grains: Vec::new(), full: false },
            form,
            chooses_forms: chooses_forms && order > 0,
            chooses_columns: adaptive
                && options.structure == Structure::Auto
                && layout.n_discrete() + layout.n_counts > 0,
        };
        let mut whole = source.pass(&Pass::new(&families.neutral(), Precision::Double, false))?.statistics;
        let (n_rows, tallies) = (whole.moments[0].size, whole.tallies.swap_remove(0));
        if form.is_full() && order > 0 && n_rows <= order as f64 {
            return Err(Error::degenerate(message![
                format!(
                    "a {form} covariance of {order} columns needs more than {order} rows, and there are {n_rows}; "
                ),
                Step::UseDiagonal
            ]));
        }

        let most = options.components.unwrap_or(options.most_components());
        let wanted = match options.method {
            Method::Fab => SAMPLE_ROWS.max(most * 10 * order.clamp(10, WIDEST_AUTOMATIC_FULL)),
            // Rival maxima of the likelihood differ by little, and a small sample ranks them wrongly.
            Method::Em | Method::Paper => 4 * SAMPLE_ROWS.max(most * 100),
        };
        let stored = source.n_stored();
        // A redundant component dies slowly among many rows, even if few of them are distinct.
        let repeats_many = adaptive && stored > wanted / 4 && n_rows > 2.0 * wanted as f64;
        let is_sampled = stored > 2 * wanted || repeats_many;
        let share = if is_sampled { wanted as f64 / n_rows.max(stored as f64) } else { 1.0 };
        let sample = source.draw(&Draw::Uniform { share, seed: options.seed })?.swap_remove(0).distinct();

        families.rates = RateFamily {
            smooths: adaptive,
            guards: adaptive && options.guard,
            ..RateFamily::new(layout, Some(&tallies))
        };
        families.normals.grains = (0..order).map(|column| Grain::of(&sample, column)).collect();
        families.normals.full =
            form.is_full() || (chooses_forms && order <= WIDEST_AUTOMATIC_FULL && n_rows > order as f64);
        Ok(Self { options: options.clone(), source, monitor, families, n_rows, tallies, sample, is_sampled })
    }

    /// The fewest rows for which a component's FIC is defined.
    pub fn fic_floor(&self) -> f64 {
        match self.options.method {
            Method::Paper => self.floor(self.n_rows),
            Method::Fab | Method::Em => self.floor(self.n_rows).max(FEWEST_ROWS),
        }
    }

    pub fn has_fic(&self, fitted: &super::Fitted) -> bool {
        fitted.len() == 1 || fitted.sizes().iter().all(|&size| size >= self.fic_floor())
    }

    fn floor(&self, n_rows: f64) -> f64 {
        let order = self.families.layout().n_reals as f64;
        let for_covariance = if order > 0.0 && self.families.form == Form::Full { order + 1.0 } else { 0.0 };
        match self.options.method {
            Method::Fab => FEWEST_ROWS.max(for_covariance),
            Method::Paper => PUBLISHED_FLOOR * n_rows,
            Method::Em => for_covariance,
        }
    }

    /// The loop on all rows, to the caller's tolerance.
    pub fn finisher(&self, count: Count) -> Climber<'_> {
        Climber {
            source: self.source,
            n_rows: self.n_rows,
            families: &self.families,
            monitor: self.monitor,
            method: self.options.method,
            count,
            floor: self.floor(self.n_rows),
            tolerance: self.options.tolerance,
            max_iter: self.options.max_iter,
            precision: if self.source.n_stored() > 2 * SAMPLE_ROWS {
                Precision::Single
            } else {
                Precision::Double
            },
        }
    }

    /// The loop on all rows, to a tolerance that is enough to compare fits.
    pub fn refiner(&self, count: Count) -> Climber<'_> {
        let tolerance = if self.is_sampled { REFINING_TOLERANCE } else { SEARCH_TOLERANCE };
        Climber {
            tolerance: tolerance.max(self.options.tolerance),
            precision: Precision::Single,
            ..self.finisher(count)
        }
    }

    /// The loop on the rows of the starts.
    pub fn explorer(&self, count: Count) -> Climber<'_> {
        let n_rows = self.sample.total_weight();
        let tolerance = SEARCH_TOLERANCE.max(self.options.tolerance);
        Climber { source: &self.sample, n_rows, floor: self.floor(n_rows), tolerance, ..self.refiner(count) }
    }
}
