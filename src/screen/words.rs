//! Names, lists and prose for the terminal.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use super::{LONGEST_NAME, Screen};
use crate::{
    Column, Model,
    sheet::{Notation::WholePercent, figure, is_implied},
};

impl Screen {
    /// A user's name or level, safe to print and not too long.
    pub(super) fn name(&self, text: &str) -> String {
        match (self.short_names.get(text), text.char_indices().nth(LONGEST_NAME)) {
            (Some(short), _) => printable(short).into_owned(),
            (None, Some((end, _))) => format!("{}…", printable(&text[..end])),
            (None, None) => printable(text).into_owned(),
        }
    }

    /// What heads each group's column: its name, or `group 2`.
    pub(super) fn group_titles(&self, model: &Model) -> Vec<String> {
        let title =
            |group: &String| if model.has_names() { self.name(group) } else { format!("group {group}") };
        model.group_names().iter().map(title).collect()
    }

    /// A column's name with one of its levels.
    pub(super) fn level(&self, column: &Column, level: &str) -> String {
        if is_implied(column, level) {
            self.name(column.name())
        } else {
            format!("{}={}", self.name(column.name()), self.name(level))
        }
    }

    /// A title, and as many items as fit after it on an indented line.
    pub(super) fn listed(&self, title: &str, items: impl IntoIterator<Item = String>) -> String {
        format!(
            "{title}: {}",
            shortlist(items.into_iter().collect(), self.width.saturating_sub(title.width() + 4))
        )
    }

    /// Breaks prose into lines, only between words.
    pub(super) fn wrap(&self, text: &str) -> String {
        let splitter = textwrap::WordSplitter::NoHyphenation;
        textwrap::fill(text, textwrap::Options::new(self.width).word_splitter(splitter).break_words(false))
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How a share or a mean moves.
pub(super) fn movement(from: f64, to: f64, is_share: bool) -> String {
    let write = |number| if is_share { WholePercent.number(number) } else { figure(number, to - from) };
    format!("{} to {}", write(from), write(to))
}

/// Lists as many items as fit, and says how many more there are.
pub(super) fn shortlist(items: Vec<String>, room: usize) -> String {
    let ends = items.iter().scan(0, |end, item| Some(*end + item.width() + 2).inspect(|next| *end = *next));
    if ends.clone().last().unwrap_or(0) <= room {
        return items.join(", ");
    }
    let shown = ends.take_while(|&end| end + " and 1000 more".len() <= room).count().max(1);
    let rest = if shown < items.len() { format!(" and {} more", items.len() - shown) } else { String::new() };
    items[..shown].join(", ") + &rest
}

/// Text for a terminal, with control characters and changes of writing direction spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown.into()
}

fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(printable("\x1b[31mred\n\u{202e}\u{9b}"), r"\u{1b}[31mred\n\u{202e}\u{9b}");
        assert_eq!(printable("Zürich 泵"), "Zürich 泵");
    }
}
