//! Reads a 0/1 matrix in MatrixMarket's coordinate format.

use super::{
    chunks::{Chunks, NO_DELIMITER, as_text},
    records::Fault,
};
use crate::{
    Error, Frame, Place, Result,
    data::{frame::check_size, wording::quote},
};

pub(super) const BANNER: &str = "%%matrixmarket";
/// A size line may promise this many rows beyond a hundred for each entry. More is taken for damage,
/// since rows cost memory even when they are empty.
const SPARE_ROWS: usize = 1 << 20;

pub(super) fn read(mut chunks: Chunks<'_>) -> Result<Frame> {
    let (mut symmetric, mut matrix, mut line) = (None, None::<Matrix>, 0);
    while let Some(chunk) = chunks.next(NO_DELIMITER)? {
        let text = as_text(&chunk).map_err(|fault| fault.after(line))?;
        for text in text.lines().flat_map(|text| text.split('\r')).map(str::trim) {
            line += 1;
            let fault = |problem: &str| Fault { line, problem: message![quote(text), " ", problem] }.after(0);
            match (symmetric, &mut matrix) {
                _ if text.is_empty() => {}
                (None, _) => symmetric = Some(is_symmetric(text).map_err(fault)?),
                _ if text.starts_with('%') => {}
                (Some(symmetric), None) => {
                    let size =
                        size(text).ok_or_else(|| fault("is not the numbers of rows, columns and entries"))?;
                    check_size(size[0], size[1])?;
                    matrix = Some(Matrix::new(size, symmetric).map_err(fault)?);
                }
                (_, Some(matrix)) => matrix.add(text).map_err(fault)?,
            }
        }
    }
    matrix.ok_or_else(super::no_rows)?.finish()
}

fn is_symmetric(banner: &str) -> Result<bool, &'static str> {
    match banner.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        [BANNER, "matrix", "coordinate", field, symmetry @ ("general" | "symmetric")]
            if field != "complex" =>
        {
            Ok(symmetry == "symmetric")
        }
        _ => Err(
            "does not start a sparse real matrix, as `%%MatrixMarket matrix coordinate pattern general` does; \
                  save other tables as CSV",
        ),
    }
}

fn size(line: &str) -> Option<[usize; 3]> {
    line.split_whitespace().map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

struct Matrix {
    n_rows: usize,
    columns: Vec<Vec<u32>>,
    symmetric: bool,
    n_promised: usize,
    n_entries: usize,
}

impl Matrix {
    fn new([n_rows, n_columns, n_promised]: [usize; 3], symmetric: bool) -> Result<Self, &'static str> {
        if symmetric && n_rows != n_columns {
            return Err("is not square, as a symmetric matrix must be");
        }
        if n_rows > n_promised.saturating_mul(100).saturating_add(SPARE_ROWS) {
            return Err("promises far more rows than entries; leave out the empty rows");
        }
        Ok(Self { n_rows, columns: vec![Vec::new(); n_columns], symmetric, n_promised, n_entries: 0 })
    }

    fn add(&mut self, entry: &str) -> Result<(), &'static str> {
        let mut fields = entry.split_ascii_whitespace();
        let mut index = |size: usize| {
            let index = fields.next().and_then(|field| field.parse::<usize>().ok()?.checked_sub(1));
            index
                .filter(|&index| index < size)
                .ok_or("is not a row and a column of the matrix, counted from 1")
        };
        let (row, column) = (index(self.n_rows)?, index(self.columns.len())?);
        self.n_entries += 1;
        match (fields.next().map_or(Ok(1.0), str::parse::<f64>), fields.next()) {
            (Ok(0.0), None) => {}
            (Ok(1.0), None) => {
                self.columns[column].push(row as u32);
                if self.symmetric {
                    self.columns[row].push(column as u32);
                }
            }
            _ => {
                return Err(
                    "holds a value other than 0 or 1; save counts and measurements as CSV or Parquet",
                );
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Frame> {
        let Self { n_promised, n_entries, .. } = self;
        if n_entries != n_promised {
            let problem =
                format!("the file promises {n_promised} entries and holds {n_entries}; write it again");
            return Err(Error::data(Place::default(), problem));
        }
        for rows in &mut self.columns {
            rows.sort_unstable();
            rows.dedup();
        }
        Frame::from_ones(self.n_rows, (0..).map(|index| format!("x{index}")).zip(self.columns))
    }
}
