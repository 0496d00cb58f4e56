//! Functions that put some expressions in the place of others.

use foldhash::HashMap;
use itertools::Itertools;

use super::functions;
use super::scans::collapsed;
use crate::builtins::Context;
use crate::plan::functions::with_args;
use crate::plan::{Builder, Expr, Exprs, Plan};

functions!(
    /// `exprs` with each of `values` replaced by the expression at its place in `replacements`.
    fn substituted(exprs: &[Expr], values: &[Expr], replacements: &[Expr]) -> Exprs {
        Substitution::of(values, replacements.iter().cloned()).in_all(exprs)
    }

    /// `exprs` with each of `values` replaced by the column that holds it.
    fn reading(exprs: &[Expr], values: &[Expr], columns: &[Expr]) -> Exprs {
        Substitution::of(values, columns.iter().map(Expr::to_attribute)).in_all(exprs)
    }

    /// Like `substituted`, for one expression, and it works out again which parts can be null.
    fn replaced(expr: &Expr, olds: &[Expr], news: &[Expr]) -> Expr {
        Substitution::of(olds, news.iter().cloned()).retyping(expr)
    }

    /// The same, in each of a node's own expressions.
    fn replaced_in(cx: &Context, node: &Plan, olds: &[Expr], news: &[Expr]) -> Plan {
        let substitution = Substitution::of(olds, news.iter().cloned());
        cx.map_exprs(node, |expr| substitution.retyping(expr))
    }

    /// A node with these aliases written out. The columns that it puts out keep their names.
    fn with_inlined(cx: &Context, node: &Plan, aliases: &[Expr]) -> Plan {
        let columns = aliases.iter().map(Expr::to_attribute).collect_vec();
        let substitution = Substitution::of(&columns, aliases.iter().map(|alias| alias.operand().clone()));
        let fields = node.named_fields().map(|(name, value)| match name {
            "columns" | "results" => collapsed(&value.as_exprs().into(), aliases).into(),
            _ => value.map_exprs(&mut |expr| substitution.retyping(expr)),
        });
        cx.with_fields(node, fields.collect())
    }

    /// A node whose attributes can be null just where its inputs' can.
    fn with_input_nullability(cx: &Context, node: &Plan) -> Plan {
        let inputs = node.children().iter().flat_map(|input| input.output().iter());
        let certain = inputs.filter(|column| !column.nullable()).cloned().collect_vec();
        if certain.is_empty() { node.clone() } else { replaced_in(cx, node, &certain, &certain) }
    }
);

/// Replacements by the identity of what they replace. The outermost part is replaced, and by the first that is given.
struct Substitution(HashMap<u64, Expr>);

impl Substitution {
    fn of(olds: &[Expr], news: impl DoubleEndedIterator<Item = Expr> + ExactSizeIterator) -> Self {
        Self(olds.iter().map(Expr::identity).zip(news).rev().collect())
    }

    fn in_all(&self, exprs: &[Expr]) -> Exprs {
        exprs.iter().map(|expr| expr.replace(&mut |part| self.0.get(&part.identity()).cloned())).collect()
    }

    fn retyping(&self, expr: &Expr) -> Expr {
        self.0.get(&expr.identity()).cloned().unwrap_or_else(|| {
            let args = expr.args().iter().map(|arg| self.retyping(arg)).collect_vec();
            if args == expr.args() { expr.clone() } else { with_args(expr, args) }
        })
    }
}
