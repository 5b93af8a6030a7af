//! Reads Parquet.
use crate::{Frame, Result};
pub(super) fn read(_: Vec<u8>, _: &[String]) -> Result<Frame> {
    Err(crate::Error::data(Default::default(), "Parquet cannot be read yet; save the table as CSV"))
}
