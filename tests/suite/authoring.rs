//! `rules check`, `fmt`, `list` and `export`, and what editors and shells are given.

use itertools::Itertools;
use plansmith::dsl::RuleFiles;
use plansmith::dsl::format::format;
use plansmith::dsl::parse;
use plansmith::source::Source;

use crate::support::{Sandbox, plansmith, repository};

#[test]
fn check_warns_of_rules_that_can_have_no_effect() {
    let run = plansmith(["rules", "check", "tests/authoring/warnings.rules"]);
    let warned =
        run.stderr.lines().filter(|line| line.contains(" is shadowed: ") || line.contains(" is unreachable: "));
    assert_eq!(warned.map(|line| line.contains("idle_")).collect_vec(), [true; 7], "{}", run.stderr);
    insta::assert_snapshot!(run.stderr);
    assert!(run.succeeds().ends_with("7 warnings\n"));
    plansmith(["rules", "check", "--strict", "tests/authoring/warnings.rules"]).fails();
}

#[test]
fn the_exported_rules_stand_alone_and_edits_are_not_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run(["rules", "export", "copy"]).succeeds();
    sandbox.run(["rules", "check", "--strict", "--no-default-rules", "--rules", "copy"]).succeeds();
    sandbox.write("copy/lib/patterns.rules", "// Mine.\n");
    assert!(sandbox.run(["rules", "export", "copy"]).is_refused().contains("copy/lib/patterns.rules differs"));
    assert_eq!(sandbox.read("copy/lib/patterns.rules"), "// Mine.\n");
    sandbox.run(["rules", "export", "copy", "--force"]).succeeds();
    assert!(sandbox.read("copy/lib/patterns.rules").contains("pattern EquiJoin"));
}

#[test]
fn fmt_checks_then_rewrites_then_has_nothing_to_do() {
    let sandbox = Sandbox::new();
    let untidy = sandbox.copy("tests/authoring/untidy.rules", "a.rules").read("a.rules");
    assert!(sandbox.run(["rules", "fmt", "--check"]).fails().contains("\n+enum shade { Pale, Dark, }\n"));
    assert_eq!(sandbox.read("a.rules"), untidy);
    assert_eq!(sandbox.run(["rules", "fmt", "a.rules"]).succeeds(), "formatted a.rules\n");
    insta::assert_snapshot!(sandbox.read("a.rules"));
    assert_eq!(sandbox.run(["rules", "fmt", "--check"]).succeeds(), "");
}

#[test]
fn fmt_writes_nothing_if_any_file_is_broken() {
    let sandbox = Sandbox::new();
    sandbox.write("a.rules", "def  a():bool=true").write("b.rules", "def b(");
    assert!(sandbox.run(["rules", "fmt"]).is_refused().contains("b.rules:1:"));
    assert_eq!(sandbox.read("a.rules"), "def  a():bool=true");
}

#[test]
fn the_layout_of_a_file_does_not_depend_on_its_indentation() {
    let mut random = fastrand::Rng::with_seed(1);
    for source in RuleFiles::built_in().built_in.iter().filter(|source| source.name.ends_with(".rules")) {
        let tidy = format(source).unwrap();
        let shifted = tidy.lines().map(|line| format!("{}{} \r\n", " ".repeat(random.usize(..9)), line.trim()));
        assert_eq!(format(&Source::new(&source.name, &shifted.collect::<String>())).unwrap(), tidy);
    }
}

#[test]
fn list_shows_what_is_in_force() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.rules",
        "disable JoinSelection.sort_merge\n/// No products. Ever.\nforbid products { CartesianProduct() }",
    );
    let listed = sandbox.run(["rules", "list", "--rules", "mine.rules"]).succeeds();
    let line = |name: &str| listed.lines().find(|line| line.contains(name)).unwrap().split_whitespace().join(" ");
    assert!(line("JoinSelection.sort_merge ").ends_with("(disabled)"));
    assert_eq!(line(" products "), "forbid products mine.rules:3 No products.");
    let functions = plansmith(["rules", "list", "--functions", "LOG2"]).succeeds();
    assert!(functions.starts_with("def log2(number: number): number\n    The logarithm"), "{functions}");
    assert!(
        plansmith(["rules", "list", "--operators"]).succeeds().contains("logical Filter(condition: expr, child: plan)")
    );
}

#[test]
fn the_textmate_grammar_knows_every_keyword() {
    let text = std::fs::read_to_string(repository("editors/vscode/syntaxes/rules.tmLanguage.json")).unwrap();
    let grammar: serde_json::Value = serde_json::from_str(&text).unwrap();
    let patterns = grammar["repository"]["keywords"]["patterns"].as_array().unwrap().iter();
    let words = patterns.flat_map(|pattern| pattern["match"].as_str().unwrap().split(['(', '|', ')'])).collect_vec();
    assert_eq!(parse::keywords().filter(|keyword| !words.contains(&keyword.as_str())).collect_vec(), [""; 0]);
}

#[test]
fn completions_cover_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = plansmith(["completions", shell]).succeeds();
        assert!(script.contains("explain") && script.contains("no-default-rules"), "{shell}");
    }
}
