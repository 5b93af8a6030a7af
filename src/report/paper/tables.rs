//! The tables, with a group's figures side by side as papers print them.

use serde_json::{Value, json};

use crate::{
    Classification, Comparison, CountFit, Covariates, Description, Estimate, Model, Statistic, Table,
    WaldTest, data::spreadsheet_safe,
};

/// A line of a table, as titles and cells.
#[derive(Default)]
struct Line(Vec<(String, Value)>);

impl Line {
    fn with<const N: usize>(mut self, cells: [(&str, Value); N]) -> Self {
        self.0.extend(cells.map(|(title, cell)| (title.to_owned(), cell)));
        self
    }

    fn with_estimate(
        self,
        title: &str,
        value: Option<f64>,
        error: Option<f64>,
        interval: Option<(f64, f64)>,
    ) -> Self {
        let ((lower, upper), titles) =
            (interval.unzip(), ["se", "lower", "upper"].map(|part| format!("{title}_{part}")));
        self.with([
            (title, json!(value)),
            (&titles[0], json!(error)),
            (&titles[1], json!(lower)),
            (&titles[2], json!(upper)),
        ])
    }

    fn with_test(self, test: Option<WaldTest>) -> Self {
        self.with([
            ("wald", json!(test.map(|test| test.statistic))),
            ("wald_df", json!(test.map(|test| test.degrees_of_freedom))),
            ("wald_p", json!(test.map(|test| test.p_value))),
        ])
    }
}

/// A number keeps four decimals, or four digits if it is small.
fn text(cell: &Value) -> String {
    match (cell, cell.as_f64()) {
        (Value::String(text), _) => spreadsheet_safe(text).into_owned(),
        (_, Some(number)) => match number.abs() {
            size if size < 1e15 && (size - size.round()).abs() <= 1e-12 * size => {
                format!("{}", number.round() + 0.0)
            }
            ..1e-4 | 1e15.. => format!("{number:.3e}"),
            size => format!("{number:.*}", (3.0 - size.log10().floor()).max(4.0) as usize),
        },
        (Value::Null, _) => String::new(),
        _ => cell.to_string(),
    }
}

/// Every line has the same titles.
fn csv(lines: impl IntoIterator<Item = Line>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (index, Line(cells)) in lines.into_iter().enumerate() {
        let titles = (index == 0).then(|| cells.iter().map(|cell| cell.0.clone()).collect());
        for record in titles.into_iter().chain([cells.iter().map(|cell| text(&cell.1)).collect::<Vec<_>>()]) {
            writer.write_record(record).expect("the lines are of one length");
        }
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn group_name(model: &Model, group: usize) -> String {
    model.groups().nth(group).map_or(String::new(), |group| group.name())
}

/// The prefix keeps a name from meeting another title, or being run as a formula.
fn group_title(model: &Model, group: usize) -> String {
    format!("group_{}", group_name(model, group))
}

/// The maximum-likelihood fits, and then the model that the other tables are about.
pub(super) fn enumeration(comparison: &Comparison, model: &Model) -> String {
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
    let line = |(name, fit): (&str, &CountFit)| {
        Line::default().with([
            ("model", json!(name)),
            ("components", json!(fit.n_components)),
            ("parameters", json!(fit.n_parameters)),
            ("log_likelihood", json!(fit.log_likelihood)),
            ("g_squared", json!(fit.g_squared)),
            ("degrees_of_freedom", json!(fit.degrees_of_freedom)),
            ("minus_2_fic", json!(fit.fic.map(|fic| -2.0 * fic))),
            ("bic", json!(fit.bic)),
            ("sabic", json!(fit.sabic)),
            ("aic", json!(fit.aic)),
            ("caic", json!(fit.caic)),
            ("icl", json!(fit.icl)),
            ("bootstrap_p", json!(fit.bootstrap_p)),
            ("entropy", json!(fit.relative_entropy)),
            ("smallest_share", json!(fit.smallest_size.map(|size| size / model.total_weight()))),
            ("identified", json!(fit.identified)),
        ])
    };
    csv(comparison.fits.iter().map(|fit| ("plain", fit)).chain([("reported", &reported)]).map(line))
}

/// The groups' shares, and then each rate and mean.
pub(super) fn profiles(model: &Model, table: &Table) -> String {
    let start = |column: Option<&str>, level: Option<&str>, statistic: &str| {
        let label = column.and_then(|name| table.frame().column(name)?.label());
        Line::default().with([
            ("column", json!(column)),
            ("label", json!(label)),
            ("level", json!(level)),
            ("statistic", json!(statistic)),
        ])
    };
    let mut lines: Vec<Line> = Vec::new();
    for group in model.groups() {
        let mut figures = vec![(
            None,
            None,
            "share",
            group.weight(),
            group.weight_standard_error(),
            group.weight_confidence_interval(),
        )];
        for profile in group.profiles() {
            let (shares, mean) = match profile.estimate {
                Estimate::Binary(share) => (vec![share], None),
                Estimate::Categorical { levels, mean, standard_error, confidence_interval } => {
                    (levels, mean.map(|mean| (mean, standard_error, confidence_interval)))
                }
                Estimate::Count { mean, standard_error, confidence_interval }
                | Estimate::Gaussian { mean, standard_error, confidence_interval, .. } => {
                    (Vec::new(), Some((mean, standard_error, confidence_interval)))
                }
            };
            let name = Some(profile.column.name());
            figures.extend(shares.iter().map(|one| {
                (name, Some(one.level), "rate", one.rate, one.standard_error, one.confidence_interval)
            }));
            figures.extend(mean.map(|(mean, error, interval)| (name, None, "mean", mean, error, interval)));
        }
        let mut earlier = std::mem::take(&mut lines).into_iter();
        for (column, level, statistic, value, error, interval) in figures {
            let line = earlier.next().unwrap_or_else(|| start(column, level, statistic));
            lines.push(line.with_estimate(&group_title(model, group.index()), Some(value), error, interval));
        }
    }
    csv(lines)
}

/// For the rows assigned to each group, their mean probability of every group.
pub(super) fn classification(model: &Model, classification: &Classification) -> String {
    let Classification { n_assigned, mean_probabilities, relative_entropy, .. } = classification;
    let line = |(group, shares): (usize, &Option<Vec<f64>>)| {
        let start = Line::default()
            .with([("assigned_group", json!(group_name(model, group))), ("rows", json!(n_assigned[group]))]);
        let cell = |line: Line, other: usize| {
            line.with([(&group_title(model, other), json!(shares.as_ref().map(|shares| shares[other])))])
        };
        (0..n_assigned.len()).fold(start, cell).with([("entropy", json!(relative_entropy))])
    };
    csv(mean_probabilities.iter().enumerate().map(line))
}

pub(super) fn covariates(model: &Model, covariates: &Covariates) -> String {
    csv(covariates.coefficients.iter().map(|one| {
        let (lower, upper) = one.odds_ratio_interval.unzip();
        let test = covariates.tests.iter().find(|test| Some(&test.column) == one.column.as_ref());
        let cells = [
            ("group", json!(group_name(model, one.group))),
            ("against_group", json!(group_name(model, 0))),
            ("column", json!(one.column.as_deref().unwrap_or("(intercept)"))),
            ("level", json!(one.level)),
            ("reference", json!(one.reference)),
            ("log_odds", json!(one.estimate)),
            ("log_odds_se", json!(one.standard_error)),
            ("odds_ratio", json!(one.odds_ratio)),
            ("odds_ratio_lower", json!(lower)),
            ("odds_ratio_upper", json!(upper)),
            ("p", json!(one.p_value)),
        ];
        Line::default().with(cells).with_test(test.and_then(|test| test.test))
    }))
}

fn outcome_line(description: &Description) -> Line {
    let statistic = if description.level.is_some() { "share" } else { "mean" };
    Line::default().with([
        ("column", json!(description.column)),
        ("level", json!(description.level)),
        ("statistic", json!(statistic)),
    ])
}

pub(super) fn outcomes(model: &Model, described: &[Description]) -> Option<String> {
    let with = |line: Line, title: &str, found: Option<Statistic>| {
        let (error, interval) =
            (found.and_then(|one| one.standard_error), found.and_then(|one| one.interval));
        line.with_estimate(title, found.map(|one| one.value), error, interval)
    };
    let line = |description: &Description| {
        let groups = description.groups.iter().enumerate();
        let line = groups
            .clone()
            .fold(with(outcome_line(description), "all", description.overall), |line, (group, &found)| {
                with(line, &group_title(model, group), found)
            });
        groups.fold(line.with_test(description.test), |line, (group, found)| {
            line.with([(
                &format!("{}_uncorrected", group_title(model, group)),
                json!(found.map(|one| one.uncorrected)),
            )])
        })
    };
    (!described.is_empty()).then(|| csv(described.iter().map(line)))
}

pub(super) fn outcome_pairs(model: &Model, described: &[Description]) -> Option<String> {
    let lines = described.iter().flat_map(|description| {
        description.pairs.iter().map(move |pair| {
            outcome_line(description).with([
                ("group", json!(group_name(model, pair.groups[1]))),
                ("against_group", json!(group_name(model, pair.groups[0]))),
                ("difference", json!(pair.difference)),
                ("difference_se", json!(pair.standard_error)),
                ("p", json!(pair.p_value)),
            ])
        })
    });
    Some(csv(lines)).filter(|text| !text.is_empty())
}
