//! A name for a query that lasts: on any machine, in any session, whatever its literals and its tables' sizes.

use foldhash::HashMap;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::expr::Kind;
use super::{Expr, ExprId, Op, Plan, Value};

/// Sixteen hexadecimal digits that stand for a logical plan's operators, tables, columns and functions.
pub fn fingerprint(query: &Plan) -> String {
    format!("{:016x}", Fingerprinter::default().plan(query))
}

/// Users' files hold these digests, so the way in which they are made must not change.
fn combine(label: &str, parts: impl IntoIterator<Item = u64>) -> u64 {
    xxh3_64(&label.bytes().chain(parts.into_iter().flat_map(u64::to_le_bytes)).collect_vec())
}

#[derive(Default)]
struct Fingerprinter {
    /// The tables' columns met so far. Other columns' names are made from literals and ids, so they do not count.
    columns: HashMap<ExprId, u64>,
}

impl Fingerprinter {
    fn plan(&mut self, plan: &Plan) -> u64 {
        if plan.children().is_empty() {
            let table = combine(plan.relation().map_or("", |relation| relation.short_name()), []);
            let named = plan.output().iter().filter_map(|column| Some((column.id()?, column.name()?)));
            self.columns.extend(named.map(|(id, name)| (id, combine(&name.to_lowercase(), [table]))));
            return table;
        }
        let mut parts = plan.children().iter().map(|child| self.plan(child)).collect_vec();
        for (name, value) in plan.named_fields() {
            match value {
                Value::Symbol(member) => parts.push(combine(member, [])),
                Value::Expr(condition) if name == "condition" => {
                    let conjuncts = condition.conjuncts();
                    let written = conjuncts.iter().filter(|conjunct| !is_inferred(conjunct));
                    parts.extend(written.map(|conjunct| self.expr(conjunct)).sorted());
                }
                _ => value.for_each_expr(&mut |expr| parts.push(self.expr(expr))),
            }
        }
        match parts[..] {
            [input] if plan.is(Op::Filter) => input,
            _ => combine(plan.name(), parts),
        }
    }

    fn expr(&mut self, expr: &Expr) -> u64 {
        match (expr.kind(), expr.class(), expr.args()) {
            (Kind::Attribute { id, .. }, ..) => self.columns.get(id).copied().unwrap_or_default(),
            // Spark changes one into the other as a list of literals grows.
            (_, "In" | "InSet", [tested, ..]) => combine("In", [self.expr(tested)]),
            (kind, class, args) => {
                let subquery = if let Kind::Subquery(subquery) = kind { Some(self.plan(&subquery.plan)) } else { None };
                combine(class, args.iter().map(|arg| self.expr(arg)).chain(subquery))
            }
        }
    }
}

/// Whether Spark's optimizer adds such a conjunct by itself. Runtime filters come and go with the tables' sizes.
fn is_inferred(conjunct: &Expr) -> bool {
    matches!(conjunct.class(), "IsNotNull" | "DynamicPruningSubquery" | "BloomFilterMightContain")
}
