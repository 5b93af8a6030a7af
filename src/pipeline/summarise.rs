//! From a fit and its groups to a model, with the figures and notes that it keeps of its rows.

use super::{Input, Pipeline, projection, wild_cells};
use crate::{
    ColumnType, Model, PlainFit, Prior, PriorFit, Result, SearchRecord, Table,
    choice::Answer,
    fit::{Fitted, Problem},
    groups::Grouping,
    losses::fit_prior_to,
    message::{Note, NoteKind, Setting},
    model::{Inference, LeftOutTallies, Training, sum_of_defined},
    monitoring::Baseline,
};

/// Iterations kept for drawing how the weights moved.
const TRACE_POINTS: usize = 120;
/// A mean weight under this suggests weights that were scaled to some total, such as 1.
const LIGHT_WEIGHTS: f64 = 0.25;

impl Pipeline<'_> {
    /// `fitted` is the answer [as it is reported](Answer::reported).
    pub(super) fn summarise(
        &self,
        plain: &Problem<'_>,
        answer: &Answer<'_>,
        fitted: Fitted,
        grouping: Grouping,
    ) -> Result<Model> {
        let input @ &Input { columns, identifiers, recipe, n_rows, table, .. } = &self.input;
        let (problem, solution, options) =
            (answer.problem.as_ref().unwrap_or(plain), &answer.solution, &plain.options);
        let projected = (!fitted.mixture().is_own_projection())
            .then(|| projection::project(plain, columns, fitted.mixture()));
        let (projection, statistics) = projected.transpose()?.unzip();
        let tallies = statistics.as_ref().unwrap_or(&fitted.totals.statistics).tallies();
        let overlap = &fitted.totals.overlap;
        let mut notes = [&input.notes[..], &fit_notes(problem, &fitted, &grouping)].concat();
        // Those notes warn of numbers that the plain model takes for normal.
        notes.retain(|note| note.kind() != NoteKind::ColumnType || !options.chooses_distributions());

        if problem.data.n_rows < LIGHT_WEIGHTS * n_rows as f64
            && table.and_then(Table::survey_design).is_none()
        {
            notes.push(note!(LightWeights, format!(
                "the weights of {n_rows} rows add up to only {:.3}, and that is the sample size, so groups may be missed; scale them to add up to the number of respondents",
                problem.data.n_rows
            )));
        }

        let (layout, whole) = (&*plain.layout, plain.data.whole.tallies());
        let rows = input.unfolded.as_ref().map_or(input.rows, |rows| rows);
        let cells = LeftOutTallies::new(layout, fitted.mixture(), &tallies, rows)?;
        let undivided = match cells {
            LeftOutTallies::Exact(_) => LeftOutTallies::new(layout, &plain.estimator.overall, &whole, rows)?,
            LeftOutTallies::Whole(..) => LeftOutTallies::Whole(layout, &whole),
        };
        let beta = options.inverse_temperature;
        let (prior, prior_fit) = choose_prior(plain, &cells, &mut notes)?;
        let (losses, undivided) = (cells.losses(prior, beta), undivided.losses(prior, beta));
        let discrete = columns.iter().filter(|column| !column.levels().is_empty()).zip(&undivided[0]);
        let binary = discrete.filter(|(column, _)| column.column_type() == ColumnType::Binary);
        let undivided = binary.map(|(_, losses)| losses.loocv);

        let training = Training {
            n_rows,
            first_number: 0,
            array_width: table.map(|table| table.frame().array_width()),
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
            losses: losses.into(),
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
            samples: None,
            names: Vec::new(),
            notes,
        };
        let mut model = Model::assemble(columns.to_vec(), fitted.trajectory.mixture, projection, training);
        if let Some(table) = table {
            wild_cells::notes(&model, table.frame(), table.row_weights())?
                .into_iter()
                .for_each(|note| model.add_note(note));
        }
        Ok(model)
    }
}

/// The prior behind the losses, and how the search for it ended if it was to be fitted.
fn choose_prior(
    plain: &Problem<'_>,
    cells: &LeftOutTallies<'_>,
    notes: &mut Vec<Note>,
) -> Result<(Prior, Option<PriorFit>)> {
    let (options, layout) = (&plain.options, &plain.layout);
    Ok(match options.prior_choice.0 {
        Some(prior) => (prior, None),
        None if layout.n_discrete() == 0 => {
            notes.push(note!(Prior, "there is no prior to fit, as no column is binary or categorical"));
            (Prior::default(), None)
        }
        None => {
            let found = fit_prior_to(
                &cells.sample().iter().collect::<Vec<_>>(),
                options.inverse_temperature,
                options.prior_loss,
            )?;
            notes.extend(found.note().map(|why| note!(Prior, why, "; the losses use Beta(1, 1)")));
            (found.prior().unwrap_or_default(), Some(found))
        }
    })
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
