//! A fit on about one screen.

use std::io::{self, Write};

use fabmix::{
    Column, ColumnType, Component,
    Distribution::{LogNormal, LogT, Normal, StudentT},
    Mark, Method, Model, Table,
};

use crate::{
    layout::{self, WIDTH, counted, figure, name, shortlist},
    shape,
};

/// A mark weaker than this share of a component's strongest is left out.
const FAINT_MARK: f64 = 0.15;

/// How the columns were read.
pub fn write_columns(out: &mut impl Write, table: &Table) -> io::Result<()> {
    writeln!(out, "{}, {}", counted(table.n_rows(), "row"), counted(table.columns().len(), "column"))?;
    let kind = |column: &Column| match (column.column_type(), column.levels()) {
        (ColumnType::Binary, [_, one]) => format!("binary, {} counts as 1", name(one)),
        (ColumnType::Gaussian, _) => "numbers".to_owned(),
        (other, _) => other.to_string(),
    };
    let fitted = table.columns().iter().map(|column| match column.levels().len() {
        levels @ 3.. => (kind(column), format!("{} ({levels} levels)", name(column.name()))),
        _ => (kind(column), name(column.name())),
    });
    let aside = table
        .set_aside()
        .iter()
        .map(|column| (format!("set aside, {}", column.reason()), name(column.name())));
    let outside = table.described().iter().map(|column| ("described".to_owned(), name(column.name())));
    let truth = table.truth().map(|truth| ("known labels".to_owned(), name(truth)));
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for (kind, column) in fitted.chain(aside).chain(outside).chain(truth) {
        match groups.iter_mut().find(|group| group.0 == kind) {
            Some(group) => group.1.push(column),
            None => groups.push((kind, vec![column])),
        }
    }
    for (kind, columns) in groups {
        writeln!(out, "  {kind}: {}", shortlist(columns, WIDTH.saturating_sub(kind.len() + 4)))?;
    }
    Ok(())
}

pub fn write_model(out: &mut impl Write, model: &Model, agreement: Option<(&str, f64)>) -> io::Result<()> {
    writeln!(out, "\n{}", headline(model))?;
    if let Some((truth, index)) = agreement {
        writeln!(
            out,
            "Agreement with {}: {index:.3} (adjusted Rand index; 1 is perfect, 0 is chance)",
            name(truth)
        )?;
    }
    writeln!(out)?;
    write_components(out, model)?;
    writeln!(out)?;
    shape::write(out, model)?;
    write_criteria(out, model)
}

fn headline(model: &Model) -> String {
    let (search, components) = (model.search(), counted(model.n_components(), "component"));
    let components = match model.latent_trait() {
        Some(found) if found.continuum => {
            format!("This is a continuum, not groups: {components} and a trait")
        }
        Some(_) => format!("{components} and a trait"),
        None => components,
    };
    let found = match (search.fixed_count, search.method) {
        (true, _) => format!("{components}, as asked"),
        (false, Method::Em) => format!("{components}, chosen by BIC from 1 to {}", search.initial_components),
        (false, _) => format!("{components}, from a start of {}", search.initial_components),
    };
    let found = found + &shape::outliers(model);
    match search.starts {
        1 => found,
        starts => format!("{found}; {} of {starts} starts agreed", search.starts_agreed),
    }
}

/// A component's cell in one column of the table, if the model has that column.
type Fact<'a> = &'a dyn Fn(&Component<'_>) -> Option<String>;

fn write_components(out: &mut impl Write, model: &Model) -> io::Result<()> {
    let n_columns = model.columns().len();
    let is_selective = model.components().any(|component| component.own_columns().count() < n_columns);
    let is_real = |distribution| matches!(distribution, Normal | StudentT | LogNormal | LogT);
    let has_reals = model.distributions().any(|column| is_real(column.distribution));
    let loss = |loss: Option<f64>| loss.map(|loss| format!("{loss:.2}"));
    let facts: [(&str, Fact<'_>); 7] = [
        ("#", &|component| Some(component.index().to_string())),
        ("size", &|component| Some(format!("{:.1}", component.size()))),
        ("share", &|component| Some(layout::percent(component.weight()))),
        ("LOOCV", &|component| loss(component.loocv())),
        ("cat. LOOCV", &|component| loss(component.categorical_loocv())),
        ("own", &|component| is_selective.then(|| component.own_columns().count().to_string())),
        ("covariance", &|component| component.covariance_form().filter(|_| has_reals)),
    ];
    let column = |(title, fact): &(&str, Fact<'_>)| {
        let cells = model.components().map(|component| fact(&component));
        std::iter::once(Some((*title).to_owned())).chain(cells).collect()
    };
    let lines = layout::align(&facts.iter().filter_map(column).collect::<Vec<_>>());
    let room = WIDTH.saturating_sub(lines[0].len() + 2);
    let title = if model.n_components() > 1 { "what sets it apart (here vs elsewhere)" } else { "" };
    let marks =
        std::iter::once(title.to_owned()).chain(model.components().map(|component| marks(&component, room)));
    for (line, marks) in lines.iter().zip(marks) {
        writeln!(out, "{}", format!("{line}  {marks}").trim_end())?;
    }
    if let Some((loocv, undivided)) = model.loocv().zip(model.single_component_loocv()) {
        writeln!(
            out,
            "  LOOCV: the surprise of a left-out row, in nats; lower is more alike. Mean {loocv:.2}, undivided {undivided:.2}."
        )?;
    }
    if let Some(prior) = model.prior_fit().and_then(|fit| fit.prior()) {
        writeln!(out, "  The fitted prior behind those losses is Beta({:.3}, {:.3}).", prior.a(), prior.b())?;
    }
    if is_selective {
        writeln!(
            out,
            "  own: the columns, of {n_columns}, in which it has its own rates; in the rest it is like everyone else."
        )?;
    }
    let background: Vec<String> = model.background_columns().map(|column| name(column.name())).collect();
    if !background.is_empty() {
        writeln!(out, "  Columns that separate nothing: {}", shortlist(background, WIDTH - 33))?;
    }
    Ok(())
}

/// As many of the strongest marks as fit.
fn marks(component: &Component<'_>, room: usize) -> String {
    let marks = component.marks();
    let describe = |mark: &Mark<'_>| match mark.level {
        Some(level) => format!(
            "{} {:.0}% vs {:.0}%",
            layout::level(mark.column, level),
            100.0 * mark.value,
            100.0 * mark.elsewhere
        ),
        None => {
            let gap = mark.value - mark.elsewhere;
            format!(
                "{} {} vs {}",
                name(mark.column.name()),
                figure(mark.value, gap),
                figure(mark.elsewhere, gap)
            )
        }
    };
    let mut line = String::new();
    for mark in marks.iter().take_while(|mark| mark.strength >= FAINT_MARK * marks[0].strength).map(describe)
    {
        if line.is_empty() {
            line = mark;
        } else if line.len() + mark.len() + 2 <= room {
            line = format!("{line}, {mark}");
        } else {
            break;
        }
    }
    line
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
            format!(" (on this scale FIC is {:.2})", -2.0 * fic.value())
        }
        None => String::new(),
    };
    line(
        "  BIC",
        model.bic(),
        &format!("with {} parameters; lower is better{on_same_scale}", model.n_parameters()),
    )
}
