//! A fit that starts from given parameters, and so does not depend on how the rows are sampled.

use crate::{
    Error, Method, Result,
    family::{Families, Mixture},
    fit::{Count, Ladder, Lineage, Problem, Solution},
    message::Setting,
};

pub(super) fn resume(problem: &Problem<'_>, start: &Mixture) -> Result<Solution> {
    let options = &problem.options;
    if options.components.is_some_and(|count| count != start.len()) || !could_fit(&problem.families, start) {
        return Err(Error::degenerate(message![
            "a warm start needs the ",
            Setting::Components,
            ", ",
            Setting::Method,
            ", ",
            Setting::Covariance,
            " and ",
            Setting::Structure,
            " of the fit that it starts from; restore them, or start afresh"
        ]));
    }
    let is_fixed = options.components.is_some() || options.method == Method::Em;
    let count = if is_fixed { Count::Fixed } else { Count::Free };
    let start = problem.finisher(count).assess(Lineage::new(start.clone()))?;
    Ok(Solution {
        best: problem.polish(&start, count)?,
        ladder: Ladder::default(),
        finalists: Vec::new(),
        initial_components: start.len(),
        starts: 1,
        starts_agreed: 1,
    })
}

/// Whether these families could have arrived at the mixture's structure.
fn could_fit(families: &Families, mixture: &Mixture) -> bool {
    let has_forms = mixture.normals.iter().filter(|normal| !normal.mean.is_empty()).all(|normal| {
        let form = normal.form;
        if families.chooses_forms { families.normals.full || !form.is_full() } else { form == families.form }
    });
    has_forms && (families.chooses_columns || mixture.rates.iter().all(|rates| !rates.own.contains(&false)))
}
