//! The engine, as the R package calls it.
//!
//! There is one entry, which `r/R/engine.R` calls. A request and its answer are plain R lists, and a model is the text of
//! its file. So R holds no pointer, and a fit survives `saveRDS`.

mod data;
mod explain;
mod fit;
mod options;
mod request;
mod rows;
mod sheets;
mod value;
mod wording;
mod worker;

use savvy::{FunctionSexp, Sexp, savvy};

use crate::{
    request::{Answer, Failure, Request},
    value::Value,
};

/// Gives `list(value = ...)`, or `list(error = ...)`. `poll` is called with any lines of the log while the work goes on.
#[savvy]
fn answer(request: Sexp, poll: FunctionSexp) -> savvy::Result<Sexp> {
    let reply = match worker::run(Value::from_r(request), &poll, respond)? {
        Ok(value) => ("value", value),
        Err(Failure(message)) => ("error", message.into()),
    };
    Value::list([reply]).to_r()
}

fn respond(request: &Request) -> Answer {
    match request["command"].text().unwrap_or_default() {
        "fit" => fit::fit(request),
        "compare" => fit::compare(request),
        "regroup" => fit::regroup(request),
        "load" => fit::load(request),
        "save" => fit::save(request),
        "print" => explain::print(request),
        "summary" => explain::summary(request),
        "report" => explain::report(request),
        "paper" => explain::paper(request),
        "sheet" => sheets::named(request),
        "assign" => rows::assign(request),
        "sample" => rows::sample(request),
        other => Err(Failure(format!("the engine has no command `{other}`"))),
    }
}
