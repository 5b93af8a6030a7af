//! Makes text from a user's file safe to save.

use std::borrow::Cow;

/// A CSV cell that a spreadsheet will not run: what could be a formula gets an apostrophe in front,
/// which fabmix drops again on reading. Numbers are left alone.
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let start = text.trim_start();
    let is_number = || start.trim_end_matches('%').replace(',', ".").parse().is_ok_and(f64::is_finite);
    if start.starts_with(['=', '+', '-', '@']) && !is_number() {
        format!("'{start}").into()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_words_are_left_alone() {
        for text in ["-1.5", "+3", "-1e-5", "-2,5", "-5%", "yes", "a=b", ""] {
            assert_eq!(spreadsheet_safe(text), text);
        }
    }

    #[test]
    fn formulas_are_disarmed_and_read_back() {
        for text in ["=1+1", "-1+1", "@SUM(A1)", "+cmd", "-inf", "-"] {
            assert_eq!(spreadsheet_safe(text), format!("'{text}"));
            let file = format!("a\n{}\n", spreadsheet_safe(text));
            let frame = fabmix::Reader::new().read_from(file.as_bytes()).unwrap();
            assert_eq!(frame.column("a").unwrap().text(0).unwrap(), text);
        }
    }
}
