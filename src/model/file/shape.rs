//! Between a mixture that has a shape and format 2.

use std::sync::Arc;

use super::{
    check::require,
    convert::{each_into, read_parameters, write_parameters},
    v2, v3,
};
use crate::{
    Column, Model, PlainFit, Result,
    family::{
        Design, HUGE,
        items::{Item, Law, MOST_NODES, Slope},
    },
    limits,
    mixture::{Mixture, Shape},
    model::training::Training,
    recode::{Amount, OutlierDensity, Packing, Part, Recoding},
};

twins!(v2 struct Amount, Amount: logarithm, piles, step, center, scale, is_never_negative);
twins!(v2 struct Item, Item: law, slope, pseudo_row, start);
twins!(v2 struct OutlierDensity, OutlierDensity: base, by_feature, medians, largest, ranges, needs_wild_cell);
twins!(v2 struct PlainFit, PlainFit: n_components, fic_gain);
twins!(v2 enum Slope: None, Shared, Own);
twins!(v2 enum Law: Free { n_levels, partial }, Ordinal { scores }, Poisson, NegativeBinomial { has_extra_zeros });
twins!(v2 enum Part:
    Levels { column }, Crossed { columns }, Dummies { columns, has_reference }, Count { column },
    Scores { column, values, step }, Amount { column, amount });

pub(super) fn write(model: &Model) -> Option<v2::Shape> {
    let mixture = Some(&model.mixture).filter(|mixture| !mixture.is_own_portrait())?;
    let Shape { recoding, design, charge } = mixture.shape.as_deref()?;
    let outliers = |density: &OutlierDensity| v2::Outliers {
        share: mixture.outliers,
        n_rows: model.n_outliers(),
        density: density.clone().into(),
    };
    Some(v2::Shape {
        parts: each_into(&recoding.parts),
        items: each_into(&design.items),
        n_nodes: design.n_nodes,
        steps: design.steps.clone(),
        tail_freedom: model.tail_freedom(),
        outliers: recoding.outliers.as_ref().map(outliers),
        charge: *charge,
        parameters: write_parameters(mixture),
        plain_fit: model.plain_fit().map(Into::into),
    })
}

/// Also completes the training record.
pub(super) fn read(
    stored: v2::Shape,
    shrinkage: Option<&v3::Shrinkage>,
    columns: &[Column],
    training: &mut Training,
) -> Result<Mixture> {
    let v2::Shape { parts, items, n_nodes, steps, tail_freedom, outliers, charge, parameters, plain_fit } =
        stored;
    let (packings, parts) = (Packing::of(columns), each_into(&parts));
    check_parts(&parts, &packings)?;
    let mut recoding = Recoding::new(packings, parts);
    let design = Design {
        items: each_into(&items),
        n_nodes,
        has_heavy_tails: tail_freedom.is_some(),
        steps,
        shrinks: shrinkage.is_some(),
    };
    check_design(&design, &recoding)?;
    let share = outliers.as_ref().map_or(0.0, |outliers| outliers.share);
    training.n_outliers = outliers.as_ref().map_or(0.0, |outliers| outliers.n_rows);
    training.plain_fit = plain_fit.map(Into::into);
    recoding.outliers = outliers.map(|outliers| outliers.density.into());
    require(
        (0.0..1.0).contains(&share) && is_sound(&[charge]),
        "the outliers' share or the charge is out of range",
    )?;
    check_outliers(&recoding)?;
    let neutral = Mixture::shaped(Arc::new(Shape { recoding, design, charge }));
    Ok(Mixture { outliers: share, ..read_parameters(parameters, neutral, tail_freedom, shrinkage)? })
}

fn is_sound(values: &[f64]) -> bool {
    values.iter().all(|value| value.abs() < HUGE)
}

fn is_positive(values: &[f64]) -> bool {
    values.iter().all(|&value| value.is_normal() && value > 0.0)
}

fn check_parts(parts: &[Part], packings: &[Packing]) -> Result<()> {
    let mut covered: Vec<usize> = parts.iter().flat_map(Part::columns).copied().collect();
    covered.sort_unstable();
    let in_order = parts.iter().map(|part| part.columns().first()).is_sorted();
    require(
        in_order && covered.into_iter().eq(0..packings.len()),
        "its parts do not cover each column once",
    )?;
    let suits = |part: &Part| {
        let mut levels = part.columns().iter().map(|&column| packings[column].n_levels());
        match part {
            Part::Levels { .. } => levels.all(|count| count > 0),
            Part::Crossed { columns } => {
                let size = levels.clone().fold(1, |size: usize, count| size.saturating_mul(count + 1));
                columns.len() > 1 && size <= limits::LEVELS && levels.all(|count| count > 0)
            }
            Part::Dummies { columns, .. } => {
                (2..=limits::LEVELS).contains(&columns.len()) && levels.all(|count| count == 2)
            }
            Part::Count { .. } => levels.all(|count| count == 0),
            Part::Scores { values, step, .. } => {
                (2..=limits::LEVELS).contains(&values.len())
                    && values.is_sorted_by(|a, b| a < b)
                    && is_positive(&[*step])
                    && levels.all(|count| count == 0)
            }
            Part::Amount { amount, .. } => {
                is_positive(&[amount.step, amount.scale]) && levels.all(|count| count == 0)
            }
        }
    };
    require(parts.iter().all(suits), "a part does not suit its columns")
}

fn check_design(design: &Design, recoding: &Recoding) -> Result<()> {
    let (layout, is_plain) = (&recoding.layout, design.items.is_empty());
    let sized = (is_plain
        || (design.items.len() == layout.n_discrete() + layout.n_counts && !design.shrinks))
        && (1..=if is_plain { 1 } else { MOST_NODES }).contains(&design.n_nodes)
        && design.steps.len() == layout.n_reals;
    require(sized, "its distributions do not match its columns")?;
    let suits = |(index, part): (usize, &Part)| {
        let patterns = part.patterns(&recoding.packings);
        let partial = Part::partial_levels(&patterns);
        let Some(item) = recoding.positions(index)[0].and_then(|position| design.items.get(position)) else {
            return partial.is_empty();
        };
        let has_law = match &item.law {
            Law::Free { .. } => {
                !patterns.is_empty()
                    && item.law == Law::Free { n_levels: patterns.len() - partial.len(), partial }
            }
            Law::Ordinal { scores } => {
                scores.len() == patterns.len() && partial.is_empty() && scores.len() > 2 && is_sound(scores)
            }
            Law::Poisson | Law::NegativeBinomial { .. } => patterns.is_empty(),
        };
        has_law
            && (item.pseudo_row.len(), item.start.len()) == (item.law.n_slots(), item.law.n_values())
            && is_sound(&item.pseudo_row)
            && is_sound(&item.start)
    };
    require(recoding.parts.iter().enumerate().all(suits), "a distribution does not suit its column")
}

fn check_outliers(recoding: &Recoding) -> Result<()> {
    let Some(OutlierDensity { base, by_feature, medians, largest, ranges, .. }) = &recoding.outliers else {
        return Ok(());
    };
    let layout = &recoding.layout;
    let sound = [by_feature.len(), medians.len(), largest.len(), ranges.len()]
        == [layout.n_features(), layout.n_counts, layout.n_counts, layout.n_reals]
        && is_sound(&[*base])
        && is_sound(by_feature)
        && is_positive(medians)
        && largest.iter().all(|largest| (0.0..HUGE).contains(largest))
        && ranges.iter().all(|range| is_sound(range) && is_positive(&range[1..]));
    require(sound, "the outliers' density does not match its columns")
}
