//! Every rewrite gives Spark's own rows over awkward data.
//!
//! A case is `tests/rules/rewrites/RULE/NAME.sql`. The rule must apply to it, unless its name starts with `miss_`.
//! `PLANSMITH_CASES=TEXT` runs only the cases whose paths hold that text.

use std::path::Path;

use plansmith::dsl::RuleFiles;
use plansmith::plan::file::PlanFile;
use plansmith::query::Environment;
use plansmith::search::{Choice, Pick, Search, Selection};
use plansmith::source::{Problem, Source};
use plansmith::spark::race::{Contender, race};
use plansmith::spark::{Launch, Planner, Reply, Session};
use plansmith::sql_script::QueryScript;

use crate::support::repository;

/// The rewrites of physical operators. Each is looked for among the `TOP` candidates, within its limits.
const PHYSICAL: [&str; 10] = [
    "even_splits",
    "fewer_keys",
    "finish_in_one_task",
    "fit_partitions",
    "fit_splits",
    "gather",
    "ignore_dictionaries",
    "one_key",
    "shuffle_for_skew",
    "shuffle_for_window",
];
const TOP: usize = 100;

/// Prices at which saving a few rows is worth a stage.
const NO_FIXED_COSTS: &str = r#"{"stage": 0, "scan": 0, "task": 0, "broadcast": 0, "shuffle_block": 0}"#;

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

/// A planner under which the rule has its way in a query, if it applies there.
fn applying(rule: &str, file: &PlanFile) -> Result<Option<Planner>, Problem> {
    let is_physical = PHYSICAL.contains(&rule);
    let mut planner = if is_physical { planner(edited(str::to_owned), Pick::Cheapest) } else { forcing(rule) };
    let query = Environment::new(planner.rules.clone()).bind("case", file, None)?;
    let cx = query.context();
    let search = Search::new(&cx, &query.plan);
    if !is_physical {
        let (sparks, forced) = (search.sparks()?, search.select(planner.selection)?);
        let departs = sparks.choice.candidate.logical != forced.choice.candidate.logical
            || !cx.same_result(&sparks.executed, &forced.executed);
        return Ok(departs.then_some(planner));
    }
    let uses_rule =
        |choice: &Choice| choice.candidate.nodes().any(|node| cx.rewrite_behind(node).is_some_and(|name| name == rule));
    let position = search.top(TOP)?.iter().position(|listed| listed.priced.planned.choice.walk().any(uses_rule));
    Ok(position.map(|position| {
        planner.selection = Selection::Candidate { number: position + 1, top: TOP };
        planner
    }))
}

fn check(session: &mut Session, case: &Path, rule: &str, unlimited: &Planner) -> Result<(), Problem> {
    let query = QueryScript::read(case)?;
    let applied = applying(rule, &session.capture(&query)?)?;
    if applied.is_some() == case.file_name().unwrap().to_string_lossy().starts_with("miss_") {
        return Err(Problem::new(if applied.is_some() { "the rule applies" } else { "the rule does not apply" }));
    }
    let mut contenders = vec![Contender::spark(), Contender::new("unlimited", Some(unlimited.clone()))];
    contenders.extend(applied.map(|planner| Contender::new("applied", Some(planner))));
    // Few partitions keep Spark's own choices quick.
    let takes_sparks = |contender: &&mut Contender| {
        contender.planner.as_ref().is_none_or(|planner| planner.selection == Selection::Pick(Pick::First))
    };
    for contender in contenders.iter_mut().filter(takes_sparks) {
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
            let outcome = check(&mut session, &case, name.split('/').next().unwrap(), &unlimited);
            faults.extend(outcome.err().map(|problem| format!("{name}: {}", problem.message)));
            checked += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(checked > 0, "there are no such cases");
}
