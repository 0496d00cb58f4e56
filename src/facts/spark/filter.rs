//! CBO's estimate of a filter.

use itertools::Itertools;

use super::{Columns, Statistics, ceil_product, has_counts, rescale};
use crate::plan::expr::Comparison;
use crate::plan::relation::ColumnStatistics;
use crate::plan::{DataType, Expr, Plan, field};

pub(super) fn estimate(filter: &Plan, input: &Statistics) -> Option<Statistics> {
    let before = input.rows?;
    let over_leaf = filter.child()?.children().is_empty();
    let mut narrowing = Narrowing { columns: input.all_columns(), rows: before, over_leaf };
    let selectivity = narrowing.selectivity(filter.get(field::Condition)?, true).unwrap_or(1.0);
    let after = ceil_product(before, selectivity.clamp(0.0, 1.0)).min(before);
    if after == 0.0 {
        return Some(Statistics::counted(filter.output(), 0.0, Columns::default()));
    }
    let columns = input.all_columns().into_iter();
    let columns = columns.map(|(id, old)| (id, rescale(old, narrowing.columns[&id], before, after)));
    let counted = Statistics::counted(filter.output(), after, columns.collect());
    Some(Statistics { size: counted.size.min((input.size * after / before).ceil().max(1.0)), ..counted })
}

/// The statistics of the columns, as the conjuncts seen so far have left them.
struct Narrowing {
    columns: Columns,
    rows: f64,
    over_leaf: bool,
}

/// The fraction of rows that pass a test, and what that makes of the columns tested.
type Outcome<'a> = (f64, Vec<(&'a Expr, ColumnStatistics)>);

impl Narrowing {
    /// Nothing, if Spark cannot tell. With `narrow`, later conjuncts see only the rows that pass this one.
    fn selectivity(&mut self, condition: &Expr, narrow: bool) -> Option<f64> {
        let mut part = |part: &Expr, narrow: bool| self.selectivity(part, narrow).unwrap_or(1.0);
        match (condition.class(), condition.args()) {
            ("And", [a, b]) => Some(part(a, narrow) * part(b, narrow)),
            ("Or", [a, b]) => {
                let (a, b) = (part(a, false), part(b, false));
                Some(a + b - a * b)
            }
            ("Not", [denied]) => match (denied.class(), denied.args()) {
                ("And", [a, b]) => self.selectivity(&a.negate().or(&b.negate()), false),
                ("Or", [a, b]) => self.selectivity(&a.negate().and(&b.negate()), false),
                ("Not", [affirmed]) => self.selectivity(affirmed, false),
                _ if denied.as_literal().is_some_and(|literal| literal.text.is_none()) => Some(0.0),
                _ => Some(1.0 - self.selectivity(denied, false)?),
            },
            _ => {
                let (fraction, changes) = self.test(condition)?;
                if narrow {
                    self.columns.extend(changes.into_iter().filter_map(|(column, facts)| Some((column.id()?, facts))));
                }
                Some(fraction.clamp(0.0, 1.0))
            }
        }
    }

    fn column(&self, column: &Expr) -> Option<ColumnStatistics> {
        self.columns.get(&column.id()?).copied()
    }

    fn test<'a>(&self, condition: &'a Expr) -> Option<Outcome<'a>> {
        if let Some((column, members)) = condition.as_membership() {
            return among(column, self.column(column)?, members);
        }
        if let Some((left, comparison, right)) = condition.as_comparison() {
            let facts = self.column(left)?;
            return match right.as_literal() {
                Some(_) if comparison.is_equality() => equal(left, facts, right),
                Some(_) => beyond(left, facts, comparison, right.position()?),
                None => between_columns((left, facts), comparison, (right, self.column(right)?)),
            };
        }
        match (condition.class(), condition.args()) {
            ("Literal", _) => Some((condition.position().unwrap_or_default(), Vec::new())),
            (test @ ("IsNull" | "IsNotNull"), [column]) if self.over_leaf => {
                let facts = self.column(column)?;
                let nulls = (facts.nulls? / self.rows.max(1.0)).min(1.0);
                Some(match test {
                    "IsNull" => (nulls, vec![(column, ColumnStatistics { distinct: Some(0.0), range: None, ..facts })]),
                    _ => (1.0 - nulls, vec![(column, ColumnStatistics { nulls: Some(0.0), ..facts })]),
                })
            }
            _ => None,
        }
    }
}

fn narrowed(facts: ColumnStatistics, distinct: f64, range: Option<(f64, f64)>) -> ColumnStatistics {
    ColumnStatistics { distinct: Some(distinct), nulls: Some(0.0), range, ..facts }
}

fn equal<'a>(column: &'a Expr, facts: ColumnStatistics, literal: &Expr) -> Option<Outcome<'a>> {
    let value = literal.position();
    if facts.range.zip(value).is_some_and(|((low, high), value)| value < low || value > high) {
        return Some((0.0, Vec::new()));
    }
    let distinct = facts.distinct.filter(|distinct| *distinct > 0.0)?;
    Some((1.0 / distinct, vec![(column, narrowed(facts, 1.0, value.map(|value| (value, value))))]))
}

fn among<'a>(column: &'a Expr, facts: ColumnStatistics, members: &[Expr]) -> Option<Outcome<'a>> {
    let distinct = facts.distinct?;
    if distinct == 0.0 {
        return Some((0.0, Vec::new()));
    }
    let members = members.iter().unique();
    let (count, range) = if matches!(column.data_type(), DataType::String | DataType::Binary) {
        (members.count(), None)
    } else {
        let (low, high) = facts.range?;
        let values: Vec<f64> =
            members.filter_map(Expr::position).filter(|value| (low..=high).contains(value)).collect();
        let Some(range) = values.iter().copied().minmax().into_option() else { return Some((0.0, Vec::new())) };
        (values.len(), Some(range))
    };
    let kept = distinct.min(count as f64);
    Some((kept / distinct, vec![(column, narrowed(facts, kept, range))]))
}

/// An inequality with a constant.
fn beyond(column: &Expr, facts: ColumnStatistics, comparison: Comparison, value: f64) -> Option<Outcome<'_>> {
    let ((low, high), distinct) = (facts.range?, facts.distinct?);
    // How far the value is from the end that passes, and from the end that fails.
    let (inside, outside) =
        if comparison.is_less() { (value - low, high - value) } else { (high - value, value - low) };
    let strict = comparison.is_strict();
    if inside < 0.0 || (strict && inside == 0.0) {
        return Some((0.0, Vec::new()));
    }
    if outside < 0.0 || (!strict && outside == 0.0) {
        return Some((1.0, Vec::new()));
    }
    let fraction = match (inside == 0.0, outside == 0.0) {
        (true, _) => 1.0 / distinct,
        (_, true) => 1.0 - 1.0 / distinct,
        _ => inside / (high - low),
    };
    let range = if comparison.is_less() { (low, value) } else { (value, high) };
    Some((fraction, vec![(column, narrowed(facts, (distinct * fraction).ceil(), Some(range)))]))
}

type Operand<'a> = (&'a Expr, ColumnStatistics);

fn between_columns<'a>(left: Operand<'a>, comparison: Comparison, right: Operand<'a>) -> Option<Outcome<'a>> {
    const OVERLAP: f64 = 1.0 / 3.0;
    if !comparison.is_equality() && !comparison.is_less() {
        return between_columns(right, comparison.mirrored(), left);
    }
    let range = |(_, facts): Operand| facts.range.filter(|_| has_counts(&facts));
    let (a, b) = (range(left)?, range(right)?);
    let no_nulls = left.1.nulls == Some(0.0) && right.1.nulls == Some(0.0);
    let (apart, alike) = (a.1 < b.0 || b.1 < a.0, a == b && left.1.distinct == right.1.distinct);
    let (never, always) = match comparison {
        Comparison::LessThan => (a.0 >= b.1, a.1 < b.0),
        Comparison::EqualTo => (apart, alike),
        Comparison::EqualNullSafe => (apart && no_nulls, alike),
        _ => (a.0 > b.1, a.1 <= b.0),
    };
    if never || (always && no_nulls) {
        return Some((f64::from(!never), Vec::new()));
    }
    let shared = (a.0.max(b.0), a.1.min(b.1));
    let (a, b) = if comparison.is_equality() { (shared, shared) } else { ((a.0, shared.1), (shared.0, b.1)) };
    let thinned = |(column, facts): Operand<'a>, range| {
        let distinct = facts.distinct.map(|distinct| ceil_product(distinct, OVERLAP));
        (column, ColumnStatistics { distinct, range: Some(range), ..facts })
    };
    Some((OVERLAP, vec![thinned(left, a), thinned(right, b)]))
}
