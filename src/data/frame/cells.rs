//! The three ways in which a column's cells are stored.

use std::borrow::Cow;

use super::Codes;
use crate::data::lexicon::{Lexicon, Value};

#[derive(Debug)]
pub(crate) enum Cells {
    Coded(Coded),
    Listed(Listed),
    /// The ascending rows that hold 1. The others hold 0.
    Ones(Vec<u32>),
}

impl Cells {
    #[inline]
    pub fn value(&self, row: usize) -> Value {
        match self {
            Self::Coded(coded) => coded.word(row).value,
            Self::Listed(listed) => listed.value(row),
            Self::Ones(rows) => Value::Number(rows.binary_search(&(row as u32)).is_ok().into()),
        }
    }

    pub fn written(&self, row: usize) -> Cow<'_, str> {
        match self {
            Self::Coded(coded) => Cow::Borrowed(&coded.word(row).text),
            Self::Listed(listed) => listed.written(row),
            Self::Ones(_) => Cow::Borrowed(if self.value(row) == Value::Number(1.0) { "1" } else { "0" }),
        }
    }
}

/// One spelling, and what it means.
#[derive(Debug, Clone)]
pub(crate) struct Word {
    pub text: Box<str>,
    pub value: Value,
}

impl Word {
    pub fn zero_and_one() -> Vec<Self> {
        [0u8, 1].map(|bit| Self { text: bit.to_string().into(), value: Value::Number(bit.into()) }).into()
    }
}

/// A column with few spellings: each row holds the position of its own.
#[derive(Debug, Clone, Default)]
pub(crate) struct Coded {
    pub words: Vec<Word>,
    pub codes: Codes,
}

impl Coded {
    #[inline]
    pub fn word(&self, row: usize) -> &Word {
        &self.words[self.codes.get(row)]
    }
}

/// A column with many spellings: numbers, and the text of only those cells that a number and a
/// count of decimals would not give back.
#[derive(Debug, Default)]
pub(crate) struct Listed {
    /// NaN for a gap or for text.
    numbers: Vec<f64>,
    /// The digits after the decimal mark, or one of the constants below.
    forms: Vec<u8>,
    /// The row of each spelled-out cell, and where it ends in `spellings`.
    spelled: Vec<(usize, usize)>,
    spellings: String,
    decimal_comma: bool,
}

/// A number in its shortest form, or an empty cell.
const SHORTEST: u8 = u8::MAX;
/// A number or a gap that is spelled out.
const SPELLED: u8 = u8::MAX - 1;
const TEXT: u8 = u8::MAX - 2;
/// Every decimal with this many digits survives a trip through `f64`.
const EXACT_DIGITS: usize = 15;

impl Listed {
    pub fn new(lexicon: &Lexicon) -> Self {
        Self { decimal_comma: lexicon.decimal_mark() == b',', ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, text: &str, lexicon: &Lexicon) {
        if let Some((number, decimals)) = short_decimal(text.as_bytes(), lexicon.decimal_mark())
            && !lexicon.is_missing_code(number)
        {
            self.numbers.push(number);
            self.forms.push(decimals);
            return;
        }
        let value = lexicon.value(text);
        let form = match value {
            Value::Number(_) if is_long_decimal(text, lexicon.decimal_mark()) => SHORTEST,
            Value::Number(_) => SPELLED,
            Value::Gap if text.is_empty() => SHORTEST,
            Value::Gap => SPELLED,
            Value::Text => TEXT,
        };
        if matches!(form, SPELLED | TEXT) {
            self.spellings.push_str(text);
            self.spelled.push((self.numbers.len(), self.spellings.len()));
        }
        self.numbers.push(value.number().unwrap_or(f64::NAN));
        self.forms.push(form);
    }

    pub fn push_number(&mut self, number: f64) {
        self.numbers.push(number);
        self.forms.push(SHORTEST);
    }

    #[inline]
    fn value(&self, row: usize) -> Value {
        match self.numbers[row] {
            number if !number.is_nan() => Value::Number(number),
            _ if self.forms[row] == TEXT => Value::Text,
            _ => Value::Gap,
        }
    }

    fn written(&self, row: usize) -> Cow<'_, str> {
        let number = self.numbers[row];
        let text = match self.forms[row] {
            SPELLED | TEXT => {
                let index = self.spelled.partition_point(|&(earlier, _)| earlier < row);
                let start = index.checked_sub(1).map_or(0, |previous| self.spelled[previous].1);
                return Cow::Borrowed(&self.spellings[start..self.spelled[index].1]);
            }
            SHORTEST if number.is_nan() => return Cow::Borrowed(""),
            SHORTEST => number.to_string(),
            decimals => format!("{number:.*}", decimals.into()),
        };
        Cow::Owned(if self.decimal_comma { text.replace('.', ",") } else { text })
    }
}

/// Reads the commonest form of a number, such as `-12.50`, with its count of decimals. The digits
/// and the power of ten are both exact, so their quotient is correctly rounded.
#[inline]
fn short_decimal(text: &[u8], decimal_mark: u8) -> Option<(f64, u8)> {
    const POWERS: [f64; EXACT_DIGITS] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let is_negative = text.first() == Some(&b'-');
    let text = &text[is_negative.into()..];
    let is_padded = matches!(text, [b'0', b'0'..=b'9', ..]);
    if text.len() > EXACT_DIGITS || is_padded || !text.first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut decimals) = (0, 0);
    for (index, &byte) in text.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = 10 * digits + i64::from(byte - b'0');
        } else if byte == decimal_mark && decimals == 0 && index + 1 < text.len() {
            decimals = text.len() - index - 1;
        } else {
            return None;
        }
    }
    let sign = 1.0 - 2.0 * f64::from(is_negative);
    Some((sign * digits as f64 / POWERS[decimals], decimals as u8))
}

/// Whether a number is a float written in full, which its shortest form gives back well enough.
fn is_long_decimal(text: &str, decimal_mark: u8) -> bool {
    let others = text.bytes().filter(|byte| !byte.is_ascii_digit()).skip_while(|&byte| byte == b'-');
    text.len() > EXACT_DIGITS && others.eq([decimal_mark])
}
