//! The workbench's commands, on the tutorial's query. Plans are `first`'s or forced, so that prices do not matter.

mod browser;
mod inquiries;
mod markup;
mod snapshots;
mod tutorial;

use regex::Regex;

use crate::support::Sandbox;

const QUERY: &str = "examples/tutorial/revenue.ron";

const BROADCAST_CUSTOMERS: &str = r#"
strategy Mine {
    rule broadcast_customers {
        EquiJoin(left, right, type, keys, residual)
        prefer never
        force  reads(right, "customers")
        => BroadcastHashJoin(later(left), later(right), type, keys, residual, BuildRight)
    }
}"#;

/// With `plans/revenue.ron`, and `mine.rules`, which changes its plan.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(QUERY, "plans/revenue.ron").write("mine.rules", BROADCAST_CUSTOMERS);
    sandbox
}

/// Without costs, the padding around them, and line numbers in the built-in rules.
fn steady(output: &str) -> String {
    let masks =
        [(r" *[+-]?\d[\d.e]* m?s\b", " COST"), (r"[+-][\d.]+%", "CHANGE"), (r"(rules/[\w/]+\.rules):\d+", "$1")];
    masks
        .iter()
        .fold(output.to_owned(), |text, (found, mask)| Regex::new(found).unwrap().replace_all(&text, *mask).into())
}
