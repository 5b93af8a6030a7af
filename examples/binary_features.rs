//! Clusters an array of binary features: `cargo run --release --example binary_features`.

use fabmix::{Frame, Learner, Table};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

fn main() -> fabmix::Result<()> {
    // Three kinds of shopper each favour 5 of 60 items. One cell in twenty is a gap.
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let baskets = Array2::from_shape_fn((600, 60), |(shopper, item)| {
        let rate = if item / 5 == shopper % 3 { 0.8 } else { 0.1 };
        if random.random_bool(0.05) { f64::NAN } else { f64::from(random.random_bool(rate)) }
    });

    let model = Learner::new().fit(&Table::from_array(baskets.view())?)?;
    for component in model.components() {
        let marks: Vec<&str> = component.marks().iter().map(|mark| mark.column.name()).collect();
        println!(
            "component {}: {:.0} shoppers, marked by {}",
            component.index(),
            component.size(),
            marks.join(", ")
        );
    }
    println!("{} items separate nothing", model.background_columns().count());

    let probabilities = model.probabilities(&Frame::from_array(baskets.view())?)?;
    println!("the first shopper's memberships: {:.3}", probabilities.row(0));
    Ok(())
}
