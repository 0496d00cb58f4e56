//! Every logical rewrite gives Spark's own rows over awkward data.
//!
//! A case is `tests/rules/rewrites/RULE/NAME.sql`. The rule must apply to it, unless its name starts with `miss_`.
//! `PLANSMITH_CASES=TEXT` runs only the cases whose paths hold that text.

use std::path::Path;

use plansmith::dsl::RuleFiles;
use plansmith::plan::file::PlanFile;
use plansmith::query::Environment;
use plansmith::search::{Pick, Search, Selection};
use plansmith::source::{Problem, Source};
use plansmith::spark::race::{Contender, race};
use plansmith::spark::{Launch, Planner, Reply, Session};
use plansmith::sql_script::QueryScript;

use crate::support::repository;

/// Prices at which saving a few rows is worth a stage.
const NO_FIXED_COSTS: &str = r#"{"stage": 0, "task": 0, "broadcast": 0, "shuffle_block": 0}"#;

/// The built-in rules, with the text of each file of rewrites edited.
fn edited(edit: impl Fn(&str) -> String) -> RuleFiles {
    let mut files = RuleFiles::built_in().without_optimizer();
    for source in files.built_in.iter_mut().filter(|source| source.name.starts_with("rules/rewrites/")) {
        *source = Source::new(source.name.to_string(), &edit(&source.text));
    }
    files
}

/// Spark's own choices, after one rewrite has replaced whatever it can.
fn forcing(rule: &str) -> Planner {
    let heading = format!("rewrite {rule} {{");
    let force = |text: &str| match text.split_once(&heading) {
        Some((before, body)) => {
            [before, &heading, &body.replacen("\n    =>", "\n    force always\n    =>", 1)].concat()
        }
        None => text.to_owned(),
    };
    planner(edited(force), Pick::First)
}

/// The cheapest plan when the rewrites combine freely, however small the tables.
fn unlimited() -> Planner {
    let files = edited(|text| text.replace("\n    limit ", "\n    limit always or "));
    planner(files.with_source(Source::new("cost.ron", NO_FIXED_COSTS)), Pick::Cheapest)
}

fn planner(files: RuleFiles, pick: Pick) -> Planner {
    Planner { rules: files.load().unwrap().into(), selection: Selection::Pick(pick), reply: Reply::Replay }
}

fn departs_from_spark(planner: &Planner, file: &PlanFile) -> Result<bool, Problem> {
    let query = Environment::new(planner.rules.clone()).bind("case", file, None)?;
    let cx = query.context();
    let search = Search::new(&cx, &query.plan);
    Ok(!cx.same_result(&search.sparks()?.executed, &search.select(planner.selection)?.executed))
}

fn check(session: &mut Session, case: &Path, forced: &Planner, unlimited: &Planner) -> Result<(), Problem> {
    let query = QueryScript::read(case)?;
    let applies = departs_from_spark(forced, &session.capture(&query)?)?;
    if applies == case.file_name().unwrap().to_string_lossy().starts_with("miss_") {
        return Err(Problem::new(if applies { "the rule applies" } else { "the rule does not apply" }));
    }
    let mut contenders = vec![Contender::spark(), Contender::new("unlimited", Some(unlimited.clone()))];
    contenders.extend(applies.then(|| Contender::new("forced", Some(forced.clone()))));
    // Few partitions keep Spark's own choices quick.
    for contender in contenders.iter_mut().filter(|contender| contender.name != "unlimited") {
        contender.settings.push(("spark.sql.shuffle.partitions".into(), "3".into()));
    }
    let finishes = race(session, &query, &contenders, 0)?;
    let fault = contenders.iter().zip(finishes).find_map(|(contender, finish)| {
        finish.fault.or(finish.surprise).map(|fault| Problem::new(format!("{}: {fault}", contender.name)))
    });
    fault.map_or(Ok(()), Err)
}

#[test]
fn rewritten_queries_give_the_same_rows() {
    let wanted = std::env::var("PLANSMITH_CASES").unwrap_or_default();
    let settings = vec![("spark.master".into(), "local[2]".into())];
    let mut session = Session::start(&Launch { settings, runs_queries: false }).unwrap();
    session.execute(&Source::read(&repository("tests/spark/awkward.setup.sql")).unwrap()).unwrap();
    let (unlimited, mut checked, mut faults) = (unlimited(), 0, Vec::new());
    let root = repository("tests/rules/rewrites");
    for entry in walkdir::WalkDir::new(&root).min_depth(2).sort_by_file_name() {
        let case = entry.unwrap().into_path();
        let name = case.strip_prefix(&root).unwrap().to_string_lossy();
        if wanted.split(',').any(|text| name.contains(text)) {
            let forced = forcing(name.split('/').next().unwrap());
            let outcome = check(&mut session, &case, &forced, &unlimited);
            faults.extend(outcome.err().map(|problem| format!("{name}: {}", problem.message)));
            checked += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(checked > 0, "there are no such cases");
}
