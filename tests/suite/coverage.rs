//! Every built-in rule has a case where it fires and, if it can decline, a near miss.

use itertools::Itertools;
use plansmith::dsl::RuleKind;
use plansmith::workbench::coverage::RuleCoverage;
use plansmith::workbench::{Workbench, queries_in};

use crate::support::{Sandbox, repository};

/// The rules of a kind that the queries leave without one of the two cases.
fn uncovered(kind: RuleKind, workbenches: &[Workbench], paths: &[&str]) -> Vec<RuleCoverage> {
    let queries = paths.iter().flat_map(|path| queries_in(&repository(path), None).unwrap()).collect_vec();
    let runs = workbenches.iter().map(|workbench| workbench.coverage(&queries).unwrap());
    let either = |(one, other): (RuleCoverage, RuleCoverage)| RuleCoverage {
        fired: one.fired || other.fired,
        missed: one.missed.max(other.missed),
        ..one
    };
    let mut rules = runs.reduce(|one, other| one.into_iter().zip(other).map(either).collect()).unwrap();
    rules.retain(|rule| rule.kind == kind);
    assert!(!rules.is_empty());
    rules.retain(|rule| !rule.is_complete());
    rules
}

#[track_caller]
fn assert_none(rules: &[RuleCoverage]) {
    let lack = |rule: &RuleCoverage| if rule.fired { "has no near miss" } else { "never fires" };
    assert!(rules.is_empty(), "{}", rules.iter().map(|rule| format!("{} {}", rule.name, lack(rule))).join("\n"));
}

#[test]
fn of_strategies() {
    let with_aqe = Workbench::built_in().unwrap();
    let without_aqe = with_aqe.clone().with_conf("spark.sql.adaptive.enabled", "false");
    let captures = ["tests/rules/strategies", "examples/tutorial/revenue.ron"];
    assert_none(&uncovered(RuleKind::Strategy, &[with_aqe, without_aqe], &captures));
}

#[test]
fn of_the_optimizer() {
    assert_none(&uncovered(RuleKind::Optimizer, &[Workbench::built_in().unwrap()], &["tests/rules/optimizer"]));
}

/// `spark::rewrites` proves each case in a rewrite's own folder. One without such cases must show both in captures.
#[test]
fn of_rewrites() {
    let captures = ["tests/rules/strategies", "examples/coastal_fares.ron"];
    let mut rules = uncovered(RuleKind::Rewrite, &[Workbench::built_in().unwrap()], &captures);
    for rule in &mut rules {
        let cases = std::fs::read_dir(repository("tests/rules/rewrites").join(&*rule.name)).into_iter().flatten();
        for case in cases {
            match case.unwrap().file_name().as_encoded_bytes().starts_with(b"miss_") {
                true => rule.missed = Some(true),
                false => rule.fired = true,
            }
        }
    }
    rules.retain(|rule| !rule.is_complete());
    assert_none(&rules);
}

#[test]
fn the_command_names_what_each_of_a_users_rules_lacks() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/tutorial/revenue.ron", "plans/revenue.ron").write(
        "mine.rules",
        r#"strategy Mine {
            rule some { Filter(condition, child) when reads(child, "orders") => FilterExec(condition, later(child)) }
            rule all { Project(columns, child) when not is_empty(columns) => ProjectExec(columns, later(child)) }
            rule no { Filter(condition, child) when reads(child, "returns") => FilterExec(condition, later(child)) }
        }"#,
    );
    insta::assert_snapshot!(sandbox.command("rules coverage plans --rules mine.rules --all").fails());
}
