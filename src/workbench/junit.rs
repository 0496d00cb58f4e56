//! A test report as JUnit XML.

use itertools::Itertools;
use minijinja::context;

use super::{Case, Status, TestReport};
use crate::source::Problem;

const TEMPLATE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="plansmith" tests="{{ cases|length }}" failures="{{ failures }}" errors="{{ errors }}">
{%- for case in cases %}
    <testcase classname="plansmith" name="{{ case.name }}">
{%- if case.tag %}<{{ case.tag }} message="{{ case.message }}">{{ case.details }}</{{ case.tag }}>{% endif -%}
    </testcase>
{%- endfor %}
  </testsuite>
</testsuites>

"#;

impl TestReport {
    pub fn to_junit(&self) -> Result<String, Problem> {
        let case = |Case { name, status }: &Case| {
            let (tag, details) = match status {
                Status::Passed | Status::Updated => ("", String::new()),
                Status::Failed(details) => ("failure", details.clone()),
                Status::Broken(problems) => ("error", problems.0.iter().map(Problem::one_line).join("\n")),
            };
            context! { name => name.as_str(), tag, message => details.lines().next(), details => details.as_str() }
        };
        let values = context! {
            cases => self.cases.iter().map(case).collect_vec(),
            failures => self.count(|status| matches!(status, Status::Failed(_))),
            errors => self.count(|status| matches!(status, Status::Broken(_))),
        };
        // The template's extension turns escaping on. XML has no way to write most control characters.
        let xml = minijinja::Environment::new().render_named_str("junit.xml", TEMPLATE, values);
        let is_unwritable =
            |letter: char| letter != '\n' && letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        Ok(xml.map_err(|error| Problem::new(format!("cannot write JUnit XML: {error}")))?.replace(is_unwritable, " "))
    }
}
