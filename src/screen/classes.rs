//! The tables of groups and of components, with what sets each apart at the end of its line.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Screen, words::counted};
use crate::{
    By, Class, Mark, Model,
    sheet::{
        self,
        Notation::{Percent, WholePercent},
        figure,
    },
};

/// The groups that get a line.
const MOST_GROUPS: usize = 40;
/// More components than the first are not listed in full, and only the second are shown.
const MOST_COMPONENTS: usize = 24;
const LARGEST_COMPONENTS: usize = 5;
/// The lines that the groups' marks may take together, and that one group's may.
const MARK_LINES: usize = 24;
const MOST_LINES_EACH: usize = 2;
/// A mark weaker than this share of a class's strongest is left out.
const FAINT_MARK: f64 = 0.15;
/// With this many marks shown, a class starts no further line.
const ENOUGH_MARKS: usize = 4;

impl Screen {
    /// A line or two for each group, and what their figures mean.
    pub fn write_groups(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let (count, groups) = (model.n_groups(), Vec::from_iter(model.groups().take(MOST_GROUPS)));
        let sheet = sheet::classes_on_screen(model, By::Group, &groups);
        self.write_with_marks(out, model, &sheet, &groups, (MARK_LINES / count).clamp(1, MOST_LINES_EACH))?;
        if count > MOST_GROUPS {
            let rest = Percent.number(model.groups().skip(MOST_GROUPS).map(|group| group.weight()).sum());
            let more = counted(count - MOST_GROUPS, "more group");
            writeln!(out, "  And {more}, with {rest} of the rows; {} has them all.", self.all())?;
        }
        if sheet.field("gain").is_some() {
            let gain = "how much better a left-out row is predicted than by the undivided table, in nats";
            writeln!(out, "  gain: {gain}. ones: a row's mean.")?;
        }
        if sheet.field("stability").is_some() {
            let (halves, scale) =
                (counted(model.n_replicates(), "refit"), "from 0 (chance) to 1; 0.80 is stable");
            writeln!(
                out,
                "  stability: how well {halves} to half of the rows find the group again, {scale}."
            )?;
        }
        if count == model.n_components() {
            self.write_losses_legend(out, model)?;
        }
        if !model.error_method().has_errors() {
            writeln!(out, "  There are no confidence intervals: {}.", model.error_method())?;
        }
        Ok(())
    }

    /// A line for each component, group by group. Each is marked as it would be if it were a group.
    pub(super) fn write_components(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        let is_cut_short = model.n_components() > MOST_COMPONENTS;
        let most = if is_cut_short { LARGEST_COMPONENTS } else { MOST_COMPONENTS };
        let mut components = Vec::from_iter(model.components().take(most));
        components.sort_by_key(|component| component.group().index());
        self.write_with_marks(
            out,
            model,
            &sheet::classes_on_screen(model, By::Component, &components),
            &components,
            1,
        )?;
        if is_cut_short {
            writeln!(out, "  These are the largest {LARGEST_COMPONENTS}; {} has them all.", self.all())?;
        }
        self.write_losses_legend(out, model)
    }

    fn write_losses_legend(&self, out: &mut impl Write, model: &Model) -> io::Result<()> {
        if let Some((loocv, undivided)) = model.loocv().zip(model.single_component_loocv()) {
            let meaning = "the surprise of a left-out row, in nats; lower is more alike";
            writeln!(out, "  LOOCV: {meaning}. Mean {loocv:.2}, undivided {undivided:.2}.")?;
        }
        if let Some(prior) = model.prior_fit().and_then(|fit| fit.prior()) {
            writeln!(
                out,
                "  The fitted prior behind those losses is Beta({:.3}, {:.3}).",
                prior.a(),
                prior.b()
            )?;
        }
        Ok(())
    }

    /// Each of `classes` gets up to `n_lines` lines for its marks.
    fn write_with_marks(
        &self,
        out: &mut impl Write,
        model: &Model,
        sheet: &sheet::Sheet,
        classes: &[Class<'_>],
        n_lines: usize,
    ) -> io::Result<()> {
        // A single line has room for the marks or for their intervals.
        let has_intervals = n_lines > 1 && model.error_method().has_errors();
        let interval = if has_intervals { " with 95% interval," } else { "" };
        let heading = match (classes.len(), model.is_baskets()) {
            _ if model.times().is_some() => "degree and curve".to_owned(),
            (1, _) => String::new(),
            (_, true) if model.has_shrunk_rates() => "what it has (fitted rate)".to_owned(),
            (_, true) => format!("what sets it apart (share here,{interval} and lift over all rows)"),
            (_, false) => format!("what sets it apart (here{interval} vs elsewhere)"),
        };
        self.write_with_remarks(out, sheet, &heading, |row, room| {
            if let Some(curve) = classes[row].curve() {
                return textwrap::wrap(&format!("{}: {}", curve.degree, curve.shape), room.max(30))
                    .into_iter()
                    .map(Into::into)
                    .collect();
            }
            let marks = classes[row].marks_as_group();
            let telling = marks.iter().take_while(|mark| mark.strength >= FAINT_MARK * marks[0].strength);
            fill(telling.map(|mark| self.mark_in_words(model, mark, has_intervals)), room, n_lines)
        })
    }

    fn mark_in_words(&self, model: &Model, mark: &Mark<'_>, has_intervals: bool) -> String {
        let Mark { column, value, elsewhere, .. } = *mark;
        let interval = mark.confidence_interval.filter(|_| has_intervals);
        let Some(level) = mark.level else {
            let reach = interval.map(|(low, high)| (high - low) / 2.0);
            let gap = reach.map_or(value - elsewhere, |reach| (value - elsewhere).abs().min(10.0 * reach));
            let reach = reach.map(|reach| format!(" ±{}", figure(reach, gap))).unwrap_or_default();
            let [value, elsewhere] = [value, elsewhere].map(|number| figure(number, gap));
            return format!("{} {value}{reach} vs {elsewhere}", self.name(column.name()));
        };
        let interval = interval.map(|ends| format!(" {}", WholePercent.interval(ends))).unwrap_or_default();
        let here = format!("{} {}{interval}", self.level(column, level), WholePercent.number(value));
        match mark.lift.filter(|_| model.is_baskets()) {
            // A name says more than a figure of a word or a gene, and a group has many.
            Some(_) if model.has_shrunk_rates() => here,
            Some(lift) => format!("{here} ×{lift:.1}"),
            None => format!("{here} vs {}", WholePercent.number(elsewhere)),
        }
    }
}

/// Joins as many of the first items as fit into lines.
fn fill(items: impl Iterator<Item = String>, room: usize, n_lines: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (n_shown, item) in items.enumerate() {
        let is_full = lines.len() == n_lines || n_shown >= ENOUGH_MARKS;
        match lines.last_mut().filter(|line| line.width() + item.width() + 2 <= room) {
            Some(line) => *line += &format!(", {item}"),
            None if is_full => break,
            None => lines.push(item),
        }
    }
    lines
}
