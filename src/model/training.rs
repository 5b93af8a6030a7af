//! What a model remembers of the rows that it was fitted to.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Model, PlainFit, baseline::Baseline, infer::Inference, losses::Cells, portrait};
use crate::{
    Column, ColumnType, Losses, Method, Prior, PriorFit, Result,
    choice::Answer,
    data::Recipe,
    fit::{Fitted, PriorChoice, Problem, Trace, for_reporting, rescored},
    groups::Grouping,
    losses::fit_prior_to,
    message::{Note, NoteKind, Notes, Setting},
    pass::Source,
};

/// Iterations kept for drawing how the weights moved.
const TRACE_POINTS: usize = 120;
/// A mean weight under this suggests weights that were scaled to some total, such as 1.
const LIGHT_WEIGHTS: f64 = 0.25;

/// How a fit was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchRecord {
    /// The method.
    pub method: Method,
    /// The seed.
    pub seed: u64,
    /// Whether the number of components was given.
    pub fixed_count: bool,
    /// The components that each start began with; under [`Method::Em`], the most that were tried.
    pub initial_components: usize,
    /// Whether the answer has as many components as were allowed, so that there may be more.
    pub reached_limit: bool,
    /// The number of starts.
    pub starts: usize,
    /// The starts that divided the rows as the best start did or, where the count was fixed, reached its optimum.
    pub starts_agreed: usize,
    /// Iterations of the last run of the loop, on all rows.
    pub iterations: usize,
    /// Whether that run met its tolerance.
    pub converged: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Training {
    pub n_rows: usize,
    /// How many of the table's first columns were an array's, fitted or not. A model file does not keep it.
    pub array_width: Option<usize>,
    pub identifiers: Vec<String>,
    pub recipe: Arc<Recipe>,
    pub total_weight: f64,
    pub log_likelihood: f64,
    pub has_fic: bool,
    pub guard_charge: f64,
    pub entropy: f64,
    pub sizes: Vec<f64>,
    pub n_outliers: f64,
    pub plain_fit: Option<PlainFit>,
    /// `None` in a model from a file of format 1.
    pub grouping: Option<Grouping>,
    /// For each component, the mean membership of the rows assigned to it, if there are any.
    pub certainties: Vec<Option<f64>>,
    /// See [`Statistics::tallies`](crate::mixture::Statistics::tallies).
    pub tallies: Vec<Vec<f64>>,
    pub prior: Prior,
    pub prior_fit: Option<PriorFit>,
    pub inverse_temperature: f64,
    /// By component and discrete column.
    pub losses: Vec<Vec<Losses>>,
    pub single_component_loocv: Option<f64>,
    pub search: SearchRecord,
    pub trace: Trace,
    pub inference: Inference,
    /// `None` in a model from a file of format 1.
    pub baseline: Option<Baseline>,
    /// By component, the name of its group. Empty if none were given.
    pub names: Vec<String>,
    pub notes: Notes,
}

/// What a model keeps of its table.
pub(crate) struct Origin<'a> {
    pub columns: &'a [Column],
    pub identifiers: &'a [String],
    pub recipe: &'a Arc<Recipe>,
    pub n_rows: usize,
    pub array_width: Option<usize>,
    pub has_sampling_weights: bool,
    pub notes: &'a [Note],
}

impl Model {
    /// `rows` are those of the problem, with the weights that leaving one out should see.
    pub(crate) fn new(
        plain: &Problem<'_>,
        answer: &Answer<'_>,
        origin: Origin<'_>,
        rows: &dyn Source,
        group: impl FnOnce(&Problem<'_>, &Fitted) -> Result<Grouping>,
    ) -> Result<Self> {
        let Origin { columns, identifiers, recipe, n_rows, array_width, has_sampling_weights, notes } =
            origin;
        let (problem, solution, options) =
            (answer.problem.as_ref().unwrap_or(plain), &answer.solution, &plain.options);
        let fitted = match answer.keeps_numbers {
            true => rescored(problem, &solution.best, solution.best.trajectory.clone())?,
            false => for_reporting(problem, &solution.best)?,
        };
        let painted =
            (!fitted.mixture().is_own_portrait()).then(|| portrait::paint(plain, columns, fitted.mixture()));
        let (portrait, statistics) = painted.transpose()?.unzip();
        let tallies = statistics.as_ref().unwrap_or(&fitted.totals.statistics).tallies();
        let (layout, overlap) = (&*plain.data.sample.layout, &fitted.totals.overlap);
        let grouping = group(problem, &fitted)?;
        let mut notes = [notes, &fit_notes(problem, &fitted, &grouping)].concat();
        // Those notes warn of numbers that the plain model takes for normal.
        notes.retain(|note| note.kind() != NoteKind::ColumnType || !options.chooses_distributions());

        if problem.data.n_rows < LIGHT_WEIGHTS * n_rows as f64 && !has_sampling_weights {
            notes.push(note!(LightWeights, format!(
                "the weights of {n_rows} rows add up to only {:.3}, and that is the sample size, so groups may be missed; scale them to add up to the number of respondents",
                problem.data.n_rows
            )));
        }

        let whole = plain.data.whole.tallies();
        let cells = Cells::new(layout, fitted.mixture(), &tallies, rows)?;
        let undivided = match cells {
            Cells::Exact(_) => Cells::new(layout, &plain.estimator.overall, &whole, rows)?,
            Cells::Whole(..) => Cells::Whole(layout, &whole),
        };
        let beta = options.inverse_temperature;
        let (prior, prior_fit) = match options.prior {
            PriorChoice::Given(prior) => (prior, None),
            PriorChoice::Fit(_) if layout.n_discrete() == 0 => {
                notes.push(note!(Prior, "there is no prior to fit, as no column is binary or categorical"));
                (Prior::default(), None)
            }
            PriorChoice::Fit(loss) => {
                let found = fit_prior_to(&cells.sample().iter().collect::<Vec<_>>(), beta, loss)?;
                notes.extend(found.note().map(|why| note!(Prior, why, "; the losses use Beta(1, 1)")));
                (found.prior().unwrap_or_default(), Some(found))
            }
        };
        let (losses, undivided) = (cells.losses(prior, beta), undivided.losses(prior, beta));
        let discrete = columns.iter().filter(|column| !column.levels().is_empty()).zip(&undivided[0]);
        let binary = discrete.filter(|(column, _)| column.column_type() == ColumnType::Binary);
        let undivided = binary.map(|(_, losses)| losses.loocv);

        let training = Training {
            n_rows,
            array_width,
            identifiers: identifiers.to_vec(),
            recipe: recipe.clone(),
            total_weight: problem.data.n_rows,
            log_likelihood: fitted.totals.log_likelihood,
            has_fic: problem.has_fic(&fitted),
            guard_charge: fitted.guard.total(),
            entropy: overlap.entropy,
            sizes: fitted.sizes().to_vec(),
            n_outliers: overlap.outliers,
            plain_fit: answer
                .beaten
                .as_ref()
                .map(|plain| PlainFit { n_components: plain.len(), fic_gain: fitted.score - plain.score }),
            grouping: Some(grouping),
            certainties: overlap
                .certainty
                .iter()
                .zip(&overlap.assigned)
                .map(|(sum, &rows)| (rows > 0.0).then(|| sum / rows))
                .collect(),
            tallies,
            prior,
            prior_fit,
            inverse_temperature: beta,
            losses,
            single_component_loocv: sum_of_defined(undivided),
            search: SearchRecord {
                method: options.method,
                seed: options.seed,
                fixed_count: options.components.is_some(),
                initial_components: solution.initial_components,
                reached_limit: reached_limit(problem, &fitted),
                starts: solution.starts,
                starts_agreed: solution.starts_agreed,
                iterations: fitted.iterations,
                converged: fitted.converged,
            },
            trace: fitted.trajectory.trace(TRACE_POINTS),
            inference: Inference::default(),
            baseline: Some(Baseline::new(problem, &fitted, columns)?),
            names: Vec::new(),
            notes: notes.into_iter().collect(),
        };
        Ok(Self::assemble(columns.to_vec(), fitted.trajectory.mixture, portrait, training))
    }
}

/// A column in which a component has no rows adds nothing. `None` without any column.
pub(super) fn sum_of_defined(losses: impl Iterator<Item = f64>) -> Option<f64> {
    losses.map(|loss| if loss.is_nan() { 0.0 } else { loss }).reduce(|sum, loss| sum + loss)
}

fn reached_limit(problem: &Problem<'_>, fitted: &Fitted) -> bool {
    problem.options.components.is_none() && fitted.len() == problem.most_components()
}

fn fit_notes(problem: &Problem<'_>, fitted: &Fitted, grouping: &Grouping) -> Vec<Note> {
    let (count, iterations, collapses) = (fitted.len(), fitted.iterations, fitted.trajectory.collapses);
    let mut notes = Vec::new();
    if reached_limit(problem, fitted) {
        let limit = format!("the answer reached the limit of {count} components");
        let has_detail = grouping.n_groups < count
            && grouping.n_replicates > 0
            && problem.options.max_components.is_none();
        let meaning = match has_detail {
            true => {
                ": the table has more detail than groups, so report the groups and not that count; for a closer fit, raise "
            }
            false => ", so the data probably supports more; raise ",
        };
        notes.push(note!(ReachedLimit, limit, meaning, Setting::MaxComponents));
    }
    if !fitted.converged && problem.options.tolerance > 0.0 {
        let stop = format!("the fit had not converged after {iterations} iterations");
        notes.push(note!(NotConverged, stop, "; raise ", Setting::MaxIter, " or ", Setting::Tolerance));
    } else if !fitted.converged {
        let stop = format!("the fit made all {iterations} iterations, and with ");
        notes.push(note!(NotConverged, stop, Setting::Tolerance.to(0), " it is not tested for convergence"));
    }
    if !problem.has_fic(fitted) {
        let cause =
            format!("a component holds fewer than {} rows", (10.0 * problem.fic_floor()).round() / 10.0);
        notes.push(note!(InvalidFic, "FIC is undefined, as ", cause, "; ask for fewer components"));
    }
    if collapses > 0 {
        notes.push(note!(
            Singular,
            format!("components dropped because their covariance turned singular: {collapses}")
        ));
    }
    notes
}
