//! Seeded queries over `tests/spark/poisoned.setup.sql`. Each has a shape that some rewrites look for.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

pub struct Case {
    /// `SET` lines and one query. Spark itself may raise an error on it.
    pub script: String,
    /// The rewrites that its shape is meant for.
    pub aimed_at: Vec<&'static str>,
}

/// The rewrites, and the query. `<NAME>` is one of the [`CHOICES`]; `<NAME1>` is the same one throughout a query.
#[rustfmt::skip]
pub const SHAPES: [(&str, &str); 39] = [
    ("aggregate_before_joins", "SELECT <label>, <total>, <total> FROM <orders> o JOIN <kinds> k USING (kind) WHERE <test> GROUP BY 1"),
    ("aggregate_before_joins prune_columns", "SELECT k.name, week, <total> FROM <orders> o JOIN <kinds> k USING (kind) JOIN days d ON d.day = o.day GROUP BY 1, 2"),
    ("aggregate_before_outer_join", "SELECT k.name, count(o.id), <total> FROM <kinds> k LEFT JOIN <orders> o ON k.kind = o.kind AND <test> GROUP BY 1"),
    ("aggregate_before_expand", "SELECT o.label, o.day, <total>, <total> FROM <sound> o GROUP BY <sets> (o.label, o.day)"),
    ("distinct_as_grouping", "SELECT o.<column>, count(DISTINCT o.<column>), <total> FROM <sound> o GROUP BY 1"),
    ("aggregate_of_single_rows", "SELECT k.kind, max(n), count(k.day), sum(n) FROM (SELECT kind, count(*) n, <total> FROM <orders> o GROUP BY kind) t JOIN <kinds> k USING (kind) GROUP BY k.kind"),
    ("fit_partitions gather finish_in_one_task", "SELECT k.name, t.ratio FROM (SELECT kind, <ratio> ratio FROM <orders> o GROUP BY kind) t <join> <kinds> k USING (kind)"),
    ("reduce_by_keys carry_key_range", "SELECT k.name, t.v FROM (SELECT kind, <value1> v FROM <orders> o UNION ALL SELECT kind, <value1> FROM <orders> o) t <join> <kinds> k USING (kind) WHERE <of_kind>"),
    ("reduce_by_keys carry_key_range", "SELECT k.name, t.n FROM <kinds> k <join> (SELECT kind, <total> n FROM <sound> o GROUP BY kind) t USING (kind) WHERE <of_kind>"),
    ("carry_key_range join_as_range prune_columns", "SELECT count(*), <total> FROM <orders> o JOIN (SELECT <extreme> x FROM <kinds> k) ON x = <key>"),
    ("join_as_range prune_columns", "SELECT o.id, <value> FROM <orders> o JOIN <kinds> k USING (kind) JOIN days d ON d.day = o.day WHERE <of_kind> AND <test>"),
    ("semi_join_as_range", "SELECT * FROM <orders> o WHERE <test> AND kind IN (SELECT kind FROM <kinds> k WHERE <of_kind>)"),
    ("skip_empty_work", "SELECT count(*), <total> FROM <orders> o <join> (SELECT * FROM <kinds> WHERE family = 7) k USING (kind) WHERE <risky_test>"),
    ("drop_null_tests order_conditions", "SELECT o.id, <value> FROM <orders> o JOIN <kinds> k ON o.id = k.kind WHERE <test> AND <test> AND o.kind < 8 AND <risky_test>"),
    ("search_before_like ignore_dictionaries", "SELECT o.id, length(o.note) FROM <orders> o WHERE (o.note LIKE '%5%55%' OR o.digits NOT LIKE '%m%ny%') AND <test>"),
    ("sum_decimals_as_integers even_splits fit_splits", "SELECT o.<column>, sum(<decimal>), avg(<decimal>) FROM <sound> o GROUP BY 1"),
    ("drop_repeated_lookups semi_join_as_grouping", "SELECT k.kind FROM <kinds> k WHERE <not> EXISTS (SELECT 1 FROM <orders> o WHERE o.kind = k.kind AND <with_kind>)"),
    ("not_in_without_nulls", "SELECT k.kind FROM <kinds> k WHERE k.<kinds_column> NOT IN (SELECT o.<whole> FROM <orders> o WHERE <test>)"),
    ("not_in_without_nulls", "SELECT o.id, <guarded> FROM orders o WHERE o.<whole> NOT IN (SELECT k.kind FROM kinds k WHERE <of_kind>)"),
    ("not_in_by_column", "SELECT o.id FROM <orders> o WHERE (o.kind, o.day) NOT IN (SELECT kind, day FROM <kinds> k WHERE <of_kind>)"),
    ("join_each_alternative", "SELECT k.kind, count(*), <total> FROM <sound> o <join> <kinds> k ON (o.kind = k.kind OR <key> = k.<kinds_column>) AND <with_kind> GROUP BY 1"),
    ("bin_ranges", "SELECT k.kind, count(*), <total> FROM <sound> o <join> <kinds> k ON <point> BETWEEN k.kind - 1 AND k.kind + k.family GROUP BY 1"),
    ("uncast_keys", "SELECT o.id, <value> FROM <orders> o <join> <kinds> k ON cast(o.kind AS <wider1>) = cast(k.<kinds_column> AS <wider1>)"),
    ("uncast_keys narrow_keys", "SELECT o.id, k.name FROM <orders> o <join> (SELECT name, <cast> x FROM <kinds> k) k ON x = <key>"),
    ("fewer_keys shuffle_for_skew", "SELECT a.id, t.n FROM orders_in_buckets a <join> (SELECT id, kind, <total> n FROM <sound> o GROUP BY 1, 2) t ON a.id = t.id AND a.kind <equals> t.kind"),
    ("one_key", "SELECT o.id, k.name FROM <orders> o <join> <kinds> k ON o.kind = k.kind AND o.<whole> <equals> k.day AND <with_kind>"),
    ("share_aggregates", "WITH t AS (SELECT kind, day, <total> n FROM <orders> o WHERE <test> GROUP BY 1, 2) SELECT a.kind, a.n, b.n FROM t a JOIN t b USING (kind) WHERE a.day = 1 AND b.day < 3 AND a.kind < 8"),
    ("share_aggregates", "SELECT * FROM (SELECT day, <total> FROM <orders1> o WHERE kind < 8 GROUP BY 1) <join> (SELECT day, <total> FROM <orders1> o WHERE <test> AND kind <> 9 GROUP BY 1) USING (day)"),
    ("fuse_totals", "SELECT * FROM (SELECT <total> a FROM <orders1> o WHERE kind < 8), (SELECT <total> b, count(DISTINCT units) c FROM <orders1> o WHERE <test>), (SELECT count(*) d FROM <orders1> o)"),
    ("fuse_totals", "SELECT * FROM (SELECT <total> a FROM orders o WHERE kind < 4), (SELECT sum(o.units) b FROM orders o WHERE <test> AND kind BETWEEN 3 AND 7)"),
    ("total_beside_rows", "SELECT o.id, k.name FROM <orders1> o JOIN <kinds> k ON o.kind = k.kind WHERE <of_kind> AND o.amount < (SELECT <scalar> FROM <orders1> o WHERE o.kind = k.kind)"),
    ("total_of_all_rows", "SELECT o.id, <window> OVER (), count(o.<column>) OVER () FROM <sound> o"),
    ("number_rows_by_range", "SELECT o.id, row_number() OVER w, <window> OVER w FROM <sound> o WINDOW w AS (ORDER BY o.<column> <direction>, o.id)"),
    ("shuffle_for_window", "SELECT o.day, o.label, rank() OVER (PARTITION BY o.day ORDER BY count(*)), <total> FROM <sound> o GROUP BY 1, 2"),
    ("reorder_joins", "SELECT o.id, k.name, d.week FROM <orders> o <join> days d ON d.day = o.day <join> <kinds> k ON o.kind = k.kind AND <with_kind> WHERE <test>"),
    ("reorder_joins", "SELECT o.id, <value> FROM <orders> o <join> <orders> p ON o.id = p.id + 1 <filtering> <kinds> k ON o.kind = k.kind AND <of_kind> JOIN days d ON d.day = p.day"),
    ("reorder_joins", "SELECT o.id, j.name FROM days d JOIN <orders> o ON d.day = o.day <filtering> <kinds> k ON k.kind = o.kind AND k.family <= d.week <join> <kinds> j ON j.day = d.day AND j.kind <equals> o.units"),
    ("reorder_joins fit_partitions", "SELECT k.name, t.v, d.week FROM (SELECT kind, day, <value> v FROM <orders> o) t JOIN <kinds> k USING (kind) <join> days d ON d.day = t.day"),
    ("reorder_joins aggregate_before_joins", "SELECT week, count(*) FROM <orders> o JOIN days d ON d.day = o.day JOIN <kinds> k USING (kind) WHERE <of_kind> AND <risky_test> GROUP BY 1"),
];

#[rustfmt::skip]
const CHOICES: [(&str, &[&str]); 32] = [
    ("orders", &["orders", "orders", "orders", "orders", "orders_by_day", "orders_in_buckets", "orders_in_orc", "orders_in_json", "orders_in_csv"]),
    ("kinds", &["kinds", "kinds", "kinds", "kinds", "kinds", "some_kinds", "some_kinds", "kinds_twice", "no_kinds"]),
    // Each removes the poison in its own way, but for the last.
    ("sound", &["(SELECT * FROM <orders> WHERE kind < 8)", "(SELECT * FROM <orders> WHERE divisor <> 0)",
        "(SELECT * FROM <orders> SEMI JOIN <kinds> USING (kind))", "<orders>"]),
    ("join", &["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]),
    ("filtering", &["SEMI JOIN", "SEMI JOIN", "ANTI JOIN"]),
    ("equals", &["=", "=", "<=>"]),
    ("not", &["", "", "NOT"]),
    ("sets", &["ROLLUP", "CUBE"]),
    ("direction", &["", "DESC", "NULLS LAST"]),
    ("column", &["kind", "label", "units", "serial", "amount", "day", "note"]),
    ("whole", &["kind", "units", "day", "id"]),
    ("kinds_column", &["kind", "family", "day"]),
    ("label", &["k.name", "k.family", "concat(k.name, o.label)", "k.serial"]),
    ("key", &["o.kind", "o.id", "o.serial", "o.serial - 9007199254740990", "o.big"]),
    ("point", &["o.kind", "o.id", "o.amount", "o.weight"]),
    ("extreme", &["k.serial", "k.serial - 9007199254740990", "k.serial + 1", "k.kind", "-k.serial + 9007199254740997"]),
    ("cast", &["cast(k.serial AS decimal(20, 0))", "cast(k.kind AS decimal(19, 0))", "cast(k.kind AS smallint)", "k.serial", "double(k.kind)"]),
    ("wider", &["bigint", "bigint", "decimal(20, 0)", "double", "float", "string"]),
    ("poison", &["o.units / o.divisor", "int(o.digits)", "pmod(o.weight, o.divisor)", "o.big + 1", "int(o.big)", "o.amount % o.divisor",
        "element_at(array(3, 4), o.divisor)", "o.id div o.divisor", "pmod(o.id, o.divisor)"]),
    ("number", &["o.units", "o.id", "o.amount", "o.weight", "o.units * o.amount"]),
    ("guarded", &["CASE WHEN o.divisor <> 0 THEN <poison> END", "CASE WHEN o.kind >= 8 THEN 0 ELSE <poison> END", "if(o.digits = 'many', NULL, <poison>)"]),
    ("value", &["<number>", "<number>", "<poison>", "<guarded>"]),
    ("total", &["sum(<value>)", "sum(<guarded>)", "sum(<number>)", "avg(<value>)", "max(<value>)", "min(o.serial)", "max(o.note)", "count(o.label)",
        "count(*)", "sum(CASE WHEN o.day = 1 THEN o.units ELSE 0 END)", "sum(<poison>) FILTER (WHERE o.divisor > 0)"]),
    ("ratio", &["sum(o.units) / sum(o.divisor)", "int(max(o.digits))", "max(o.big) + 1", "sum(o.units)", "count(*)"]),
    ("scalar", &["avg(o.amount)", "0.9 * avg(o.amount)", "max(<number>)", "min(<guarded>)"]),
    ("window", &["sum(o.units)", "count(o.label)", "sum(o.id)", "sum(<guarded>)"]),
    ("decimal", &["o.amount", "o.amount * o.units", "o.amount * (1 - o.amount)", "o.amount * o.serial", "o.amount * o.big", "<guarded>",
        "CASE WHEN o.day = 1 THEN o.amount * 3 ELSE o.units END"]),
    ("test", &["true", "o.units > 1", "o.label <> 'A'", "o.weight >= 0", "o.amount < 2.5", "o.serial > 9007199254740992", "o.day IN (1, 2)", "o.id % 3 = 1"]),
    ("risky_test", &["<test>", "<test>", "<guarded> > 0", "<poison> > 0"]),
    ("of_kind", &["true", "k.family = 1", "k.family < 2", "k.name = 'k1'", "k.kind BETWEEN 2 AND 6", "k.day IS NOT NULL", "k.name LIKE '%x%'"]),
    ("with_kind", &["true", "true", "o.units <> k.family", "o.units <= k.kind", "<poison> >= k.family"]),
    ("settings", &["", "", "",
        // Two shuffles start together. If one is empty and one fails, chance would decide whether Spark's query does.
        "SET spark.sql.autoBroadcastJoinThreshold=-1;
        SET spark.sql.adaptive.optimizer.excludedRules=org.apache.spark.sql.execution.adaptive.AQEPropagateEmptyRelation;",
        "SET spark.sql.ansi.enabled=false;",
        "SET spark.sql.adaptive.enabled=false; SET spark.sql.shuffle.partitions=3;"]),
];

/// Consecutive seeds take the shapes in turn.
pub fn case(seed: u64) -> Case {
    let (rewrites, shape) = SHAPES[seed as usize % SHAPES.len()];
    let script = expand(&format!("<settings> {shape}"), &mut Rng::with_seed(seed), &mut Vec::new());
    Case { script, aimed_at: rewrites.split(' ').collect() }
}

fn expand(text: &str, random: &mut Rng, fixed: &mut Vec<(String, String)>) -> String {
    static SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new("<([a-z_]+)(1?)>").unwrap());
    let fill = |found: &regex::Captures| {
        if let Some((_, known)) = fixed.iter().find(|(name, _)| *name == found[0]) {
            return known.clone();
        }
        let (_, choices) = CHOICES.iter().find(|(name, _)| **name == found[1]).unwrap();
        let filled = expand(choices[random.usize(..choices.len())], random, fixed);
        fixed.extend((!found[2].is_empty()).then(|| (found[0].to_owned(), filled.clone())));
        filled
    };
    SLOT.replace_all(text, fill).into_owned()
}
