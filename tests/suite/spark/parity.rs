//! `--pick first` against Spark's own plans, line for line.
//!
//! A case whose name ends in `.differs` shows one of the differences that `docs/parity.md` lists.
//!
//! `PLANSMITH_SEEDS=1000..1300` takes other random queries. `PLANSMITH_RECORD=1` refreshes the captures in
//! `tests/rules/strategies`; an empty file there, named after a case, adds that case.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use plansmith::spark::parity::normalize;
use regex::Regex;

use crate::random_queries;
use crate::support::{Run, Sandbox, plansmith, repository};

#[test]
fn written_and_random_queries_get_sparks_plans() {
    let sandbox = Sandbox::new();
    let read = |path: &str| fs::read_to_string(repository("tests/parity").join(path)).unwrap();
    sandbox.write("setup.sql", read("library.setup.sql") + &read("sources.setup.sql"));
    for file in fs::read_dir(repository("tests/parity/cases")).unwrap() {
        let path = file.unwrap().path();
        for case in format!("\n{}", fs::read_to_string(&path).unwrap()).split("\n-- ").skip(1) {
            let (name, sql) = case.split_once('\n').unwrap();
            sandbox.write(&format!("queries/{}-{name}.sql", path.file_stem().unwrap().display()), sql);
        }
    }
    let seeds = std::env::var("PLANSMITH_SEEDS").unwrap_or("0..60".into());
    let (first, end) = seeds.split_once("..").expect("PLANSMITH_SEEDS is a range");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        sandbox.write(&format!("queries/random-{seed}.sql"), random_queries::script(seed));
    }

    let command = "parity queries --setup setup.sql --keep plans --master local[2] \
                   --conf spark.sql.catalogImplementation=hive";
    assert_only_known_differences(&sandbox, sandbox.command(command));

    let command = "explain plans/join_selection-before_settings.ron --pick first --format spark \
                   --conf spark.sql.join.preferSortMergeJoin=false --conf spark.sql.shuffle.partitions=77 \
                   --conf spark.sql.maxMetadataStringLength=1000";
    let replanned = normalize(&sandbox.command(command).succeeds());
    assert_eq!(replanned, normalize(&sandbox.read("plans/join_selection-after_settings.adaptive.txt")));
    assert!(replanned.contains("ShuffledHashJoin") && replanned.contains(", 77)"), "{replanned}");
}

#[test]
fn data_frames_and_typed_datasets_get_sparks_plans() {
    let sandbox = Sandbox::new();
    let jar = plansmith(["spark", "jar"]).succeeds();
    let mut python = Command::new("python3");
    python.current_dir(sandbox.path("")).arg(repository("tests/parity/dataframes.py")).args([jar.trim(), "plans"]);
    Run::of(&mut python).succeeds();
    assert_only_known_differences(&sandbox, sandbox.run(["parity", "--recorded", "plans"]));
}

#[track_caller]
fn assert_only_known_differences(sandbox: &Sandbox, parity: Run) {
    refresh_captures(sandbox);
    let report = parity.fails();
    let differing = report.lines().filter_map(|line| line.strip_prefix("== ")?.split(' ').next().map(str::to_owned));
    let files = fs::read_dir(sandbox.path("plans")).unwrap().map(|file| file.unwrap().file_name());
    let cases = files.filter_map(|file| file.to_str()?.strip_suffix(".ron").map(str::to_owned));
    let known: BTreeSet<_> = cases.filter(|case| case.ends_with(".differs")).collect();
    assert_eq!(differing.collect::<BTreeSet<_>>(), known, "{report}");
}

fn refresh_captures(sandbox: &Sandbox) {
    if std::env::var_os("PLANSMITH_RECORD").is_none() {
        return;
    }
    let scratch_folders = Regex::new(r"file:/[^\s,\[\])]*/").unwrap();
    for file in fs::read_dir(repository("tests/rules/strategies")).unwrap() {
        let file = file.unwrap();
        if let Ok(fresh) = fs::read_to_string(sandbox.path("plans").join(file.file_name())) {
            fs::write(file.path(), scratch_folders.replace_all(&fresh, "file:/warehouse/").as_bytes()).unwrap();
        }
    }
}
