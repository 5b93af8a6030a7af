//! FIC, BIC and their kin.

pub(crate) mod evidence;
mod fic;

pub use fic::Fic;
