//! The answer: how many groups, how large, and what marks each.

use serde_json::{Value, json};

use super::{MOST_GROUPS, lines::in_level_order};
use crate::{Group, Kind, Mark, Model, ParameterEstimate};

/// Marks in all cards together, and in one.
const MOST_MARKS: usize = 200;
const MOST_MARKS_EACH: usize = 6;
/// A mark weaker than this share of a group's strongest is left out.
const FAINT_MARK: f64 = 0.1;
/// The levels that are listed for a categorical mark.
const MOST_LEVELS: usize = 4;
const RARE_LEVEL: f64 = 0.05;

pub(super) fn overview(model: &Model) -> Value {
    json!({
        "n_rows": model.n_rows(),
        "total_weight": model.total_weight(),
        "n_columns": model.columns().len(),
        "n_groups": model.n_groups(),
        "n_components": model.n_components(),
        "kind": model.kind(),
        "meaning": model.kind().map(Kind::meaning),
        "n_replicates": model.n_replicates(),
        "n_unstable": model.groups().filter(|group| group.is_stable() == Some(false)).count(),
        "is_given": model.has_given_groups(),
        "is_refit": model.is_refit(),
        "is_baskets": model.is_baskets(),
        "has_shrunk_rates": model.has_shrunk_rates(),
        "has_gains": model.loocv_gain().is_some() && (model.has_shrunk_rates() || model.is_baskets()),
        "prior_strength": model.prior_strength(),
        "row_size": model.row_size().map(|size| [size.sd.exp(), size.sd_between_groups.exp()]),
        "n_parameters": model.n_parameters(),
        "log_likelihood": model.log_likelihood(),
        "fic": model.fic().map(|fic| fic.value()),
        "bic": model.bic(),
        "relative_entropy": model.relative_entropy(),
        "loocv": model.loocv(),
        "single_loocv": model.single_component_loocv(),
        "n_background": model.background_columns().count(),
        "search": model.search(),
        "has_errors": model.error_method().has_errors(),
        "error_words": model.error_method().to_string(),
        "has_sampling_weights": model.survey_design().is_some_and(|design| design.sampling_weights.is_some()),
    })
}

/// `None` if the groups go by their numbers.
pub(super) fn names(model: &Model) -> Option<Vec<String>> {
    model.has_names().then(|| model.group_names())
}

pub(super) fn cards(model: &Model) -> Value {
    let room = (MOST_MARKS / model.n_groups().min(MOST_GROUPS)).min(MOST_MARKS_EACH);
    let card = |group: Group<'_>| {
        let marks = group.marks();
        let telling = marks.iter().take_while(|mark| mark.strength >= FAINT_MARK * marks[0].strength);
        json!({
            "index": group.index(),
            "size": group.size(),
            "weight": group.weight(),
            "interval": group.weight_confidence_interval(),
            "n_assigned": group.n_assigned().unwrap_or(group.size()),
            "mean_ones": group.mean_ones(),
            "loocv_gain": group.loocv_gain(),
            "n_components": group.components().len(),
            "stability": group.stability(),
            "is_stable": group.is_stable(),
            "marks": telling.take(room).filter_map(|mark| detail(model, group, mark)).collect::<Value>(),
        })
    };
    model.groups().take(MOST_GROUPS).map(card).collect()
}

/// A mark, with the shares of its column's commonest levels or the spread of its values.
fn detail(model: &Model, group: Group<'_>, mark: &Mark<'_>) -> Option<Value> {
    let column = mark.column;
    let position = model.columns().iter().position(|other| std::ptr::eq(other, column))?;
    let mut detail = json!(mark);
    detail["type"] = json!(column.column_type());
    let (marked, mut others): (Vec<_>, Vec<_>) =
        group.averages_of(position).partition(|average| average.level == mark.level);
    if let Some(first_level) = column.levels().first() {
        others.retain(|other| other.value >= RARE_LEVEL);
        others.sort_by(|a, b| b.value.total_cmp(&a.value));
        let shown: Vec<_> = marked.iter().chain(&others).take(MOST_LEVELS).map(|one| one.level).collect();
        let in_order =
            in_level_order(model, position, group.averages_of(position).collect(), |one| one.level);
        let shares = in_order.iter().filter(|one| shown.contains(&one.level)).map(ParameterEstimate::share);
        detail["shares"] = json!(shares.collect::<Vec<_>>());
        detail["first_level"] = json!(first_level);
    } else {
        detail["sd"] = json!(marked.first()?.spread);
        detail["median"] =
            json!(group.estimates_of(position).find(|one| one.parameter == "median").map(|one| one.value));
    }
    Some(detail)
}
