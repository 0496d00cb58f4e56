//! Bad rule files and plan files get exit status 2, and a message that says where and why.

use crate::support::{Run, Sandbox, command_in};

#[test]
fn every_invalid_file_has_its_whole_message() {
    insta::glob!("..", "invalid/*", |path| {
        let is_plan = path.extension().is_some_and(|end| end == "ron");
        let command: &[&str] = if is_plan { &["explain"] } else { &["rules", "check"] };
        let run = Run::of(command_in(path.parent().unwrap()).args(command).arg(path.file_name().unwrap()));
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!("invalid", run.is_refused()) });
    });
}

fn refusal(rules: String) -> String {
    Sandbox::new().write("big.rules", rules).run(["rules", "check", "big.rules"]).is_refused()
}

#[test]
fn deep_nesting_is_refused_whatever_is_nested() {
    let terms = ["(", "[", "f(", "if ", "if(", "if -", "match(", "let x = ", "\"{", "x.f("];
    let deep = |start: &str, level: &str| format!("{start}{}", level.repeat(50_000));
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
