//! Reads fingerprints in chemfp's FPS format: on each line hexadecimal bytes, a tab and an identifier.

use roaring::RoaringBitmap;

use super::{Reader, chunks::Chunks, records::Fault};
use crate::{
    Frame, Result,
    data::{
        frame::{Cells, ColumnBuilder, Declared, Lines, Variable, add_one, check_size},
        lexicon::Lexicon,
        wording::quote,
    },
};

const NUM_BITS: &str = "#num_bits=";
/// A file starts with one of these, unless it has no header.
pub(super) const BANNERS: [&str; 2] = ["#FPS1", NUM_BITS];

pub(super) fn read(chunks: Chunks<'_>, options: &Reader) -> Result<Frame> {
    let lexicon = Lexicon::default();
    let (mut ids, mut lines, mut n_rows) = (ColumnBuilder::new(&lexicon), Lines::default(), 0);
    let mut columns = Vec::new();
    chunks.for_each_line(options.layout.skip.unwrap_or(0), |line, text| {
        let fault = |problem: String| Fault { line, problem: problem.into() }.after(0);
        let mut set_width = |width: usize| {
            check_size(0, width)?;
            // Files that were joined repeat their headers.
            if columns.is_empty() || columns.len() == width {
                columns.resize(width, RoaringBitmap::new());
                return Ok(());
            }
            Err(fault(format!(
                "fingerprints of {width} bits follow some of {}; keep each kind in its own file",
                columns.len()
            )))
        };
        let text = text.trim_ascii_end();
        if let Some(number) = text.strip_prefix(NUM_BITS) {
            let width = number.trim().parse().ok().filter(|&width| width > 0);
            return set_width(
                width.ok_or_else(|| fault(format!("{} is not a number of bits", quote(number))))?,
            );
        }
        if text.is_empty() || text.starts_with('#') {
            return Ok(());
        }
        let (hex, rest) = text.split_once('\t').or_else(|| text.split_once(' ')).unwrap_or((text, ""));
        let hex = hex.trim_ascii();
        if hex.is_empty()
            || hex.len() % 2 == 1
            || !hex.bytes().fold(true, |all, digit| all & digit.is_ascii_hexdigit())
        {
            return Err(fault(format!(
                "{} is not a fingerprint, which has two hexadecimal digits for each byte",
                quote(hex)
            )));
        }
        if columns.is_empty() {
            check_size(0, 4 * hex.len())?;
            columns.resize(4 * hex.len(), RoaringBitmap::new());
        }
        add_row(&mut columns, hex.as_bytes(), n_rows as u32).map_err(fault)?;
        ids.push(rest.split('\t').next().unwrap_or(rest));
        lines.record(n_rows, line);
        n_rows += 1;
        check_size(n_rows, 0)
    })?;
    let ids = Variable { declared: Declared::index(), ..Variable::new("id", ids.finish()) };
    let bits = Variable::numbered(columns.into_iter().map(Cells::Ones));
    Frame::new(n_rows).with_lines(lines).push_all([ids].into_iter().chain(bits))
}

/// Bit 0 is the lowest of the first byte, so `0100` has bit 0 and `0080` bit 15.
fn add_row(columns: &mut [RoaringBitmap], hex: &[u8], row: u32) -> Result<(), String> {
    let width = columns.len();
    if hex.len() != 2 * width.div_ceil(8) {
        let (found, expected) = (hex.len(), 2 * width.div_ceil(8));
        return Err(format!(
            "this fingerprint has {found} hexadecimal digits, where {width} bits take {expected}; correct or delete it"
        ));
    }
    // The letters have bit 6 set, in either case, and their low bits count from 1.
    let nibble = |digit: u8| u64::from((digit & 15) + 9 * (digit >> 6));
    for (index, digits) in hex.chunks(16).enumerate() {
        let pairs = digits.as_chunks().0.iter().rev();
        let mut word = pairs.fold(0, |word, &[high, low]| word << 8 | nibble(high) << 4 | nibble(low));
        while word != 0 {
            let bit = 64 * index + word.trailing_zeros() as usize;
            let beyond = || {
                format!(
                    "this fingerprint has bit {bit}, counted from 0, and the header says that there are {width}"
                )
            };
            add_one(columns.get_mut(bit).ok_or_else(beyond)?, row);
            word &= word - 1;
        }
    }
    Ok(())
}
