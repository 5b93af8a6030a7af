//! The means of outside variables in classes that are known only through an imperfect assignment.
//!
//! The sum of a variable over the rows assigned to one class is expected to be `Σ N_t μ_t`, where `N_t` is those rows'
//! membership in class `t`. Solving that for `μ` is the correction of Bolck, Croon and Hagenaars, as Vermunt (2010) has it.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};

use crate::{
    Column,
    data::{Cell, Encoder, Rows},
    inference::{Anchor, Cases, Chunk},
    math::{
        arg_max,
        dense::{scale_rows, solve, stack},
    },
};

/// Each row is also assigned to the other classes by this much of its membership. That changes nothing, except that a class
/// which is no row's most probable still gets an equation.
const PROPORTIONAL: f64 = 1e-9;
/// A class with less than this much of a row that has a value has no mean.
const EMPTY: f64 = 1e-6;
/// The most means of one variable whose covariances are worked out.
const MOST_TESTED: usize = 600;

/// One way to divide the rows: sets of components.
pub(super) type Classes = Vec<Vec<usize>>;

/// The outside variables, and the ways to divide the rows by which each is summarised. A *job* is one of each.
pub(super) struct Outside<'a> {
    pub columns: &'a [Column],
    pub encoder: Encoder<'a>,
    pub divisions: Vec<Classes>,
}

/// One job's figures, by class and then by line: a level, or the number.
pub(super) struct Means {
    pub corrected: Array2<f64>,
    pub mean_squares: Array2<f64>,
    pub uncorrected: Array2<f64>,
    /// By class: the memberships of the rows that have a value, and whether the class has corrected means.
    pub rows: Array1<f64>,
    pub is_known: Vec<bool>,
    /// From the sums by assigned class to the means.
    inverse: Array2<f64>,
}

/// One job's part of a chunk.
struct Part<'a> {
    /// By row and line, with zeros for a gap.
    values: &'a Array2<f64>,
    /// By row and class, with zeros for a gap.
    shares: Array2<f64>,
    assigned: Array2<f64>,
    classes: &'a Classes,
}

impl Outside<'_> {
    fn values(&self, packed: &Rows) -> Vec<(Array2<f64>, Vec<f64>)> {
        let empty = |column: &Column| {
            (Array2::zeros((packed.len, column.levels().len().max(1))), vec![0.0; packed.len])
        };
        let mut all: Vec<_> = self.columns.iter().map(empty).collect();
        for row in 0..packed.len {
            for (cell, (values, is_present)) in packed.cells(row, self.columns).zip(&mut all) {
                match cell {
                    Some(Cell::Level(level)) => values[[row, level]] = 1.0,
                    Some(Cell::Number(number)) => values[[row, 0]] = number,
                    None => continue,
                }
                is_present[row] = 1.0;
            }
        }
        all
    }

    /// What `work` makes of each job's part of a chunk, variable by variable.
    fn each_job<T>(&self, chunk: &Chunk<'_>, mut work: impl FnMut(usize, Part<'_>) -> T) -> Vec<T> {
        let divide = |(index, classes): (usize, &Classes)| {
            let shares = chunk.shares_of(classes);
            let mut assigned = PROPORTIONAL * &shares;
            for (at, shares) in shares.outer_iter().enumerate() {
                assigned[[at, arg_max(shares.iter().copied())]] = 1.0;
            }
            // The first division is all rows as one class, and the only one that outliers count in.
            let assigned = if index == 0 { assigned } else { scale_rows(assigned.view(), &chunk.kept) };
            (shares, assigned)
        };
        let (divided, mut results) =
            (self.divisions.iter().enumerate().map(divide).collect::<Vec<_>>(), Vec::new());
        for (values, is_present) in &self.values(&self.encoder.pack(chunk.range.clone())) {
            for (classes, (shares, assigned)) in self.divisions.iter().zip(&divided) {
                let [shares, assigned] =
                    [shares, assigned].map(|matrix| scale_rows(matrix.view(), is_present));
                results.push(work(results.len(), Part { values, shares, assigned, classes }));
            }
        }
        results
    }

    pub fn means(&self, cases: &Cases<'_>) -> Vec<Means> {
        let sums = cases.sum(&|chunk| {
            let of_job = |_, Part { values, shares, assigned, .. }: Part<'_>| {
                let [masses, assigned] = [&shares, &assigned]
                    .map(|matrix| scale_rows(matrix.view(), &chunk.weights).reversed_axes());
                let rows = masses.sum_axis(Axis(1)).insert_axis(Axis(1));
                [
                    assigned.dot(&shares),
                    assigned.dot(values),
                    assigned.dot(&values.pow2()),
                    masses.dot(values),
                    rows,
                ]
            };
            self.each_job(chunk, of_job).concat()
        });
        let of_job = |[crossed, totals, squares, plain, rows]: &[Array2<f64>; 5]| {
            let mut is_known: Vec<bool> =
                crossed.sum_axis(Axis(0)).iter().map(|&rows| rows > EMPTY).collect();
            let system = Array2::from_shape_fn(crossed.dim(), |(a, b)| {
                if is_known[a] && is_known[b] { crossed[[a, b]] } else { f64::from(a == b) }
            });
            let [inverse, corrected, mean_squares] =
                [&Array2::eye(system.nrows()), totals, squares].map(|right| {
                    solve(system.view(), right.view()).unwrap_or_else(|| {
                        is_known.fill(false);
                        Array2::zeros(right.dim())
                    })
                });
            Means {
                corrected,
                mean_squares,
                uncorrected: plain / rows,
                rows: rows.column(0).to_owned(),
                is_known,
                inverse,
            }
        };
        sums.as_chunks().0.iter().map(of_job).collect()
    }

    /// For each job, its means' variances in their order, and their covariances if it is of the division `tested` and
    /// they are few enough. `means` are those at the anchor.
    pub fn variances(
        &self,
        anchor: &Anchor,
        cases: &Cases<'_>,
        means: &[Means],
        tested: usize,
    ) -> Vec<(Array1<f64>, Option<Array2<f64>>)> {
        // What a row adds to each class's mean, for each unit of its residual.
        let leverage = |job: usize, part: &Part<'_>| part.assigned.dot(&means[job].inverse.t());
        let slopes = cases.sum(&|chunk| {
            let gradients = anchor.gradients(chunk);
            let of_job = |job: usize, part: Part<'_>| {
                let leverage = scale_rows(leverage(job, &part).view(), &chunk.weights);
                let by_class = part
                    .classes
                    .iter()
                    .map(|class| gradients.of_totals(&chunk.shares, class, leverage.view()));
                stack(Axis(0), &by_class.collect::<Vec<_>>())
            };
            self.each_job(chunk, of_job)
        });
        let of_means = |(slopes, means): (&Array2<f64>, &Means)| {
            let (n_classes, n_lines) = means.corrected.dim();
            Array2::from_shape_fn((n_classes * n_lines, slopes.ncols()), |(mean, parameter)| {
                let (class, line) = (mean / n_lines, mean % n_lines);
                -(0..n_classes)
                    .map(|other| {
                        means.corrected[[other, line]] * slopes[[other * n_classes + class, parameter]]
                    })
                    .sum::<f64>()
            })
        };
        let slopes = stack(Axis(0), &slopes.iter().zip(means).map(of_means).collect::<Vec<_>>());
        let terms = |chunk: &Chunk<'_>| {
            let of_job = |job: usize, part: Part<'_>| {
                let (leverage, residuals) =
                    (leverage(job, &part), part.values - part.shares.dot(&means[job].corrected));
                Array2::from_shape_fn((chunk.len(), means[job].corrected.len()), |(at, mean)| {
                    leverage[[at, mean / residuals.ncols()]] * residuals[[at, mean % residuals.ncols()]]
                })
            };
            stack(Axis(1), &self.each_job(chunk, of_job))
        };
        let spans: Vec<Range<usize>> = means
            .iter()
            .scan(0, |end, means| Some(std::mem::replace(end, *end + means.corrected.len())..*end))
            .collect();
        let is_tested = |job: usize| job % self.divisions.len() == tested && spans[job].len() <= MOST_TESTED;
        let blocks: Vec<_> =
            (0..spans.len()).filter(|&job| is_tested(job)).map(|job| spans[job].clone()).collect();
        let variance = anchor.variance(cases, &terms, &slopes, &blocks);
        let mut blocks = variance.blocks.into_iter();
        let of_job = |(job, span): (usize, &Range<usize>)| {
            (
                variance.diagonal.slice(ndarray::s![span.clone()]).to_owned(),
                is_tested(job).then(|| blocks.next()).flatten(),
            )
        };
        spans.iter().enumerate().map(of_job).collect()
    }
}
