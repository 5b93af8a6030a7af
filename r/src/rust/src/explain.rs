//! A fit for people: as text, as a page, and as the files of a paper.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use fabmix::{Comparison, Forms, Model, PairScope, Paper, Report, StagedFile, Table, screen::Screen};

use crate::{
    request::{Answer, Failure, Request},
    value::Value,
    wording::in_r,
};

/// A screen with R's words, and the width of its console.
pub fn screen(request: &Request, screen: Screen) -> Screen {
    request["width"].count().into_iter().fold(screen.wording(in_r), Screen::width)
}

pub fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Answer {
    let mut out = Vec::new();
    write(&mut out)?;
    Ok(String::from_utf8_lossy(&out).trim_start_matches('\n').to_owned().into())
}

pub fn print(request: &Request) -> Answer {
    let model = request.model()?;
    let screen = screen(request, Screen::of_model(&model));
    written(|out| {
        screen.write_answer(out, &model, None, None)?;
        screen.write_outcomes(out, &model, &[])
    })
}

/// All that `fabmix fit` prints, or without a table all that the model alone can say.
pub fn summary(request: &Request) -> Answer {
    let model = request.model()?;
    let table = (!request["data"].is_null()).then(|| request.table_of(&model)).transpose()?;
    let (mut agreement, mut described, mut dependence) = (None, Vec::new(), None);
    if let Some(table) = &table {
        agreement = table.truth().zip(model.group_adjusted_rand_index(table)?);
        (described, dependence) = (model.describe(table)?, model.dependence(table, scope(request))?);
    }
    let screen = screen(request, table.as_ref().map_or_else(|| Screen::of_model(&model), Screen::of_table));
    written(|out| {
        table.iter().try_for_each(|table| screen.write_columns(out, table))?;
        screen.write_answer(out, &model, agreement, dependence.as_ref())?;
        screen.write_outcomes(out, &model, &described)?;
        screen.write_details(out, &model, dependence.as_ref())
    })
}

pub fn report(request: &Request) -> Answer {
    let (file, model) = (StagedFile::new(request.path())?, request.model()?);
    let table = request.table_of(&model)?;
    // The table of forms takes several times as long as the fit, and only a paper needs it.
    let comparison =
        request["compare"].is_true().then(|| compare(request, &model, &table, Forms::Never)).transpose()?;
    let dependence = model.dependence(&table, scope(request))?;
    let mut report = Report::new(&model, &table).wording(in_r);
    report = request["call"].text().into_iter().fold(report, Report::command);
    report = dependence.iter().fold(comparison.iter().fold(report, Report::comparison), Report::dependence);
    save(file, report.to_html()?.as_bytes())?;
    Ok(Value::Null)
}

/// Gives the names of the files that were written, and of any others that an earlier paper left in the folder.
pub fn paper(request: &Request) -> Answer {
    let (folder, model) = (request.path(), request.model()?);
    let table = request.table_of(&model)?;
    make_folder(folder)?;
    let comparison = compare(request, &model, &table, Forms::Auto)?;
    let contents = Paper::new(&model, &table).comparison(&comparison).contents()?;
    for (name, bytes) in &contents {
        save(StagedFile::new(&folder.join(name))?, bytes)?;
    }
    let (written, others): (Vec<&str>, _) =
        Paper::FILE_NAMES.iter().partition(|name| contents.iter().any(|(written, _)| written == *name));
    let stale = others.iter().filter(|name| folder.join(name).exists());
    Ok(Value::list([("written", Value::from_texts(written)), ("stale", Value::from_texts(stale))]))
}

fn make_folder(folder: &Path) -> Answer<()> {
    fs::create_dir_all(folder)
        .map_err(|error| Failure(format!("the folder {} cannot be made: {error}", folder.display())))
}

fn compare(request: &Request, model: &Model, table: &Table, forms: Forms) -> Answer<Comparison> {
    let mut comparison =
        request.learner(Some(model))?.seed(model.search().seed).forms(forms).compare(table)?;
    if request["all_pairs"].is_true() {
        comparison.count_dependent_pairs(table, PairScope::All)?;
    }
    Ok(comparison.numbered_from_one())
}

pub fn scope(request: &Request) -> PairScope {
    if request["all_pairs"].is_true() { PairScope::All } else { PairScope::Bounded }
}

fn save(mut file: StagedFile, bytes: &[u8]) -> Answer<()> {
    file.write_all(bytes)?;
    Ok(file.commit()?)
}
