//! The options that explain a fit, which `fit` and `compare` share, and the page that they save.

use std::{borrow::Cow, io::Write, path::PathBuf};

use clap::Args;
use fabmix::{Comparison, Dependence, Model, PairScope, Report, Table, screen::printable};

use crate::failure::Failure;

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// Save a self-contained page that explains the groups
    #[arg(long, value_name = "R.html")]
    pub report: Option<PathBuf>,

    /// Save a paper's tables (CSV, Word and LaTeX), figures (SVG) and methods paragraph in this folder
    #[arg(long, value_name = "FOLDER")]
    pub paper: Option<PathBuf>,

    /// The group that covariates are compared with, by its number or its name [default: 0]
    #[arg(long, value_name = "G")]
    pub reference: Option<String>,

    /// Look for dependent column pairs in the whole table [default: 5000 rows, columns with 256 levels in all]
    #[arg(long)]
    pub all_pairs: bool,
}

impl ReportArgs {
    /// Refuses before the fit what would be refused after it.
    pub fn check(&self, table: &Table) -> Result<(), Failure> {
        if self.reference.is_some() && table.covariates().is_empty() {
            let fault =
                "--reference: it is the group that covariates are compared with; name some with --covariates";
            return Err(Failure::Usage(fault.into()));
        }
        Ok(())
    }

    pub fn scope(&self) -> PairScope {
        if self.all_pairs { PairScope::All } else { PairScope::Bounded }
    }
}

pub fn write(
    out: &mut impl Write,
    model: &Model,
    table: &Table,
    comparison: Option<&Comparison>,
    dependence: Option<&Dependence>,
) -> Result<(), Failure> {
    let mut report = Report::new(model, table).command(command());
    report = comparison.into_iter().fold(report, Report::comparison);
    report = dependence.into_iter().fold(report, Report::dependence);
    Ok(out.write_all(report.to_html()?.as_bytes())?)
}

/// The command of this run, as a shell would take it.
fn command() -> String {
    let words = std::env::args_os().skip(1).map(|word| quoted(word.as_encoded_bytes()).into_owned());
    std::iter::once("fabmix".to_owned()).chain(words).collect::<Vec<_>>().join(" ")
}

fn quoted(word: &[u8]) -> Cow<'_, str> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+./:,=@%".contains(byte);
    match str::from_utf8(word) {
        Ok(text) if !word.is_empty() && word.iter().all(is_plain) => text.into(),
        Ok(text) if printable(text) == text => format!("'{}'", text.replace('\'', r"'\''")).into(),
        // What a page cannot show is spelled out in bytes.
        _ => format!("$'{}'", word.escape_ascii()).into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_quoted_only_where_a_shell_needs_it() {
        let words: [&[u8]; 5] = [b"a/b.csv", b"", b"it's $HOME", b"a\tb'", b"\xff"];
        assert_eq!(words.map(super::quoted), ["a/b.csv", "''", r"'it'\''s $HOME'", r"$'a\tb\''", r"$'\xff'"]);
    }
}
