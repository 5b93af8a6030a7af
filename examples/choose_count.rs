//! Lets each method choose the number of components: `cargo run --release --example choose_count`.

use fabmix::{Frame, Learner, Method, Roles, Table};

fn main() -> fabmix::Result<()> {
    let table = Table::new(&Frame::read("datasets/iris.csv")?, &Roles::new().truth("Species"))?;
    for method in [Method::Fab, Method::Paper, Method::Em] {
        let model = Learner::new().method(method).fit(&table)?;
        let agreement = model.adjusted_rand_index(&table)?.unwrap_or(f64::NAN);
        println!("{method:>5}: {} components, adjusted Rand index {agreement:.2}", model.n_components());
    }
    Ok(())
}
