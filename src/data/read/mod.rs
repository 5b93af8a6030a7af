//! From a file to a [`Frame`].

#[cfg(any(feature = "parquet", feature = "spss"))]
mod arrow;
mod baskets;
mod chunks;
mod delimited;
mod dialect;
#[cfg(feature = "excel")]
mod excel;
mod formats;
mod grid;
#[cfg(any(feature = "excel", feature = "parquet", feature = "spss", feature = "stata"))]
mod guard;
mod header;
mod market;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
#[cfg(feature = "spss")]
mod spss;
#[cfg(feature = "stata")]
mod stata;
mod totals;
#[cfg(any(feature = "parquet", feature = "spss", feature = "stata"))]
#[cfg_attr(
    not(any(feature = "parquet", feature = "stata")),
    expect(dead_code, reason = "SPSS has no periods")
)]
mod typed;

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub use self::formats::Format;
use self::{
    chunks::Chunks,
    formats::{GZIP, binary_format, encoding_named},
};
use super::{frame::no_rows, lexicon::Lexicon};
use crate::{Error, Frame, Place, Result, message::Setting};

/// A file's kind is told from this many bytes.
const HEAD_BYTES: u64 = 4096;

/// Reads files into frames. What is not set is found from the file, and where that could mislead
/// the frame has a note.
///
/// ```
/// let text = "height;smoker\n1,72;yes\n99;no\n";
/// let frame = fabmix::Reader::new().missing(["99"]).read_from(text.as_bytes())?;
/// let height = frame.column("height").unwrap();
/// assert_eq!((height.number(0), height.number(1)), (Some(1.72), None));
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Reader {
    format: Option<Format>,
    delimiter: Option<char>,
    decimal: Option<char>,
    encoding: Option<String>,
    missing: Vec<String>,
    header: Option<bool>,
    skip: Option<usize>,
    sheet: Option<String>,
    keep_empty_rows: bool,
}

impl Reader {
    /// A reader that finds everything from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The kind of file. Baskets need this, unless the file's name ends in `.basket` or `.baskets`.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The character between cells. A space stands for any run of spaces and tabs.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The decimal mark, `.` or `,`. The other may then part thousands.
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// The encoding of a file that is not UTF-8 and has no byte-order mark, such as `windows-1252`.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Adds values that stand for a gap in every column, beside an empty cell, `NA` and their kin. For
    /// some columns only, see [`Frame::with_missing`].
    pub fn missing(mut self, codes: impl IntoIterator<Item: Into<String>>) -> Self {
        self.missing.extend(codes.into_iter().map(Into::into));
        self
    }

    /// Whether the first row holds the columns' names. Without it they are `x0`, `x1`, …
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }

    /// The number of lines above the table.
    pub fn skip(self, lines: usize) -> Self {
        Self { skip: Some(lines), ..self }
    }

    /// The sheet of a workbook, by its name or its number from 1. By default it is the first with a table.
    pub fn sheet(self, sheet: impl Into<String>) -> Self {
        Self { sheet: Some(sheet.into()), ..self }
    }

    /// Whether a line of nothing but delimiters is a row of gaps. By default it is skipped.
    pub fn keep_empty_rows(self, keep: bool) -> Self {
        Self { keep_empty_rows: keep, ..self }
    }

    /// Reads a file, or a folder of Parquet files.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Frame> {
        let path = path.as_ref();
        #[cfg(feature = "parquet")]
        if path.is_dir() {
            self.check(Some(Format::Parquet))?;
            return with_rows(self.with_gaps(parquet::read_folder(path)?));
        }
        self.read_source(File::open(path).map_err(|source| Error::io(path, source))?, path)
    }

    /// Reads a stream, such as standard input.
    pub fn read_from(&self, source: impl Read) -> Result<Frame> {
        self.read_source(source, Path::new("the input"))
    }

    fn read_source(&self, source: impl Read, path: &Path) -> Result<Frame> {
        let named = self.encoding.as_deref().map(encoding_named).transpose()?;
        let io_error = |source| Error::io(path, source);
        let (mut head, mut source) = peek(Box::new(source)).map_err(io_error)?;
        if head.starts_with(GZIP) {
            (head, source) = peek(Box::new(MultiGzDecoder::new(source))).map_err(io_error)?;
        }
        let encoding = Encoding::for_bom(&head).map(|(marked, _)| marked).or(named);
        let is_binary = |format: &Format| {
            matches!(format, Format::Parquet | Format::Spss | Format::Stata | Format::Excel)
        };
        let binary = match self.format.filter(is_binary) {
            Some(format) => Some(format),
            None => binary_format(&head, encoding)?,
        };
        self.check(binary)?;
        if let Some(format) = binary {
            // These are not read from front to back, and a stream cannot go back.
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes).map_err(io_error)?;
            return with_rows(self.read_binary(format, bytes, named, path)?);
        }
        let mut decoder = DecodeReaderBytesBuilder::new();
        // UTF-8 is validated, instead of being decoded with replacements.
        decoder.encoding(encoding.filter(|&encoding| encoding != UTF_8)).utf8_passthru(true).strip_bom(true);
        with_rows(self.read_text(Chunks::new(decoder.build(source), path), path)?)
    }

    fn read_text(&self, mut chunks: Chunks<'_>, path: &Path) -> Result<Frame> {
        let head = chunks.peek()?;
        if head.iter().take(4).any(|&byte| byte == 0) {
            let problem = message![
                "the file is not UTF-8 text; name its encoding, as in ",
                Setting::Encoding.to(if head[0] == 0 { "utf-16be" } else { "utf-16le" }),
                ", or save it as CSV"
            ];
            return Err(Error::data(Place::default(), problem));
        }
        let start = head.trim_ascii_start().get(..market::BANNER.len()).unwrap_or_default();
        let is_market = start.eq_ignore_ascii_case(market::BANNER.as_bytes());
        let name = path.to_string_lossy().to_lowercase();
        let is_baskets =
            [".basket", ".baskets"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end));
        let found =
            if is_market { Some(Format::MatrixMarket) } else { is_baskets.then_some(Format::Baskets) };
        chunks.skip_lines(self.skip.unwrap_or(0))?;
        match self.format.or(found) {
            Some(Format::MatrixMarket) => market::read(chunks),
            Some(Format::Baskets) => baskets::read(chunks, self),
            _ => delimited::read(chunks, self, true),
        }
    }

    #[allow(unused_variables, reason = "each reader is a feature")]
    fn read_binary(
        &self,
        format: Format,
        bytes: Vec<u8>,
        encoding: Option<&'static Encoding>,
        path: &Path,
    ) -> Result<Frame> {
        let frame = match format {
            #[cfg(feature = "excel")]
            Format::Excel => excel::read(&bytes, self, path),
            #[cfg(feature = "parquet")]
            Format::Parquet => parquet::read(bytes),
            #[cfg(feature = "spss")]
            Format::Spss => spss::read(&bytes),
            #[cfg(feature = "stata")]
            Format::Stata => stata::read(&bytes, encoding),
            _ => {
                let problem = format!(
                    "this build cannot read {format:?} files; build with the feature `{format}`, or save the table as CSV"
                );
                Err(Error::data(Place::default(), problem))
            }
        };
        Ok(self.with_gaps(frame?))
    }

    fn with_gaps(&self, frame: Frame) -> Frame {
        frame.with_gaps(&Lexicon::new(Some(b'.'), &self.missing), |_| true)
    }

    fn check(&self, binary: Option<Format>) -> Result<()> {
        if self.sheet.is_some() && binary != Some(Format::Excel) {
            return Err(Error::option(Setting::Sheet, "only a workbook has sheets; leave it out"));
        }
        if self.delimiter.is_some_and(|delimiter| !u8::try_from(delimiter).is_ok_and(dialect::is_delimiter)) {
            return Err(Error::option(
                Setting::Delimiter,
                "give a tab, a space, or a punctuation mark such as ;",
            ));
        }
        if self.decimal.is_some_and(|mark| !matches!(mark, '.' | ',')) {
            return Err(Error::option(Setting::Decimal, "give . or ,"));
        }
        Ok(())
    }

    fn delimiter_byte(&self) -> Option<u8> {
        self.delimiter
            .map(|delimiter| delimiter as u8)
            .or((self.format == Some(Format::Tsv)).then_some(b'\t'))
    }
}

impl Frame {
    /// Reads a file with the default [`Reader`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new().read(path)
    }
}

fn with_rows(frame: Frame) -> Result<Frame> {
    if frame.n_rows() == 0 { Err(no_rows()) } else { Ok(frame) }
}

/// A stream's first bytes, and the whole stream.
fn peek<'a>(mut source: Box<dyn Read + 'a>) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}
