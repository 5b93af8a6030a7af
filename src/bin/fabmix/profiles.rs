//! The profiles as a tidy CSV: a line for each component, column and level.

use std::io::Write;

use fabmix::{ColumnType, Component, Description, Model, ParameterEstimate};
use serde::Serialize;

use crate::{Failure, text::spreadsheet_safe};

#[derive(Clone, Serialize)]
struct Line {
    component: usize,
    size: f64,
    weight: f64,
    mean_membership: Option<f64>,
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

impl Line {
    fn new(component: Component<'_>, column: &str, r#type: ColumnType, role: &'static str) -> Self {
        Self {
            component: component.index(),
            size: component.size(),
            weight: component.weight(),
            mean_membership: component.mean_membership(),
            column: spreadsheet_safe(column).into_owned(),
            r#type,
            role,
            level: None,
            estimate: None,
            sd: None,
            posterior_mean: None,
            lower: None,
            upper: None,
            median: None,
        }
    }

    /// `first` is a rate or a mean, and `parameters` are all those of its column.
    fn fitted(
        component: Component<'_>,
        first: &ParameterEstimate<'_>,
        parameters: &[ParameterEstimate<'_>],
    ) -> Self {
        let named = |name: &str| parameters.iter().find(|one| one.parameter == name).map(|one| one.value);
        let share = first.share();
        let role = if first.own { "own" } else { "background" };
        let (lower, upper) = share.as_ref().map(|share| share.interval).unzip();
        Self {
            level: first.level.map(|level| spreadsheet_safe(level).into_owned()),
            estimate: Some(first.value),
            sd: named("sd"),
            median: named("median"),
            posterior_mean: share.map(|share| share.posterior_mean),
            lower,
            upper,
            ..Self::new(component, first.column.name(), first.column.column_type(), role)
        }
    }

    fn described(component: Component<'_>, description: &Description) -> Self {
        let statistic = description.components[component.index()];
        let (lower, upper) = statistic.and_then(|statistic| statistic.interval).unzip();
        Self {
            level: description.level.as_deref().map(|level| spreadsheet_safe(level).into_owned()),
            estimate: statistic.map(|statistic| statistic.value),
            sd: statistic.and_then(|statistic| statistic.sd),
            lower,
            upper,
            ..Self::new(component, &description.column, description.column_type, "described")
        }
    }
}

pub fn write(out: &mut impl Write, model: &Model, described: &[Description]) -> Result<(), Failure> {
    let mut writer = csv::Writer::from_writer(out);
    for component in model.components() {
        let estimates: Vec<_> = component.estimates().collect();
        let fitted = estimates.chunk_by(|a, b| a.column.name() == b.column.name()).flat_map(|parameters| {
            let averages = parameters.iter().filter(|one| matches!(one.parameter, "rate" | "mean"));
            averages.map(move |average| Line::fitted(component, average, parameters))
        });
        let outside = described.iter().map(|description| Line::described(component, description));
        fitted.chain(outside).try_for_each(|line| writer.serialize(line))?;
    }
    Ok(writer.flush()?)
}
