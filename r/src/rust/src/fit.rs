//! The commands that make a model, and what R keeps of one.

use fabmix::{Model, screen::Screen, sheet};

use crate::{
    explain::{screen, written},
    request::{Answer, Request},
    sheets,
    value::{NO_INTEGER, Value},
    wording::{self, in_r},
};

/// A fresh fit, or a refit if the request has a model.
pub fn fit(request: &Request) -> Answer {
    let start = (!request["model"].is_null()).then(|| request.model()).transpose()?;
    let (table, learner) = (request.table(start.as_ref())?, request.learner(start.as_ref())?);
    let Some(start) = start else { return Ok(fitted(&labelled(request, learner.fit(&table)?)?, [])) };
    let refit = learner.refit(&start, &table)?;
    let model = labelled(request, refit.model)?;
    let text =
        written(|out| screen(request, Screen::of_table(&table)).write_changes(out, &model, &refit.changes))?;
    let changes = Value::list([
        ("groups", sheets::columns(sheet::changes(&model, &refit.changes))),
        ("shifts", sheets::columns(sheet::shifts(&model, &refit.changes))),
        ("text", text),
    ]);
    Ok(fitted(&model, [("changes", changes)]))
}

pub fn compare(request: &Request) -> Answer {
    let table = request.table(None)?;
    let comparison = request.learner(None)?.compare(&table)?.numbered_from_one();
    let screen = screen(request, Screen::of_table(&table));
    let text = written(|out| {
        screen.write_columns(out, &table)?;
        screen.write_comparison(out, &comparison)?;
        screen.write_samples(out, comparison.best_model())
    })?;
    let chosen = serde_json::json!(comparison.chosen);
    let counts = chosen
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(criterion, count)| Some((criterion, Value::from(count.as_u64()? as usize))));
    Ok(Value::list([
        ("fits", sheets::columns(comparison.sheet())),
        ("forms", comparison.forms_sheet().map(sheets::columns).unwrap_or_default()),
        ("chosen", Value::list(counts)),
        ("advice", comparison.advice.worded(in_r).into()),
        ("text", text),
        ("notes", wording::notes(&comparison.notes)),
        ("best", fitted(&labelled(request, comparison.best_model().clone())?, [])),
    ]))
}

pub fn regroup(request: &Request) -> Answer {
    let cut = |model: Model, count| model.with_groups(count);
    Ok(fitted(
        &labelled(request, request["groups"].count().into_iter().try_fold(request.model()?, cut)?)?,
        [],
    ))
}

pub fn load(request: &Request) -> Answer {
    Ok(fitted(&Model::load(request.path())?.numbered_from_one(), []))
}

pub fn save(request: &Request) -> Answer {
    request.model()?.save(request.path())?;
    Ok(Value::Null)
}

/// The model with R's numbers, and with any names and reference group that were asked for.
fn labelled(request: &Request, model: Model) -> Answer<Model> {
    let mut model = model.numbered_from_one();
    if !request["names"].is_null() {
        model = model.with_names(request["names"].texts())?;
    }
    Ok(request["reference"].texts().iter().try_fold(model, |model, group| model.with_reference(group))?)
}

/// The elements of a fit, which `?fabmix` lists.
fn fitted<const N: usize>(model: &Model, more: [(&'static str, Value); N]) -> Value {
    let distributions = Vec::from_iter(model.distributions());
    let columns = Value::list([
        ("column", Value::from_texts(distributions.iter().map(|one| one.column.name()))),
        ("type", Value::from_texts(distributions.iter().map(|one| one.column.column_type()))),
        ("distribution", Value::from_texts(distributions.iter().map(|one| one.distribution))),
    ]);
    let freedom = model.degrees_of_freedom().and_then(|freedom| freedom.try_into().ok());
    let elements = [
        ("n_groups", model.n_groups().into()),
        ("n_components", model.n_components().into()),
        ("kind", Value::Text(vec![model.kind().map(|kind| kind.to_string())])),
        ("group_names", Value::from_texts(model.group_names())),
        ("shares", Value::Real(model.groups().map(|group| group.weight()).collect())),
        ("log_likelihood", model.log_likelihood().into()),
        ("n_parameters", model.n_parameters().into()),
        ("total_weight", model.total_weight().into()),
        ("fic", model.fic().map(|fic| fic.value()).into()),
        ("bic", model.bic().into()),
        ("aic", model.aic().into()),
        ("entropy", model.relative_entropy().into()),
        ("loocv", model.loocv().into()),
        ("g_squared", model.g_squared().into()),
        ("degrees_of_freedom", Value::Integer(vec![freedom.unwrap_or(NO_INTEGER)])),
        ("converged", model.search().converged.into()),
        ("seed", (model.search().seed as f64).into()),
        ("columns", columns),
        ("notes", wording::notes(model.notes())),
        ("model", model.to_json().into()),
    ];
    Value::list(elements.into_iter().chain(more))
}
