//! Fills the templates, and says how they write numbers and names.

use std::collections::HashMap;

use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde_json::Value;

use super::table::typeset;
use crate::{
    Error, Model, Result,
    data::{both_ends, short_names},
    sheet::{self, Notation, percent},
};

const LONGEST_NAME: usize = 48;
/// In a chart's label, a level takes about this many characters from its column's name.
const LEVEL_ROOM: usize = 8;
/// The characters that a name gets on the charts, with a level or without, and elsewhere.
const ROOMS: [usize; 4] = [16, 24, 32, LONGEST_NAME];

/// The `.html` or `.xml` in a name is what turns escaping on.
const TEMPLATES: &[(&str, &str)] = &[
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("groups.html", include_str!("templates/groups.html")),
    ("curves.html", include_str!("templates/curves.html")),
    ("samples.html", include_str!("templates/samples.html")),
    ("trait.html", include_str!("templates/trait.html")),
    ("tree.html", include_str!("templates/tree.html")),
    ("count.html", include_str!("templates/count.html")),
    ("trust.html", include_str!("templates/trust.html")),
    ("record.html", include_str!("templates/record.html")),
    ("covariates.html", include_str!("templates/covariates.html")),
    ("adjusted.html", include_str!("templates/adjusted.html")),
    ("figure.xml", include_str!("templates/figure.xml")),
    ("methods.txt", include_str!("templates/methods.txt")),
    ("style.css", include_str!("templates/style.css")),
];

pub(super) fn render(template: &str, model: &Model, context: &Value) -> Result<String> {
    let fill = || {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_global("group_names", minijinja::Value::from(Serde(&context["group_names"])));
        let first = model.number(0);
        environment.add_filter("number", move |index: usize| first + index);
        let names = ShortNames::new(context.get("name_sets").unwrap_or(&context["profile"]["name_sets"]));
        environment.add_filter("name", move |name: &str, room: Option<usize>| {
            names.get(name, room.unwrap_or(LONGEST_NAME))
        });
        environment.add_filter("percent", |share: Option<f64>| or_dash(share.map(percent)));
        environment.add_filter("fixed", |number: Option<f64>, decimals: Option<usize>| {
            or_dash(number.map(|number| grouped(number, decimals.unwrap_or(0))))
        });
        environment.add_filter("figure", |number: Option<f64>, spread: Option<f64>| {
            or_dash(number.map(|number| figure(number, spread.unwrap_or(number))))
        });
        TEMPLATES.iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
        environment.get_template(template)?.render(Serde(context))
    };
    // An included template's error is the source of its page's.
    let page = fill().map_err(|error| {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Error::Template(Vec::from_iter(causes.map(ToString::to_string)).join(": "))
    })?;
    Ok(page.replace(is_invisible, "\u{fffd}"))
}

/// Controls, what XML forbids, and the marks that would reverse the text after a user's name.
pub(super) fn is_invisible(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "–".to_owned())
}

/// The short forms of a table's names and levels, for each room that the templates give them.
struct ShortNames(HashMap<usize, HashMap<String, String>>);

impl ShortNames {
    /// Takes lists of texts that must be told from each other.
    fn new(sets: &Value) -> Self {
        let sets = sets.as_array().into_iter().flatten().filter_map(Value::as_array);
        let sets: Vec<Vec<&str>> = sets.map(|set| set.iter().filter_map(Value::as_str).collect()).collect();
        let within = |room| {
            let short = sets.iter().flat_map(|set| short_names(set, room));
            (room, short.map(|(text, short)| (text.to_owned(), short)).collect())
        };
        Self(ROOMS.map(within).into())
    }

    fn get(&self, name: &str, room: usize) -> String {
        let known = |name: &str, room| self.0.get(&room)?.get(name);
        let with_level = |(at, _)| {
            let (column, level) = name.split_at(at);
            let column = known(column, room.saturating_sub(LEVEL_ROOM))?;
            Some(format!("{column}{}", both_ends(level, 2 * LEVEL_ROOM)))
        };
        let mut joints = name.match_indices(" = ").filter(|_| name.chars().count() > room);
        let short = known(name, room).cloned().or_else(|| joints.find_map(with_level));
        short.unwrap_or_else(|| both_ends(name, room))
    }
}

/// What [`ShortNames`] is made from: the levels of each column, and then all the names.
pub(super) fn name_sets<'a>(model: &'a Model, names: impl Iterator<Item = &'a str>) -> Value {
    let levels = model.columns().iter().map(|column| column.levels().iter().map(String::as_str).collect());
    let sets = levels.chain([names.collect::<Vec<_>>()]);
    sets.filter(|set| set.iter().any(|text| text.len() > ROOMS[0])).collect()
}

fn grouped(number: f64, decimals: usize) -> String {
    typeset(&Notation::Fixed(decimals).number(number))
}

/// Writes a number with the decimals that show a tenth of `spread`.
pub(super) fn figure(number: f64, spread: f64) -> String {
    typeset(&sheet::figure(number, spread))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_for_reading() {
        assert_eq!(
            [grouped(-1_234_567.25, 1), grouped(999.6, 0), grouped(-0.01, 1)],
            ["−1,234,567.2", "1,000", "0.0"]
        );
        assert_eq!(
            [figure(13.004, 0.81), figure(746.9, 315.0), figure(2e-12, 1e-12)],
            ["13.00", "747", "2.000e-12"]
        );
        assert_eq!(typeset("-1234.56789-12000"), "−1,234.56789–12,000");
        assert_eq!([percent(0.004), percent(0.0), percent(0.987)], ["0.4%", "0%", "99%"]);
    }
}
