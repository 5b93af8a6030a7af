//! What lies behind the groups: the components, their distributions, the criteria and the dependent pairs.

use std::io::{self, Write};

use super::{Screen, words::counted};
use crate::{
    Dependence,
    Distribution::{LogNormal, LogT, Normal, StudentT},
    Method, Model,
};

/// With more components than this, each form of covariance is listed once.
const MOST_FORMS: usize = 24;

impl Screen {
    /// The components, their distributions, the criteria and the dependent pairs.
    pub fn write_details(
        &self,
        out: &mut impl Write,
        model: &Model,
        dependence: Option<&Dependence>,
    ) -> io::Result<()> {
        writeln!(out, "\n{}", headline(model))?;
        if model.n_groups() < model.n_components() {
            self.write_components(out, model)?;
        }
        self.write_structure(out, model)?;
        self.write_shape(out, model)?;
        writeln!(out)?;
        self.write_criteria(out, model)?;
        dependence.map_or(Ok(()), |dependence| self.write_dependence(out, dependence))
    }

    /// Which parameters the components share.
    fn write_structure(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let n_columns = model.columns().len();
        let is_real = |distribution| matches!(distribution, Normal | StudentT | LogNormal | LogT);
        let has_reals =
            model.times().is_none() && model.distributions().any(|column| is_real(column.distribution));
        let mut forms: Vec<String> =
            model.components().filter_map(|one| one.covariance_form().filter(|_| has_reals)).collect();
        if forms.len() > MOST_FORMS {
            forms.sort_unstable();
            forms.dedup();
        }
        forms.truncate(if forms.iter().all(|form| *form == forms[0]) { 1 } else { usize::MAX });
        let own: Vec<usize> = model.components().map(|component| component.own_columns().count()).collect();
        let is_selective = own.iter().any(|&count| count < n_columns);
        let own = own.iter().filter(|_| is_selective).map(usize::to_string).collect();
        let background = model.background_columns().map(|column| self.name(column.name())).collect();
        let lists = [
            ("Covariance".to_owned(), forms),
            (format!("Columns, of {n_columns}, in which each has its own parameters"), own),
            ("Columns that separate nothing".to_owned(), background),
        ];
        let mut lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        lists.try_for_each(|(title, items)| writeln!(out, "  {}", self.listed(&title, items)))
    }

    fn write_criteria(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let mut line =
            |label: &str, value: f64, meaning: &str| writeln!(out, "{label:<20}{value:>13.2}  {meaning}");
        line("  log-likelihood", model.log_likelihood(), "how well the model fits the rows")?;
        let mut of_bic = format!("with {} parameters; lower is better", model.n_parameters());
        if let Some(fic) = model.fic() {
            let own = "for their parameters, each charged by its component's size";
            let shared = "for shared parameters, and for choosing who shares them";
            line("- weight penalty", fic.weight_penalty, "for the number of components")?;
            line("- component penalty", fic.component_penalty, own)?;
            line("- structure penalty", fic.structure_penalty, shared)?;
            line("= FIC", fic.value(), "fit less complexity; higher is better")?;
            of_bic += &format!(" (on this scale FIC is {:.2})", -2.0 * fic.value());
        }
        if let Some(exact) = model.exact_fic() {
            line(
                "  exact FIC",
                exact,
                "with the rates integrated out under their prior; this chose the count",
            )?;
        }
        line("  BIC", model.bic(), &of_bic)?;
        model.g_squared().zip(model.degrees_of_freedom()).map_or(Ok(()), |(g_squared, freedom)| {
            line("  G²", g_squared, &format!("misfit to the table's cells, on {freedom} degrees of freedom"))
        })
    }

    /// One line: how many pairs are dependent, and the worst.
    fn write_dependence(&self, out: &mut impl Write, dependence: &Dependence) -> io::Result<()> {
        let Dependence { n_rows, n_columns, n_pairs, n_dependent, complete, .. } = *dependence;
        let Some(worst) = dependence.pairs.first() else { return Ok(()) };
        let [first, second] = worst.columns.each_ref().map(|column| self.name(column));
        let found = match n_dependent {
            0 => format!("none of {n_pairs}"),
            count if worst.duplicate => format!("{count} of {n_pairs}; {second} is a copy of {first}"),
            count => {
                format!("{count} of {n_pairs}; worst {first} and {second} (residual {:.1})", worst.residual)
            }
        };
        let scope = if complete {
            String::new()
        } else {
            format!(", in {n_rows:.0} rows and {}", counted(n_columns, "column"))
        };
        writeln!(out, "Column pairs still dependent inside components{scope}: {found}")
    }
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
