//! The best candidates of random queries over awkward data give Spark's own rows.

use fastrand::Rng;
use itertools::Itertools;
use plansmith::search::{Pick, Selection};
use plansmith::spark::race::{candidates, race};
use plansmith::spark::{Planner, Reply};

use super::{RULES, script, seeds, session_with};

const TABLES: [&str; 8] = ["large", "large", "small", "small", "small", "twice", "twice", "empty"];
const JOINS: [&str; 8] = ["", "", "", "", "LEFT", "LEFT", "RIGHT", "FULL"];
const KEYS: [&str; 6] = ["k", "k", "id", "f", "s", "c"];
/// `$` stands for one of the query's tables.
const FILTERS: [&str; 9] = [
    "true",
    "$.k < 4",
    "$.f = 0.0",
    "$.c = 'X'",
    "($.s = 'a' OR $.d > 1)",
    "$.k IN (SELECT k FROM twice WHERE f >= 0)",
    "$.k NOT IN (SELECT k FROM small WHERE id BETWEEN 1 AND 3)",
    "NOT EXISTS (SELECT 1 FROM twice WHERE twice.f = $.f AND twice.id > $.k)",
    "$.d > (SELECT avg(d) FROM small WHERE small.k = $.k)",
];
const GROUPS: [&str; 6] = ["$.k", "$.f", "lower($.c)", "$.s", "$.id % 3", "$.id"];
const AGGREGATES: [&str; 9] = [
    "count(*)",
    "count($.f)",
    "sum($.d)",
    "sum($.f)",
    "avg($.d)",
    "max($.s)",
    "count(DISTINCT $.f)",
    "count(DISTINCT $.c)",
    "sum($.id) FILTER (WHERE $.s = 'a')",
];
/// Safe only after the join with `keys` has removed the rows that raise.
const RISKY: [&str; 3] = ["sum(int(t0.digits))", "sum(t0.id / t0.divisor)", "sum(t0.big)"];

fn query(random: &mut Rng) -> String {
    let tables = random.usize(1..=3);
    let any = |random: &mut Rng, texts: &[&str]| {
        texts[random.usize(..texts.len())].replace('$', &format!("t{}", random.usize(..tables)))
    };
    let mut from = format!("{} t0", any(random, &TABLES));
    for table in 1..tables {
        let (key, equals) = (any(random, &KEYS), any(random, &["=", "=", "=", "<=>"]));
        let (kind, name, other) = (any(random, &JOINS), any(random, &TABLES), random.usize(..table));
        let more =
            any(random, &["", "", " AND t0.id % 2 = #.id % 2", " AND t0.d <= #.d"]).replace('#', &format!("t{table}"));
        from += &format!(" {kind} JOIN {name} t{table} ON t{other}.{key} {equals} t{table}.{key}{more}");
    }
    let mut aggregates = (0..random.usize(1..=3)).map(|_| any(random, &AGGREGATES)).collect_vec();
    if random.bool() {
        from += " JOIN keys ON t0.k = keys.k";
        aggregates.push(any(random, &RISKY));
    }
    let (group, filter, aggregates) = (any(random, &GROUPS), any(random, &FILTERS), aggregates.join(", "));
    let rows = format!("FROM {from} WHERE {filter}");
    match random.u8(..6) {
        0 => format!("SELECT {aggregates} {rows}"),
        1 => format!("SELECT {group} AS g, t0.id, rank() OVER (PARTITION BY t0.c ORDER BY t0.f) {rows} ORDER BY 2, 3"),
        2 => format!("SELECT {group} AS g, {aggregates} {rows} GROUP BY ROLLUP (1)"),
        _ => format!("SELECT {group} AS g, {aggregates} {rows} GROUP BY 1 ORDER BY 1"),
    }
}

#[test]
fn the_top_candidates_of_random_queries_give_the_same_rows() {
    let (seeds, mut session) = (seeds(0..16), session_with("awkward.setup.sql"));
    let planner = Planner::new(RULES.clone(), Selection::Pick(Pick::Cheapest), Reply::Replay);
    let (mut compared, mut faults) = (0, Vec::new());
    for seed in seeds.clone() {
        // Without AQE, 200 partitions are slow. With it, their number is left for the rules to choose.
        let setting = if seed % 2 == 0 {
            ""
        } else {
            "SET spark.sql.adaptive.enabled=false; SET spark.sql.shuffle.partitions=5;"
        };
        let sql = format!("{setting} {}", query(&mut Rng::with_seed(seed)));
        let script = script(&sql);
        let contenders = candidates(&mut session, &script, &planner, 5).unwrap();
        for (contender, finish) in contenders.iter().zip(race(&mut session, &script, &contenders, 0).unwrap()).skip(1) {
            compared += 1;
            faults.extend(
                finish.fault.or(finish.surprise).map(|fault| format!("{seed}, {}: {fault}\n{sql}", contender.name)),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(compared >= 2 * seeds.count(), "only {compared} plans were compared");
}
