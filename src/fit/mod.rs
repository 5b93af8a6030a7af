//! Learning a mixture: the FAB loop, its starts, and the search over components.

mod climb;
mod history;
mod learner;
mod problem;
mod progress;
mod proposal;
mod search;
mod solve;
mod start;
#[cfg(test)]
mod tests;

pub(crate) use climb::{Count, Fitted};
pub(crate) use history::{Lineage, Trace};
pub(crate) use learner::PriorChoice;
pub use learner::{Covariance, Learner, Method, Structure};
pub(crate) use problem::Problem;
pub(crate) use progress::Monitor;
pub use progress::{Progress, Stage};
pub(crate) use search::Ladder;
pub(crate) use solve::Solution;
