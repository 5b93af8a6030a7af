//! The three ways in which a column's cells are stored.

use std::borrow::Cow;

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::{
    Codes,
    decimal::{Decimal, EXACT_DIGITS, with_mark},
};
use crate::data::lexicon::{Lexicon, Value, is_error};

#[derive(Debug, Clone)]
pub(crate) enum Cells {
    Coded(Coded),
    Listed(Listed),
    /// The rows that hold 1, at two bytes each or a bit for every row, whichever is less. The others hold 0.
    Ones(RoaringBitmap),
}

impl Cells {
    /// A column of 0 and 1, which is kept as its ones unless it has gaps.
    pub fn bits(ones: RoaringBitmap, gaps: &RoaringBitmap, n_rows: usize) -> Self {
        if gaps.is_empty() {
            return Self::Ones(ones);
        }
        let code = |row| if gaps.contains(row) { GAP_CODE } else { ones.contains(row).into() };
        Self::Coded(Coded { words: Word::zero_one_and_gap(), codes: (0..n_rows as u32).map(code).collect() })
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> Value {
        match self {
            Self::Coded(coded) => coded.word(row).value,
            Self::Listed(listed) => listed.value(row),
            Self::Ones(rows) => Value::Number(rows.contains(row as u32).into()),
        }
    }

    /// Folds the numbers among the first `n_rows` cells, each with its row.
    #[inline]
    pub fn fold_numbers<T>(&self, n_rows: usize, start: T, mut step: impl FnMut(T, usize, f64) -> T) -> T {
        let step = |state, (row, number): (usize, f64)| {
            if number.is_nan() { state } else { step(state, row, number) }
        };
        match self {
            Self::Listed(listed) => listed.numbers[..n_rows].iter().copied().enumerate().fold(start, step),
            _ => (0..n_rows).map(|row| (row, self.value(row).number().unwrap_or(f64::NAN))).fold(start, step),
        }
    }

    /// The rows that hold text, among the first `n_rows`.
    pub fn text_rows(&self, n_rows: usize) -> impl Iterator<Item = usize> {
        let may_have_any = match self {
            Self::Coded(coded) => coded.words.iter().any(|word| word.value == Value::Text),
            Self::Listed(listed) => listed.forms.contains(&TEXT),
            Self::Ones(_) => false,
        };
        (0..if may_have_any { n_rows } else { 0 }).filter(|&row| self.value(row) == Value::Text)
    }

    /// The first `n_rows` cells as codes. They end early, at the row that would bring more than `most` spellings.
    pub fn coded(&self, n_rows: usize, most: usize) -> Cow<'_, Coded> {
        let mut coded = Coded::default();
        match self {
            Self::Coded(coded) => return Cow::Borrowed(coded),
            Self::Ones(ones) => {
                coded.words = Word::zero_and_one();
                let mut ones = ones.iter().peekable();
                for row in 0..n_rows {
                    coded.codes.push(ones.next_if_eq(&(row as u32)).is_some().into());
                }
            }
            Self::Listed(_) => {
                let mut known = HashMap::default();
                for row in 0..n_rows {
                    let code = *known.entry(self.written(row)).or_insert_with_key(|text| {
                        coded.words.push(Word { text: text.as_ref().into(), value: self.value(row) });
                        coded.words.len() - 1
                    });
                    if code == most {
                        break;
                    }
                    coded.codes.push(code);
                }
            }
        }
        Cow::Owned(coded)
    }

    /// Every spelling that is not a gap, at least once.
    pub fn spellings(&self) -> Box<dyn Iterator<Item = Cow<'_, str>> + '_> {
        match self {
            Self::Coded(coded) => Box::new(
                coded.words.iter().filter(|word| word.value != Value::Gap).map(|word| Cow::from(&*word.text)),
            ),
            Self::Listed(listed) => {
                let rows = (0..listed.numbers.len()).filter(|&row| listed.value(row) != Value::Gap);
                Box::new(rows.map(|row| listed.written(row)))
            }
            Self::Ones(_) => Box::new(["0", "1"].into_iter().map(Cow::from)),
        }
    }

    /// Whether some gap is written as a spreadsheet's error.
    pub fn has_errors(&self) -> bool {
        match self {
            Self::Coded(coded) => {
                coded.words.iter().any(|word| word.value == Value::Gap && is_error(&word.text))
            }
            Self::Listed(listed) => listed
                .spelled
                .iter()
                .any(|&(row, _)| listed.value(row) == Value::Gap && is_error(&listed.written(row))),
            Self::Ones(_) => false,
        }
    }

    /// Whether the spelling of some number passes a test that no plain number, such as `-12.5`, would.
    pub fn has_number_spelled(&self, test: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Coded(coded) => {
                coded.words.iter().any(|word| word.value.number().is_some() && test(&word.text))
            }
            Self::Listed(listed) => listed
                .spelled
                .iter()
                .any(|&(row, _)| !listed.numbers[row].is_nan() && test(&listed.written(row))),
            Self::Ones(_) => false,
        }
    }

    /// Makes gaps of the cells that pass a test, which may get no text for a plain number. They stay as written.
    pub fn make_gaps(&mut self, is_gap: impl Fn(&str, Value) -> bool) {
        match self {
            Self::Coded(coded) => {
                let gaps = coded.words.iter_mut().filter(|word| is_gap(&word.text, word.value));
                gaps.for_each(|word| word.value = Value::Gap);
            }
            Self::Listed(listed) => *listed = listed.with_gaps(is_gap),
            Self::Ones(_) => {}
        }
    }

    /// The first `n_rows` cells with 1 for every number but 0. `None` if that changes nothing, or some are text.
    pub fn binarised(&self, n_rows: usize) -> Option<Coded> {
        let code = |value: Value| value.number().map_or(GAP_CODE, |number| usize::from(number != 0.0));
        let bits = Word::zero_one_and_gap();
        match self {
            Self::Ones(_) => None,
            _ if self.text_rows(n_rows).next().is_some() => None,
            Self::Coded(Coded { words, codes }) => Some(Coded {
                words: words.iter().map(|word| bits[code(word.value)].clone()).collect(),
                codes: codes.clone(),
            }),
            Self::Listed(listed) => {
                Some(Coded { words: bits, codes: (0..n_rows).map(|row| code(listed.value(row))).collect() })
            }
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

const GAP_CODE: usize = 2;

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

    /// The gap has the code [`GAP_CODE`].
    fn zero_one_and_gap() -> Vec<Self> {
        [Self::zero_and_one(), vec![Self { text: "".into(), value: Value::Gap }]].concat()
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

    /// These rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { words: self.words.clone(), codes: rows.iter().map(|&row| self.codes.get(row)).collect() }
    }
}

/// A column with many spellings: numbers, and the text of only those cells that a number and a
/// count of decimals would not give back.
#[derive(Debug, Clone, Default)]
pub(crate) struct Listed {
    /// NaN for a gap or for text.
    numbers: Vec<f64>,
    /// The digits after the decimal mark, or one of the constants below.
    forms: Vec<u8>,
    /// The row of each spelled-out cell, and where it ends in `spellings`.
    spelled: Vec<(usize, usize)>,
    spellings: String,
    decimal_mark: u8,
}

/// A number in its shortest form, or an empty cell.
const SHORTEST: u8 = u8::MAX;
/// A number or a gap that is spelled out.
const SPELLED: u8 = u8::MAX - 1;
const TEXT: u8 = u8::MAX - 2;

impl Listed {
    pub fn new(lexicon: &Lexicon) -> Self {
        Self { decimal_mark: lexicon.decimal_mark(), ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, text: &str, lexicon: &Lexicon) {
        self.push_value(text, lexicon.value(text));
    }

    #[inline]
    fn push_value(&mut self, text: &str, value: Value) {
        let form = match value {
            Value::Number(_) => form_of(text, self.decimal_mark),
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

    #[inline]
    pub(super) fn push_decimal(&mut self, Decimal { number, decimals }: Decimal) {
        self.numbers.push(number);
        self.forms.push(decimals);
    }

    #[inline]
    pub(super) fn push_decimals(&mut self, decimals: impl Iterator<Item = Decimal> + Clone) {
        self.numbers.extend(decimals.clone().map(|decimal| decimal.number));
        self.forms.extend(decimals.map(|decimal| decimal.decimals));
    }

    pub fn push_number(&mut self, number: f64) {
        self.numbers.push(number);
        self.forms.push(SHORTEST);
    }

    fn with_gaps(&self, is_gap: impl Fn(&str, Value) -> bool) -> Self {
        let mut all = Self { decimal_mark: self.decimal_mark, ..Self::default() };
        for (row, (&number, &form)) in self.numbers.iter().zip(&self.forms).enumerate() {
            let (value, is_spelled) = (self.value(row), matches!(form, SPELLED | TEXT));
            let text = if is_spelled { self.written(row) } else { "".into() };
            if is_gap(&text, value) {
                all.push_value(&self.written(row), Value::Gap);
            } else if is_spelled {
                all.push_value(&text, value);
            } else {
                all.push_decimal(Decimal { number, decimals: form });
            }
        }
        all
    }

    #[inline(always)]
    fn value(&self, row: usize) -> Value {
        match self.numbers[row] {
            number if !number.is_nan() => Value::Number(number),
            _ if self.forms[row] == TEXT => Value::Text,
            _ => Value::Gap,
        }
    }

    fn written(&self, row: usize) -> Cow<'_, str> {
        let number = self.numbers[row];
        match self.forms[row] {
            SPELLED | TEXT => {
                let index = self.spelled.partition_point(|&(earlier, _)| earlier < row);
                let start = index.checked_sub(1).map_or(0, |previous| self.spelled[previous].1);
                self.spellings[start..self.spelled[index].1].into()
            }
            SHORTEST if number.is_nan() => "".into(),
            SHORTEST => with_mark(number.to_string(), self.decimal_mark).into(),
            decimals => Decimal { number, decimals }.text(self.decimal_mark).into(),
        }
    }
}

/// How to give back a cell that holds a number.
fn form_of(text: &str, decimal_mark: u8) -> u8 {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let (whole, rest) = unsigned.split_at(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count());
    match (whole, rest) {
        ([] | [b'0', _, ..], _) => SPELLED,
        (_, []) if whole.len() <= EXACT_DIGITS => 0,
        (_, [mark, decimals @ ..])
            if *mark == decimal_mark && !decimals.is_empty() && decimals.iter().all(u8::is_ascii_digit) =>
        {
            if whole.len() + decimals.len() <= EXACT_DIGITS {
                decimals.len() as u8
            } else {
                SHORTEST
            }
        }
        _ => SPELLED,
    }
}
