//! Names and literals that look like markup stay text in every format.

use regex::Regex;

use super::project;
use crate::support::Sandbox;

pub const MARKUP: &str = r#"<x a="]]>"/>&lt;\N"#;

/// The query, with markup for a table's name, an alias and a literal.
pub fn marked_up() -> Sandbox {
    let (sandbox, quoted) = (project(), format!("{MARKUP:?}"));
    let names = ["\"spark_catalog.default.orders\"", "\"sales\"", "\"2024-04-01\""];
    let capture = names.iter().fold(sandbox.read("plans/revenue.ron"), |capture, name| {
        assert!(capture.contains(name), "{name}");
        capture.replace(name, &quoted)
    });
    sandbox.write("plans/revenue.ron", &capture).write("plans/<x a=\"\">.ron", &capture);
    sandbox
}

#[test]
fn in_html() {
    let sandbox = marked_up();
    sandbox.write("rows.json", format!(r#"[{{"depth": 0, "text": {MARKUP:?}, "estimate": null, "rows": 1}}]"#));
    sandbox.run(["report", "plans/<x a=\"\">.ron", "--measured", "rows.json", "--out", "page.html"]).succeeds();
    let page = sandbox.read("page.html");
    assert!(!page.contains("<x") && page.contains("&lt;x a=&quot;]]&gt;&quot;") && page.contains("&amp;lt;"));
}

#[test]
fn in_dot() {
    let (sandbox, label) = (marked_up(), Regex::new(r#"label="([^"\\]|\\["\\n])*"[\],]"#).unwrap());
    for flags in ["", "--egraph"] {
        let drawing = sandbox.command(&format!("explain plans/revenue.ron --format dot {flags}")).succeeds();
        assert!(drawing.contains(r#"<x a=\"]]>\"/>&amp;lt;\\N"#), "{drawing}");
        let outside_labels = label.replace_all(&drawing, "");
        assert!(!outside_labels.contains("<x") && !outside_labels.contains("label="), "{outside_labels}");
    }
}

#[test]
fn in_json() {
    let listed = marked_up().command("candidates plans/revenue.ron --top 1 --format json").succeeds();
    let listed: serde_json::Value = serde_json::from_str(&listed).unwrap();
    assert!(listed[0]["plan"].as_str().unwrap().contains(&format!("FileScan parquet {MARKUP}[")));
}

#[test]
fn in_xml() {
    let sandbox = marked_up();
    sandbox.command("test plans --pick first --junit results.xml").fails();
    let xml = sandbox.read("results.xml");
    assert!(!xml.contains("<x ") && !xml.contains("]]>") && xml.contains("name=\"&lt;x a=&quot;"), "{xml}");
}
