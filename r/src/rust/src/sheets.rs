//! The writer of sheets for R, and the sheets that `tidy` gives by name.

use fabmix::{
    By, Model,
    sheet::{self, Entry, FieldType, Notation, RowSheets, Sheet},
};

use crate::{
    explain::scope,
    request::{Answer, Request},
    value::{NO_INTEGER, Value},
};

/// A list of columns, of which `r/R/tidy.R` makes a data frame.
pub fn columns(sheet: Sheet) -> Value {
    Value::list(
        sheet.flat().fields().iter().map(|field| (&field.name, vector(field.field_type, &field.entries))),
    )
}

fn vector(field_type: FieldType, entries: &[Entry]) -> Value {
    let flag = |entry: &Entry| if let Entry::Flag(flag) = entry { Some(*flag) } else { None };
    let whole =
        |entry: &Entry| if let Entry::Whole(whole) = entry { i32::try_from(*whole).ok() } else { None };
    let number = |entry: &Entry| if let Entry::Number(number) = entry { *number } else { f64::NAN };
    let list = |entry: &Entry| {
        if let Entry::List(list) = entry { vector(FieldType::Index, list) } else { Value::Null }
    };
    let text = |entry: &Entry| (!matches!(entry, Entry::Missing)).then(|| entry.words(Notation::Plain).0);
    match field_type {
        FieldType::Flag => Value::Logical(entries.iter().map(flag).collect()),
        FieldType::Whole | FieldType::Index => {
            Value::Integer(entries.iter().map(|entry| whole(entry).unwrap_or(NO_INTEGER)).collect())
        }
        FieldType::Number => Value::Real(entries.iter().map(number).collect()),
        FieldType::List => Value::each(entries.iter().map(list)),
        FieldType::Text | FieldType::Term | FieldType::Interval | FieldType::Measured => {
            Value::Text(entries.iter().map(text).collect())
        }
    }
}

/// The sheet that `what` names, or `NULL` if the model has none such.
pub fn named(request: &Request) -> Answer {
    let (model, by) = (&request.model()?, by(request));
    let table = || request.table_of(model);
    let described = || Answer::Ok(model.describe(&table()?)?);
    let sheet = match request["what"].text().unwrap_or_default() {
        "estimates" => Some(sheet::estimates(model, by)),
        "groups" => Some(sheet::classes(model, By::Group).rename(&[("name", "group")])),
        "components" => Some(sheet::classes(model, By::Component)),
        "marks" => Some(sheet::marks(model)),
        "loadings" => sheet::loadings(model),
        "covariates" => sheet::coefficients(model),
        "covariate_tests" => sheet::covariate_tests(model),
        "sample_shares" => sheet::sample_shares(model),
        "differing_items" => sheet::differences(model),
        "invariance" => sheet::invariance(model),
        "curves" => sheet::curve_coefficients(model),
        "curve_points" => sheet::curve_points(model),
        "outcomes" => Some(sheet::outcomes(model, by, &described()?)),
        "outcome_pairs" => Some(sheet::outcome_pairs(model, &described()?)),
        "adjusted" => Some(sheet::adjusted_outcomes(model, &described()?)),
        "adjusted_pairs" => Some(sheet::adjusted_pairs(model, &described()?)),
        "outcome_regressions" => Some(sheet::outcome_coefficients(model, &described()?)),
        "classification" => Some(sheet::classification(model, &model.classification(&table()?)?)),
        "dependence" => model.dependence(&table()?, scope(request))?.map(|found| {
            let mut sheet = Sheet::of(&found.pairs);
            sheet.text("first", |pair| Some(&pair.columns[0]));
            sheet.text("second", |pair| Some(&pair.columns[1]));
            sheet.text("first_level", |pair| Some(&pair.levels[0]));
            sheet.text("second_level", |pair| Some(&pair.levels[1]));
            sheet.number("observed", |pair| pair.observed);
            sheet.number("expected", |pair| pair.expected);
            sheet.number("residual", |pair| pair.residual);
            sheet.flag("dependent", |pair| pair.dependent);
            sheet.finish()
        }),
        "drift" => model.drift(&request.frame_for(model)?)?.map(|columns| sheet::drift(&columns)),
        "reasons" => Some(reasons(request, model)?),
        "fills" => Some(fills(request, model)?),
        _ => None,
    };
    Ok(sheet.map(columns).unwrap_or_default())
}

pub fn by(request: &Request) -> By {
    if request["by"].text() == Some("component") { By::Component } else { By::Group }
}

fn reasons(request: &Request, model: &Model) -> Answer<Sheet> {
    let frame = request.frame_for(model)?;
    let assignments = model.assign(&frame)?.with_reasons(request["most"].count().unwrap_or(1));
    Ok(RowSheets::new(model, &frame, &assignments).reasons(assignments))
}

fn fills(request: &Request, model: &Model) -> Answer<Sheet> {
    let fills = model.impute(&request.frame_for(model)?)?;
    let mut sheet = Sheet::of(&fills);
    sheet.index("row", |fill| fill.row);
    sheet.text("column", |fill| Some(fill.column.name()));
    sheet.text("value", |fill| Some(&fill.value));
    Ok(sheet.finish())
}
