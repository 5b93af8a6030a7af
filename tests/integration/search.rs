//! What a user may rely on from the search, and from the advice on its results.

use std::{ops::ControlFlow, sync::mpsc};

use fabmix::{Learner, Method, Model, Roles, Stage};
use ndarray::Array2;

use crate::common::{bundled, normal, plain, random, table};

/// What the search maximises.
fn score(model: &Model) -> f64 {
    match model.search().method {
        Method::Em => model.log_likelihood(),
        _ => model.fic().unwrap().value() - model.summary()["guard_charge"].as_f64().unwrap(),
    }
}

#[test]
fn more_starts_never_give_a_worse_score() {
    let cases = [
        ("votes", Learner::new()),
        ("wine", plain()),
        ("votes", plain().components(5)),
        ("votes", plain().method(Method::Em).components(6)),
    ];
    for (name, learner) in cases {
        let table = bundled(name);
        let fit = |starts| score(&learner.clone().replicates(0).restarts(starts).fit(&table).unwrap());
        let scores = [1, 2, 3, 5, 9].map(fit);
        assert!(scores.is_sorted_by(|fewer, more| *more >= fewer - 1e-6), "{name}: {scores:?}");
    }
}

#[test]
fn starts_that_share_only_their_count_do_not_agree() {
    let model = plain().restarts(4).max_components(20).replicates(0).fit(&bundled("digits")).unwrap();
    assert_eq!((model.n_components(), model.search().starts_agreed), (20, 1));
    let clear = plain().restarts(4).replicates(0).fit(&bundled("faithful")).unwrap();
    assert_eq!(clear.search().starts_agreed, 4);
}

#[test]
fn a_large_fit_at_the_limit_tries_births_once_and_keeps_one() {
    let random = &mut random(0);
    let skewed = Array2::from_shape_simple_fn((12_000, 6), || normal(random).exp());
    let (sender, passes) = mpsc::channel();
    let learner = plain().restarts(1).replicates(0).progress(move |progress| {
        sender.send(*progress).unwrap();
        ControlFlow::Continue(())
    });
    assert!(learner.fit(&table(&skewed, &Roles::new())).unwrap().n_components() >= 20);
    // Growth follows the search in detail, and begins with 100 components.
    let in_detail = passes.try_iter().take_while(|pass| pass.n_components < 100);
    let crowded = in_detail.filter(|pass| pass.stage == Stage::Finishing && pass.n_components > 21).count();
    // All the newborns are in three iterations and one score, and in no run to convergence.
    assert_eq!(crowded, 4);
}

#[test]
fn a_fixed_count_is_as_good_as_a_comparisons() {
    let (table, learner) = (bundled("votes"), plain().replicates(0));
    for fit in &learner.compare(&table).unwrap().fits[3..] {
        let fixed = learner.clone().components(fit.n_components);
        let (fab, em) = (fixed.fit(&table).unwrap(), fixed.method(Method::Em).fit(&table).unwrap());
        let compared = fit.fab.as_ref().unwrap();
        assert!(score(&fab) > compared.unguarded_fic.unwrap() - compared.guard_charge - 0.01);
        assert!(score(&em) > fit.log_likelihood.unwrap() - 0.01);
    }
}

#[test]
fn the_last_count_tried_is_not_advised() {
    for learner in [plain(), Learner::new()] {
        let advice = learner.max_components(2).compare(&bundled("zoo")).unwrap().advice;
        assert!(
            advice.contains("the last count tried")
                && !advice.contains("agree")
                && !advice.contains("chooses"),
            "{advice}"
        );
    }
}

#[test]
fn components_that_do_not_replicate_are_not_advised() {
    let comparison = plain().compare(&bundled("wine")).unwrap();
    assert!(comparison.model.n_groups() < comparison.model.n_components());
    let advice = comparison.advice;
    assert!(advice.contains("components make") && !advice.contains("report that"), "{advice}");
}
