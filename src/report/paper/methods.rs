//! The facts behind the methods paragraph. Its words are in `templates/methods.txt`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Paper;
use crate::{
    Classification, Column, ColumnType, Comparison, Description, Model, Result, Table,
    compare::last_test,
    data::Rows,
    report::{groups, page},
};

/// How the text cites each work, and its entry. A work is listed if it is cited.
const REFERENCES: &[(&str, &str)] = &[
    (
        "Bakk and Kuha 2018",
        "Bakk, Z. and Kuha, J. (2018). Two-step estimation of models between latent classes and external variables. Psychometrika, 83, 871-892.",
    ),
    (
        "Binder 1983",
        "Binder, D. A. (1983). On the variances of asymptotically normal estimators from complex surveys. International Statistical Review, 51, 279-292.",
    ),
    (
        "Bolck, Croon and Hagenaars 2004",
        "Bolck, A., Croon, M. and Hagenaars, J. (2004). Estimating latent structure models with categorical variables: one-step versus three-step estimators. Political Analysis, 12, 3-27.",
    ),
    (
        "Clogg and Goodman 1985",
        "Clogg, C. C. and Goodman, L. A. (1985). Simultaneous latent structure analysis in several groups. Sociological Methodology, 15, 81-110.",
    ),
    (
        "Dayton and Macready 1988",
        "Dayton, C. M. and Macready, G. B. (1988). Concomitant-variable latent-class models. Journal of the American Statistical Association, 83, 173-178.",
    ),
    (
        "Dempster, Laird and Rubin 1977",
        "Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from incomplete data via the EM algorithm. Journal of the Royal Statistical Society B, 39, 1-38.",
    ),
    (
        "Fujimaki and Morinaga 2012",
        "Fujimaki, R. and Morinaga, S. (2012). Factorized asymptotic Bayesian inference for mixture modeling. Proceedings of Machine Learning Research, 22, 400-408.",
    ),
    (
        "Hennig 2007",
        "Hennig, C. (2007). Cluster-wise assessment of cluster stability. Computational Statistics and Data Analysis, 52, 258-271.",
    ),
    ("Kish 1965", "Kish, L. (1965). Survey Sampling. Wiley."),
    (
        "Korn and Graubard 1990",
        "Korn, E. L. and Graubard, B. I. (1990). Simultaneous testing of regression coefficients with complex survey data: use of Bonferroni t statistics. The American Statistician, 44, 270-276.",
    ),
    (
        "Lo, Mendell and Rubin 2001",
        "Lo, Y., Mendell, N. R. and Rubin, D. B. (2001). Testing the number of components in a normal mixture. Biometrika, 88, 767-778.",
    ),
    (
        "Louis 1982",
        "Louis, T. A. (1982). Finding the observed information matrix when using the EM algorithm. Journal of the Royal Statistical Society B, 44, 226-233.",
    ),
    (
        "McLachlan 1987",
        "McLachlan, G. J. (1987). On bootstrapping the likelihood ratio test statistic for the number of components in a normal mixture. Applied Statistics, 36, 318-324.",
    ),
    (
        "Muthén and Shedden 1999",
        "Muthén, B. and Shedden, K. (1999). Finite mixture modeling with mixture outcomes using the EM algorithm. Biometrics, 55, 463-469.",
    ),
    (
        "Nagin 1999",
        "Nagin, D. S. (1999). Analyzing developmental trajectories: a semiparametric, group-based approach. Psychological Methods, 4, 139-157.",
    ),
    (
        "Schwarz 1978",
        "Schwarz, G. (1978). Estimating the dimension of a model. Annals of Statistics, 6, 461-464.",
    ),
    (
        "Vermunt 2010",
        "Vermunt, J. K. (2010). Latent class modeling with covariates: two improved three-step approaches. Political Analysis, 18, 450-469.",
    ),
    (
        "White 1982",
        "White, H. (1982). Maximum likelihood estimation of misspecified models. Econometrica, 50, 1-25.",
    ),
];

fn has_gaps(rows: &Rows, columns: &[Column]) -> bool {
    (0..rows.len).any(|row| rows.weight(row) > 0.0 && rows.cells(row, columns).any(|cell| cell.is_none()))
}

fn enumeration(comparison: &Comparison) -> Value {
    let Comparison { fits, chosen, .. } = comparison;
    let replicates = fits.iter().filter_map(|fit| fit.bootstrap_replicates);
    json!({
        "last": fits.last().map(|fit| fit.n_components),
        "chosen": chosen,
        "has_lmr": fits.iter().any(|fit| fit.lmr_p.is_some()),
        "replicates": replicates.clone().min().zip(replicates.max()),
        "last_test": last_test(fits).map(|fit| fit.n_components),
    })
}

/// What was done to the cells before the fit.
fn recoding(table: &Table) -> Value {
    let recipe = &table.frame().recipe;
    let in_columns = recipe.missing_in.iter().chain(recipe.found.iter().flatten()).flat_map(|set| &set.codes);
    json!({
        "codes": recipe.missing.iter().chain(in_columns).collect::<BTreeSet<_>>(),
        "n_splits": recipe.splits.iter().filter(|split| !split.parts.is_empty()).count(),
        "n_boxes": recipe.boxes.len(),
    })
}

/// What made the groups from the components.
fn joining(model: &Model) -> Value {
    let grouping = model.training.grouping.as_ref();
    let (is_asked, min_share) =
        grouping.map_or((false, 0.0), |grouping| (grouping.is_asked, grouping.min_share));
    // A count that was given leaves each component a group, whatever the table holds.
    let found = grouping.and_then(|grouping| grouping.finding).filter(|_| !model.has_given_groups());
    let n_found = found.map_or(model.n_components(), |found| found.n_groups);
    let has_small = model.components().any(|component| component.weight() < min_share);
    let is_bound = if is_asked {
        has_small && model.groups().all(|group| group.weight() >= min_share)
    } else {
        min_share > 0.0 && model.n_groups() < n_found
    };
    let percent = is_bound.then(|| format!("{}%", (1e8 * min_share).round() / 1e6));
    json!({ "is_asked": is_asked, "n_found": n_found, "min_share": percent })
}

/// Which outcomes were adjusted for covariates, and how.
fn adjustment(table: &Table, described: &[Description]) -> Value {
    let columns = described.chunk_by(|a, b| a.column == b.column);
    let all = Vec::from_iter(columns.filter_map(|lines| Some((&lines[0], lines[0].adjusted.as_ref()?))));
    let skipped = all.iter().filter(|(_, adjusted)| adjusted.has_skip_pattern);
    json!({
        "outcomes": Vec::from_iter(all.iter().map(|(line, _)| &line.column)),
        "skipped": Vec::from_iter(skipped.map(|(line, _)| &line.column)),
        "covariates": Vec::from_iter(table.covariates().iter().map(Column::name)),
        "has_levels": all.iter().any(|(line, _)| line.level.is_some()),
        "has_gaps": all.iter().any(|(_, adjusted)| adjusted.n_rows < table.n_fitted_rows()),
        "has_tests": all.iter().any(|(_, adjusted)| adjusted.test.is_some()),
        "has_unknown": all.iter().any(|(_, adjusted)| adjusted.groups.contains(&None)),
    })
}

pub(super) fn write(
    paper: &Paper<'_>,
    described: &[Description],
    classification: &Classification,
) -> Result<String> {
    let Paper { model, table, comparison } = *paper;
    let (inference, rows) = (&model.training.inference, table.rows());
    let types = [ColumnType::Binary, ColumnType::Categorical, ColumnType::Count, ColumnType::Gaussian];
    let types = types.map(|wanted| {
        (wanted, table.columns().iter().filter(|column| column.column_type() == wanted).count())
    });
    let count = |wanted: fn(&Column) -> bool| model.columns().iter().filter(|column| wanted(column)).count();
    let weights = table.row_weights().unwrap_or_default();
    let left_out @ [n_unselected, n_unplaced, n_left_out] = table.n_left_out();
    let covariate = |column: &Column| json!({ "name": column.name(), "reference": column.levels().first() });
    let mut forms: Vec<String> = model
        .components()
        .filter_map(|one| one.covariance_form())
        .filter(|_| model.mixture.joint(0).is_some() && model.times().is_none())
        .collect();
    forms.sort();
    forms.dedup();
    // Rounded down, as on the screen, so that no unstable group shows the figure of a stable one.
    let stabilities = model.groups().filter_map(|group| Some((100.0 * group.stability()?).floor() / 100.0));
    let others = table.covariates().iter().chain(table.described());
    let context = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "fit": groups::overview(model),
        "types": types.iter().filter(|(_, count)| *count > 0).collect::<Vec<_>>(),
        "has_gaps": has_gaps(rows, table.columns()),
        "n_empty": table.n_empty_rows() + table.frame().skipped_rows().len(),
        "recoding": recoding(table),
        "n_rows": table.n_fitted_rows(),
        "n_left_out": n_left_out,
        "n_weightless": weights.iter().filter(|&&weight| weight == 0.0).count() - left_out.iter().sum::<usize>() - table.n_empty_rows(),
        "has_frequencies": weights.iter().any(|&weight| weight != 0.0 && weight != 1.0),
        "n_gap_levels": count(Column::has_gap_level),
        "other_gap_levels": others.filter(|column| column.has_gap_level()).map(Column::name).collect::<BTreeSet<_>>(),
        "n_binarised": model.columns().iter().filter_map(|column| table.frame().column(column.name())?.binarised()).count(),
        "has_levels": count(|column| !column.levels().is_empty()) > 0,
        "design": model.survey_design(),
        "design_freedom": model.survey_design().map(|design| design.degrees_of_freedom()),
        "n_lonely": table.sampling().map(|sampling| sampling.n_lonely),
        "joining": joining(model),
        "withheld": model.groups().filter(|group| model.is_displaced(&model.cut.members[group.index()])).map(|group| group.name()).collect::<Vec<_>>(),
    });
    // One literal would be too deep for the macro.
    let findings = json!({
        "features": model.richer_features(),
        "conditions": table.frame().conditions,
        "n_unselected": n_unselected,
        "n_unplaced": n_unplaced,
        "curves": model.variation_in_words().map(|variation| {
            let curves = Vec::from_iter(model.components().filter_map(|one| one.curve()));
            json!({ "variation": variation, "link": curves[0].link, "degrees": Vec::from_iter(curves.iter().map(|curve| curve.degree)) })
        }),
        "has_backgrounds": model.mixture.has_backgrounds(),
        "is_guarded": model.training.guard_charge != 0.0,
        "forms": forms,
        "stabilities": stabilities.collect::<Vec<_>>(),
        "enumeration": comparison.map(enumeration),
        // A comparison's own model is FIC's choice, even under maximum likelihood.
        "is_compared": comparison.is_some_and(|comparison| {
            let (chosen, count) = (&comparison.chosen, model.n_components());
            chosen.fic == count && (chosen.bic != count || model.search().initial_components == count)
        }),
        "classification": classification,
        "is_anchored": inference.is_anchored,
        "is_sampled": inference.is_sampled && model.survey_design().is_none(),
        "covariates": model.covariates(),
        "reference_name": model.covariates().map(|found| model.group_names().swap_remove(found.reference_group)),
        "adjusted": adjustment(table, described),
        "covariate_columns": model.covariate_columns().iter().map(covariate).collect::<Value>(),
        "outcomes": table.described().iter().map(|column| column.name()).collect::<Vec<_>>(),
        "outcomes_have_gaps": has_gaps(&table.unfolded(table.described())?, table.described()),
        "outcomes_have_errors": described.iter().flat_map(|line| line.groups.iter().flatten()).any(|one| one.interval.is_some()),
        "has_covariates": !table.covariates().is_empty(),
        "outcomes_allow_for_fit": described.iter().all(|line| line.allows_for_fit),
    });
    let text = page::render("methods.txt", model, &groups::merged(context, findings))?;
    let paragraph = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let cited = REFERENCES.iter().filter(|(citation, _)| paragraph.contains(citation));
    Ok(format!(
        "{paragraph}\n\nReferences\n\n{}\n",
        cited.map(|(_, entry)| *entry).collect::<Vec<_>>().join("\n")
    ))
}
