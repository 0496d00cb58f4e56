//! Planning from SQL text, with no JVM. `spark::from_sql` holds the same cases against Spark.

mod catalogs;
mod refusals;

use std::fs;

use itertools::Itertools;
use plansmith::dsl::RuleFiles;
use plansmith::explain;
use plansmith::query::Environment;
use plansmith::source::Source;
use plansmith::sql_script::QueryScript;
use plansmith::tables::catalog::Catalog;
use plansmith::workbench::queries_in;

use crate::support::{Sandbox, plansmith, repository};

pub const CATALOG: &str = "tests/rules/optimizer/catalog.sql";

/// The name and the text of each optimizer rule's case. A name starts with that of the rule's file.
pub fn rule_cases() -> Vec<(String, String)> {
    let case = |path: &std::path::Path| {
        let group = path.parent().unwrap().file_name().unwrap();
        (format!("{}-{}", group.display(), path.file_stem().unwrap().display()), fs::read_to_string(path).unwrap())
    };
    queries_in(&repository("tests/rules/optimizer"), None).unwrap().iter().map(|query| case(&query.path)).collect()
}

pub fn construct_cases() -> Vec<(String, String)> {
    let text = fs::read_to_string(repository("tests/sql/constructs.sql")).unwrap();
    let cases = text.split("\n-- ").skip(1).map(|case| case.split_once('\n').unwrap());
    cases.map(|(name, sql)| (format!("constructs-{name}"), sql.to_owned())).collect()
}

#[test]
fn optimized_plans() {
    let catalog = Catalog::read(&repository(CATALOG)).unwrap().into();
    let environment = Environment { catalog, ..Environment::new(RuleFiles::built_in().load().unwrap()) };
    let shown = |(name, sql): (String, String)| {
        let script = QueryScript::parse(&Source::new(&name, &sql)).unwrap();
        let query = environment.optimize(&name, &script).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        assert_eq!(query.notes.iter().find(|note| note.contains("never settled")), None, "{name}");
        let (group, case) = name.split_once('-').unwrap();
        (group.to_owned(), format!("-- {case}\n{}\n{}", sql.trim(), explain::shape(&query.context(), &query.plan)))
    };
    for (group, plans) in rule_cases().into_iter().chain(construct_cases()).map(shown).into_group_map() {
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(group, plans.join("\n")) });
    }
}

#[test]
fn the_example_has_a_cheaper_plan_than_sparks() {
    let listed =
        plansmith("candidates examples/coastal_fares.sql --catalog examples/catalog.ron --format json".split(' '));
    let candidates: Vec<serde_json::Value> = serde_json::from_str(&listed.succeeds()).unwrap();
    let sparks = candidates.iter().find(|candidate| candidate["first"] == true).unwrap();
    assert!(candidates[0]["cost"].as_f64().unwrap() < 0.8 * sparks["cost"].as_f64().unwrap());
}

/// A project that needs no flags.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(CATALOG, "tables.sql").write("plansmith.ron", r#"(version: 1, catalog: "tables.sql")"#);
    sandbox.write("queries/q.sql", "SELECT name, fee FROM parcels JOIN drivers USING (driver) WHERE rating > 1");
    sandbox
}

#[test]
fn every_command_that_takes_a_capture_takes_sql() {
    let sandbox = project();
    let commands = [
        ("explain queries/q.sql", "BroadcastHashJoin"),
        ("candidates queries/q.sql", "Spark's"),
        ("why queries/q.sql", "JoinSelection"),
        ("trace queries/q.sql", "JoinSelection"),
        ("splits queries/q.sql", "parcels"),
        ("pin queries/q.sql --candidate 2", "pin q"),
        ("test queries --update", "1"),
    ];
    for (command, expected) in commands {
        let printed = sandbox.command(command).succeeds();
        assert!(printed.contains(expected), "{command}:\n{printed}");
    }
    sandbox.command("report queries/q.sql --out page.html").succeeds();
    assert!(sandbox.read("page.html").contains("BroadcastHashJoin"));
    sandbox.write(
        "merged.sql",
        format!("SET spark.sql.autoBroadcastJoinThreshold=-1;\n{}", sandbox.read("queries/q.sql")),
    );
    assert!(sandbox.command("diff queries/q.sql merged.sql --pick first").stdout.contains("SortMergeJoin"));
}

#[test]
fn settings_and_scale_change_the_join() {
    let sandbox = project();
    sandbox
        .write("spark-defaults.conf", "# tuning\r\nspark.sql.autoBroadcastJoinThreshold   1k\r\nfs.secret hunter2\r\n");
    let broadcasts = |flags: &str| {
        let command = format!("explain queries/q.sql --pick first --format spark{flags}");
        sandbox.command(&command).succeeds().contains("BroadcastHashJoin")
    };
    assert!(broadcasts(""));
    assert!(!broadcasts(" --scale 10000"));
    assert!(broadcasts(" --scale parcels=10000"));
    assert!(!broadcasts(" --properties-file spark-defaults.conf"));
    assert!(broadcasts(" --properties-file spark-defaults.conf --conf spark.sql.autoBroadcastJoinThreshold=1m"));
}

#[test]
fn untidy_files_get_the_same_plan() {
    let sandbox = project();
    let explain = || sandbox.command("explain queries/q.sql --format spark").succeeds().to_lowercase();
    let tidy = explain();
    for file in ["tables.sql", "queries/q.sql", "plansmith.ron"] {
        let text = sandbox.read(file).replace("USING", "/* ; */ using\t").replace("parcels", "`Parcels`");
        sandbox.write(file, format!("\u{feff}\n\n{text}\n\n").replace('\n', "\r\n"));
    }
    assert_eq!(explain(), tidy);
}
