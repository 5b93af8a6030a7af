//! Mixture models that choose their own number of groups.
//!
//! A [`Frame`] holds columns as they were read. [`Roles`] make it a [`Table`] with typed columns, a
//! [`Learner`] fits a [`Model`] to that, and the model assigns the rows of any frame.
//!
//! ```
//! use fabmix::{Frame, Learner, Table};
//! use ndarray::Array2;
//!
//! // Two groups of 20 rows, with opposite answers to 6 questions.
//! let answers = Array2::from_shape_fn((40, 6), |(row, column)| f64::from((row < 20) == (column < 3)));
//! let model = Learner::new().fit(&Table::from_array(answers.view())?)?;
//! assert_eq!(model.n_components(), 2);
//!
//! let groups = model.predict(&Frame::from_array(answers.view())?)?;
//! assert!(groups[0] == groups[19] && groups[0] != groups[20]);
//! # Ok::<(), fabmix::Error>(())
//! ```
//!
//! [`BetaBernoulli`] gives the conjugate losses of plain counts. The library never prints; what a
//! reader should know comes back as notes, and [`message`] has them as values.

#[macro_use]
mod keywords;
#[macro_use]
pub mod message;
#[macro_use]
mod family;

mod choice;
#[cfg(feature = "cluster")]
#[doc(hidden)]
pub mod cluster;
mod compare;
mod criteria;
mod data;
mod error;
mod explain;
mod fit;
mod generate;
mod groups;
mod inference;
mod limits;
#[cfg(feature = "linfa")]
mod linfa;
mod losses;
mod math;
mod membership;
mod mixture;
mod model;
mod model_file;
mod monitoring;
mod pass;
mod pipeline;
mod predict;
mod recode;
#[cfg(feature = "report")]
mod report;
#[cfg(feature = "screen")]
#[doc(hidden)]
pub mod screen;
pub mod sheet;
mod staged;
mod standard_errors;
mod tuning;

pub use compare::{
    Chosen, ChosenForms, Comparison, CountFit, Estimated, FabFit, FormFit, FormTable, ProfileModel, Richer,
    Validation,
};
pub use criteria::Fic;
pub use data::{
    Column, ColumnType, Distribution, Format, Frame, FrameColumn, Reader, Roles, SetAside, SurveyDesign,
    Table,
};
#[doc(hidden)]
pub use data::{short_names, spreadsheet_safe};
pub use error::{Error, Place, Result};
pub use explain::{
    Adjusted, Classification, Contrast, Dependence, DependentPair, Description, GroupMean,
    OutcomeCoefficient, PairScope, Split, Statistic,
};
pub use family::{Covariance, Distributions, GrowthModel, Structure};
pub use fit::{Learner, Method, Progress, Stage, options::Forms};
pub use generate::Fill;
pub use groups::Kind;
pub use inference::{ErrorMethod, WaldTest};
pub use losses::{BetaBernoulli, Loss, Losses, Prior, PriorFit, fit_prior};
pub use membership::{
    Coefficient, CovariateTest, Covariates, Difference, Invariance, InvarianceModel, Sample, SampleShare,
    Samples,
};
pub use model::{
    By, Class, ColumnModel, Component, Curve, CurvePoint, Estimate, Group, Loading, Mark, Model,
    ParameterEstimate, PlainFit, Profile, RandomEffects, RowSize, SearchRecord, Share, Trait,
};
pub use monitoring::Drift;
pub use pipeline::{AnotherGroup, Changes, GroupChange, Refit, Shift};
pub use predict::{Assignments, Batch, Evidence, NO_GROUP, Reasons};
#[cfg(feature = "report")]
pub use report::{Paper, Report};
#[doc(hidden)]
pub use staged::{ReadyFile, StagedFile, would_replace};

/// What the command line and the bindings make a [`Learner`] from. It is not part of the stable interface.
#[doc(hidden)]
pub mod options {
    pub use crate::fit::options::{Declaration, LossOptions, OPTIONS, Section};
}

// The tests inside the crate draw their tables as those outside it do.
#[cfg(test)]
extern crate self as fabmix;
#[cfg(test)]
#[path = "../tests/common/mod.rs"]
mod common;
#[cfg(test)]
mod laws;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
