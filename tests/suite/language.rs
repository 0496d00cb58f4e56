//! What the rule language's terms, patterns and steps mean.

use itertools::Itertools;
use plansmith::builtins::Context;
use plansmith::dsl::Ask;
use plansmith::dsl::RuleFiles;
use plansmith::plan::{Builder, Value};
use plansmith::profile::Settings;
use plansmith::source::Source;

use crate::support::repository;

fn context(rules: &str) -> Context {
    let rules = RuleFiles::built_in().without_optimizer().with_source(Source::new("test.rules", rules)).load();
    Context::new(rules.unwrap_or_else(|problems| panic!("{:?}", problems.0)).into(), Settings::default())
}

/// Each case is a term, and how its value prints.
#[track_caller]
fn assert_values(declarations: &str, cases: &[(&str, &str)]) {
    let functions =
        cases.iter().enumerate().map(|(at, (term, _))| format!("pub def case{at}(): text = \"{{{term}}}\""));
    let cx = context(&format!("{declarations}\n{}", functions.format("\n")));
    for (at, (term, expected)) in cases.iter().enumerate() {
        assert_eq!(cx.call_def(&format!("case{at}"), []).unwrap().to_string(), *expected, "{term}");
    }
}

#[test]
fn operators_bind_as_documented() {
    assert_values(
        "def missing(): number? = none",
        &[
            ("1 + 2 * 3 - 4 / 8", "6.5"),
            ("10 - 3 - 2", "5"),
            ("-2 * -3 % 4", "2"),
            ("true or false and false", "true"),
            ("not 1 == 2 and not false", "true"),
            ("missing() ?? 1 + 2", "3"),
            ("missing() ?? 4 < 5", "true"),
            ("1 + 1 in [2] ++ [3]", "true"),
            ("2KB + 1_000 + 1e2", "3148"),
            ("ALWAYS And NOT never", "true"),
            (r#""a\{" ++ "\"{1 + 1}\\""#, r#"a{"2\"#),
        ],
    );
}

#[test]
fn calls_take_names_defaults_and_receivers() {
    assert_values(
        "record Box(width: number, height: number = 2, label: text?)
         def area(box: Box, scale: number = 1): number = box.width * box.height * scale
         def factorial(n: number): number = if n <= 1 then 1 else n * factorial(n - 1)",
        &[
            ("area(Box(3))", "6"),
            ("area(scale: 10, box: Box(height: 1, width: 4))", "40"),
            ("Box(3).area(5)", "30"),
            ("Box(3).area", "6"),
            ("Box(3).label", "none"),
            ("factorial(5)", "120"),
            (r#"conf("spark.sql.shuffle.partitions")"#, "200"),
            (r#"is_set("spark.sql.shuffle.partitions")"#, "false"),
        ],
    );
}

#[test]
fn an_update_takes_the_other_fields_from_its_base() {
    assert_values(
        "record Box(width: number, height: number = 2, label: text?)
         def first_ten(): plan = LocalLimit(10, OneRowRelation())",
        &[
            ("Box(..Box(3, 4), label: \"lid\")", "[3, 4, lid]"),
            ("Box(..Box(3, 4), height: 5, width: 6)", "[6, 5, none]"),
            ("LocalLimit(..first_ten(), limit: 5) == LocalLimit(5, OneRowRelation())", "true"),
        ],
    );
}

#[test]
fn patterns_bind_and_select() {
    assert_values(
        "enum shade { Pale, Dark }
         def present(): number? = 7",
        &[
            ("match [1, 2, 3] { [] => [], [first, ..rest] => rest ++ [first] }", "[2, 3, 1]"),
            ("[1, 2] matches [_]", "false"),
            ("match (1, 5) { (2, n) | (n, 5) => n }", "1"),
            ("match 4 { n if n > 5 => 1, n if n > 3 => 2, _ => 3 }", "2"),
            ("match Dark { Pale => 0, whole @ Dark => count([whole]) }", "1"),
            ("if present() matches some(n) and n > 6 then n else 0", "7"),
            ("let (a, b) = (2, 3); let a = a * b; a + b", "9"),
            ("[a * b for a in [1, 2] for b in [10, 20] if b > 10 * a - 5]", "[10, 20, 40]"),
            ("[b for (1, b) in [(1, 2), (3, 4), (1, 5)]]", "[2, 5]"),
            ("sum(n for n in [1, 2, 3] if n != 2)", "4"),
            ("Add(literal(1), literal(2)) matches Add(Literal(), _)", "true"),
        ],
    );
}

#[test]
fn a_list_of_constants_may_be_named_in_capitals() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("COST.RON"), r#"{ "tuning.many_rows": 7 }"#).unwrap();
    let rules = RuleFiles::built_in().with_paths([folder.path()]).unwrap().parse().unwrap();
    assert_eq!(rules.prices["tuning.many_rows"], 7.0);
}

#[test]
fn an_override_replaces_the_built_in_one() {
    let rules = "override def fits_codegen(columns: [expr]): bool = false";
    assert_values(rules, &[("fits_codegen([])", "false")]);
    assert!(!context(rules).call_def("fits_codegen", [Value::list([])]).unwrap().is_true());
}

#[test]
fn a_function_that_only_shares_a_built_in_name_is_for_users_files_alone() {
    let rules = "def fits_codegen(width: number): number = width + 1 def field_count(columns: [expr]): number = 1e9";
    assert_values(rules, &[("fits_codegen(1)", "2"), ("field_count([])", "1000000000")]);
    assert!(context(rules).call_def("fits_codegen", [Value::list([])]).unwrap().is_true());
}

#[test]
fn a_copy_of_a_built_in_file_changes_nothing() {
    let copy = std::fs::read_to_string(repository("rules/strategies/join_selection.rules")).unwrap();
    assert_eq!(context(&copy).rules.active().count(), context("").rules.active().count());
}

#[test]
fn endless_recursion_is_an_error_at_the_call() {
    plansmith::with_deep_stack(|| {
        let cx = context("pub def forever(): number = 1 + forever()");
        cx.call_def("forever", []);
        let problem = cx.check().unwrap_err();
        assert_eq!((&*problem.message, problem.span().unwrap().text()), ("the rules did not finish", "forever()"));
    });
}

/// The results of a rule with these steps on `Seed(5)`: each one's number, `force` rank and `prefer` rank.
fn results(steps: &str, ask: Ask) -> Vec<(f64, Option<u32>, Option<u32>)> {
    let cx = context(&format!(
        "logical Seed(n: number)
         physical Sprout(n: number) {{ accepts n != 13 }}
         pattern Near(n: number) {{ Seed(n: exact) let n = exact - 1 }}
         pattern Near(n: number) {{ Seed(n: exact) let n = exact + 1 }}
         strategy Grow {{ when 1 < 2 rule it {{ {steps} => Sprout(n) }} }}"
    ));
    let seed = Value::Plan(cx.build_named("Seed", [("n", 5.0.into())]).unwrap());
    let firings = cx.fire(cx.rules.rule("Grow.it").unwrap(), &seed, ask, None).into_iter();
    let number = |result: &Value| result.as_plan().unwrap().fields()[0].as_number().unwrap();
    firings.map(|firing| (number(&firing.result), firing.standing.force, firing.standing.prefer)).collect()
}

fn numbers(steps: &str, ask: Ask) -> Vec<f64> {
    results(steps, ask).into_iter().map(|(number, ..)| number).collect()
}

#[test]
fn steps_multiply_and_filter_results() {
    assert_eq!(numbers("Near(n)", Ask::Valid), [4.0, 6.0]);
    assert_eq!(numbers("Near(n) when n > 5", Ask::Valid), [6.0]);
    assert_eq!(numbers("Seed() for n in [12, 13, 14]", Ask::Valid), [12.0, 14.0], "`accepts` refuses 13");
    assert_eq!(numbers("Seed() for n in [3, 2, 1, 4] smallest n % 2 first", Ask::Valid), [2.0, 4.0, 3.0, 1.0]);
    assert_eq!(numbers("Seed() for n in [1, 3, 2] largest n first", Ask::Valid), [3.0, 2.0, 1.0]);
    assert!(numbers("Seed(n) let [_] = [1, 2]", Ask::Valid).is_empty());
}

#[test]
fn each_pick_heeds_its_own_guards_and_both_heed_force() {
    let rule = "Seed() for n in [1, 2, 3, 4] force n == 1 prefer n == 2 limit n == 3";
    assert_eq!(numbers(rule, Ask::Preferred), [1.0, 2.0]);
    assert_eq!(numbers(rule, Ask::Permitted), [1.0, 3.0]);
    assert_eq!(numbers(rule, Ask::Valid), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn the_best_rank_that_holds_counts() {
    assert_eq!(results("Seed(n)", Ask::Valid), [(5.0, None, Some(0))]);
    assert_eq!(results("Seed(n) prefer never", Ask::Valid), [(5.0, None, None)]);
    let ranked = "Seed(n) force 4 always force 2 n == 5 force 1 never prefer 3 n > 1, n < 2 prefer 7 always";
    assert_eq!(results(ranked, Ask::Valid), [(5.0, Some(2), Some(7))]);
}

#[test]
fn every_example_in_the_docs_loads_and_is_formatted() {
    let pages = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.chain([repository("README.md"), repository("rules/README.md")]);
    let built_in = RuleFiles::built_in().parse().unwrap();
    let mut examples = 0;
    for (page, text) in pages.filter_map(|page| Some((page.clone(), std::fs::read_to_string(page).ok()?))) {
        for block in text.split("```rules\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            let (source, mut rules) = (Source::new(page.display().to_string(), block), built_in.clone());
            rules.add(source.clone()).unwrap();
            let rules = rules.check().unwrap_or_else(|problems| panic!("{block}\n{:?}", miette::Report::new(problems)));
            assert!(plansmith::dsl::lint::warnings(&rules).is_empty(), "{block}");
            assert_eq!(plansmith::dsl::format::format(&source).unwrap(), block);
            examples += 1;
        }
    }
    assert!(examples > 5);
}

#[test]
fn a_declaration_that_the_planner_cannot_use_is_refused() {
    for (rules, place, message) in [
        (
            "logical Filter(test: expr, child: plan)",
            "Filter",
            "`Filter` must have the field `condition: expr`, which the planner uses",
        ),
        (
            "logical Tail(limit: text, child: plan)",
            "Tail",
            "`Tail` must have the field `limit: number`, which the planner uses, but has `limit: text`",
        ),
        (
            "trait exchange physical Move(child: plan) { is exchange }",
            "Move",
            "`Move` must have the field `id: number`, since it is `exchange`",
        ),
        (
            "trait same_rows logical Keep(child: plan) { is same_rows when true }",
            "Keep",
            "`Keep` can be `same_rows` only with no condition, and with one input",
        ),
    ] {
        let files = RuleFiles { built_in: vec![Source::new("own.rules", rules)], users: Vec::new() };
        let problems = files.load().unwrap_err().0;
        assert_eq!((&*problems[0].message, problems[0].span().unwrap().text()), (message, place));
    }
}
