//! `fabmix compare`: FIC beside BIC and its kin, for each number of components.

use std::{io::Write, path::PathBuf};

use clap::Args;
use fabmix::{screen::Screen, sheet::Digits};
use serde_json::json;

use crate::{
    failure::Failure,
    files::Files,
    flags::ComparisonFlags,
    options::LearnArgs,
    output, paper,
    report::{self, ReportArgs},
};

#[derive(Debug, Args)]
pub struct CompareArgs {
    #[command(flatten)]
    tests: ComparisonFlags,

    /// Save the table
    #[arg(long, value_name = "T.csv")]
    csv: Option<PathBuf>,

    #[command(flatten)]
    explain: ReportArgs,

    /// Print JSON, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    learn: LearnArgs,
}

pub fn run(args: &CompareArgs, files: &mut Files, out: &mut impl Write) -> Result<(), Failure> {
    files.open(&args.learn.inputs(), &[&args.csv, &args.explain.report])?;
    let table = args.learn.table(None)?;
    args.explain.check(&table)?;
    paper::prepare(args.explain.paper.as_deref())?;
    let mut comparison = args.learn.learn(None, |learner| args.tests.apply(learner).compare(&table))?;
    if args.explain.all_pairs {
        comparison.count_dependent_pairs(&table, args.explain.scope())?;
    }
    let referred = args.explain.reference.as_ref().map(|group| comparison.best_model().with_reference(group));
    let referred = referred.transpose()?;
    let model = referred.as_ref().unwrap_or(comparison.best_model());
    let described = model.describe(&table)?;
    files.write(&args.explain.report, |file| {
        let dependence = model.dependence(&table, args.explain.scope())?;
        report::write(file, model, &table, Some(&comparison), dependence.as_ref())
    })?;
    if let Some(folder) = &args.explain.paper {
        paper::write(files, [folder, &args.learn.data], model, &table, &comparison)?;
    }
    files.write_sheets(&args.csv, Digits::Plain, [comparison.sheet()])?;

    output::tell_notes(&comparison.notes);
    if args.json {
        let mut summary = json!(comparison);
        summary["described"] = json!(described);
        summary["samples"] = json!(model.samples());
        summary["invariance"] = json!(model.samples().map_or(Vec::new(), |samples| samples.invariance));
        output::write_json(out, &summary)?;
    } else {
        let screen = Screen::of_table(&table);
        screen.write_columns(out, &table)?;
        screen.write_comparison(out, &comparison)?;
        screen.write_samples(out, model)?;
        screen.write_outcomes(out, model, &described)?;
    }
    Ok(())
}
