//! The bundled tables: each method's count, held-out likelihood and agreement with known labels.

use fabmix::{Frame, Method, Model, Result, Roles, Table};

const FOLDS: usize = 5;
const TABLES: [(&str, Option<&str>); 10] = [
    ("zoo", Some("type")),
    ("votes", Some("Class")),
    ("soybean", Some("Class")),
    ("digits", Some("digit")),
    ("carcinoma", None),
    ("values", None),
    ("gss82", None),
    ("wine", Some("cultivar")),
    ("iris", Some("Species")),
    ("faithful", None),
];

pub fn print_table() -> Result<()> {
    println!(
        "| Table | K: FIC, BIC, published | ARI: FIC, BIC, published | Held-out, BIC | FIC less BIC | Published less BIC |"
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, truth) in TABLES {
        let roles =
            truth.into_iter().fold(Roles::new(), Roles::truth).ignore((name == "zoo").then_some("legs"));
        let table = Table::new(&Frame::read(format!("datasets/{name}.csv"))?, &roles)?;
        let models = crate::METHODS.iter().map(|&(_, method)| crate::learner(method).fit(&table));
        let models: Vec<Model> = models.collect::<Result<_>>()?;
        let count = |model: &Model| {
            format!("{}{}", model.n_components(), if model.search().reached_limit { "+" } else { "" })
        };
        let counts: Vec<String> = models.iter().map(count).collect();
        let mut agreements = Vec::new();
        for model in &models {
            agreements.extend(model.adjusted_rand_index(&table)?.map(|index| format!("{index:.2}")));
        }
        print!("| {name} | {} | {} |", counts.join(", "), agreements.join(", "));
        for method in [Method::Fab, Method::Paper] {
            let comparison = crate::learner(method).folds(FOLDS).compare(&table)?;
            let validation = comparison.validation.expect("folds were asked for");
            if method == Method::Fab {
                print!(" {:.3} |", validation.bic.mean);
            }
            print!(" {:+.3} ± {:.3} |", validation.difference.mean, validation.difference.standard_error);
        }
        println!();
    }
    Ok(())
}
