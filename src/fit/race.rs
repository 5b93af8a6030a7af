//! Candidates share one budget, and one score orders them.
//!
//! A candidate is a shape and a start, and finds its own count. In each round those far behind the leader drop out, as
//! does the worse half of the rest. The others make a lap of [moves](super::search) and may suggest other shapes. What
//! is left of the budget goes on further starts, and on moves that are expected to lose.

use std::{ops::Range, sync::Arc};

use rayon::prelude::*;

use super::{
    BestByCount, Count, Fitted, Meter, Optimiser, Problem, Stage, Trajectory,
    search::Search,
    start::{self, Origin},
};
use crate::{Result, mixture::Mixture};

/// Where a race gets its shapes from. `()` has none to offer.
pub(crate) trait Shapes<'a>: Sync {
    /// What a shape is made from.
    type Brief: Copy + Send + Sync;

    /// What to try next from the memberships of a candidate that is still in the race.
    fn suggest(&mut self, _parent: &Candidate<'a, Self::Brief>, _leads: bool) -> Vec<Self::Brief> {
        Vec::new()
    }

    /// The race's rows in the shapes that some briefs lead to within their fits, but for any that is `known` or repeated.
    fn realise(&self, _: &[(Self::Brief, &Fitted)], _known: &[&Mixture]) -> Result<Vec<(usize, Problem<'a>)>> {
        Ok(Vec::new())
    }
}

impl Shapes<'_> for () {
    type Brief = ();
}

/// A shape that is in a race.
#[derive(Clone)]
pub(crate) struct Entry<'a, Brief> {
    /// `None` for the race's own.
    pub problem: Option<Arc<Problem<'a>>>,
    pub brief: Brief,
}

pub(crate) struct Candidate<'a, Brief> {
    pub entry: Entry<'a, Brief>,
    pub fitted: Fitted,
    /// What it has passed on its way.
    pub seen: BestByCount,
    /// Its place in the order of entry.
    number: usize,
    /// That of its next lap. It is 0 again whenever a move helps.
    depth: usize,
    is_dropped: bool,
    /// Its count when it last suggested shapes, and whether it led then.
    suggested_at: Option<(usize, bool)>,
}

impl<Brief> Candidate<'_, Brief> {
    /// Whether the two have one shape.
    pub fn is_like(&self, other: &Self) -> bool {
        self.entry.problem.as_ref().map(Arc::as_ptr) == other.entry.problem.as_ref().map(Arc::as_ptr)
    }
}

enum Job<'a, 'f, Brief> {
    Enter(Entry<'a, Brief>, Origin<'f>),
    Lap(&'f Candidate<'a, Brief>),
}

/// What a race is run on.
#[derive(Clone, Copy)]
pub(crate) struct Race<'r> {
    pub problem: &'r Problem<'r>,
    /// Whether it runs on all rows, and not on those of the starts.
    pub is_final: bool,
    pub count: Option<usize>,
    /// Clear of other races' random streams.
    pub stream: usize,
}

/// The end of a race.
pub(crate) struct Standings<'a, Brief> {
    /// The best first.
    pub field: Vec<Candidate<'a, Brief>>,
    pub has_budget_left: bool,
}

impl<'r> Race<'r> {
    pub fn new(problem: &'r Problem<'r>) -> Self {
        Self { problem, is_final: false, count: problem.options.components, stream: 0 }
    }

    fn optimiser<'o, Brief>(&'o self, entry: &'o Entry<'_, Brief>, meter: &'o Meter) -> Optimiser<'o> {
        let problem = entry.problem.as_deref().unwrap_or(self.problem);
        let count = if self.count.is_some() { Count::Fixed } else { Count::Free };
        let optimiser = if self.is_final { problem.on_all_rows(count) } else { problem.on_sample(count) };
        Optimiser { meter: Some(meter), ..optimiser }
    }

    /// A race in the problem's own shape.
    pub fn alone(&self, origin: Origin<'_>, starts: Range<usize>) -> Result<Standings<'r, ()>> {
        self.run(&mut (), vec![(Entry { problem: None, brief: () }, origin)], starts)
    }

    /// `starts` are the indices of those that may be added in the leader's shape.
    pub fn run<'a, S: Shapes<'a>>(
        &self,
        shapes: &mut S,
        openings: Vec<(Entry<'a, S::Brief>, Origin<'_>)>,
        mut starts: Range<usize>,
    ) -> Result<Standings<'a, S::Brief>> {
        let (tuning, meter) = (&self.problem.options.tuning, &Meter::default());
        let jobs = openings.into_iter().map(|(entry, origin)| Job::Enter(entry, origin)).collect();
        let (mut field, mut n_jobs, mut has_moved) = (Vec::new(), 0, false);
        let mut results = self.work(jobs, &mut n_jobs, meter)?;
        for round in 0.. {
            self.record(&mut field, results);
            let Some(leader) = field.first() else { break };
            let optimiser = self.optimiser(&leader.entry, meter);
            let iterations = if self.is_final { tuning.final_budget } else { tuning.budget };
            let budget = tuning.least_budget.max(iterations * optimiser.cost(leader.fitted.len()));
            let (has_budget_left, reach) = (meter.spent() < budget, optimiser.reach());
            self.problem.monitor.reach(Stage::Searching, meter.spent() / budget);
            self.drop_stragglers(&mut field, reach, round);

            let briefs = if round < 2 || has_budget_left { suggestions(shapes, &mut field) } else { Vec::new() };
            let briefs: Vec<_> = briefs.into_iter().map(|(brief, rank)| (brief, &field[rank].fitted)).collect();
            let known: Vec<&Mixture> = field.iter().map(|one| one.fitted.mixture()).collect();
            let enter = |(at, problem): (usize, Problem<'a>)| {
                let (brief, parent) = briefs[at];
                Job::Enter(Entry { problem: Some(Arc::new(problem)), brief }, Origin::Memberships(parent))
            };
            let mut jobs: Vec<_> = shapes.realise(&briefs, &known)?.into_iter().map(enter).collect();
            // Moves wait until the shape is settled, and those that are expected to lose are for the leader alone.
            if jobs.is_empty() && (has_budget_left || !has_moved) {
                has_moved = true;
                let deepest = |rank: usize| if rank == 0 { tuning.depth } else { 0 };
                let due = field.iter().enumerate().filter(|(rank, one)| !one.is_dropped && one.depth <= deepest(*rank));
                jobs.extend(due.take(if has_budget_left { usize::MAX } else { 1 }).map(|(_, one)| Job::Lap(one)));
                if has_budget_left && self.n_agreeing(&field) < tuning.enough_starts {
                    jobs.extend(starts.next().map(|index| Job::Enter(field[0].entry.clone(), Origin::Start(index))));
                }
            }
            if jobs.is_empty() {
                self.problem.monitor.log(|| verdict(&field, has_budget_left));
                return Ok(Standings { field, has_budget_left });
            }
            results = self.work(jobs, &mut n_jobs, meter)?;
        }
        Ok(Standings { field, has_budget_left: false })
    }

    /// Does a round's jobs side by side. Each gives a new candidate, or an old one as it now stands.
    fn work<'a, Brief: Copy + Send + Sync>(
        &self,
        jobs: Vec<Job<'a, '_, Brief>>,
        n_jobs: &mut usize,
        meter: &Meter,
    ) -> Result<Vec<Candidate<'a, Brief>>> {
        let numbers = *n_jobs..*n_jobs + jobs.len();
        *n_jobs = numbers.end;
        let counts = self.count.map_or(1..=self.problem.options.most_components(), |count| count..=count);
        let work = |(job, number): (Job<'a, '_, Brief>, usize)| {
            let (entry, origin) = match &job {
                Job::Enter(entry, origin) => (entry.clone(), *origin),
                Job::Lap(old) => (old.entry.clone(), Origin::Fit(&old.fitted.trajectory)),
            };
            let (problem, optimiser) = (entry.problem.as_deref().unwrap_or(self.problem), self.optimiser(&entry, meter));
            let mut search = Search::new(problem, optimiser, counts.clone(), self.stream + (number << u16::BITS));
            let Job::Lap(old) = job else {
                let fitted = start::enter(problem, &mut search, origin)?.filter(|one| counts.contains(&one.len()));
                let seen = search.seen;
                let candidate = |fitted| Candidate { entry, fitted, seen, number, depth: 0, is_dropped: false, suggested_at: None };
                return Ok(fitted.map(candidate));
            };
            search.seen = old.seen.clone();
            let (fitted, depth) = match search.lap(&old.fitted, old.depth)? {
                Some(better) => (better, 0),
                None => (old.fitted.clone(), old.depth + 1),
            };
            let seen = search.seen;
            Ok(Some(Candidate { entry, fitted, seen, depth, ..*old }))
        };
        jobs.into_par_iter().zip(numbers).filter_map(|job| work(job).transpose()).collect()
    }

    /// Puts a round's results in their places.
    fn record<'a, Brief>(&self, field: &mut Vec<Candidate<'a, Brief>>, results: Vec<Candidate<'a, Brief>>) {
        for result in results {
            let old = field.iter().position(|old| old.number == result.number).map(|at| field.remove(at));
            if result.depth == 0 {
                let verb = if old.is_some() { "moves to" } else { "enters with" };
                self.problem.monitor.log(|| format!("candidate {} {verb} {}", result.number, result.fitted));
            }
            field.push(result);
        }
        field.sort_by(|a, b| a.fitted.rank(&b.fitted).then(a.number.cmp(&b.number)));
    }

    /// Drops those out of `reach`, those that have met a better candidate at its optimum, and the worse half of the rest.
    fn drop_stragglers<Brief>(&self, field: &mut [Candidate<'_, Brief>], reach: f64, round: usize) {
        let tuning = &self.problem.options.tuning;
        let is_running = |one: &Candidate<'_, Brief>| !one.is_dropped && one.depth <= tuning.depth;
        let mut room = field.iter().filter(|one| is_running(one)).count().div_ceil(2).max(2);
        for rank in 0..field.len() {
            let (one, ahead) = (&field[rank], &field[..rank]);
            let has_met = |other: &Candidate<'_, Brief>| {
                other.is_like(one) && other.fitted.len() == one.fitted.len() && one.fitted.beats(&other.fitted, -super::CLOSE)
            };
            let is_hopeless = !one.fitted.beats(&field[0].fitted, -reach) || ahead.iter().any(has_met);
            if rank > 0 && is_running(one) && (is_hopeless || room == 0) {
                let gap = field[0].fitted.score - one.fitted.score;
                self.problem.monitor.log(|| format!("candidate {} drops out in round {}, {gap:.1} behind", one.number, round + 1));
                field[rank].is_dropped = true;
            }
            room = room.saturating_sub(is_running(&field[rank]).into());
        }
    }

    fn n_agreeing<Brief>(&self, field: &[Candidate<'_, Brief>]) -> usize {
        let leader = &field[0];
        let rows = &leader.entry.problem.as_deref().unwrap_or(self.problem).data.sample;
        field.iter().filter(|one| one.is_like(leader) && start::agree(&one.fitted, &leader.fitted, rows)).count()
    }
}

/// What the candidates still in the race suggest, if they have changed since they were asked. Each comes with their rank.
fn suggestions<'a, S: Shapes<'a>>(shapes: &mut S, field: &mut [Candidate<'a, S::Brief>]) -> Vec<(S::Brief, usize)> {
    let mut briefs = Vec::new();
    for (rank, candidate) in field.iter_mut().enumerate().filter(|(rank, one)| *rank == 0 || !one.is_dropped) {
        let state = Some((candidate.fitted.len(), rank == 0));
        if std::mem::replace(&mut candidate.suggested_at, state) != state {
            briefs.extend(shapes.suggest(candidate, rank == 0).into_iter().map(|brief| (brief, rank)));
        }
    }
    briefs
}

/// Why the winner won.
fn verdict<Brief>(field: &[Candidate<'_, Brief>], has_budget_left: bool) -> String {
    let (winner, end) = (&field[0], if has_budget_left { "nothing is left to try" } else { "the budget is spent" });
    let lead = |next: &Candidate<'_, Brief>| {
        format!(", {:.1} ahead of candidate {}", winner.fitted.score - next.fitted.score, next.number)
    };
    let lead = field.iter().find(|one| !one.is_like(winner) || one.fitted.len() != winner.fitted.len()).map(lead);
    format!("{end}: candidate {} wins{}", winner.number, lead.unwrap_or_default())
}

/// What the follow-up of a race needs of the candidates in one shape.
pub(crate) struct Heat {
    /// Each one's end, the best first.
    pub ends: Vec<Fitted>,
    pub seen: BestByCount,
    pub has_budget_left: bool,
}

impl<Brief> Standings<'_, Brief> {
    /// Of the shape that the candidate at this rank has.
    pub fn heat(&self, rank: usize) -> Option<Heat> {
        let first = self.field.get(rank)?;
        let (alike, mut seen) = (self.field.iter().filter(|one| one.is_like(first)), BestByCount::default());
        alike.clone().flat_map(|one| one.seen.0.values()).for_each(|fitted| seen.offer(fitted));
        Some(Heat { ends: alike.map(|one| one.fitted.clone()).collect(), seen, has_budget_left: self.has_budget_left })
    }
}

impl Race<'_> {
    /// Makes moves from a fit until none helps or the budget is spent.
    pub(super) fn improve(&self, start: &Trajectory) -> Result<Option<Heat>> {
        Ok(self.alone(Origin::Fit(start), 0..0)?.heat(0))
    }
}
