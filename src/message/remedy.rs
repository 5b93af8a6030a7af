//! What a user can do, apart from how any front end spells it.
//!
//! The bindings, which turn on the feature `cluster`, see these enums as exhaustive. So they do
//! not compile until they have words for a new variant.

use serde::{Deserialize, Serialize};

/// Something that the user can do about a note or an error. `Display` words it for the command line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(feature = "cluster"), non_exhaustive)]
pub enum Remedy {
    /// Change an option, in the way that the prose around it says.
    Change(Setting),
    /// Give an option this value: a number, one of its keywords, or a column's name.
    Set(Setting, String),
    /// Turn an option on or off.
    Switch(Setting, bool),
    /// Give a column a type.
    SetType {
        /// The column's name.
        column: String,
        /// The type, as [`ColumnType`](crate::ColumnType) writes and parses it.
        column_type: String,
    },
    /// Do something that each front end does in its own way.
    Take(Step),
}

/// An option of a [`Learner`](crate::Learner), [`Roles`](crate::Roles), [`Reader`](crate::Reader) or
/// [`BetaBernoulli`](crate::BetaBernoulli). `Display` gives its flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(not(feature = "cluster"), non_exhaustive)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each is the method or the argument of that name")]
pub enum Setting {
    Method,
    Components,
    MaxComponents,
    Covariance,
    Structure,
    Guard,
    Restarts,
    MaxIter,
    #[serde(rename = "tol")]
    Tolerance,
    Folds,
    Threads,
    Prior,
    PriorLoss,
    InverseTemperature,
    Successes,
    Failures,
    Level,
    Id,
    Truth,
    Weights,
    #[serde(rename = "type")]
    ColumnType,
    GapsAsLevel,
    Format,
    Delimiter,
    Decimal,
    Encoding,
    Header,
    Skip,
    KeepEmptyRows,
    Distributions,
    Order,
    Groups,
    MinShare,
    Replicates,
    Missing,
    Sheet,
    Covariates,
    OneStep,
    SamplingWeights,
    Cluster,
    Strata,
    Bootstrap,
    Names,
    Transpose,
    Long,
    Times,
    Degree,
    Growth,
    By,
    Where,
    Binarise,
    ColumnNames,
    Beside,
    KeepCodes,
    Reference,
    Forms,
}

impl Setting {
    pub(crate) fn to(self, value: impl ToString) -> Remedy {
        Remedy::Set(self, value.to_string())
    }

    pub(crate) fn on(self) -> Remedy {
        Remedy::Switch(self, true)
    }

    pub(crate) fn off(self) -> Remedy {
        Remedy::Switch(self, false)
    }
}

impl Remedy {
    pub(crate) fn set_type(column: &str, column_type: impl ToString) -> Self {
        Self::SetType { column: column.to_owned(), column_type: column_type.to_string() }
    }
}

/// A remedy that is more than one option's value, so that a front end words the whole clause.
///
/// An aside brings its own punctuation, and a front end to which it does not apply leaves it empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(not(feature = "cluster"), non_exhaustive)]
pub enum Step {
    /// Make the cell that was quoted a gap.
    MakeGap,
    /// Leave the column out.
    IgnoreColumn,
    /// Merge a column's rare levels, or leave it out.
    MergeLevels,
    /// Fit a column that was taken for an identifier.
    FitIdentifier,
    /// Settle which mark parts the decimals.
    StateDecimalMark,
    /// Use diagonal covariances.
    UseDiagonal,
    /// Look for dependent pairs in a sample only.
    SamplePairs,
    /// Look for dependent pairs in the whole table.
    CheckAllPairs,
    /// Fit the model again, and save it.
    SaveAgain,
    /// The way to write a model file.
    SaveModel,
    /// The way to save every estimate.
    SaveEstimates,
    /// The way to save every outside variable's summary.
    SaveDescribed,
    /// The way to list what a screen has no room for.
    ListAll,
    /// The way to score each count on held-out rows.
    CrossValidate,
    /// The way to get a report with the criteria for each count.
    ReportComparison,
    /// An aside: lines above a file's rows may have been read as data.
    CheckHeadings,
    /// An aside: a file's delimiter may be another.
    CheckDelimiter,
    /// An aside: what a file with rows looks like.
    AddRows,
    /// An aside: a file's decimal mark may be a comma.
    TryDecimalComma,
    /// An aside: a file's decimal mark may be a point.
    TryDecimalPoint,
}
