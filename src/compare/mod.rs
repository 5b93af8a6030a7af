//! The criteria side by side, for each number of components.

mod advice;
mod bootstrap;
mod counts;
mod folds;
mod forms;
mod lmr;
mod richer;
mod sweep;

#[cfg(feature = "report")]
pub(crate) use bootstrap::last_test;
use counts::last_count;
pub use counts::{Chosen, CountFit, Estimated, FabFit};
pub use folds::Validation;
use forms::Inclusion;
pub use forms::{ChosenForms, FormFit, FormTable, ProfileModel};
pub use richer::Richer;
use serde::Serialize;
use sweep::Sweep;

use crate::{
    Error, Learner, Model, PairScope, Result, Split, Table,
    choice::{self, Answer},
    criteria::cells,
    explain::PairSearch,
    fit::Problem,
    message::{self, Message, Note, Setting},
    pass::HardLabels,
    pipeline::{Input, Pipeline},
};

/// How every criterion rates each number of plain components. It serialises as `fabmix compare --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// One entry for each count, from 1 up. For a model with [shrunk rates](Model::has_shrunk_rates) they are a grid
    /// of counts: 1, 2, 3, 4, 6, 8, 12 and so on, with FIC's choice among them.
    pub fits: Vec<CountFit>,
    /// The count that each criterion prefers.
    pub chosen: Chosen,
    /// How the choices of FIC and BIC predict held-out rows, if [`Learner::folds`] was set.
    pub validation: Option<Validation>,
    /// The fit with richer distributions, if FIC prefers those or some were named.
    pub richer: Option<Richer>,
    /// The fits by form of covariance and count, if [`Learner::forms`] calls for them.
    pub forms: Option<FormTable>,
    /// Where the criteria agree and what to do where they do not, in plain words.
    #[serde(serialize_with = "message::as_text")]
    pub advice: Message,
    /// What a reader should know about the table and the fits.
    #[serde(serialize_with = "message::as_texts")]
    pub notes: Vec<Note>,
    /// The model at FIC's choice: the plain one, unless its rates are shrunk.
    #[serde(skip)]
    pub model: Model,
    /// The model that compares known samples, if the table has any. All else here is of their rows together.
    #[serde(skip)]
    by_sample: Option<Model>,
}

impl Learner {
    /// Fits each number of components, by maximum likelihood for BIC and its kin and by this
    /// learner's method for FIC. Those fits are plain, so that the criteria meet on equal terms. FIC's choice is the
    /// model that [`Self::fit`] returns, unless there is a [`Comparison::richer`] one.
    ///
    /// The counts go to [`Self::max_components`] if that was set, and otherwise to two past the choices of
    /// FIC and BIC. Where [`Self::fit`] would shrink the rates, FIC's fits do so too, on a grid of counts.
    pub fn compare(&self, table: &Table) -> Result<Comparison> {
        let given = self.components.map(|_| Setting::Components).or(self.groups.map(|_| Setting::Groups));
        if let Some(setting) = given {
            return Err(Error::option(
                setting,
                message!["a comparison tries every count; bound it with ", Setting::MaxComponents],
            ));
        }
        if table.samples().is_some() {
            let (pooled, model) = (self.for_table(table).compare(&table.pooled())?, self.fit(table)?);
            let own = model.notes().iter().filter(|note| !pooled.notes.contains(note));
            let notes = pooled.notes.iter().chain(own).cloned().collect();
            return Ok(Comparison { notes, by_sample: Some(model), ..pooled });
        }
        self.run(|monitor| {
            self.bootstrap.iter().try_for_each(|_| bootstrap::check(self, table))?;
            let folds = self.folds.map(|count| folds::Folds::new(table, count, self.seed)).transpose()?;
            let pipeline = Pipeline::new(self, Input::of(table)?, monitor)?;
            let problem = &pipeline.plain;
            let inclusion = Inclusion::of(problem, table)?;
            let (sweep, answer) = self.sweep(problem, table)?;
            let forms = matches!(inclusion, Inclusion::Made)
                .then(|| FormTable::new(problem, table, &sweep))
                .transpose()?
                .flatten();
            let grown = answer.problem.as_ref().filter(|problem| problem.grows());
            let (plain, n_replicates) = (Answer::new(None, sweep.solution.clone()), self.n_replicates());
            let (model, mut richer) = if answer.problem.is_some() && grown.is_none() {
                // A plain model that has lost needs no replicates.
                let model = pipeline.group(problem, &plain, 0)?;
                let richer = Richer::new(pipeline.group(problem, &answer, n_replicates)?, &model, table)?;
                let richer = Richer { model: pipeline.infer(richer.model)?, ..richer };
                (pipeline.infer(model)?, Some(richer))
            } else {
                let answer = if grown.is_some() { &answer } else { &plain };
                (pipeline.infer(pipeline.group(problem, answer, n_replicates)?)?, None)
            };
            let saturated =
                cells::saturated_log_likelihood(table.rows()).filter(|_| table.survey_design().is_none());
            let mut fits = sweep
                .counts
                .iter()
                .map(|&count| counts::at_count(&sweep, problem, table, &model, saturated, count))
                .collect::<Result<Vec<_>>>()?;
            let validation = folds
                .map(|folds| {
                    let shape = grown.and_then(|grown| grown.estimator.overall.shape.as_ref());
                    folds::validate(
                        &problem.options,
                        table,
                        &folds,
                        &mut fits,
                        shape,
                        richer.as_mut(),
                        monitor,
                    )
                })
                .transpose()?;
            self.bootstrap
                .iter()
                .try_for_each(|&count| bootstrap::test(self, table.rows(), &mut fits, count, monitor))?;
            let chosen = Chosen::among(&fits, model.n_components(), bootstrap::choice(&fits));
            let notes = [
                model.notes(),
                &advice::notes(&fits, &chosen, &sweep, self.covariance),
                self.bootstrap.and_then(|_| bootstrap::note(&fits)).as_slice(),
                inclusion.note().as_slice(),
            ]
            .concat();
            let best = richer.as_ref().map_or(&model, |richer| &richer.model);
            let advice =
                advice::advise(&chosen, last_count(&fits), validation.as_ref(), richer.as_ref(), best);
            // A grid skips counts, so no one split or test leads from a fit to the next.
            if grown.is_none() {
                trace_splits(&mut fits, table);
                lmr::test(&problem.with_options(&problem.options.by_likelihood())?, table, &mut fits)?;
            }
            let mut comparison =
                Comparison { fits, chosen, validation, richer, forms, advice, notes, model, by_sample: None };
            comparison.count_dependent_pairs(table, PairScope::Bounded)?;
            Ok(comparison)
        })
    }

    /// The fits by count, and the answer that [`Self::fit`] gives.
    fn sweep<'a>(&self, plain: &Problem<'a>, table: &Table) -> Result<(Sweep, Answer<'a>)> {
        let answer = choice::solve(plain, table.columns(), table.given())?;
        let sweep = match answer.problem.as_ref().filter(|problem| problem.grows()) {
            Some(_) if self.bootstrap.is_some() => {
                let fault = "it tests neighbouring counts, and this table is compared on a grid of them; choose by FIC or BIC";
                return Err(Error::option(Setting::Bootstrap, fault));
            }
            Some(grown) => {
                let counts = sweep::grid(answer.solution.best.len(), self.max_components);
                Sweep::on_grid(plain, grown, answer.solution.clone(), counts)?
            }
            None if answer.problem.is_none() && plain.rules.prunes() => {
                Sweep::run(plain, Some(answer.solution.clone()), self.max_components)?
            }
            None => Sweep::run(plain, Sweep::free(plain)?, self.max_components)?,
        };
        Ok((sweep, answer))
    }
}

impl Comparison {
    /// The model that [`Learner::fit`] returns: the richer one if there is one, or that of known samples.
    pub fn best_model(&self) -> &Model {
        self.by_sample.as_ref().or(self.richer.as_ref().map(|richer| &richer.model)).unwrap_or(&self.model)
    }

    /// The same comparison, with its models [numbered from 1](Model::numbered_from_one).
    #[doc(hidden)]
    pub fn numbered_from_one(self) -> Self {
        let model = self.model.numbered_from_one();
        let richer = self.richer.map(|richer| Richer { model: richer.model.numbered_from_one(), ..richer });
        let by_sample = self.by_sample.map(Model::numbered_from_one);
        let notes = self.notes.iter().map(|note| note.renumbered(|group| model.number(group))).collect();
        Self { model, richer, by_sample, notes, ..self }
    }

    /// Counts every fit's [`CountFit::dependent_pairs`] anew. They start as those of a bounded search.
    pub fn count_dependent_pairs(&mut self, table: &Table, scope: PairScope) -> Result<()> {
        let search = PairSearch::new(&self.model, table, scope)?;
        for fit in &mut self.fits {
            let both = search.as_ref().zip(fit.fab.as_ref());
            fit.dependent_pairs = both.map(|(search, fab)| search.run(&fab.mixture).n_dependent);
        }
        Ok(())
    }
}

fn trace_splits(fits: &mut [CountFit], table: &Table) {
    let mut earlier: Option<HardLabels> = None;
    for fit in fits {
        let later = fit.fab.as_ref().map(|fab| HardLabels::new(table.rows(), &fab.mixture));
        fit.split = earlier
            .zip(later.as_ref())
            .and_then(|(earlier, later)| Split::of(earlier.cross(later, table.rows()).cells));
        earlier = later;
    }
}
