//! The loop climbs what it claims to.

use super::{climb::Climber, start::seeded, *};
use crate::{
    ColumnType::{self, Binary, Categorical, Gaussian},
    Frame, Roles, Table,
    family::{Families, Form},
    math::random_stream,
    pass::tests::example,
};

fn real_table(name: &str, truth: &str) -> Table {
    Table::new(&Frame::read(format!("datasets/{name}.csv")).unwrap(), &Roles::new().truth(truth)).unwrap()
}

/// Returns the number of drops on the way.
fn assert_climbs(table: &Table, learner: &Learner, form: Option<Form>) -> usize {
    let monitor = Monitor::new(None);
    let problem = Problem::new(learner, table.rows(), table.rows().layout.clone(), &monitor).unwrap();
    let families = Families { form: form.unwrap_or(problem.families.form), ..problem.families.clone() };
    let climber = Climber { families: &families, ..problem.finisher(Count::Free) };
    let start = seeded(table.rows(), &families, 12, 1, &mut random_stream(1, 0));
    let objectives = climber.objectives(Lineage::new(start), 80).unwrap();
    let rises: Vec<f64> = objectives.windows(2).filter_map(|pair| Some(pair[1]? - pair[0]?)).collect();
    assert!(rises.len() > 50 && rises.iter().sum::<f64>() > 1.0, "{learner:?} hardly moved");
    assert!(rises.iter().all(|&rise| rise > -1e-7), "{learner:?} with {form:?} fell: {rises:?}");
    objectives.iter().filter(|objective| objective.is_none()).count()
}

#[test]
fn the_bound_rises_between_drops() {
    let mixed = example(&[Gaussian, Binary, ColumnType::Count, Categorical, Gaussian, Binary], 400).0;
    let mut drops = 0;
    for table in [real_table("votes", "Class"), real_table("soybean", "Class"), mixed] {
        for method in [Method::Paper, Method::Fab] {
            drops += assert_climbs(&table, &Learner::new().method(method).covariance(Covariance::Full), None);
        }
    }
    assert!(drops > 5, "only {drops} drops were seen");
}

#[test]
fn the_bound_rises_under_every_covariance_form() {
    let table = real_table("wine", "cultivar");
    for form in Form::CHOICES.into_iter().chain([Form::Spherical]) {
        assert_climbs(&table, &Learner::new(), Some(form));
    }
}
