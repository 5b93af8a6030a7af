//! A model's figures as JSON.

use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::{
    ColumnModel, Component, Group, Mark, Model, ParameterEstimate, Profile, training::sum_of_defined,
};
use crate::{Column, ColumnType, Losses};

/// Marks listed for each component and group.
const MARKS: usize = 10;
/// The most entries under `parameters`, for all groups or for all components. Past it, each lists only its marks.
const MOST_PARAMETERS: usize = 100_000;

fn names<'a>(columns: impl Iterator<Item = &'a Column>) -> Vec<&'a str> {
    columns.map(Column::name).collect()
}

fn describe(ColumnModel { column, distribution, set, piles, order }: &ColumnModel<'_>) -> Value {
    let mut entry = json!({ "name": column.name(), "type": column.column_type() });
    let set = names(set.iter().copied());
    let lists = [
        ("levels", json!(column.levels())),
        ("order", json!(order)),
        ("set", json!(set)),
        ("piles", json!(piles)),
    ];
    lists.into_iter().filter(|list| list.1 != json!([])).for_each(|(key, list)| entry[key] = list);
    entry["distribution"] = json!(distribution);
    entry
}

impl Model {
    /// Everything that `fabmix fit --json` prints about the model, at full precision.
    pub fn summary(&self) -> Value {
        let (terms, search) = (self.terms(), self.search());
        let columns = self.distributions().map(|column| describe(&column));
        let components: Vec<Component<'_>> = self.components().collect();
        let mut summary = json!({
            "n_rows": self.n_rows(),
            "total_weight": self.total_weight(),
            "n_groups": self.n_groups(),
            "n_components": self.n_components(),
            "n_parameters": terms.n_parameters,
            "log_likelihood": terms.log_likelihood,
            "fic": self.fic().map(|fic| fic.value()),
            "weight_penalty": terms.weight_penalty,
            "component_penalty": terms.component_penalty,
            "structure_penalty": terms.structure_penalty,
            "guard_charge": self.training.guard_charge,
            "bic": self.bic(),
            "aic": self.aic(),
            "relative_entropy": self.relative_entropy(),
            "loocv": self.loocv(),
            "categorical_loocv": self.categorical_loocv(),
            "single_component_loocv": self.single_component_loocv(),
            "prior": self.prior(),
            "prior_fit": self.prior_fit(),
            "inverse_temperature": self.inverse_temperature(),
            "method": search.method,
            "seed": search.seed,
            "initial_components": search.initial_components,
            "reached_limit": search.reached_limit,
            "starts": search.starts,
            "starts_agreed": search.starts_agreed,
            "iterations": search.iterations,
            "converged": search.converged,
            "notes": self.notes(),
            "columns": columns.collect::<Value>(),
            "background_columns": names(self.background_columns()),
        });
        summary["kind"] = json!(self.kind());
        summary["loocv_gain"] = json!(self.loocv_gain());
        summary["prior_strength"] = json!(self.prior_strength());
        summary["row_size"] = json!(self.row_size());
        summary["trait"] = json!(self.latent_trait());
        summary["tail_freedom"] = json!(self.tail_freedom());
        summary["outliers"] = json!(self.n_outliers());
        summary["outlier_share"] = json!(self.outlier_share());
        summary["plain_fit"] = json!(self.plain_fit());
        summary["degrees_of_freedom"] = json!(self.degrees_of_freedom());
        summary["g_squared"] = json!(self.g_squared());
        summary["error_method"] = json!(self.error_method());
        summary["survey_design"] = json!(self.survey_design());
        let covariates = self.covariates();
        summary["covariates"] = json!(covariates.as_ref().map_or(&[][..], |found| &found.coefficients));
        summary["covariate_tests"] = json!(covariates.as_ref().map_or(&[][..], |found| &found.tests));
        summary["covariate_rows"] = json!(covariates.map(|found| found.n_rows));
        summary["one_step"] = json!(self.is_joint());
        summary["refit"] = json!(self.is_refit());
        summary["replicates"] = json!(self.n_replicates());
        summary["groups"] =
            Value::Array(self.groups().collect::<Vec<_>>().par_iter().map(Group::summary).collect());
        summary["components"] = Value::Array(components.par_iter().map(Component::summary).collect());
        summary
    }

    /// The positions of the columns whose parameters are listed, for one of `count` groups or components.
    fn listed(&self, count: usize, marks: &[Mark<'_>]) -> Vec<usize> {
        let is_whole = count * self.columns.len() <= MOST_PARAMETERS;
        let is_marked = |column: &Column| marks.iter().any(|mark| std::ptr::eq(mark.column, column));
        (0..self.columns.len()).filter(|&at| is_whole || is_marked(&self.columns[at])).collect()
    }
}

/// A column's name and profile, in which every parameter that is not a level's has a key, whatever its name.
fn parameters<'a>(
    profile: &Profile<'a>,
    estimates: impl Iterator<Item = ParameterEstimate<'a>>,
) -> (String, Value) {
    let mut entry = json!(profile);
    for estimate in estimates.filter(|estimate| estimate.level.is_none()) {
        entry[estimate.parameter] = json!(estimate.value);
    }
    (profile.column.name().to_owned(), entry)
}

impl Group<'_> {
    fn summary(&self) -> Value {
        let marks: Vec<_> = self.marks().into_iter().take(MARKS).collect();
        let mut summary = json!({
            "name": self.name(),
            "components": self.components().map(|component| component.index()).collect::<Vec<_>>(),
            "weight": self.weight(),
            "weight_standard_error": self.weight_standard_error(),
            "weight_confidence_interval": self.weight_confidence_interval(),
            "size": self.size(),
            "n_assigned": self.n_assigned(),
            "stability": self.stability(),
            "stable": self.is_stable(),
            "mean_ones": self.mean_ones(),
            "loocv_gain": self.loocv_gain(),
            "marks": marks,
        });
        let listed = self.model.listed(self.model.n_groups(), &marks).into_iter();
        summary["parameters"] =
            Value::Object(listed.map(|at| parameters(&self.profile(at), self.estimates_of(at))).collect());
        summary
    }
}

impl Component<'_> {
    fn summary(&self) -> Value {
        let marks: Vec<_> = self.marks().into_iter().take(MARKS).collect();
        let listed = self.model.listed(self.model.n_components(), &marks);
        let parameters: Map<String, Value> =
            listed.iter().map(|&at| parameters(&self.profile(at), self.estimates_of(at))).collect();
        let own = listed.iter().filter(|&&at| self.owns(at)).map(|&at| &self.model.columns[at]);
        let summed = |loss: fn(&Losses) -> f64| sum_of_defined(self.losses_of(ColumnType::Binary).map(loss));
        let losses = self.loocv().map(|loocv| Losses {
            free_energy: summed(|losses| losses.free_energy).unwrap_or_default(),
            training_loss: summed(|losses| losses.training_loss).unwrap_or_default(),
            loocv,
            iscv: summed(|losses| losses.iscv).unwrap_or_default(),
            waic: summed(|losses| losses.waic).unwrap_or_default(),
        });
        // A diagonal covariance is already there as each column's `sd`.
        let is_full = self.model.portrait().joint(self.index).is_some_and(|joint| joint.covariance.is_full());
        let covariance =
            is_full.then(|| self.covariance().outer_iter().map(|row| row.to_vec()).collect::<Vec<_>>());
        let mut summary = json!({
            "group": self.group().index(),
            "weight": self.weight(),
            "weight_standard_error": self.weight_standard_error(),
            "weight_confidence_interval": self.weight_confidence_interval(),
            "size": self.size(),
            "n_parameters": self.n_parameters(),
            "mean_membership": self.mean_membership(),
            "loocv": self.loocv(),
            "categorical_loocv": self.categorical_loocv(),
            "losses": losses,
            "mean_ones": self.mean_ones(),
            "loocv_gain": self.loocv_gain(),
            "own_columns": names(own),
            "marks": marks,
            "covariance_form": self.covariance_form(),
            "covariance": covariance,
        });
        summary["parameters"] = Value::Object(parameters);
        summary
    }
}
