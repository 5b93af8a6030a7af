//! Reads CSV and its kin: chunks are split in parallel, then columns are filled in parallel.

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
        frame::{Cells, ColumnBuilder, Lines, check_size, no_rows},
        lexicon::Lexicon,
        wording::count,
    },
    message::{Note, Setting},
};

/// Bounds the text that is held at once, however many cores there are.
const MOST_CHUNKS: usize = 16;

pub(super) fn read(mut chunks: Chunks<'_>, options: &Reader) -> Result<Frame> {
    let Preamble { shape, lexicon, names, n_lines, mut notes } = Preamble::read(&mut chunks, options)?;
    let columns = names.iter().map(|_| ColumnBuilder::new(&lexicon)).collect();
    let mut body = Body { shape, columns, n_rows: 0, n_lines, n_empty: 0, lines: Lines::default() };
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
    if body.n_empty > 0 {
        let rows = count(body.n_empty, "empty row");
        notes.push(note!(
            EmptyRows,
            format!("Skipped {rows}; "),
            Setting::KeepEmptyRows.on(),
            " reads such rows as gaps."
        ));
    }

    let is_blank = |cells: &Cells| matches!(cells, Cells::Coded(coded) if coded.words.iter().all(|word| word.text.is_empty()));
    let columns = names.into_iter().zip(body.columns.into_iter().map(ColumnBuilder::finish));
    let (mut names, columns): (Vec<String>, Vec<Cells>) =
        columns.filter(|(name, cells)| !(name.is_empty() && is_blank(cells))).unzip();
    notes.extend(make_unique(&mut names));
    let frame = Frame::new(body.n_rows).with_lines(body.lines).with_notes(notes);
    let frame = names.iter().zip(columns).try_fold(frame, |frame, (name, cells)| frame.push(name, cells))?;
    Ok(without_totals(frame))
}

/// All that is settled before the first row.
struct Preamble {
    shape: Shape,
    lexicon: Lexicon,
    names: Vec<String>,
    n_lines: u64,
    notes: Vec<Note>,
}

impl Preamble {
    fn read(chunks: &mut Chunks<'_>, options: &Reader) -> Result<Self> {
        let mut n_lines = options.skip.unwrap_or(0) as u64;
        let declared =
            dialect::declared_delimiter(as_text(chunks.peek()?).map_err(|fault| fault.after(n_lines))?);
        if declared.is_some() {
            chunks.skip_lines(1)?;
            n_lines += 1;
        }
        let text = as_text(chunks.peek()?).map_err(|fault| fault.after(n_lines))?;
        let delimiter = options.delimiter_byte().or(declared).unwrap_or_else(|| dialect::delimiter(text));
        let mut records = dialect::sample(text, delimiter);
        if records.is_empty() {
            let fault = Records::new(text, delimiter).record(0).err();
            return Err(fault.map_or_else(no_rows, |fault| fault.after(n_lines)));
        }
        check_size(0, dialect::usual_width(&records).0)?;
        records.iter_mut().for_each(|record| record.line += n_lines);

        let (decimal_mark, decimal_note) = match options.decimal {
            Some(mark) => (Some(mark as u8), None),
            None => dialect::decimal_mark(&records, delimiter),
        };
        let lexicon = Lexicon::new(decimal_mark, &options.missing);
        let Header { mut names, last_record, mut notes } =
            Header::find(&records, &lexicon, options.header, options.skip.is_none());
        check_size(0, names.len())?;
        notes.extend(decimal_note);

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
        Ok(Self { shape, lexicon, names, n_lines, notes })
    }
}

/// The rows that have been read so far.
struct Body<'a> {
    shape: Shape,
    columns: Vec<ColumnBuilder<'a>>,
    n_rows: usize,
    n_lines: u64,
    n_empty: usize,
    lines: Lines,
}

impl Body<'_> {
    fn add(&mut self, chunks: &[Vec<u8>]) -> Result<()> {
        let splits: Vec<_> = chunks.par_iter().map(|chunk| Grid::split(chunk, self.shape)).collect();
        let mut grids = Vec::new();
        for split in splits {
            let grid = split.map_err(|fault| fault.after(self.n_lines))?;
            self.lines.append(&grid.lines, self.n_rows, self.n_lines);
            self.n_rows += grid.n_rows;
            self.n_lines += grid.n_lines;
            self.n_empty += grid.n_empty;
            grids.push(grid);
        }
        check_size(self.n_rows, self.columns.len())?;
        self.columns.par_iter_mut().enumerate().for_each(|(index, column)| {
            grids.iter().for_each(|grid| grid.pour(index, column));
        });
        Ok(())
    }
}
