//! Catalogs, as DDL and as RON.

use crate::support::{Run, Sandbox};

fn explain(catalog: (&str, &str), sql: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write(catalog.0, catalog.1).write("q.sql", sql);
    sandbox.command(&format!("explain q.sql --catalog {} --pick first --format spark", catalog.0))
}

fn in_warehouse(sql: &str) -> Run {
    explain(("tables.sql", include_str!("../../sql/warehouse.sql")), sql)
}

#[test]
fn ddl_with_no_data_plans() {
    let run = in_warehouse("SELECT label FROM sales.recent JOIN large USING (id) JOIN sales.codes USING (code)");
    insta::assert_snapshot!(run.stderr.clone() + &run.succeeds());
}

#[test]
fn writes_show_no_location() {
    let plans = [
        "INSERT OVERWRITE sales.orders (id, day) SELECT id, current_date FROM large",
        "INSERT INTO sales.refunds SELECT id, 1 FROM sales.orders",
        "INSERT INTO sales.codes SELECT code, note FROM sales.orders",
    ];
    let plans = plans.map(|sql| in_warehouse(sql).succeeds()).join("\n");
    assert!(!plans.contains("hunter2"));
    insta::assert_snapshot!(plans);
}

#[test]
fn a_table_outside_the_subset_stops_only_its_own_queries() {
    assert!(in_warehouse("SELECT * FROM sales.clicks").is_refused().contains("partitioned by a transform"));
    assert!(in_warehouse("SELECT * FROM sales.stock").is_refused().contains("`USING delta`"));
}

#[test]
fn ron_states_sizes() {
    let catalog = r#"(version: 1, tables: [
        (name: "big", columns: [("id", "bigint")], size: 1e10, rows: 1e9),
        (name: "small", columns: [("id", "bigint")], size: 1000),
    ], views: [(name: "few", query: "SELECT * FROM small")])"#;
    let plan = explain(("tables.ron", catalog), "SELECT * FROM few JOIN big USING (id)").succeeds();
    assert!(plan.contains("BroadcastHashJoin") && plan.contains("BuildLeft"), "{plan}");
}

#[test]
fn bad_catalogs_are_placed_but_not_quoted() {
    let catalogs = [
        ("tables.sql", "CREATE TABLE t (a INTEGR) USING jdbc OPTIONS (password 'hunter2')"),
        ("tables.sql", "CREATE TABLE t (a INT) USING parquet PARTITIONED BY (b)"),
        ("tables.sql", "CREATE TABLE t (a INT);\nALTER TABLE t RENAME TO u"),
        ("tables.sql", "CREATE VIEW t AS SELECT * FROM t"),
        ("tables.sql", "CREATE TABLE t USING parquet LOCATION 'nowhere'"),
        ("tables.ron", "(version: 2, tables: [])"),
        ("tables.ron", r#"(version: 1, tables: [(name: "t", colums: [])])"#),
    ];
    insta::assert_snapshot!(catalogs.map(|catalog| explain(catalog, "SELECT * FROM t").is_refused()).join(""));
}
