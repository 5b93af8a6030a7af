//! Tells the answers to "tick all that apply", such as `2,8`, from numbers with a decimal comma.

use foldhash::HashSet;

/// The decimals of halves and quarters, as in ratings of `3`, `3,5` and `4`.
const FRACTIONS: [u8; 3] = [5, 25, 75];

/// Whether cells, none of them a gap, are lists of options. They are if none repeats an option, and either one
/// has three, which no number has, or the options are also ticked alone.
pub(super) fn are_lists(cells: impl IntoIterator<Item: AsRef<str>>) -> bool {
    let (mut alone, mut paired, mut seconds) = (HashSet::default(), HashSet::default(), HashSet::default());
    let mut has_three = false;
    for cell in cells {
        match options(cell.as_ref()).as_deref() {
            None => return false,
            Some(&[only]) => _ = alone.insert(only),
            Some(&[first, second]) => {
                paired.extend([first, second]);
                seconds.extend((!FRACTIONS.contains(&second)).then_some(second));
            }
            Some(_) => has_three = true,
        }
    }
    has_three || (!seconds.is_empty() && 5 * paired.difference(&alone).count() <= paired.len())
}

/// Distinct numbers below 100, without padding, and with commas between.
fn options(cell: &str) -> Option<Vec<u8>> {
    let mut options = Vec::new();
    for part in cell.split(',').map(str::trim_start) {
        let is_option = matches!(part.as_bytes(), [b'0'..=b'9'] | [b'1'..=b'9', b'0'..=b'9']);
        options.push(part.parse().ok().filter(|option| is_option && !options.contains(option))?);
    }
    Some(options)
}
