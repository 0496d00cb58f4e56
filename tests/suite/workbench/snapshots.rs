//! `test`: snapshots, expectations and JUnit XML.

use super::project;
use crate::support::{Run, Sandbox, command_in};

const SNAPSHOT: &str = "plans/snapshots/revenue.ron.snap";

fn test(sandbox: &Sandbox, flags: &str) -> Run {
    let arguments = format!("test plans {flags} --pick first");
    Run::of(command_in(&sandbox.path("")).env_remove("CI").args(arguments.split_whitespace()))
}

#[test]
fn a_snapshot_is_missing_then_accepted_then_broken_by_a_rule() {
    let sandbox = project();
    assert!(test(&sandbox, "").fails().contains("there is no snapshot"));
    let proposed = sandbox.read(&format!("{SNAPSHOT}.new"));
    assert_eq!(test(&sandbox, "--update").succeeds(), "updated revenue.ron\n1 query: 1 updated\n");
    assert_eq!(sandbox.read(SNAPSHOT), proposed);
    assert!(!sandbox.path(&format!("{SNAPSHOT}.new")).exists());
    let as_insta_reads_it = insta::Snapshot::from_file(&sandbox.path(SNAPSHOT)).unwrap();
    insta::assert_snapshot!("accepted", as_insta_reads_it.as_text().unwrap().to_string());

    assert_eq!(test(&sandbox, "").succeeds(), "1 query: 1 passed\n");
    insta::assert_snapshot!("changed", test(&sandbox, "--rules mine.rules").fails());
    assert_eq!(sandbox.read(SNAPSHOT), proposed);
}

#[test]
fn a_snapshot_ignores_sizes_and_line_endings() {
    let sandbox = project();
    test(&sandbox, "--update").succeeds();
    sandbox.write(SNAPSHOT, format!("\u{feff}{}", sandbox.read(SNAPSHOT).replace('\n', "\r\n")));
    test(&sandbox, "--scale orders=3").succeeds();
}

#[test]
fn a_stale_snapshot_is_reported_and_only_an_unfiltered_update_removes_it() {
    let sandbox = project();
    sandbox.copy("examples/word_count.ron", "plans/words.ron").write("plans/snapshots/other.snap", "Not ours.");
    test(&sandbox, "--update").succeeds();
    std::fs::remove_file(sandbox.path("plans/revenue.ron")).unwrap();
    assert!(test(&sandbox, "").succeeds().contains(&format!("stale snapshot {SNAPSHOT}")));
    test(&sandbox, "WORDS --update").succeeds();
    assert!(sandbox.path(SNAPSHOT).exists());
    test(&sandbox, "--update").succeeds();
    assert!(!sandbox.path(SNAPSHOT).exists() && sandbox.path("plans/snapshots/other.snap").exists());
    assert!(test(&sandbox, "nothing").is_refused().contains("no query in plans has `nothing`"));
}

#[test]
fn an_unmet_expectation_fails_its_own_query_even_in_an_update() {
    let sandbox = project();
    sandbox.copy("examples/word_count.ron", "plans/words.ron").write(
        "plans/revenue.rules",
        r#"expect no products { CartesianProduct() }
           expect at most 2 shuffles { Exchange() }
           expect some broadcast_of_customers { BroadcastExchange(child) when reads(child, "customers") }"#,
    );
    insta::assert_snapshot!(test(&sandbox, "--update").fails());
    test(&sandbox, "--update --rules mine.rules").succeeds();
}

#[test]
fn a_broken_query_does_not_hide_the_others_from_junit() {
    let sandbox = project();
    test(&sandbox, "--update").succeeds();
    sandbox.write("plans/empty.ron", "");
    assert!(test(&sandbox, "--junit results.xml").is_refused().contains("empty.ron"));
    insta::assert_snapshot!(sandbox.read("results.xml"));
}
