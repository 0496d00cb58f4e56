//! Follows `docs/tutorial.md`: saves its rule files, runs its commands, and looks for the lines that it shows.

use itertools::Itertools;

use super::{QUERY, steady};
use crate::support::{Sandbox, repository};

fn words(line: &str) -> String {
    steady(line).split_whitespace().join(" ")
}

/// A line may stop short with `...`, and one with nothing else stands for any number of lines.
fn check(sandbox: &Sandbox, transcript: &str) {
    let (command, shown) = transcript.split_once('\n').unwrap_or((transcript, ""));
    let run = sandbox.command(command.strip_prefix("plansmith ").expect("the tutorial runs only plansmith"));
    assert_ne!(run.status, Some(2), "{command}: {}", run.stderr);
    let mut printed = run.stdout.lines().map(words);
    for line in shown.lines().map(words).filter(|line| line != "...") {
        let fits = |other: String| line.strip_suffix("...").map_or(other == line, |start| other.starts_with(start));
        assert!(printed.any(fits), "`{command}` did not print `{line}`:\n{}", run.stdout);
    }
}

#[test]
fn every_step_works_as_shown() {
    let (sandbox, page) = (Sandbox::new(), std::fs::read_to_string(repository("docs/tutorial.md")).unwrap());
    sandbox.copy(QUERY, "plans/revenue.ron");
    let mut commands = 0;
    for (language, block) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        match language {
            "rules" => _ = sandbox.write(block.lines().next().unwrap().trim_start_matches("// "), block),
            "console" => {
                for transcript in format!("\n{block}").split("\n$ ").skip(1) {
                    check(&sandbox, transcript);
                    commands += 1;
                }
            }
            _ => {}
        }
    }
    assert!(commands > 5);
}
