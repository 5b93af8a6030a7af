//! What a fit has beyond plain components, in plain words.

use std::io::{self, Write};

use fabmix::{Loading, Model};

use crate::layout::{self, WIDTH, counted, figure, name, shortlist};

/// Sets of columns that get a line each. The rest are only counted.
const MOST_LINES: usize = 12;

/// Writes nothing for a plain model.
pub fn write(out: &mut impl Write, model: &Model) -> io::Result<()> {
    let mut lines = Vec::new();
    if let Some(found) = model.latent_trait() {
        let (rows, slopes) = match (model.n_components() == 1, found.own_slopes) {
            (true, _) => ("Rows differ by degree along one trait", ""),
            (false, false) => ("Within each component, rows also differ by degree along a trait", ""),
            (false, true) => {
                ("Within each component, rows also differ by degree along a trait", " of its own")
            }
        };
        lines.push(format!("{rows}{slopes}. From low to high (-1 to +1 SD):"));
        lines.push(format!("  {}", shortlist(found.columns.iter().map(movement).collect(), WIDTH - 2)));
    }
    let distributions = model.distributions_in_words();
    lines.extend((!distributions.is_empty()).then(|| "How the columns were modelled:".to_owned()));
    for (words, columns) in distributions.iter().take(MOST_LINES) {
        let names = columns.iter().map(|column| name(column.name())).collect();
        lines.push(format!("  {words}: {}", shortlist(names, WIDTH.saturating_sub(words.len() + 4))));
    }
    let n_more: usize = distributions.iter().skip(MOST_LINES).map(|(_, columns)| columns.len()).sum();
    lines.extend(
        (n_more > 0).then(|| format!("  and {}, which --json lists", counted(n_more, "more column"))),
    );
    lines.extend(
        model.tail_freedom().map(|freedom| format!("  The tails have {freedom:.1} degrees of freedom.")),
    );
    lines.extend(model.prior_strength().filter(|_| model.has_shrunk_rates()).map(|strength| {
        format!(
            "  Rates are shrunk towards the whole table's, by a fitted prior that is worth {} rows.",
            figure(strength, strength)
        )
    }));
    lines.extend(model.plain_fit().map(|plain| {
        let needed = counted(plain.n_components, "component");
        format!("With plain distributions: {needed}, and FIC lower by {:.1}.", plain.fic_gain)
    }));
    lines.iter().try_for_each(|line| writeln!(out, "{line}"))
}

/// What was made of the rows' sizes, if anything.
pub fn write_row_size(out: &mut impl Write, model: &Model) -> io::Result<()> {
    let Some(size) = model.row_size() else { return Ok(()) };
    let within = format!(
        "Rows differ in size, and the model allows for that: one SD multiplies the odds of a 1 by {:.1}",
        size.sd.exp()
    );
    let between = match size.sd_between_groups {
        _ if model.n_groups() == 1 => ".".to_owned(),
        sd if sd > size.sd => format!(
            " within components. The groups differ more, by {:.1}, so size helps to part them.",
            sd.exp()
        ),
        sd => format!(" within components, against {:.1} between groups.", sd.exp()),
    };
    writeln!(out, "{}", layout::wrap(&(within + &between)))
}

/// The end of the headline.
pub fn outliers(model: &Model) -> String {
    match model.n_outliers().round() as usize {
        0 => String::new(),
        count => format!(", and {}", counted(count, "outlier")),
    }
}

fn movement(Loading { column, level, low, high, .. }: &Loading<'_>) -> String {
    match level {
        Some(level) => {
            format!("{} {:.0}% to {:.0}%", layout::level(column, level), 100.0 * low, 100.0 * high)
        }
        None => {
            format!("{} {} to {}", name(column.name()), figure(*low, high - low), figure(*high, high - low))
        }
    }
}
