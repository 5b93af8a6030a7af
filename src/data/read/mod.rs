//! From a file to a [`Frame`].

mod baskets;
mod chunks;
mod delimited;
mod dialect;
mod grid;
mod header;
mod market;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod totals;

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use self::chunks::Chunks;
use super::{frame::no_rows, wording::quote};
use crate::{Error, Frame, Place, Result, message::Setting};

const GZIP: &[u8] = b"\x1f\x8b";
const PARQUET: &[u8] = b"PAR1\x15";
/// How files start that people take for tables, and what they are.
const FOREIGN: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "an Excel workbook or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"$FL2@", "an SPSS file"),
    (b"<stata_dta>", "a Stata file"),
];

/// The kind of a file. Any of them may be compressed with gzip.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text, with a row on each line.
    Csv,
    /// The same, delimited by tabs.
    Tsv,
    /// Apache Parquet. It needs the feature `parquet`.
    Parquet,
    /// A 0/1 matrix in MatrixMarket's coordinate format.
    MatrixMarket,
    /// On each line, the names of the items that a row has.
    Baskets,
}

keywords!(
    Format,
    Setting::Format,
    Csv = "csv",
    Tsv = "tsv",
    Parquet = "parquet",
    MatrixMarket = "mtx",
    Baskets = "baskets"
);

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

    /// Adds values that stand for a gap in every column, beside an empty cell, `NA` and their kin.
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

    /// Whether a line of nothing but delimiters is a row of gaps. By default it is skipped.
    pub fn keep_empty_rows(self, keep: bool) -> Self {
        Self { keep_empty_rows: keep, ..self }
    }

    /// Reads a file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Frame> {
        let path = path.as_ref();
        self.read_source(File::open(path).map_err(|source| Error::io(path, source))?, path)
    }

    /// Reads a stream, such as standard input.
    pub fn read_from(&self, source: impl Read) -> Result<Frame> {
        self.read_source(source, Path::new("the input"))
    }

    fn read_source(&self, source: impl Read, path: &Path) -> Result<Frame> {
        self.check()?;
        let encoding = self.find_encoding()?;
        let io_error = |source| Error::io(path, source);
        let (mut magic, mut source) = peek(Box::new(source)).map_err(io_error)?;
        if magic.starts_with(GZIP) {
            (magic, source) = peek(Box::new(MultiGzDecoder::new(source))).map_err(io_error)?;
        }
        if let Some((_, kind)) = FOREIGN.iter().find(|(start, _)| magic.starts_with(start)) {
            return Err(Error::data(Place::default(), format!("the file is {kind}; save the table as CSV")));
        }
        let frame = if self.format.map_or(magic.starts_with(PARQUET), |format| format == Format::Parquet) {
            self.read_parquet(source, path)?
        } else {
            let mut decoder = DecodeReaderBytesBuilder::new();
            let decoded = decoder
                .encoding(encoding)
                .utf8_passthru(true)
                .strip_bom(true)
                .bom_override(true)
                .build(source);
            self.read_text(Chunks::new(decoded, path), path)?
        };
        if frame.n_rows() == 0 { Err(no_rows()) } else { Ok(frame) }
    }

    fn read_text(&self, mut chunks: Chunks<'_>, path: &Path) -> Result<Frame> {
        let head = chunks.peek()?;
        if head.iter().take(4).any(|&byte| byte == 0) {
            let problem = message![
                "the file is not UTF-8 text; name its encoding, as in ",
                Setting::Encoding.to("utf-16le"),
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
            _ => delimited::read(chunks, self),
        }
    }

    #[cfg(feature = "parquet")]
    fn read_parquet(&self, mut source: impl Read, path: &Path) -> Result<Frame> {
        // The index of a Parquet file is at its end, and a stream cannot go back.
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes).map_err(|source| Error::io(path, source))?;
        parquet::read(bytes, &self.missing)
    }

    #[cfg(not(feature = "parquet"))]
    fn read_parquet(&self, _: impl Read, _: &Path) -> Result<Frame> {
        Err(Error::data(Place::default(), "this build cannot read Parquet; build with the feature `parquet`"))
    }

    fn check(&self) -> Result<()> {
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

    /// `None` for UTF-8, which is validated instead of being decoded with replacements.
    fn find_encoding(&self) -> Result<Option<&'static Encoding>> {
        let Some(label) = &self.encoding else { return Ok(None) };
        let problem =
            || format!("{} is unknown; try utf-8, utf-16le, windows-1252, latin1 or shift_jis", quote(label));
        let encoding = Encoding::for_label_no_replacement(label.as_bytes());
        Ok(Some(encoding.ok_or_else(|| Error::option(Setting::Encoding, problem()))?)
            .filter(|&found| found != UTF_8))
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

/// A stream's first bytes, and the whole stream.
fn peek<'a>(mut source: Box<dyn Read + 'a>) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    source.by_ref().take(16).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}
