//! Numerical building blocks.

pub(crate) mod special;
