//! The sheets of the groups and of the components, and which of their columns each output shows.

use super::{
    Entry, FieldType,
    Notation::{Fixed, Name, Percent, RoundedDown, WholePercent},
    Sheet, SheetBuilder,
};
use crate::{By, Class, Model};

const GROUPS_ON_SCREEN: &[(&str, &str)] = &[
    ("group_name", "group"),
    ("n_assigned", "rows"),
    ("weight", "share"),
    ("weight_confidence_interval", "95%"),
    ("stability", "stability"),
];
const COMPONENTS_ON_SCREEN: &[(&str, &str)] =
    &[("group_name", "group"), ("number", "#"), ("weight", "share")];
const GAINS_ON_SCREEN: &[(&str, &str)] = &[("mean_ones", "ones"), ("loocv_gain", "gain")];
const LOSSES_ON_SCREEN: &[(&str, &str)] = &[("loocv", "LOOCV"), ("categorical_loocv", "cat. LOOCV")];

/// The columns of `--group-profiles` and `--profiles`. Scripts count on their places, so a new one goes last.
pub(super) const GROUP_PROFILES: &str = "group size weight n_assigned stability \
    column type role level estimate sd posterior_mean lower upper median \
    standard_error ci_lower ci_upper uncorrected weight_standard_error weight_ci_lower weight_ci_upper";
pub(super) const COMPONENT_PROFILES: &str = "component size weight mean_membership \
    column type role level estimate sd posterior_mean lower upper median group \
    standard_error ci_lower ci_upper uncorrected weight_standard_error weight_ci_lower weight_ci_upper";

/// A row for each group or component, with the figures that `fabmix fit --json` gives for it.
pub fn classes(model: &Model, by: By) -> Sheet {
    figures(&Vec::from_iter(model.classes(by)), by).finish()
}

/// The columns of JSON and Python.
fn figures<'a, 'm>(classes: &'a [Class<'m>], by: By) -> SheetBuilder<'a, Class<'m>> {
    let mut sheet = Sheet::of(classes);
    if by == By::Group {
        let members =
            |group: &Class<'_>| group.components().map(|one| Entry::Whole(one.number() as i64)).collect();
        sheet.text("name", |group| Some(group.name()));
        sheet.add("components", FieldType::List, |group| Some(Entry::List(members(group))));
    } else {
        sheet.index("group", |component| component.group().index());
    }
    sheet.number("weight", Class::weight).shown(Percent);
    sheet.number("weight_standard_error", Class::weight_standard_error);
    sheet.interval("weight_confidence_interval", Class::weight_confidence_interval).shown(WholePercent);
    sheet.number("size", Class::size);
    if by == By::Group {
        let unstable = (0..classes.len()).filter(|&row| classes[row].is_stable() == Some(false));
        sheet.number("n_assigned", Class::n_assigned).shown(Fixed(0));
        sheet.number("stability", Class::stability).shown(RoundedDown).highlight('!', unstable);
        sheet.flag("stable", Class::is_stable);
    } else {
        sheet.whole("n_parameters", Class::n_parameters);
        sheet.number("mean_membership", Class::mean_membership);
        add_losses(&mut sheet);
    }
    sheet.number("mean_ones", Class::mean_ones).shown(Fixed(1));
    sheet.number("loocv_gain", Class::loocv_gain).shown(Fixed(1));
    sheet
}

fn add_losses(sheet: &mut SheetBuilder<'_, Class<'_>>) {
    sheet.number("loocv", Class::loocv).shown(Fixed(2));
    sheet.number("categorical_loocv", Class::categorical_loocv).shown(Fixed(2));
}

/// The figures of some classes, and the columns that the screen, the report and the profiles add to them.
pub(crate) fn readable_classes(classes: &[Class<'_>], by: By) -> Sheet {
    let mut sheet = figures(classes, by);
    sheet.index("index", Class::index);
    sheet.index("number", Class::number);
    sheet.text("group_name", |class| Some(class.group().name())).shown(Name);
    if by == By::Group {
        add_losses(&mut sheet);
    }
    sheet.finish()
}

/// Some of a model's groups, or some of its components, as the screen shows them.
pub fn classes_on_screen(model: &Model, by: By, classes: &[Class<'_>]) -> Sheet {
    let has_losses = by == By::Component || model.n_groups() == model.n_components();
    let names = [
        if by == By::Group { GROUPS_ON_SCREEN } else { COMPONENTS_ON_SCREEN },
        if leads_with_gains(model) { GAINS_ON_SCREEN } else { &[] },
        if has_losses { LOSSES_ON_SCREEN } else { &[] },
    ];
    let sheet = readable_classes(classes, by).select_as(&names.concat()).without_empty();
    if model.n_groups() == 1 { sheet.without(&["95%", "stability"]) } else { sheet }
}

/// Whether people are shown the gains. In a wide table, a plain LOOCV only follows a row's number of ones.
pub fn leads_with_gains(model: &Model) -> bool {
    model.loocv_gain().is_some() && (model.has_shrunk_rates() || model.is_baskets())
}

/// A row for each of the groups' [marks](Class::marks).
pub fn marks(model: &Model) -> Sheet {
    let marks = model.groups().flat_map(|group| group.marks().into_iter().map(move |mark| (group, mark)));
    let marks = Vec::from_iter(marks);
    let mut sheet = Sheet::of(&marks);
    sheet.group("group", model, |(group, _)| group.index());
    sheet.text("column", |(_, mark)| Some(mark.column.name()));
    sheet.text("level", |(_, mark)| mark.level);
    sheet.number("value", |(_, mark)| mark.value);
    sheet.number("elsewhere", |(_, mark)| mark.elsewhere);
    sheet.number("strength", |(_, mark)| mark.strength);
    sheet.number("lift", |(_, mark)| mark.lift);
    sheet.finish()
}

/// A row for each column that moves with the model's trait. `None` without a trait.
pub fn loadings(model: &Model) -> Option<Sheet> {
    let found = model.latent_trait()?;
    let mut sheet = Sheet::of(&found.columns);
    sheet.text("column", |one| Some(one.column.name()));
    sheet.text("level", |one| one.level.as_ref());
    sheet.number("low", |one| one.low);
    sheet.number("high", |one| one.high);
    sheet.number("loading", |one| one.loading);
    Some(sheet.finish())
}
