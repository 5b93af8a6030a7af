//! Shortens long names to the parts that tell them apart.

use foldhash::{HashMap, HashSet};

/// What survey tools put between a question and its item, the surest first. The bracket must close the name.
const JOINTS: [&str; 6] = ["[", " - ", " – ", "/", ": ", "? "];
/// A difference shows if this many characters of it are kept.
const TELLING: usize = 8;

/// A short form for each name that needs one to fit in about `room` characters. No two are alike. The items of one
/// question all lose it if any must. Shared with the command line, and not part of the library's interface.
#[doc(hidden)]
pub fn short_names<'a>(names: &[&'a str], room: usize) -> std::collections::HashMap<&'a str, String> {
    if names.iter().all(|name| width(name) <= room) {
        return Default::default();
    }
    let mut seen = HashSet::default();
    let names: Vec<&str> = names.iter().copied().filter(|name| seen.insert(*name)).collect();
    let mut shown = tell_apart(&items(&names, room), room);
    // Several questions may have the same items.
    for alike in repeats(&shown) {
        let item = clip(&shown[alike[0]], room / 2);
        let question = |&at: &usize| {
            let stem = names[at].trim_end_matches(']').strip_suffix(shown[at].as_str());
            stem.map_or(names[at], |stem| stem.trim_end_matches(['[', ' ', '-', '–', '/', ':']))
        };
        let questions: Vec<&str> = alike.iter().map(question).collect();
        let questions = tell_apart(&questions, room.saturating_sub(width(&item) + 1));
        for (at, question) in alike.into_iter().zip(questions) {
            shown[at] =
                if width(names[at]) <= room { names[at].into() } else { format!("{question} {item}") };
        }
    }
    for (number, at) in repeats(&shown).into_iter().flat_map(|alike| (1..).zip(alike)) {
        shown[at] += &format!(" ({number})");
    }
    names.into_iter().zip(shown).filter(|(name, short)| name != short).collect()
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn clip(text: &str, room: usize) -> String {
    if width(text) <= room {
        return text.into();
    }
    text.chars().take(room.saturating_sub(1)).chain(['…']).collect()
}

/// Each name without a question that it shares with others, one of which is too long.
fn items<'a>(names: &[&'a str], room: usize) -> Vec<&'a str> {
    let mut questions = HashMap::<&str, (usize, bool)>::default();
    for name in names {
        for (question, _) in splits(name) {
            let (n_items, is_long) = questions.entry(question).or_default();
            (*n_items, *is_long) = (*n_items + 1, *is_long || width(name) > room);
        }
    }
    let item = |&name: &&'a str| {
        splits(name)
            .find(|(question, _)| matches!(questions[question], (2.., true)))
            .map_or(name, |split| split.1)
    };
    names.iter().map(item).collect()
}

/// The ways in which a name could be a question and an item that has words of its own.
fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let joints = JOINTS.iter().flat_map(move |&joint| name.rmatch_indices(joint).take(3));
    joints.filter_map(move |(at, joint)| {
        let (question, item) = name.split_at(at + joint.len());
        let item = if joint == "[" { item.strip_suffix(']')? } else { item };
        // LimeSurvey starts each name with a code of its own, such as `Q1[SQ001]. `.
        let question = question.split_once("]. ").map_or(question, |(_, words)| words);
        item.contains(char::is_alphabetic).then_some((question, item.trim()))
    })
}

/// Clips texts. One whose start would not show how it differs from another begins at the word that does.
fn tell_apart(texts: &[&str], room: usize) -> Vec<String> {
    let mut sorted = texts.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let tell = |text: &&str| {
        let place = sorted.partition_point(|other| other < text);
        let shared = |other: &&str| {
            text.chars()
                .zip(other.chars())
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a.len_utf8())
                .sum::<usize>()
        };
        let neighbours = sorted[..place].last().into_iter().chain(sorted.get(place + 1));
        let same = &text[..neighbours.map(shared).max().unwrap_or(0)];
        if width(text) <= room || width(same) + TELLING <= room {
            return clip(text, room);
        }
        // A text that the other only continues keeps its last word.
        let near = same.char_indices().rev().take(room / 2);
        let start =
            near.clone().find(|(_, letter)| !letter.is_alphanumeric()).or(near.take(TELLING / 2).last());
        let rest = &text[start.map_or(0, |(at, _)| at)..];
        clip(&format!("…{}", rest.trim_start()), room)
    };
    texts.iter().map(tell).collect()
}

/// The positions of each text that occurs more than once.
fn repeats(texts: &[String]) -> Vec<Vec<usize>> {
    let mut places = HashMap::<&str, Vec<usize>>::default();
    texts.iter().enumerate().for_each(|(at, text)| places.entry(text).or_default().push(at));
    places.into_values().filter(|alike| alike.len() > 1).collect()
}

/// Shortens a text that has no others beside it. It keeps both ends, since a question's item comes last.
pub(crate) fn both_ends(text: &str, room: usize) -> String {
    match width(text) {
        width if width <= room => text.into(),
        width => clip(text, room - room / 4).chars().chain(text.chars().skip(width - room / 4)).collect(),
    }
}
