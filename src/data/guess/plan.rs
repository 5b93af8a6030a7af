//! One guess at all of a frame's columns.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{
    codes, collinear,
    column::{Guesser, Verdict},
    hints, keys, labels, order,
    set_aside::{self, Reason},
    weighted::{Typed, Weighted},
};
use crate::{
    Column, Distribution, Error, Frame, FrameColumn, Result, Roles, SetAside,
    data::{
        Cells, Given, Predictors, Role, Sampling, abridge, in_order, is_personal, no_rows, quote,
        weights::{read_weights, to_effective_size, weigh_nothing},
    },
    family::curves::Times,
    message::{Note, Setting, Step},
};

/// What becomes of each of a frame's columns.
#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    /// The frame with its recipe applied.
    pub frame: Frame,
    /// The columns that are fitted.
    pub columns: Vec<Column>,
    /// What is known of each fitted column's distribution.
    pub given: Vec<Given>,
    pub described: Vec<Column>,
    pub identifiers: Vec<String>,
    pub truth: Option<String>,
    pub set_aside: Vec<SetAside>,
    /// The weight of each of the frame's rows.
    pub weights: Option<Vec<f64>>,
    pub sampling: Option<Sampling>,
    /// With known samples, their column comes first.
    pub predictors: Predictors,
    /// The known samples alone, as a covariate that is fitted jointly.
    pub samples: Option<Predictors>,
    /// The time of each fitted column, if they are waves.
    pub times: Option<Times>,
    pub notes: Vec<Note>,
    pub(super) codes: codes::Findings,
    /// A fitted column that turns out to hold frequencies.
    pub(super) frequencies: Option<String>,
}

impl Plan {
    /// The `empty` rows weigh nothing. Without `chooses_columns`, only the columns that have other uses are guessed.
    pub(super) fn guess(
        as_read: &Frame,
        options: &Roles,
        empty: &[usize],
        chooses_columns: bool,
    ) -> Result<Self> {
        if as_read.n_rows() == 0 {
            return Err(no_rows());
        }
        let mut roles = options.resolve(as_read)?;
        roles.iter_mut().for_each(|role| role.ignored |= !chooses_columns);
        // Only the waves are looked at, so a key would otherwise be lost from the assignments.
        for (role, column) in roles.iter_mut().zip(as_read.columns()).filter(|_| options.times.is_some()) {
            let is_key = || column.declared.is_index || keys::is_named_as_key(Weighted::alone(column));
            role.id |= role.ignored && !role.is_refused && !role.has_other_use() && is_key();
        }
        let frame = &*binarised(as_read, &roles);
        let [frequencies, design @ ..] = options.design_in(frame);
        let weight_column = frequencies.or(design[0]);
        let mut weights = weight_column.map(read_weights).transpose()?;
        let sampling = Sampling::new(frame.n_rows(), design)?;
        let leave_out = |weights: &mut Option<Vec<f64>>, rows: &[usize]| {
            weigh_nothing(weights, rows, frame.n_rows());
            weights.iter_mut().filter(|_| sampling.is_some()).for_each(|weights| to_effective_size(weights));
        };
        leave_out(&mut weights, empty);
        let is_peer =
            |column: &FrameColumn<'_>| weight_column.is_none_or(|other| other.index != column.index);
        let peers: Vec<_> = frame.columns().filter(is_peer).collect();
        let total_weight = weights.as_ref().map_or(frame.n_rows() as f64, |weights| weights.iter().sum());
        let weigh = |column| Weighted {
            column,
            weights: weights.as_deref(),
            total_weight,
            peers: &peers,
            is_needed: false,
        };
        let cells: Vec<_> = frame.columns().map(weigh).collect();

        let (mut verdicts, mut column_notes) = decide_all(&cells, &roles, options.gaps_as_level)?;
        column_notes.extend(collinear::set_aside(frame, &roles, weights.as_deref(), &mut verdicts));
        let notes = frame.notes().to_vec();
        let truth = options.truth.as_ref().and_then(|name| Some(frame.column(name)?.name().to_owned()));
        let mut plan = Self { frame: as_read.clone(), truth, notes, ..Self::default() };
        let (typed, mut covariates) = plan.place(&cells, &roles, verdicts)?;
        let fitted = &typed[..plan.columns.len()];
        plan.given = fitted.iter().map(given).collect::<Result<_>>()?;
        plan.codes = codes::find(&typed);

        let is_unweighted = weight_column.is_none();
        plan.frequencies =
            (is_unweighted && sampling.is_none()).then(|| hints::cross_table(fitted)).flatten();
        let hints = [
            (is_unweighted && !frame.is_sparse).then(|| hints::frequency(fitted)).flatten(),
            (plan.truth.is_none() && !frame.is_sparse).then(|| hints::label(fitted)).flatten(),
            frequencies.and_then(|weights| hints::sampling(weights, fitted)),
            hints::rising(fitted),
            hints::split_scale(fitted).or_else(|| hints::counts(fitted)),
        ];
        plan.notes.extend(abridge(column_notes).chain(hints.into_iter().flatten()));

        let by = options.by.as_ref().and_then(|name| frame.column(name));
        let by = covariates.iter().position(|(column, _)| by.is_some_and(|by| by.name() == column.name()));
        let by = by.map(|at| covariates.remove(at));
        let samples =
            by.clone().map(|by| Predictors::of_samples(by, frame, weights.as_deref())).transpose()?;
        if let Some(samples) = samples.as_ref().filter(|samples| !samples.left_out().is_empty()) {
            leave_out(&mut weights, samples.left_out());
            plan.notes.push(samples.note_of_samples());
        }
        covariates.splice(0..0, by.filter(|_| !covariates.is_empty()));
        let predictors = Predictors::new(covariates, options.one_step, frame, weights.as_deref())?;
        samples.iter().try_for_each(|samples| predictors.check_has_all(samples))?;
        if !predictors.left_out().is_empty() {
            leave_out(&mut weights, predictors.left_out());
        }
        let sampling = sampling.map(|sampling| sampling.weighted(weights.as_deref())).transpose()?;
        plan.notes.extend(sampling.as_ref().and_then(Sampling::note).into_iter().chain(predictors.note()));
        Ok(Self { weights, sampling, predictors, samples, ..plan })
    }

    /// Lists each column by its use. Returns those that have a type, with the fitted ones first, and the covariates.
    fn place<'a>(
        &mut self,
        cells: &[Weighted<'a>],
        roles: &[Role<'a>],
        verdicts: Vec<Verdict>,
    ) -> Result<(Vec<Typed<'a>>, Vec<Covariate>)> {
        let (mut typed, mut covariates, mut unasked) = (Vec::new(), Vec::new(), Vec::new());
        for ((&cells, &role), verdict) in cells.iter().zip(roles).zip(verdicts) {
            let (name, declared) = (cells.column.name().to_owned(), cells.column.declared.order.as_deref());
            if role.id || verdict == Err(Reason::Identifier) {
                self.identifiers.push(name.clone());
            }
            match verdict {
                Ok(mut coding) => {
                    // Levels whose order the file declares are in it already.
                    if role.order.is_some() || declared.is_none() {
                        order::sort(&mut coding, role.order);
                    }
                    let column = Column::new(name, coding);
                    if role.covariate {
                        // A file may declare an order of levels that the rows lack. Only the user's must match.
                        let reference = order::reference(&column, role.order.or(declared));
                        let reference =
                            if role.order.is_some() { reference? } else { reference.unwrap_or(0) };
                        covariates.push((column.clone(), reference));
                    }
                    self.columns.extend(role.is_fitted().then(|| column.clone()));
                    self.described.extend(role.described.then(|| column.clone()));
                    typed.push(Typed { column, cells, role });
                }
                Err(reason) if role.is_sample => {
                    let fault =
                        format!("{} does not name two or more samples ({})", quote(&name), reason.words());
                    return Err(Error::option(Setting::By, fault));
                }
                Err(reason) if role.covariate => return Err(no_covariate(&name, reason)),
                Err(_) if role.id => self.set_aside.push(SetAside { name, reason: Reason::Identifier }),
                Err(Reason::Ignored) if role.has_other_use() => {}
                Err(reason) => {
                    unasked.push(SetAside { name: name.clone(), reason });
                    self.set_aside.push(SetAside { name, reason });
                }
            }
        }
        self.notes.extend(set_aside::notes(&unasked));
        typed.sort_by_key(|one| (!one.role.is_fitted(), !one.role.described));
        Ok((typed, covariates))
    }
}

/// A covariate, and the level that is its reference.
type Covariate = (Column, usize);

fn no_covariate(name: &str, reason: Reason) -> Error {
    let mut problem = message![format!("{} cannot be one ({}); leave it out", quote(name), reason.words())];
    if matches!(reason, Reason::Identifier | Reason::Dates | Reason::FreeText) {
        problem = message![problem, ", or name its type with ", Setting::ColumnType];
    }
    Error::option(Setting::Covariates, problem)
}

/// The frame with 0 and 1 in the columns that it asks that for. Those that are not fitted keep their numbers.
pub(super) fn binarised<'a>(frame: &'a Frame, roles: &[Role<'_>]) -> Cow<'a, Frame> {
    let binarise = |(column, role): (FrameColumn<'_>, &Role<'_>)| {
        let is_wanted =
            role.is_fitted() && matches!(role.distribution(), None | Some(Distribution::Bernoulli));
        let coded = is_wanted.then(|| column.binarised())??;
        let is_key = keys::is_named_as_key(Weighted::alone(column));
        let is_label = is_key || is_personal(column) || labels::counts_rows(column);
        (role.named.is_some() || !is_label).then_some((column.index, coded))
    };
    let mut changed = Cow::Borrowed(frame);
    for (index, coded) in frame.par_columns().zip(roles).filter_map(binarise).collect::<Vec<_>>() {
        *changed.to_mut().cells_mut(index) = Cells::Coded(coded);
    }
    changed
}

/// A verdict on each column by itself, and the notes on all.
fn decide_all(
    cells: &[Weighted<'_>],
    roles: &[Role<'_>],
    gaps_as_level: bool,
) -> Result<(Vec<Verdict>, Vec<Note>)> {
    let decide_all = |is_needed| {
        in_order(cells.par_iter().zip(roles).map(|(&cells, &role)| {
            let mut guesser =
                Guesser { cells: Weighted { is_needed, ..cells }, gaps_as_level, notes: Vec::new() };
            Ok((guesser.decide(role)?, guesser.notes))
        }))
    };
    let mut outcomes = decide_all(false)?;
    let mut fitted = outcomes.iter().zip(roles).filter(|(_, role)| role.is_fitted());
    if fitted.all(|((verdict, _), _)| *verdict == Err(Reason::Identifier)) {
        outcomes = decide_all(true)?;
    }
    let (verdicts, notes): (_, Vec<_>) = outcomes.into_iter().unzip();
    Ok((verdicts, notes.concat()))
}

/// Checks that a column can have the distribution that was named for it, and finds its order.
fn given(Typed { column, cells, role }: &Typed<'_>) -> Result<Given> {
    let (declared, distribution) = (cells.column.declared, role.distribution());
    let may_be_ordinal =
        !declared.is_nominal || role.order.is_some() || distribution == Some(Distribution::Ordinal);
    let places = order::places(column, role.order.or(declared.order.as_deref()))?.filter(|_| may_be_ordinal);
    if distribution == Some(Distribution::Ordinal) && places.is_none() && column.levels().len() > 2 {
        return Err(order::unknown(column));
    }
    if matches!(distribution, Some(Distribution::LogNormal | Distribution::LogT))
        && let Some(row) = cells.rows().find(|&row| cells.column.number(row).unwrap_or(0.0) < 0.0)
    {
        let problem = message!["is negative, and so has no logarithm; correct it, or ", Step::MakeGap];
        return Err(cells.column.fault(row, problem));
    }
    Ok(Given { distribution, places })
}
