//! From a file to packed rows.

mod indicators;
mod rows;
mod schema;

pub(crate) use indicators::Indicators;
pub(crate) use rows::Rows;
pub(crate) use schema::{Coding, Layout};
pub use schema::{Column, ColumnType};
