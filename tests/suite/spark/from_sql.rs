//! Planning from SQL text, against Spark's own operator trees.

use std::fs;

use regex::Regex;

use crate::sql::{CATALOG, construct_cases, rule_cases};
use crate::support::{Sandbox, repository};

/// The cases' tables, with their files in the sandbox and no stated sizes.
fn courier() -> Sandbox {
    let (sandbox, catalog) = (Sandbox::new(), fs::read_to_string(repository(CATALOG)).unwrap());
    let setup = catalog.replace("'data/", &format!("'{}/", sandbox.path("data").display()));
    sandbox.write("setup.sql", &*Regex::new(r"TBLPROPERTIES \(.*\)").unwrap().replace_all(&setup, ""));
    sandbox
}

#[test]
fn every_case_gets_sparks_operators() {
    let (sandbox, cases) = (courier(), [rule_cases(), construct_cases()].concat());
    for (name, sql) in &cases {
        sandbox.write(&format!("queries/{name}.sql"), sql);
    }
    let report = sandbox.command("parity queries --from-sql --setup setup.sql --master local[2]").succeeds();
    assert_eq!(report, format!("{0} of {0} plans match Spark's\n", 2 * cases.len()));
}

#[test]
fn an_exported_catalog_plans_as_the_files_do_and_holds_no_secret() {
    let sandbox = courier();
    let more = "CREATE VIEW good AS SELECT * FROM drivers WHERE rating > 9;
                CREATE VIEW clear AS SELECT aes_decrypt(unhex(name), 'hunter2hunter2..') AS name FROM drivers;
                CREATE TABLE notes (note CHAR(9)) USING csv OPTIONS (password 'hunter2');";
    sandbox.write("setup.sql", sandbox.read("setup.sql") + more);
    let export = sandbox.command("catalog --setup setup.sql --master local[2] --out tables.ron");
    assert!(export.stderr.contains("default.clear is left out"), "{}", export.stderr);
    export.succeeds();
    let exported = sandbox.read("tables.ron");
    assert!(exported.contains("version: 1") && exported.contains("char(9)") && exported.contains("keys: ["));
    assert!(["hunter2", "city 1", "data/"].iter().all(|private| !exported.contains(private)), "{exported}");

    sandbox.write("q.sql", "SELECT gate, home.town FROM scans JOIN parcels USING (parcel) JOIN good USING (driver)");
    let explain =
        |catalog| sandbox.run(["explain", "q.sql", "--pick", "first", "--format", "spark", "--catalog", catalog]);
    assert_eq!(explain("tables.ron").succeeds(), explain("setup.sql").succeeds());

    sandbox.write("q.sql", "SELECT home.town FROM parquet.`data/drivers` WHERE licences[0] = 'B'");
    assert!(sandbox.command("explain q.sql --format spark").succeeds().contains("licences:array<string>"));
}
