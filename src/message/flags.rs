//! The command line's words for remedies. No other file of the library spells out a flag.

use std::fmt;

use serde::Serialize;

use super::{Remedy, Setting, Step};

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change(setting) | Self::Switch(setting, true) => write!(f, "{setting}"),
            Self::Switch(setting, false) => write!(f, "--no-{}", setting.to_string().trim_start_matches('-')),
            Self::Set(setting, value) => f.write_str(&for_shell(*setting, value)),
            Self::SetType { column, column_type } => {
                f.write_str(&for_shell(Setting::ColumnType, &format!("{column}={column_type}")))
            }
            Self::Take(step) => f.write_str(step.on_command_line()),
        }
    }
}

/// A flag and its value, written so that the value is not split, run, or taken for another flag.
fn for_shell(setting: Setting, value: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "_-+./:,=@%".contains(character);
    let word = if value.chars().all(is_plain) {
        value.into()
    } else {
        format!("'{}'", value.replace('\'', r"'\''"))
    };
    format!("{setting}{}{word}", if value.starts_with('-') { '=' } else { ' ' })
}

/// Writes a setting's flag, which is its serialised name.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("--")?;
        self.serialize(f)
    }
}

impl Step {
    fn on_command_line(self) -> &'static str {
        match self {
            Self::MakeGap => "pass it to --missing",
            Self::IgnoreColumn => "--ignore the column",
            Self::MergeLevels => "merge rare levels, or leave it out with --ignore",
            Self::FitIdentifier => "Identifiers go into the assignments; --type fits one instead",
            Self::StateDecimalMark => "pass --decimal , or --decimal .",
            Self::UseDiagonal => "use --covariance diag",
            Self::SamplePairs => "leave out --all-pairs",
            Self::CheckAllPairs => "--all-pairs",
            Self::SaveAgain => "fit again with --model",
            Self::SaveModel => "fabmix fit DATA --model FILE",
            Self::SaveEstimates | Self::SaveDescribed => "fabmix fit --group-profiles",
            Self::ListAll => "--json",
            Self::CrossValidate => "fabmix compare --folds 5",
            Self::ReportComparison => "fabmix compare DATA --report R.html",
            Self::CheckHeadings => " (delete a row of units, and --skip any lines above the header)",
            Self::CheckDelimiter => ", or see --delimiter",
            Self::AddRows => "; give a line of column names, then a line for each row",
            Self::TryDecimalComma => ", pass --decimal , if all have commas",
            Self::TryDecimalPoint => ", pass --decimal . if all have points",
        }
    }
}
