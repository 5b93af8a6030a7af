//! `fabmix fit`: learn the groups and their number.

use std::{io::Write, path::PathBuf};

use clap::Args;
use fabmix::Learner;
use serde_json::json;

use crate::{Failure, assignments, options::LearnArgs, output, screen};

#[derive(Debug, Args)]
pub struct FitArgs {
    /// Fit exactly this many components
    #[arg(long, value_name = "K")]
    components: Option<usize>,

    /// Save the model, for `predict` and `sample`
    #[arg(long, value_name = "M.json")]
    model: Option<PathBuf>,

    /// Save each row's component and probabilities
    #[arg(long, value_name = "A.csv")]
    assignments: Option<PathBuf>,

    /// Copy every column of the input into the assignments, not just the identifiers
    #[arg(long, requires = "assignments")]
    keep_columns: bool,

    /// Print JSON, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    learn: LearnArgs,
}

pub fn run(args: &FitArgs, out: &mut impl Write) -> Result<(), Failure> {
    let [mut model_file, mut assignments_file] =
        output::stage(&[&args.learn.data], [&args.model, &args.assignments])?;
    let table = args.learn.table()?;
    let model = args
        .learn
        .learn(|learner| args.components.into_iter().fold(learner, Learner::components).fit(&table))?;
    let ari = model.adjusted_rand_index(&table)?;

    if let Some(file) = &mut model_file {
        file.write_all(model.to_json().as_bytes())?;
    }
    if let Some(file) = &mut assignments_file {
        let is_copied = |name: &str| args.keep_columns || table.identifiers().iter().any(|id| id == name);
        let copied: Vec<_> = table.frame().columns().filter(|column| is_copied(column.name())).collect();
        assignments::write(file, model.assign(table.frame())?, model.n_components(), &copied)?;
    }
    output::commit([model_file, assignments_file])?;

    output::tell_notes(model.notes());
    if args.json {
        let mut summary = model.summary();
        summary["set_aside"] = table
            .set_aside()
            .iter()
            .map(|column| json!({ "name": column.name(), "reason": column.reason() }))
            .collect();
        if table.truth().is_some() {
            summary["ari"] = json!(ari);
        }
        output::write_json(out, &summary)?;
    } else {
        screen::write_columns(out, &table)?;
        screen::write_model(out, &model, table.truth().zip(ari))?;
    }
    Ok(())
}
