//! The values that an expression takes.

use itertools::Itertools;
use smallvec::SmallVec;

use super::facts::hull;
use super::{Estimate, Estimator, Interval, Values};
use crate::plan::expr::{Flags, Kind, Role};
use crate::plan::{DataType, Expr};

const DAYS_IN_A_YEAR: f64 = 365.2425;

impl Estimator<'_> {
    pub(super) fn all_values(&self, input: &Estimate, exprs: &[Expr]) -> SmallVec<[Values; 4]> {
        exprs.iter().map(|expr| self.values(input, expr)).collect()
    }

    pub(super) fn values(&self, input: &Estimate, expr: &Expr) -> Values {
        let unknown = || Values::guess(expr.data_type(), input.rows);
        match (expr.kind(), expr.args()) {
            (Kind::Attribute { .. }, _) => input.column_of(expr).copied().unwrap_or_else(unknown),
            (Kind::Alias { .. } | Kind::SortOrder { .. }, [operand, ..]) => self.values(input, operand),
            (Kind::Literal(_), _) => constant(expr),
            (Kind::Aggregate { .. }, [call, ..]) => self.aggregated(input, call),
            (Kind::Subquery(subquery), _) if subquery.role == Role::Scalar => {
                let range = self.estimate(&subquery.plan).columns.first().and_then(|(_, values)| values.range);
                Values { range, ..Values::guess(expr.data_type(), 1.0) }
            }
            (Kind::Call(_), _) if expr.deterministic() => self.call(input, expr),
            _ => unknown(),
        }
    }

    fn call(&self, input: &Estimate, call: &Expr) -> Values {
        if let Some(outcomes) = call.outcomes() {
            let outcomes = outcomes.into_iter().map(|outcome| self.values(input, outcome));
            let either = outcomes.reduce(|a, b| either(&a, 0.5, &b)).unwrap_or_default();
            return Values { nulls: if call.nullable() { either.nulls } else { 0.0 }, ..either };
        }
        let args = self.all_values(input, call.args());
        let mut varying = args.iter().zip(call.args()).filter(|(_, arg)| arg.has(Flags::ATTRIBUTE));
        let mut result = match (varying.next(), varying.next()) {
            (Some((only, _)), None) if *call.data_type() != DataType::Boolean => {
                let typed = Values::guess(call.data_type(), 1.0);
                Values { width: typed.width, whole: typed.whole, ascent: None, ..*only }
            }
            _ => Values {
                guessed: args.iter().any(|arg| arg.guessed),
                ..Values::guess(call.data_type(), input.groups(&args))
            },
        };
        result.range = computed_range(call, &args);
        if let Some(range) = calendar_range(call, &args) {
            result = Values { range: Some(range), source: None, guessed: false, ..result };
        }
        let most = result.range.filter(|_| result.whole).map_or(f64::MAX, |range| result.length(range).max(1.0));
        let most = most.min(prefixes(call));
        Values { distinct: result.distinct.min(most), domain: result.domain.min(most), ..result }
    }

    /// The results of an aggregate function over groups of the input's rows.
    fn aggregated(&self, input: &Estimate, call: &Expr) -> Values {
        let result = Values::guess(call.data_type(), input.rows);
        let Some(operand) = call.args().first().map(|operand| self.values(input, operand)) else { return result };
        match call.class() {
            "Min" | "Max" | "First" | "Last" | "AnyValue" => Values { source: None, ascent: None, ..operand },
            "Average" => Values { range: operand.range, ..result },
            "Count" => {
                let most = (2.0 * input.group_size).ceil();
                Values { range: Some((1.0, most)), ..Values::guess(call.data_type(), most) }
            }
            "Sum" => {
                let total = |(low, high): Interval| (low.min(0.0) * input.group_size, high.max(0.0) * input.group_size);
                Values { range: operand.range.map(total), ..result }
            }
            _ => result,
        }
    }
}

fn constant(literal: &Expr) -> Values {
    let range = literal.position().filter(|at| at.is_finite()).map(|at| (at, at));
    let values = Values { range, guessed: false, ..Values::guess(literal.data_type(), 1.0) };
    match literal.literal_text() {
        None => Values { nulls: 1.0, ..values },
        Some(text) if literal.data_type().is_string() => {
            Values { width: Values::stored_width(literal.data_type(), text.len() as f64), ..values }
        }
        Some(_) => values,
    }
}

/// The values of a column that takes `share` of its rows from `a` and the rest from `b`.
pub(super) fn either(a: &Values, share: f64, b: &Values) -> Values {
    let mean = |a: f64, b: f64| a * share + b * (1.0 - share);
    let (nulls, width) = (mean(a.nulls, b.nulls), mean(a.width, b.width));
    let mixed = |values: &Values| Values { nulls, width, source: None, ascent: None, ..*values };
    if a.nulls == 1.0 || b.nulls == 1.0 {
        return mixed(if a.nulls == 1.0 { b } else { a });
    }
    // With no ranges to compare, two columns are taken to draw on one set of values, and two constants to differ.
    let shared = match a.range.zip(b.range) {
        Some((ours, theirs)) => (a.domain * a.share_within(theirs)).min(b.domain * b.share_within(ours)),
        None if a.domain.min(b.domain) <= 1.0 => 0.0,
        None => a.domain.min(b.domain),
    };
    let in_both = shared * (a.distinct / a.domain) * (b.distinct / b.domain);
    let (distinct, domain) = (a.distinct + b.distinct - in_both, a.domain + b.domain - shared);
    let (range, guessed) = (hull(a.range, b.range), a.guessed || b.guessed);
    Values { distinct, domain, range, guessed, ..mixed(a) }
}

/// Interval arithmetic.
fn computed_range(call: &Expr, args: &[Values]) -> Option<Interval> {
    let range = |arg: &Values| arg.range;
    let corners = |operation: fn(f64, f64) -> f64| {
        let (a, b) = (range(args.first()?)?, range(args.get(1)?)?);
        let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operation(a, b));
        corners.into_iter().minmax().into_option().filter(|(low, high)| (high - low).is_finite())
    };
    let scaled = |factor: f64| range(args.first()?).map(|(low, high)| (low * factor, high * factor));
    let unit = |decimal: &Expr| match decimal.data_type() {
        DataType::Decimal(_, scale) => Some(0.1_f64.powi((*scale).into())),
        _ => None,
    };
    let is_number = |expr: &Expr| expr.data_type().is_numeric();
    match call.class() {
        "DateAdd" => corners(|a, b| a + b),
        "DateSub" => corners(|a, b| a - b),
        _ if !is_number(call) || !call.args().iter().all(is_number) => None,
        "Add" => corners(|a, b| a + b),
        "Subtract" => corners(|a, b| a - b),
        "Multiply" => corners(|a, b| a * b),
        "ShiftRight" if (0.0..32.0).contains(&call.args().get(1)?.as_number()?) => corners(|a, b| a / b.exp2()),
        "Divide" if range(args.get(1)?)?.0 > 0.0 => corners(|a, b| a / b),
        "Remainder" | "Pmod" if range(args.first()?)?.0 >= 0.0 && call.data_type().is_integral() => {
            range(args.get(1)?).filter(|(low, _)| *low > 0.0).map(|(_, divisor)| (0.0, divisor - 1.0))
        }
        "UnscaledValue" => scaled(unit(call.args().first()?)?.recip()),
        "MakeDecimal" => scaled(unit(call)?),
        "UnaryMinus" => range(args.first()?).map(|(low, high)| (-high, -low)),
        "Cast" | "KnownFloatingPointNormalized" | "NormalizeNaNAndZero" => range(args.first()?),
        _ => None,
    }
}

fn calendar_range(call: &Expr, args: &[Values]) -> Option<Interval> {
    let year = |day: f64| (1970.0 + (day + 0.5) / DAYS_IN_A_YEAR).floor();
    match call.class() {
        "Year" => args.first()?.range.map(|(first, last)| (year(first), year(last))),
        "Quarter" => Some((1.0, 4.0)),
        "Month" => Some((1.0, 12.0)),
        "WeekOfYear" => Some((1.0, 53.0)),
        "DayOfYear" => Some((1.0, 366.0)),
        "DayOfMonth" => Some((1.0, 31.0)),
        "DayOfWeek" => Some((1.0, 7.0)),
        "Hour" => Some((0.0, 23.0)),
        "Minute" | "Second" => Some((0.0, 59.0)),
        _ => None,
    }
}

/// The most values that a substring is likely to take: text seldom has more than ten choices for each character.
fn prefixes(call: &Expr) -> f64 {
    let length = call.as_call("Substring").and_then(|[_, _, length]| length.as_number());
    length.map_or(f64::MAX, |length| 10_f64.powf(length.max(0.0)))
}
