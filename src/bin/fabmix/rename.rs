//! `fabmix rename`: name a saved model's groups.

use std::{io::Write, path::PathBuf};

use clap::Args;
use fabmix::{Model, screen::Screen};

use crate::{failure::Failure, files::Files};

/// What `--names` lists. A name with a comma goes in double quotes, as in a CSV file.
#[derive(Debug, Clone)]
pub struct Names(pub Vec<String>);

impl std::str::FromStr for Names {
    type Err = csv::Error;

    fn from_str(list: &str) -> Result<Self, csv::Error> {
        let records = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(list.as_bytes())
            .into_deserialize();
        Ok(Self(records.collect::<Result<Vec<Vec<String>>, _>>()?.concat()))
    }
}

#[derive(Debug, Args)]
pub struct RenameArgs {
    /// A model saved by `fit --model`
    #[arg(value_name = "M.json")]
    saved: PathBuf,

    /// A name for each group, in their order
    #[arg(long, value_name = "A,B")]
    names: Names,

    /// First join the model's components into this many groups
    #[arg(long, value_name = "G")]
    groups: Option<usize>,

    /// Save the named model here [default: in the place of M.json]
    #[arg(long, value_name = "NEW.json")]
    model: Option<PathBuf>,
}

pub fn run(args: &RenameArgs, files: &mut Files, out: &mut impl Write) -> Result<(), Failure> {
    let model = args
        .groups
        .into_iter()
        .try_fold(Model::load(&args.saved)?, |model, count| model.with_groups(count))?;
    let (model, target) = (model.with_names(&args.names.0)?, args.model.clone().or(Some(args.saved.clone())));
    files.open(&[], &[&target])?;
    files.write(&target, |file| Ok(file.write_all(model.to_json().as_bytes())?))?;
    Ok(Screen::of_model(&model).write_groups(out, &model)?)
}
