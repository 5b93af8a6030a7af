//! The command line's words for remedies. No other file of the library spells out a flag.

use std::fmt;

use super::{Remedy, Setting, Step};

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change(setting) | Self::Switch(setting, true) => f.write_str(setting.flag()),
            Self::Switch(setting, false) => write!(f, "--no-{}", setting.flag().trim_start_matches('-')),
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
    format!("{}{}{word}", setting.flag(), if value.starts_with('-') { '=' } else { ' ' })
}

impl Setting {
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Method => "--method",
            Self::Components => "--components",
            Self::MaxComponents => "--max-components",
            Self::Covariance => "--covariance",
            Self::Structure => "--structure",
            Self::Guard => "--guard",
            Self::Restarts => "--restarts",
            Self::MaxIter => "--max-iter",
            Self::Tolerance => "--tol",
            Self::Folds => "--folds",
            Self::Threads => "--threads",
            Self::Prior => "--prior",
            Self::PriorLoss => "--prior-loss",
            Self::InverseTemperature => "--inverse-temperature",
            Self::Successes => "--successes",
            Self::Failures => "--failures",
            Self::Level => "--level",
            Self::Id => "--id",
            Self::Truth => "--truth",
            Self::Weights => "--weights",
            Self::ColumnType => "--type",
            Self::GapsAsLevel => "--gaps-as-level",
            Self::Format => "--format",
            Self::Delimiter => "--delimiter",
            Self::Decimal => "--decimal",
            Self::Encoding => "--encoding",
            Self::Header => "--header",
            Self::Skip => "--skip",
            Self::KeepEmptyRows => "--keep-empty-rows",
            Self::Distributions => "--distributions",
            Self::Order => "--order",
            Self::Groups => "--groups",
            Self::MinShare => "--min-share",
            Self::Replicates => "--replicates",
            Self::Missing => "--missing",
            Self::Sheet => "--sheet",
            Self::Covariates => "--covariates",
            Self::OneStep => "--one-step",
            Self::SamplingWeights => "--sampling-weights",
            Self::Cluster => "--cluster",
            Self::Strata => "--strata",
            Self::Bootstrap => "--bootstrap",
            Self::Names => "--names",
            Self::Transpose => "--transpose",
            Self::Long => "--long",
            Self::Binarise => "--binarise",
            Self::ColumnNames => "--column-names",
            Self::Beside => "--beside",
            Self::KeepCodes => "--keep-codes",
        }
    }
}

impl Step {
    pub(crate) fn on_command_line(self) -> &'static str {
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
