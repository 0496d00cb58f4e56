//! Whether an expression can raise an error.

use super::Proof;
use crate::plan::Expr;
use crate::plan::expr::{Flags, Kind};

impl Proof {
    /// Whether some row could make an expression raise an error. Arithmetic that has bounds cannot.
    pub fn can_raise(&self, expr: &Expr) -> bool {
        let (call, filter) = match (expr.kind(), expr.args()) {
            _ if !expr.has(Flags::MAY_THROW) => return false,
            (Kind::Aggregate { .. }, [call, filter @ ..]) => (call, filter),
            _ => (expr, &[][..]),
        };
        call.function().is_some_and(|function| function.flags.contains(Flags::MAY_THROW)) && self.bounds(expr).is_none()
            || call.args().iter().chain(filter).any(|part| self.can_raise(part))
    }
}
