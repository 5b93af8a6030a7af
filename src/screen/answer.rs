//! The first screen: how the table was read, its groups, and what to be careful of.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Screen, words::counted};
use crate::{
    Column, ColumnType, Dependence, Model, Table,
    message::{NoteKind, Setting},
};

impl Screen {
    /// How the columns were read.
    pub fn write_columns(&self, out: &mut impl Write, table: &Table) -> io::Result<()> {
        writeln!(
            out,
            "{}, {}",
            counted(table.n_fitted_rows(), "row"),
            counted(table.columns().len(), "column")
        )?;
        let kind = |column: &Column| match (column.column_type(), column.levels()) {
            (ColumnType::Binary, [_, one]) => format!("binary, {} counts as 1", self.name(one)),
            (ColumnType::Gaussian, _) => "numbers".to_owned(),
            (other, _) => other.to_string(),
        };
        let times = table.times().unwrap_or_default();
        let fitted = table.columns().iter().enumerate().map(|(at, column)| match column.levels().len() {
            _ if !times.is_empty() => (
                format!("{}, over time", kind(column)),
                format!("{} at {}", self.name(column.name()), times[at]),
            ),
            levels @ 3.. => (kind(column), format!("{} ({levels} levels)", self.name(column.name()))),
            _ => (kind(column), self.name(column.name())),
        });
        let aside = table
            .set_aside()
            .iter()
            .map(|column| (format!("set aside, {}", column.reason()), self.name(column.name())));
        let outside =
            table.described().iter().map(|column| ("described".to_owned(), self.name(column.name())));
        let truth = table.truth().map(|truth| ("known labels".to_owned(), self.name(truth)));
        let covariates =
            table.covariates().iter().map(|column| ("covariates".to_owned(), self.name(column.name())));
        let samples = table
            .samples()
            .map(|by| ("samples".to_owned(), format!("{} ({})", self.name(by.name()), by.levels().len())));
        let design = table.survey_design().into_iter().flat_map(|design| {
            let parts = [
                (
                    "sampling weights",
                    &design.sampling_weights,
                    format!("effective size {:.0}", table.total_weight()),
                ),
                ("clusters", &design.cluster, design.n_units.to_string()),
                ("strata", &design.strata, design.n_strata.to_string()),
            ];
            parts.into_iter().filter_map(|(kind, column, size)| {
                Some((kind.to_owned(), format!("{} ({size})", self.name(column.as_ref()?))))
            })
        });
        let mut others: Vec<String> = Vec::new();
        for kind in
            self.by_kind(aside.chain(samples).chain(covariates).chain(outside).chain(truth).chain(design))
        {
            match others.last_mut().filter(|line| line.width() + kind.width() + 4 <= self.width) {
                Some(line) => *line += &format!("; {kind}"),
                None => others.push(kind),
            }
        }
        self.by_kind(fitted).iter().chain(&others).try_for_each(|line| writeln!(out, "  {line}"))
    }

    /// A line for each kind, with its columns.
    fn by_kind(&self, columns: impl Iterator<Item = (String, String)>) -> Vec<String> {
        let mut kinds: Vec<(String, Vec<String>)> = Vec::new();
        for (kind, column) in columns {
            match kinds.iter_mut().find(|known| known.0 == kind) {
                Some(known) => known.1.push(column),
                None => kinds.push((kind, vec![column])),
            }
        }
        kinds.into_iter().map(|(kind, columns)| self.listed(&kind, columns)).collect()
    }

    /// `agreement` is the column of known labels, with the groups' adjusted Rand index against it.
    pub fn write_answer(
        &self,
        out: &mut impl Write,
        model: &Model,
        agreement: Option<(&str, f64)>,
        dependence: Option<&Dependence>,
    ) -> io::Result<()> {
        writeln!(out, "\n{}", headline(model))?;
        // A continuum of one component has said so in its headline.
        if let Some(kind) =
            model.kind().filter(|_| !model.latent_trait().is_some_and(|found| found.continuum))
        {
            writeln!(out, "{}", kind.meaning())?;
        }
        if let Some((truth, index)) = agreement {
            let truth = self.name(truth);
            writeln!(
                out,
                "Agreement with {truth}: {index:.3} (adjusted Rand index; 1 is perfect, 0 is chance)"
            )?;
        }
        self.write_groups(out, model)?;
        self.write_row_size(out, model)?;
        self.write_curves(out, model)?;
        self.write_samples(out, model)?;
        let cautions = self.cautions(model, dependence);
        if !cautions.is_empty() {
            writeln!(out, "\nBe careful")?;
        }
        cautions.iter().try_for_each(|caution| writeln!(out, "  {caution}"))
    }

    fn cautions(&self, model: &Model, dependence: Option<&Dependence>) -> Vec<String> {
        let (search, n_components) = (model.search(), model.n_components());
        let is_joined =
            model.n_groups() < n_components && model.n_replicates() > 0 && !model.has_given_groups();
        let is_unstable = model.groups().any(|group| group.is_stable() == Some(false));
        let n_dependent = dependence.map_or(0, |dependence| dependence.n_dependent);
        let cautions = [
        (is_unstable, "Groups marked ! are unstable: they do not replicate, and another sample or seed may give others.".into()),
        (
            is_joined && model.n_groups() == 1,
            format!("The components are slices of one population, not groups. {} shows them as segments.", self.word(Setting::Groups.to(n_components))),
        ),
        (
            !is_unstable && model.notes().iter().any(|note| note.kind() == NoteKind::Unstable),
            "The starts divided the rows differently, so the groups may be unstable from seed to seed.".into(),
        ),
        (
            search.reached_limit && is_joined,
            format!("The table has more detail than groups: {n_components} components is the limit, not a finding."),
        ),
        (search.reached_limit && !is_joined, format!("{} is the limit, so there may be more groups.", counted(n_components, "component"))),
        (
            n_dependent > 0,
            format!("Columns still go together inside components ({}), which can add groups; see the last line.", counted(n_dependent, "pair")),
        ),
    ];
        cautions.into_iter().filter_map(|(applies, words)| applies.then_some(words)).collect()
    }
}

fn headline(model: &Model) -> String {
    let (count, found) = (model.n_groups(), model.latent_trait());
    let n_stable = model.groups().filter(|group| group.is_stable() == Some(true)).count();
    let groups = match n_stable {
        _ if count == 1 || model.n_replicates() == 0 => counted(count, "group"),
        0 => counted(count, "unstable group"),
        _ if n_stable == count => counted(count, "stable group"),
        _ => format!("{count} groups ({n_stable} stable, {} unstable)", count - n_stable),
    };
    let how = model.is_refit().then_some("refitted").or(model.has_given_groups().then_some("as asked"));
    let mut parts = match found {
        Some(found) if found.continuum => {
            vec!["This is a continuum, not groups: 1 component and a trait".to_owned()]
        }
        _ => {
            let made_of = (count < model.n_components())
                .then(|| format!("made of {} components", model.n_components()));
            let parts =
                [Some(groups), how.map(str::to_owned), made_of, found.map(|_| "with a trait".to_owned())];
            parts.into_iter().flatten().collect()
        }
    };
    let n_outliers = model.n_outliers().round() as usize;
    parts.extend((n_outliers > 0).then(|| format!("and {}", counted(n_outliers, "outlier"))));
    parts.join(", ")
}
