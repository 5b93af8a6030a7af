//! Reads a 0/1 matrix in MatrixMarket's coordinate format.

use super::{Reader, chunks::Chunks, records::Fault};
use crate::{
    Error, Frame, Place, Result,
    data::{frame::check_size, wording::quote},
    message::{Message, Setting},
};

pub(super) const BANNER: &str = "%%matrixmarket";
/// Cell Ranger writes this comment, and has a column for each cell.
const TENX_COMMENT: &str = "%metadata_json";
/// A size line may promise this many rows beyond a hundred for each entry. More is taken for damage,
/// since rows cost memory even when they are empty.
const SPARE_ROWS: usize = 1 << 20;

pub(super) fn read(chunks: Chunks<'_>, options: &Reader) -> Result<Frame> {
    let (mut symmetric, mut matrix, mut is_tenx) = (None, None::<Matrix<'_>>, false);
    chunks.for_each_line(options.layout.skip.unwrap_or(0), |line, text| {
        let text = text.trim();
        let fault = |problem: Message| Fault { line, problem: message![quote(text), " ", problem] }.after(0);
        match (symmetric, &mut matrix) {
            _ if text.is_empty() => {}
            (None, _) => symmetric = Some(is_symmetric(text).map_err(|problem| fault(problem.into()))?),
            _ if text.starts_with('%') => is_tenx |= text.starts_with(TENX_COMMENT),
            (Some(symmetric), None) => {
                let mut size = size(text)
                    .ok_or_else(|| fault("is not the numbers of rows, columns and entries".into()))?;
                if options.layout.transpose {
                    size.swap(0, 1);
                }
                check_size(size[0], size[1])?;
                matrix =
                    Some(Matrix::new(size, symmetric, options).map_err(|problem| fault(problem.into()))?);
            }
            (_, Some(matrix)) => matrix.add(text).map_err(fault)?,
        }
        Ok(())
    })?;
    let note = note!(
        Layout,
        "The rows of a 10x matrix are genes; to group its cells, name its folder instead, or pass ",
        Setting::Transpose.on(),
        "."
    );
    Ok(matrix
        .ok_or_else(super::no_rows)?
        .finish()?
        .with_notes((is_tenx && !options.layout.transpose).then_some(note)))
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

struct Matrix<'a> {
    n_rows: usize,
    columns: Vec<Vec<u32>>,
    symmetric: bool,
    n_promised: usize,
    n_entries: usize,
    options: &'a Reader,
}

impl<'a> Matrix<'a> {
    fn new(
        [n_rows, n_columns, n_promised]: [usize; 3],
        symmetric: bool,
        options: &'a Reader,
    ) -> Result<Self, &'static str> {
        if symmetric && n_rows != n_columns {
            return Err("is not square, as a symmetric matrix must be");
        }
        if n_rows > n_promised.saturating_mul(100).saturating_add(SPARE_ROWS) {
            return Err("promises far more rows than entries; leave out the empty rows");
        }
        let columns = vec![Vec::new(); n_columns];
        Ok(Self { n_rows, columns, symmetric, n_promised, n_entries: 0, options })
    }

    fn add(&mut self, entry: &str) -> Result<(), Message> {
        let mut fields = entry.split_ascii_whitespace();
        let mut index = || fields.next()?.parse::<usize>().ok()?.checked_sub(1);
        let (row, column) = (index().zip(index()))
            .map(|(row, column)| if self.options.layout.transpose { (column, row) } else { (row, column) })
            .filter(|&(row, column)| row < self.n_rows && column < self.columns.len())
            .ok_or("is not a row and a column of the matrix, counted from 1")?;
        self.n_entries += 1;
        let value = (fields.next().map_or(Ok(1.0), str::parse::<f64>).ok())
            .filter(|value| value.is_finite() && fields.next().is_none())
            .ok_or("is not a row, a column and a number")?;
        if value != 0.0 && value != 1.0 && !self.options.binarise {
            return Err(message![
                "holds a value other than 0 or 1; pass ",
                Setting::Binarise.on(),
                " to count any number but 0 as 1, or save counts and measurements as CSV or Parquet"
            ]);
        }
        if value != 0.0 {
            self.columns[column].push(row as u32);
            if self.symmetric {
                self.columns[row].push(column as u32);
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Frame> {
        let Self { n_promised, n_entries, .. } = self;
        if n_entries != n_promised {
            let problem =
                format!("the file promises {n_promised} entries and holds {n_entries}; write it again");
            return Err(Error::data(Place::default(), problem));
        }
        Frame::from_ones(self.n_rows, (0..).map(|index| format!("x{index}")).zip(self.columns))
    }
}
