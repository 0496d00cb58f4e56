//! Comparisons, taken apart.

use std::cmp::Ordering;

use super::Expr;
use crate::plan::DataType;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
pub enum Comparison {
    EqualTo,
    EqualNullSafe,
    LessThan,
    LessThanOrEqual,
    GreaterThan,
    GreaterThanOrEqual,
}

impl Comparison {
    /// The one that says the same with its operands swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::LessThan => Self::GreaterThan,
            Self::LessThanOrEqual => Self::GreaterThanOrEqual,
            Self::GreaterThan => Self::LessThan,
            Self::GreaterThanOrEqual => Self::LessThanOrEqual,
            equality => equality,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::EqualTo | Self::EqualNullSafe)
    }

    pub fn is_less(self) -> bool {
        matches!(self, Self::LessThan | Self::LessThanOrEqual)
    }

    pub fn is_strict(self) -> bool {
        matches!(self, Self::LessThan | Self::GreaterThan)
    }

    /// Whether it is true of two values in this order.
    pub fn holds(self, order: Ordering) -> bool {
        if order.is_eq() { !self.is_strict() } else { !self.is_equality() && order.is_lt() == self.is_less() }
    }
}

impl Expr {
    /// The operator and its operands, turned so that one that reads no column is on the right.
    pub fn as_comparison(&self) -> Option<(&Expr, Comparison, &Expr)> {
        let [left, right] = self.args() else { return None };
        let comparison: Comparison = self.class().parse().ok()?;
        let in_order = left.has(super::Flags::ATTRIBUTE);
        Some(if in_order { (left, comparison, right) } else { (right, comparison.mirrored(), left) })
    }

    /// The operand and the members of an `IN` list of literals.
    pub fn as_membership(&self) -> Option<(&Expr, &[Expr])> {
        let (operand, members) = self.args().split_first().filter(|_| matches!(self.class(), "In" | "InSet"))?;
        members.iter().all(|member| member.as_literal().is_some()).then_some((operand, members))
    }

    /// The text of a literal that is not null.
    pub fn literal_text(&self) -> Option<&str> {
        self.as_literal()?.text.as_deref()
    }

    /// Like [`Expr::as_number`], with false at 0 and true at 1.
    pub fn position(&self) -> Option<f64> {
        match self.data_type() {
            DataType::Boolean => self.literal_text()?.parse::<bool>().ok().map(f64::from),
            _ => self.as_number(),
        }
    }
}
