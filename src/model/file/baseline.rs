//! Between what a model knows of its fitted rows and that part of its file.

use super::{check::require, v2};
use crate::{
    Column, Model, Result,
    family::HUGE,
    model::baseline::{Baseline, Margins, Ranks},
};

twins!(v2 struct Margins, ColumnMargins: cuts, tallies);

pub(super) fn write(baseline: &Baseline) -> v2::Baseline {
    let Baseline { discounts, ranks, columns, covariates } = baseline.clone();
    v2::Baseline {
        discounts,
        ranks: ranks.0,
        columns: columns.into(),
        covariates: covariates.map(Into::into),
    }
}

/// `model` has all else that the file holds.
pub(super) fn read(stored: v2::Baseline, model: &Model) -> Result<Baseline> {
    let v2::Baseline { discounts, ranks, columns, covariates } = stored;
    let is_size = |value: &f64| (0.0..HUGE).contains(value);
    let is_sound = discounts.len() == model.n_components()
        && discounts.iter().all(is_size)
        && discounts.contains(&0.0)
        && ranks.iter().all(|[score, rank]| score.abs() < HUGE && (0.0..=1.0).contains(rank))
        && ranks.is_sorted_by(|low, high| low[0] < high[0] && low[1] <= high[1]);
    require(is_sound, "its ranks of unusual rows are out of order or range")?;
    let margins = |stored: v2::ColumnMargins, columns: &[Column]| {
        let margins = Margins::from(stored);
        let lengths = |tallies: &Vec<Vec<f64>>| tallies.iter().map(Vec::len).collect::<Vec<_>>();
        let empty = lengths(&margins.empty(columns));
        let has_cuts = |(cuts, column): (&Vec<f64>, &Column)| {
            cuts.is_sorted() && (cuts.is_empty() || column.levels().is_empty())
        };
        let is_sound = margins.cuts.len() == columns.len()
            && margins.cuts.iter().zip(columns).all(has_cuts)
            && margins
                .tallies
                .iter()
                .all(|tallies| lengths(tallies) == empty && tallies.iter().flatten().all(is_size));
        require(is_sound, "its tallies of the fitted rows do not match its columns").map(|()| margins)
    };
    Ok(Baseline {
        discounts,
        ranks: Ranks(ranks),
        columns: margins(columns, model.columns())?,
        covariates: covariates.map(|stored| margins(stored, model.covariate_columns())).transpose()?,
    })
}
