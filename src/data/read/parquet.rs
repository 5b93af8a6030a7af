//! Reads the flat columns of a Parquet file, as their CSV form would be read.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use chrono::DateTime;
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    record::Field,
    schema::types::ColumnDescPtr,
};
use rayon::prelude::*;

use super::header::make_unique;
use crate::{
    Error, Frame, Place, Result,
    data::{
        frame::{Cells, ColumnBuilder, INDEX_NAME, check_size},
        lexicon::{Lexicon, normalise},
        wording::list,
    },
};

const BATCH_ROWS: usize = 8192;
const PANDAS_INDEX: &str = "__index_level_0__";

pub(super) fn read(bytes: Vec<u8>, missing: &[String]) -> Result<Frame> {
    // The decoders panic on some kinds of damage, instead of returning an error.
    catch_unwind(AssertUnwindSafe(|| read_frame(bytes, missing)))
        .unwrap_or_else(|_| Err(unreadable("it is damaged")))
}

fn unreadable(cause: impl ToString) -> Error {
    let problem = format!(
        "the Parquet file cannot be read ({}); write it again, with snappy, gzip, zstd or no compression",
        cause.to_string()
    );
    Error::data(Place::default(), problem)
}

fn read_frame(bytes: Vec<u8>, missing: &[String]) -> Result<Frame> {
    let file = SerializedFileReader::new(Bytes::from(bytes)).map_err(unreadable)?;
    let metadata = file.metadata().file_metadata();
    let (n_rows, schema) =
        (usize::try_from(metadata.num_rows()).map_err(unreadable)?, metadata.schema_descr());
    check_size(n_rows, schema.num_columns())?;
    let (flat, nested): (Vec<_>, Vec<_>) =
        (0..schema.num_columns()).partition(|&index| schema.column(index).max_rep_level() == 0);

    let lexicon = Lexicon::new(Some(b'.'), missing);
    let columns: Vec<_> = flat.par_iter().map(|&index| read_column(&file, index, n_rows, &lexicon)).collect();
    let name = |&index: &usize| match schema.column(index).path().string().as_str() {
        PANDAS_INDEX => INDEX_NAME.into(),
        name => normalise(name),
    };
    let mut names: Vec<String> = flat.iter().map(name).collect();
    let lists: Vec<&str> = nested.iter().map(|&index| schema.get_column_root(index).name()).collect();
    let skipped =
        (!lists.is_empty()).then(|| note!(SetAside, "Columns of lists are skipped: ", list(&lists), "."));
    let frame = Frame::new(n_rows).with_notes(make_unique(&mut names).into_iter().chain(skipped));
    names
        .iter()
        .zip(columns)
        .try_fold(frame, |frame, (name, cells)| frame.push(name, cells.map_err(unreadable)?))
}

fn read_column(
    file: &impl FileReader,
    index: usize,
    n_rows: usize,
    lexicon: &Lexicon,
) -> Result<Cells, ParquetError> {
    let kind = file.metadata().file_metadata().schema_descr().column(index);
    let mut column =
        Sink { builder: ColumnBuilder::new(lexicon), defined: kind.max_def_level(), n_left: n_rows };
    for group in 0..file.num_row_groups() {
        match file.get_row_group(group)?.get_column_reader(index)? {
            ColumnReader::BoolColumnReader(values) => {
                column.fill(values, |column, &value| column.push(if value { "True" } else { "False" }))
            }
            ColumnReader::Int32ColumnReader(values) => column.fill(values, |column, &value| {
                let is_unsigned = kind.converted_type() == ConvertedType::UINT_32;
                push_integer(
                    column,
                    &kind,
                    if is_unsigned { value.cast_unsigned().into() } else { value.into() },
                )
            }),
            ColumnReader::Int64ColumnReader(values) => column.fill(values, |column, &value| {
                let is_unsigned = kind.converted_type() == ConvertedType::UINT_64;
                push_integer(
                    column,
                    &kind,
                    if is_unsigned { value.cast_unsigned().into() } else { value.into() },
                )
            }),
            ColumnReader::Int96ColumnReader(values) => column.fill(values, |column, value| {
                column.push(&moment(value.to_millis().into(), 1_000, "%F %T%.f"))
            }),
            ColumnReader::FloatColumnReader(values) => {
                column.fill(values, |column, &value| push_float(column, value.into()))
            }
            ColumnReader::DoubleColumnReader(values) => {
                column.fill(values, |column, &value| push_float(column, value))
            }
            ColumnReader::ByteArrayColumnReader(values) => {
                column.fill(values, |column, value| push_bytes(column, &kind, value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(values) => {
                column.fill(values, |column, value| push_bytes(column, &kind, value.data()))
            }
        }?;
    }
    if column.n_left == 0 { Ok(column.builder.finish()) } else { Err(wrong_length()) }
}

fn wrong_length() -> ParquetError {
    ParquetError::General("its columns differ in length".into())
}

struct Sink<'a> {
    builder: ColumnBuilder<'a>,
    /// The definition level of a cell that is not null.
    defined: i16,
    n_left: usize,
}

impl Sink<'_> {
    fn fill<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        push: impl Fn(&mut ColumnBuilder<'_>, &T::T),
    ) -> Result<(), ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        loop {
            levels.clear();
            values.clear();
            let (n_read, ..) = reader.read_records(BATCH_ROWS, Some(&mut levels), None, &mut values)?;
            if n_read == 0 {
                return Ok(());
            }
            self.n_left = self.n_left.checked_sub(n_read).ok_or_else(wrong_length)?;
            // A column that cannot be null stores no levels.
            levels.resize(n_read, self.defined);
            let mut values = values.iter();
            for &level in &levels {
                if level == self.defined {
                    push(&mut self.builder, values.next().ok_or_else(wrong_length)?);
                } else {
                    self.builder.push("");
                }
            }
        }
    }
}

/// Infinity goes in as a word, which is an error only if the column is fitted.
fn push_float(column: &mut ColumnBuilder<'_>, value: f64) {
    if value.is_infinite() { column.push(&value.to_string()) } else { column.push_number(value) }
}

fn push_integer(column: &mut ColumnBuilder<'_>, kind: &ColumnDescPtr, value: i128) {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => 1_000_000_000,
    };
    let text = match (kind.logical_type_ref(), kind.converted_type()) {
        (Some(LogicalType::Timestamp(stamp)), _) => moment(value, per_second(&stamp.unit), "%F %T%.f"),
        (Some(LogicalType::Time(time)), _) => moment(value, per_second(&time.unit), "%T%.f"),
        (_, ConvertedType::TIMESTAMP_MILLIS) => moment(value, 1_000, "%F %T%.f"),
        (_, ConvertedType::TIMESTAMP_MICROS) => moment(value, 1_000_000, "%F %T%.f"),
        (_, ConvertedType::DATE) => moment(value * 86_400, 1, "%F"),
        (_, ConvertedType::DECIMAL) if kind.type_scale() != 0 => {
            return push_decimal(column, value, kind.type_scale());
        }
        _ if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => {
            return column.push_number(value as i64 as f64);
        }
        _ => value.to_string(),
    };
    column.push(&text);
}

fn push_decimal(column: &mut ColumnBuilder<'_>, unscaled: i128, scale: i32) {
    push_float(column, format!("{unscaled}e{}", -i64::from(scale)).parse().unwrap_or(f64::NAN));
}

/// Formats a count of ticks since 1970.
fn moment(ticks: i128, per_second: i128, format: &str) -> String {
    let nanoseconds = ticks.rem_euclid(per_second) * 1_000_000_000 / per_second;
    let time = DateTime::from_timestamp(ticks.div_euclid(per_second) as i64, nanoseconds as u32);
    time.map_or_else(String::new, |time| time.format(format).to_string())
}

fn push_bytes(column: &mut ColumnBuilder<'_>, kind: &ColumnDescPtr, bytes: &[u8]) {
    if kind.converted_type() == ConvertedType::DECIMAL && (1..=16).contains(&bytes.len()) {
        let unscaled = bytes[1..]
            .iter()
            .fold(bytes[0].cast_signed().into(), |high: i128, &low| high << 8 | i128::from(low));
        push_integer(column, kind, unscaled);
    } else if kind.logical_type_ref() == Some(&LogicalType::Float16)
        && let Ok(Field::Float16(value)) = Field::convert_byte_array(kind, bytes.to_vec().into())
    {
        push_float(column, value.into());
    } else if let (Ok(text), false) =
        (std::str::from_utf8(bytes), kind.logical_type_ref() == Some(&LogicalType::Uuid))
    {
        column.push(text);
    } else {
        column.push(&bytes.iter().fold("0x".to_owned(), |hex, byte| hex + &format!("{byte:02x}")));
    }
}
