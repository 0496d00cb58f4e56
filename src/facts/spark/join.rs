//! CBO's estimate of a join.

use super::{Columns, SparkStatistics, Statistics, has_counts, only_nulls, rescale};
use crate::plan::readings::{KeyPair, split_condition};
use crate::plan::relation::ColumnStatistics;
use crate::plan::{Expr, JoinType, Plan, field};

impl SparkStatistics {
    pub(super) fn join(&self, join: &Plan) -> Option<Statistics> {
        let [left_plan, right_plan] = join.children() else { return None };
        let (left, right) = (self.of(left_plan), self.of(right_plan));
        let left_rows = left.rows?;
        let (keeps_left, keeps_right) = match join.get(field::JoinType)? {
            JoinType::LeftSemi | JoinType::LeftAnti => {
                return Some(Statistics { size: left.size_of(join.output(), left_rows), ..left });
            }
            JoinType::LeftSingle | JoinType::Existence => return None,
            JoinType::Inner | JoinType::Cross => (false, false),
            JoinType::LeftOuter => (true, false),
            JoinType::RightOuter => (false, true),
            JoinType::FullOuter => (true, true),
        };
        let right_rows = right.rows?;
        let (pairs, _) = split_condition(left_plan, right_plan, join.get(field::Condition));
        let all_pairs = left_rows * right_rows;
        if pairs.is_empty() {
            let columns = left.all_columns().into_iter().chain(right.all_columns());
            return Some(Statistics::counted(join.output(), all_pairs, columns.collect()));
        }
        let most = match self.unique_sides(join) {
            (true, true) => left_rows.min(right_rows),
            (true, false) => right_rows,
            (false, true) => left_rows,
            (false, false) => all_pairs,
        };
        let (matches, keys) = match_keys(&left, &right, &pairs, all_pairs);
        let matches = matches.min(most);
        let unmatched = |kept: bool, rows: f64| if kept { (rows - matches).max(0.0) } else { 0.0 };
        let rows = matches + unmatched(keeps_left, left_rows) + unmatched(keeps_right, right_rows);

        let after = |column: &Expr| {
            let (old, own_rows, kept) = match left.column(column) {
                Some(old) => (old, left_rows, keeps_left),
                None => (right.column(column)?, right_rows, keeps_right),
            };
            Some(match (matches == 0.0, kept) {
                (true, true) => ColumnStatistics { nulls: old.nulls.map(|nulls| nulls + rows - own_rows), ..old },
                (true, false) => only_nulls(column.data_type(), rows),
                (false, _) if kept || matches == all_pairs => old,
                (false, _) => keys.get(&column.id()?).copied().unwrap_or_else(|| rescale(old, old, own_rows, rows)),
            })
        };
        let columns = join.output().iter().filter(|_| rows > 0.0).filter_map(|column| column.id().zip(after(column)));
        Some(Statistics::counted(join.output(), rows, columns.collect()))
    }
}

/// The matches that the most selective key allows, and the keys' statistics among them.
fn match_keys(left: &Statistics, right: &Statistics, pairs: &[KeyPair], all_pairs: f64) -> (f64, Columns) {
    let (mut matches, mut keys) = (all_pairs, Columns::default());
    for pair in pairs.iter().filter(|pair| !pair.null_safe) {
        let sides = left.column(&pair.left).filter(has_counts).zip(right.column(&pair.right).filter(has_counts));
        let Some((a, b)) = sides else { continue };
        let range = a.range.zip(b.range).map(|(a, b)| (a.0.max(b.0), a.1.min(b.1)));
        let is_text = pair.left.data_type().is_string() || *pair.left.data_type() == crate::plan::DataType::Binary;
        if !is_text && range.is_none_or(|(low, high)| low > high) {
            return (0.0, keys);
        }
        let (ours, theirs) = (a.distinct.unwrap_or_default(), b.distinct.unwrap_or_default());
        matches = matches.min((all_pairs / ours.max(theirs)).ceil());
        let width = a.width.zip(b.width).map(|(a, b)| ((a + b) / 2.0).floor());
        let joined = ColumnStatistics { distinct: Some(ours.min(theirs)), nulls: Some(0.0), range, width };
        keys.extend([&pair.left, &pair.right].into_iter().filter_map(Expr::id).map(|id| (id, joined)));
    }
    (matches, keys)
}
