//! The engine's options and roles, from the lists that `r/R/arguments.R` makes.

use fabmix::{Distribution, Learner, Result, Roles, options::OPTIONS, screen::printable};

use crate::{
    request::{Answer, Failure},
    value::Value,
    wording::argument,
};

/// `options` has each value as text, under its argument's name.
pub fn apply(options: &Value, learner: Learner) -> Answer<Learner> {
    OPTIONS.iter().try_fold(learner, |learner, option| {
        let name = argument(option.name);
        let Some(text) = options[&name].text() else { return Ok(learner) };
        (option.set)(learner, text).map_err(|fault| match fault.downcast::<fabmix::Error>() {
            Ok(error) => Failure::from(*error),
            Err(_) => {
                let wanted = match option.value_type {
                    "bool" => "TRUE or FALSE",
                    "f64" => "one number",
                    _ => "one whole number that is not negative",
                };
                Failure(format!("{name}: give {wanted}, not `{}`", printable(text)))
            }
        })
    })
}

pub fn roles(given: &Value) -> Result<Roles> {
    let mut roles = Roles::new()
        .columns(given["columns"].texts())
        .ignore(given["ignore"].texts())
        .id(given["id"].texts())
        .describe(given["describe"].texts())
        .covariates(given["covariates"].texts())
        .one_step(given["one_step"].is_true())
        .gaps_as_level(given["gaps_as_level"].is_true());
    let single = [
        ("truth", Roles::truth as fn(Roles, String) -> Roles),
        ("weights", Roles::weights),
        ("sampling_weights", Roles::sampling_weights),
        ("cluster", Roles::cluster),
        ("strata", Roles::strata),
        ("by", Roles::by),
    ];
    for (role, set) in single {
        roles = given[role].texts().into_iter().fold(roles, set);
    }
    if !given["times"].is_null() {
        roles = roles.times(given["times"]["columns"].texts(), given["times"]["values"].reals());
    }
    for setting in given["order"].values() {
        roles = roles.order(setting["columns"].texts(), setting["values"].texts());
    }
    given["type"].values().try_fold(roles, |roles, setting| {
        let distribution = Distribution::from_type_or_name(&setting["values"].texts().join(","))?;
        Ok(match &setting["columns"] {
            Value::Null => roles.all_distributions(distribution),
            columns => roles.distribution(columns.texts(), distribution),
        })
    })
}
