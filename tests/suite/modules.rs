//! Which files see a `def`.

use plansmith::builtins::Context;
use plansmith::dsl::RuleFiles;
use plansmith::profile::Settings;
use plansmith::source::Source;

/// What `answer()` gives, or else the first problem with its advice.
fn answer(files: &[&str]) -> String {
    let named = files.iter().zip(["a.rules", "b.rules", "c.rules"]).map(|(text, name)| Source::new(name, text));
    match named.fold(RuleFiles::built_in().without_optimizer(), RuleFiles::with_source).load() {
        Ok(rules) => Context::new(rules.into(), Settings::default()).call_def("answer", []).unwrap().to_string(),
        Err(problems) => format!("{}; {}", problems.0[0].message, problems.0[0].help.clone().unwrap_or_default()),
    }
}

#[test]
fn a_helper_is_private_until_it_says_pub() {
    let caller = "pub def answer(): number = helper()";
    assert_eq!(
        answer(&["def helper(): number = 1", caller]),
        "`helper` is private to a.rules; write `pub def helper` at a.rules:1"
    );
    assert_eq!(answer(&["pub def helper(): number = 1", caller]), "1");
}

#[test]
fn each_file_may_have_its_own_helper_of_one_name() {
    let one = "def helper(): number = 1 pub def theirs(): number = helper()";
    let other = "def helper(): number = 20 pub def answer(): number = helper() + theirs()";
    assert_eq!(answer(&[one, other]), "21");
    assert_eq!(answer(&[one, other, "pub def helper(): number = 300"]), "21");
    assert!(
        answer(&["pub def twin(): number = 1", "pub def twin(): number = 2"]).starts_with("`twin` is declared twice")
    );
}

#[test]
fn the_name_of_a_built_in_helper_is_free() {
    assert_eq!(answer(&["def renewed(plan: plan): plan = plan pub def answer(): number = 1"]), "1");
}

#[test]
fn a_file_that_replaces_part_of_a_built_in_one_may_call_its_helpers() {
    let caller = "pub def answer(): bool = all(must_read_its_columns(plan) for plan in [])";
    assert!(answer(&[caller]).starts_with("`must_read_its_columns` is private to rules/lib/building.rules"));
    assert_eq!(answer(&[&format!("{caller} override def renewed(plan: plan): plan = plan")]), "true");
}
