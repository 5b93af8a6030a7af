//! FIC against BIC and the published loop, on real and simulated tables. It prints the tables of
//! `docs/study.md`, and draws its chart if given a file for it:
//!
//!     cargo run --release --example fic_against_bic -- docs/study.svg

mod chart;
mod real;
mod simulated;

use fabmix::{Distributions, Learner, Method};

const METHODS: [(&str, Method); 3] =
    [("FIC", Method::Fab), ("BIC", Method::Em), ("published", Method::Paper)];

/// Plain distributions and components alone for all three, so that like is compared with like.
fn learner(method: Method) -> Learner {
    Learner::new().method(method).distributions(Distributions::Plain).replicates(0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    real::print_table()?;
    let series = simulated::run()?;
    simulated::print_table(&series);
    if let Some(path) = std::env::args().nth(1) {
        std::fs::write(path, chart::draw(&series))?;
    }
    Ok(())
}
