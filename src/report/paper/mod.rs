//! A fit as the files that a paper needs.

mod cells;
mod latex;
mod layout;
mod methods;
mod word;

use layout::Layout;
use serde_json::json;

use super::{count, groups, lines::ColumnLines, page, profile};
use crate::{
    Classification, Comparison, Description, Model, Result, Table,
    sheet::{self, Digits, Sheet},
};

/// Files by name.
type Texts = Vec<(&'static str, String)>;

/// What a paper's tables are made from.
struct Findings<'a> {
    model: &'a Model,
    table: &'a Table,
    comparison: Option<&'a Comparison>,
    described: Vec<Description>,
    classification: Classification,
}

/// A table's CSV file, its caption, and its sheet. A table that has no sheet, or no rows, is left out.
type PaperTable = (&'static str, &'static str, fn(&Findings<'_>) -> Option<Sheet>);

const TABLES: &[PaperTable] = &[
    (
        "enumeration.csv",
        "Fit by the number of components, and of the model that is reported. Bold marks each criterion’s choice.",
        |found| Some(found.comparison?.enumeration(found.model)),
    ),
    (
        "forms.csv",
        "Fit by the form of covariance and the number of components. Bold marks each criterion’s choice.",
        |found| found.comparison?.forms_sheet(),
    ),
    ("profiles.csv", "The groups’ shares, and the rate or mean of each indicator in each group.", |found| {
        Some(sheet::profiles_in_paper(found.model, found.table))
    }),
    (
        "curves.csv",
        "Each group’s curve over time, on the logit scale for a binary measure and the log scale for a count, and any random effects.",
        |found| sheet::curve_coefficients(found.model),
    ),
    ("curve-points.csv", "Each group’s fitted and observed mean at each wave.", |found| {
        sheet::curve_points(found.model)
    }),
    (
        "invariance.csv",
        "Models in which the samples differ in nothing (pooled), in the groups’ shares, and in all parameters. Each is tested against the one above.",
        |found| sheet::invariance(found.model),
    ),
    ("sample-shares.csv", "Each group’s share of each sample.", |found| sheet::sample_shares(found.model)),
    (
        "differing-items.csv",
        "The indicators in which a sample differs from the rest, within the groups.",
        |found| sheet::differing_in_paper(found.model),
    ),
    (
        "classification.csv",
        "Mean probability of each group, by the group to which rows are assigned.",
        |found| Some(sheet::classification(found.model, &found.classification)),
    ),
    (
        "covariates.csv",
        "Multinomial logistic regression of the groups on the covariates. A Wald test is of all of a covariate’s coefficients.",
        |found| sheet::coefficients_in_paper(found.model),
    ),
    (
        "outcomes.csv",
        "Outcomes by group, corrected for classification error (BCH). A Wald test is that the groups are alike in an outcome.",
        |found| Some(sheet::outcomes_in_paper(found.model, &found.described)),
    ),
    (
        "outcome-pairs.csv",
        "Differences in the outcomes between groups. The p-values are not adjusted for their number.",
        |found| Some(sheet::outcome_pairs(found.model, &found.described).rename(PAIR_NAMES)),
    ),
    (
        "outcome-regressions.csv",
        "BCH-weighted linear regression of each outcome on the covariates, within each group. A Wald test is that a covariate’s slopes are alike in the groups.",
        |found| Some(sheet::regressions_in_paper(found.model, &found.described)),
    ),
    (
        "adjusted-outcomes.csv",
        "Outcomes by group, standardised to the covariates of the whole sample. A Wald test is that the groups are alike in an outcome.",
        |found| Some(sheet::adjusted_in_paper(found.model, &found.described)),
    ),
    (
        "adjusted-pairs.csv",
        "Differences in the standardised outcomes between groups. The p-values are not adjusted for their number.",
        |found| Some(sheet::adjusted_pairs(found.model, &found.described).rename(PAIR_NAMES)),
    ),
];
const PAIR_NAMES: &[(&str, &str)] = &[("standard_error", "difference_se"), ("p_value", "p")];

const METHODS: &str = "methods.txt";
const FIGURES: [&str; 2] = ["enumeration.svg", "profiles.svg"];
const LATEX: &str = "tables.tex";
const WORD: &str = "tables.docx";

/// The tables of a paper as CSV, Word and LaTeX, its figures as SVG, and a methods paragraph with references.
///
/// ```
/// use fabmix::{Frame, Learner, Paper, Roles, Table};
///
/// let table = Table::new(&Frame::read("datasets/values.csv")?, &Roles::new())?;
/// let comparison = Learner::new().compare(&table)?;
/// let files = Paper::new(comparison.best_model(), &table).comparison(&comparison).files()?;
/// assert!(files.iter().any(|(name, text)| *name == "methods.txt" && text.contains("216 rows")));
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Paper<'a> {
    model: &'a Model,
    table: &'a Table,
    comparison: Option<&'a Comparison>,
}

impl<'a> Paper<'a> {
    /// Every name that [`Self::contents`] can give.
    pub const FILE_NAMES: &'static [&'static str] = &{
        let (mut names, mut at) = ([METHODS; TABLES.len() + 5], 0);
        while at < TABLES.len() {
            names[at + 1] = TABLES[at].0;
            at += 1;
        }
        [names[at + 1], names[at + 2]] = FIGURES;
        [names[at + 3], names[at + 4]] = [LATEX, WORD];
        names
    };

    /// A paper on a model and the table that it was fitted to.
    pub fn new(model: &'a Model, table: &'a Table) -> Self {
        Self { model, table, comparison: None }
    }

    /// Adds the enumeration: the criteria for each number of components.
    pub fn comparison(self, comparison: &'a Comparison) -> Self {
        Self { comparison: Some(comparison), ..self }
    }

    /// The name and the bytes of each file that applies to this fit. It fails if the table is not the model's own,
    /// since the methods would then be untrue.
    pub fn contents(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let (texts, tables) = self.write()?;
        let texts = texts.into_iter().map(|(name, text)| (name, text.into_bytes()));
        Ok(texts.chain([(WORD, word::write(&tables))]).collect())
    }

    /// Those of the [contents](Self::contents) that are text, which is all but the Word file.
    pub fn files(&self) -> Result<Vec<(&'static str, String)>> {
        Ok(self.write()?.0)
    }

    fn write(&self) -> Result<(Texts, Vec<Layout>)> {
        let Self { model, table, comparison } = *self;
        if !model.was_fitted_to(table) {
            return Err(crate::Error::mismatch(
                "a paper needs the table that the model was fitted to, with the same columns and weights",
            ));
        }
        let (described, classification) = (model.describe(table)?, model.classification(table)?);
        let mut texts = vec![(METHODS, methods::write(self, &described, &classification)?)];
        let (findings, mut tables) =
            (Findings { model, table, comparison, described, classification }, Vec::new());
        for &(file, caption, sheet) in TABLES {
            if let Some(sheet) = sheet(&findings).filter(|sheet| sheet.n_rows() > 0) {
                tables.push(Layout::new(model, file, caption, &sheet));
                texts.push((file, sheet.to_csv(Digits::Rounded)));
            }
        }
        let criteria =
            comparison.and_then(count::criteria).map(|plot| json!({ "plot": plot, "profile": null }));
        let profiles = profile::draw(model, &ColumnLines::all(model))
            .map(|profile| json!({ "plot": profile["plot"], "profile": profile, "group_names": groups::names(model) }));
        for (file, context) in FIGURES.into_iter().zip([criteria, profiles]) {
            if let Some(context) = context {
                texts.push((file, page::render("figure.xml", model, &context)?));
            }
        }
        texts.push((LATEX, latex::write(&tables)));
        Ok((texts, tables))
    }
}
