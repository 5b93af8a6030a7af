//! Groups of components.
//!
//! On a real table FIC spends components on detail that another sample would cut differently. The fit is repeated
//! on halves of the rows, and the components that those [`Replicates`] confuse are joined. Joining on, by overlap,
//! makes a [`Tree`], and any cut of it is a set of groups. A fit that grew to many components is summed up by the
//! communities of a [`Graph`] instead, and its replicates only measure stability.

mod communities;
mod panel;
mod replicates;
mod tree;

use communities::Graph;
use panel::Panel;
pub(crate) use panel::{Ogive, WHOLE};
use replicates::Replicates;
pub(crate) use tree::Tree;
use tree::{Affinity, Grower};

use crate::{
    Error, Result,
    fit::{Fitted, Problem},
    math::Precision,
    message::Setting,
    mixture::Mixture,
    pass::Pass,
};

/// A group replicates if its stability is at least this. Hennig (2007) takes 0.75 for one cluster matched with
/// another, and a match with several is easier.
pub(crate) const STABLE: f64 = 0.8;
/// Under this, less than half of a group comes back, and Hennig calls it dissolved.
const DISSOLVED: f64 = 0.5;
/// Replicates confuse two groups if their likeness is above this: rows of the two then land together at least half
/// as often as rows of one do.
const CONFUSED: f64 = 0.5;
/// A group that does not replicate joins another only if their likeness is above this.
const RELATED: f64 = 0.1;

/// What a model knows about its groups, at every cut.
#[derive(Debug, Clone)]
pub(crate) struct Grouping {
    pub tree: Tree,
    pub n_groups: usize,
    /// Whether that number was asked for.
    pub is_asked: bool,
    pub n_replicates: usize,
    /// For one group, for two and so on, in the order of [`Tree::cut`].
    pub cuts: Vec<Vec<GroupRecord>>,
    /// By numeric column and component.
    pub ogives: Vec<Vec<Ogive>>,
    /// After a refit, the components' weights in the first fit, by which the groups of every cut are still numbered.
    pub precedence: Option<Vec<f64>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct GroupRecord {
    pub n_assigned: f64,
    pub stability: Option<f64>,
}

impl Grouping {
    /// `fitted` solves `problem`, and its components have their final numbers.
    pub fn find(problem: &Problem<'_>, fitted: &Fitted, n_replicates: usize) -> Result<Self> {
        Self::along(None, problem, fitted, n_replicates)
    }

    /// The same with a `tree` that stands already, if there is one.
    pub fn along(
        tree: Option<&Tree>,
        problem: &Problem<'_>,
        fitted: &Fitted,
        n_replicates: usize,
    ) -> Result<Self> {
        let (options, mixture) = (&problem.options, fitted.mixture());
        let panel = Panel::draw(problem, fitted, n_replicates > 0 || problem.grows())?;
        let replicates = match &panel {
            Some(panel) => Replicates::fit(problem, panel, n_replicates)?,
            None => None,
        };
        let (tree, n_groups) = match (tree, panel.as_ref().filter(|_| problem.grows())) {
            (Some(tree), _) => (tree.clone(), fitted.len()),
            (None, Some(panel)) => {
                let graph = Graph::new(problem, mixture, panel)?;
                grow(problem, fitted, &graph.nearness(), |grower| {
                    // A caller who wants no replicates wants each component as a group.
                    if n_replicates > 0 {
                        graph.join_communities(grower);
                    }
                })
            }
            (None, None) => {
                let overlap = Affinity::of_runners_up(&fitted.totals.overlap.runner_up);
                grow(problem, fitted, &overlap, |grower| {
                    replicates.iter().for_each(|replicates| join_confused(grower, replicates));
                })
            }
        };
        if options.groups.is_some_and(|asked| asked > n_groups) && n_groups < fitted.len() {
            let fault = format!("at most {n_groups} groups can each hold that share; lower it, or ");
            return Err(Error::degenerate(message![Setting::MinShare, ": ", fault, Setting::Groups]));
        }
        let records = |count: usize| {
            let stabilities = replicates.as_ref().map(|replicates| replicates.stabilities(&tree.cut(count)));
            let record = |at: usize| GroupRecord {
                n_assigned: 0.0,
                stability: stabilities
                    .as_ref()
                    .map(|all| all[at])
                    .or((count == 1 && n_replicates > 0).then_some(1.0)),
            };
            (0..count).map(record).collect()
        };
        let grouping = Self {
            cuts: (1..=fitted.len()).map(records).collect(),
            n_groups: options.groups.map_or(n_groups, |asked| asked.min(n_groups)),
            is_asked: options.groups.is_some(),
            n_replicates: replicates.as_ref().map_or(0, Replicates::len),
            ogives: panel.map_or(Vec::new(), |panel| panel.ogives()),
            precedence: None,
            tree,
        };
        grouping.counted(problem, mixture)
    }

    /// With the rows that each group gets under this mixture.
    pub fn counted(mut self, problem: &Problem<'_>, mixture: &Mixture) -> Result<Self> {
        let pass =
            Pass { joins: Some(self.tree.joins().into()), ..Pass::new(mixture, Precision::Double, false) };
        let assigned = problem.data.source().pass(&pass)?.assigned.totals();
        for (records, assigned) in self.cuts.iter_mut().zip(assigned.iter().rev()) {
            for (group, record) in self.tree.cut(records.len()).iter().zip(records) {
                record.n_assigned = group.iter().map(|&one| assigned[one]).sum::<f64>().max(0.0);
            }
        }
        Ok(self)
    }

    /// The same groups, for the components in a new `order`.
    pub fn renumbered(&self, order: &[usize]) -> Self {
        let tree = self.tree.renumbered(order);
        let records = |records: &Vec<GroupRecord>| {
            let before = self.tree.cut(records.len());
            let place = |group: &Vec<usize>| before.iter().position(|old| old.contains(&order[group[0]]));
            tree.cut(records.len()).iter().filter_map(place).map(|place| records[place]).collect()
        };
        let ogives = self.ogives.iter().map(|column| order.iter().map(|&old| column[old].clone()).collect());
        let precedence =
            self.precedence.as_ref().map(|weights| order.iter().map(|&old| weights[old]).collect());
        Self {
            cuts: self.cuts.iter().map(records).collect(),
            ogives: ogives.collect(),
            tree,
            precedence,
            ..*self
        }
    }
}

/// The tree, and the most groups that the options allow. `join_alike` makes the default groups, and `overlap` orders
/// the other joins.
fn grow(
    problem: &Problem<'_>,
    fitted: &Fitted,
    overlap: &Affinity,
    join_alike: impl FnOnce(&mut Grower),
) -> (Tree, usize) {
    let (options, weights) = (&problem.options, &fitted.mixture().weights);
    let mut grower = Grower::new(fitted.len());
    let asked = options.groups.or(options.components);
    let join_small = |grower: &mut Grower| {
        grower.join_while(overlap, |groups| {
            let share = |group: &Vec<usize>| group.iter().map(|&component| weights[component]).sum::<f64>();
            let is_small: Vec<bool> = groups.iter().map(|group| share(group) < options.min_share).collect();
            move |a, b, _| is_small[a] || is_small[b]
        });
        grower.len()
    };
    // A count that is asked for may lie anywhere in the tree, so small groups must be gone from its foot.
    let most = asked.map(|_| join_small(&mut grower));
    join_alike(&mut grower);
    let most = most.unwrap_or_else(|| join_small(&mut grower));
    grower.join_while(overlap, |_| |_, _, _| true);
    (grower.finish(), most)
}

/// If the replicates tell the components apart, each is a group, however uncertain its edges. Otherwise the table has
/// more detail than groups, and groups are joined until they replicate.
fn join_confused(grower: &mut Grower, replicates: &Replicates) {
    let (likeness, before, mut joined) = (replicates.likeness(), grower.len(), grower.clone());
    joined.join_while(&likeness, |groups| {
        let enough = match groups.len() {
            count if count == before => 0.0,
            // One group is stable by definition, so the last join needs a stronger reason.
            2 => DISSOLVED,
            _ => STABLE,
        };
        let stabilities = replicates.stabilities(groups);
        move |a, b, likeness| {
            likeness > CONFUSED || (likeness > RELATED && stabilities[a].min(stabilities[b]) < enough)
        }
    });
    // A lone pair is what two real classes look like when it takes all rows to tell them apart.
    if joined.len() + 1 < before {
        *grower = joined;
    }
}
