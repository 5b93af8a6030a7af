//! The profiles as a tidy CSV: a line for each group or component, column and level.

use std::io::Write;

use fabmix::{ColumnType, Description, Model, ParameterEstimate, Statistic, spreadsheet_safe};
use serde::Serialize;

use crate::Failure;

#[derive(Serialize)]
struct OfGroup {
    group: String,
    size: f64,
    weight: f64,
    n_assigned: Option<f64>,
    stability: Option<f64>,
}

#[derive(Serialize)]
struct OfComponent {
    component: usize,
    size: f64,
    weight: f64,
    mean_membership: Option<f64>,
}

#[derive(Serialize)]
struct InGroup {
    group: String,
}

/// What ends every line. `lower` and `upper` are a fitted rate's Beta posterior's, and these its confidence interval.
#[derive(Default, Serialize)]
struct Errors {
    standard_error: Option<f64>,
    ci_lower: Option<f64>,
    ci_upper: Option<f64>,
    uncorrected: Option<f64>,
}

#[derive(Serialize)]
struct OfWeight {
    weight_standard_error: Option<f64>,
    weight_ci_lower: Option<f64>,
    weight_ci_upper: Option<f64>,
}

impl Errors {
    fn new(standard_error: Option<f64>, interval: Option<(f64, f64)>, uncorrected: Option<f64>) -> Self {
        let (ci_lower, ci_upper) = interval.unzip();
        Self { standard_error, ci_lower, ci_upper, uncorrected }
    }
}

impl OfWeight {
    fn new(weight_standard_error: Option<f64>, interval: Option<(f64, f64)>) -> Self {
        let (weight_ci_lower, weight_ci_upper) = interval.unzip();
        Self { weight_standard_error, weight_ci_lower, weight_ci_upper }
    }
}

/// The part of a line that groups and components have alike.
#[derive(Serialize)]
struct Figures {
    column: String,
    r#type: ColumnType,
    role: &'static str,
    level: Option<String>,
    estimate: Option<f64>,
    sd: Option<f64>,
    posterior_mean: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    median: Option<f64>,
}

fn safe(text: &str) -> String {
    spreadsheet_safe(text).into_owned()
}

impl Figures {
    /// `first` is a rate or a mean, and `parameters` are all those of its column.
    fn fitted(first: &ParameterEstimate<'_>, parameters: &[ParameterEstimate<'_>]) -> Self {
        let named = |name: &str| parameters.iter().find(|one| one.parameter == name).map(|one| one.value);
        let share = first.share();
        let (lower, upper) = share.as_ref().map(|share| share.interval).unzip();
        Self {
            column: safe(first.column.name()),
            r#type: first.column.column_type(),
            role: if first.own { "own" } else { "background" },
            level: first.level.map(safe),
            estimate: Some(first.value),
            sd: named("sd"),
            posterior_mean: share.map(|share| share.posterior_mean),
            lower,
            upper,
            median: named("median"),
        }
    }

    fn described(description: &Description, statistic: Option<Statistic>) -> Self {
        let (lower, upper) = statistic.and_then(|statistic| statistic.interval).unzip();
        Self {
            column: safe(&description.column),
            r#type: description.column_type,
            role: "described",
            level: description.level.as_deref().map(safe),
            estimate: statistic.map(|statistic| statistic.value),
            sd: statistic.and_then(|statistic| statistic.sd),
            posterior_mean: None,
            lower,
            upper,
            median: None,
        }
    }

    fn all<'a>(
        estimates: impl Iterator<Item = ParameterEstimate<'a>>,
        described: &[Description],
        statistic: impl Fn(&Description) -> Option<Statistic>,
    ) -> Vec<(Self, Errors)> {
        let estimates: Vec<_> = estimates.collect();
        let fitted = estimates.chunk_by(|a, b| a.column.name() == b.column.name()).flat_map(|parameters| {
            let averages = parameters.iter().filter(|one| matches!(one.parameter, "rate" | "mean"));
            averages.map(move |one| {
                (
                    Self::fitted(one, parameters),
                    Errors::new(one.standard_error, one.confidence_interval, None),
                )
            })
        });
        let outside = described.iter().map(|line| {
            let errors = statistic(line)
                .map(|one| Errors::new(one.standard_error, one.interval, Some(one.uncorrected)));
            (Self::described(line, statistic(line)), errors.unwrap_or_default())
        });
        fitted.chain(outside).collect()
    }
}

pub fn write_groups(out: &mut impl Write, model: &Model, described: &[Description]) -> Result<(), Failure> {
    let mut writer = csv::Writer::from_writer(out);
    for group in model.groups() {
        let owner = OfGroup {
            group: safe(&group.name()),
            size: group.size(),
            weight: group.weight(),
            n_assigned: group.n_assigned(),
            stability: group.stability(),
        };
        let weight = OfWeight::new(group.weight_standard_error(), group.weight_confidence_interval());
        for (figures, errors) in Figures::all(group.estimates(), described, |line| line.groups[group.index()])
        {
            writer.serialize((&owner, figures, errors, &weight))?;
        }
    }
    Ok(writer.flush()?)
}

pub fn write_components(
    out: &mut impl Write,
    model: &Model,
    described: &[Description],
) -> Result<(), Failure> {
    let mut writer = csv::Writer::from_writer(out);
    for component in model.components() {
        let owner = OfComponent {
            component: component.index(),
            size: component.size(),
            weight: component.weight(),
            mean_membership: component.mean_membership(),
        };
        let weight = OfWeight::new(component.weight_standard_error(), component.weight_confidence_interval());
        for (figures, errors) in
            Figures::all(component.estimates(), described, |line| line.components[component.index()])
        {
            writer.serialize((
                &owner,
                figures,
                InGroup { group: safe(&component.group().name()) },
                errors,
                &weight,
            ))?;
        }
    }
    Ok(writer.flush()?)
}
