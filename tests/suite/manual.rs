//! The manual's links lead somewhere, and its examples work.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use regex::Regex;
use walkdir::WalkDir;

use crate::support::{Run, Sandbox, repository};

/// The other pages' examples are run beside the tests of their subjects.
const PAGES: [&str; 3] = ["README.md", "docs/spark.md", "docs/architecture.md"];
/// Commands that build or test the project, and so cannot be run by its tests.
const BUILDERS: [&str; 2] = ["scripts/", "cargo fuzz"];

/// The text of each code block in this language, once.
fn examples(language: &str) -> Vec<String> {
    let text = PAGES.map(|page| std::fs::read_to_string(repository(page)).unwrap()).concat();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let found = blocks.filter(|(own, _)| *own == language).map(|(_, block)| block.to_owned()).unique().collect_vec();
    assert!(!found.is_empty(), "no example is in {language}");
    found
}

fn files_under(folder: &str) -> impl Iterator<Item = PathBuf> {
    WalkDir::new(repository(folder)).into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

/// Runs the shell examples that start Spark, or those that do not, each in a copy of `examples/`.
pub fn run_shell_examples(on_spark: bool) {
    let starts_spark = |block: &String| block.contains("spark-submit") || block.contains("plansmith run");
    for block in examples("sh").iter().filter(|block| starts_spark(block) == on_spark) {
        let sandbox = Sandbox::new();
        for file in files_under("examples") {
            let name = file.strip_prefix(repository("")).unwrap().to_str().unwrap();
            sandbox.copy(name, name);
        }
        let lines = block.lines().filter(|line| !BUILDERS.iter().any(|builder| line.starts_with(builder)));
        let script = lines.format("\n").to_string().replace("cargo run --release --", "plansmith");
        let binaries = Path::new(env!("CARGO_BIN_EXE_plansmith")).parent().unwrap().display();
        let mut shell = Command::new("bash");
        shell.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap())).env("SPARK_LOCAL_IP", "127.0.0.1");
        let run = Run::of(shell.current_dir(sandbox.path("")).args(["-ec", &script]));
        assert!(run.status == Some(0) && !run.stderr.contains("Plansmith: "), "{script}\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn commands_that_need_no_spark_work_as_written() {
    run_shell_examples(false);
}

#[test]
fn rule_examples_check() {
    for rules in examples("rules") {
        Sandbox::new().write("a.rules", rules).run(["rules", "check", "--strict", "a.rules"]).succeeds();
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|char| char.is_alphanumeric() || " -_".contains(*char));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in files_under("docs").filter(|file| file.extension().unwrap() == "md").chain([repository("README.md")]) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match| {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !(target.exists() && found.get(2).is_none_or(has_heading)) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
