//! What covariates say about membership, in their own units.

use ndarray::{Array1, Axis};
use serde::{Serialize, Serializer};

use super::{Model, regression::Regression};
use crate::{Column, Frame, Result, WaldTest, data::covariates::spans, inference::Scale};

/// The multinomial logit of the groups on the covariates that [`Roles::covariates`](crate::Roles::covariates) named.
///
/// ```
/// use fabmix::{ColumnType, Frame, Learner, Method, Roles, Table};
///
/// let roles = Roles::new().covariates(["GPA"]).column_type(["GPA"], ColumnType::Gaussian);
/// let table = Table::new(&Frame::read("datasets/cheating.csv")?, &roles)?;
/// let model = Learner::new().method(Method::Em).components(2).fit(&table)?;
/// let grades = &model.covariates().expect("there are two groups").coefficients[1];
/// assert!(grades.odds_ratio < Some(1.0) && grades.p_value < Some(0.05));
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Covariates {
    /// Whether they were fitted jointly with the groups, and not after them.
    pub one_step: bool,
    /// The rows that have every covariate.
    pub n_rows: usize,
    /// For each group but the first: the intercept, and then each covariate's terms.
    pub coefficients: Vec<Coefficient>,
    /// One for each covariate.
    pub tests: Vec<CovariateTest>,
}

/// One term's log-odds of a group against group 0. Under separation it is infinite, and its figures are all `None`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The covariate, or `None` for the intercept.
    pub column: Option<String>,
    /// The level that is compared with the reference, or `None` for one unit of a number.
    pub level: Option<String>,
    /// That reference.
    pub reference: Option<String>,
    /// The group, from 1.
    pub group: usize,
    /// The log-odds.
    pub estimate: Option<f64>,
    /// Its standard error, unless the rows leave the fit or one of the two groups in doubt: see [`Model::error_method`].
    pub standard_error: Option<f64>,
    /// Its 95% confidence interval.
    pub interval: Option<(f64, f64)>,
    /// Of the test that it is 0.
    pub p_value: Option<f64>,
    /// The exponential of the estimate.
    pub odds_ratio: Option<f64>,
    /// The exponential of the interval.
    pub odds_ratio_interval: Option<(f64, f64)>,
}

/// Whether one covariate says anything about the groups, given the others.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CovariateTest {
    /// The covariate.
    pub column: String,
    /// That all its coefficients are 0. `None` if one has no error, or a survey has too few clusters for so many.
    #[serde(flatten, serialize_with = "with_nulls")]
    pub test: Option<WaldTest>,
}

/// A test that is withheld keeps its keys.
fn with_nulls<S: Serializer>(test: &Option<WaldTest>, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    match test {
        Some(test) => test.serialize(serializer),
        None => serializer.collect_map(["statistic", "degrees_of_freedom", "p_value"].map(|key| (key, ()))),
    }
}

impl Model {
    /// The columns that predictions use as covariates. The first of a column's levels is its reference.
    pub fn covariate_columns(&self) -> &[Column] {
        self.regression().map_or(&[], |regression| &regression.columns)
    }

    /// `None` without covariates, with one group, or after [`Self::with_groups`] has made other groups than those
    /// that were regressed. Predictions use the covariates even then.
    pub fn covariates(&self) -> Option<Covariates> {
        let regression = self.regression().filter(|regression| regression.group_of == self.cut.group_of)?;
        let scale = Scale::new(self.survey_design());
        let columns = || regression.columns.iter().zip(spans(&regression.columns));
        let has_errors =
            |group: usize| !self.error_method().is_in_doubt() && !self.is_displaced(&self.cut.members[group]);
        let mut coefficients = Vec::new();
        for group in 1..self.n_groups() {
            let scale = (has_errors(0) && has_errors(group)).then_some(scale);
            // Numbers were centred, so the intercept in their own units depends on their slopes.
            let numbers = columns().filter(|(column, _)| column.levels().is_empty());
            let offsets = numbers.map(|(column, span)| (span.start, -column.unpack(0.0) / column.scale()));
            coefficients.push(regression.combination(
                group,
                &[(0, 1.0)].into_iter().chain(offsets).collect::<Vec<_>>(),
                scale,
            ));
            for (column, span) in columns() {
                coefficients.extend((1..).zip(span).map(|(level, term)| Coefficient {
                    column: Some(column.name().to_owned()),
                    level: column.levels().get(level).cloned(),
                    reference: column.levels().first().cloned(),
                    ..regression.combination(group, &[(term, column.scale().recip())], scale)
                }));
            }
        }
        let test = |(column, span): (&Column, std::ops::Range<usize>)| {
            let places = (1..self.n_groups())
                .flat_map(|group| span.clone().map(move |term| regression.place(group, term)));
            let test = regression
                .part(&places.collect::<Vec<_>>())
                .filter(|_| (0..self.n_groups()).all(has_errors))
                .and_then(|(values, covariance)| scale.test(&values, &covariance));
            CovariateTest { column: column.name().to_owned(), test }
        };
        let tests = columns().map(test).collect();
        Some(Covariates { one_step: regression.is_joint, n_rows: regression.n_rows, coefficients, tests })
    }

    /// Each row's part in [`Self::log_likelihood`] and the criteria, were it fitted. It is NaN for a row that a fit leaves
    /// out: one with no value in any fitted column or, after a fit in one step, one that lacks a covariate.
    pub fn fitted_scores(&self, frame: &Frame) -> Result<Array1<f64>> {
        let (batches, mut scores) = (self.assign(frame)?, Vec::new());
        let predicted = self.is_joint().then(|| batches.predicted(0..frame.n_rows())).flatten();
        for batch in batches {
            scores.extend(batch.rows.enumerate().map(|(at, row)| {
                let has_covariates =
                    predicted.as_ref().is_none_or(|predicted| predicted.terms[[row, 0]] > 0.0);
                if has_covariates && !batch.is_empty[at] { batch.log_likelihoods[at] } else { f64::NAN }
            }));
        }
        Ok(scores.into())
    }

    pub(super) fn regression(&self) -> Option<&Regression> {
        self.training.inference.regression.as_ref()
    }

    /// Whether covariates were fitted jointly with the mixture, so that its likelihood is conditional on them.
    pub(crate) fn is_joint(&self) -> bool {
        self.regression().is_some_and(|regression| regression.is_joint)
    }
}

impl Regression {
    fn place(&self, group: usize, term: usize) -> usize {
        (group - 1) * self.coefficients.ncols() + term
    }

    /// Some coefficients and their covariance, unless one is infinite.
    fn part(&self, places: &[usize]) -> Option<(Array1<f64>, ndarray::Array2<f64>)> {
        places.iter().all(|&place| !self.is_infinite[place]).then(|| {
            let values = self.coefficients.flatten().select(Axis(0), places);
            (values, self.covariance.select(Axis(0), places).select(Axis(1), places))
        })
    }

    /// The sum of some of a group's coefficients, each with a factor, as an intercept. Without a scale it has no errors.
    fn combination(&self, group: usize, terms: &[(usize, f64)], scale: Option<Scale>) -> Coefficient {
        let (places, factors): (Vec<usize>, Vec<f64>) =
            terms.iter().map(|&(term, factor)| (self.place(group, term), factor)).unzip();
        let factors = Array1::from(factors);
        let found = self.part(&places).map(|(values, covariance)| {
            (values.dot(&factors), factors.dot(&covariance.dot(&factors)).max(0.0))
        });
        let (estimate, found) = (found.map(|(value, _)| value), found.zip(scale));
        let margin = found.map(|((value, variance), scale)| scale.symmetric(value, variance));
        Coefficient {
            column: None,
            level: None,
            reference: None,
            group,
            estimate,
            standard_error: margin.map(|margin| margin.standard_error),
            interval: margin.map(|margin| margin.interval),
            p_value: found.and_then(|((value, variance), scale)| scale.p_value(value, variance)),
            odds_ratio: estimate.map(f64::exp),
            odds_ratio_interval: margin.map(|margin| (margin.interval.0.exp(), margin.interval.1.exp())),
        }
    }
}
