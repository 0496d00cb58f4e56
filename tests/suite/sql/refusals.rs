//! SQL that is wrong, too large or outside the subset gets exit status 2, and is never planned as something else.

use itertools::Itertools;

use super::project;

fn refusals<'a>(queries: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let sandbox = project();
    queries.into_iter().map(|sql| sandbox.write("q.sql", sql).command("explain q.sql").is_refused()).collect()
}

#[test]
fn mistakes_have_a_place_and_a_suggestion() {
    let queries = [
        "SELECT name,\n       ratting\nFROM drivers",
        "SELECT * FROM parcel",
        "SELECT driverz.name FROM drivers",
        "SELECT home.twon FROM drivers",
        "SELECT uper(name) FROM drivers",
        "SELECT depot FROM drivers, depots",
        "SELECT name, count(*) FROM drivers GROUP BY depot",
        "SELECT name FROM drivers WHERE count(*) > 1",
        "SELECT licences + 1 FROM drivers",
        "SELECT depot FROM depots UNION SELECT depot, name FROM drivers",
        "SELECT name FROM drivers WHERE",
        "INSERT INTO depots (depot, cty) VALUES (1, 'a')",
        "INSERT INTO depots SELECT 1",
        "INSERT INTO depots VALUES ('one', 'a', 1)",
    ];
    insta::assert_snapshot!(refusals(queries).join(""));
}

#[test]
fn constructs_outside_the_subset_are_named() {
    let queries = [
        "MERGE INTO depots USING drivers ON true WHEN MATCHED THEN DELETE",
        "CREATE VIEW v AS SELECT 1",
        "SELECT name FROM drivers |> WHERE true",
        "SELECT name COLLATE UTF8_LCASE FROM drivers",
        "SELECT _metadata.file_name FROM drivers",
        "SELECT * FROM drivers WHERE driver = :id",
        "SELECT my_udf(name) FROM drivers",
        "SELECT count(*) FROM parcels GROUP BY window(sent, '2 hours', '1 hour')",
        "SELECT * FROM delta.`/lake/parcels`",
        "WITH t AS (SELECT rand() AS r) SELECT * FROM t a, t b",
        "WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT n FROM t) SELECT * FROM t",
        "SELECT (SELECT fee - bays FROM parcels LIMIT 1) FROM depots",
        "SELECT * FROM depots d WHERE EXISTS (SELECT 1 FROM drivers WHERE depot = d.depot UNION ALL SELECT 1)",
        "SELECT TRANSFORM (name) USING 'cat' FROM drivers",
        "INSERT OVERWRITE DIRECTORY 'out' USING csv SELECT name FROM drivers",
        "SELECT * FROM drivers VERSION AS OF 3",
        "SELECT * FROM drivers WHERE depot = ${depot}",
        "SET spark.sql.cbo.enabled=true; SET spark.sql.cbo.joinReorder.enabled=true; SELECT 1",
    ];
    let messages = refusals(queries);
    assert_eq!(messages.iter().find(|message| !message.contains("plansmith capture")), None);
    insta::assert_snapshot!(messages.iter().filter_map(|message| message.lines().next()).join("\n"));
}

#[test]
fn huge_queries_are_refused() {
    let nested = |open: &str, middle: &str, depth| format!("{}{middle}{}", open.repeat(depth), ")".repeat(depth));
    let doubling = (1..60).map(|n| format!(", c{n} AS (SELECT a.* FROM c{0} a, c{0} b)", n - 1)).join("");
    let aliases = (1..60).map(|n| format!(", x{0} + x{0} AS x{n}", n - 1)).join("");
    let wide = (0..500).map(|n| format!("{n} AS c{n}")).join(", ");
    let cases = [
        (format!("SELECT '{}'", "x".repeat(3 << 20)), "longer than 2 MiB"),
        (format!("SELECT {}", nested("(", "1", 600)), "nested more than 500 deep"),
        (format!("SELECT 1{}", " + 1".repeat(6000)), "nested more than 5000 deep"),
        (format!("WITH c0 AS (SELECT {wide}){doubling} SELECT * FROM c59"), "more than 1000000 expressions"),
        (format!("SELECT depot AS x0{aliases} FROM depots"), "more than 1000000 expressions"),
        (
            format!("SELECT * FROM {} WHERE depot > 1", nested("(SELECT depot + depot AS depot FROM ", "depots", 60)),
            "more than 1000000 parts",
        ),
    ];
    for (message, (_, expected)) in refusals(cases.iter().map(|(sql, _)| sql.as_str())).iter().zip(&cases) {
        assert!(message.contains(expected) && message.contains("q.sql"), "{expected}: {:.300}", message);
    }
}
