//! A comparison in plain words.

use super::{
    counts::{Chosen, CountFit, highest, last_count},
    folds::Validation,
    richer::Richer,
    sweep::Sweep,
};
use crate::{
    Covariance, Method, Model,
    message::{Message, Note, Setting},
};

fn counts(fits: &[CountFit], wanted: impl Fn(&CountFit) -> bool) -> Option<String> {
    let counts: Vec<String> =
        fits.iter().filter(|fit| wanted(fit)).map(|fit| fit.n_components.to_string()).collect();
    (!counts.is_empty()).then(|| counts.join(", "))
}

fn others(chosen: &Chosen) -> [(&'static str, usize); 4] {
    [("AIC", chosen.aic), ("CAIC", chosen.caic), ("SABIC", chosen.sabic), ("ICL", chosen.icl)]
}

pub(super) fn notes(fits: &[CountFit], chosen: &Chosen, sweep: &Sweep, covariance: Covariance) -> Vec<Note> {
    let unconverged =
        |fit: &CountFit| sweep.likelihood(fit.n_components).is_some_and(|solution| !solution.best.converged);
    let at_edge = others(chosen)
        .into_iter()
        .chain([("BIC", chosen.bic)])
        .filter(|&(_, count)| count == last_count(fits) && count > 1);
    let at_edge: Vec<&str> = at_edge.map(|(name, _)| name).collect();
    let unguarded = |fit: &CountFit| fit.fab.as_ref()?.unguarded_fic;
    let undefined = counts(fits, |fit| unguarded(fit).is_none()).map(|counts| {
        note!(InvalidFic, format!("FIC is undefined at K = {counts}: a component there has too few rows"))
    });
    let refuted = counts(fits, |fit| fit.fic.is_none() && unguarded(fit).is_some()).map(|counts| {
        note!(
            InvalidFic,
            format!("FIC is not valid at K = {counts}: it gains there from components too small for its "),
            "approximation, and their exact evidence refutes the gain; ",
            Setting::Guard.off(),
            " trusts it anyway"
        )
    });
    let singular = counts(fits, |fit| fit.bic.is_none()).map(|counts| {
        let fault = format!("maximum likelihood has no fit at K = {counts}: a covariance turns singular");
        if covariance.is_diagonal() {
            note!(Singular, fault, " where a component's rows share a value")
        } else {
            note!(Singular, fault, "; ", Setting::Covariance.to(Covariance::Diagonal), " may reach further")
        }
    });
    let unconverged = counts(fits, unconverged).map(|counts| {
        note!(
            NotConverged,
            "maximum likelihood had not converged at K = ",
            counts,
            "; raise ",
            Setting::MaxIter
        )
    });
    let at_edge = (!at_edge.is_empty()).then(|| {
        note!(
            ReachedLimit,
            at_edge.join(", "),
            " chose the last count tried; set ",
            Setting::MaxComponents,
            " to look further"
        )
    });
    let missed = highest(fits, |fit| fit.fic).filter(|&count| count != chosen.fic).map(|count| {
        note!(
            MissedOptimum,
            format!("a fit with {count} components has a higher FIC than the method's own answer, "),
            chosen.fic.to_string(),
            "; with ",
            Setting::Method.to(Method::Fab),
            ", raise ",
            Setting::Restarts
        )
    });
    let unidentified = counts(fits, |fit| fit.identified == Some(false)).map(|counts| {
        let fault = "the cells cannot determine all its parameters, so do not report those counts";
        note!(NotIdentified, format!("the model is not identified at K = {counts}: {fault}"))
    });
    [unidentified, undefined, refuted, singular, unconverged, at_edge, missed].into_iter().flatten().collect()
}

/// `last` is the last count that was tried, and `best` the model that a fit returns.
pub(super) fn advise(
    chosen: &Chosen,
    last: usize,
    validation: Option<&Validation>,
    richer: Option<&Richer>,
    best: &Model,
) -> Message {
    let Chosen { fic, bic, .. } = *chosen;
    let choice = |name: &str, count: usize| match count == last {
        true => format!("{name} has not turned by K = {count}, the last count tried"),
        false => format!("{name} chooses K = {count}"),
    };
    let choices = match fic == last && bic == last {
        true => format!("neither FIC nor BIC has turned by K = {last}, the last count tried"),
        false => {
            format!("{}{} and {}", choice("FIC", fic), if fic == last { "," } else { "" }, choice("BIC", bic))
        }
    };
    let caveat = on_groups(best);
    if let Some(richer) = richer {
        let advice = richer.advise(&format!("With plain distributions, {choices}."));
        return format!("{advice}{}", caveat.unwrap_or_default()).into();
    }
    let choices = choices[..1].to_uppercase() + &choices[1..];
    if let Some(caveat) = caveat {
        return format!("{choices}.{caveat}").into();
    }
    if fic.max(bic) == last {
        return message![choices, ". Raise ", Setting::MaxComponents, " to look further."];
    }
    if fic == bic {
        let answer =
            if fic == 1 { "that the rows form one group".to_owned() } else { format!("on {fic} groups") };
        let dissent = others(chosen).into_iter().filter(|&(_, count)| count != fic);
        let prefers =
            |(name, count)| format!("{name} prefers {count}{}", if count == last { " or more" } else { "" });
        let dissent: Vec<String> = dissent.map(prefers).collect();
        return match dissent[..] {
            [] => format!("Every criterion agrees {answer}."),
            _ => format!("FIC and BIC agree {answer}, so report that; {}.", dissent.join(", ")),
        }
        .into();
    }
    let verdict = match validation.map(|validation| validation.difference) {
        None => message!["Add ", Setting::Folds.to(5), " to see which predicts new rows better; if neither does, ", format!("{} is the simpler account.", fic.min(bic))],
        Some(gap) if gap.mean.abs() <= 2.0 * gap.standard_error => format!(
            "They predict held-out rows about equally well, so take {} unless the further groups mean something to you.",
            fic.min(bic)
        ).into(),
        Some(gap) => {
            let (name, count) = if gap.mean > 0.0 { ("FIC", fic) } else { ("BIC", bic) };
            format!(
                "{name}'s choice predicts held-out rows better, by {:.3} ± {:.3} nats a row, so prefer {count}.",
                gap.mean.abs(),
                gap.standard_error
            ).into()
        }
    };
    message![choices, ". ", verdict]
}

/// What to report in place of the components, unless each is a stable group.
fn on_groups(model: &Model) -> Option<String> {
    let (count, n_components) = (model.n_groups(), model.n_components());
    let n_unstable = model.groups().filter(|group| group.is_stable() == Some(false)).count();
    let verb = if n_unstable == 1 { "does" } else { "do" };
    Some(match (count, n_unstable) {
        (_, 0) if count == n_components => return None,
        (1, _) => {
            format!(" FIC's {n_components} components make one group, so there is no division to report.")
        }
        (_, 0) => format!(
            " FIC's {n_components} components make {count} groups, so report the groups, which a fit describes."
        ),
        _ if count == n_components => format!(
            " Of FIC's {count} components, {n_unstable} {verb} not replicate on halves of the rows, so that count is tentative."
        ),
        _ => format!(
            " FIC's {n_components} components make {count} groups, of which {n_unstable} {verb} not replicate on halves of the rows, so any count is tentative."
        ),
    })
}
