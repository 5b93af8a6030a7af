//! Python's words for the engine's remedies.

use fabmix::message::{Note, NoteKind, Remedy, Setting, Step};

/// What only the command line can do keeps its words. A model that was fitted there can have such notes.
pub fn in_python(remedy: &Remedy) -> String {
    let words = match remedy {
        Remedy::Change(setting) => parameter(*setting).map(str::to_owned),
        Remedy::Switch(setting, on) => assign(*setting, if *on { "True" } else { "False" }),
        // The estimator has no such roles, and leaving the column out does all that they would for the fit.
        Remedy::Set(Setting::Id | Setting::Truth, column) => Some(format!("ignore=[{}]", literal(column))),
        Remedy::Set(Setting::Missing, setting) => setting.rsplit_once('=').map(|(columns, codes)| {
            format!("missing={{{}: [{}]}}", literal(columns), codes.replace(',', ", "))
        }),
        Remedy::Set(setting @ (Setting::Tolerance | Setting::Folds | Setting::Groups), number) => {
            assign(*setting, number)
        }
        Remedy::Set(setting, word) => assign(*setting, &literal(word)),
        Remedy::SetType { column, column_type } => {
            assign(Setting::ColumnType, &format!("{{{}: {}}}", literal(column), literal(column_type)))
        }
        Remedy::Take(step) => clause(*step).map(str::to_owned),
    };
    words.unwrap_or_else(|| remedy.to_string())
}

pub fn notes(notes: &[Note]) -> Vec<String> {
    notes.iter().map(|note| note.message().worded(in_python)).collect()
}

/// The estimator warns of convergence in its own class, and columns that are set aside change nothing.
pub fn cautions(all: &[Note]) -> Vec<String> {
    let is_routine = |note: &&Note| {
        matches!(note.kind(), NoteKind::NotConverged | NoteKind::SetAside | NoteKind::Abridged)
    };
    notes(&all.iter().filter(|note| !is_routine(note)).cloned().collect::<Vec<_>>())
}

fn assign(setting: Setting, value: &str) -> Option<String> {
    Some(format!("{}={value}", parameter(setting)?))
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n"))
}

fn parameter(setting: Setting) -> Option<&'static str> {
    Some(match setting {
        Setting::Method => "method",
        Setting::Components => "n_components",
        Setting::MaxComponents => "max_components",
        Setting::Covariance => "covariance_type",
        Setting::Structure => "structure",
        Setting::Guard => "guard",
        Setting::Restarts => "n_init",
        Setting::MaxIter => "max_iter",
        Setting::Tolerance => "tol",
        Setting::Folds => "folds",
        Setting::Threads => "n_threads",
        Setting::Prior => "prior",
        Setting::PriorLoss => "prior_loss",
        Setting::InverseTemperature => "inverse_temperature",
        Setting::Successes => "successes",
        Setting::Failures => "failures",
        Setting::Level => "level",
        Setting::Truth => "truth",
        Setting::Weights => "sample_weight",
        Setting::ColumnType => "column_types",
        Setting::GapsAsLevel => "gaps_as_level",
        Setting::Distributions => "distributions",
        Setting::Order => "level_orders",
        Setting::Groups => "n_groups",
        Setting::MinShare => "min_share",
        Setting::Replicates => "n_replicates",
        Setting::Covariates => "covariates",
        Setting::OneStep => "one_step",
        Setting::SamplingWeights => "sampling_weights",
        Setting::Cluster => "cluster",
        Setting::Strata => "strata",
        Setting::Bootstrap => "bootstrap",
        Setting::Names => "group_names",
        Setting::Binarise => "binarise",
        Setting::Missing => "missing",
        Setting::KeepCodes => "keep_codes",
        Setting::Id
        | Setting::Format
        | Setting::Delimiter
        | Setting::Decimal
        | Setting::Encoding
        | Setting::Header
        | Setting::Skip
        | Setting::Sheet
        | Setting::Transpose
        | Setting::Long
        | Setting::ColumnNames
        | Setting::Beside
        | Setting::KeepEmptyRows => return None,
    })
}

fn clause(step: Step) -> Option<&'static str> {
    Some(match step {
        Step::MakeGap => "replace it with NaN",
        Step::IgnoreColumn => "list the column in ignore",
        Step::MergeLevels => "merge rare levels, or list the column in ignore",
        Step::FitIdentifier => "To fit one, name it in column_types",
        Step::StateDecimalMark => "convert the column to numbers",
        Step::UseDiagonal => "use covariance_type='diag'",
        Step::SaveAgain => "fit and save again",
        Step::SaveModel => "FABMixture.save",
        Step::SaveEstimates => "group_estimates_.to_csv(path)",
        Step::CrossValidate => "fabmix.compare(X, folds=5)",
        Step::ReportComparison => "report(X, compare=True)",
        Step::CheckHeadings
        | Step::CheckDelimiter
        | Step::AddRows
        | Step::TryDecimalComma
        | Step::TryDecimalPoint => "",
        Step::SamplePairs | Step::CheckAllPairs | Step::SaveDescribed => return None,
    })
}
