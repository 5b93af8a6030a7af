//! The classes' rates and means: in long form for CSV and Python, and side by side for a paper.

use super::{
    Entry, Field, FieldType, Sheet, SheetBuilder,
    classes::{COMPONENT_PROFILES, GROUP_PROFILES, readable_classes},
};
use crate::{By, Class, Column, ColumnType, Description, Model, ParameterEstimate, Share};

/// A rate or a mean.
struct ProfileLine<'a> {
    estimate: ParameterEstimate<'a>,
    share: Option<Share<'a>>,
    /// The other parameters of its column, by name.
    further: Vec<(&'static str, f64)>,
}

impl<'a> ProfileLine<'a> {
    fn all(class: Class<'a>) -> impl Iterator<Item = Self> {
        (0..class.model.columns().len()).flat_map(move |position| {
            let (averages, further): (Vec<_>, Vec<_>) =
                class.estimates_of(position).partition(|one| matches!(one.parameter, "rate" | "mean"));
            let further = Vec::from_iter(further.iter().map(|one| (one.parameter, one.value)));
            let average =
                move |estimate| Self { estimate, share: estimate.share(), further: further.clone() };
            averages.into_iter().map(average)
        })
    }

    fn parameter(&self, name: &str) -> Option<f64> {
        self.further.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    }
}

/// Whether a level goes without saying, so that `milk` can stand for `milk=True`.
pub fn is_implied(column: &Column, level: &str) -> bool {
    column.column_type() == ColumnType::Binary
        && ["1", "true", "yes", "y"].iter().any(|yes| level.eq_ignore_ascii_case(yes))
}

/// A row for each rate or mean of each group or component, with the column's other parameters beside it. `label` is
/// the column's name, with the level unless that [is implied](is_implied).
pub fn estimates(model: &Model, by: By) -> Sheet {
    let averages = Vec::from_iter(model.classes(by).flat_map(ProfileLine::all));
    let mut sheet = Sheet::of(&averages);
    sheet.class(model, by, |one| one.estimate.component);
    add_averages(&mut sheet, &averages);
    sheet.text("label", |ProfileLine { estimate: ParameterEstimate { column, level, .. }, .. }| {
        let level = level.filter(|level| !is_implied(column, level));
        Some(level.map_or(column.name().to_owned(), |level| format!("{}={level}", column.name())))
    });
    sheet.finish()
}

fn add_averages<'a, 'm>(sheet: &mut SheetBuilder<'a, ProfileLine<'m>>, averages: &[ProfileLine<'m>]) {
    sheet.text("column", |one| Some(one.estimate.column.name()));
    sheet.text("type", |one| Some(one.estimate.column.column_type()));
    sheet.text("level", |one| one.estimate.level);
    sheet.flag("own", |one| one.estimate.own);
    sheet.number("estimate", |one| one.estimate.value);
    sheet.number("sd", |one| one.parameter("sd"));
    // The Beta posterior takes the memberships as known. The confidence interval does not.
    sheet.number("posterior_mean", |one| Some(one.share.as_ref()?.posterior_mean));
    sheet.number("lower", |one| Some(one.share.as_ref()?.interval.0));
    sheet.number("upper", |one| Some(one.share.as_ref()?.interval.1));
    let mut added = vec!["sd"];
    for &(name, _) in averages.iter().flat_map(|one| &one.further) {
        if !added.contains(&name) {
            added.push(name);
            sheet.number(name, |one| one.parameter(name));
        }
    }
    sheet.number("standard_error", |one| one.estimate.standard_error);
    sheet.interval("ci", |one| one.estimate.confidence_interval);
}

/// The sheets of `--group-profiles` or `--profiles`, which all have the same columns: for each class its fitted
/// columns, and then those that are `described`. A wide table has millions of lines, so they come a class at a time.
pub fn profiles<'a>(
    model: &'a Model,
    by: By,
    described: &'a [Description],
) -> impl Iterator<Item = Sheet> + 'a {
    model.classes(by).flat_map(move |class| {
        let averages = Vec::from_iter(ProfileLine::all(class));
        let mut fitted = Sheet::of(&averages);
        add_averages(&mut fitted, &averages);
        fitted.text("role", |one| Some(if one.estimate.own { "own" } else { "background" }));

        let statistic = |line: &Description| line.by(by)[class.index()];
        let mut outside = Sheet::of(described);
        outside.text("column", |line| Some(&line.column));
        outside.text("type", |line| Some(line.column_type));
        outside.text("role", |_| Some("described"));
        outside.text("level", |line| line.level.as_ref());
        outside.number("estimate", |line| Some(statistic(line)?.value));
        outside.number("sd", |line| statistic(line)?.sd);
        outside.number("lower", |line| Some(statistic(line)?.interval?.0));
        outside.number("upper", |line| Some(statistic(line)?.interval?.1));
        outside.number("standard_error", |line| statistic(line)?.standard_error);
        outside.interval("ci", |line| statistic(line)?.interval);
        outside.number("uncorrected", |line| Some(statistic(line)?.uncorrected));

        let names =
            [("number", "component"), ("group_name", "group"), ("weight_confidence_interval", "weight_ci")];
        let owner = readable_classes(&[class], by).without(&["group"]).rename(&names).flat();
        let layout = if by == By::Group { GROUP_PROFILES } else { COMPONENT_PROFILES };
        [fitted.finish(), outside.finish()].map(|lines| lay_out(layout, &lines.flat(), &owner))
    })
}

/// Each column of the layout is one of `lines`, or repeats the one row of `owner`, or else is empty.
fn lay_out(layout: &str, lines: &Sheet, owner: &Sheet) -> Sheet {
    let field = |name: &str| {
        let (field_type, entry) = owner
            .field(name)
            .map_or((FieldType::Number, &Entry::Missing), |one| (one.field_type, &one.entries[0]));
        let repeated = || Field::new(name.to_owned(), field_type, vec![entry.clone(); lines.n_rows()]);
        lines.field(name).cloned().unwrap_or_else(repeated)
    };
    Sheet { fields: layout.split(' ').map(field).collect() }
}

/// The paper's table, with the groups side by side: their shares, and then each rate and mean.
#[cfg(feature = "report")]
pub(crate) fn profiles_in_paper(model: &Model, table: &crate::Table) -> Sheet {
    use super::{Measured, Quantity};
    use crate::Estimate;

    let lines = |group: Class<'_>| {
        let (error, interval) = (group.weight_standard_error(), group.weight_confidence_interval());
        let mut lines =
            vec![(None, None, "share", Measured::new(group.weight(), error, interval, Quantity::Share))];
        for profile in group.profiles() {
            let (shares, mean) = match profile.estimate {
                Estimate::Binary(share) => (vec![share], None),
                Estimate::Categorical { levels, mean, standard_error, confidence_interval } => (
                    levels,
                    mean.map(|mean| Measured::new(mean, standard_error, confidence_interval, Quantity::Mean)),
                ),
                Estimate::Count { mean, standard_error, confidence_interval }
                | Estimate::Gaussian { mean, standard_error, confidence_interval, .. } => (
                    Vec::new(),
                    Some(Measured::new(mean, standard_error, confidence_interval, Quantity::Mean)),
                ),
            };
            let name = || Some(profile.column.name().to_owned());
            for Share { level, rate, standard_error, confidence_interval, .. } in shares {
                let rate = Measured::new(rate, standard_error, confidence_interval, Quantity::Share);
                lines.push((name(), Some(level.to_owned()), "rate", rate));
            }
            lines.extend(mean.map(|mean| (name(), None, "mean", mean)));
        }
        lines
    };
    let by_group = Vec::from_iter(model.groups().map(lines));
    let rows = Vec::from_iter(by_group[0].iter().enumerate());
    let mut sheet = Sheet::of(&rows);
    sheet.text("column", |(_, (column, ..))| column.as_ref());
    sheet.text("label", |(_, (column, ..))| table.frame().column(column.as_ref()?)?.label());
    sheet.text("level", |(_, (_, level, ..))| level.as_ref());
    sheet.text("statistic", |(_, (_, _, statistic, _))| Some(statistic));
    sheet.each_group(model, |sheet, name, group| {
        sheet.measured(name, |&(row, _)| Some(by_group[group][row].3))
    });
    sheet.finish()
}
