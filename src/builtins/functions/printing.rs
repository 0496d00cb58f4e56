//! Functions for `prints`.

use itertools::Itertools;

use super::{Query, T, functions};
use crate::builtins::Context;
use crate::plan::{Expr, Name, Value};

functions!(
    /// A comma and the value, or nothing if it is none or an empty list.
    fn also(cx: &Context, value: T) -> String {
        if value.is_blank() { String::new() } else { format!(", {}", cx.show_argument(&value)) }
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

    /// The items in the order of a Scala `Set`: as given if they are few, and otherwise by their hashes.
    fn as_scala_set(items: Vec<&str>) -> Vec<String> {
        let items = items.into_iter().unique().collect_vec();
        let ordered = if items.len() <= 4 { items } else { in_trie_order(items, 0) };
        ordered.into_iter().map(str::to_owned).collect()
    }

    /// The names and types of these columns, as a struct.
    fn schema(columns: &[Expr]) -> String {
        let field = |column: &Expr| format!("{}:{}", column.name().map_or("", Name::as_str), column.data_type());
        format!("struct<{}>", columns.iter().map(field).format(","))
    }

    /// A number as Java prints a double.
    fn as_double(number: f64) -> String {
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

/// Each level of Scala's hash trie takes five more bits, and lists its lone items before its branches.
fn in_trie_order(items: Vec<&str>, shift: u32) -> Vec<&str> {
    if items.len() == 1 || shift >= u32::BITS {
        return items;
    }
    let slots = items.into_iter().into_group_map_by(|item| scala_hash(item) >> shift & 31);
    let slots = slots.into_iter().sorted_by_key(|(slot, items)| (items.len() > 1, *slot));
    slots.flat_map(|(_, items)| in_trie_order(items, shift + 5)).collect()
}

fn scala_hash(text: &str) -> u32 {
    let hash = text.encode_utf16().fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let hash = hash.wrapping_add(!(hash << 9));
    let hash = (hash ^ (hash >> 14)).wrapping_mul(17);
    hash ^ (hash >> 10)
}
