//! The `fabmix` command line.

mod beta;
mod input;
mod text;

use std::{io, process::ExitCode};

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Rates, credible intervals and losses for counts of successes and failures
    Beta(beta::BetaArgs),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Library(#[from] fabmix::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn main() -> ExitCode {
    let Command::Beta(args) = Command::parse();
    let Err(failure) = beta::run(&args, &mut io::stdout().lock()) else { return ExitCode::SUCCESS };
    eprintln!("error: {failure}");
    ExitCode::from(if matches!(failure, Failure::Library(fabmix::Error::InvalidOption { .. })) {
        2
    } else {
        1
    })
}
