//! A fit as one self-contained HTML page, or as the files of a paper.
//!
//! The modules here choose what to show and where it lies in a chart. The words are in `templates/`.

mod count;
mod curves;
mod groups;
mod heat;
mod lines;
mod page;
mod paper;
mod plot;
mod profile;
mod review;
mod scatter;
mod table;
mod tables;
mod tree;

pub use paper::Paper;
use review::Review;
use serde_json::json;

use crate::{
    Comparison, Dependence, Model, PairScope, Result, Table,
    message::{Note, Remedy, Setting, Step},
    sheet,
};

/// A page that explains a fit to someone who knows no statistics.
///
/// It has no scripts, fetches nothing, and stays under 2 MB by showing what is most telling.
///
/// ```
/// use fabmix::{Frame, Learner, Report, Roles, Table};
///
/// let table = Table::new(&Frame::read("datasets/carcinoma.csv")?, &Roles::new())?;
/// let model = Learner::new().components(3).fit(&table)?;
/// assert!(Report::new(&model, &table).to_html()?.contains("3 groups"));
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Report<'a> {
    model: &'a Model,
    table: &'a Table,
    comparison: Option<&'a Comparison>,
    dependence: Option<&'a Dependence>,
    command: Option<String>,
    wording: fn(&Remedy) -> String,
}

impl<'a> Report<'a> {
    /// A report on a model and a table that has its columns, usually the one that it was fitted to.
    pub fn new(model: &'a Model, table: &'a Table) -> Self {
        Self { model, table, comparison: None, dependence: None, command: None, wording: Remedy::to_string }
    }

    /// Adds FIC and BIC for each number of components, and how the components split.
    pub fn comparison(self, comparison: &'a Comparison) -> Self {
        Self { comparison: Some(comparison), ..self }
    }

    /// Shows these dependent pairs, in place of those that a bounded search finds.
    pub fn dependence(self, dependence: &'a Dependence) -> Self {
        Self { dependence: Some(dependence), ..self }
    }

    /// Shows the command or the code that reproduces the fit.
    pub fn command(self, text: impl Into<String>) -> Self {
        Self { command: Some(text.into()), ..self }
    }

    /// Words the page's advice for another front end than the command line.
    pub fn wording(self, wording: fn(&Remedy) -> String) -> Self {
        Self { wording, ..self }
    }

    /// The page. It fails if the table lacks the model's columns.
    pub fn to_html(&self) -> Result<String> {
        let Self { model, table, comparison, .. } = *self;
        let dependence = match self.dependence {
            Some(given) => Some(given.clone()),
            None => model.dependence(table, PairScope::Bounded)?,
        };
        let (review, items) = (Review::new(model, table)?, lines::ColumnLines::all(model));
        let classification = model.classification(table)?;
        let compared = comparison.iter().flat_map(|comparison| &comparison.notes);
        let compared = compared.filter(|note| !model.notes().contains(note));
        let word = |note: &Note| note.message().worded(self.wording);
        let notes = model.notes().iter().chain(compared).chain(&review.notes).map(word);
        let step = |step| (self.wording)(&Remedy::Take(step));
        let context = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "command": self.command,
            "notes": notes.collect::<Vec<_>>(),
            "advice": comparison.map(|comparison| comparison.advice.worded(self.wording)),
            "how_to": {
                "check_all_pairs": step(Step::CheckAllPairs),
                "ask_for_groups": (self.wording)(&Remedy::Change(Setting::Groups)),
                "save_estimates": step(Step::SaveEstimates),
                "save_described": step(Step::SaveDescribed),
                "cross_validate": step(Step::CrossValidate),
                "report_comparison": step(Step::ReportComparison),
            },
            "is_fitted_table": model.has_rows_of(table),
            "table_rows": table.n_rows(),
            "fit": groups::overview(model),
            "groups": groups::cards(model),
            "group_names": groups::names(model),
            "name_sets": page::name_sets(model, table.frame().names().iter().map(String::as_str)),
            "distributions": tables::distributions(model),
            "heat": heat::map(&items, model.n_groups()),
            "profile": profile::draw(model, &items),
            "tree": tree::draw(model),
            "scatter": model.times().is_none().then(|| scatter::draw(model, &review.points)),
            "curves": curves::draw(model, &review.people),
            "curve_values": sheet::curves_by_group(model).as_ref().map(table::draw),
            "samples": model.samples().map(|_| json!({
                "shares": sheet::shares_by_sample(model).as_ref().map(table::draw),
                "differing": sheet::differing_items(model).as_ref().map(table::draw),
                "invariance": sheet::readable_invariance(model).as_ref().map(table::draw),
            })),
            "trace": count::trace(model),
            "comparison": comparison.map(|comparison| count::comparison(comparison, model)),
            "certainty": review.certainty(),
            "overlaps": tables::overlaps(&classification),
            "classification": classification,
            "covariates": model.covariates(),
            "odds_ratios": sheet::odds_ratios(model).as_ref().map(table::draw),
            "misfits": review.misfits(model, table)?,
            "truth": tables::truth(model, table)?,
            "described": tables::described(model, table)?,
            "dependence": dependence,
            "labels": tables::labels(table),
            "columns": tables::columns(model, table),
        });
        page::render("page.html", model, &context)
    }
}
