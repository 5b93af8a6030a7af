//! Numbers, names and tables for the terminal.

use std::{collections::HashMap, sync::OnceLock};

use fabmix::{Column, ColumnType, Model, short_names};

use crate::text::printable;

/// The characters that a line aims to stay within.
pub const WIDTH: usize = 110;
const LONGEST_NAME: usize = 40;
/// Levels that go without saying: `milk 98%` needs no `=True`.
const SELF_EVIDENT: [&str; 5] = ["1", "true", "t", "yes", "y"];

/// A run shows one table, whose long names and levels have the same short forms in all that it prints.
static SHORT_NAMES: OnceLock<HashMap<String, String>> = OnceLock::new();

/// Finds the short forms for a run, from all the names in its table and the columns that have levels.
pub fn shorten_names<'a>(names: impl Iterator<Item = &'a str>, columns: impl Iterator<Item = &'a Column>) {
    let levels = columns.map(|column| column.levels().iter().map(String::as_str).collect());
    let sets = levels.chain([names.collect::<Vec<_>>()]);
    let short = sets.flat_map(|texts| short_names(&texts, LONGEST_NAME));
    SHORT_NAMES.get_or_init(|| short.map(|(text, short)| (text.to_owned(), short)).collect());
}

/// A user's name or level, safe to print and not too long.
pub fn name(text: &str) -> String {
    match (SHORT_NAMES.get().and_then(|names| names.get(text)), text.char_indices().nth(LONGEST_NAME)) {
        (Some(short), _) => printable(short).into_owned(),
        (None, Some((end, _))) => format!("{}…", printable(&text[..end])),
        (None, None) => printable(text).into_owned(),
    }
}

/// What heads each group's column: its name, or `group 2`.
pub fn group_titles(model: &Model) -> Vec<String> {
    let title = |group: &String| if model.has_names() { name(group) } else { format!("group {group}") };
    model.group_names().iter().map(title).collect()
}

/// A column's name with one of its levels.
pub fn level(column: &Column, level: &str) -> String {
    let is_yes = SELF_EVIDENT.iter().any(|yes| level.eq_ignore_ascii_case(yes));
    if is_yes && column.column_type() == ColumnType::Binary {
        name(column.name())
    } else {
        format!("{}={}", name(column.name()), name(level))
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn percent(share: f64) -> String {
    format!("{:.*}%", if share < 0.001 { 3 } else { 1 }, 100.0 * share)
}

/// The ends of an interval of shares, in whole percents.
pub fn percents((low, high): (f64, f64)) -> String {
    format!("({:.0}-{:.0})", 100.0 * low, 100.0 * high)
}

pub fn p_value(p_value: Option<f64>) -> String {
    match p_value {
        None => "-".to_owned(),
        Some(..0.001) => "<0.001".to_owned(),
        Some(p_value) => format!("{p_value:.3}"),
    }
}

/// A number with enough digits to show a difference of size `gap`.
pub fn figure(value: f64, gap: f64) -> String {
    let decimals = (1.0 - gap.abs().max(1e-12 * value.abs()).log10().floor()).max(0.0);
    if decimals > 9.0 || value.abs() >= 1e15 {
        format!("{value:.3e}")
    } else {
        let rounds_to_zero = value.abs() < 0.5 * 0.1f64.powf(decimals);
        format!("{:.*}", decimals as usize, if rounds_to_zero { 0.0 } else { value })
    }
}

/// As many items as fit, and how many more there are.
pub fn shortlist(items: Vec<String>, room: usize) -> String {
    let ends =
        items.iter().scan(0, |end, item| Some(*end + item.chars().count() + 2).inspect(|next| *end = *next));
    if ends.clone().last().unwrap_or(0) <= room {
        return items.join(", ");
    }
    let shown = ends.take_while(|&end| end + " and 1000 more".len() <= room).count().max(1);
    let rest = if shown < items.len() { format!(" and {} more", items.len() - shown) } else { String::new() };
    items[..shown].join(", ") + &rest
}

/// Joins columns of cells into lines, each column aligned to the right.
pub fn align(columns: &[Vec<String>]) -> Vec<String> {
    let mut lines = vec![String::new(); columns.first().map_or(0, Vec::len)];
    for cells in columns {
        let width = 2 + cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        lines.iter_mut().zip(cells).for_each(|(line, cell)| *line += &format!("{cell:>width$}"));
    }
    lines
}

/// As [`align`], in as many blocks as the width needs. Each begins with the `labels`.
pub fn in_blocks(labels: &[Vec<String>], columns: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let mut blocks = vec![labels.to_vec()];
    for column in columns {
        let last = blocks.len() - 1;
        blocks[last].push(column);
        if blocks[last].len() > labels.len() + 1 && align(&blocks[last])[0].chars().count() > WIDTH {
            let overflow = blocks[last].pop();
            blocks.push(labels.iter().cloned().chain(overflow).collect());
        }
    }
    blocks.iter().flat_map(|block| align(block)).collect()
}

/// Joins items into lines of at most `room` characters, or of one item.
pub fn fill(items: impl Iterator<Item = String>, separator: &str, room: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines
            .last_mut()
            .filter(|line| line.chars().count() + separator.len() + item.chars().count() <= room)
        {
            Some(line) => *line += &format!("{separator}{item}"),
            None => lines.push(item),
        }
    }
    lines
}

/// Breaks prose into lines.
pub fn wrap(text: &str) -> String {
    fill(text.split(' ').map(str::to_owned), " ", WIDTH).join("\n")
}
