//! A 0/1 matrix, stored as bits or as lists, whichever a pass reads faster.

use std::cmp::{Ordering, Reverse};

use pulp::Simd;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Indicators {
    /// Feature `f` of a row is bit `f % 8` of its byte `f / 8`. Features past `width` bytes are 0.
    Dense { width: usize, bytes: Vec<u8> },
    /// The features of row `r` are `features[starts[r]..starts[r + 1]]`, ascending.
    Sparse { starts: Vec<usize>, features: Vec<u32> },
}

impl Indicators {
    /// Lists cost a step per 1 and bits a step per byte.
    pub fn prefers_sparse(n_rows: usize, n_ones: usize, width: usize) -> bool {
        n_ones < n_rows * width
    }

    #[inline]
    pub fn for_each_feature(&self, row: usize, mut visit: impl FnMut(usize)) {
        match self {
            Self::Dense { width, bytes } => {
                for (index, &byte) in bytes[row * width..][..*width].iter().enumerate() {
                    let mut rest = byte;
                    while rest != 0 {
                        visit(index * 8 + rest.trailing_zeros() as usize);
                        rest &= rest - 1;
                    }
                }
            }
            Self::Sparse { starts, features } => {
                features[starts[row]..starts[row + 1]].iter().for_each(|&feature| visit(feature as usize));
            }
        }
    }

    /// No row has a feature from this one on.
    pub fn reach(&self) -> usize {
        match self {
            Self::Dense { width, .. } => 8 * width,
            Self::Sparse { .. } => usize::MAX,
        }
    }

    /// The mean size of a row, which a pass's cost follows.
    pub fn bytes_per_row(&self) -> f64 {
        match self {
            Self::Dense { width, .. } => *width as f64,
            Self::Sparse { starts, features } => size_of_val(&features[..]) as f64 / starts.len() as f64,
        }
    }

    /// A row as stored: two rows of one matrix are equal when these are.
    #[inline]
    pub fn row_bytes(&self, row: usize) -> &[u8] {
        match self {
            Self::Dense { width, bytes } => &bytes[row * width..][..*width],
            Self::Sparse { starts, features } => {
                bytemuck::cast_slice(&features[starts[row]..starts[row + 1]])
            }
        }
    }

    /// How many features one of two rows has and the other lacks.
    #[inline(always)]
    pub fn distance(&self, first: usize, second: usize) -> usize {
        match self {
            Self::Dense { .. } => {
                let ((words, rest), (other_words, other_rest)) =
                    (self.row_bytes(first).as_chunks(), self.row_bytes(second).as_chunks());
                let words = words
                    .iter()
                    .zip(other_words)
                    .map(|(&a, &b)| u64::from_le_bytes(a) ^ u64::from_le_bytes(b));
                let rest = rest.iter().zip(other_rest).map(|(a, b)| u64::from(a ^ b));
                (words.map(u64::count_ones).sum::<u32>() + rest.map(u64::count_ones).sum::<u32>()) as usize
            }
            Self::Sparse { starts, features } => {
                let [ours, theirs] = [first, second].map(|row| &features[starts[row]..starts[row + 1]]);
                let (mut a, mut b, mut shared) = (0, 0, 0);
                while let (Some(left), Some(right)) = (ours.get(a), theirs.get(b)) {
                    shared += usize::from(left == right);
                    a += usize::from(left <= right);
                    b += usize::from(left >= right);
                }
                ours.len() + theirs.len() - 2 * shared
            }
        }
    }

    /// Of two rows, the one that lacks the lowest feature in which they differ comes first.
    pub fn order(&self, first: usize, second: usize) -> Ordering {
        match self {
            Self::Dense { .. } => {
                let bits = |row| self.row_bytes(row).iter().map(|byte| byte.reverse_bits());
                bits(first).cmp(bits(second))
            }
            Self::Sparse { starts, features } => {
                let list = |row: usize| features[starts[row]..starts[row + 1]].iter().map(Reverse);
                list(first).cmp(list(second))
            }
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            &Self::Dense { width, .. } => {
                let mut bytes = Vec::with_capacity(rows.len() * width);
                rows.iter().for_each(|&row| bytes.extend_from_slice(self.row_bytes(row)));
                Self::Dense { width, bytes }
            }
            Self::Sparse { starts, features } => {
                let (mut kept_starts, mut kept) = (vec![0], Vec::new());
                for &row in rows {
                    kept.extend_from_slice(&features[starts[row]..starts[row + 1]]);
                    kept_starts.push(kept.len());
                }
                Self::Sparse { starts: kept_starts, features: kept }
            }
        }
    }

    /// Keeps some rows, which must ascend.
    pub fn retain(&mut self, rows: impl Iterator<Item = usize>) {
        match self {
            Self::Dense { width, bytes } => {
                let mut end = 0;
                for row in rows {
                    bytes.copy_within(row * *width..(row + 1) * *width, end);
                    end += *width;
                }
                bytes.truncate(end);
                bytes.shrink_to_fit();
            }
            Self::Sparse { starts, features } => {
                let (mut kept, mut end) = (vec![0], 0);
                for row in rows {
                    features.copy_within(starts[row]..starts[row + 1], end);
                    end += starts[row + 1] - starts[row];
                    kept.push(end);
                }
                features.truncate(end);
                features.shrink_to_fit();
                *starts = kept;
            }
        }
    }

    /// Takes each row's ascending features as [`Self::Sparse`] holds them, and picks the storage.
    pub fn from_lists(starts: Vec<usize>, features: Vec<u32>) -> Self {
        let n_rows = starts.len() - 1;
        let width = features.iter().max().map_or(0, |&last| last as usize / 8 + 1);
        if Self::prefers_sparse(n_rows, features.len(), width) {
            return Self::Sparse { starts, features };
        }
        let mut bytes = vec![0; n_rows * width];
        for (row, span) in starts.windows(2).enumerate() {
            for &feature in &features[span[0]..span[1]] {
                bytes[row * width + feature as usize / 8] |= 1 << (feature % 8);
            }
        }
        Self::Dense { width, bytes }
    }
}

/// Adds `factor` times each row's [`Indicators::distance`] from one of them.
#[pulp::with_simd(add_row_distances = super::byte_wide())]
#[inline(always)]
pub(crate) fn distances_with<'a, S: Simd>(
    _simd: S,
    sums: &'a mut [f64],
    factor: f64,
    indicators: &'a Indicators,
    from: usize,
) {
    for (row, sum) in sums.iter_mut().enumerate() {
        *sum += factor * indicators.distance(row, from) as f64;
    }
}
