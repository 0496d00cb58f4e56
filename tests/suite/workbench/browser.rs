//! The report as Chromium lays it out. `CHROMIUM` names the program, if it is not `chromium` on `PATH`.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use itertools::Itertools;
use serde::Deserialize;

use super::markup::{MARKUP, marked_up};
use crate::support::{Run, Sandbox};

/// What `inspect.html` finds in `page.html`.
#[derive(Debug, Deserialize)]
struct Findings {
    shown_plans: usize,
    shown_after_a_click: usize,
    nodes: usize,
    marked_nodes: usize,
    overlapping_nodes: usize,
    clipped_names: usize,
    links: usize,
    broken_links: usize,
    scrolls_sideways: bool,
    foreign_elements: usize,
    text: String,
}

fn inspect(sandbox: &Sandbox) -> Findings {
    sandbox.write("inspect.html", include_str!("inspect.html"));
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom";
    chromium.args(flags.split_whitespace()).arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium does not start as root with its sandbox on.
    chromium.args((sandbox.path("").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    let page = Run::of(chromium.arg(sandbox.path("inspect.html"))).succeeds();
    let findings = page.split(['<', '>']).skip_while(|part| *part != "output").nth(1).expect(&page);
    serde_json::from_str(&percent_encoding::percent_decode_str(findings).decode_utf8_lossy()).unwrap()
}

#[test]
fn a_report_of_forty_joins_stays_readable() {
    let table = |number| format!("CREATE TABLE t{number} (id int, next int, label string) USING parquet;");
    let join = |number: u32| format!("JOIN t{number} ON t{number}.id = t{}.next", number - 1);
    let query = format!("SELECT t40.label, count(*) FROM t0 {} GROUP BY 1", (1..=40).map(join).join(" "));
    let sandbox = Sandbox::new();
    sandbox.write("tables.sql", (0..=40).map(table).join("\n")).write("q.sql", query);
    sandbox.command("report q.sql --catalog tables.sql --out page.html").succeeds();

    let found = inspect(&sandbox);
    assert!(found.shown_plans >= 2 && found.nodes > 200 && found.marked_nodes > 0 && found.links > 100, "{found:?}");
    assert_eq!(found.shown_after_a_click, found.shown_plans - 1);
    assert_eq!((found.overlapping_nodes, found.clipped_names, found.broken_links), (0, 0, 0));
    assert!(!found.scrolls_sideways);
}

#[test]
fn markup_is_shown_as_it_was_written() {
    let sandbox = marked_up();
    sandbox.command("report plans/revenue.ron --out page.html").succeeds();
    let found = inspect(&sandbox);
    assert_eq!(found.foreign_elements, 0);
    assert!(found.text.contains(MARKUP), "{}", found.text);
}
