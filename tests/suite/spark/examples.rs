//! The example in each rewrite's comment is true: the rewrite applies to `before`, which then gives the rows that Spark
//! gives for `after`.
//!
//! Each of the two starts a line with its label, and `after` ends at the next empty line. They read the tables of
//! `tests/spark/awkward.setup.sql`. `PLANSMITH_CASES=TEXT` runs only the rewrites whose names hold that text.

use plansmith::source::Problem;
use plansmith::spark::Session;

use super::rewrites::applying;
use super::{RULES, rewrites, script, session_with};

fn example(doc: &str) -> Option<(&str, &str)> {
    let (before, rest) = doc.split_once("\nbefore:")?.1.split_once("\nafter:")?;
    Some((before, rest.split("\n\n").next()?))
}

fn check(session: &mut Session, rule: &str) -> Result<(), Problem> {
    let (before, after) = example(&RULES.rule(rule).unwrap().doc).ok_or_else(|| Problem::new("it has no example"))?;
    let (before, after) = (script(before), script(after));
    let planner = applying(rule, &session.capture(&before)?)?.ok_or_else(|| Problem::new("it does not apply"))?;
    let rewritten = session.run(&before, &[], Some(&planner))?;
    // Few partitions keep Spark's own plan quick.
    let expected = session.run(&after, &[("spark.sql.shuffle.partitions".into(), "3".into())], None)?;
    rewritten.difference(&expected).or(rewritten.surprise).map_or(Ok(()), |fault| Err(Problem::new(fault)))
}

#[test]
fn every_rewrite_turns_its_before_into_the_rows_of_its_after() {
    let wanted = std::env::var("PLANSMITH_CASES").unwrap_or_default();
    let mut session = session_with("awkward.setup.sql");
    let chosen = rewrites().filter(|rule| wanted.split(',').any(|text| rule.contains(text)));
    let faults: Vec<_> =
        chosen.filter_map(|rule| Some(format!("{rule}: {}", check(&mut session, rule).err()?.message))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
