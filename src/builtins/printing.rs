//! Nodes and values as Spark prints them.

use itertools::Itertools;

use super::Context;
use crate::plan::expr::Kind;
use crate::plan::properties::Partitioning;
use crate::plan::{DataType, Exprs, Plan, Value};

impl Context {
    /// A node's line in a printed plan. Without a `prints` clause, that is its name and the fields that have values.
    pub fn describe(&self, plan: &Plan) -> String {
        match &self.rules.definition(plan).prints {
            Some(term) => self.clause(plan, *term).to_string(),
            None => {
                let name = plan.name().trim_end_matches("Exec");
                let shown = plan.fields().iter().filter(|field| !field.is_blank() && field.inputs().next().is_none());
                format!("{name} {}", shown.map(|field| self.show_argument(field)).join(", ")).trim_end().to_owned()
            }
        }
    }

    /// A whole argument of an operator as text. Spark gives a bare column its type there.
    pub fn show_argument(&self, value: &Value) -> String {
        let Some((column, Kind::Attribute { id, name })) = value.as_expr().map(|expr| (expr, expr.kind())) else {
            return self.show(value);
        };
        match column.data_type() {
            DataType::Struct(fields) => {
                let fields = fields.iter().map(|field| format!("{}: {}", field.name, field.data_type));
                format!("{name}#{id}: struct<{}>", self.abridged(fields, ", "))
            }
            data_type => format!("{name}#{id}: {data_type}"),
        }
    }

    /// A value as text. Like Spark, it cuts a long list short.
    pub fn show(&self, value: &Value) -> String {
        let call = |name, keys: &Exprs, count: &u32| {
            let arguments = keys.iter().map(ToString::to_string).chain([count.to_string()]).collect_vec();
            format!("{name}({})", self.abridged(arguments.into_iter(), ", "))
        };
        match value {
            Value::Exprs(_) | Value::List(_) => {
                format!("[{}]", self.abridged(value.items().map(|item| self.show(&item)), ", "))
            }
            Value::Partitioning(Partitioning::Hash(keys, count)) => call("hashpartitioning", keys, count),
            Value::Partitioning(Partitioning::Range(order, count)) => call("rangepartitioning", order, count),
            _ => value.to_string(),
        }
    }

    /// The items joined, up to `spark.sql.debug.maxToStringFields` of them.
    pub fn abridged(&self, mut items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
        let (count, most) = (items.len(), self.settings.number("spark.sql.debug.maxToStringFields") as usize);
        match count.checked_sub(most) {
            Some(hidden @ 1..) => items.take(most).chain([format!("... {hidden} more fields")]).join(separator),
            _ => items.join(separator),
        }
    }
}
