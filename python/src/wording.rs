//! Python's words for the engine's remedies.

use fabmix::message::{Note, NoteKind, Remedy, Setting, Step};

/// What only the command line can do keeps its words. A model that was fitted there can have such notes.
pub fn in_python(remedy: &Remedy) -> String {
    let words = match remedy {
        Remedy::Change(_) => parameter(&remedy.to_string()),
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
    Some(format!("{}={value}", parameter(&Remedy::Change(setting).to_string())?))
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n"))
}

/// The parameter for a flag, where Python has one. Most have the flag's name, and the rest have scikit-learn's.
pub fn parameter(flag: &str) -> Option<String> {
    let name = match flag.trim_start_matches('-') {
        "components" => "n_components",
        "groups" => "n_groups",
        "replicates" => "n_replicates",
        "restarts" => "n_init",
        "threads" => "n_threads",
        "seed" => "random_state",
        "covariance" => "covariance_type",
        "weights" => "sample_weight",
        "type" => "column_types",
        "order" => "level_orders",
        "names" => "group_names",
        "id" | "format" | "delimiter" | "decimal" | "encoding" | "header" | "skip" | "sheet"
        | "transpose" | "long" | "column-names" | "beside" | "keep-empty-rows" => return None,
        same => same,
    };
    Some(name.replace('-', "_"))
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
        Step::ListAll => "summary()",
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
