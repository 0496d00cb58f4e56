//! Whatever rewrites fire on the queries of [`super::poison`], the rows are Spark's own and no error is new.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use plansmith::spark::race::{Contender, race};

use super::poison::{Case, SHAPES, case};
use super::{favouring, rewrites, rewrites_used, script, seeds, session_with};

/// The queries of each shape, and how many more are tried for a rewrite that has not fired by then.
const ROUNDS: u64 = 3;
const SPARE_ROUNDS: u64 = 30;

#[test]
fn no_rewrite_changes_a_row_or_meets_the_poison() {
    let seeds = seeds(0..ROUNDS * SHAPES.len() as u64);
    let mut session = session_with("poisoned.setup.sql");
    let mut fired: BTreeMap<String, usize> = rewrites().map(|name| (name.to_string(), 0)).collect();
    let (mut count, mut compared, mut faults) = (0, 0, Vec::new());
    for seed in seeds.start..seeds.end + SPARE_ROUNDS * SHAPES.len() as u64 {
        let Case { script: sql, aimed_at } = case(seed);
        if seed >= seeds.end && aimed_at.iter().all(|name| fired[*name] > 0) {
            continue;
        }
        count += 1;
        let mut random = Rng::with_seed(seed);
        let others = random.usize(..8);
        let planner = favouring(aimed_at.into_iter().chain(random.choose_multiple(rewrites(), others)));
        let mut contenders = [Contender::spark(), Contender::new("rewritten", Some(planner.clone()))];
        // Few partitions keep Spark's own plan quick.
        contenders[0].settings.push(("spark.sql.shuffle.partitions".into(), "3".into()));
        let query = script(&sql);
        let file = session.capture(&query).unwrap_or_else(|problem| panic!("{seed}: {}\n{sql}", problem.message));
        // Where Spark's own plan meets the poison, there is nothing to compare.
        let Ok(finishes) = race(&mut session, &query, &contenders, 0) else { continue };
        compared += 1;
        match finishes.into_iter().find_map(|finish| finish.fault.or(finish.surprise)) {
            Some(fault) => {
                eprintln!("{seed}: {fault}\n{sql}\n{:?}\n", rewrites_used(&planner, &file).ok());
                faults.push(seed);
            }
            None => rewrites_used(&planner, &file)
                .unwrap()
                .iter()
                .for_each(|name| *fired.entry(name.to_string()).or_default() += 1),
        }
    }
    println!("{compared} of {count} queries were compared; each rewrite fired so often: {fired:?}");
    assert!(faults.is_empty(), "the seeds {faults:?} failed");
    assert!(4 * compared >= 3 * count, "only {compared} of {count} queries were compared");
    let idle = fired.iter().filter(|(_, times)| **times == 0).map(|(name, _)| name).collect_vec();
    assert!(idle.is_empty(), "{idle:?} never fired");
}

#[test]
fn a_bloom_filter_may_be_made_with_another_though_both_turn_out_empty() {
    let mut session = session_with("poisoned.setup.sql");
    let query = script(
        "SELECT o.id, o.weight FROM orders_in_orc o JOIN no_kinds k USING (kind) JOIN days d ON d.day = o.day
        WHERE k.name = 'k1' AND o.label <> 'A'",
    );
    let contenders = [Contender::spark(), Contender::new("rewritten", Some(favouring(["reduce_by_keys"])))];
    for finish in race(&mut session, &query, &contenders, 2).unwrap() {
        assert_eq!(finish.fault, None);
    }
}
