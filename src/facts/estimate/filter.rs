//! The rows that pass a condition.

use itertools::Itertools;
use smallvec::SmallVec;

use super::facts::{doubt, hull, intersection};
use super::{Estimate, Estimator, Values};
use crate::plan::expr::{Comparison, Flags, Role};
use crate::plan::{Expr, ExprId, field};

/// The fractions that pass where no statistic helps.
mod guess {
    pub const EQUAL: f64 = 0.05;
    pub const PATTERN: f64 = 0.1;
    pub const OTHER: f64 = 1.0 / 3.0;
    /// Beyond a range that is itself a guess, such as that of a sum.
    pub const OUTLIERS: f64 = 0.002;
    /// A test that a sum is above zero mostly guards a division.
    pub const POSITIVE: f64 = 0.9;
    /// Statistics may be stale, so they never prove that nothing passes.
    pub const LEAST: f64 = 1e-9;
}

/// Tests of different columns tend to agree, so each counts for this much of the more selective one before it.
const BACKOFF: f64 = 0.85;

impl Estimator<'_> {
    /// The rows that pass all the conjuncts.
    pub fn filter(&self, input: &Estimate, conjuncts: &[Expr]) -> Estimate {
        let (passing, fraction) = self.narrow(input, conjuncts);
        passing.thinned(input, input.rows * fraction)
    }

    /// The input with the tested columns narrowed, and the fraction of its rows that pass.
    pub(super) fn narrow(&self, input: &Estimate, conjuncts: &[Expr]) -> (Estimate, f64) {
        let mut passing = input.clone();
        let mut by_column: SmallVec<[(Option<ExprId>, f64); 8]> = SmallVec::new();
        for conjunct in conjuncts.iter().filter(|conjunct| !is_runtime_filter(conjunct)) {
            let column = conjunct.attributes().next().and_then(Expr::id);
            let fraction = self.test(&mut passing, conjunct);
            match by_column.iter_mut().find(|(tested, _)| *tested == column) {
                Some((_, so_far)) => *so_far *= fraction.clamp(0.0, 1.0),
                None => by_column.push((column, fraction.clamp(0.0, 1.0))),
            }
        }
        by_column.sort_by(|a, b| a.1.total_cmp(&b.1));
        let weighted = by_column.iter().zip(0..).map(|((_, fraction), rank)| fraction.powf(BACKOFF.powi(rank)));
        (passing, weighted.product::<f64>().max(guess::LEAST))
    }

    /// The fraction that passes dynamic pruning or a Bloom filter, if the condition is one.
    pub(super) fn runtime_filter(&self, input: &Estimate, condition: &Expr) -> Option<f64> {
        let (probes, build, keys) = match (condition.as_subquery(), condition.as_call("BloomFilterMightContain")) {
            (Some(subquery), _) => {
                let Role::Pruning { build_keys, key_indices, .. } = &subquery.role else { return None };
                let keys = key_indices.iter().filter_map(|index| build_keys.get(*index).cloned()).collect_vec();
                (condition.args(), &subquery.plan, keys)
            }
            (_, Some([filter, hash])) => {
                let aggregate = &filter.as_subquery()?.plan;
                let key = aggregate.get(field::Results).first()?.walk().find(|part| part.class() == hash.class())?;
                (hash.args(), aggregate.child()?, key.args().to_vec())
            }
            _ => return None,
        };
        Some(self.found_among(input, probes, &self.estimate(build), &keys))
    }

    /// The fraction of rows that pass. It narrows the columns tested, so that a later test sees what is left of them.
    fn test(&self, rows: &mut Estimate, condition: &Expr) -> f64 {
        if let Some((left, comparison, right)) = condition.as_comparison() {
            let (ours, theirs) = (self.values(rows, left), self.values(rows, right));
            return match (right.has(Flags::ATTRIBUTE), comparison.is_equality()) {
                (true, _) => compare_columns(rows, &ours, comparison, &theirs),
                (false, true) => among(rows, &ours, &[theirs]),
                (false, false) => beyond(rows, &ours, comparison, &theirs),
            };
        }
        if let Some((operand, members)) = condition.as_membership() {
            let (values, members) = (self.values(rows, operand), self.all_values(rows, members));
            return among(rows, &values, &members);
        }
        match (condition.class(), condition.args()) {
            ("Literal", _) => condition.position().unwrap_or_default(),
            ("Or", [_, _]) => self.any(rows, &condition.disjuncts()),
            ("Not", [denied]) => {
                let (passing, fraction) = self.narrow(rows, &denied.conjuncts());
                rows.doubt = passing.doubt;
                1.0 - fraction
            }
            ("IsNotNull", [operand]) => {
                let values = self.values(rows, operand);
                rows.narrow(&values, &Values { nulls: 0.0, ..values });
                (1.0 - values.nulls).max(guess::LEAST)
            }
            ("IsNull", [operand]) => match self.values(rows, operand) {
                Values { nulls: 0.0, guessed: true, .. } => guessed(rows, guess::EQUAL),
                values => values.nulls,
            },
            ("InSubquery", probes) => condition.as_subquery().map_or(guess::OTHER, |subquery| {
                rows.doubt += doubt::MODELLED;
                self.found_among(rows, probes, &self.estimate(&subquery.plan), subquery.plan.output())
            }),
            ("Like" | "RLike" | "StartsWith" | "EndsWith" | "Contains" | "LikeAny", _) => guessed(rows, guess::PATTERN),
            ("Attribute", _) => {
                rows.column_of(condition).and_then(|flag| flag.true_share).unwrap_or_else(|| guessed(rows, 0.5))
            }
            _ => guessed(rows, guess::OTHER),
        }
    }

    fn any(&self, rows: &mut Estimate, disjuncts: &[Expr]) -> f64 {
        let branches = disjuncts.iter().map(|disjunct| self.narrow(rows, &disjunct.conjuncts())).collect_vec();
        let mut exclusive = false;
        for (position, (_, column)) in rows.columns.iter_mut().enumerate() {
            let parts = || branches.iter().map(|(branch, _)| &branch.columns[position].1);
            let share = parts().map(|part| part.domain).sum::<f64>() / column.domain;
            if share <= 1.0 {
                let range = parts().map(|part| part.range).reduce(hull).flatten();
                let gaps = range.map_or(0.0, |range| (1.0 - share / column.share_within(range)).max(0.0));
                *column = Values { gaps, ..column.narrowed(share, range) };
                exclusive = true;
            }
        }
        rows.doubt = branches.iter().map(|(branch, _)| branch.doubt).fold(rows.doubt, f64::max);
        let fractions = branches.iter().map(|(_, fraction)| fraction);
        if exclusive { fractions.sum() } else { 1.0 - fractions.map(|fraction| 1.0 - fraction).product::<f64>() }
    }
}

fn is_runtime_filter(condition: &Expr) -> bool {
    matches!(condition.class(), "DynamicPruningSubquery" | "BloomFilterMightContain")
}

fn guessed(rows: &mut Estimate, fraction: f64) -> f64 {
    rows.doubt += doubt::GUESSED;
    fraction
}

/// Keeps `share` of a column's values.
fn keep(rows: &mut Estimate, values: &Values, share: f64, range: Option<(f64, f64)>) -> f64 {
    rows.doubt += doubt::MODELLED;
    rows.narrow(values, &values.narrowed(share, range));
    share * (1.0 - values.nulls)
}

/// Where a constant lies. For a scalar subquery, that is the middle of what it may return.
fn place(constant: &Values) -> Option<f64> {
    constant.range.map(|(low, high)| low.midpoint(high))
}

fn among(rows: &mut Estimate, values: &Values, constants: &[Values]) -> f64 {
    if values.guessed {
        return guessed(rows, 1.0 - (1.0 - guess::EQUAL).powf(constants.len() as f64));
    }
    let possible =
        constants.iter().filter(|constant| constant.range.is_none_or(|range| values.share_within(range) > 0.0));
    let ranges = possible.map(|constant| place(constant).map(|at| (at.floor(), at.floor())).filter(|_| values.whole));
    let (count, range) = (ranges.clone().count() as f64, ranges.reduce(hull).flatten());
    let fraction = keep(rows, values, (count / values.domain).min(1.0), range);
    // A constant that someone asks for is likely among the values that are left.
    fraction * (values.domain / values.distinct).min(values.domain / count.max(1.0)).max(1.0)
}

/// An inequality with a constant.
fn beyond(rows: &mut Estimate, values: &Values, comparison: Comparison, constant: &Values) -> f64 {
    if constant.guessed {
        rows.doubt += doubt::GUESSED;
    }
    let (Some(own), Some(at)) = (values.range, place(constant)) else { return guessed(rows, guess::OTHER) };
    let step = if comparison.is_strict() { values.length((at, at)) } else { 0.0 };
    let allowed = if comparison.is_less() { (f64::MIN, at - step) } else { (at + step, f64::MAX) };
    let range = Some(intersection(own, allowed)).filter(|(low, high)| low <= high);
    let share = values.share_within(allowed);
    if values.guessed {
        let is_guard = at == 0.0 && !comparison.is_less();
        return guessed(rows, share.max(if is_guard { guess::POSITIVE } else { guess::OUTLIERS }));
    }
    // Spark pushes down what an OR implies, so a later test of one of its branches finds the gaps already cut out.
    let filled = if share > values.gaps { share - values.gaps } else { share };
    keep(rows, values, (filled / (1.0 - values.gaps)).min(1.0), range)
}

fn compare_columns(rows: &mut Estimate, left: &Values, comparison: Comparison, right: &Values) -> f64 {
    if comparison.is_equality() {
        let fraction = if left.guessed && right.guessed { guess::EQUAL } else { 1.0 / left.domain.max(right.domain) };
        rows.doubt += doubt::MODELLED;
        return fraction;
    }
    let Some((a, b)) = left.range.zip(right.range) else { return guessed(rows, guess::OTHER) };
    let spread = left.length(a).max(right.length(b)).max(f64::MIN_POSITIVE);
    let least = if left.guessed || right.guessed { guess::OTHER } else { guess::EQUAL };
    let less = (0.5 + (b.0.midpoint(b.1) - a.0.midpoint(a.1)) / spread).clamp(least, 1.0 - least);
    guessed(rows, if comparison.is_less() { less } else { 1.0 - less })
}
