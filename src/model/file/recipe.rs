//! Between a recipe and its part of the file.

use std::sync::Arc;

use super::{check::require, convert::each_into, damaged, v3};
use crate::{
    Result,
    data::{Codes, FileLayout, Long, Recipe, Split},
};

twins!(v3 struct Long, Long: id, key, value);
twins!(v3 struct Codes, Codes: columns, codes);
twins!(v3 struct Split, Split: column, separator, parts);

pub(super) fn write(recipe: &Recipe) -> Option<v3::Recipe> {
    let FileLayout {
        format,
        delimiter,
        decimal,
        encoding,
        header,
        skip,
        sheet,
        transpose,
        long,
        column_names,
        marks,
    } = recipe.layout.clone();
    let (format, long) = (format.map(|format| format.to_string()), long.map(Into::into));
    let described =
        recipe.described.iter().map(|(name, given)| (name.clone(), given.map(|one| one.to_string())));
    (*recipe != Recipe::default()).then(|| v3::Recipe {
        layout: v3::FileLayout {
            format,
            delimiter,
            decimal,
            encoding,
            header,
            skip,
            sheet,
            transpose,
            long,
            column_names,
            marks,
        },
        missing: recipe.missing.clone(),
        missing_in: each_into(&recipe.missing_in),
        found: recipe.found.as_deref().map(each_into),
        reaches: recipe.reaches.clone(),
        binarises: recipe.binarises,
        splits: each_into(&recipe.splits),
        boxes: recipe.boxes.clone(),
        ticks_need_answers: recipe.ticks_need_answers,
        weights: recipe.weights.clone(),
        truth: recipe.truth.clone(),
        described: described.collect(),
        orders: recipe.orders.clone(),
    })
}

pub(super) fn read(stored: v3::Recipe) -> Result<Arc<Recipe>> {
    let v3::FileLayout {
        format,
        delimiter,
        decimal,
        encoding,
        header,
        skip,
        sheet,
        transpose,
        long,
        column_names,
        marks,
    } = stored.layout;
    let format =
        format.map(|word| word.parse()).transpose().map_err(|_| damaged("its table's format is unknown"))?;
    let long = long.map(Into::into);
    require(marks.is_none_or(|[_, mark]| ['.', ','].contains(&mark)), "its decimal mark is unknown")?;
    let described = stored.described.into_iter().map(|(name, given)| {
        let given = given.map(|word| word.parse()).transpose();
        Ok((name, given.map_err(|_| damaged("an outside variable's type is unknown"))?))
    });
    Ok(Arc::new(Recipe {
        layout: FileLayout {
            format,
            delimiter,
            decimal,
            encoding,
            header,
            skip,
            sheet,
            transpose,
            long,
            column_names,
            marks,
        },
        missing: stored.missing,
        missing_in: each_into(&stored.missing_in),
        found: stored.found.as_deref().map(each_into),
        reaches: stored.reaches,
        binarises: stored.binarises,
        splits: each_into(&stored.splits),
        boxes: stored.boxes,
        ticks_need_answers: stored.ticks_need_answers,
        weights: stored.weights,
        truth: stored.truth,
        described: described.collect::<Result<_>>()?,
        orders: stored.orders,
    }))
}
