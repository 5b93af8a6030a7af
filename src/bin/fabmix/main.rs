//! The `fabmix` command line.

mod assignments;
mod beta;
mod compare;
mod failure;
mod files;
mod fit;
mod flags;
mod input;
mod options;
mod output;
mod paper;
mod predict;
mod rename;
mod report;
mod sample;
mod text;

use std::{
    ffi::OsString,
    io::{self, BufWriter, IsTerminal, Write},
    process::ExitCode,
};

use clap::Parser;
use fabmix::Error;

use crate::{failure::Failure, files::Files, text::Terminal};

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
    /// Name a saved model's groups, without refitting
    Rename(rename::RenameArgs),
    /// Draw rows from a saved model
    Sample(sample::SampleArgs),
    /// Rates, credible intervals and losses for counts of successes and failures
    Beta(beta::BetaArgs),
}

/// Each command writes its files before it prints, so a closed pipe costs none of them.
fn run(command: &Command) -> Result<(), Failure> {
    let (out, mut files) = (&mut BufWriter::new(io::stdout().lock()), Files::default());
    let is_terminal = io::stdout().is_terminal();
    let done = match command {
        Command::Fit(args) => fit::run(args, &mut files, out),
        Command::Compare(args) => compare::run(args, &mut files, out),
        Command::Predict(args) => predict::run(args, &mut files, &mut Terminal::new(&mut *out, is_terminal)),
        Command::Rename(args) => rename::run(args, &mut files, out),
        Command::Sample(args) => sample::run(args, &mut Terminal::new(&mut *out, is_terminal)),
        Command::Beta(args) => beta::run(args, out),
    };
    match done.and_then(|()| Ok(out.flush()?)) {
        Err(failure) if !failure.is_closed_pipe() => Err(failure),
        _ => files.commit(),
    }
}

/// The number after `--reasons` is optional, and clap would take a path that follows the flag for it.
fn arguments() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let is_number = |word: &OsString| word.to_str().is_some_and(|word| word.parse::<f64>().is_ok());
    for at in 1..words.iter().position(|word| word == "--").unwrap_or(words.len()) {
        if words[at] == "--reasons" && !words.get(at + 1).is_some_and(is_number) {
            words[at].push(format!("={}", assignments::USUAL_REASONS));
        }
    }
    words
}

fn main() -> ExitCode {
    let Err(failure) = run(&Command::parse_from(arguments())) else { return ExitCode::SUCCESS };
    output::tell("error", &failure.to_string());
    match failure {
        Failure::Usage(_) | Failure::Library(Error::InvalidOption { .. } | Error::UnknownColumn { .. }) => {
            ExitCode::from(2)
        }
        _ => ExitCode::FAILURE,
    }
}
