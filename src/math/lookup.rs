//! The product of a 0/1 matrix and per-component weights, by table lookup.
//!
//! For packed bits the table holds the sum of the weights for every value of a byte, so eight
//! columns cost one vector addition. For lists it holds each feature's weights.

use std::ops::Range;

use pulp::Simd;

use super::{Indicators, Lane, Precision, Real, byte_wide};

/// Components that share a table. Their sums fit in registers.
const WIDEST_TILE: usize = 32;
const TURNED_ROWS: usize = 16;
const CACHE_LINE: usize = 64;
/// A table by whole bytes pays when it is reused often and stays in the second-level cache.
const BYTE_TABLE_ROWS: usize = 2048;
const BYTE_TABLE_SIZE: usize = 256 << 10;

pub(crate) enum FeatureWeights {
    Single(Vec<Tile<f32>>),
    Double(Vec<Tile<f64>>),
    #[cfg(target_arch = "x86_64")]
    InRegisters(super::avx512::SubsetSums),
}

impl FeatureWeights {
    /// `weights[c][f]` is what feature `f` adds to component `c`'s score.
    pub fn new(weights: &[Vec<f64>], indicators: &Indicators, n_rows: usize, precision: Precision) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let (Some(simd), Indicators::Dense { width, .. }, Precision::Single) =
            (pulp::x86::V4::try_new(), indicators, precision)
        {
            return Self::InRegisters(super::avx512::SubsetSums::new(simd, weights, *width));
        }
        match precision {
            Precision::Single => Self::Single(tiles(weights, indicators, n_rows)),
            Precision::Double => Self::Double(tiles(weights, indicators, n_rows)),
        }
    }

    /// Adds the weights of each row's features to each component's lane or, given `offsets`, to its offset.
    pub fn score(
        &self,
        indicators: &Indicators,
        rows: Range<usize>,
        offsets: Option<&[f64]>,
        scores: &mut [Lane],
    ) {
        match self {
            Self::Single(tiles) => score_tiles(tiles, indicators, rows, offsets, scores),
            Self::Double(tiles) => score_tiles(tiles, indicators, rows, offsets, scores),
            #[cfg(target_arch = "x86_64")]
            Self::InRegisters(sums) => {
                let Indicators::Dense { width, bytes } = indicators else {
                    unreachable!("these sums are made for packed bits")
                };
                sums.score(bytes, *width, rows, offsets, scores);
            }
        }
    }
}

/// With an offset the scores are only written, which is faster than reading them too.
#[inline(always)]
pub(super) fn add_sums(scores: &mut [f64], offset: Option<f64>, sums: impl Iterator<Item = f64>) {
    match offset {
        Some(offset) => scores.iter_mut().zip(sums).for_each(|(score, sum)| *score = offset + sum),
        None => scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += sum),
    }
}

pub(super) fn tiles<T: Real>(weights: &[Vec<f64>], indicators: &Indicators, n_rows: usize) -> Vec<Tile<T>> {
    weights.chunks(WIDEST_TILE).map(|tile| Tile::new(tile, indicators, n_rows)).collect()
}

pub(crate) struct Tile<T> {
    /// Entries of `lanes` numbers each, from `start`, which is aligned to a cache line.
    table: Vec<T>,
    start: usize,
    lanes: usize,
    /// Features that one lookup covers: 8 or 4 for packed bits, 1 for lists.
    span: usize,
}

impl<T: Real> Tile<T> {
    fn new(weights: &[Vec<f64>], indicators: &Indicators, n_rows: usize) -> Self {
        let lanes = weights.len().next_multiple_of(8);
        let (span, entries) = match *indicators {
            Indicators::Sparse { .. } => (1, weights[0].len()),
            Indicators::Dense { width, .. } => {
                let fits = width * 256 * lanes * size_of::<T>() <= BYTE_TABLE_SIZE;
                if fits && n_rows >= BYTE_TABLE_ROWS { (8, width * 256) } else { (4, width * 32) }
            }
        };
        let mut table = vec![T::default(); entries * lanes + CACHE_LINE];
        let start = table.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        fill_table(&mut table[start..][..entries * lanes], weights, lanes, span);
        Self { table, start, lanes, span }
    }

    #[inline(always)]
    fn score<S: Simd, const LANES: usize>(
        &self,
        simd: S,
        indicators: &Indicators,
        rows: Range<usize>,
        offsets: Option<&[f64]>,
        scores: &mut [Lane],
    ) {
        let entries = self.table[self.start..].as_chunks::<LANES>().0;
        // Sums come out row by row and scores lie component by component: turn some rows at a time.
        let mut sums = [[T::default(); LANES]; TURNED_ROWS];
        for (group, first) in rows.clone().step_by(TURNED_ROWS).enumerate() {
            for (sum, row) in sums.iter_mut().zip(first..rows.end) {
                *sum = self.sum(simd, entries, indicators, row);
            }
            for (component, lane) in scores.iter_mut().enumerate().take(LANES) {
                let (scores, offset) =
                    (&mut lane.as_chunks_mut::<TURNED_ROWS>().0[group], offsets.map(|all| all[component]));
                add_sums(scores, offset, sums.iter().map(|sum| sum[component].into()));
            }
        }
    }

    #[inline(always)]
    fn sum<S: Simd, const LANES: usize>(
        &self,
        simd: S,
        entries: &[[T; LANES]],
        indicators: &Indicators,
        row: usize,
    ) -> [T; LANES] {
        let mut sum = [T::default(); LANES];
        match indicators {
            Indicators::Dense { width, bytes } if self.span == 8 => {
                for (table, &byte) in entries.as_chunks::<256>().0.iter().zip(&bytes[row * width..][..*width])
                {
                    T::add(simd, &mut sum, &table[usize::from(byte)]);
                }
            }
            Indicators::Dense { width, bytes } => {
                for (table, &byte) in entries.as_chunks::<32>().0.iter().zip(&bytes[row * width..][..*width])
                {
                    let mut entry = table[usize::from(byte & 15)];
                    T::add(simd, &mut entry, &table[16 + usize::from(byte >> 4)]);
                    T::add(simd, &mut sum, &entry);
                }
            }
            Indicators::Sparse { starts, features } => {
                for &feature in &features[starts[row]..starts[row + 1]] {
                    T::add(simd, &mut sum, &entries[feature as usize]);
                }
            }
        }
        sum
    }
}

#[pulp::with_simd(fill_table = byte_wide())]
#[inline(always)]
fn fill_with<'a, S: Simd, T: Real>(
    simd: S,
    table: &'a mut [T],
    weights: &'a [Vec<f64>],
    lanes: usize,
    span: usize,
) {
    let entry_of = |feature: usize| {
        if span == 1 { feature } else { ((feature / span) << span) + (1 << (feature % span)) }
    };
    for feature in 0..weights[0].len() {
        let Some(entry) = table.get_mut(entry_of(feature) * lanes..(entry_of(feature) + 1) * lanes) else {
            break;
        };
        entry.iter_mut().zip(weights).for_each(|(cell, weights)| *cell = T::narrow(weights[feature]));
    }
    if span == 1 {
        return;
    }
    // Every other entry is that of its highest bit plus that of the remaining bits.
    for group in table.as_chunks_mut::<8>().0.chunks_exact_mut((lanes / 8) << span) {
        for bit in 1..span {
            let (lower, upper) = group.split_at_mut((lanes / 8) << bit);
            let (highest, upper) = upper.split_at_mut(lanes / 8);
            for ((sum, rest), highest) in
                upper.iter_mut().zip(&lower[lanes / 8..]).zip(highest.iter().cycle())
            {
                *sum = *rest;
                T::add(simd, sum, highest);
            }
        }
    }
}

#[pulp::with_simd(score_tiles = byte_wide())]
#[inline(always)]
pub(super) fn score_with<'a, S: Simd, T: Real>(
    simd: S,
    tiles: &'a [Tile<T>],
    indicators: &'a Indicators,
    rows: Range<usize>,
    offsets: Option<&'a [f64]>,
    scores: &'a mut [Lane],
) {
    for (index, (tile, scores)) in tiles.iter().zip(scores.chunks_mut(WIDEST_TILE)).enumerate() {
        let offsets = offsets.map(|all| &all[index * WIDEST_TILE..]);
        match tile.lanes {
            8 => tile.score::<S, 8>(simd, indicators, rows.clone(), offsets, scores),
            16 => tile.score::<S, 16>(simd, indicators, rows.clone(), offsets, scores),
            24 => tile.score::<S, 24>(simd, indicators, rows.clone(), offsets, scores),
            _ => tile.score::<S, WIDEST_TILE>(simd, indicators, rows.clone(), offsets, scores),
        }
    }
}
