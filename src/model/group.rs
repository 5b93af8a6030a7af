//! What a model says of its groups as a whole, and how to cut or name them.

use super::{Model, SearchRecord};
use crate::{
    Error, Kind, Result,
    data::{count, quote},
    limits,
    message::{Note, Setting},
};

/// Groups of this stability come out alike from any start, whatever components they are made of.
const SHARP: f64 = 0.95;
/// A note names up to this many groups, and counts more.
const MOST_NAMED: usize = 12;

impl Model {
    /// The number of groups.
    pub fn n_groups(&self) -> usize {
        self.cut.members.len()
    }

    /// What kind of answer the groups are. `None` where that was not judged: without replicates, after a refit, or in
    /// a model from a file of format 1 or 2.
    pub fn kind(&self) -> Option<Kind> {
        self.training.grouping.as_ref()?.finding?.kind_at(self.n_groups())
    }

    /// The fits to halves of the rows that the groups' stabilities rest on.
    pub fn n_replicates(&self) -> usize {
        self.training.grouping.as_ref().map_or(0, |grouping| grouping.n_replicates)
    }

    /// Whether the number of groups was asked for, as such or as that of the components.
    pub fn has_given_groups(&self) -> bool {
        self.search().fixed_count || self.training.grouping.as_ref().is_some_and(|grouping| grouping.is_asked)
    }

    /// The same components in `count` groups, from 1 to [`Self::n_components`]. Nothing is refitted, and each group
    /// of a coarser cut is made of whole groups of a finer one.
    ///
    /// ```
    /// use fabmix::{Frame, Learner, Roles, Table};
    ///
    /// let table = Table::new(&Frame::read("datasets/iris.csv")?, &Roles::new().truth("Species"))?;
    /// let coarse = Learner::new().components(3).fit(&table)?.with_groups(2)?;
    /// let sizes: Vec<_> = coarse.groups().map(|group| group.n_assigned()).collect();
    /// assert_eq!(sizes, [Some(100.0), Some(50.0)]);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn with_groups(&self, count: usize) -> Result<Self> {
        let most = self.n_components();
        if !(1..=most).contains(&count) {
            let fault =
                format!("the model's components make 1 to {most} groups, not {count}; fit again for more");
            return Err(Error::option(Setting::Groups, fault));
        }
        let mut training = self.training.clone();
        match &mut training.grouping {
            Some(grouping) => (grouping.n_groups, grouping.is_asked) = (count, true),
            None if count == most => {}
            None => {
                return Err(Error::option(
                    Setting::Groups,
                    "the model was saved without a tree of groups; fit it again",
                ));
            }
        }
        Ok(self.with_training(training))
    }

    /// The same model with a name for each group, in their order. Nothing is refitted, and the names are saved with it.
    /// A name is kept with each of its group's components, so it goes with them into any other cut and into a refit.
    ///
    /// ```
    /// use fabmix::{Frame, Learner, Table};
    ///
    /// let table = Table::new(&Frame::read("datasets/faithful.csv")?, &Default::default())?;
    /// let model = Learner::new().groups(2).fit(&table)?.with_names(["long", "short"])?;
    /// assert_eq!(model.group_names(), ["long", "short"]);
    /// assert_eq!(model.with_groups(1)?.group_names(), ["long + short"]);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn with_names(&self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(|name| name.into().trim().to_owned()).collect();
        if names.len() != self.n_groups() {
            let (given, groups) = (count(names.len(), "name"), count(self.n_groups(), "group"));
            let fault = format!("{given} for {groups}; give one for each, or set their number with ");
            return Err(Error::option(Setting::Names, message![fault, Setting::Groups]));
        }
        for (at, name) in names.iter().enumerate() {
            let twice = || names[..at].contains(name).then(|| format!("{} is given twice", quote(name)));
            if let Some(fault) = fault_in_name(name).or_else(twice) {
                return Err(Error::option(
                    Setting::Names,
                    format!("{fault}; give each group a name of its own"),
                ));
            }
        }
        let mut training = self.training.clone();
        training.names = self.cut.group_of.iter().map(|&group| names[group].clone()).collect();
        Ok(self.with_training(training))
    }

    /// The same model, whose groups and components are numbered from 1 in its names, notes, sheets, report and paper, as
    /// R's users count. Its file, its predictions and [`Class::index`](super::Class::index) stay as they were.
    #[doc(hidden)]
    pub fn numbered_from_one(mut self) -> Self {
        self.training.first_number = 1;
        self.gather_notes();
        self
    }

    /// The number that people are shown for the group or the component at this index.
    pub(crate) fn number(&self, index: usize) -> usize {
        self.training.first_number + index
    }

    /// Whether the groups have names other than their numbers.
    pub fn has_names(&self) -> bool {
        !self.training.names.is_empty()
    }

    /// Each group's [name](super::Class::name).
    pub fn group_names(&self) -> Vec<String> {
        self.groups().map(|group| group.name()).collect()
    }

    /// A note on the groups that do not replicate. It depends on the cut, so it is not saved with the other notes.
    pub(super) fn stability_note(&self) -> Option<Note> {
        let unstable = self.groups().filter(|group| group.is_stable() == Some(false));
        let names: Vec<String> = unstable.map(|group| group.title()).collect();
        let subject = match names.len() {
            0 => return self.seed_note(),
            1 => format!("group {} is unstable: it does", names[0]),
            count if count == self.n_groups() => "the groups are unstable: they do".to_owned(),
            count if count > MOST_NAMED => {
                format!("{count} of the {} groups are unstable: they do", self.n_groups())
            }
            _ => format!("groups {} are unstable: they do", names.join(", ")),
        };
        let advice = match self.n_groups() {
            2 => message!["so another sample may be divided otherwise"],
            _ => message!["so another sample or seed may give others; try fewer, with ", Setting::Groups],
        };
        Some(note!(Unstable, subject, " not replicate on halves of the rows, ", advice))
    }

    /// The replicates are held to this fit's groups, and a fit from another start might have joined others.
    fn seed_note(&self) -> Option<Note> {
        let SearchRecord { starts, starts_agreed, fixed_count, .. } = *self.search();
        let has_rough_edges = self.groups().any(|group| group.stability().is_some_and(|value| value < SHARP));
        (starts > 1 && starts_agreed == 1 && !fixed_count && has_rough_edges).then(|| {
            let fault = format!("no other of the {starts} starts divided the rows as the best did");
            note!(
                Unstable,
                fault,
                ", so the groups may be unstable from seed to seed; raise ",
                Setting::Restarts
            )
        })
    }
}

/// What is wrong with a name.
pub(crate) fn fault_in_name(name: &str) -> Option<String> {
    match name.chars().count() {
        0 => Some("a name is empty".to_owned()),
        length if length > limits::NAME => {
            Some(format!("{} has over {} characters", quote(name), limits::NAME))
        }
        _ => None,
    }
}
