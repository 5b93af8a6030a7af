//! Fitting a table whose partitions stay on other machines.
//!
//! This module serves the Python package. **It is not part of the stable interface**: it may change
//! in any release, and its messages are understood only by the release that wrote them.
//!
//! It moves no bytes itself. Each partition is [`survey`]ed, the client agrees on a [`Schema`], each
//! partition is packed as a [`Partition`], and [`fit`] puts its questions to all of them.

mod partition;
mod remote;
mod schema;
mod used;

pub use partition::Partition;
pub use remote::Ask;
use remote::Remote;
pub use schema::{Schema, survey};
use serde::{Serialize, de::DeserializeOwned};
pub use used::{used_by_model, used_by_roles};

use crate::{
    Changes, Error, Learner, Model, Place, Refit, Result,
    choice::{self, Answer},
    data::{Layout, empty_note},
    fit::Problem,
    groups::{Grouping, Survey},
    model::{Origin, until_content},
    pass::Source,
};

/// Learns a mixture from partitions that were packed under `schema`. With a `start`, which must be
/// the schema's model, it is a [refit](Learner::refit), and has changes.
pub fn fit(
    learner: &Learner,
    schema: &Schema,
    start: Option<&Model>,
    ask: &Ask<'_>,
) -> Result<(Model, Option<Changes>)> {
    learner.run(|monitor| {
        let remote = Remote::new(ask)?;
        let fetched = remote.fetch_if_small()?;
        let (distinct, all): (&dyn Source, &dyn Source) = match &fetched {
            Some((distinct, all)) => (distinct, all),
            None => (&remote, &remote),
        };
        let Schema { columns, given, identifiers, recipe, notes } = schema;
        let n_rows = remote.sizes.iter().map(|size| size.n_rows).sum();
        // Levels that a warm start has not seen. One partition's notes stand for the others'.
        let unseen = remote.sizes.iter().map(|size| &size.notes[..]).find(|notes| !notes.is_empty());
        let empty = empty_note(remote.sizes.iter().map(|size| size.n_empty).sum());
        let notes = &[notes, unseen.unwrap_or_default(), empty.as_slice()].concat();
        let problem = Problem::new(learner, distinct, &Layout::of(columns).into(), monitor)?;
        let survey = Survey::new(columns, given);
        let model = |problem: &Problem<'_>, answer: Answer<'_>| {
            let origin = Origin {
                columns,
                identifiers,
                recipe,
                n_rows,
                array_width: None,
                has_sampling_weights: false,
                notes,
            };
            Model::new(problem, &answer, origin, all, |problem, fitted| match start {
                Some(start) => start.regroup(problem, fitted, &survey),
                None => Grouping::find(problem, fitted, &survey, learner.n_replicates()),
            })
        };
        let Some(start) = start else {
            let fitted =
                until_content(&problem, |problem| model(problem, choice::solve(problem, columns, given)?))?;
            return Ok((fitted.with_errors(learner, distinct, monitor)?, None));
        };
        let fitted = model(&problem, start.resume(&problem)?)?.succeeding(start);
        let Refit { model, changes } =
            Refit::new(start, fitted.with_errors(learner, distinct, monitor)?, &problem)?;
        Ok((model, Some(changes)))
    })
}

/// JSON would not do, because a gap is NaN.
fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(message).map_err(garbled)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(garbled)
}

fn garbled(fault: impl std::fmt::Display) -> Error {
    let problem =
        format!("a worker's message is garbled ({fault}); install one release of fabmix on all machines");
    Error::data(Place::default(), problem)
}
