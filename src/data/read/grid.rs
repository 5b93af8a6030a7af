//! One chunk of delimited text, split into columns.

use super::{
    chunks::as_text,
    records::{Fault, JOINED_ROWS, Records, count_lines},
};
use crate::{
    Format,
    data::{
        frame::{ColumnBuilder, Decimal, Lines, Strip},
        lexicon::tidy,
        wording::count,
    },
    message::Setting,
};

/// A cell of up to this many lines that look like rows may still be an address or a remark.
const MOST_JOINED: u64 = 9;

/// What every row of a file looks like.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub delimiter: u8,
    pub decimal_mark: u8,
    pub n_columns: usize,
    /// The cells in a row: more than there are columns, if rows end in delimiters.
    pub n_cells: usize,
    pub keep_empty_rows: bool,
}

impl Shape {
    /// Whether the delimiter ends a cell wherever it stands outside quotes, and is always one byte.
    fn has_plain_delimiter(self) -> bool {
        ![b' ', b'-', self.decimal_mark].contains(&self.delimiter)
    }

    /// Whether most lines of a record would each be a row, but for its quotes.
    fn looks_like_rows(self, record: &[u8]) -> bool {
        let n_cells = |line: &[u8]| {
            let cells = line.split(|&byte| byte == self.delimiter);
            cells.filter(|cell| self.delimiter != b' ' || !cell.is_empty()).count()
        };
        let lines = || record.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        lines().count() > 1
            && 2 * lines().filter(|line| n_cells(line) == self.n_cells).count() > lines().count()
    }
}

pub(super) struct Grid<'a> {
    /// The tag of each cell, column by column, with a space for an empty one.
    tags: Vec<u8>,
    stride: usize,
    strips: Vec<Strip<'a>>,
    pub n_rows: usize,
    pub n_lines: u64,
    pub lines: Lines,
    /// Rows of bare delimiters that were left out.
    /// For each empty row that was skipped, the number of rows before it.
    pub skipped: Vec<usize>,
    /// The first line of a record that may have swallowed a few rows.
    pub joined: Option<u64>,
}

impl<'a> Grid<'a> {
    pub fn split(chunk: &'a [u8], shape: Shape) -> Result<Self, Fault> {
        let mut records = Records::new(as_text(chunk)?, shape.delimiter);
        // A row takes a line, and a byte for each column. An odd stride spreads columns over the cache.
        let stride = ((count_lines(chunk) as usize).min(chunk.len() / shape.n_columns) + 2) | 1;
        let mut grid = Self {
            tags: vec![b' '; stride * shape.n_columns],
            stride,
            strips: vec![Strip::default(); shape.n_columns],
            n_rows: 0,
            n_lines: 0,
            lines: Lines::default(),
            skipped: Vec::new(),
            joined: None,
        };
        while !records.rest().is_empty() {
            let (line, start) = (records.line, records.position);
            if grid.read_row(&mut records, shape)? {
                grid.lines.record(grid.n_rows, line);
                grid.n_rows += 1;
            }
            if records.line > line + 1 && shape.looks_like_rows(&chunk[start..records.position]) {
                if records.line > line + MOST_JOINED && shape.n_cells > 1 {
                    return Err(Fault { line, problem: JOINED_ROWS.into() });
                }
                grid.joined.get_or_insert(line);
            }
        }
        grid.n_lines = records.line - 1;
        Ok(grid)
    }

    pub fn pour(&self, column: usize, builder: &mut ColumnBuilder<'_>) {
        builder.push_strip(&self.tags[column * self.stride..][..self.n_rows], &self.strips[column]);
    }

    /// Returns whether the record counts as a row.
    fn read_row(&mut self, records: &mut Records<'a>, shape: Shape) -> Result<bool, Fault> {
        let (line, starts_quoted) = (records.line, records.rest().starts_with(b"\""));
        let (mut column, mut extent) = (0, 0);
        loop {
            if shape.has_plain_delimiter() {
                let first = column;
                column += self.read_characters(records, column, shape);
                column += self.read_decimals(records, column, shape);
                column += self.read_words(records, column, shape);
                extent = if column > first { column } else { extent };
            }
            let (field, is_last) = records.field()?;
            if !tidy(&field).is_empty() {
                extent = column + 1;
                if column < shape.n_columns {
                    self.tags[column * self.stride + self.n_rows] =
                        self.strips[column].push(field, shape.decimal_mark);
                }
            }
            column += 1;
            if is_last {
                break;
            }
        }
        if extent == 0 {
            let is_row = column >= shape.n_columns;
            // In a table of one column, `""` is how a gap is told from a blank line.
            let keep = is_row && (shape.keep_empty_rows || (column == 1 && starts_quoted));
            self.skipped.extend((is_row && !keep).then_some(self.n_rows));
            return Ok(keep);
        }
        // Any other count may mean that cells have slipped into the wrong columns.
        if extent <= shape.n_columns
            && (column == shape.n_cells || (column == extent && column == shape.n_columns))
        {
            return Ok(true);
        }
        let expected = if extent > shape.n_columns { shape.n_columns } else { shape.n_cells };
        let remedy = if column > expected {
            "quote any cell that holds the delimiter"
        } else {
            "complete or delete it"
        };
        let problem = message![
            format!(
                "this row has {} where the table has {expected}; {remedy}, or see ",
                count(column, "cell")
            ),
            Setting::Delimiter,
            ", ",
            Setting::Skip,
            " and ",
            Setting::Format.to(Format::Baskets)
        ];
        Err(Fault { line, problem })
    }

    /// Takes cells of one character, four at a time and then singly, as far as they go, and returns how many.
    #[inline]
    fn read_characters(&mut self, records: &mut Records<'a>, first: usize, shape: Shape) -> usize {
        const LANES: u64 = 0x0001_0001_0001_0001;

        let delimiters = LANES * u64::from(shape.delimiter);
        let mut column = first;
        for &eight in records.rest().as_chunks::<8>().0.iter().take(shape.n_columns.saturating_sub(first) / 4)
        {
            let word = u64::from_le_bytes(eight);
            let (cells, separators) = (word & (LANES * 0xff), word >> 8 & (LANES * 0xff));
            // Adding carries into a lane's ninth bit when its cell is at least `0`, or is no delimiter.
            let carries = (cells + LANES * (0x100 - u64::from(b'0'))) & ((cells ^ delimiters) + LANES * 0xff);
            if separators != delimiters || carries & LANES << 8 != LANES << 8 {
                break;
            }
            let targets = &mut self.tags[column * self.stride + self.n_rows..][..3 * self.stride + 1];
            (0..4).for_each(|cell| targets[cell * self.stride] = eight[2 * cell]);
            column += 4;
        }
        while let [cell @ b'0'..=u8::MAX, separator, ..] = records.rest()[2 * (column - first)..]
            && separator == shape.delimiter
            && cell != separator
            && column < shape.n_columns
        {
            self.tags[column * self.stride + self.n_rows] = cell;
            column += 1;
        }
        records.position += 2 * (column - first);
        column - first
    }

    /// Takes short numbers of more than one character, as far as they go, and returns how many.
    #[inline]
    fn read_decimals(&mut self, records: &mut Records<'a>, first: usize, shape: Shape) -> usize {
        let (text, mut position, mut column) = (records.rest(), 0, first);
        while let Some((decimal, length @ 2..)) = Decimal::parse_start(&text[position..], shape.decimal_mark)
            && text.get(position + length) == Some(&shape.delimiter)
            && let Some(strip) = self.strips.get_mut(column)
        {
            self.tags[column * self.stride + self.n_rows] = strip.push_decimal(decimal);
            position += length + 1;
            column += 1;
        }
        records.position += position;
        column - first
    }

    /// Takes plain words, as far as they go, and returns how many.
    #[inline]
    fn read_words(&mut self, records: &mut Records<'a>, first: usize, shape: Shape) -> usize {
        // A copy of the cursor stays in registers.
        let (mut cursor, mut column) = (records.clone(), first);
        let (tags, stride, row) = (&mut self.tags[..], self.stride, self.n_rows);
        for strip in &mut self.strips[first.min(shape.n_columns)..] {
            let Some((word, eight)) = cursor.plain_word() else { break };
            tags[column * stride + row] = strip.push_word(word, eight);
            column += 1;
        }
        records.position = cursor.position;
        column - first
    }
}
