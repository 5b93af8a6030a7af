//! From a file to a [`Frame`].

#[cfg(any(feature = "parquet", feature = "spss"))]
mod arrow;
mod baskets;
mod beside;
mod chunks;
mod delimited;
mod dialect;
#[cfg(feature = "excel")]
mod excel;
mod formats;
mod fps;
mod grid;
#[cfg(any(feature = "excel", feature = "parquet", feature = "spss", feature = "stata"))]
mod guard;
mod header;
mod kept;
mod layout;
mod long;
mod market;
mod names;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
#[cfg(feature = "spss")]
mod spss;
#[cfg(feature = "stata")]
mod stata;
mod tenx;
mod totals;
mod transpose;
#[cfg(any(feature = "parquet", feature = "spss", feature = "stata"))]
#[cfg_attr(
    not(any(feature = "parquet", feature = "stata")),
    expect(dead_code, reason = "SPSS has no periods")
)]
mod typed;

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub use self::formats::Format;
use self::{
    chunks::Chunks,
    formats::{GZIP, binary_format, encoding_named},
    kept::{Kept, Origin},
};
pub(crate) use self::{kept::FileLayout, long::Long};
use super::{Recipe, bit_strings, frame::no_rows, lexicon::Lexicon};
use crate::{Column, Error, Frame, Place, Result, message::Setting};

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
    layout: FileLayout,
    missing: Vec<String>,
    keep_empty_rows: bool,
    binarise: bool,
    column_names: Option<PathBuf>,
    beside: Option<PathBuf>,
    kept: Option<Arc<Kept>>,
}

impl Reader {
    /// A reader that finds everything from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The kind of file. Baskets need this, unless the file's name ends in `.basket` or `.baskets`.
    pub fn format(mut self, format: Format) -> Self {
        self.layout.format = Some(format);
        self
    }

    /// The character between cells. A space stands for any run of spaces and tabs.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.layout.delimiter = Some(delimiter);
        self
    }

    /// The decimal mark, `.` or `,`. The other may then part thousands.
    pub fn decimal(mut self, mark: char) -> Self {
        self.layout.decimal = Some(mark);
        self
    }

    /// The encoding of a file that is not UTF-8 and has no byte-order mark, such as `windows-1252`.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.layout.encoding = Some(label.into());
        self
    }

    /// Adds values that stand for a gap in every column, beside an empty cell, `NA` and their kin. For
    /// some columns only, see [`Frame::with_missing`].
    pub fn missing(mut self, codes: impl IntoIterator<Item: Into<String>>) -> Self {
        self.missing.extend(codes.into_iter().map(Into::into));
        self
    }

    /// Whether the first row holds the columns' names. Without it they are `x0`, `x1`, …
    pub fn header(mut self, has_header: bool) -> Self {
        self.layout.header = Some(has_header);
        self
    }

    /// The number of lines above the table.
    pub fn skip(mut self, lines: usize) -> Self {
        self.layout.skip = Some(lines);
        self
    }

    /// The sheet of a workbook, by its name or its number from 1. By default it is the first with a table.
    pub fn sheet(mut self, sheet: impl Into<String>) -> Self {
        self.layout.sheet = Some(sheet.into());
        self
    }

    /// Whether a line of nothing but delimiters is a row of gaps. By default it is among [`Frame::skipped_rows`].
    pub fn keep_empty_rows(self, keep: bool) -> Self {
        Self { keep_empty_rows: keep, ..self }
    }

    /// Whether the file's columns are the rows. Its header then identifies them, and its first column names the
    /// columns unless it holds data.
    pub fn transpose(mut self, transpose: bool) -> Self {
        self.layout.transpose = transpose;
        self
    }

    /// Reads a line for each pair as a row for each `id` and a column for each `key`. Without `value`, a cell is 1
    /// if its pair is listed and otherwise 0. With it, a pair that is not listed is a gap, or 0 under [`Self::binarise`].
    ///
    /// ```
    /// let text = "doc,word\na,cat\na,dog\nb,dog\n";
    /// let frame = fabmix::Reader::new().long("doc", "word", None).read_from(text.as_bytes())?;
    /// assert_eq!(frame.names(), ["doc", "cat", "dog"]);
    /// assert_eq!(frame.column("cat").unwrap().number(1), Some(0.0));
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn long(mut self, id: &str, key: &str, value: Option<&str>) -> Self {
        self.layout.long = Some(Long { id: id.into(), key: key.into(), value: value.map(Into::into) });
        self
    }

    /// Whether any number but 0 counts as 1 in the columns that are fitted. See [`Frame::binarise`].
    pub fn binarise(self, binarise: bool) -> Self {
        Self { binarise, ..self }
    }

    /// A file with one name to a line, for a table whose columns have none.
    pub fn column_names(self, path: impl Into<PathBuf>) -> Self {
        Self { column_names: Some(path.into()), ..self }
    }

    /// A table with a line for each row. Its columns can be given [`Roles`](crate::Roles), and are not fitted unasked.
    pub fn beside(self, path: impl Into<PathBuf>) -> Self {
        Self { beside: Some(path.into()), ..self }
    }

    /// Reads a file, a 10x folder, or a folder of Parquet files.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Frame> {
        self.read_origin(Origin::Path(path.as_ref()))
    }

    /// Reads a stream, such as standard input.
    pub fn read_from(&self, source: impl Read) -> Result<Frame> {
        self.read_origin(Origin::Stream(Box::new(source)))
    }

    pub(crate) fn keeping(self, recipe: &Arc<Recipe>, columns: &[Column]) -> Self {
        Self { kept: Some(Arc::new(Kept { recipe: recipe.clone(), columns: columns.to_vec() })), ..self }
    }

    fn read_origin(&self, origin: Origin<'_>) -> Result<Frame> {
        match (&self.kept, origin.path(), origin) {
            (Some(kept), _, origin) => self.read_for(kept, origin),
            (None, path, Origin::Path(_)) => self.arrange(self.read_path(path)?),
            (None, path, Origin::Stream(source)) => self.arrange(self.read_source(source, path)?),
        }
    }

    /// Brings a file's table, whatever its format, to a row for each observation, and adds the side files.
    fn arrange(&self, mut frame: Frame) -> Result<Frame> {
        if frame.n_rows() == 0 {
            return Err(no_rows());
        }
        frame = frame.with_errors_noted(0);
        let mut layout = FileLayout { marks: frame.recipe().layout.marks, ..self.layout.clone() };
        frame = match &self.layout.long {
            Some(long) => long.widen(&frame, self.binarise)?,
            None if self.layout.transpose => frame,
            None => layout::with_advice(frame),
        };
        frame = bit_strings::split(frame)?;
        if let Some(path) = &self.column_names {
            layout.column_names = self.read_lines(path)?;
        }
        if self.column_names.is_some() || !layout.column_names.is_empty() {
            let path = self.column_names.as_deref().unwrap_or(Path::new("the model"));
            frame = names::rename(frame, layout.column_names.clone(), path)?;
        }
        if let Some(path) = &self.beside {
            frame = beside::join(frame, path, self)?;
        }
        let recipe =
            Recipe { layout, missing: self.missing.clone(), binarises: self.binarise, ..Recipe::default() };
        Ok(frame.with_recipe(Arc::new(recipe)))
    }

    fn read_path(&self, path: &Path) -> Result<Frame> {
        if path.is_dir()
            && let Some(matrix) = tenx::matrix_in(path)?
        {
            self.check(None)?;
            return self.turn(tenx::read(&matrix, self)?);
        }
        #[cfg(feature = "parquet")]
        if path.is_dir() {
            self.check(Some(Format::Parquet))?;
            return self.turn(self.with_gaps(parquet::read_folder(path)?));
        }
        self.read_source(open(path)?, path)
    }

    /// Transposes a frame, if that was asked for. The readers of matrices do so as they go.
    fn turn(&self, frame: Frame) -> Result<Frame> {
        if self.layout.transpose && frame.n_rows() > 0 { transpose::transpose(&frame) } else { Ok(frame) }
    }

    fn read_source(&self, source: impl Read, path: &Path) -> Result<Frame> {
        let mut stream = Stream::new(source, path, self)?;
        let is_binary = |format: &Format| {
            !matches!(
                format,
                Format::Csv | Format::Tsv | Format::MatrixMarket | Format::Baskets | Format::Fps
            )
        };
        let binary = match self.layout.format.filter(is_binary) {
            Some(format) => Some(format),
            None => binary_format(&stream.head, stream.encoding)?,
        };
        self.check(binary)?;
        match binary {
            None => self.read_text(stream.into_text(path), path),
            Some(Format::Npy | Format::PackedBits) => {
                Ok(self.with_gaps(npy::read(stream.bytes, self, path)?))
            }
            Some(format) => {
                // These are not read from front to back, and a stream cannot go back.
                let mut bytes = Vec::new();
                stream.bytes.read_to_end(&mut bytes).map_err(|source| Error::io(path, source))?;
                self.turn(self.read_binary(format, bytes, stream.encoding, path)?)
            }
        }
    }

    fn open_text<'a>(&self, path: &'a Path) -> Result<Chunks<'a>> {
        Ok(Stream::new(open(path)?, path, self)?.into_text(path))
    }

    /// The lines of a side file, without any blank ones at its end.
    fn read_lines(&self, path: &Path) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let keep = |_, text: &str| {
            lines.push(text.to_owned());
            Ok(())
        };
        self.open_text(path)?.for_each_line(0, keep).map_err(|error| in_file(path, error))?;
        lines.truncate(lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1));
        Ok(lines)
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
        let starts_with = |banner: &str| {
            let start = head.trim_ascii_start().get(..banner.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(banner.as_bytes()))
        };
        let name = path.to_string_lossy().to_lowercase();
        let found = match name.trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension) {
            _ if starts_with(market::BANNER) => Some(Format::MatrixMarket),
            _ if fps::BANNERS.into_iter().any(starts_with) => Some(Format::Fps),
            Some("fps") => Some(Format::Fps),
            Some("basket" | "baskets") => Some(Format::Baskets),
            _ => None,
        };
        chunks.skip_lines(self.layout.skip.unwrap_or(0))?;
        match self.layout.format.or(found) {
            Some(Format::MatrixMarket) => market::read(chunks, self),
            Some(Format::Fps) => self.turn(fps::read(chunks, self)?),
            Some(Format::Baskets) => self.turn(baskets::read(chunks, self)?),
            _ => self.turn(delimited::read(chunks, self, true)?),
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
            Format::Spss => spss::read(&bytes, encoding),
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
        if self.layout.sheet.is_some() && binary != Some(Format::Excel) {
            return Err(Error::option(Setting::Sheet, "only a workbook has sheets; leave it out"));
        }
        if self
            .layout
            .delimiter
            .is_some_and(|delimiter| !u8::try_from(delimiter).is_ok_and(dialect::is_delimiter))
        {
            return Err(Error::option(
                Setting::Delimiter,
                "give a tab, a space, or a punctuation mark such as ;",
            ));
        }
        if self.layout.transpose && self.layout.long.is_some() {
            let problem = message!["a long table is not transposed; swap ID and KEY in ", Setting::Long];
            return Err(Error::option(Setting::Transpose, problem));
        }
        if self.layout.decimal.is_some_and(|mark| !matches!(mark, '.' | ',')) {
            return Err(Error::option(Setting::Decimal, "give . or ,"));
        }
        Ok(())
    }

    fn delimiter_byte(&self) -> Option<u8> {
        self.layout
            .delimiter
            .map(|delimiter| delimiter as u8)
            .or((self.layout.format == Some(Format::Tsv)).then_some(b'\t'))
    }
}

impl Frame {
    /// Reads a file with the default [`Reader`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new().read(path)
    }
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|source| Error::io(path, source))
}

/// Says which of several files has a fault.
fn in_file(path: &Path, error: Error) -> Error {
    match error {
        Error::Data { .. } => {
            Error::data(Place::default(), message![format!("{}: ", path.display()), error.message()])
        }
        other => other,
    }
}

/// A file's bytes, with any gzip undone.
struct Stream<'a> {
    bytes: Box<dyn Read + 'a>,
    /// The first of them, which are still to be read.
    head: Vec<u8>,
    encoding: Option<&'static Encoding>,
}

impl<'a> Stream<'a> {
    fn new(source: impl Read + 'a, path: &Path, options: &Reader) -> Result<Self> {
        let named = options.layout.encoding.as_deref().map(encoding_named).transpose()?;
        let io_error = |source| Error::io(path, source);
        let (mut head, mut bytes) = peek(Box::new(source)).map_err(io_error)?;
        if head.starts_with(GZIP) {
            (head, bytes) = peek(Box::new(MultiGzDecoder::new(bytes))).map_err(io_error)?;
        }
        let encoding = Encoding::for_bom(&head).map(|(marked, _)| marked).or(named);
        Ok(Self { bytes, head, encoding })
    }

    fn into_text(self, path: &'a Path) -> Chunks<'a> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        // UTF-8 is validated, instead of being decoded with replacements.
        decoder
            .encoding(self.encoding.filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true);
        Chunks::new(decoder.build(self.bytes), path)
    }
}

/// A stream's first bytes, and the whole stream.
fn peek<'a>(mut source: Box<dyn Read + 'a>) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}
