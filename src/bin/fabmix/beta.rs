//! `fabmix beta`: rates, intervals and losses for plain counts of successes and failures.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use fabmix::{BetaBernoulli, Loss, Losses, Prior, PriorFit, fit_prior};
use serde_json::{Map, Value, json};

use crate::{Failure, input::ReadArgs, text::printable};

#[derive(Debug, Args)]
pub struct BetaArgs {
    /// The number of successes
    #[arg(long, value_name = "A", required_unless_present = "counts", allow_negative_numbers = true)]
    successes: Option<f64>,

    /// The number of failures
    #[arg(long, value_name = "B", required_unless_present = "counts", allow_negative_numbers = true)]
    failures: Option<f64>,

    /// A table with a row for each group: columns `successes` and `failures`, and perhaps a label
    #[arg(long, value_name = "FILE", conflicts_with_all = ["successes", "failures"])]
    counts: Option<PathBuf>,

    /// The probability that a credible interval holds its rate
    #[arg(long, default_value_t = 0.95, allow_negative_numbers = true)]
    level: f64,

    /// Print JSON, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    prior: PriorArgs,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Beta-Bernoulli losses")]
pub struct PriorArgs {
    /// The Beta prior on each rate, or `fit` to choose it from the data
    #[arg(long, value_name = "a0,b0|fit", default_value = "1,1", value_parser = prior_choice)]
    #[arg(allow_hyphen_values = true)]
    pub prior: PriorChoice,

    /// What `--prior fit` minimises: loocv, iscv, waic or free-energy
    #[arg(long, value_name = "LOSS", default_value_t)]
    pub prior_loss: Loss,

    /// The power that the likelihood is raised to
    #[arg(long, value_name = "β", default_value_t = 1.0, allow_negative_numbers = true)]
    pub inverse_temperature: f64,
}

#[derive(Debug, Clone, Copy)]
pub enum PriorChoice {
    Given(Prior),
    Fit,
}

fn prior_choice(text: &str) -> Result<PriorChoice, String> {
    if text == "fit" {
        return Ok(PriorChoice::Fit);
    }
    let number = |text: &str| text.trim().parse().ok();
    let pair = text.split_once(',').and_then(|(a, b)| number(a).zip(number(b)));
    let (a, b) = pair.ok_or("give two positive numbers, such as 1,1, or the word `fit`")?;
    Prior::new(a, b).map(PriorChoice::Given).map_err(|error| error.to_string())
}

/// Each loss's JSON key, name and meaning, in the order of [`values`].
const LOSSES: [(&str, &str, &str); 5] = [
    ("free_energy", "Free energy", "minus the log evidence, over all trials"),
    ("training_loss", "Training loss", "per trial already seen, so optimistic"),
    ("loocv", "LOOCV", "per new trial, by leaving one out"),
    ("iscv", "ISCV", "per new trial, by importance sampling"),
    ("waic", "WAIC", "per new trial, by the information criterion"),
];

fn values(losses: Losses) -> [f64; 5] {
    [losses.free_energy, losses.training_loss, losses.loocv, losses.iscv, losses.waic]
}

struct Counts {
    label: String,
    successes: f64,
    failures: f64,
}

struct Group {
    counts: Counts,
    posterior: BetaBernoulli,
    interval: (f64, f64),
    losses: [f64; 5],
}

struct Summary {
    groups: Vec<Group>,
    losses: [f64; 5],
    prior: Prior,
    fit: Option<PriorFit>,
}

pub fn run(args: &BetaArgs, out: &mut impl Write) -> Result<(), Failure> {
    let counts = match &args.counts {
        Some(path) => read_counts(path, &args.read)?,
        None => {
            let [successes, failures] = [args.successes, args.failures].map(Option::unwrap_or_default);
            vec![Counts { label: String::new(), successes, failures }]
        }
    };
    let summary = Summary::new(counts, args)?;
    for note in summary.notes() {
        writeln!(io::stderr(), "note: {}", printable(&note))?;
    }
    if args.json {
        writeln!(out, "{:#}", summary.json(args))?;
    } else {
        summary.write_rates(args, out)?;
        summary.write_losses(out)?;
    }
    Ok(())
}

/// Reads the groups. The first column that is not a count labels them.
fn read_counts(path: &Path, options: &ReadArgs) -> Result<Vec<Counts>, Failure> {
    let frame = options.read(path, None)?;
    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    let find = |name: &str| {
        let column = frame.columns().find(|column| column.name().eq_ignore_ascii_case(name));
        column.ok_or_else(|| {
            invalid(format!("no column is named `{name}`; --counts needs `successes` and `failures`"))
        })
    };
    let counted = [find("successes")?, find("failures")?];
    let labels = frame.columns().find(|column| counted.iter().all(|count| count.name() != column.name()));
    let group = |row: usize| {
        let [successes, failures] = counted.each_ref().map(|column| {
            column.number(row).filter(|&count| BetaBernoulli::new(count, 0.0).is_ok()).ok_or_else(|| {
                let found = column.text(row).map_or("a gap".into(), |text| format!("`{}`", printable(&text)));
                let place = format!("row {}, column `{}`", row + 1, column.name());
                invalid(format!("{place}: {found} is not a count; give a number from 0 up"))
            })
        });
        let label = labels.as_ref().and_then(|column| column.text(row));
        let label = label.map_or_else(|| format!("row {}", row + 1), String::from);
        Ok(Counts { label, successes: successes?, failures: failures? })
    };
    (0..frame.n_rows()).map(group).collect()
}

impl Summary {
    fn new(counts: Vec<Counts>, args: &BetaArgs) -> fabmix::Result<Self> {
        let tempered = |counts: &Counts| {
            BetaBernoulli::new(counts.successes, counts.failures)?
                .inverse_temperature(args.prior.inverse_temperature)
        };
        let posteriors = counts.iter().map(tempered).collect::<fabmix::Result<Vec<_>>>()?;
        let (prior, fit) = match args.prior.prior {
            PriorChoice::Given(prior) => (prior, None),
            PriorChoice::Fit => {
                let fit = fit_prior(&posteriors, args.prior.prior_loss)?;
                (fit.prior().unwrap_or_default(), Some(fit))
            }
        };
        let group = |(counts, posterior): (Counts, BetaBernoulli)| {
            let posterior = posterior.prior(prior);
            let interval = posterior.interval(args.level)?;
            Ok(Group { counts, posterior, interval, losses: values(posterior.losses()) })
        };
        let groups = counts.into_iter().zip(posteriors).map(group).collect::<fabmix::Result<Vec<_>>>()?;
        Ok(Self { losses: overall_losses(&groups), groups, prior, fit })
    }

    fn fit_failed(&self) -> bool {
        self.fit.is_some_and(|fit| fit.prior().is_none())
    }

    fn notes(&self) -> Vec<String> {
        let fit = self.fit.and_then(|fit| fit.note());
        let [undefined, infinite] = [f64::is_nan, f64::is_infinite].map(|is_odd| {
            let mut odd = self.groups.iter().filter(|group| group.losses.into_iter().any(is_odd));
            odd.next().map(|first| match (first.counts.label.as_str(), odd.count()) {
                ("", _) => String::new(),
                (label, 0) => format!(" for `{label}`"),
                (label, others) => format!(" for `{label}` and {others} more"),
            })
        });
        let notes = [
            fit.map(|note| format!("{note}; the figures use the uniform prior, Beta(1, 1), instead")),
            undefined.map(|groups| {
                format!("training_loss, loocv, iscv and waic are undefined{groups}: there are no trials")
            }),
            infinite.map(|groups| {
                format!(
                    "iscv is infinite{groups}: an observed outcome has a posterior parameter of at most 1; \
                     use loocv, a stronger prior or a larger inverse temperature"
                )
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    fn json(&self, args: &BetaArgs) -> Value {
        let mut object = match (&args.counts, &self.groups[..]) {
            (None, [only]) => only.json(),
            _ => losses_json(self.losses).collect(),
        };
        object["prior"] = json!((!self.fit_failed()).then_some(self.prior));
        if let Some(fit) = self.fit {
            object["prior_used"] = json!(self.prior);
            object["prior_loss"] = json!(args.prior.prior_loss);
            object["prior_fit"] = json!(fit);
        }
        object["inverse_temperature"] = json!(args.prior.inverse_temperature);
        object["level"] = json!(args.level);
        if args.counts.is_some() {
            object["groups"] = self.groups.iter().map(Group::json).collect();
        }
        object["notes"] = json!(self.notes());
        object
    }

    fn write_rates(&self, args: &BetaArgs, out: &mut impl Write) -> io::Result<()> {
        let [a, b] = [self.prior.a(), self.prior.b()].map(brief);
        write!(out, "Prior Beta({a}, {b})")?;
        if self.fit_failed() {
            write!(out, ", as none could be fitted")?;
        } else if self.fit.is_some() {
            write!(out, ", fitted by {}", args.prior.prior_loss)?;
        }
        if args.prior.inverse_temperature != 1.0 {
            write!(out, ", inverse temperature {}", brief(args.prior.inverse_temperature))?;
        }
        writeln!(out, "\n")?;

        let interval = format!("{}% credible interval", brief(100.0 * args.level));
        let header = ["group", "successes", "failures", "rate", &interval, "LOOCV"].map(String::from);
        let rows: Vec<_> = [header].into_iter().chain(self.groups.iter().map(Group::cells)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let [label_width, widths @ ..]: [usize; 6] = std::array::from_fn(width);
        for [label, cells @ ..] in &rows {
            if args.counts.is_some() {
                write!(out, "  {label:label_width$}")?;
            }
            cells.iter().zip(widths).try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn write_losses(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "\nLosses in nats; lower is better")?;
        for ((_, name, meaning), loss) in LOSSES.into_iter().zip(self.losses) {
            writeln!(out, "  {name:13}  {:>12}  {meaning}", figure(loss, 6))?;
        }
        Ok(())
    }
}

impl Group {
    fn trials(&self) -> f64 {
        self.counts.successes + self.counts.failures
    }

    fn json(&self) -> Value {
        let Counts { label, successes, failures } = &self.counts;
        let mut object = Map::from_iter((!label.is_empty()).then(|| ("label".into(), json!(label))));
        let fields = [
            ("successes", json!(successes)),
            ("failures", json!(failures)),
            ("posterior", json!(self.posterior.posterior())),
            ("mean", json!(self.posterior.mean())),
            ("interval", json!(self.interval)),
        ];
        object.extend(
            fields.into_iter().chain(losses_json(self.losses)).map(|(key, value)| (key.into(), value)),
        );
        object.into()
    }

    fn cells(&self) -> [String; 6] {
        let (low, high) = self.interval;
        let [_, _, loocv, ..] = self.losses;
        // Enough digits to tell the ends of a narrow interval apart.
        let digits = (2.0 - (1.0 - low / high).log10()).clamp(4.0, 12.0) as usize;
        let rate = |rate| figure(rate, digits.max(4));
        [
            printable(&self.counts.label).into(),
            self.counts.successes.to_string(),
            self.counts.failures.to_string(),
            rate(self.posterior.mean()),
            format!("{} to {}", rate(low), rate(high)),
            figure(loocv, 6),
        ]
    }
}

/// The sum of the free energies, then the count-weighted mean of each other loss.
fn overall_losses(groups: &[Group]) -> [f64; 5] {
    let tried = groups.iter().filter(|group| group.trials() > 0.0);
    let trials: f64 = tried.clone().map(Group::trials).sum();
    std::array::from_fn(|index| match index {
        0 => groups.iter().map(|group| group.losses[0]).sum(),
        _ => tried.clone().map(|group| group.trials() * group.losses[index]).sum::<f64>() / trials,
    })
}

/// A loss that is not finite becomes null, and the notes say why.
fn losses_json(losses: [f64; 5]) -> impl Iterator<Item = (&'static str, Value)> {
    LOSSES.into_iter().zip(losses).map(|((key, ..), loss)| (key, json!(loss)))
}

/// A number to at least this many significant digits.
fn figure(number: f64, digits: usize) -> String {
    match number {
        0.0 => "0".into(),
        f64::INFINITY => "infinite".into(),
        1e-5..1e12 => format!("{number:.*}", (digits as f64 - 1.0 - number.log10().floor()) as usize),
        _ if number.is_nan() => "undefined".into(),
        _ => format!("{number:.*e}", digits - 1),
    }
}

/// A setting, without trailing zeros.
fn brief(number: f64) -> String {
    let text = figure(number, 6);
    if text.contains('.') && !text.contains('e') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}
