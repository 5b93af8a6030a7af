//! The commonest form of a number, which is quick to read and can be written back as it was.

/// Every decimal with this many digits survives a trip through `f64`.
pub(super) const EXACT_DIGITS: usize = 15;
const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// Room for a sign, two runs of digits and a decimal mark.
const WINDOW: usize = 18;

/// A short number without exponent, separators or padding, such as `-12.50`.
#[derive(Clone, Copy)]
pub(crate) struct Decimal {
    pub number: f64,
    pub decimals: u8,
}

impl Decimal {
    #[inline]
    pub fn parse(text: &[u8], decimal_mark: u8) -> Option<Self> {
        if !matches!(text.first()?, b'-' | b'0'..=b'9') {
            return None;
        }
        let mut padded = [0; WINDOW];
        padded.get_mut(..text.len())?.copy_from_slice(text);
        Self::parse_start(&padded, decimal_mark).filter(|found| found.1 == text.len()).map(|found| found.0)
    }

    /// Reads up to eight digits on each side of the mark, and tells how many bytes that took. There is
    /// no branch on the sign or the lengths, which vary unpredictably.
    #[inline(always)]
    pub fn parse_start(text: &[u8], decimal_mark: u8) -> Option<(Self, usize)> {
        let text = text.first_chunk::<WINDOW>()?;
        let start = usize::from(text[0] == b'-');
        let (whole, n_whole) = leading_digits(text[start..].first_chunk()?);
        let mark = start + n_whole;
        let (fraction, decimals) =
            if text[mark] == decimal_mark { leading_digits(text[mark + 1..].first_chunk()?) } else { (0, 0) };
        let is_padded = (text[start] == b'0') & (n_whole > 1);
        if (n_whole == 0) | is_padded | (n_whole + decimals > EXACT_DIGITS) {
            return None;
        }
        // The digits and the power of ten are both exact, so their quotient is correctly rounded.
        let size = (whole * POWERS[decimals] + fraction).cast_signed() as f64
            / POWERS[decimals].cast_signed() as f64;
        let number = f64::from_bits(size.to_bits() | (start as u64) << 63);
        Some((Self { number, decimals: decimals as u8 }, mark + decimals + usize::from(decimals > 0)))
    }

    pub fn text(self, decimal_mark: u8) -> String {
        // A stated precision takes a far slower way to the same digits.
        if self.decimals == 0 {
            return self.number.to_string();
        }
        with_mark(format!("{:.*}", self.decimals.into(), self.number), decimal_mark)
    }
}

/// The value and the count of the digits that eight bytes start with.
#[inline(always)]
fn leading_digits(bytes: &[u8; 8]) -> (u64, usize) {
    const BYTES: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(*bytes) ^ (BYTES * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(BYTES * (0x80 - 10)) | digits) & (BYTES * 0x80);
    let count = above_nine.trailing_zeros() / 8;
    // With zeros shifted in as leading digits, neighbours join into pairs, fours and then all eight.
    let digits = digits.unbounded_shl(64 - 8 * count);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours & 0xffff) * 10_000 + (fours >> 32), count as usize)
}

pub(super) fn with_mark(number: String, decimal_mark: u8) -> String {
    if decimal_mark == b',' { number.replace('.', ",") } else { number }
}
