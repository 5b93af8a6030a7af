//! The heat map of components by columns, ordered so that its structure shows.

use serde_json::{Value, json};

use super::MOST_GROUPS;
use crate::{
    Column, ColumnType, Model,
    math::{arg_max, dot},
    model::Slot,
};

const MOST_LINES: usize = 64;
/// Shades on each side of the average, and the standard deviations that each covers.
const SHADES: f64 = 4.0;
const SHADE_WIDTH: f64 = 0.35;

/// One level's share, or one column's mean, across the components.
struct Line<'a> {
    column: &'a Column,
    slot: &'a Slot,
    level: Option<usize>,
    values: Vec<f64>,
    overall: f64,
    /// The standard deviation over all rows.
    spread: f64,
}

impl<'a> Line<'a> {
    fn of(model: &Model, column: &'a Column, slot: &'a Slot) -> Vec<Self> {
        let mixture = &model.mixture;
        let line = |level, means_and_variances: Vec<(f64, f64)>| {
            let (values, variances): (Vec<f64>, Vec<f64>) = means_and_variances.into_iter().unzip();
            let overall = dot(&mixture.weights, &values);
            let between: Vec<f64> = values.iter().map(|value| (value - overall).powi(2)).collect();
            let spread = (dot(&mixture.weights, &variances) + dot(&mixture.weights, &between)).sqrt();
            Self { column, slot, level, values, overall, spread }
        };
        match *slot {
            Slot::Real { index, center, scale } => {
                let margins = mixture.normals.iter().map(|normal| {
                    (
                        center + scale * normal.mean[index],
                        scale * scale * normal.covariance().get(index, index),
                    )
                });
                vec![line(None, margins.collect())]
            }
            Slot::Rate(_, ref span) => {
                let rates = |at: usize| mixture.rates.iter().map(move |rates| span.of(&rates.values)[at]);
                let shares = |level| line(Some(level), rates(level).map(|p| (p, p * (1.0 - p))).collect());
                match column.column_type() {
                    ColumnType::Binary => vec![shares(1)],
                    ColumnType::Categorical => (0..span.slots.len()).map(shares).collect(),
                    _ => vec![line(None, rates(0).map(|mean| (mean, mean)).collect())],
                }
            }
        }
    }

    /// How far a component lies from the average, in standard deviations.
    fn deviation(&self, component: usize) -> f64 {
        (self.values[component] - self.overall) / self.spread.max(f64::MIN_POSITIVE)
    }
}

pub(super) fn map(model: &Model) -> Value {
    let columns = model.columns().iter().zip(&model.slots);
    let all: Vec<Line<'_>> = columns.flat_map(|(column, slot)| Line::of(model, column, slot)).collect();
    let n_shown = model.n_components().min(MOST_GROUPS);
    let mut lines = most_telling(&all, model, n_shown);
    let order = chain(&lines, n_shown);
    // Lines that peak in the same component come together, which draws a diagonal.
    let peak = |line: &Line<'_>| arg_max(order.iter().map(|&component| line.deviation(component)));
    let height = |line: &Line<'_>| line.deviation(order[peak(line)]);
    lines.sort_by(|a, b| peak(a).cmp(&peak(b)).then(height(b).total_cmp(&height(a))));

    let components: Vec<_> = model.components().collect();
    let cell = |line: &Line<'_>, component: usize| {
        let interval = match (line.slot, line.level) {
            (Slot::Rate(_, span), Some(level)) => {
                Some(components[component].share(line.column, span, level).interval)
            }
            _ => None,
        };
        json!({
            "value": line.values[component],
            "own": components[component].owns(line.slot),
            "shade": (line.deviation(component) / SHADE_WIDTH).round().clamp(-SHADES, SHADES) as i8,
            "interval": interval,
        })
    };
    let row = |line: &&Line<'_>| {
        json!({
            "column": line.column.name(),
            "level": line.level.map(|level| &line.column.levels()[level]),
            "overall": line.overall,
            "spread": line.spread,
            "cells": order.iter().map(|&component| cell(line, component)).collect::<Value>(),
        })
    };
    json!({ "order": order, "n_lines": all.len(), "lines": lines.iter().map(row).collect::<Value>() })
}

/// The components take turns to pick the line on which they stand out most, so small ones show too.
fn most_telling<'a, 'm>(all: &'a [Line<'m>], model: &Model, n_components: usize) -> Vec<&'a Line<'m>> {
    let separates = |line: &&Line<'_>| model.components().any(|component| component.owns(line.slot));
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
