//! What lies behind the groups: the components, their distributions and the criteria.

use std::io::{self, Write};

use fabmix::{
    Component,
    Distribution::{LogNormal, LogT, Normal, StudentT},
    Group, Method, Model,
};

use crate::{
    Failure,
    layout::{self, WIDTH, counted, name, shortlist},
    marks::{self, Fact},
    shape,
};

/// For groups of one component each.
pub const LOSSES: [Fact<'static>; 2] = [
    ("LOOCV", &|group| Some(format!("{:.2}", only(group)?.loocv()?))),
    ("cat. LOOCV", &|group| Some(format!("{:.2}", only(group)?.categorical_loocv()?))),
];

/// A plain LOOCV follows a row's length in a wide table, so these lead there.
pub const GAINS: [Fact<'static>; 2] = [
    ("ones", &|group| Some(format!("{:.1}", group.mean_ones()?))),
    ("gain", &|group| Some(format!("{:.1}", group.loocv_gain()?))),
];
/// More components than the first are not listed in full, and only the second are shown.
const MOST_COMPONENTS: usize = 24;
const LARGEST_COMPONENTS: usize = 5;

pub fn leads_with_gains(model: &Model) -> bool {
    model.loocv_gain().is_some() && (model.has_shrunk_rates() || model.is_baskets())
}

fn only<'a>(group: &Group<'a>) -> Option<Component<'a>> {
    group.components().next()
}

pub fn write(out: &mut impl Write, model: &Model) -> Result<(), Failure> {
    writeln!(out, "\n{}", headline(model))?;
    if model.n_groups() < model.n_components() {
        write_components(out, model)?;
    }
    write_structure(out, model)?;
    shape::write(out, model)?;
    writeln!(out)?;
    Ok(write_criteria(out, model)?)
}

fn headline(model: &Model) -> String {
    let (search, components) = (model.search(), counted(model.n_components(), "component"));
    let found = match (search.fixed_count, search.method) {
        _ if model.is_refit() => format!("{components}, those of the old model"),
        (true, _) => format!("{components}, as asked"),
        (false, Method::Em) => format!("{components}, chosen by BIC from 1 to {}", search.initial_components),
        (false, _) => format!("{components}, from a start of {}", search.initial_components),
    };
    let starts =
        (search.starts > 1).then(|| format!("{} of {} starts agreed", search.starts_agreed, search.starts));
    let entropy = model.relative_entropy().map(|entropy| format!("entropy {entropy:.2}"));
    std::iter::once(found).chain(starts).chain(entropy).collect::<Vec<_>>().join("; ")
}

/// Group by group, each marked as it would be if it stood alone.
fn write_components(out: &mut impl Write, model: &Model) -> Result<(), Failure> {
    let apart = model.with_groups(model.n_components())?;
    let homes: Vec<Group<'_>> = model.components().map(|component| component.group()).collect();
    let mut components: Vec<Group<'_>> = apart.groups().collect();
    let is_cut_short = components.len() > MOST_COMPONENTS;
    components.truncate(if is_cut_short { LARGEST_COMPONENTS } else { MOST_COMPONENTS });
    components.sort_by_key(|component| homes[component.index()].index());
    let facts: [Fact<'_>; 3] = [
        ("group", &|component| Some(name(&homes[component.index()].name()))),
        ("#", &|component| Some(component.index().to_string())),
        ("share", &|component| Some(layout::percent(component.weight()))),
    ];
    let gains: &[Fact<'_>] = if leads_with_gains(model) { &GAINS } else { &[] };
    marks::write_table(out, model, &components, &[&facts[..], gains, &LOSSES].concat(), 1)?;
    if is_cut_short {
        writeln!(out, "  These are the largest {LARGEST_COMPONENTS}; --json and --profiles have them all.")?;
    }
    Ok(write_losses_legend(out, model)?)
}

pub fn write_losses_legend(out: &mut impl Write, model: &Model) -> io::Result<()> {
    if let Some((loocv, undivided)) = model.loocv().zip(model.single_component_loocv()) {
        writeln!(
            out,
            "  LOOCV: the surprise of a left-out row, in nats; lower is more alike. Mean {loocv:.2}, undivided {undivided:.2}."
        )?;
    }
    if let Some(prior) = model.prior_fit().and_then(|fit| fit.prior()) {
        writeln!(out, "  The fitted prior behind those losses is Beta({:.3}, {:.3}).", prior.a(), prior.b())?;
    }
    Ok(())
}

/// Which parameters the components share.
fn write_structure(out: &mut impl Write, model: &Model) -> io::Result<()> {
    let n_columns = model.columns().len();
    let is_real = |distribution| matches!(distribution, Normal | StudentT | LogNormal | LogT);
    let has_reals = model.distributions().any(|column| is_real(column.distribution));
    let mut forms: Vec<String> =
        model.components().filter_map(|one| one.covariance_form().filter(|_| has_reals)).collect();
    if forms.len() > MOST_COMPONENTS {
        forms.sort_unstable();
        forms.dedup();
    }
    forms.truncate(if forms.iter().all(|form| *form == forms[0]) { 1 } else { usize::MAX });
    let own: Vec<usize> = model.components().map(|component| component.own_columns().count()).collect();
    let is_selective = own.iter().any(|&count| count < n_columns);
    let lists = [
        ("Covariance".to_owned(), forms),
        (
            format!("Columns, of {n_columns}, in which each has its own parameters"),
            own.iter().filter(|_| is_selective).map(usize::to_string).collect(),
        ),
        (
            "Columns that separate nothing".to_owned(),
            model.background_columns().map(|column| name(column.name())).collect(),
        ),
    ];
    for (title, items) in lists.into_iter().filter(|list| !list.1.is_empty()) {
        writeln!(out, "  {title}: {}", shortlist(items, WIDTH - title.len() - 4))?;
    }
    Ok(())
}

fn write_criteria(out: &mut impl Write, model: &Model) -> io::Result<()> {
    let mut line =
        |label: &str, value: f64, meaning: &str| writeln!(out, "{label:<20}{value:>13.2}  {meaning}");
    line("  log-likelihood", model.log_likelihood(), "how well the model fits the rows")?;
    let on_same_scale = match model.fic() {
        Some(fic) => {
            line("- weight penalty", fic.weight_penalty, "for the number of components")?;
            line(
                "- component penalty",
                fic.component_penalty,
                "for their parameters, each charged by its component's size",
            )?;
            line(
                "- structure penalty",
                fic.structure_penalty,
                "for shared parameters, and for choosing who shares them",
            )?;
            line("= FIC", fic.value(), "fit less complexity; higher is better")?;
            if let Some(exact) = model.exact_fic() {
                line(
                    "  exact FIC",
                    exact,
                    "with the rates integrated out under their prior; this chose the count",
                )?;
            }
            format!(" (on this scale FIC is {:.2})", -2.0 * fic.value())
        }
        None => String::new(),
    };
    line(
        "  BIC",
        model.bic(),
        &format!("with {} parameters; lower is better{on_same_scale}", model.n_parameters()),
    )?;
    model.g_squared().zip(model.degrees_of_freedom()).map_or(Ok(()), |(g_squared, freedom)| {
        line("  G²", g_squared, &format!("misfit to the table's cells, on {freedom} degrees of freedom"))
    })
}
