//! The Beta-Bernoulli losses, intervals and prior fit, through the library.

use fabmix::{BetaBernoulli, Loss, Losses, Prior, PriorFit, fit_prior};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use rand_distr::{Beta, Binomial, Distribution};

const LOSSES: [Loss; 4] = [Loss::Loocv, Loss::Iscv, Loss::Waic, Loss::FreeEnergy];

fn posterior(a: f64, b: f64, successes: f64, failures: f64, beta: f64) -> BetaBernoulli {
    let counts = BetaBernoulli::new(successes, failures).unwrap();
    counts.prior(Prior::new(a, b).unwrap()).inverse_temperature(beta).unwrap()
}

fn values(losses: Losses) -> [f64; 5] {
    [losses.free_energy, losses.training_loss, losses.loocv, losses.iscv, losses.waic]
}

fn rows(csv: &str) -> impl Iterator<Item = Vec<f64>> {
    csv.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
}

fn close(found: f64, expected: f64, tolerance: f64) -> bool {
    found == expected || (found / expected - 1.0).abs() <= tolerance
}

fn fit(counts: &[(f64, f64)], loss: Loss) -> PriorFit {
    let groups: Vec<_> = counts.iter().map(|&(s, f)| BetaBernoulli::new(s, f).unwrap()).collect();
    fit_prior(&groups, loss).unwrap()
}

fn simulate(n_groups: usize, trials: u64) -> Vec<(f64, f64)> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let group = |_| {
        let rate = Beta::new(2.0, 8.0).unwrap().sample(&mut rng);
        let successes = Binomial::new(trials, rate).unwrap().sample(&mut rng);
        (successes as f64, (trials - successes) as f64)
    };
    (0..n_groups).map(group).collect()
}

/// The extremes are the closed forms evaluated by mpmath at 90 digits.
#[test]
fn losses_match_the_reference_values() {
    for row in rows(include_str!("../data/beta-reference.csv"))
        .chain(rows(include_str!("../data/beta-extremes.csv")))
    {
        let found = values(posterior(row[0], row[1], row[2], row[3], row[4]).losses());
        assert!(found.iter().zip(&row[5..]).all(|(&x, &y)| close(x, y, 1e-12)), "{found:?} for {row:?}");
    }
}

#[test]
fn intervals_match_scipy() {
    for row in rows(include_str!("../data/beta-intervals.csv")) {
        let (low, high) = posterior(row[0], row[1], 0.0, 0.0, 1.0).interval(row[2]).unwrap();
        assert!(close(low, row[3], 1e-10) && close(high, row[4], 1e-10), "({low}, {high}) for {row:?}");
    }
}

#[test]
fn undefined_and_infinite_losses_survive_json() {
    let empty = posterior(1.0, 1.0, 0.0, 0.0, 1.0).losses();
    let at_the_pole = posterior(0.5, 0.5, 5.0, 70.0, 0.1).losses();
    assert_eq!(empty.free_energy, 0.0);
    for (losses, word) in [(empty, "undefined"), (at_the_pole, "infinite")] {
        let json = serde_json::to_string(&losses).unwrap();
        assert!(json.contains(&format!(r#""iscv":"{word}""#)), "{json}");
        let reloaded = serde_json::from_str(&json).unwrap();
        assert_eq!(values(reloaded).map(f64::to_bits), values(losses).map(f64::to_bits));
    }
}

#[test]
fn impossible_arguments_are_errors() {
    let valid = BetaBernoulli::new(1.0, 1.0).unwrap();
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(BetaBernoulli::new(bad, 1.0).is_err() && BetaBernoulli::new(1.0, bad).is_err());
    }
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Prior::new(bad, 1.0).is_err() && Prior::new(1.0, bad).is_err());
        assert!(valid.inverse_temperature(bad).is_err() && valid.interval(bad).is_err());
    }
    assert!(serde_json::from_str::<Prior>("[0, 1]").is_err());
    assert!(fit_prior(&[], Loss::Loocv).is_err());
    assert!(fit_prior(&[valid, valid.inverse_temperature(2.0).unwrap()], Loss::Loocv).is_err());
}

#[test]
fn the_prior_behind_simulated_groups_is_recovered() {
    for trials in [50, 1_000_000_000] {
        let counts = simulate(2000, trials);
        for loss in LOSSES {
            let prior = fit(&counts, loss).prior().unwrap();
            assert!(close(prior.a(), 2.0, 0.15) && close(prior.b(), 8.0, 0.15), "{loss}: {prior:?}");
        }
    }
}

#[test]
fn the_fitted_prior_beats_its_neighbours() {
    let counts = simulate(40, 30);
    for (loss, index) in LOSSES.into_iter().zip([2, 3, 4, 0]) {
        let total = |a, b| -> f64 {
            counts.iter().map(|&(s, f)| values(posterior(a, b, s, f, 1.0).losses())[index]).sum()
        };
        let prior = fit(&counts, loss).prior().unwrap();
        for (x, y) in [(1.001, 1.0), (1.0, 1.001), (1.001, 1.001)] {
            let (a, b) = (prior.a(), prior.b());
            assert!(total(a, b) < total(a * x, b * y).min(total(a / x, b / y)), "{loss}");
        }
    }
}

#[test]
fn one_group_or_like_groups_give_a_spike() {
    let cases: [(&[_], _); 5] = [
        (&[(7.0, 3.0)], 0.7),
        (&[(3e8, 7e8)], 0.3),
        (&[(2.0, 999_998.0)], 2e-6),
        (&[(12.0, 0.0)], 1.0),
        (&[(30.0, 70.0), (31.0, 69.0)], 0.305),
    ];
    for (counts, pooled) in cases {
        for loss in LOSSES {
            let fit = fit(counts, loss);
            assert!(matches!(fit, PriorFit::Spike { rate, .. } if rate == pooled), "{loss}: {fit:?}");
            assert!(fit.prior().is_none() && fit.note().unwrap().contains("spike"));
        }
    }
}

#[test]
fn pure_groups_make_the_prior_vanish() {
    for loss in LOSSES {
        let fit = fit(&[(5.0, 0.0), (0.0, 9.0), (0.0, 4.0), (1.0, 0.0)], loss);
        assert!(matches!(fit, PriorFit::Vanishing { a: 0.0, b: 0.0, .. }), "{loss}: {fit:?}");
    }
    let fit = fit(&[(0.0, 20.0), (0.0, 20.0), (0.0, 20.0), (5.0, 5.0)], Loss::Loocv);
    assert!(matches!(fit, PriorFit::Vanishing { a: 0.0, b, .. } if b > 0.1), "{fit:?}");
    assert_eq!(serde_json::from_str::<PriorFit>(&serde_json::to_string(&fit).unwrap()).unwrap(), fit);
}

fn magnitude() -> impl Strategy<Value = f64> {
    (-3.0..10.0).prop_map(|exponent| 10f64.powf(exponent))
}

fn count() -> impl Strategy<Value = f64> {
    magnitude().prop_map(f64::ceil)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn loocv_is_iscv_when_untempered(a in magnitude(), b in magnitude(), s in count(), f in count()) {
        let losses = posterior(a, b, s, f, 1.0).losses();
        prop_assert!(close(losses.iscv, losses.loocv, 1e-12));
    }

    #[test]
    fn loocv_is_at_least_the_entropy(
        a in magnitude(), b in magnitude(), s in count(), f in count(), beta in magnitude(),
    ) {
        let entropy = (s * (f / s).ln_1p() + f * (s / f).ln_1p()) / (s + f);
        prop_assert!(posterior(a, b, s, f, beta).losses().loocv >= entropy * (1.0 - 1e-14));
    }

    #[test]
    fn free_energy_is_the_sum_of_one_step_losses(a in magnitude(), b in magnitude(), trials: Vec<bool>) {
        let (mut s, mut f, mut sum) = (0.0, 0.0, 0.0);
        for success in trials {
            let odds: f64 = (a + s) / (b + f);
            sum += if success { odds.recip() } else { odds }.ln_1p();
            *(if success { &mut s } else { &mut f }) += 1.0;
        }
        prop_assert!(close(posterior(a, b, s, f, 1.0).losses().free_energy, sum, 1e-12));
    }

    #[test]
    fn a_higher_level_widens_the_interval(a in magnitude(), b in magnitude(), level in 0.01..0.9) {
        let prior = posterior(a, b, 0.0, 0.0, 1.0);
        let (inner, outer) = (prior.interval(level).unwrap(), prior.interval(level + 0.09).unwrap());
        prop_assert!([0.0, outer.0, inner.0, inner.1, outer.1, 1.0].is_sorted());
    }
}
