//! Functions for `prints`.

use itertools::Itertools;

use super::{Query, T, functions};
use crate::plan::{Expr, Name, Value};

functions!(
    /// A comma and the value, or nothing if it is none or an empty list.
    fn also(cx: &Context, value: T) -> String {
        if value.is_blank() { String::new() } else { format!(", {}", cx.show(&value)) }
    }

    /// Like `joined`, but cut short after `spark.sql.debug.maxToStringFields` items.
    fn abridged(cx: &Context, items: Vec<T>, separator: &str) -> String {
        cx.abridged(items.iter().map(Value::to_string), separator)
    }

    /// A scan's `key: value` pairs, each value cut short at `spark.sql.maxMetadataStringLength`. None is left out.
    fn metadata(cx: &Context, pairs: Vec<(&str, Option<&str>)>) -> String {
        let most = (cx.settings.number("spark.sql.maxMetadataStringLength") as usize).max(4);
        let pair = |(key, value): (&str, Option<&str>)| {
            Some(match value?.chars().nth(most) {
                Some(_) => format!("{key}: {}...", value?.chars().take(most - 3).format("")),
                None => format!("{key}: {}", value?),
            })
        };
        pairs.into_iter().filter_map(pair).join(", ")
    }

    /// The names and types of these columns, as a struct.
    fn schema(_: &Context, columns: &[Expr]) -> String {
        let field = |column: &Expr| format!("{}:{}", column.name().map_or("", Name::as_str), column.data_type());
        format!("struct<{}>", columns.iter().map(field).format(","))
    }

    /// A number as Java prints a double.
    fn as_double(_: &Context, number: f64) -> String {
        if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
            return format!("{number:?}");
        }
        let text = format!("{number:E}");
        if text.contains('.') { text } else { text.replace('E', ".0E") }
    }

    /// The line that a query's top node prints.
    fn first_line(cx: &Context, query: Query) -> String {
        cx.describe(&query.0)
    }
);
