//! A stretch of one column, between the splitting of a file's text and a [`ColumnBuilder`].
//!
//! Cells are copied out while their text is still in cache: a tag byte for each, which for a single
//! ASCII character is that character, and eight more bytes for a number or a short word.
//!
//! [`ColumnBuilder`]: super::ColumnBuilder

use std::borrow::Cow;

use super::decimal::Decimal;

/// The tag of a number is this plus its count of decimals.
const NUMBER: u8 = 0x80;
const SHORT_WORD: u8 = 0xfd;
const LONG_WORD: u8 = 0xff;
/// No cell has this tag, and no text has this byte.
pub(super) const UNUSED: u8 = 0xfe;

/// The cells of a strip that their tags do not hold.
#[derive(Default, Clone)]
pub(crate) struct Strip<'a> {
    pub(super) short: Vec<u64>,
    pub(super) long: Vec<Cow<'a, str>>,
}

impl<'a> Strip<'a> {
    /// Takes a cell, and returns its tag.
    #[inline(always)]
    pub fn push(&mut self, text: Cow<'a, str>, decimal_mark: u8) -> u8 {
        let mut padded = [UNUSED; 8];
        if let &[character] = text.as_bytes() {
            character
        } else if let Some(decimal) = Decimal::parse(text.as_bytes(), decimal_mark) {
            self.push_decimal(decimal)
        } else if let Some(start) = padded.get_mut(..text.len()) {
            start.copy_from_slice(text.as_bytes());
            self.short.push(u64::from_le_bytes(padded));
            SHORT_WORD
        } else {
            self.long.push(text);
            LONG_WORD
        }
    }

    /// Takes a number, and returns its tag.
    #[inline(always)]
    pub fn push_decimal(&mut self, decimal: Decimal) -> u8 {
        self.short.push(decimal.number.to_bits());
        NUMBER + decimal.decimals
    }
}

pub(super) fn is_long(tag: u8) -> bool {
    tag == LONG_WORD
}

/// A number or a short word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Short {
    pub tag: u8,
    pub bits: u64,
}

impl Short {
    #[inline]
    pub fn decimal(self) -> Option<Decimal> {
        (self.tag != SHORT_WORD)
            .then(|| Decimal { number: f64::from_bits(self.bits), decimals: self.tag - NUMBER })
    }

    pub fn text(self, decimal_mark: u8) -> String {
        let word = || self.bits.to_le_bytes().utf8_chunks().map(|chunk| chunk.valid()).collect();
        self.decimal().map_or_else(word, |decimal| decimal.text(decimal_mark))
    }
}
