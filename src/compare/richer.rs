//! What richer distributions gain over the plain model, which the table by count is about.

use serde::Serialize;

use super::Estimated;
use crate::{Model, Result, Table};

/// The model that [`Learner::fit`](crate::Learner::fit) returns, where that is not plain.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Richer {
    /// Its number of components.
    pub n_components: usize,
    /// Its number of free parameters.
    pub n_parameters: usize,
    /// Its log-likelihood, in the units of the plain fits'.
    pub log_likelihood: f64,
    /// Its FIC.
    pub fic: Option<f64>,
    /// How much higher that is than at FIC's choice among the plain fits, each less its guard's charge.
    pub fic_gain: Option<f64>,
    /// Its BIC.
    pub bic: f64,
    /// Its adjusted Rand index against the known labels.
    pub ari: Option<f64>,
    /// The log-likelihood per held-out row, with the distributions chosen anew in every fold.
    pub held_out: Option<Estimated>,
    /// That less the plain model's, with the standard error of the row-by-row differences.
    pub held_out_gain: Option<Estimated>,
    /// What it has that the plain model lacks, in a few words each.
    pub features: Vec<String>,
    /// The model itself.
    #[serde(skip)]
    pub model: Model,
}

impl Model {
    /// What the search orders fits by: FIC less the guard's charge.
    fn score(&self) -> Option<f64> {
        Some(self.fic()?.value() - self.training.guard_charge)
    }

    /// What it has that the plain model lacks, in a few words each.
    pub(crate) fn richer_features(&self) -> Vec<String> {
        let mut features = Vec::from_iter(self.latent_trait().map(|_| "a trait".to_owned()));
        for one in self.distributions() {
            let name = (one.distribution != one.column.column_type().into())
                .then(|| format!("{} columns", one.distribution));
            let new = name.into_iter().chain((!one.piles.is_empty()).then(|| "piles".to_owned()));
            features.extend(new.filter(|feature| !features.contains(feature)).collect::<Vec<_>>());
        }
        features.extend(self.row_size().map(|_| "a size for each row".to_owned()));
        features.extend((self.outlier_share() > 0.0).then(|| "outliers".to_owned()));
        features
    }
}

impl Richer {
    pub(super) fn new(model: Model, plain: &Model, table: &Table) -> Result<Self> {
        let fic = model.fic().map(|fic| fic.value());
        Ok(Self {
            n_components: model.n_components(),
            n_parameters: model.n_parameters(),
            log_likelihood: model.log_likelihood(),
            fic,
            fic_gain: model.score().zip(plain.score()).map(|(score, plain)| score - plain),
            bic: model.bic(),
            ari: model.adjusted_rand_index(table)?,
            held_out: None,
            held_out_gain: None,
            features: model.richer_features(),
            model,
        })
    }

    /// It takes the place of the advice on the plain model, which `plain` sums up.
    pub(super) fn advise(&self, plain: &str) -> String {
        let needed = match (self.n_components, self.model.latent_trait()) {
            (1, Some(found)) if found.continuum => {
                "one component is enough: a continuum, not groups".to_owned()
            }
            (count, _) if self.model.search().reached_limit => {
                format!("FIC has not turned by K = {count}, the most allowed")
            }
            (1, _) => "one component is enough".to_owned(),
            (count, _) => format!("FIC chooses {count} components"),
        };
        let gain = self.fic_gain.map_or(String::new(), |gain| format!(" FIC is then higher by {gain:.1}."));
        let verdict = match self.held_out_gain {
            Some(gain) if gain.mean < -2.0 * gain.standard_error => {
                format!(
                    " But held-out rows are predicted worse, by {:.3} ± {:.3} nats a row.",
                    -gain.mean, gain.standard_error
                )
            }
            Some(gain) => format!(
                " Held-out rows gain {:.3} ± {:.3} nats each, so prefer that model.",
                gain.mean, gain.standard_error
            ),
            None if self.fic_gain > Some(0.0) => " Prefer that model.".to_owned(),
            None => String::new(),
        };
        format!("{plain} With {}, {needed}.{gain}{verdict}", self.features.join(", "))
    }
}
