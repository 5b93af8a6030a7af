//! Maximum likelihood reaches the optima that poLCA 1.6 and mclust 6.1 find.

use fabmix::{Covariance, Learner, Method};

use crate::common::{assert_near, bundled};

#[test]
fn em_reaches_the_reference_optima() {
    let references = [
        ("carcinoma", Covariance::Auto, 2, -317.2568, 15),
        ("carcinoma", Covariance::Auto, 3, -293.7050, 23),
        ("carcinoma", Covariance::Auto, 4, -289.2858, 31),
        ("values", Covariance::Auto, 2, -504.4677, 9),
        ("values", Covariance::Auto, 3, -503.3011, 14),
        ("votes", Covariance::Auto, 2, -3104.6978, 33),
        ("votes", Covariance::Auto, 3, -2960.4430, 50),
        ("gss82", Covariance::Auto, 2, -2783.2680, 13),
        ("gss82", Covariance::Auto, 3, -2754.5454, 20),
        ("iris", Covariance::Full, 2, -214.3547, 29),
        ("iris", Covariance::Full, 3, -180.1855, 44),
        ("iris", Covariance::Diagonal, 3, -307.1776, 26),
        ("iris", Covariance::Tied, 3, -256.3540, 24),
        ("faithful", Covariance::Full, 2, -1130.2640, 11),
        ("faithful", Covariance::Tied, 3, -1126.3159, 11),
    ];
    for (name, covariance, count, optimum, n_parameters) in references {
        for seed in 0..3 {
            let learner =
                Learner::new().method(Method::Em).covariance(covariance).components(count).seed(seed);
            let model = learner.fit(&bundled(name)).unwrap();
            let gain = model.log_likelihood() - optimum;
            // A better optimum counts, unless it comes from a component closing in on a few rows.
            let is_sound =
                gain < 0.01 || (gain < 2.0 && model.components().all(|component| component.size() > 20.0));
            assert!(
                gain > -0.01 && is_sound,
                "{name}, {covariance}, K = {count}, seed {seed}: off by {gain}"
            );
            assert_eq!(model.n_parameters(), n_parameters, "{name}");
        }
    }
}

#[test]
fn bic_chooses_the_reference_counts() {
    for (name, count, bic) in [("carcinoma", 3, 697.1357), ("values", 2, 1057.3128), ("gss82", 3, 5650.9257)]
    {
        let comparison = Learner::new().compare(&bundled(name)).unwrap();
        assert_eq!(comparison.chosen.bic, count, "{name}");
        assert_near(comparison.fits[count - 1].bic.unwrap(), bic, 1e-3);
        let model = Learner::new().method(Method::Em).fit(&bundled(name)).unwrap();
        assert_near(model.bic(), bic, 1e-3);
    }
}
