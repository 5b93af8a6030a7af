//! Learning a mixture: the FAB loop, its starts, and the search over components.

mod climb;
mod history;
mod learner;
mod problem;
mod progress;
mod proposal;
mod search;
mod start;

pub(crate) use climb::{Count, Fitted};
pub use learner::{Covariance, Learner, Method, Structure};
pub(crate) use problem::{Problem, Solution};
pub use progress::{Progress, Stage};
