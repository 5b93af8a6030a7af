//! Pieces of notes and error messages.

const LONGEST_QUOTE: usize = 60;
const LONGEST_LIST: usize = 8;

/// A name or a cell in backticks, shortened and on one line.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::from("`");
    for character in text.chars().take(LONGEST_QUOTE) {
        if character.is_control() { quoted.extend(character.escape_debug()) } else { quoted.push(character) }
    }
    quoted + if text.chars().nth(LONGEST_QUOTE).is_some() { "…`" } else { "`" }
}

/// The first few names, quoted, and how many more there are.
pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<String> = names.iter().take(LONGEST_LIST).map(|name| quote(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 row`, `2 rows`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A number with the decimals that show a hundredth of `spread`, and no zeros at its end.
pub(crate) fn rounded(number: f64, spread: f64) -> String {
    let text = format!("{number:.*}", (2.0 - spread.log10().floor()).max(0.0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}
