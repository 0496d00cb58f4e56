//! Captures are planned by the rule files, under the settings in force, with no Spark.

use std::process::Command;

use plansmith::plan::Phase;
use plansmith::plan::file::{Entry, PlanFile};
use plansmith::source::Source;
use plansmith::workbench::queries_in;

use crate::support::{Run, Sandbox, plansmith, repository};

const JOIN: &str = "explain join.ron --pick first --format spark";

fn captures() -> Vec<String> {
    let queries = queries_in(&repository("tests/rules/strategies"), None).unwrap();
    queries.iter().map(|query| query.path.display().to_string()).collect()
}

/// With a join of five tables, and the built-in rules in `copy`.
fn with_copied_rules() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/coastal_fares.ron", "join.ron").command("rules export copy").succeeds();
    sandbox
}

#[test]
fn the_examples_get_sparks_plans() {
    let examples = ["testdata2", "word_count", "coastal_fares"].map(|name| format!("examples/{name}.ron"));
    let flags = ["explain", "--pick", "first", "--format", "spark"].map(String::from);
    insta::assert_snapshot!(plansmith::spark::parity::normalize(&plansmith(flags.iter().chain(&examples)).succeeds()));
}

#[test]
fn a_plan_file_holds_no_physical_operator() {
    let rules = plansmith::dsl::RuleFiles::built_in().without_optimizer().load().unwrap();
    for path in captures() {
        for entry in PlanFile::parse(&Source::read(path.as_ref()).unwrap()).unwrap().entries.values() {
            if let Entry::Operator(name, _) = entry {
                let is_physical = rules.operator(name).is_some_and(|known| known.operator.phase == Phase::Physical);
                assert!(!is_physical && !name.ends_with("Exec"), "{path}: {name}");
            }
        }
    }
}

#[test]
fn a_setting_that_the_optimizer_read_gets_a_note_and_one_of_the_planner_does_not() {
    let sandbox = with_copied_rules();
    let note = sandbox.command(&format!("{JOIN} --conf spark.sql.ansi.enabled=false")).stderr;
    assert!(note.contains("had already fixed the effect of spark.sql.ansi.enabled"), "{note}");
    let replanned = sandbox.command(&format!("{JOIN} --conf spark.sql.shuffle.partitions=77"));
    assert_eq!(replanned.stderr, "");
    assert!(replanned.succeeds().contains(", 77), ENSURE_REQUIREMENTS"));
}

#[test]
fn a_copy_of_the_rules_gives_the_same_plans() {
    let sandbox = with_copied_rules();
    for pick in ["first", "cheapest"] {
        let explain = |flags: &[&str]| {
            let command = ["explain", "join.ron", "--format", "spark", "--pick", pick].into_iter();
            sandbox.run(command.chain(flags.iter().copied()).map(String::from).chain(captures())).succeeds()
        };
        assert_eq!(explain(&["--no-default-rules", "--rules", "copy"]), explain(&[]));
    }
}

#[test]
fn an_edited_guard_changes_the_plan_and_a_deleted_file_leaves_none() {
    let (sandbox, file) = (with_copied_rules(), "copy/strategies/join_selection.rules");
    let explain = || sandbox.command(&format!("{JOIN} --no-default-rules --rules copy"));
    assert!(explain().succeeds().contains("BroadcastHashJoin"));
    sandbox.write(file, sandbox.read(file).replace("prefer 1 small_enough", "prefer 1 never, small_enough"));
    assert!(!explain().succeeds().contains("BroadcastHashJoin"));
    std::fs::remove_file(sandbox.path(file)).unwrap();
    let refusal = explain().is_refused();
    assert!(refusal.contains("no plan for Join Inner"), "{refusal}");
}

#[test]
fn hundreds_of_captures_plan_in_one_process_under_200_mb() {
    let peak_kilobytes = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // (1024 if sys.platform == 'darwin' else 1))";
    let mut python = Command::new("python3");
    python.args(["-c", peak_kilobytes, env!("CARGO_BIN_EXE_plansmith"), "explain", "--pick", "first"]);
    python.env("RAYON_NUM_THREADS", "2").args(vec![repository("examples/coastal_fares.ron"); 300]);
    let peak: u32 = Run::of(&mut python).succeeds().trim().parse().unwrap();
    assert!(peak < 200_000, "{peak} KB");
}
