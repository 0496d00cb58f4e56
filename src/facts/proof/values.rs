//! The least and the greatest value that an expression can take.

use bigdecimal::BigDecimal;

use super::{Bounds, Limits, Proof, bounded};
use crate::plan::expr::Kind;
use crate::plan::functions::Constant;
use crate::plan::{DataType, Expr};

/// Spark's sum of decimals has this many more digits than they have.
const SUM_DIGITS: u8 = 10;
const MOST_DIGITS: u8 = 38;

impl Proof {
    /// There are bounds only if the outermost operation neither overflows nor divides by zero.
    pub fn bounds(&self, expr: &Expr) -> Option<Bounds> {
        let bounds = match (expr.kind(), expr.args()) {
            (Kind::Attribute { .. }, _) => return self.column(expr).bounds,
            (Kind::Alias { .. } | Kind::SortOrder { .. }, [operand, ..]) => return self.bounds(operand),
            (Kind::Literal(_), _) => constant(expr),
            (Kind::Aggregate { .. }, [function, ..]) => self.aggregated(function),
            (Kind::Call(_), _) => self.computed(expr),
            _ => None,
        };
        bounds?.as_type(expr.data_type())
    }

    pub(super) fn limits(&self, expr: &Expr) -> Limits {
        Limits { bounds: self.bounds(expr), length: self.length(expr) }
    }

    fn computed(&self, call: &Expr) -> Option<Bounds> {
        if let Some((low, high)) = clamp(call) {
            return self.bounds(low)?.hull(self.bounds(high)?);
        }
        if let Some(outcomes) = call.outcomes() {
            return outcomes.into_iter().map(|outcome| self.bounds(outcome)).reduce(|a, b| a?.hull(b?))?;
        }
        let of = |operand: &Expr| self.bounds(operand);
        let is_number = |expr: &Expr| expr.data_type().is_numeric();
        match (call.class(), call.args()) {
            ("KnownNullable" | "KnownNotNull" | "KnownFloatingPointNormalized" | "NormalizeNaNAndZero", [value]) => {
                of(value)
            }
            ("DateAdd", [day, days]) => of(day)?.plus(of(days)?),
            ("DateSub", [day, days]) => of(day)?.plus(of(days)?.negated()?),
            _ if !is_number(call) || !call.args().iter().all(is_number) => None,
            ("Cast", [value]) => of(value),
            ("UnaryMinus", [value]) => of(value)?.negated(),
            ("Abs", [value]) => of(value).and_then(|bounds| bounds.hull(bounds.negated()?)),
            ("Add", [a, b]) => of(a)?.plus(of(b)?),
            ("Subtract", [a, b]) => of(a)?.plus(of(b)?.negated()?),
            ("Multiply", [a, b]) => of(a)?.times(of(b)?),
            ("Divide" | "IntegralDivide", [a, b]) => of(a)?.over(of(b)?),
            ("Remainder" | "Pmod", [a, b]) if call.data_type().is_integral() => of(a)?.modulo(of(b)?),
            ("ShiftRight", [value, bits]) => {
                let divisor = 1 << bits.as_number().filter(|bits| (0.0..32.0).contains(bits))? as u32;
                of(value)?.over(Bounds::whole(divisor, divisor))
            }
            ("UnscaledValue", [decimal]) => of(decimal)?.unscaled(scale_of(decimal)?),
            ("MakeDecimal", [digits]) => of(digits)?.with_point(scale_of(call)?),
            _ => None,
        }
    }

    /// An aggregate function over any of the rows.
    fn aggregated(&self, function: &Expr) -> Option<Bounds> {
        let count = || Some(Bounds::whole(0, bounded(self.rows)?.into()));
        match (function.class(), function.args()) {
            ("Count", _) => count(),
            ("Min" | "Max" | "First" | "Last", [value]) => self.bounds(value),
            ("Sum", [value]) => self.bounds(value)?.times(count()?),
            ("Average", [value]) => {
                let (each, count) = self.bounds(value).zip(count())?;
                match *value.data_type() {
                    DataType::Decimal(digits, scale) => {
                        let total = DataType::Decimal(digits.saturating_add(SUM_DIGITS).min(MOST_DIGITS), scale);
                        each.times(count)?.as_type(&total).map(|_| each)
                    }
                    _ => Some(each),
                }
            }
            _ => None,
        }
    }
}

/// Null is within any bounds.
fn constant(literal: &Expr) -> Option<Bounds> {
    match Constant::of(literal)? {
        Constant::Null => Some(Bounds::whole(0, 0)),
        Constant::Exact(number) => Bounds::around(&number),
        Constant::Floating(number) => Bounds::around(&BigDecimal::try_from(number).ok()?),
        _ => literal.as_literal()?.stored.map(|days| Bounds::whole(days.into(), days.into())),
    }
}

/// The two constants of `least(greatest(x, low), high)`. They hold it whatever `x` is, null and NaN included.
fn clamp(call: &Expr) -> Option<(&Expr, &Expr)> {
    let [raised, high] = call.as_call("Least")?;
    let [_, low] = raised.as_call("Greatest")?;
    (low.literal_text().is_some() && high.literal_text().is_some()).then_some((low, high))
}

fn scale_of(decimal: &Expr) -> Option<u8> {
    if let DataType::Decimal(_, scale) = *decimal.data_type() { Some(scale) } else { None }
}
