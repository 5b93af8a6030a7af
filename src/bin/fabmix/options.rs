//! The options that `fit` and `compare` share.

use std::{
    ops::ControlFlow,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::Args;
use fabmix::{Learner, Model, Result, Table};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    flags::{LossFlags, SearchFlags},
    input::{ReadArgs, RoleArgs},
    output,
};

/// A run shorter than this shows no progress bar.
const QUIET: Duration = Duration::from_millis(500);

#[derive(Debug, Args)]
pub struct LearnArgs {
    /// The table, or - for standard input
    pub data: PathBuf,

    #[command(flatten)]
    roles: RoleArgs,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    losses: LossFlags,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The model and the search")]
struct ModelArgs {
    #[command(flatten)]
    search: SearchFlags,

    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Say on standard error what was tried, why the winner won, and which components joined
    #[arg(long)]
    verbose: bool,

    /// For benches/ablation.py: a JSON object of the search's settings
    #[arg(long, hide = true, value_parser = |changes: &str| Learner::new().tuned(changes))]
    tuning: Option<Learner>,
}

pub fn use_threads(threads: Option<u16>) -> std::io::Result<()> {
    let start = |count: u16| rayon::ThreadPoolBuilder::new().num_threads(count.into()).build_global();
    threads.map_or(Ok(()), start).map_err(std::io::Error::other)
}

impl LearnArgs {
    /// With a `start`, the table has that model's columns.
    pub fn table(&self, start: Option<&Model>) -> std::result::Result<Table, crate::Failure> {
        use_threads(self.model.threads)?;
        let (roles, frame) = (self.roles.roles()?, self.read.read(&self.data, start)?);
        Ok(start
            .map_or_else(|| Table::new(&frame, &roles), |start| Table::for_model(&frame, &roles, start))?)
    }

    /// The table and its side files.
    pub fn inputs(&self) -> Vec<&std::path::Path> {
        self.read.inputs(&self.data)
    }

    pub fn max_components(&self) -> Option<usize> {
        self.model.search.value("max-components")?.parse().ok()
    }

    /// Does `work` with the learner that the options describe. Its method is that of the `start`, if there is one and no
    /// flag names another. A long run shows a bar on a terminal.
    pub fn learn<T>(&self, start: Option<&Model>, work: impl FnOnce(Learner) -> Result<T>) -> Result<T> {
        let Self { model, losses, .. } = self;
        let method = start.map(|start| start.search().method).unwrap_or_default();
        let mut learner =
            losses.apply(model.search.apply(model.tuning.clone().unwrap_or_default().method(method)));
        let (bar, began) = (ProgressBar::new(1).with_finish(ProgressFinish::AndClear), Instant::now());
        if model.verbose {
            let bar = bar.clone();
            learner = learner.log(move |line| {
                bar.suspend(|| output::tell(&format!("{:.2} s", began.elapsed().as_secs_f64()), line));
            });
        }
        if bar.is_hidden() {
            return work(learner);
        }
        let style = ProgressStyle::with_template("{prefix:11} {bar:30} {pos}/{len}  {elapsed}  {msg}");
        let bar = style.into_iter().fold(bar, ProgressBar::with_style);
        work(learner.progress(move |progress| {
            if began.elapsed() > QUIET {
                bar.set_prefix(progress.stage.to_string());
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
                bar.set_message(format!("{} passes over the rows", progress.passes));
            }
            ControlFlow::Continue(())
        }))
    }
}
