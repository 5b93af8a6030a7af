//! What the user is told of missing codes that nobody named.

use super::abridge;
use crate::{
    Frame,
    data::{Codes, wording::list},
    message::{Note, Remedy, Setting},
};

/// The option that makes these codes gaps, with runs of columns as ranges.
fn confirmation(frame: &Frame, set: &Codes) -> Remedy {
    let positions: Vec<usize> = set.columns.iter().filter_map(|name| frame.position(name)).collect();
    let name = |position: &usize| frame.names()[*position].as_str();
    let ranges = positions.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, _, .., last] => format!("{}:{}", name(first), name(last)),
        _ => run.iter().map(name).collect::<Vec<_>>().join(","),
    });
    Setting::Missing.to(format!("{}={}", ranges.collect::<Vec<_>>().join(","), set.codes.join(",")))
}

/// A note on each set of codes that were made gaps unasked.
pub(crate) fn gap_notes(frame: &Frame, sets: &[Codes]) -> impl Iterator<Item = Note> + use<> {
    let note = |set: &Codes| {
        let (verbs, them) = match set.codes.len() {
            1 => ("stands apart and is read as a gap", "it"),
            _ => ("stand apart and are read as gaps", "them"),
        };
        let found = format!("In {}, {} {verbs}; ", list(&set.columns), list(&set.codes));
        let undo = Setting::KeepCodes.on();
        note!(
            MissingCodes,
            found,
            confirmation(frame, set),
            " confirms that, and ",
            undo,
            format!(" keeps {them}.")
        )
    };
    abridge(sets.iter().map(note).collect())
}

/// A note on each set of codes that are read as values.
pub(crate) fn value_notes(frame: &Frame, sets: &[Codes]) -> impl Iterator<Item = Note> + use<> {
    let note = |set: &Codes| {
        let verbs = match set.codes.len() {
            1 => "could be a code for a gap but is read as a value",
            _ => "could be codes for gaps but are read as values",
        };
        let found = format!("In {}, {} {verbs}; pass ", list(&set.columns), list(&set.codes));
        note!(MissingCodes, found, confirmation(frame, set), " if so.")
    };
    abridge(sets.iter().map(note).collect())
}
