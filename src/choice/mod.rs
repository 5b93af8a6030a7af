//! Choosing the components' distributions, by the criterion that chooses their number.
//!
//! A [`Census`] judges each column's rival distributions within the [`Strata`] of a fit, and so proposes a
//! shape. [`Trials`] fit such shapes to a sample, and the best goes on to all rows. It stands only if it beats
//! the plain model there.

mod apart;
mod breadth;
mod census;
mod dummies;
mod factor;
mod levels;
mod numbers;
mod pick;
mod strata;
mod trials;

use std::borrow::Cow;

pub(crate) use breadth::{grown_if_wide, solve, solve_narrow};
use census::{Brief, Census};
use levels::Joins;
use numbers::Leaning;
use strata::Strata;
use trials::Trials;

use crate::{
    Column, Error, Learner, Method, Result,
    data::{Given, Rows},
    family::items::Slope,
    fit::{Fitted, Problem, Solution},
    message::Setting,
    mixture::Outliers,
    pass::Draw,
    recode::Packing,
};

/// How many of a large table's most extreme rows are checked for wild cells, which its sample may lack.
const EXTREME_ROWS: usize = 16;
/// The nats by which a fit must win if it is harder to report: it adds a trait, or adds anything and saves no
/// component. Many shapes are tried, and this is very strong evidence on the scale of Kass and Raftery (1995).
const LEAST_GAIN: f64 = 5.0;

/// A solution, and the problem that it solves if that is not the plain one.
pub(crate) struct Answer<'a> {
    pub problem: Option<Problem<'a>>,
    pub solution: Solution,
    /// The count and the score of the plain solution, if this beat it.
    pub beaten: Option<(usize, f64)>,
    /// Whether its components stay in their order, as those of a refit do.
    pub keeps_numbers: bool,
}

impl<'a> Answer<'a> {
    pub fn new(problem: Option<Problem<'a>>, solution: Solution) -> Self {
        Self { problem, solution, beaten: None, keeps_numbers: false }
    }
}

/// The answer among few components. `solved` is the plain problem's solution, if it is known already.
fn solve_in_detail<'a>(
    plain: &Problem<'a>,
    columns: &[Column],
    given: &[Given],
    solved: Option<&Solution>,
) -> Result<Answer<'a>> {
    let named = named(plain, columns, given)?;
    let solve = |problem: Option<Problem<'a>>| {
        let solution = match (&problem, solved) {
            (None, Some(solved)) => solved.clone(),
            _ => Solution::find(problem.as_ref().unwrap_or(plain))?,
        };
        Ok(Answer::new(problem, solution))
    };
    let options = &plain.options;
    // A caller who wants no tolerance wants one run of every iteration.
    if !options.chooses_distributions() || options.tolerance == 0.0 {
        return solve(named);
    }
    if options.restarts.is_none() {
        return choose(plain, columns, given, solve(named)?);
    }
    // If the shape depended on the number of starts, more of them could lead to a worse one.
    let usual = plain.with_options(&Learner { restarts: None, ..options.clone() })?;
    let Answer { problem, beaten, .. } = solve_in_detail(&usual, columns, given, None)?;
    Ok(Answer { beaten, ..solve(problem.map(|problem| problem.with_options(options)).transpose()?)? })
}

/// The answer in a better shape, if one can be found, and otherwise `first`.
fn choose<'a>(
    plain: &Problem<'a>,
    columns: &[Column],
    given: &[Given],
    first: Answer<'a>,
) -> Result<Answer<'a>> {
    let packings = Packing::of(columns);
    let sample = sample(plain, &packings, given)?;
    let census = Census::new(&sample, &packings, given, plain.data.n_rows);
    let holder = &first.solution.best;
    let found = Trials { plain, columns, census: &census }.run(holder.mixture(), first_brief(&census))?;
    let is_new = |shape: &_| holder.mixture().shape.as_ref().is_none_or(|held| !held.is_like(shape));
    let Some(found) = found.filter(|found| found.shape.as_deref().is_some_and(is_new)) else {
        return Ok(first);
    };
    let problem = plain.with_shape(found.shape.clone(), plain.data.given)?.starting_from(found);
    Ok(match Solution::find(&problem) {
        Ok(solution) if replaces(&solution.best, holder) => Answer {
            beaten: first.problem.is_none().then(|| (holder.len(), holder.score)),
            ..Answer::new(Some(problem), solution)
        },
        Ok(_) | Err(Error::Degenerate { .. }) => first,
        Err(error) => return Err(error),
    })
}

/// Whether a fit in another shape should take the holder's place.
fn replaces(fitted: &Fitted, holder: &Fitted) -> bool {
    let charge = |fitted: &Fitted| fitted.mixture().shape.as_ref().map_or(0.0, |shape| shape.charge);
    let adds_trait = fitted.mixture().n_nodes() > 1 && holder.mixture().n_nodes() == 1;
    let is_harder = adds_trait || (charge(fitted) > charge(holder) && fitted.len() >= holder.len());
    fitted.beats(holder, if is_harder { LEAST_GAIN } else { 0.0 })
        && !fitted.mixture().has_too_many_outliers()
}

fn first_brief(census: &Census<'_>) -> Brief {
    let has_heavy_tails = census.named_tails() == Some(true);
    Brief {
        slope: Slope::None,
        has_heavy_tails,
        outliers: Outliers::None,
        joins: Joins::None,
        leaning: Leaning::Plain,
    }
}

/// The problem in which the columns have the distributions that were named, and the rest are plain. `None` if
/// that is the plain problem.
fn named<'a>(plain: &Problem<'a>, columns: &[Column], given: &[Given]) -> Result<Option<Problem<'a>>> {
    let Some(rich) = given.iter().filter_map(|given| given.distribution).find(|named| !named.is_plain())
    else {
        return Ok(None);
    };
    if plain.options.method != Method::Fab {
        let fault =
            format!("{} fits plain distributions only, and {rich} is not one; use ", plain.options.method);
        return Err(Error::option(Setting::Method, message![fault, Setting::Method.to(Method::Fab)]));
    }
    let settle = |(given, column): (&Given, &Column)| Given {
        distribution: given.distribution.or(Some(column.column_type().into())),
        ..given.clone()
    };
    let (packings, given) = (Packing::of(columns), given.iter().zip(columns).map(settle).collect::<Vec<_>>());
    let census = Census::new(&plain.data.sample, &packings, &given, plain.data.n_rows);
    let brief = first_brief(&census);
    let shape = census.shape(&census.picks(&Strata::pooled(census.rows), brief), brief);
    shape.map(|shape| plain.with_shape(Some(shape), plain.data.given)).transpose()
}

/// The rows of the starts, and any others that have a wild cell.
fn sample<'a>(plain: &'a Problem<'_>, packings: &[Packing], given: &[Given]) -> Result<Cow<'a, Rows>> {
    let sample = &*plain.data.sample;
    if !plain.data.is_sampled || sample.layout.n_discrete() == packings.len() {
        return Ok(Cow::Borrowed(sample));
    }
    let draw = Draw::Misfits { mixture: Cow::Borrowed(&plain.estimator.overall), counts: vec![EXTREME_ROWS] };
    let extremes = plain.data.given.draw(&draw)?;
    let Some(all) = Rows::concatenate(std::iter::once(sample).chain(&extremes)) else {
        return Ok(Cow::Borrowed(sample));
    };
    let wild: Vec<usize> = Census::new(&all, packings, given, plain.data.n_rows).wild_rows().collect();
    let kept = (0..all.len).filter(|row| *row < sample.len || wild.contains(row));
    Ok(Cow::Owned(all.select(kept.map(|row| (row, if row < sample.len { all.weight(row) } else { 1.0 })))))
}
