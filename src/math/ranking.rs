//! Kernels that compare a row's scores across components.

use pulp::Simd;

use super::{
    BLOCK, Lane, PerRow, add_scaled,
    elementary::{exp_with, ln_with},
};

/// Sets `tops` to each row's highest score.
#[pulp::with_simd(highest_scores = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn highest_with<'a, S: Simd>(simd: S, tops: &'a mut PerRow, scores: &'a [Lane]) {
    /// Vectors of rows whose tops stay in registers.
    const VECTORS: usize = 8;
    for (group, tops) in S::as_mut_simd_f64s(tops).0.as_chunks_mut::<VECTORS>().0.iter_mut().enumerate() {
        let mut highest = [simd.splat_f64s(f64::NEG_INFINITY); VECTORS];
        for lane in scores {
            let scores = &S::as_simd_f64s(&lane[..]).0.as_chunks::<VECTORS>().0[group];
            highest.iter_mut().zip(scores).for_each(|(top, &score)| *top = simd.max_f64s(*top, score));
        }
        *tops = highest;
    }
}

/// For each row, the lane of its highest score.
#[pulp::with_simd(leaders = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn leaders_with<'a, S: Simd>(simd: S, scores: &'a [Lane]) -> [usize; BLOCK] {
    let (mut tops, mut best) = ([0.0; BLOCK], [0; BLOCK]);
    highest_with(simd, &mut tops, scores);
    for (index, lane) in scores.iter().enumerate().rev() {
        for ((best, top), score) in best.iter_mut().zip(&tops).zip(&lane[..]) {
            *best = if score == top { index } else { *best };
        }
    }
    best
}

/// For each row: the lanes of its highest and next highest score, and the log-sum-exp of all its
/// scores but the highest. There must be two lanes or more.
#[pulp::with_simd(runners_up = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn runners_with<'a, S: Simd>(
    simd: S,
    scores: &'a [Lane],
) -> ([usize; BLOCK], [usize; BLOCK], PerRow) {
    let [mut best, mut next, mut second, mut rest, mut terms]: [PerRow; 5] = [[0.0; _]; _];
    let store = |target: &mut PerRow, at: usize, vector| S::as_mut_simd_f64s(target).0[at] = vector;
    let load = |source: &PerRow, at: usize| S::as_simd_f64s(source).0[at];
    for at in 0..BLOCK / S::F64_LANES {
        let (mut values, mut lanes) = ([simd.splat_f64s(f64::MIN); 2], [simd.splat_f64s(0.0); 2]);
        for (index, lane) in scores.iter().enumerate() {
            let (score, index) = (load(lane, at), simd.splat_f64s(index as f64));
            let (wins, places) =
                (simd.greater_than_f64s(score, values[0]), simd.greater_than_f64s(score, values[1]));
            lanes = [
                simd.select_f64s(wins, index, lanes[0]),
                simd.select_f64s(wins, lanes[0], simd.select_f64s(places, index, lanes[1])),
            ];
            values =
                [simd.max_f64s(score, values[0]), simd.max_f64s(simd.min_f64s(score, values[0]), values[1])];
        }
        store(&mut best, at, lanes[0]);
        store(&mut next, at, lanes[1]);
        store(&mut second, at, values[1]);
    }
    for (index, lane) in scores.iter().enumerate() {
        for at in 0..BLOCK / S::F64_LANES {
            let (lost, gap) = (simd.splat_f64s(-700.0), simd.sub_f64s(load(lane, at), load(&second, at)));
            let is_best = simd.equal_f64s(load(&best, at), simd.splat_f64s(index as f64));
            store(&mut terms, at, simd.select_f64s(is_best, lost, simd.max_f64s(gap, lost)));
        }
        exp_with(simd, &mut terms);
        add_scaled(&mut rest, 1.0, &terms);
    }
    ln_with(simd, &mut rest);
    add_scaled(&mut rest, 1.0, &second);
    (best.map(|lane| lane as usize), next.map(|lane| lane as usize), rest)
}

/// The scores that come near their row's highest, listed lane by lane.
pub(crate) struct Survivors {
    /// Lane `c` has the entries `starts[c]..starts[c + 1]`.
    pub starts: Vec<usize>,
    pub rows: Vec<u8>,
    /// The score less its row's highest.
    pub values: Vec<f64>,
}

const _: () = assert!(BLOCK == 1 << u8::BITS, "a byte indexes a lane without a bounds check");

impl Survivors {
    pub fn new(lanes: usize) -> Self {
        Self { starts: vec![0; lanes + 1], rows: vec![0; lanes * BLOCK], values: vec![0.0; lanes * BLOCK] }
    }

    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// Lists the scores of the first `n_rows` rows that lie within `reach` of `tops`.
    pub fn collect(&mut self, scores: &[Lane], tops: &PerRow, n_rows: usize, reach: f64) {
        collect_survivors(self, scores, tops, n_rows, reach);
    }
}

#[pulp::with_simd(collect_survivors = pulp::Arch::new())]
#[inline(always)]
pub(super) fn collect_with<'a, S: Simd>(
    _simd: S,
    survivors: &'a mut Survivors,
    scores: &'a [Lane],
    tops: &'a PerRow,
    n_rows: usize,
    reach: f64,
) {
    let Survivors { starts, rows, values } = survivors;
    let (rows, values) = (&mut rows[..], &mut values[..]);
    let (mut next, floors) = (0, tops.map(|top| (top - reach).max(f64::MIN)));
    for (lane, end) in scores.iter().zip(&mut starts[1..]) {
        for word in 0..n_rows.div_ceil(64) {
            let first = word * 64;
            let mut near = 0u64;
            for (bit, (score, floor)) in lane[first..][..64].iter().zip(&floors[first..][..64]).enumerate() {
                near |= u64::from(score >= floor) << bit;
            }
            near &= u64::MAX >> (first + 64).saturating_sub(n_rows);
            while near != 0 {
                let row = (first as u32 + near.trailing_zeros()) as u8;
                rows[next] = row;
                values[next] = lane[usize::from(row)] - tops[usize::from(row)];
                next += 1;
                near &= near - 1;
            }
        }
        *end = next;
    }
}
