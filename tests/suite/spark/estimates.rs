//! Statistics, estimates and splits, beside real Spark.

use itertools::Itertools;
use plansmith::builtins::Context;
use plansmith::dsl::RuleFiles;
use plansmith::plan::file::PlanFile;
use plansmith::plan::{Op, Plan};
use plansmith::profile::Settings;
use plansmith::profile::splits::Scan;
use plansmith::source::Source;
use plansmith::spark::{Launch, Session};
use plansmith::sql_script::QueryScript;

use crate::support::{Sandbox, repository};

fn fixture(name: &str) -> Source {
    Source::read(&repository(&format!("tests/spark/estimates/{name}"))).unwrap()
}

/// A fixture's queries, one on each line with its settings.
fn queries(name: &str) -> Vec<QueryScript> {
    let lines = fixture(name).text.lines().map(str::to_owned).collect_vec();
    let queries = lines.iter().filter(|line| !line.is_empty() && !line.starts_with("--"));
    queries.map(|line| QueryScript::parse(&Source::new(line.as_str(), line)).unwrap()).collect()
}

fn bound(file: &PlanFile) -> (Context, Plan) {
    let mut settings = Settings::default();
    settings.extend(&file.settings).unwrap();
    let cx = Context::new(RuleFiles::built_in().without_optimizer().load().unwrap().into(), settings);
    let plan = file.bind(&cx).unwrap();
    (cx, plan)
}

#[test]
fn sizes_estimates_and_splits_agree_with_spark() {
    let settings = [
        ("spark.master", "local[2]"),
        ("spark.sql.catalogImplementation", "hive"),
        ("spark.sql.adaptive.enabled", "false"),
        ("spark.sql.shuffle.partitions", "1"),
    ];
    let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
    let mut spark = Session::start(&Launch { settings, ..Launch::default() }).unwrap();
    spark.execute(&fixture("setup.sql")).unwrap();
    let mut faults = far_estimates(&mut spark);
    faults.extend(wrong_splits(&mut spark));
    faults.extend(wrong_sizes(&mut spark));
    spark.execute(&fixture("analyze.sql")).unwrap();
    faults.extend(wrong_sizes(&mut spark));
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    let sandbox = Sandbox::new();
    let query = QueryScript::parse(&Source::new("query", "SELECT * FROM zipped, sales WHERE line = note")).unwrap();
    let captured = spark.capture(&query).unwrap().to_ron().unwrap();
    assert!(!captured.contains("plain goods"), "a string from the data was stored");
    let advice = sandbox.write("query.ron", captured).run(["splits", "query.ron", "--pick", "first"]).succeeds();
    assert!(advice.contains("These files cannot be split") && advice.contains("no effect: Spark reads"), "{advice}");
}

/// Joins and aggregates must be within a factor of three, and no proven bound may be broken.
fn far_estimates(spark: &mut Session) -> Vec<String> {
    let mut faults = Vec::new();
    for query in queries("queries.sql") {
        let (cx, plan) = bound(&spark.capture(&query).unwrap());
        for (node, count) in plan.walk().zip(spark.node_counts(&query, true).unwrap()) {
            let (estimate, Some(real)) = (cx.facts.estimate(node), count.real_rows) else { continue };
            let most = cx.facts.proof(node).most_rows();
            let is_far = !(1.0 / 3.0..=3.0).contains(&(estimate.rows.max(1.0) / real.max(1.0)));
            if (is_far && (node.is(Op::Join) || node.is(Op::Aggregate)))
                || most.is_some_and(|most| (most as f64) < real)
            {
                let (text, name, rows) = (query.statement.text(), node.name(), estimate.rows);
                faults.push(format!("{text}: {name} has {real} rows, not {rows} or at most {most:?}"));
            }
        }
    }
    faults
}

fn wrong_sizes(spark: &mut Session) -> Vec<String> {
    let mut faults = Vec::new();

    for query in queries("queries.sql").into_iter().chain(queries("rare_operators.sql")) {
        let (cx, plan) = bound(&spark.capture(&query).unwrap());
        for (node, count) in plan.walk().zip(spark.node_counts(&query, false).unwrap()) {
            let size = cx.facts.spark.size(node);
            if (size - count.size).abs() > count.size * 1e-12 {
                faults.push(format!("{}: {count:?}, not {size}", query.statement.text()));
            }
        }
    }
    faults
}

fn wrong_splits(spark: &mut Session) -> Vec<String> {
    let mut faults = Vec::new();
    for query in queries("scans.sql") {
        let file = spark.capture(&query).unwrap();
        let ((cx, plan), relation) = (bound(&file), &file.relations[0]);
        let scan = Scan { relation, by_bucket: plan.is(Op::Aggregate), buckets: None, split_bytes: None };
        let (ours, real) = (scan.splits(&cx.settings).tasks.len(), spark.partitions(&query).unwrap());
        if ours != real {
            faults.push(format!("{}: {real} tasks, not {ours}", query.statement.source.name));
        }
    }
    faults
}
