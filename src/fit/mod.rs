//! Learning a mixture.
//!
//! A [`Problem`] is the options, the rows and an estimator. An [`Optimiser`] runs the FAB loop on it from
//! one start, and a `Search` moves between the optima that the loop stops at. `free`, `fixed` and `series`
//! use both to reach a [`Solution`], and [`Rules`] says all that differs between the methods. `growth` reaches one
//! with hundreds of components.

mod convergence;
mod dataset;
mod effort;
mod extrapolation;
mod fitted;
mod fixed;
pub(crate) mod free;
pub(crate) mod growth;
mod iteration;
mod learner;
mod optimiser;
mod problem;
mod progress;
mod proposal;
pub(crate) mod refit;
mod rules;
mod search;
pub(crate) mod series;
mod solution;
mod start;
#[cfg(test)]
pub(crate) mod tests;
mod trajectory;
pub(crate) mod trial;

pub(crate) use fitted::{BestByCount, Fitted};
pub(crate) use fixed::too_many;
pub use learner::Learner;
pub(crate) use learner::{FEW_COMPONENTS, PriorChoice};
pub(crate) use optimiser::{Count, Optimiser};
pub(crate) use problem::Problem;
pub(crate) use progress::Monitor;
pub use progress::{Progress, Stage};
pub use rules::Method;
pub(crate) use rules::Rules;
pub(crate) use solution::{Solution, for_reporting, last_worth_trying, polish, rescored};
pub(crate) use trajectory::{Trace, Trajectory};
