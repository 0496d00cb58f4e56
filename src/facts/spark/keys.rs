//! Spark's `distinctKeys`: the sets of columns that it knows to be unique.

use itertools::Itertools;

use super::{SparkStatistics, keeps_rows_apart};
use crate::plan::readings::{KeyPair, split_condition};
use crate::plan::{AttributeSet, Expr, JoinType, Plan, View, field, op};

pub(super) type DistinctKeys = Vec<AttributeSet>;

impl SparkStatistics {
    /// Whether the left and the right input of an equi-join are unique on their keys.
    pub(super) fn unique_sides(&self, join: &Plan) -> (bool, bool) {
        let [left, right] = join.children() else { return (false, false) };
        let (left_keys, right_keys) = (self.distinct_keys(left), self.distinct_keys(right));
        if left_keys.is_empty() && right_keys.is_empty() {
            return (false, false);
        }
        let (pairs, _) = split_condition(left, right, join.get(field::Condition));
        let covers = |unique: &DistinctKeys, side: fn(&KeyPair) -> &Expr| {
            // Spark joins on functions of a null-safe key's operands, which hide them.
            let keys = AttributeSet::of(pairs.iter().filter(|pair| !pair.null_safe).map(side));
            !pairs.is_empty() && unique.iter().any(|unique| unique.is_subset(&keys))
        };
        (covers(&left_keys, |pair| &pair.left), covers(&right_keys, |pair| &pair.right))
    }

    pub fn is_unique_on(&self, plan: &Plan, keys: &[Expr]) -> bool {
        let keys = AttributeSet::of(keys);
        self.distinct_keys(plan).iter().any(|unique| unique.is_subset(&keys))
    }

    fn distinct_keys(&self, plan: &Plan) -> DistinctKeys {
        let Some(child) = plan.children().first() else { return Vec::new() };
        self.keys.of(plan, || match plan.view() {
            View::Project(list) => project(&self.keys_as_columns(child), list.columns),
            View::Aggregate(op::Aggregate { keys: grouping, results, .. }) => {
                let mut unique = self.keys_as_columns(child);
                let within = |part: &[Expr], whole: &[Expr]| part.iter().all(|a| whole.iter().any(|b| a.same_value(b)));
                if !unique.iter().any(|key| within(key, grouping)) {
                    unique.retain(|key| !within(grouping, key));
                    unique.push(grouping.to_vec());
                }
                project(&unique, results)
            }
            View::GlobalLimit(_) | View::Offset(_) if self.max_rows(plan).is_some_and(|rows| rows <= 1.0) => {
                plan.output().iter().map(|column| AttributeSet::of([column])).collect()
            }
            View::GlobalLimit(_) | View::Offset(_) | View::LocalLimit(_) | View::Tail(_) => self.distinct_keys(child),
            View::Join(_) => self.join_keys(plan),
            View::WindowGroupLimit(_) => Vec::new(),
            _ if keeps_rows_apart(plan) => self.distinct_keys(child),
            _ => Vec::new(),
        })
    }

    fn keys_as_columns(&self, plan: &Plan) -> Vec<Vec<Expr>> {
        let columns = |key: &AttributeSet| plan.output().iter().filter(|column| key.holds(column)).cloned().collect();
        self.distinct_keys(plan).iter().map(columns).collect()
    }

    fn join_keys(&self, join: &Plan) -> DistinctKeys {
        use JoinType::*;
        let [left, right] = join.children() else { return Vec::new() };
        match (join.get(field::JoinType), self.unique_sides(join)) {
            (Some(Inner), (true, true)) => [self.distinct_keys(left), self.distinct_keys(right)].concat(),
            (Some(LeftSemi | LeftAnti), _) | (Some(Inner | LeftOuter), (_, true)) => self.distinct_keys(left),
            (Some(Inner | RightOuter), (true, _)) => self.distinct_keys(right),
            _ => Vec::new(),
        }
    }
}

/// The keys that survive a list of columns, under their own names or their last aliases.
fn project(unique: &[Vec<Expr>], list: &[Expr]) -> DistinctKeys {
    let kept = |part: &Expr| list.iter().find(|column| column.same_value(part))?.id();
    let renamed = |part: &Expr| {
        let alias = list.iter().rev().find(|column| !column.is_attribute() && column.operand().same_value(part));
        alias.and_then(Expr::id).or_else(|| kept(part))
    };
    let both = |key: &Vec<Expr>| -> [Option<AttributeSet>; 2] {
        [key.iter().map(renamed).collect(), key.iter().map(kept).collect()]
    };
    unique.iter().flat_map(both).flatten().unique().collect()
}
