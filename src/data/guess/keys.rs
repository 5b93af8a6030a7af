//! Recognises keys by their names: case numbers, member numbers, postcodes and phone numbers.

use foldhash::HashSet;

use super::{MOST_CATEGORIES, Weighted, labels::names_its_rows};
use crate::{
    FrameColumn,
    data::{frame::INDEX_NAME, lexicon::fold},
};

const ID_WORDS: &str = "id uuid guid";
/// Words that make a key of a unit's name, as in `member_number`.
const NUMBER_WORDS: &str = "number num no nr nummer key code ref reference";
/// What keys are given to.
const UNITS: &str = "account acct applicant batch booking buyer card case caseload center centre child claim class \
    classroom client clinic cluster contract cust customer device doc document donor driver emp employee facility \
    family fam firm hh hospital household interview interviewer invoice kunde kunden licence license loan member \
    membership obs observation order participant passport pat patient person pers plot policy psu pupil receipt record \
    ref reference registration resp respondent response row sample school seq serial session site staff store student \
    study subj subject teacher ticket tracking transaction unit user visitor";
/// Names that are keys by themselves.
const KEYS: &str = "seqn ssn mrn iban nhs isbn barcode ean sku pid uid cid sid hid pidp idno serialno";
/// Names of an identifier if its values all differ. Otherwise they may well be measurements.
const ROW_NAMES: &str =
    "index idx row rownames no nr case subject respondent participant serial record key number";
const POSTCODES: &str = "zip zipcode postcode postal postalcode plz postleitzahl pincode cep fips zcta";
const PHONES: &str = "phone telephone tel telefon mobile cellphone fax msisdn phonenumber whatsapp";
/// The fewest digits of a postcode that has lost its leading zeros, and of a phone number.
const POSTCODE_DIGITS: usize = 3;
const PHONE_DIGITS: usize = 6;
/// The fewest digits of numbers that are keys for having one length: under a unit's name, and under any other.
const UNIT_DIGITS: f64 = 3.0;
const KEY_DIGITS: f64 = 9.0;
/// In fewer rows, numbers may have one length by chance.
const FEWEST_KEYS: f64 = 30.0;
const AMOUNTS: &str = "amount assets balance budget bytes cap cost count debt gdp income population price profit reads \
    revenue salary sales size spend total turnover value volume";

/// The lower-case words of a name such as `customer_id` or `CustomerID`.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let joined = |one: &char, next: &char| {
        one.is_alphabetic() && next.is_alphabetic() && !(one.is_lowercase() && next.is_uppercase())
    };
    let words = letters.chunk_by(joined).filter(|word| word[0].is_alphabetic());
    words.map(|word| word.iter().collect::<String>().to_lowercase()).collect()
}

/// Whether a list of words, with spaces between, has this one.
pub(crate) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// The words of a name, with `caseid` and `membernumber` taken for two.
fn key_words(name: &str) -> Vec<String> {
    let parted = |word: String| {
        let mut endings = ID_WORDS.split(' ').chain(NUMBER_WORDS.split(' '));
        let ending = endings.find(|end| word.strip_suffix(end).is_some_and(|unit| is_among(unit, UNITS)));
        match ending {
            Some(end) => vec![word[..word.len() - end.len()].to_owned(), end.to_owned()],
            None => vec![word],
        }
    };
    words_of(&name.replace('#', " no ")).into_iter().flat_map(parted).collect()
}

/// Whether a column's name calls it an identifier, and its values do not say otherwise.
pub(super) fn is_named_as_key(cells: Weighted<'_>) -> bool {
    let name = cells.column.name();
    if name == INDEX_NAME || name == "Unnamed: 0" {
        return true;
    }
    let words = key_words(name);
    let is_id_word = |word: Option<&String>| word.is_some_and(|word| is_among(word, ID_WORDS));
    let says_id = is_id_word(words.last()) || is_id_word(words.first());
    let says_number = match &words[..] {
        [.., unit, last] if is_among(last, NUMBER_WORDS) => is_among(unit, UNITS) || is_among(unit, KEYS),
        // A bare `loan` may be an amount, and `employee` a count.
        [only] => is_among(only, KEYS) || (is_among(only, UNITS) && has_one_length(cells, UNIT_DIGITS)),
        _ => false,
    };
    if !(says_id || says_number || is_among(&fold(name), ROW_NAMES)) || !cells.is_whole() {
        return false;
    }
    let mut seen = HashSet::default();
    let mut values = cells.rows().filter_map(|row| cells.column.text(row));
    let has_many = values.any(|value| seen.insert(value) && seen.len() > MOST_CATEGORIES);
    // With a few values, `party_id` is an answer and `member_number` a household's size, but `site_id` is a key.
    let is_of_unit =
        words.iter().all(|word| is_among(word, ID_WORDS)) || words.iter().any(|word| is_among(word, UNITS));
    let is_pair_of_rows = says_id && cells.column.n_rows() == 2 && seen.len() == 2;
    let is_called_so = (has_many && (says_id || says_number)) || (says_id && is_of_unit);
    is_pair_of_rows
        || (seen.len() > 2 && (is_called_so || (names_its_rows(cells) && is_row_name(cells, seen.len()))))
}

/// A few values may name their rows only because the other columns follow from them.
fn is_row_name(cells: Weighted<'_>, n_values: usize) -> bool {
    n_values > MOST_CATEGORIES || cells.total_weight < 3.0 * n_values as f64
}

/// Whether the numbers all have one length. Amounts have several, or end in zeros.
fn has_one_length(cells: Weighted<'_>, fewest_digits: f64) -> bool {
    let (low, high) = cells.range();
    let digits = |number: f64| number.log10().floor() + 1.0;
    let round = || cells.numbers().filter(|(number, _)| number % 10.0 == 0.0).map(|pair| pair.1).sum::<f64>();
    digits(low) >= fewest_digits
        && digits(low) == digits(high)
        && cells.total_weight >= FEWEST_KEYS
        && round() < 0.5 * cells.total_weight
}

/// Whether whole numbers are long enough to be keys under any name. Measurements with a large offset lie close together.
pub(super) fn is_long_key(cells: Weighted<'_>) -> bool {
    let (low, high) = cells.range();
    high - low > 1e5 && has_one_length(cells, KEY_DIGITS)
}

pub(super) fn is_named_as_amount(column: FrameColumn<'_>) -> bool {
    words_of(column.name()).iter().any(|word| is_among(word, AMOUNTS))
}

/// Whether a column holds postcodes or phone numbers, by its name and the length of its cells.
pub(super) fn is_postcode_or_phone(column: FrameColumn<'_>) -> bool {
    let words = words_of(column.name());
    let mut telling = words.iter().rev().skip_while(|word| is_among(word, NUMBER_WORDS));
    let is_numbered = words.last().is_some_and(|word| is_among(word, NUMBER_WORDS));
    let digits = |cell: &str| cell.bytes().filter(u8::is_ascii_digit).count();
    let is_whole = |cell: &str| cell.parse::<f64>().map_or(true, |number| number.fract() == 0.0);
    let is_postcode = |cell: &str| is_whole(cell) && digits(cell) > 0 && cell.len() >= POSTCODE_DIGITS;
    let is_phone = |cell: &str| is_whole(cell) && digits(cell) >= PHONE_DIGITS;
    match telling.next().map(String::as_str) {
        Some(word) if is_among(word, POSTCODES) => mostly(column, is_postcode),
        Some("post" | "pin") if is_numbered => mostly(column, is_postcode),
        Some(word) if is_among(word, PHONES) => mostly(column, is_phone),
        Some("cell" | "contact") if is_numbered => mostly(column, is_phone),
        _ => false,
    }
}

/// Whether over half of a column's first spellings pass a test.
pub(super) fn mostly(column: FrameColumn<'_>, test: impl Fn(&str) -> bool) -> bool {
    share(column, test) > 0.5
}

pub(super) fn share(column: FrameColumn<'_>, test: impl Fn(&str) -> bool) -> f64 {
    const JUDGED: usize = 200;
    let passes: Vec<bool> = column.cells().spellings().take(JUDGED).map(|cell| test(&cell)).collect();
    passes.iter().filter(|&&passes| passes).count() as f64 / passes.len().max(1) as f64
}
