//! The options of a fit, each declared and checked here for every front end.
//!
//! An entry of the table below becomes a field of [`Learner`] with its default, the method that sets it, and a
//! [`Declaration`], from which the command line makes its flag and Python reads its parameter. Its comment is both the
//! method's documentation and the flag's help.

use std::str::FromStr;

use super::{Method, progress::Listeners};
use crate::{
    BetaBernoulli, Covariance, Distributions, Error, GrowthModel, Loss, Prior, Result, Structure, limits,
    message::Setting, tuning::Tuning,
};

/// The tolerance is in nats per row. On a thousand rows that is far below the last digit that is printed.
pub(super) const TOLERANCE: f64 = 1e-8;

type ParseError = Box<dyn std::error::Error + Send + Sync>;

/// One option, for a front end that has its value as text.
#[derive(Debug)]
pub struct Declaration {
    /// Its flag, without the dashes.
    pub name: &'static str,
    /// What stands for its value in the help.
    pub placeholder: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The commands that take it.
    pub section: Section,
    /// The type of its value, such as `usize`, `f64` or `bool`.
    pub value_type: &'static str,
    /// Whether it may be left without a value.
    pub is_optional: bool,
    /// Parses a value and gives it to a learner. Its range is checked when that runs.
    pub set: fn(Learner, &str) -> Result<Learner, ParseError>,
}

/// Options that go together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// The count of a single fit.
    Count,
    /// The model and the search, in any fit.
    Search,
    /// The Beta-Bernoulli losses.
    Losses,
    /// What a comparison of counts adds.
    Comparison,
}

macro_rules! options {
    ($($section:ident {$(
        $(#[doc = $help:literal])+
        $visibility:vis $field:ident($given:ty): $stored:ty = $default:expr, $name:literal $placeholder:literal;
    )+})+) => {
        /// The options of a fit. The defaults choose everything from the data.
        ///
        /// ```
        /// use fabmix::{Frame, Learner, Roles, Table};
        ///
        /// let frame = Frame::read("datasets/carcinoma.csv")?;
        /// let model = Learner::new().fit(&Table::new(&frame, &Roles::new())?)?;
        /// for component in model.components() {
        ///     println!("{:.0} rows, marked by {:?}", component.size(), component.marks().first());
        /// }
        /// assert_eq!(model.probabilities(&frame)?.dim(), (118, model.n_components()));
        /// # Ok::<(), fabmix::Error>(())
        /// ```
        #[derive(Debug, Clone)]
        #[must_use]
        pub struct Learner {
            $($(pub(crate) $field: $stored,)+)+
            /// The least weight of a component, beside what the method asks.
            pub(crate) least_size: f64,
            /// Whether each component is a group, as in the designs that report on each.
            pub(crate) keeps_apart: bool,
            pub(crate) threads: Option<usize>,
            pub(crate) listeners: Listeners,
            pub(crate) tuning: Tuning,
        }

        impl Default for Learner {
            fn default() -> Self {
                let (least_size, keeps_apart, threads, listeners, tuning) = Default::default();
                Self { $($($field: $default,)+)+ least_size, keeps_apart, threads, listeners, tuning }
            }
        }

        impl Learner {
            $($(
                $(#[doc = $help])+
                $visibility fn $field(self, $field: $given) -> Self {
                    Self { $field: $field.into(), ..self }
                }
            )+)+
        }

        /// Every option of a [`Learner`].
        pub const OPTIONS: &[Declaration] = &[$($(
            Declaration {
                name: $name,
                placeholder: $placeholder,
                help: concat!($($help),+).trim_ascii(),
                section: Section::$section,
                value_type: stringify!($given),
                is_optional: matches!(stringify!($default).as_bytes(), b"None"),
                set: |learner, text| Ok(learner.$field(text.parse()?)),
            },
        )+)+];
    };
}

options! {
    Count {
        /// Give exactly this many groups, in place of those that the table holds. They are a fresh fit of this many
        /// components or, in a wide table, a cut of the components' tree.
        pub groups(usize): Option<usize> = None, "groups" "G";
        /// Fit exactly this many components. Each is a group, unless the number of groups is given too.
        pub components(usize): Option<usize> = None, "components" "K";
    }
    Search {
        /// fab, the default, is FAB with a search; paper is FAB as published; em is maximum likelihood.
        pub method(Method): Method = Method::Fab, "method" "METHOD";
        /// The most components to try. By default there are as many as the table asks for, or 20 under paper and em.
        pub max_components(usize): Option<usize> = None, "max-components" "K";
        /// Join any group with less than this share of the rows to its nearest. The default is 0.
        pub min_share(f64): f64 = 0.0, "min-share" "S";
        /// The refits to halves of the rows that measure stability: by default 6 under fab with a tolerance, and otherwise
        /// 0. Their number changes no group, except that at 0 nothing is joined and each component is one.
        pub replicates(usize): Option<usize> = None, "replicates" "B";
        /// auto, the default, chooses a trait, ordinal, count and amount distributions, heavy tails and outliers by FIC;
        /// plain has none.
        pub distributions(Distributions): Distributions = Distributions::Auto, "distributions" "WHICH";
        /// auto, full, diag, spherical, tied or tied-diag. Under auto, the default, each component chooses.
        pub covariance(Covariance): Covariance = Covariance::Auto, "covariance" "FORM";
        /// auto, the default, lets each component choose which columns are its own; full gives it all.
        pub structure(Structure): Structure = Structure::Auto, "structure" "STRUCTURE";
        /// The degree of every curve over time, from 0 for flat to 5. By default FIC chooses each class's own, up to 3.
        pub degree(usize): Option<usize> = None, "degree" "D";
        /// classes gives the people of a class one curve over time; mixed gives each a random intercept and slope too. By
        /// default FIC chooses.
        pub growth(GrowthModel): Option<GrowthModel> = None, "growth" "MODEL";
        /// The guard checks small components against their exact evidence. Without it FIC alone chooses, and often keeps
        /// components of a few rows.
        pub guard(bool): bool = true, "guard" "";
        /// The same seed gives the same model at any number of threads. The default is 0.
        pub seed(u64): u64 = 0, "seed" "SEED";
        /// The number of starts, each with a budget of its own. By default they share one, and end once three agree.
        pub restarts(usize): Option<usize> = None, "restarts" "N";
        /// The most iterations of one run of the loop. The default, 1000, is far more than a run usually needs.
        pub max_iter(usize): usize = 1000, "max-iter" "N";
        /// Stop at a gain under this, in nats per row; 0 makes every iteration. The default is 1e-8, or 0.01 nats in all
        /// where iterations are costly.
        pub tolerance(f64): f64 = TOLERANCE, "tol" "TOL";
    }
    Losses {
        /// The Beta prior on each rate, by default 1,1, or `fit` to choose it from the data.
        pub(crate) prior_choice(PriorChoice): PriorChoice = PriorChoice::default(), "prior" "a0,b0|fit";
        /// What a fitted prior minimises: loocv, the default, iscv, waic or free-energy.
        pub(crate) prior_loss(Loss): Loss = Loss::Loocv, "prior-loss" "LOSS";
        /// The power of the likelihood in each rate's posterior. The default is 1, and it changes no mixture.
        pub inverse_temperature(f64): f64 = 1.0, "inverse-temperature" "β";
    }
    Comparison {
        /// Also score each count of a comparison on held-out rows, by cross-validation with this many folds.
        pub folds(usize): Option<usize> = None, "folds" "F";
        /// Test each count of a comparison against the one before, on this many tables drawn from the smaller fit. With
        /// under 19 no test can reject at 5%, so none chooses a count.
        pub bootstrap(usize): Option<usize> = None, "bootstrap" "B";
        /// When a comparison also fits each count under four forms of covariance, as in latent profile analysis: auto,
        /// always or never. Under auto, the default, it does if all columns are real, no form is given and the table is small.
        pub forms(Forms): Forms = Forms::Auto, "forms" "WHEN";
    }
}

impl Learner {
    pub(super) fn check(&self) -> Result<()> {
        let most_groups = self.components.or(self.max_components).unwrap_or(limits::COMPONENTS);
        for (setting, count, least, most) in [
            (Setting::Components, self.components, 1, limits::COMPONENTS),
            (Setting::MaxComponents, self.max_components, 1, limits::COMPONENTS),
            (Setting::Groups, self.groups, 1, most_groups),
            (Setting::Restarts, self.restarts, 1, limits::RESTARTS),
            (Setting::MaxIter, Some(self.max_iter), 1, limits::ITERATIONS),
            (Setting::Threads, self.threads, 1, limits::THREADS),
            (Setting::Replicates, self.replicates, 0, limits::REPLICATES),
            (Setting::Degree, self.degree, 0, limits::DEGREE),
            (Setting::Bootstrap, self.bootstrap, 1, limits::BOOTSTRAP),
        ] {
            count.iter().try_for_each(|&count| check_count(setting, count, least, most))?;
        }
        if self.components.is_some() && self.max_components.is_some() {
            let fault = message!["a fixed count leaves nothing for ", Setting::MaxComponents, " to bound"];
            return Err(Error::option(Setting::Components, message![fault, "; give one of them"]));
        }
        let largest_share = 1.0 / self.groups.unwrap_or(1) as f64;
        if !(0.0..=largest_share).contains(&self.min_share) {
            let wanted = format!("a share from 0 to {largest_share:.3}");
            return Err(out_of_range(Setting::MinShare, self.min_share, &wanted));
        }
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            return Err(out_of_range(Setting::Tolerance, self.tolerance, "0 or a small positive number"));
        }
        BetaBernoulli::new(0.0, 0.0)?.inverse_temperature(self.inverse_temperature).map(drop)
    }
}

pub(crate) fn check_count(setting: Setting, count: usize, least: usize, most: usize) -> Result<()> {
    let fault = || out_of_range(setting, count, &format!("a number from {least} to {most}"));
    if (least..=most).contains(&count) { Ok(()) } else { Err(fault()) }
}

fn out_of_range(setting: Setting, value: impl std::fmt::Display, wanted: &str) -> Error {
    Error::option(setting, format!("{value} is out of range; give {wanted}"))
}

/// The options of the losses, for a front end that has plain counts and no fit.
#[derive(Debug, Clone, Copy)]
#[allow(
    missing_docs,
    reason = "each is the option of that name, and no prior means that one is to be fitted"
)]
pub struct LossOptions {
    pub prior: Option<Prior>,
    pub prior_loss: Loss,
    pub inverse_temperature: f64,
}

impl From<Learner> for LossOptions {
    fn from(Learner { prior_choice, prior_loss, inverse_temperature, .. }: Learner) -> Self {
        Self { prior: prior_choice.0, prior_loss, inverse_temperature }
    }
}

/// When a comparison has its [table of forms](crate::Comparison::forms).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Forms {
    /// If every fitted column is Gaussian, no covariance is given, and the table is small.
    Auto,
    /// Whatever it costs. A table with no Gaussian column is refused.
    Always,
    /// Never.
    Never,
}

keywords!(Forms, Setting::Forms, Auto = "auto", Always = "always", Never = "never");

/// A prior, or `None` to fit one. As text it is `a,b` or `fit`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PriorChoice(pub Option<Prior>);

impl Default for PriorChoice {
    fn default() -> Self {
        Self(Some(Prior::default()))
    }
}

impl FromStr for PriorChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().ok();
        match text.split_once(',').and_then(|(a, b)| number(a).zip(number(b))) {
            Some((a, b)) => Ok(Self(Some(Prior::new(a, b)?))),
            None if text == "fit" => Ok(Self(None)),
            None => Err(Error::option(
                Setting::Prior,
                "give two positive numbers, such as 1,1, or the word `fit`",
            )),
        }
    }
}
