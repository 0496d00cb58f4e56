//! Input past a limit gets exit status 2 and a short message; large input within the limits is planned.

use std::process::Command;

use crate::support::{Run, Sandbox, repository};

fn refusal(rules: String) -> String {
    Sandbox::new().write("big.rules", rules).run(["rules", "check", "big.rules"]).is_refused()
}

#[test]
fn deep_nesting_is_refused_whatever_is_nested() {
    let terms = ["(", "[", "f(", "if ", "if(", "if -", "match(", "let x = ", "\"{", "x.f("];
    let deep = |start: &str, level: &str| format!("{start}{}", level.repeat(20_000));
    let mut files: Vec<String> = terms.map(|level| deep("def f(): bool = ", level)).into();
    files.extend([deep("def f(): ", "["), deep("forbid f { ", "a @ "), deep("forbid f { ", "A(")]);
    files.extend(["not ", "- ", "1 + "].map(|level| deep("def f(): bool = ", level) + "1"));
    for file in files {
        let start = file[..30].to_owned();
        let message = refusal(file);
        assert!(message.contains("nested more than") && message.contains("big.rules:1:"), "{start}: {message}");
    }
}

#[test]
fn a_mistake_deep_inside_is_not_parsed_again_at_each_level() {
    for level in ["if(", "if -", "match(", "let x = (", "f(a, ", "[x for x in "] {
        assert!(refusal(format!("def f(): bool = {}$", level.repeat(60))).contains("unexpected `$`"), "{level}");
    }
}

#[test]
fn huge_files_get_a_short_answer() {
    assert!(refusal("// padding\n".repeat(200_000)).contains("larger than 1 MiB"));
    let message = refusal(format!("def f(): [bool] = [\n{}]", "nameless,\n".repeat(10_000)));
    assert_eq!(message.matches("unknown name").count(), 100);
    let variables: String = (0..5_000).map(|number| format!("v{number},\n")).collect();
    assert!(refusal(format!("def f(l: [bool]): bool = l matches [{variables}..]")).contains("at most 1000 variables"));
}

/// A plan file whose entry 1 is a leaf. `entry` is given the number of the one before it.
fn plan_file(entries: usize, entry: impl Fn(usize) -> String) -> String {
    let above: String = (1..=entries).map(|below| format!("{}: {},\n", below + 1, entry(below))).collect();
    format!(
        r#"(version: 1, spark: "4.3.0", settings: {{}}, relations: [], functions: [], entries: {{
        1: Operator("OneRowRelation", {{}}), {above} }}, root: {})"#,
        entries + 1
    )
}

fn unknown_over(inputs: usize) -> impl Fn(usize) -> String {
    move |below| {
        format!(
            r#"Operator("Unknown", {{"output": Exprs([]), "inputs": List([{}])}})"#,
            format!("Plan({below}),").repeat(inputs)
        )
    }
}

#[test]
fn a_plan_file_that_is_too_deep_or_too_large_is_refused() {
    let nested_type = format!("Attribute(1, \"a\", {}", "Array(".repeat(100_000));
    for (text, cause) in [
        (plan_file(2_500, unknown_over(1)), "nested more than 2500 deep"),
        (plan_file(60, unknown_over(2)), "more than 100000 operators"),
        (plan_file(1, |_| nested_type.clone()), "recursion limit"),
        (" ".repeat(65 << 20), "larger than 64 MiB"),
    ] {
        let message = Sandbox::new().write("big.ron", text).run(["explain", "big.ron"]).is_refused();
        assert!(message.contains(cause) && message.contains("big.ron") && message.len() < 1000, "{message}");
    }
}

#[test]
fn functions_that_never_end_are_stopped_before_they_fill_the_stack_or_the_memory() {
    let nested = format!("{}f(n){}", "[".repeat(90), "].count()".repeat(90));
    for function in [
        format!("def f(n: number): number = {nested}"),
        "def f(n: number): number = g([n])\ndef g(items: [number]): number = g(items ++ items)".to_owned(),
        "def f(n: number): number = g(\"a\")\ndef g(word: text): number = g(\"{word}{word}\")".to_owned(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("q.sql", "SELECT 1").write("a.rules", function + "\nforbid all { ProjectExec() when f(1) > 0 }");
        let message = sandbox.run(["explain", "q.sql", "--rules", "a.rules"]).is_refused();
        assert!(message.contains("the rules did not finish") && message.contains("a.rules:"), "{message}");
    }
}

#[test]
fn an_or_without_operands_is_not_taken_apart_for_ever() {
    let entries = ["Call(0, [], Boolean, true)", r#"Operator("Filter", {"condition": Expr(2), "child": Plan(1)})"#];
    let text = plan_file(2, |below| entries[below - 1].to_owned());
    let text = text.replace("functions: []", r#"functions: [(name: "Or", prints: "or()")]"#);
    assert!(Sandbox::new().write("q.ron", text).run(["explain", "q.ron"]).succeeds().contains("Filter or()"));
}

#[test]
fn commands_work_in_two_gigabytes_of_address_space_however_many_cores_there_are() {
    for (limit, arguments) in
        itertools::iproduct!(["-v", "-d"], ["rules check", "candidates examples/coastal_fares.ron"])
    {
        let line = format!("ulimit {limit} 2097152 && exec \"$0\" {arguments}");
        let mut shell = Command::new("sh");
        shell.current_dir(repository("")).env("RAYON_NUM_THREADS", "64");
        Run::of(shell.args(["-c", &line, env!("CARGO_BIN_EXE_plansmith")])).succeeds();
    }
}
