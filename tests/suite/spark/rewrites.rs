//! Every rewrite gives Spark's own rows over awkward data.
//!
//! A case is `tests/rules/rewrites/RULE/NAME.sql`. The rule must apply to it, unless its name starts with `miss_`.
//! `PLANSMITH_CASES=TEXT` runs only the cases whose paths hold that text.

use std::path::Path;

use fastrand::Rng;
use plansmith::dsl::Stage;
use plansmith::plan::file::PlanFile;
use plansmith::query::Environment;
use plansmith::search::{Choice, Pick, Search, Selection};
use plansmith::source::Problem;
use plansmith::spark::race::{Contender, race};
use plansmith::spark::{Planner, Reply, Session};
use plansmith::sql_script::QueryScript;

use super::{RULES, favouring, rewrites, rewrites_used, session_with};
use crate::support::repository;

/// A rewrite that tunes is looked for among so many candidates, within its limits.
const TOP: usize = 100;

/// Each case runs once more, with so many other rewrites firing beside its own.
const COMPANY: usize = 5;

/// A planner under which the rule has its way in a query, if it applies there.
pub fn applying(rule: &str, file: &PlanFile) -> Result<Option<Planner>, Problem> {
    if RULES.rule(rule).unwrap().stage != Some(Stage::Tune) {
        let planner = favouring([rule]);
        return Ok(rewrites_used(&planner, file)?.iter().any(|name| name == rule).then_some(planner));
    }
    let mut planner = Planner::new(RULES.clone(), Selection::Pick(Pick::Cheapest), Reply::Replay);
    let query = Environment::new(RULES.clone()).bind("case", file, None)?;
    let cx = query.context();
    let search = Search::new(&cx, &query.plan);
    let uses_rule = |choice: &Choice| choice.candidate.rewrites(&cx).any(|name| name == rule);
    let position = search.top(TOP)?.iter().position(|listed| listed.priced.planned.choice.walk().any(uses_rule));
    Ok(position.map(|position| {
        planner.selection = Selection::Candidate { number: position + 1, top: TOP };
        planner
    }))
}

fn check(session: &mut Session, case: &Path, rule: &str, random: &mut Rng) -> Result<(), Problem> {
    let query = QueryScript::read(case)?;
    let applied = applying(rule, &session.capture(&query)?)?;
    if applied.is_some() == case.file_name().unwrap().to_string_lossy().starts_with("miss_") {
        return Err(Problem::new(if applied.is_some() { "the rule applies" } else { "the rule does not apply" }));
    }
    let others = random.choose_multiple(rewrites(), COMPANY);
    let mixed = Contender::new(format!("with {others:?}"), Some(favouring(others.into_iter().chain([rule]))));
    let mut contenders = vec![Contender::spark(), mixed];
    contenders.extend(applied.map(|planner| Contender::new("applied", Some(planner))));
    // Few partitions keep Spark's own plan quick.
    contenders[0].settings.push(("spark.sql.shuffle.partitions".into(), "3".into()));
    let finishes = race(session, &query, &contenders, 0)?;
    let fault = contenders.iter().zip(finishes).find_map(|(contender, finish)| {
        finish.fault.or(finish.surprise).map(|fault| Problem::new(format!("{}: {fault}", contender.name)))
    });
    fault.map_or(Ok(()), Err)
}

#[test]
fn rewritten_queries_give_the_same_rows() {
    let wanted = std::env::var("PLANSMITH_CASES").unwrap_or_default();
    let mut session = session_with("awkward.setup.sql");
    let (mut checked, mut faults) = (0, Vec::new());
    let root = repository("tests/rules/rewrites");
    for entry in walkdir::WalkDir::new(&root).min_depth(2).sort_by_file_name() {
        let case = entry.unwrap().into_path();
        let name = case.strip_prefix(&root).unwrap().to_string_lossy();
        if wanted.split(',').any(|text| name.contains(text)) {
            let random = &mut Rng::with_seed(name.bytes().map(u64::from).sum());
            let outcome = check(&mut session, &case, name.split('/').next().unwrap(), random);
            faults.extend(outcome.err().map(|problem| format!("{name}: {}", problem.message)));
            checked += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(checked > 0, "there are no such cases");
}
