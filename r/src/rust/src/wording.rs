//! R's words for the engine's remedies.

use fabmix::{
    message::{Note, Remedy, Setting, Step},
    screen::printable,
};

use crate::value::Value;

/// The settings that are about reading a file. They keep their flags, as in the notes of a model that the program fitted.
const OF_FILES: [Setting; 12] = [
    Setting::Format,
    Setting::Delimiter,
    Setting::Decimal,
    Setting::Encoding,
    Setting::Header,
    Setting::Skip,
    Setting::Sheet,
    Setting::Transpose,
    Setting::Long,
    Setting::ColumnNames,
    Setting::Beside,
    Setting::KeepEmptyRows,
];

pub fn in_r(remedy: &Remedy) -> String {
    let name = |setting: &Setting| argument(&setting.to_string());
    match remedy {
        Remedy::Change(setting) | Remedy::Switch(setting, _) | Remedy::Set(setting, _)
            if OF_FILES.contains(setting) =>
        {
            remedy.to_string()
        }
        Remedy::Change(setting) => name(setting),
        Remedy::Switch(setting, on) => format!("{} = {}", name(setting), if *on { "TRUE" } else { "FALSE" }),
        Remedy::Set(Setting::Missing, setting) => match setting.rsplit_once('=') {
            Some((columns, codes)) => format!("missing = list({} = {})", literal(columns), vector(codes)),
            None => format!("missing = {}", vector(setting)),
        },
        Remedy::Set(
            setting @ (Setting::Tolerance | Setting::Folds | Setting::Groups | Setting::Components),
            number,
        ) => {
            format!("{} = {number}", name(setting))
        }
        Remedy::Set(Setting::Times, setting) => format!("times = {}", waves(setting)),
        Remedy::Set(setting, word) => format!("{} = {}", name(setting), literal(word)),
        Remedy::SetType { column, column_type } => {
            format!("type = c({} = {})", literal(column), literal(column_type))
        }
        Remedy::Take(step) => clause(*step).to_owned(),
    }
}

/// Each note's words and kind, which `r/R/engine.R` signals as a condition.
pub fn notes(notes: &[Note]) -> Value {
    let words = notes.iter().map(|note| printable(&note.message().worded(in_r)).into_owned());
    let kinds = notes.iter().map(|note| format!("{:?}", note.kind()));
    Value::list([("text", Value::from_texts(words)), ("kind", Value::from_texts(kinds))])
}

/// The argument for a flag.
pub fn argument(flag: &str) -> String {
    flag.trim_start_matches('-').replace('-', "_")
}

fn literal(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

fn vector(codes: &str) -> String {
    let code =
        |code: &str| if code.parse().is_ok_and(f64::is_finite) { code.to_owned() } else { literal(code) };
    format!("c({})", Vec::from_iter(codes.split(',').map(code)).join(", "))
}

/// Turns `a,b=0,2` into a named vector. A range of columns stays text, which `times` takes too.
fn waves(setting: &str) -> String {
    let (columns, times) = setting.rsplit_once('=').unwrap_or((setting, ""));
    if times.is_empty() || columns.split(',').count() != times.split(',').count() {
        return literal(setting);
    }
    let waves =
        columns.split(',').zip(times.split(',')).map(|(wave, time)| format!("{} = {time}", literal(wave)));
    format!("c({})", Vec::from_iter(waves).join(", "))
}

fn clause(step: Step) -> &'static str {
    match step {
        Step::MakeGap => "replace it with NA",
        Step::IgnoreColumn => "list the column in ignore",
        Step::MergeLevels => "merge rare levels, or list the column in ignore",
        Step::FitIdentifier => "To fit one, name it in type",
        Step::StateDecimalMark => "convert the column to numbers",
        Step::UseDiagonal => "use covariance = \"diag\"",
        Step::SamplePairs => "leave out all_pairs = TRUE",
        Step::CheckAllPairs => "all_pairs = TRUE",
        Step::SaveAgain => "fit and save again",
        Step::SaveModel => "write_fabmix()",
        Step::SaveEstimates => "tidy(fit)",
        Step::SaveDescribed => "tidy(fit, \"outcomes\")",
        Step::ListAll => "tidy()",
        Step::CrossValidate => "fabmix_compare(data, folds = 5)",
        Step::ReportComparison => "fabmix_report(fit, file, compare = TRUE)",
        Step::CheckHeadings
        | Step::CheckDelimiter
        | Step::AddRows
        | Step::TryDecimalComma
        | Step::TryDecimalPoint => "",
    }
}
