//! `fabmix fit`: learn the groups and their number.

use std::{io::Write, num::NonZeroUsize, path::PathBuf};

use clap::Args;
use fabmix::{
    By, Changes, Comparison, Forms, Learner, Method, Model, Table,
    screen::Screen,
    sheet::{self, Digits},
};
use serde_json::json;

use crate::{
    assignments,
    failure::Failure,
    files::Files,
    flags::CountFlags,
    options::LearnArgs,
    output, paper,
    rename::Names,
    report::{self, ReportArgs},
};

/// A report also scores other counts within these rows, these components, and this product of rows,
/// columns and components.
const COMPARED_ROWS: usize = 50_000;
const COMPARED_COMPONENTS: usize = 25;
const COMPARED_SIZE: usize = 3_000_000;
/// A table that is small enough at the usual limit on components is compared first, which finds its model too.
const USUAL_LIMIT: usize = 20;

#[derive(Debug, Args)]
pub struct FitArgs {
    #[command(flatten)]
    count: CountFlags,

    /// A name for each group, largest first. The model keeps them
    #[arg(long, value_name = "A,B")]
    names: Option<Names>,

    /// Go on from a saved model, keeping its method, its columns and its groups' numbers and names, and say what changed
    #[arg(long, value_name = "OLD.json")]
    from: Option<PathBuf>,

    /// Save the model, for `predict` and `sample`
    #[arg(long, value_name = "M.json")]
    model: Option<PathBuf>,

    /// Save each row's group, component and probabilities
    #[arg(long, value_name = "A.csv")]
    assignments: Option<PathBuf>,

    /// Copy every column of the input into the assignments, not just the identifiers
    #[arg(long, requires = "assignments")]
    keep_columns: bool,

    /// Add to the assignments why each row is in its group and what makes it odd, in up to N cells each
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = assignments::USUAL_REASONS, requires = "assignments")]
    reasons: Option<NonZeroUsize>,

    /// Add to the assignments each row's BCH weight in each group, for a further model in another program
    #[arg(long, requires = "assignments")]
    bch: bool,

    /// Save each group's size, stability, rates and means, one to a line
    #[arg(long, value_name = "G.csv")]
    group_profiles: Option<PathBuf>,

    /// Save the same for each component
    #[arg(long, value_name = "P.csv")]
    profiles: Option<PathBuf>,

    #[command(flatten)]
    explain: ReportArgs,

    /// Add the bootstrap test of each count, on B drawn tables, to the paper's enumeration
    #[arg(long, value_name = "B", requires = "paper")]
    bootstrap: Option<usize>,

    /// Print JSON, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    learn: LearnArgs,
}

pub fn run(args: &FitArgs, files: &mut Files, out: &mut impl Write) -> Result<(), Failure> {
    files.open(
        &Vec::from_iter(args.learn.inputs().into_iter().chain(args.from.as_deref())),
        &[&args.model, &args.assignments, &args.group_profiles, &args.profiles, &args.explain.report],
    )?;
    let start = args.from.as_ref().map(Model::load).transpose()?;
    let table = args.learn.table(start.as_ref())?;
    args.explain.check(&table)?;
    paper::prepare(args.explain.paper.as_deref())?;
    let is_compared_first = args.explain.report.is_some() && is_small(args, &table, USUAL_LIMIT);
    let comparison = match args.explain.paper {
        Some(_) => Some(compare(args, &table)?),
        None => is_compared_first.then(|| compare_for_report(args, &table)).flatten(),
    };
    let (model, changes) = learn(args, start.as_ref(), comparison.as_ref(), &table)?;
    let group_ari = model.group_adjusted_rand_index(&table)?;
    let (described, dependence) = (model.describe(&table)?, model.dependence(&table, args.explain.scope())?);

    files.write(&args.model, |file| Ok(file.write_all(model.to_json().as_bytes())?))?;
    files.write(&args.assignments, |file| {
        let is_copied = |name: &str| args.keep_columns || table.identifiers().iter().any(|id| id == name);
        let copied: Vec<_> = table.frame().columns().filter(|column| is_copied(column.name())).collect();
        let (assigned, bch) =
            (model.assign(table.frame())?, args.bch.then(|| model.bch_weights(&table)).transpose()?);
        assignments::write(file, &model, table.frame(), assigned, &copied, args.reasons, bch.as_ref())
    })?;
    for (path, by) in [(&args.group_profiles, By::Group), (&args.profiles, By::Component)] {
        files.write_sheets(path, Digits::Float, sheet::profiles(&model, by, &described))?;
    }
    if let Some((folder, enumeration)) = args.explain.paper.as_deref().zip(comparison.as_ref()) {
        paper::write(files, [folder, &args.learn.data], &model, &table, enumeration)?;
    }
    files.write(&args.explain.report, |file| {
        let is_compared_last = !is_compared_first && is_small(args, &table, model.n_components());
        let comparison =
            comparison.or_else(|| is_compared_last.then(|| compare_for_report(args, &table)).flatten());
        report::write(file, &model, &table, comparison.as_ref(), dependence.as_ref())
    })?;

    output::tell_notes(model.notes());
    if args.json {
        let mut summary = model.summary();
        summary["set_aside"] = table
            .set_aside()
            .iter()
            .map(|column| json!({ "name": column.name(), "reason": column.reason() }))
            .collect();
        if table.truth().is_some() {
            let are_one = model.n_groups() == model.n_components();
            summary["ari"] = json!(if are_one { group_ari } else { model.adjusted_rand_index(&table)? });
            summary["group_ari"] = json!(group_ari);
        }
        summary["classification"] = json!(model.classification(&table)?);
        summary["described"] = json!(described);
        summary["dependence"] = json!(dependence);
        summary["changes"] = json!(changes);
        output::write_json(out, &summary)?;
    } else {
        let screen = Screen::of_table(&table);
        screen.write_columns(out, &table)?;
        screen.write_answer(out, &model, table.truth().zip(group_ari), dependence.as_ref())?;
        changes.iter().try_for_each(|changes| screen.write_changes(out, &model, changes))?;
        screen.write_outcomes(out, &model, &described)?;
        screen.write_details(out, &model, dependence.as_ref())?;
    }
    Ok(())
}

/// The model that a comparison came upon, if a fit would only find it again.
fn found_by<'a>(args: &FitArgs, comparison: &'a Comparison) -> Option<&'a Model> {
    let best = comparison.best_model();
    let is_free = args.count.is_empty() && best.search().method == Method::Fab;
    is_free.then_some(best)
}

fn learn(
    args: &FitArgs,
    start: Option<&Model>,
    comparison: Option<&Comparison>,
    table: &Table,
) -> fabmix::Result<(Model, Option<Changes>)> {
    let (model, changes) = args.learn.learn(start, |learner| {
        let learner = args.count.apply(learner);
        let Some(start) = start else {
            let found = comparison.and_then(|comparison| found_by(args, comparison));
            return Ok((found.cloned().map_or_else(|| learner.fit(table), Ok)?, None));
        };
        let refit = learner.refit(start, table)?;
        Ok((refit.model, Some(refit.changes)))
    })?;
    let model = args.names.iter().try_fold(model, |model, names| model.with_names(&names.0))?;
    Ok((args.explain.reference.iter().try_fold(model, |model, group| model.with_reference(group))?, changes))
}

/// Whether a report compares the counts, if its model has this many components.
fn is_small(args: &FitArgs, table: &Table, count: usize) -> bool {
    let (rows, count) = (table.n_rows(), args.learn.max_components().unwrap_or(count));
    rows <= COMPARED_ROWS
        && count <= COMPARED_COMPONENTS
        && rows * table.columns().len() * count <= COMPARED_SIZE
}

/// The comparison only adds to the page, so its failure does not lose the fit.
fn compare_for_report(args: &FitArgs, table: &Table) -> Option<Comparison> {
    let tell = |error: &_| output::tell("note", &format!("the report compares no other counts: {error}"));
    compare(args, table).inspect_err(tell).ok()
}

fn compare(args: &FitArgs, table: &Table) -> fabmix::Result<Comparison> {
    // The table of forms takes several times as long as the fit, and only a paper needs it.
    let forms = if args.explain.paper.is_some() { Forms::Auto } else { Forms::Never };
    let mut comparison = args.learn.learn(None, |learner| {
        args.bootstrap.into_iter().fold(learner.forms(forms), Learner::bootstrap).compare(table)
    })?;
    if args.explain.all_pairs {
        comparison.count_dependent_pairs(table, args.explain.scope())?;
    }
    Ok(comparison)
}
