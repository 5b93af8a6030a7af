//! Mixture models that choose their own number of groups.

#[macro_use]
mod keywords;

mod data;
mod error;
mod family;
mod criteria;
mod pass;
mod limits;
mod math;

pub use data::{Column, ColumnType, Format, Frame, FrameColumn, Reader, Roles, SetAside, Table};
pub use error::{Error, Place, Result};
