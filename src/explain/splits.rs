//! The tasks of each scan, and the settings that would change them.

use std::fmt::Write;

use itertools::Itertools;

use super::words::{bytes, columns, counted};
use crate::builtins::Context;
use crate::plan::expr::Flags;
use crate::plan::{Plan, Relation, Trait, field};
use crate::profile::Settings;
use crate::profile::splits::{self, Method, Scan};

/// What the values of a setting measure.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytes,
    Tasks,
}

const MOST_TASKS_TRIED: f64 = 65536.0;

const SETTINGS: [(&str, Unit); 8] = [
    (splits::MAX_PARTITION_BYTES, Unit::Bytes),
    (splits::OPEN_COST, Unit::Bytes),
    (splits::MIN_PARTITIONS, Unit::Tasks),
    (splits::MAX_PARTITIONS, Unit::Tasks),
    (splits::SPLIT_MIN, Unit::Bytes),
    (splits::SPLIT_MAX, Unit::Bytes),
    (splits::SPLIT_MIN_PER_NODE, Unit::Bytes),
    (splits::SPLIT_MIN_PER_RACK, Unit::Bytes),
];

/// A paragraph for each of these physical nodes that scans a table. Scans that split alike share one.
pub fn splits(cx: &Context, nodes: &[&Plan]) -> String {
    let paragraph = |node: &&Plan| {
        let relation = node.relation()?;
        let scan = Scan {
            relation,
            by_bucket: cx.is_a(node, Trait::Bucketed),
            buckets: node.get(field::Buckets).map(|kept| kept.into_iter().map(|bucket| bucket as u32).collect()),
            split_bytes: node.get(field::SplitBytes).map(|bytes| bytes as u64),
        };
        let is_pruned = node.get(field::PartitionFilters).iter().any(|filter| filter.has(Flags::SUBQUERY));
        let note = if is_pruned { "  Dynamic pruning may leave fewer files when the query runs.\n" } else { "" };
        Some(describe(&scan, &cx.settings) + note)
    };
    let text = nodes.iter().filter_map(paragraph).unique().join("\n");
    if text.is_empty() { "The query scans no table.\n".to_owned() } else { text }
}

fn name(relation: &Relation) -> &str {
    [relation.short_name(), &relation.format].into_iter().find(|name| !name.is_empty()).unwrap_or("rows in the plan")
}

fn describe(scan: &Scan, settings: &Settings) -> String {
    let (relation, splits) = (scan.relation, scan.splits(settings));
    let Some((least, most)) = splits.tasks.iter().minmax().into_option() else {
        return format!("{}: no files are listed, so no split setting has an effect\n", name(relation));
    };
    let total = bytes(splits.tasks.iter().map(|task| *task as f64).sum());
    let (tasks, files) = (counted(splits.tasks.len(), "task"), counted(scan.files().count(), "file"));
    let mut text = format!("{}: {tasks} over {files}, {total}\n  ", name(relation));
    let _ = match splits.method {
        Method::Packed { split_bytes } => write!(text, "Spark packs tasks up to {}.", bytes(split_bytes as f64)),
        Method::Buckets => write!(text, "Each bucket is one task."),
        Method::Hadoop => write!(text, "Hadoop splits each file by itself, and never joins two."),
        Method::Combined => write!(text, "Hadoop joins the files of each folder."),
    };
    if !relation.splittable {
        text += " These files cannot be split.";
    }
    let _ =
        writeln!(text, " A task reads {}.", [least, most].map(|task| bytes(*task as f64)).iter().dedup().join(" to "));
    let row = |&(key, unit): &(&str, Unit)| {
        let now = settings.get(key).as_number().map_or("unset".to_owned(), |value| written(key, value));
        let effect = match ignored(key, splits.method) {
            Some(reason) => format!("no effect: {reason}"),
            None => effect(scan, settings, key, unit, splits.tasks.len()),
        };
        [format!("  {key}"), now, effect]
    };
    text + &columns(SETTINGS.iter().map(row))
}

/// Why a method never reads a setting.
fn ignored(key: &str, method: Method) -> Option<&'static str> {
    match (method, key.starts_with("spark."), key) {
        (Method::Buckets, ..) => Some("the buckets fix the tasks"),
        (Method::Packed { .. }, false, _) => Some("Spark reads these files itself, not through Hive"),
        (Method::Hadoop | Method::Combined, true, _) => Some("the table is read through Hive"),
        (Method::Hadoop, _, splits::SPLIT_MIN)
        | (Method::Combined, _, splits::SPLIT_MAX)
        | (Method::Packed { .. }, ..) => None,
        (Method::Hadoop, ..) => Some("only a combining input format reads it"),
        (Method::Combined, _, splits::SPLIT_MIN) => Some("a combining input format does not read it"),
        (Method::Combined, ..) => Some("it only regroups leftover blocks that lie on different machines"),
    }
}

/// The nearest values of a setting, among powers of two, that give more tasks and fewer.
fn effect(scan: &Scan, settings: &Settings, key: &str, unit: Unit, tasks: usize) -> String {
    let now = settings.get(key).as_number().filter(|now| *now > 0.0).unwrap_or(match unit {
        Unit::Bytes => scan.relation.size / tasks as f64,
        Unit::Tasks => tasks as f64,
    });
    let finest = (scan.relation.size / MOST_TASKS_TRIED).log2().clamp(10.0, 40.0) as i32;
    let powers = if unit == Unit::Bytes { finest..=40 } else { 0..=MOST_TASKS_TRIED.log2() as i32 };
    let distance = |value: &f64| (value / now.max(1.0)).ln().abs();
    let values = powers.map(|power| 2_f64.powi(power)).sorted_by(|a, b| distance(a).total_cmp(&distance(b)));
    let outcome = |value: f64| {
        let mut changed = settings.clone();
        changed.set(key, &value.to_string()).ok()?;
        Some((value, scan.splits(&changed).tasks.len())).filter(|(_, count)| *count != tasks)
    };
    let changes =
        values.filter_map(outcome).unique_by(|(_, count)| *count > tasks).take(2).sorted_by_key(|(_, count)| *count);
    let text =
        changes.map(|(value, count)| format!("{} gives {}", written(key, value), counted(count, "task"))).join(", ");
    if text.is_empty() { "no effect by itself on these files".to_owned() } else { text }
}

/// As a user would set it. Only Spark's own settings take a unit.
fn written(key: &str, value: f64) -> String {
    let mebibytes = value / f64::from(1 << 20);
    if key.ends_with("Bytes") && mebibytes.fract() == 0.0 { format!("{mebibytes}m") } else { value.to_string() }
}
