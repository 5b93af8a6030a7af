//! The options that say how a table is read, and what its columns are for.

use std::{
    io,
    path::{Path, PathBuf},
};

use clap::Args;
use fabmix::{Distribution, Format, Frame, FrameColumn, Model, Reader, Result, Roles};

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadArgs {
    /// The kind of file: csv, tsv, parquet, excel, spss, stata, mtx, baskets, fps, npy or packbits [default: found from the file]
    #[arg(long)]
    format: Option<Format>,

    /// The sheet of a workbook, by name or by number from 1 [default: the first with a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// The character between cells, or `tab` or `space` [default: found from the file]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    delimiter: Option<char>,

    /// The decimal mark, `.` or `,` [default: found from the file]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    decimal: Option<char>,

    /// The encoding of a file that is not Unicode, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// Values that mean a gap, beside empty cells, NA, NaN, null and ?; without names, in every column
    #[arg(long, value_name = "[A,B=]CODE,CODE", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// Numbers that look like missing codes, such as 999 among ages, are values
    #[arg(long)]
    keep_codes: bool,

    /// Columns whose cells list ticked options: each option becomes a 0/1 column [default: the clear cases]
    #[arg(long, value_name = "A,B")]
    split: Vec<String>,

    /// The first row holds the columns' names, even if it looks like data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first row is data; the columns are named x0, x1, …
    #[arg(long)]
    no_header: bool,

    /// The number of lines above the table [default: a title is found and skipped]
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,

    /// Read a line of nothing but delimiters as a row of gaps, instead of skipping it
    #[arg(long)]
    keep_empty_rows: bool,

    /// The file's columns are the rows
    #[arg(long, conflicts_with = "long")]
    transpose: bool,

    /// Make a row for each ID and a column for each KEY, which without VALUE is 0 or 1
    #[arg(long, value_name = "ID,KEY[,VALUE]", value_parser = long)]
    long: Option<Long>,

    /// Any number but 0 is a 1, in the columns that are fitted
    #[arg(long, alias = "binarize")]
    binarise: bool,

    /// One name to a line, for a table whose columns have none
    #[arg(long, value_name = "FILE")]
    column_names: Option<PathBuf>,

    /// A table with a line for each row, whose columns can be --id, --truth, --describe and so on
    #[arg(long, value_name = "FILE")]
    beside: Option<PathBuf>,
}

/// The columns ID, KEY and VALUE.
type Long = (String, String, Option<String>);

impl ReadArgs {
    /// Reads a file, or standard input for `-`. With a model, it is read as that model's table was.
    pub fn read(&self, data: &Path, model: Option<&Model>) -> Result<Frame> {
        let (named, general): (Vec<_>, Vec<_>) =
            self.missing.iter().partition(|setting| setting.contains('='));
        let general = general.iter().flat_map(|setting| setting.split(','));
        let with_sign = named.iter().flat_map(|setting| setting.split(',')).filter(|code| code.contains('='));
        let mut reader =
            Reader::new().missing(general.chain(with_sign)).keep_empty_rows(self.keep_empty_rows);
        reader = self.format.into_iter().fold(reader, Reader::format);
        reader = self.delimiter.into_iter().fold(reader, Reader::delimiter);
        reader = self.decimal.into_iter().fold(reader, Reader::decimal);
        reader = self.encoding.iter().fold(reader, Reader::encoding);
        reader = self.sheet.iter().fold(reader, Reader::sheet);
        reader = self.skip.into_iter().fold(reader, Reader::skip);
        reader = reader.transpose(self.transpose).binarise(self.binarise);
        reader =
            self.long.iter().fold(reader, |reader, (id, key, value)| reader.long(id, key, value.as_deref()));
        reader = self.column_names.iter().fold(reader, Reader::column_names);
        reader = self.beside.iter().fold(reader, Reader::beside);
        reader = model.into_iter().fold(reader, Reader::for_model);
        if self.header || self.no_header {
            reader = reader.header(self.header);
        }
        let frame =
            if data == Path::new("-") { reader.read_from(io::stdin().lock()) } else { reader.read(data) };
        let frame = frame?.keep_codes(self.keep_codes).split(&self.split)?;
        named.iter().try_fold(frame, |frame, setting| with_missing(frame, setting))
    }

    /// Every file that [`Self::read`] opens, none of which an output may replace.
    pub fn inputs<'a>(&'a self, data: &'a Path) -> Vec<&'a Path> {
        [Some(data), self.column_names.as_deref(), self.beside.as_deref()].into_iter().flatten().collect()
    }
}

/// Applies `A,B=98,99`, or several of them with commas between.
fn with_missing(mut frame: Frame, setting: &str) -> Result<Frame> {
    if split_names(&frame, setting).is_none() && !is_misspelt(&frame, setting) {
        // It is a list of codes for every column, of which one holds the sign, as `<=5` does.
        let names = frame.names().to_vec();
        return frame.with_missing(&names, setting.split(','));
    }
    let mut rest = setting;
    while let Some((names, after)) = split_names(&frame, rest).or(rest.split_once('=')) {
        let next =
            after.match_indices(',').find(|&(comma, _)| split_names(&frame, &after[comma + 1..]).is_some());
        let codes;
        (codes, rest) = next.map_or((after, ""), |(comma, _)| (&after[..comma], &after[comma + 1..]));
        frame = frame.with_missing(&[names], codes.split(','))?;
    }
    Ok(frame)
}

/// Parts a text at the `=` that follows names of columns, which may hold one themselves.
fn split_names<'a>(frame: &Frame, text: &'a str) -> Option<(&'a str, &'a str)> {
    let mut parts = text.match_indices('=').map(|(sign, _)| (&text[..sign], &text[sign + 1..]));
    parts.find(|(names, _)| frame.select(&[names]).is_ok())
}

/// Whether the table holds what follows the `=`, and nothing with the `=` in it.
fn is_misspelt(frame: &Frame, setting: &str) -> bool {
    let holds = |code: &str| {
        let is_code = |column: FrameColumn<'_>, row| {
            column.written(row).eq_ignore_ascii_case(code)
                || column.number(row).is_some_and(|number| code.parse() == Ok(number))
        };
        frame.columns().any(|column| (0..frame.n_rows()).any(|row| is_code(column, row)))
    };
    let Some((names, codes)) = setting.split_once('=') else { return false };
    names.ends_with(char::is_alphanumeric)
        && codes.split(',').any(holds)
        && !setting.split(',').filter(|code| code.contains('=')).any(holds)
}

fn character(word: &str) -> Result<char, &'static str> {
    match word {
        "tab" | r"\t" => Ok('\t'),
        "space" => Ok(' '),
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        "point" => Ok('.'),
        _ => word.parse().map_err(|_| "give one character, or tab, space, comma, semicolon or point"),
    }
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Columns (lists take ranges, as in A:F)")]
pub struct RoleArgs {
    /// Columns to leave out
    #[arg(long, value_name = "A,B")]
    ignore: Vec<String>,

    /// Columns to fit, leaving out the others
    #[arg(long, value_name = "A,B")]
    columns: Vec<String>,

    /// Identifiers: left out of the fit, and copied into the assignments
    #[arg(long, value_name = "A,B")]
    id: Vec<String>,

    /// Outcomes and other outside variables: left out of the fit, and compared between the groups
    #[arg(long, value_name = "A,B")]
    describe: Vec<String>,

    /// Predictors of membership, fitted after the groups; --order A=LEVEL sets a reference
    #[arg(long, value_name = "A,B")]
    covariates: Vec<String>,

    /// Fit the covariates jointly with the groups, without the rows that lack one
    #[arg(long)]
    one_step: bool,

    /// Known labels: left out of the fit, and scored by adjusted Rand index
    #[arg(long, value_name = "A")]
    truth: Option<String>,

    /// Frequencies: a row of weight w counts as w rows
    #[arg(long, value_name = "A")]
    weights: Option<String>,

    /// A survey's weights, at any scale
    #[arg(long, value_name = "A")]
    sampling_weights: Option<String>,

    /// A survey's primary sampling units, for the standard errors
    #[arg(long, value_name = "A")]
    cluster: Option<String>,

    /// A survey's strata, for the standard errors
    #[arg(long, value_name = "A")]
    strata: Option<String>,

    /// Override the guess with binary, categorical, gaussian, count, ordinal, negative-binomial, zero-inflated, log-normal, student-t or log-t; without names, for every column
    #[arg(long = "type", value_name = "[A,B=]TYPE")]
    types: Vec<String>,

    /// The levels of some columns from low to high, as in size,fit=small,medium,large
    #[arg(long, value_name = "A,B=LOW,…,HIGH", value_parser = order)]
    order: Vec<(String, Vec<String>)>,

    /// Make gaps in binary and categorical columns a level of their own
    #[arg(long)]
    gaps_as_level: bool,
}

impl RoleArgs {
    pub fn roles(&self) -> Result<Roles> {
        let mut roles = Roles::new()
            .ignore(&self.ignore)
            .columns(&self.columns)
            .id(&self.id)
            .describe(&self.describe)
            .covariates(&self.covariates)
            .one_step(self.one_step)
            .gaps_as_level(self.gaps_as_level);
        roles = self.truth.iter().fold(roles, Roles::truth);
        roles = self.weights.iter().fold(roles, Roles::weights);
        roles = self.sampling_weights.iter().fold(roles, Roles::sampling_weights);
        roles = self.cluster.iter().fold(roles, Roles::cluster);
        roles = self.strata.iter().fold(roles, Roles::strata);
        roles = self.order.iter().fold(roles, |roles, (names, levels)| roles.order([names], levels));
        self.types.iter().try_fold(roles, |roles, setting| with_types(roles, setting))
    }
}

fn order(setting: &str) -> Result<(String, Vec<String>), &'static str> {
    const HINT: &str = "give columns and then their levels, as in size=small,medium,large";
    let (names, levels) = setting.split_once('=').ok_or(HINT)?;
    Ok((names.into(), cells(levels).ok_or(HINT)?))
}

fn long(setting: &str) -> Result<Long, &'static str> {
    match &cells(setting).unwrap_or_default()[..] {
        [id, key, value @ ..] if value.len() < 2 => Ok((id.clone(), key.clone(), value.first().cloned())),
        _ => Err("name two or three columns, as in document,word or person,item,answer"),
    }
}

/// Reads a line of CSV, so that quotes can keep a comma inside a cell.
fn cells(line: &str) -> Option<Vec<String>> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).trim(csv::Trim::All).from_reader(line.as_bytes());
    reader.deserialize().next()?.ok()
}

/// Applies `gaussian`, `A,B=count`, or several of them with commas between.
fn with_types(mut roles: Roles, setting: &str) -> Result<Roles> {
    let mut names = Vec::new();
    for part in setting.split(',') {
        if let Some((name, column_type)) = part.rsplit_once('=') {
            names.push(name);
            roles = roles.distribution(
                [std::mem::take(&mut names).join(",")],
                Distribution::from_type_or_name(column_type.trim())?,
            );
        } else {
            names.push(part);
        }
    }
    if !names.is_empty() {
        roles = roles.all_distributions(Distribution::from_type_or_name(names.join(",").trim())?);
    }
    Ok(roles)
}
