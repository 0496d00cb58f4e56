//! Whether two expressions compute the same value, however they are written.

use super::{Expr, Flags, Kind};
use crate::plan::digest;

/// Each comparison, and the one that says the same with its operands swapped.
const MIRRORED: [(&str, &str); 4] = [
    ("EqualTo", "EqualTo"),
    ("EqualNullSafe", "EqualNullSafe"),
    ("GreaterThan", "LessThan"),
    ("GreaterThanOrEqual", "LessThanOrEqual"),
];

impl Expr {
    /// Spark's `semanticEquals`: it ignores names, nullability and the order of commutative operands.
    pub fn same_value(&self, other: &Expr) -> bool {
        self.deterministic() && self.meaning() == other.meaning()
    }

    /// A digest that is equal for expressions of the [same value](Expr::same_value).
    pub fn meaning(&self) -> u64 {
        *self.0.meaning.get_or_init(|| self.meaning_from(&mut Expr::meaning))
    }

    /// A digest that is equal for expressions which need computing only once.
    pub fn identity(&self) -> u64 {
        if self.deterministic() { self.meaning() } else { digest(self) }
    }

    /// The meaning of this node, given that of each part. Callers use it to see through ids.
    pub fn meaning_from(&self, part: &mut impl FnMut(&Expr) -> u64) -> u64 {
        let own = match self.kind() {
            Kind::Attribute { id, .. } => return digest(id),
            Kind::Alias { id, .. } => digest(("alias", id)),
            Kind::Literal(literal) => digest((literal, self.data_type())),
            Kind::SortOrder { ascending, nulls_first } => digest((ascending, nulls_first)),
            Kind::Aggregate { mode, distinct, .. } => digest((mode, distinct)),
            Kind::Subquery(subquery) => digest(subquery),
            Kind::Call(function) if function.flags.contains(Flags::COMMUTATIVE) => {
                return digest((&function.name, function.variant, self.sum_of_operands(part)));
            }
            Kind::Call(function) => {
                let mirrored = MIRRORED.iter().find(|(one, other)| function.name == *one || function.name == *other);
                if let (Some((one, other)), [left, right]) = (mirrored, self.args()) {
                    let (left, right) = (part(left), part(right));
                    let swapped = if one == other { left > right } else { function.name == *other };
                    return digest(if swapped { (one, right, left) } else { (one, left, right) });
                }
                digest((&function.name, &function.prints, function.variant, self.data_type()))
            }
        };
        self.args().iter().fold(own, |so_far, arg| digest((so_far, part(arg))))
    }

    fn sum_of_operands(&self, part: &mut impl FnMut(&Expr) -> u64) -> u64 {
        self.args().iter().fold(0, |sum: u64, arg| {
            let nested = arg.class() == self.class() && arg.data_type() == self.data_type();
            sum.wrapping_add(if nested { arg.sum_of_operands(part) } else { part(arg) })
        })
    }
}
