//! The heat map of components by columns, ordered so that its structure shows.

use serde_json::{Value, json};

use super::MOST_GROUPS;
use crate::{
    Model, ParameterEstimate,
    math::{arg_max, dot},
};

const MOST_LINES: usize = 64;
/// Shades on each side of the average, and the standard deviations that each covers.
const SHADES: f64 = 4.0;
const SHADE_WIDTH: f64 = 0.35;

/// One level's share, or one column's mean, across the components.
struct Line<'a> {
    /// By component.
    estimates: Vec<ParameterEstimate<'a>>,
    overall: f64,
    /// The standard deviation over all rows.
    spread: f64,
}

impl<'a> Line<'a> {
    /// Those of the column at this position in the model.
    fn of(model: &'a Model, position: usize) -> Vec<Self> {
        let by_component: Vec<Vec<_>> =
            model.components().map(|component| component.averages_of(position).collect()).collect();
        let line = |at: usize| {
            let estimates: Vec<_> = by_component.iter().map(|averages| averages[at]).collect();
            let mean = |term: &dyn Fn(&ParameterEstimate<'_>) -> f64| {
                dot(&model.mixture.weights, &estimates.iter().map(term).collect::<Vec<_>>())
            };
            let overall = mean(&|one| one.value);
            let variance = mean(&|one| one.spread.unwrap_or(0.0).powi(2) + (one.value - overall).powi(2));
            Self { estimates, overall, spread: variance.sqrt() }
        };
        (0..by_component[0].len()).map(line).collect()
    }

    /// How far a component lies from the average, in standard deviations.
    fn deviation(&self, component: usize) -> f64 {
        (self.estimates[component].value - self.overall) / self.spread.max(f64::MIN_POSITIVE)
    }
}

pub(super) fn map(model: &Model) -> Value {
    let all: Vec<Line<'_>> =
        (0..model.columns().len()).flat_map(|position| Line::of(model, position)).collect();
    let n_shown = model.n_components().min(MOST_GROUPS);
    let mut lines = most_telling(&all, n_shown);
    let order = chain(&lines, n_shown);
    // Lines that peak in the same component come together, which draws a diagonal.
    let peak = |line: &Line<'_>| arg_max(order.iter().map(|&component| line.deviation(component)));
    let height = |line: &Line<'_>| line.deviation(order[peak(line)]);
    lines.sort_by(|a, b| peak(a).cmp(&peak(b)).then(height(b).total_cmp(&height(a))));

    let cell = |line: &Line<'_>, component: usize| {
        let estimate = &line.estimates[component];
        json!({
            "value": estimate.value,
            "own": estimate.own,
            "shade": (line.deviation(component) / SHADE_WIDTH).round().clamp(-SHADES, SHADES) as i8,
            "interval": estimate.share().map(|share| share.interval),
        })
    };
    let row = |line: &&Line<'_>| {
        json!({
            "column": line.estimates[0].column.name(),
            "level": line.estimates[0].level,
            "overall": line.overall,
            "spread": line.spread,
            "cells": order.iter().map(|&component| cell(line, component)).collect::<Value>(),
        })
    };
    json!({ "order": order, "n_lines": all.len(), "lines": lines.iter().map(row).collect::<Value>() })
}

/// The components take turns to pick the line on which they stand out most, so small ones show too.
fn most_telling<'a, 'm>(all: &'a [Line<'m>], n_components: usize) -> Vec<&'a Line<'m>> {
    let separates = |line: &&Line<'_>| line.estimates.iter().any(|estimate| estimate.own);
    let mut rest: Vec<&Line<'_>> = all.iter().filter(separates).collect();
    if rest.is_empty() {
        rest.extend(all);
    }
    let n_lines = MOST_LINES.min(rest.len());
    let pick =
        |component: usize| rest.remove(arg_max(rest.iter().map(|line| line.deviation(component).abs())));
    (0..n_components).cycle().take(n_lines).map(pick).collect()
}

/// The components from the largest on, each followed by the one most like it.
fn chain(lines: &[&Line<'_>], n_components: usize) -> Vec<usize> {
    let (mut order, mut rest) = (vec![0], (1..n_components).collect::<Vec<_>>());
    while let Some(&last) = order.last().filter(|_| !rest.is_empty()) {
        let likeness = |&other: &usize| {
            -lines.iter().map(|line| (line.deviation(last) - line.deviation(other)).powi(2)).sum::<f64>()
        };
        order.push(rest.remove(arg_max(rest.iter().map(likeness))));
    }
    order
}
