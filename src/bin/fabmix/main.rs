//! The `fabmix` command line.

mod assignments;
mod beta;
mod compare;
mod details;
mod explain;
mod fit;
mod input;
mod layout;
mod marks;
mod options;
mod output;
mod predict;
mod profiles;
mod report;
mod sample;
mod screen;
mod shape;
mod text;

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use clap::Parser;
use fabmix::Error;

/// Finds the groups in a table, how many there are, and what marks each.
#[derive(Parser)]
#[command(name = "fabmix", version)]
enum Command {
    /// Learn the groups and their number
    Fit(fit::FitArgs),
    /// Show FIC beside BIC and other criteria for each number of groups
    Compare(compare::CompareArgs),
    /// Assign rows to a saved model's groups
    Predict(predict::PredictArgs),
    /// Draw rows from a saved model
    Sample(sample::SampleArgs),
    /// Rates, credible intervals and losses for counts of successes and failures
    Beta(beta::BetaArgs),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Library(#[from] Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Usage(String),
}

impl From<csv::Error> for Failure {
    fn from(error: csv::Error) -> Self {
        Self::Io(match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }
}

fn run(command: &Command) -> Result<(), Failure> {
    let out = &mut BufWriter::new(io::stdout().lock());
    match command {
        Command::Fit(args) => fit::run(args, out),
        Command::Compare(args) => compare::run(args, out),
        Command::Predict(args) => predict::run(args, out),
        Command::Sample(args) => sample::run(args, out),
        Command::Beta(args) => beta::run(args, out),
    }?;
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let failure = match run(&Command::parse()) {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader has what it wanted, as in `fabmix predict … | head`.
        Err(Failure::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(failure) => failure,
    };
    output::tell("error", &failure.to_string());
    match failure {
        Failure::Usage(_) | Failure::Library(Error::InvalidOption { .. } | Error::UnknownColumn { .. }) => {
            ExitCode::from(2)
        }
        _ => ExitCode::FAILURE,
    }
}
