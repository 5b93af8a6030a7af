//! Reads CSV and its kin: chunks are split in parallel, then columns are filled in parallel.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{
    Reader,
    chunks::{Chunks, as_text},
    dialect,
    grid::{Grid, Shape},
    header::{Header, make_unique},
    records::Records,
    totals::without_totals,
};
use crate::{
    Frame, Result,
    data::{
        frame::{Cells, ColumnBuilder, Declared, Lines, Variable, check_size, no_rows},
        lexicon::{Lexicon, Value},
        ticks,
        wording::count,
    },
    message::{Note, Setting},
};

/// Bounds the text that is held at once, however many cores there are.
const MOST_CHUNKS: usize = 16;
/// Past the header's end, a column with a cell in only one of so many rows holds remarks or sums in the margin.
const ROWS_PER_REMARK: usize = 5;

/// Without `finds_decimal`, a decimal mark that is not given is a point, and `1,234` is no number.
pub(super) fn read(mut chunks: Chunks<'_>, options: &Reader, finds_decimal: bool) -> Result<Frame> {
    let Preamble { shape, lexicon, names, plain_names, n_lines, mut notes } =
        Preamble::read(&mut chunks, options, finds_decimal)?;
    let columns = names.iter().map(|_| ColumnBuilder::new(&lexicon)).collect();
    let mut body = Body {
        shape,
        columns,
        n_rows: 0,
        n_lines,
        skipped: Vec::new(),
        joined: None,
        lines: Lines::default(),
    };
    let mut next_batch = || -> Result<Vec<Vec<u8>>> {
        let size = (2 * rayon::current_num_threads()).min(MOST_CHUNKS);
        std::iter::from_fn(|| chunks.next(shape.delimiter).transpose()).take(size).collect()
    };
    let mut batch = next_batch()?;
    while !batch.is_empty() {
        let mut added = Ok(());
        let following = rayon::in_place_scope(|scope| {
            scope.spawn(|_| added = body.add(&batch));
            next_batch()
        });
        batch = added.and(following)?;
    }
    notes.extend(body.joined.map(|line| {
        let found = format!("On line {line}, quotation marks join lines that look like rows into one cell");
        note!(Quotes, found, "; remove them if they are strays.")
    }));

    let (columns, note) = name_columns(names, plain_names, body.columns, body.n_rows);
    let frame = Frame::new(body.n_rows)
        .with_lines(body.lines)
        .with_notes(notes)
        .with_notes(note)
        .push_all(columns)?;
    let mut frame = without_totals(frame.with_gaps(&lexicon.with_codes(&options.missing), |_| true));
    if options.layout.decimal.is_none() && shape.decimal_mark == b',' {
        keep_lists_as_text(&mut frame);
    }
    frame.recipe_mut().layout.marks =
        lexicon.known_mark().map(|mark| [shape.delimiter, mark].map(char::from));
    Ok(with_empty_rows(frame, body.skipped))
}

/// In a table of nothing but boxes, an empty row is someone who ticked none.
fn with_empty_rows(frame: Frame, skipped: Vec<usize>) -> Frame {
    if skipped.is_empty() {
        return frame;
    }
    let found = format!("Skipped {}; ", count(skipped.len(), "empty row"));
    let frame = frame.with_skipped(skipped);
    if frame.names().len() > 1 && frame.columns().all(ticks::is_box) {
        return frame.with_skipped_rows();
    }
    frame.with_notes([note!(EmptyRows, found, Setting::KeepEmptyRows.on(), " reads such rows as gaps.")])
}

/// The columns that have a name or a value, and a note on any names that were made up.
fn name_columns(
    names: Vec<String>,
    plain_names: Vec<String>,
    columns: Vec<ColumnBuilder<'_>>,
    n_rows: usize,
) -> (Vec<Variable>, Option<Note>) {
    let columns: Vec<Cells> = columns.into_iter().map(ColumnBuilder::finish).collect();
    let is_blank = |cells: &Cells| matches!(cells, Cells::Coded(coded) if coded.words.iter().all(|word| word.text.is_empty()));
    let unique = |names: &[String]| {
        let kept = names.iter().cloned().zip(&columns).enumerate();
        let kept = kept.filter(|(_, (name, cells))| !(name.is_empty() && is_blank(cells)));
        let (positions, mut names): (Vec<usize>, Vec<String>) =
            kept.map(|(at, (name, _))| (at, name)).unzip();
        let note = make_unique(&mut names);
        (positions.into_iter().zip(names).collect::<HashMap<_, _>>(), note)
    };
    let ((mut kept, note), (mut aliases, _)) = (unique(&names), unique(&plain_names));
    let n_named = names.iter().rposition(|name| !name.is_empty()).map_or(usize::MAX, |last| last + 1);
    let variable = |(at, cells): (usize, Cells)| {
        let name = kept.remove(&at)?;
        let is_filled = |&row: &usize| cells.value(row) != Value::Gap;
        let is_beside = at >= n_named && ROWS_PER_REMARK * (0..n_rows).filter(is_filled).count() <= n_rows;
        Some(Variable {
            name,
            cells,
            declared: Declared { alias: aliases.remove(&at), is_beside, ..Declared::default() },
        })
    };
    (columns.into_iter().enumerate().filter_map(variable).collect(), note)
}

/// Where commas mark decimals, a cell such as `2,8` has been read as a number, whatever its column holds.
fn keep_lists_as_text(frame: &mut Frame) {
    for index in 0..frame.names().len() {
        let column = frame.column_at(index);
        if ticks::holds_lists(column) {
            let mut coded = column.coded(usize::MAX).into_owned();
            let lists =
                coded.words.iter_mut().filter(|word| word.value != Value::Gap && word.text.contains(','));
            lists.for_each(|word| word.value = Value::Text);
            frame.replace(index, Cells::Coded(coded));
        }
    }
}

/// All that is settled before the first row.
struct Preamble {
    shape: Shape,
    lexicon: Lexicon,
    names: Vec<String>,
    plain_names: Vec<String>,
    n_lines: u64,
    notes: Vec<Note>,
}

impl Preamble {
    fn read(chunks: &mut Chunks<'_>, options: &Reader, finds_decimal: bool) -> Result<Self> {
        let mut n_lines = options.layout.skip.unwrap_or(0) as u64;
        let declared =
            dialect::declared_delimiter(as_text(chunks.peek()?).map_err(|fault| fault.after(n_lines))?);
        if declared.is_some() {
            chunks.skip_lines(1)?;
            n_lines += 1;
        }
        let text = as_text(chunks.peek()?).map_err(|fault| fault.after(n_lines))?;
        let given = options.delimiter_byte().or(declared);
        let (delimiter, delimiter_note) =
            given.map_or_else(|| dialect::delimiter(text), |given| (given, None));
        let mut records = dialect::sample(text, delimiter);
        if records.is_empty() {
            let fault = Records::new(text, delimiter).record(0).err();
            return Err(fault.map_or_else(no_rows, |fault| fault.after(n_lines)));
        }
        check_size(0, dialect::usual_width(&records).0)?;
        records.iter_mut().for_each(|record| record.line += n_lines);

        let (decimal_mark, decimal_note) = match options.layout.decimal {
            Some(mark) => (Some(mark as u8), None),
            None if finds_decimal => match (dialect::decimal_mark(&records, delimiter), options.layout.marks)
            {
                ((None, _), Some([kept, mark])) if kept == char::from(delimiter) => (Some(mark as u8), None),
                (found, _) => found,
            },
            None => (None, None),
        };
        let lexicon = Lexicon::new(decimal_mark, &[]);
        let Header { mut names, plain_names, last_record, mut notes } =
            Header::find(&records, &lexicon.with_codes(&options.missing), options);
        check_size(0, names.len())?;
        notes.extend(delimiter_note.into_iter().chain(decimal_note));

        let mut cursor = Records::new(text, delimiter);
        if let Some(record) = last_record.map(|index| &records[index]) {
            (cursor.position, cursor.line) = (record.start, record.line);
            cursor.record(0).map_err(|fault| fault.after(0))?;
            n_lines = cursor.line - 1;
        }
        let rows = &records[last_record.map_or(0, |last| last + 1)..];
        let named = names.iter().rposition(|name| !name.is_empty());
        let filled = rows.iter().filter_map(|row| row.filled().next_back()).max();
        names.truncate(named.max(filled).unwrap_or(0) + 1);
        let (n_columns, n_cells) = (names.len(), dialect::usual_width(rows).0.max(names.len()));
        let shape = Shape {
            delimiter,
            decimal_mark: lexicon.decimal_mark(),
            n_columns,
            n_cells,
            keep_empty_rows: options.keep_empty_rows,
        };
        let length = cursor.position;
        chunks.consume(length);
        Ok(Self { shape, lexicon, names, plain_names, n_lines, notes })
    }
}

/// The rows that have been read so far.
struct Body<'a> {
    shape: Shape,
    columns: Vec<ColumnBuilder<'a>>,
    n_rows: usize,
    n_lines: u64,
    skipped: Vec<usize>,
    joined: Option<u64>,
    lines: Lines,
}

impl Body<'_> {
    fn add(&mut self, chunks: &[Vec<u8>]) -> Result<()> {
        let splits: Vec<_> = chunks.par_iter().map(|chunk| Grid::split(chunk, self.shape)).collect();
        let mut grids = Vec::new();
        for split in splits {
            let grid = split.map_err(|fault| fault.after(self.n_lines))?;
            self.lines.append(&grid.lines, self.n_rows, self.n_lines);
            self.joined = self.joined.or(grid.joined.map(|line| line + self.n_lines));
            self.skipped.extend(grid.skipped.iter().map(|row| self.n_rows + row));
            self.n_rows += grid.n_rows;
            self.n_lines += grid.n_lines;
            grids.push(grid);
        }
        check_size(self.n_rows, self.columns.len())?;
        self.columns.par_iter_mut().enumerate().for_each(|(index, column)| {
            grids.iter().for_each(|grid| grid.pour(index, column));
        });
        Ok(())
    }
}
