//! `fabmix beta`: rates, intervals and losses for plain counts of successes and failures.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use fabmix::{
    BetaBernoulli, Learner, Losses, Prior, PriorFit, fit_prior,
    options::LossOptions,
    screen::{Screen, printable},
    sheet::{self, Sheet},
};
use serde_json::{Value, json};

use crate::{failure::Failure, flags::LossFlags, input::ReadArgs, output};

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
    losses: LossFlags,

    #[command(flatten)]
    read: ReadArgs,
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

struct LabelledCounts {
    label: String,
    successes: f64,
    failures: f64,
}

struct Summary {
    counts: Vec<LabelledCounts>,
    posteriors: Vec<BetaBernoulli>,
    /// The losses of all the groups together.
    losses: [f64; 5],
    prior: Prior,
    fit: Option<PriorFit>,
    options: LossOptions,
}

pub fn run(args: &BetaArgs, out: &mut impl Write) -> Result<(), Failure> {
    let counts = match &args.counts {
        Some(path) => read_counts(path, &args.read)?,
        None => {
            let [successes, failures] = [args.successes, args.failures].map(Option::unwrap_or_default);
            vec![LabelledCounts { label: String::new(), successes, failures }]
        }
    };
    let summary = Summary::new(counts, args.losses.apply(Learner::new()).into())?;
    let rates = sheet::rates(&summary.posteriors, args.level)?;
    summary.notes().iter().for_each(|note| output::tell("note", note));
    if args.json {
        output::write_json(out, &summary.json(args, rates))?;
    } else {
        summary.write(args, out)?;
    }
    Ok(())
}

/// Reads the groups. The first column that is not a count labels them.
fn read_counts(path: &Path, options: &ReadArgs) -> Result<Vec<LabelledCounts>, Failure> {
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
        Ok(LabelledCounts { label, successes: successes?, failures: failures? })
    };
    (0..frame.n_rows()).map(group).collect()
}

impl Summary {
    fn new(counts: Vec<LabelledCounts>, options: LossOptions) -> fabmix::Result<Self> {
        let tempered = |counts: &LabelledCounts| {
            BetaBernoulli::new(counts.successes, counts.failures)?
                .inverse_temperature(options.inverse_temperature)
        };
        let posteriors = counts.iter().map(tempered).collect::<fabmix::Result<Vec<_>>>()?;
        let (prior, fit) = match options.prior {
            Some(prior) => (prior, None),
            None => {
                let fit = fit_prior(&posteriors, options.prior_loss)?;
                (fit.prior().unwrap_or_default(), Some(fit))
            }
        };
        let posteriors = Vec::from_iter(posteriors.into_iter().map(|posterior| posterior.prior(prior)));
        Ok(Self { losses: overall_losses(&counts, &posteriors), counts, posteriors, prior, fit, options })
    }

    fn fit_failed(&self) -> bool {
        self.fit.is_some_and(|fit| fit.prior().is_none())
    }

    fn notes(&self) -> Vec<String> {
        let fit = self.fit.and_then(|fit| fit.note());
        let [undefined, infinite] = [f64::is_nan, f64::is_infinite].map(|is_odd| {
            let groups = self.counts.iter().zip(&self.posteriors);
            let mut odd = groups.filter(|(_, posterior)| values(posterior.losses()).into_iter().any(is_odd));
            odd.next().map(|(first, _)| match (first.label.as_str(), odd.count()) {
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

    /// The counts as they were given. Those of the flags have no label.
    fn given(&self) -> Sheet {
        let mut sheet = Sheet::of(&self.counts);
        sheet.text("label", |counts| Some(&counts.label).filter(|label| !label.is_empty()));
        sheet.number("successes", |counts| counts.successes);
        sheet.number("failures", |counts| counts.failures);
        sheet.finish().without_empty()
    }

    /// A loss that is not finite becomes null, and the notes say why.
    fn json(&self, args: &BetaArgs, rates: Sheet) -> Value {
        let groups = self.given().beside(rates).to_json();
        let mut object = match &args.counts {
            None => groups[0].clone(),
            Some(_) => LOSSES.iter().map(|(key, ..)| *key).zip(self.losses).collect(),
        };
        object["prior"] = json!((!self.fit_failed()).then_some(self.prior));
        if let Some(fit) = self.fit {
            object["prior_used"] = json!(self.prior);
            object["prior_loss"] = json!(self.options.prior_loss);
            object["prior_fit"] = json!(fit);
        }
        object["inverse_temperature"] = json!(self.options.inverse_temperature);
        object["level"] = json!(args.level);
        if args.counts.is_some() {
            object["groups"] = groups.into();
        }
        object["notes"] = json!(self.notes());
        object
    }

    fn write(&self, args: &BetaArgs, out: &mut impl Write) -> Result<(), Failure> {
        let [a, b] = [self.prior.a(), self.prior.b()].map(brief);
        write!(out, "Prior Beta({a}, {b})")?;
        if self.fit_failed() {
            write!(out, ", as none could be fitted")?;
        } else if self.fit.is_some() {
            write!(out, ", fitted by {}", self.options.prior_loss)?;
        }
        if self.options.inverse_temperature != 1.0 {
            write!(out, ", inverse temperature {}", brief(self.options.inverse_temperature))?;
        }
        writeln!(out, "\n")?;

        let with_interval = |one: &BetaBernoulli| {
            let (low, high) = one.interval(args.level)?;
            // Enough digits to tell the ends of a narrow interval apart.
            let digits = ((2.0 - (1.0 - low / high).log10()).clamp(4.0, 12.0) as usize).max(4);
            Ok(([one.mean(), low, high].map(|rate| figure(rate, digits)), one.losses().loocv))
        };
        let rows = self.posteriors.iter().map(with_interval).collect::<fabmix::Result<Vec<_>>>()?;
        let (mut rates, interval) =
            (Sheet::of(&rows), format!("{}% credible interval", brief(100.0 * args.level)));
        rates.text("rate", |([rate, ..], _)| Some(rate));
        rates.text(&interval, |([_, low, high], _)| Some(format!("{low} to {high}")));
        rates.text("LOOCV", |&(_, loocv)| Some(figure(loocv, 6)));
        let given = self.given();
        let given = if given.field("label").is_some() { given.rename(&[("label", "group")]) } else { given };
        Screen::default().write_sheet(out, &given.beside(rates.finish()))?;

        writeln!(out, "\nLosses in nats; lower is better")?;
        for ((_, name, meaning), loss) in LOSSES.into_iter().zip(self.losses) {
            writeln!(out, "  {name:13}  {:>12}  {meaning}", figure(loss, 6))?;
        }
        Ok(())
    }
}

/// The sum of the free energies, then the count-weighted mean of each other loss.
fn overall_losses(counts: &[LabelledCounts], posteriors: &[BetaBernoulli]) -> [f64; 5] {
    let trials = counts.iter().map(|counts| counts.successes + counts.failures);
    let groups = Vec::from_iter(trials.zip(posteriors.iter().map(|posterior| values(posterior.losses()))));
    let tried = groups.iter().filter(|(trials, _)| *trials > 0.0);
    let total: f64 = tried.clone().map(|(trials, _)| trials).sum();
    std::array::from_fn(|index| match index {
        0 => groups.iter().map(|(_, losses)| losses[0]).sum(),
        _ => tried.clone().map(|(trials, losses)| trials * losses[index]).sum::<f64>() / total,
    })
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
