//! The table by count, and which of its columns the screen, the report and the paper show.

use super::{
    Entry, FieldType,
    Notation::{Fixed, PValue, WholePercent},
    Sheet, SheetBuilder,
};
use crate::{Comparison, CountFit, Model, Split};

/// The screen's tables, each of which follows the count: the criteria, the tests, the checks and the splits.
const ON_SCREEN: [&[(&str, &str)]; 4] = [
    &[
        ("fic_in_words", "-2 FIC"),
        ("minus_2_exact_fic", "-2 exact"),
        ("bic", "BIC"),
        ("aic", "AIC"),
        ("caic", "CAIC"),
        ("sabic", "SABIC"),
        ("icl", "ICL"),
        ("log_likelihood", "log-lik"),
        ("n_parameters", "params"),
        ("relative_entropy", "entropy"),
        ("smallest_size", "smallest"),
        ("starts_in_words", "starts"),
    ],
    &[
        ("g_squared", "G²"),
        ("degrees_of_freedom", "df"),
        ("lmr_p", "LMR p"),
        ("lmr_adjusted_p", "adjusted p"),
        ("bootstrap_p", "bootstrap p"),
    ],
    &[
        ("fab_held_out_in_words", "held-out, FIC's fit"),
        ("held_out_in_words", "held-out, BIC's fit"),
        ("fab_ari", "ARI, FIC's fit"),
        ("ari", "ARI, BIC's fit"),
    ],
    &[("dependent_pairs", "dependent pairs"), ("split_in_words", "split (rows)"), ("split_moved", "moved")],
];

#[cfg(feature = "report")]
const IN_REPORT: &[(&str, &str)] = &[
    ("n_components", "Components"),
    ("minus_2_fic", "−2 × FIC"),
    ("bic", "BIC"),
    ("fab_held_out", "Held out, FIC’s fit"),
    ("held_out", "Held out, BIC’s fit"),
    ("lmr_p", "LMR p"),
    ("bootstrap_p", "Bootstrap p"),
    ("fab_smallest_size", "Smallest component"),
    ("dependent_pairs", "Dependent pairs"),
];

#[cfg(feature = "report")]
const IN_PAPER: &[(&str, &str)] = &[
    ("model", "model"),
    ("n_components", "components"),
    ("n_parameters", "parameters"),
    ("log_likelihood", "log_likelihood"),
    ("g_squared", "g_squared"),
    ("degrees_of_freedom", "degrees_of_freedom"),
    ("minus_2_fic", "minus_2_fic"),
    ("bic", "bic"),
    ("sabic", "sabic"),
    ("aic", "aic"),
    ("caic", "caic"),
    ("icl", "icl"),
    ("bootstrap_p", "bootstrap_p"),
    ("relative_entropy", "entropy"),
    ("smallest_share", "smallest_share"),
    ("identified", "identified"),
    ("lmr_p", "lmr_p"),
    ("lmr_adjusted_p", "lmr_adjusted_p"),
];

impl Comparison {
    /// A row for each count, with every figure of its [`CountFit`] under a flat name.
    pub fn sheet(&self) -> Sheet {
        self.figures(&self.fits).finish()
    }

    /// The columns of CSV and Python. Scripts count on their places, so a new one goes last.
    fn figures<'a>(&self, fits: &'a [CountFit]) -> SheetBuilder<'a, CountFit> {
        let (mut sheet, chosen) = (Sheet::of(fits), &self.chosen);
        let fab = |fit: &'a CountFit| fit.fab.as_ref();
        let split = |fit: &'a CountFit| fit.split.as_ref();
        sheet.whole("n_components", |fit| fit.n_components);
        sheet.whole("n_parameters", |fit| fit.n_parameters);
        sheet.number("log_likelihood", |fit| fit.log_likelihood).shown(Fixed(2));
        sheet.number("fic", |fit| fit.fic);
        sheet.number("exact_fic", |fit| fit.exact_fic);
        sheet.number("bic", |fit| fit.bic).shown(Fixed(1)).highlight('*', self.row(chosen.bic));
        sheet.number("aic", |fit| fit.aic).shown(Fixed(1)).highlight('*', self.row(chosen.aic));
        sheet.number("caic", |fit| fit.caic).shown(Fixed(1)).highlight('*', self.row(chosen.caic));
        sheet.number("sabic", |fit| fit.sabic).shown(Fixed(1)).highlight('*', self.row(chosen.sabic));
        sheet.number("icl", |fit| fit.icl).shown(Fixed(1)).highlight('*', self.row(chosen.icl));
        sheet.number("relative_entropy", |fit| fit.relative_entropy).shown(Fixed(2));
        sheet.number("smallest_size", |fit| fit.smallest_size).shown(Fixed(1));
        sheet.whole("starts", |fit| fit.starts);
        sheet.whole("starts_agreed", |fit| fit.starts_agreed);
        sheet.number("held_out", |fit| Some(fit.held_out?.mean)).shown(Fixed(3));
        sheet.number("held_out_standard_error", |fit| Some(fit.held_out?.standard_error));
        sheet.number("ari", |fit| fit.ari).shown(Fixed(3));
        sheet.whole("fab_n_parameters", |fit| Some(fab(fit)?.n_parameters));
        sheet.number("fab_log_likelihood", |fit| Some(fab(fit)?.log_likelihood));
        sheet.number("fab_structure_penalty", |fit| Some(fab(fit)?.structure_penalty));
        sheet.number("fab_unguarded_fic", |fit| fab(fit)?.unguarded_fic);
        sheet.number("fab_guard_charge", |fit| Some(fab(fit)?.guard_charge));
        sheet.number("fab_smallest_size", |fit| Some(fab(fit)?.smallest_size)).shown(Fixed(0));
        sheet.number("fab_held_out", |fit| Some(fab(fit)?.held_out?.mean)).shown(Fixed(3));
        sheet.number("fab_held_out_standard_error", |fit| Some(fab(fit)?.held_out?.standard_error));
        sheet.number("fab_ari", |fit| fab(fit)?.ari).shown(Fixed(3));
        sheet.whole("dependent_pairs", |fit| fit.dependent_pairs);
        sheet.whole("split_parent", |fit| Some(self.model.number(split(fit)?.parent)));
        sheet.whole("split_first_child", |fit| Some(self.model.number(split(fit)?.children[0])));
        sheet.whole("split_second_child", |fit| Some(self.model.number(split(fit)?.children[1])));
        sheet.number("split_moved", |fit| Some(split(fit)?.moved)).shown(WholePercent);
        sheet.add("degrees_of_freedom", FieldType::Whole, |fit| fit.degrees_of_freedom.map(Entry::Whole));
        sheet.number("g_squared", |fit| fit.g_squared).shown(Fixed(2));
        sheet.flag("identified", |fit| fit.identified);
        let bootstrap = sheet.number("bootstrap_p", |fit| fit.bootstrap_p);
        bootstrap.shown(PValue).highlight('*', self.row(chosen.bootstrap));
        sheet.number("lmr_p", |fit| fit.lmr_p).shown(PValue);
        sheet.number("lmr_adjusted_p", |fit| fit.lmr_adjusted_p).shown(PValue);
        sheet
    }

    /// The figures, and columns for people that are made from them.
    fn readable<'a>(&self, fits: &'a [CountFit]) -> SheetBuilder<'a, CountFit> {
        let (mut sheet, chosen) = (self.figures(fits), &self.chosen);
        let fic = sheet.number("minus_2_fic", |fit| Some(-2.0 * fit.fic?));
        fic.shown(Fixed(1)).highlight('*', self.row(chosen.fic));
        let exact = sheet.number("minus_2_exact_fic", |fit| Some(-2.0 * fit.exact_fic?));
        exact.shown(Fixed(1)).highlight('*', self.row(chosen.exact_fic));
        sheet.text("fic_in_words", fic_in_words).highlight('*', self.row(chosen.fic));
        sheet.text("starts_in_words", |fit| Some(format!("{}/{}", fit.starts_agreed?, fit.starts?)));
        sheet.text("held_out_in_words", |fit| fit.held_out).highlight('*', self.row(chosen.held_out));
        let fab_held_out = sheet.text("fab_held_out_in_words", |fit| fit.fab.as_ref()?.held_out);
        fab_held_out.highlight('*', self.row(chosen.fab_held_out));
        sheet.text("split_in_words", |fit| Some(split_in_words(&self.model, fit.split.as_ref()?)));
        sheet
    }

    fn row(&self, count: impl Into<Option<usize>>) -> Option<usize> {
        count.into().and_then(|count| self.fits.iter().position(|fit| fit.n_components == count))
    }

    /// The criteria, the tests, the checks and the splits, as the screen shows them. Each starts with the count, and
    /// leaves out what no count has.
    pub fn screen_sheets(&self) -> [Sheet; 4] {
        let all = self.readable(&self.fits).finish();
        ON_SCREEN.map(|names| all.select_as(&[&[("n_components", "K")], names].concat()).without_empty())
    }

    /// FIC's choice among the plain fits, beside the [richer](Self::richer) fit if there is one.
    pub fn richer_sheet(&self) -> Option<Sheet> {
        let (richer, fab) = (self.richer.as_ref()?, self.fits[self.row(self.chosen.fic)?].fab.as_ref());
        let held_out = self.validation.as_ref().map(|validation| validation.fic);
        let rows: [(&str, &Model, _, _); 2] = [
            ("plain", &self.model, held_out, fab.and_then(|fab| fab.ari)),
            ("richer", &richer.model, richer.held_out, richer.ari),
        ];
        let mut sheet = Sheet::of(&rows);
        sheet.text("distributions", |(name, ..)| Some(name));
        sheet.whole("K", |(_, model, ..)| model.n_components());
        sheet.number("-2 FIC", |(_, model, ..)| Some(-2.0 * model.fic()?.value())).shown(Fixed(1));
        sheet.number("log-lik", |(_, model, ..)| model.log_likelihood()).shown(Fixed(2));
        sheet.whole("params", |(_, model, ..)| model.n_parameters());
        sheet.text("held-out", |&(_, _, held_out, _)| held_out);
        sheet.number("ARI", |&(.., ari)| ari).shown(Fixed(3));
        Some(sheet.finish().without_empty())
    }

    /// The report's table, of up to `most` counts.
    #[cfg(feature = "report")]
    pub(crate) fn report_sheet(&self, most: usize) -> Sheet {
        self.readable(&self.fits[..self.fits.len().min(most)]).finish().select_as(IN_REPORT).without_empty()
    }

    /// The paper's table: the maximum-likelihood fits, and then the model that its other tables are about.
    #[cfg(feature = "report")]
    pub(crate) fn enumeration(&self, model: &Model) -> Sheet {
        let reported = CountFit {
            n_components: model.n_components(),
            n_parameters: Some(model.n_parameters()),
            log_likelihood: Some(model.log_likelihood()),
            fic: model.fic().map(|fic| fic.value()),
            bic: Some(model.bic()),
            aic: Some(model.aic()),
            degrees_of_freedom: model.degrees_of_freedom(),
            g_squared: model.g_squared(),
            relative_entropy: model.relative_entropy(),
            smallest_size: model.components().map(|component| component.size()).reduce(f64::min),
            ..CountFit::default()
        };
        let fits = [&self.fits[..], &[reported]].concat();
        let (mut sheet, last) = (self.readable(&fits), &fits[self.fits.len()]);
        sheet.text("model", |fit| Some(if std::ptr::eq(fit, last) { "reported" } else { "plain" }));
        sheet.number("smallest_share", |fit| Some(fit.smallest_size? / model.total_weight()));
        sheet.finish().select_as(IN_PAPER)
    }
}

/// A FIC that exact evidence refutes stands in brackets.
fn fic_in_words(fit: &CountFit) -> Option<String> {
    let value = -2.0 * fit.fab.as_ref()?.unguarded_fic?;
    Some(if fit.fic.is_some() { format!("{value:.1}") } else { format!("({value:.1})") })
}

fn split_in_words(model: &Model, Split { parent, children, rows, .. }: &Split) -> String {
    let [first, second] =
        children.map(|child| format!("#{} ({:.0})", model.number(child), rows[*parent][child]));
    format!("#{} ({:.0}) into {first} + {second}", model.number(*parent), rows[*parent].iter().sum::<f64>())
}
