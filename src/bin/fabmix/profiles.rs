//! The profiles as a tidy CSV: a line for each component, column and level.

use std::io::Write;

use fabmix::{ColumnType, Component, Description, Estimate, Model, Profile, Share};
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
        }
    }

    fn fitted(component: Component<'_>, profile: &Profile<'_>) -> Vec<Self> {
        let role = if profile.own { "own" } else { "background" };
        let line = Self::new(component, profile.column.name(), profile.column.column_type(), role);
        let of_share = |share: &Share<'_>| Self {
            level: Some(spreadsheet_safe(share.level).into_owned()),
            estimate: Some(share.rate),
            posterior_mean: Some(share.posterior_mean),
            lower: Some(share.interval.0),
            upper: Some(share.interval.1),
            ..line.clone()
        };
        match &profile.estimate {
            Estimate::Binary(share) => vec![of_share(share)],
            Estimate::Categorical { levels, .. } => levels.iter().map(of_share).collect(),
            &Estimate::Count { mean, .. } => vec![Self { estimate: Some(mean), ..line }],
            &Estimate::Gaussian { mean, sd, .. } => vec![Self { estimate: Some(mean), sd: Some(sd), ..line }],
            _ => vec![line],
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
        let fitted = component.profiles().flat_map(|profile| Line::fitted(component, &profile));
        let outside = described.iter().map(|description| Line::described(component, description));
        fitted.chain(outside).try_for_each(|line| writer.serialize(line))?;
    }
    Ok(writer.flush()?)
}
