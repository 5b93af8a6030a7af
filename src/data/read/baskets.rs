//! Reads one basket of item names per line.

use foldhash::HashMap;

use super::{
    Reader,
    chunks::{Chunks, as_text},
    dialect,
    records::{Fault, JOINED_ROWS, Records},
};
use crate::{
    Frame, Result,
    data::{
        frame::{Lines, check_size},
        lexicon::{Lexicon, Value, fold, is_error, natural_order, tidy},
        wording::{count, list},
    },
    message::Setting,
};

pub(super) fn read(mut chunks: Chunks<'_>, options: &Reader) -> Result<Frame> {
    let mut n_lines = options.layout.skip.unwrap_or(0) as u64;
    let head = as_text(chunks.peek()?).map_err(|fault| fault.after(n_lines))?;
    let declared = dialect::declared_delimiter(head);
    let comments = head.lines().skip(declared.iter().len()).take_while(|line| line.starts_with("# "));
    let n_comments = if options.layout.skip.is_none() { comments.count() } else { 0 };
    chunks.skip_lines(declared.iter().len() + n_comments)?;
    n_lines += (declared.iter().len() + n_comments) as u64;
    let head = as_text(chunks.peek()?).map_err(|fault| fault.after(n_lines))?;
    let delimiter = options.delimiter_byte().or(declared).unwrap_or_else(|| find_delimiter(head));
    let has_header = options.layout.header.is_none() && numbers_the_items(head, delimiter);
    let preamble = (has_header || n_comments > 0).then(|| {
        let first = n_lines + u64::from(has_header) + 1;
        note!(
            Header,
            format!("The lines above line {first} are taken for comments or a header, and hold no baskets.")
        )
    });
    let mut items = Items { lexicon: Lexicon::new(None, &options.missing), ..Items::default() };
    let (mut n_rows, mut skipped, mut lines) = (0, Vec::new(), Lines::default());
    let mut in_header = options.layout.header.unwrap_or(has_header);
    while let Some(chunk) = chunks.next(delimiter)? {
        let mut records = Records::new(as_text(&chunk).map_err(|fault| fault.after(n_lines))?, delimiter);
        while !records.rest().is_empty() {
            let line = n_lines + records.line;
            let basket = records.record(usize::MAX).map_err(|fault| fault.after(n_lines))?;
            if n_lines + records.line > line + 1 {
                return Err(Fault { line, problem: JOINED_ROWS.into() }.after(0));
            }
            if std::mem::take(&mut in_header) {
                continue;
            }
            if !options.keep_empty_rows && basket.iter().all(|item| tidy(item).is_empty()) {
                skipped.push(n_rows);
                continue;
            }
            for item in &basket {
                items.add(tidy(item), n_rows as u32);
                check_size(n_rows, items.columns.len())?;
            }
            lines.record(n_rows, line);
            n_rows += 1;
        }
        n_lines += records.line - 1;
    }
    items.columns.sort_by(|(one, _), (other, _)| natural_order(one, other));
    let note = note!(
        EmptyRows,
        format!("Skipped {}; ", count(skipped.len(), "empty line")),
        Setting::KeepEmptyRows.on(),
        " reads such lines as empty baskets."
    );
    let mut errors: Vec<&String> = items.by_spelling.keys().filter(|item| is_error(item)).collect();
    errors.sort();
    let errors = (!errors.is_empty())
        .then(|| note!(Levels, "A spreadsheet's errors are no items: ", list(&errors), "."));
    let frame = Frame::from_ones(n_rows, items.columns)?.with_lines(lines).with_notes(preamble);
    Ok(frame.with_notes((!skipped.is_empty()).then_some(note)).with_notes(errors).with_skipped(skipped))
}

/// Whether the first line is a header such as `Item 1,Item 2,Item 3`, whose words no basket below it has.
fn numbers_the_items(text: &str, delimiter: u8) -> bool {
    let lines = dialect::sample(text, delimiter);
    let Some((first, below)) = lines.split_first() else { return false };
    let stem = first.cell(0).strip_suffix('1').filter(|stem| stem.contains(char::is_alphabetic));
    let is_numbered = |stem| (0..first.cells.len()).all(|at| first.cell(at) == format!("{stem}{}", at + 1));
    stem.is_some_and(|stem| {
        first.cells.len() > 1
            && is_numbered(stem)
            && below.iter().flat_map(|line| &line.cells).all(|item| !tidy(item).starts_with(stem))
    })
}

/// The delimiter that splits the most lines. Items are parted by spaces only if nothing else does.
fn find_delimiter(text: &str) -> u8 {
    let n_split =
        |delimiter| dialect::sample(text, delimiter).iter().filter(|line| line.cells.len() > 1).count();
    let counts = dialect::DELIMITERS.map(|delimiter| (n_split(delimiter), delimiter));
    counts
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .max_by_key(|&(count, _)| count)
        .map_or(b' ', |best| best.1)
}

#[derive(Default)]
struct Items {
    lexicon: Lexicon,
    /// Each item's name, and the rows that hold it.
    columns: Vec<(String, Vec<u32>)>,
    /// `None` for padding such as `NA`.
    by_spelling: HashMap<String, Option<usize>>,
    by_folded: HashMap<String, usize>,
}

impl Items {
    fn add(&mut self, item: &str, row: u32) {
        let column = self.by_spelling.get(item).copied().unwrap_or_else(|| self.learn(item));
        if let Some((_, rows)) = column.map(|column| &mut self.columns[column])
            && rows.last() != Some(&row)
        {
            rows.push(row);
        }
    }

    fn learn(&mut self, item: &str) -> Option<usize> {
        let column = (self.lexicon.value(item) != Value::Gap).then(|| {
            *self.by_folded.entry(fold(item)).or_insert_with(|| {
                self.columns.push((item.to_owned(), Vec::new()));
                self.columns.len() - 1
            })
        });
        self.by_spelling.insert(item.to_owned(), column);
        column
    }
}
