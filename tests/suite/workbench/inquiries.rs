//! `why`, `diff`, `trace`, `pin`, `report`, drawings and `--watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::{BROADCAST_CUSTOMERS, project, steady};
use crate::support::command_in;

fn why(arguments: &str) -> String {
    steady(&project().command(&format!("why plans/revenue.ron {arguments}")).succeeds())
}

#[test]
fn why_not_gives_the_guard_that_failed_with_its_values() {
    insta::assert_snapshot!(why("customers --not broadcast_hash --pick first"));
}

#[test]
fn why_names_the_users_setting_that_rules_a_plan_out() {
    for pick in ["first", "cheapest"] {
        let answer = why(&format!("--not broadcast_hash --pick {pick} --conf spark.sql.autoBroadcastJoinThreshold=-1"));
        assert!(answer.contains("that reads your setting spark.sql.autoBroadcastJoinThreshold=-1"), "{answer}");
    }
    assert!(!why("--not broadcast_hash --pick first").contains("your setting"));
}

#[test]
fn why_tells_what_a_shuffle_is_for() {
    insta::assert_snapshot!(why("2 --pick first"));
}

#[test]
fn why_says_that_a_hint_had_no_effect_and_what_refused_it() {
    let sandbox = project();
    sandbox.copy("tests/rules/strategies/join_selection-hint_broadcast_unusable.ron", "hinted.ron");
    let answer = steady(&sandbox.command("why hinted.ron hint --pick first").succeeds());
    insta::assert_snapshot!(answer.lines().take(8).collect::<Vec<_>>().join("\n"));
}

#[test]
fn why_credits_a_users_force_and_refuses_what_the_plan_lacks() {
    assert!(
        why("broadcast_customers --rules mine.rules").contains("because it is forced: `reads(right, \"customers\")`")
    );
    let refusal = project().command("why plans/revenue.ron window").is_refused();
    assert!(refusal.contains("no node of the plan fits `window`") && refusal.contains("customers"), "{refusal}");
}

#[test]
fn diff_shows_what_a_rule_changes() {
    let sandbox = project();
    insta::assert_snapshot!(steady(&sandbox.command("diff plans/revenue.ron --pick first --rules mine.rules").fails()));
    assert!(sandbox.command("diff plans/revenue.ron --pick first").succeeds().contains("the same plan"));
}

#[test]
fn diff_over_a_folder_lists_only_the_queries_that_change() {
    let sandbox = project();
    sandbox.copy("examples/word_count.ron", "plans/words.ron");
    insta::assert_snapshot!(steady(&sandbox.command("diff plans --brief --pick first --rules mine.rules").fails()));
}

#[test]
fn trace_goes_from_the_logical_plan_to_the_prepared_one() {
    let sandbox = project();
    sandbox.copy("examples/testdata2.ron", "query.ron");
    insta::assert_snapshot!(steady(&sandbox.command("trace query.ron --pick first").succeeds()));
}

#[test]
fn a_pin_outlasts_a_literal_and_is_reported_once_it_cannot_apply() {
    let sandbox = project();
    sandbox.command("pin plans/revenue.ron --pick first --out pin.rules").succeeds();
    sandbox.write("later.ron", sandbox.read("plans/revenue.ron").replace("2024-04-01", "2025-01-01"));
    let explain = |flags: &str| sandbox.command(&format!("explain later.ron --format spark {flags}"));
    assert_eq!(explain("--rules pin.rules").succeeds(), explain("--pick first").succeeds());
    assert_ne!(explain("").succeeds(), explain("--pick first").succeeds());

    sandbox.write("no_merge.rules", "forbid merging { SortMergeJoin() }");
    let lapsed = explain("--rules pin.rules --rules no_merge.rules");
    assert!(lapsed.stderr.contains("`revenue`"), "{}", lapsed.stderr);
    assert!(!lapsed.succeeds().contains("SortMergeJoin"));
}

#[test]
fn the_report_stands_alone_and_links_each_node_to_its_rule() {
    let sandbox = project();
    sandbox.write("rows.json", r#"[{"depth": 0, "text": "Filter wanted", "estimate": 5.0, "rows": 900}]"#);
    sandbox.command("report plans/revenue.ron --top 3 --measured rows.json --rules mine.rules").succeeds();
    let page = sandbox.read("revenue.html");
    assert_eq!(page.matches("<section id=\"plan-").count(), 3);
    assert!(page.contains("As it ran") && page.contains("node other marked"));
    assert!(!page.contains("<script") && !page.contains("src="));
    let links: Vec<_> = page.split("href=\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(links.contains(&"rule-Mine.broadcast_customers"));
    assert!(links.iter().all(|target| target.is_empty() || page.contains(&format!("id=\"{target}\""))));
}

#[test]
fn dot_draws_a_plan_or_its_egraph() {
    let sandbox = project();
    sandbox.copy("examples/testdata2.ron", "query.ron");
    let plan = sandbox.command("explain query.ron --pick first --format dot").succeeds();
    insta::with_settings!({ filters => [(r"[\d.]+\w* rows, [\d.e]+ m?s", "FIGURES")] }, { insta::assert_snapshot!(plan) });
    let egraph = sandbox.command("explain plans/revenue.ron --format dot --egraph").succeeds();
    assert!(["subgraph cluster_", "palegreen", "JoinSelection.sort_merge"].iter().all(|part| egraph.contains(part)));
}

#[test]
fn watch_plans_again_when_a_rule_file_is_saved() {
    let sandbox = project();
    sandbox.write("mine.rules", "");
    let arguments = "explain plans/revenue.ron --pick first --rules mine.rules --watch".split(' ');
    let mut command = command_in(&sandbox.path(""));
    let mut watcher = command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (sender, lines) = mpsc::channel();
    let output = BufReader::new(watcher.stdout.take().unwrap());
    std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let prints = |text: &str| {
        std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(60)).ok()).any(|line| line.contains(text))
    };
    let before = prints("JoinSelection.sort_merge");
    sandbox.write("mine.rules", BROADCAST_CUSTOMERS);
    let after = prints("Mine.broadcast_customers");
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert!(before && after);
}
