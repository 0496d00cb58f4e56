//! Functions on join conditions.

use super::functions;
use crate::plan::readings::{KeyPair, split_condition};
use crate::plan::{Expr, Exprs, Plan};

functions!(
    /// A join's left keys, its right keys, and the rest of its condition; none if it has no keys.
    /// `a <=> b` gives two keys a side: the value with a stand-in for null, and whether it is null.
    fn equi_keys(left: &Plan, right: &Plan, condition: Option<&Expr>) -> Option<(Exprs, Exprs, Option<Expr>)> {
        let (pairs, rest) = split_condition(left, right, condition);
        let filled = |key: &Expr| key.coalesce(&Expr::default_of(key.data_type()));
        let mut keys = Vec::new();
        for KeyPair { left, right, null_safe } in pairs {
            match null_safe {
                true => keys.extend([(filled(&left), filled(&right)), (left.is_null(), right.is_null())]),
                false => keys.push((left, right)),
            }
        }
        let (left_keys, right_keys): (Vec<Expr>, Vec<Expr>) = keys.into_iter().unzip();
        (!left_keys.is_empty()).then(|| (left_keys.into(), right_keys.into(), Expr::all(rest)))
    }
);
