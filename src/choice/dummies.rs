//! Sets of binary columns of which no row has two: one variable, saved as a column for each level.

use super::{
    levels::LevelColumns,
    pick::{Judge, Pick, free},
};
use crate::recode::Part;

/// Each set, by its columns' positions in `columns`, and its fit as one column.
pub(super) fn find(columns: &LevelColumns<'_>, judge: Judge<'_>) -> Vec<(Vec<usize>, Pick)> {
    let (count, n_rows) = (columns.columns.len(), columns.rows.len);
    let mut is_open: Vec<bool> =
        (0..count).map(|at| columns.n_levels(at) == 2 && columns.may_join(at)).collect();
    let (mut found, mut holder) = (Vec::new(), vec![None; n_rows]);
    for first in 0..count {
        let (mut set, mut n_held) = (Vec::<usize>::new(), 0);
        for at in
            (first..count.min(first + columns.tuning.widest)).filter(|&at| is_open[first] && is_open[at])
        {
            let ones = columns.rows_with(at, Some(1));
            let is_next = set.last().is_none_or(|last| last + 1 == at);
            let is_telling = (n_held * ones.len()) as f64 >= columns.tuning.telling_rows * n_rows as f64;
            if (is_next || is_telling) && ones.iter().all(|&row| holder[row as usize].is_none()) {
                ones.iter().for_each(|&row| holder[row as usize] = Some(set.len()));
                n_held += ones.len();
                set.push(at);
            }
        }
        if set.len() > 1 {
            set.iter().for_each(|&at| is_open[at] = false);
            found.push((set.clone(), fit(columns, &set, &holder, judge)));
        }
        set.iter()
            .flat_map(|&at| columns.rows_with(at, Some(1)))
            .for_each(|&row| holder[row as usize] = None);
    }
    found
}

/// `holder` has each row's 1, by its position in the set.
fn fit(columns: &LevelColumns<'_>, set: &[usize], holder: &[Option<usize>], judge: Judge<'_>) -> Pick {
    let mut levels: Vec<Option<usize>> =
        holder.iter().map(|one| Some(one.map_or(0, |one| one + 1))).collect();
    for &row in set.iter().flat_map(|&at| columns.rows_with(at, None)) {
        levels[row as usize] = holder[row as usize].map(|one| one + 1);
    }
    let has_reference = levels.contains(&Some(0));
    let skipped = usize::from(!has_reference);
    let fitted = judge.levels(free(set.len() + 1 - skipped), |row| Some(levels[row]? - skipped));
    let part = Part::Dummies { columns: set.iter().map(|&at| columns.columns[at]).collect(), has_reference };
    Pick::new(part, fitted, columns.naming(set.len()))
}
