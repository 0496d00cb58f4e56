//! The cost search, on queries over tables whose statistics the tests make up.

mod brute_force;
mod memory;
mod queries;
mod rewrites;
mod safety;
mod soundness;
mod validator;

use std::sync::Arc;

use itertools::Itertools;
use plansmith::dsl::RuleFiles;
use plansmith::explain;
use plansmith::query::Query;
use plansmith::search::{Moment, Pick, Search};
use plansmith::source::Source;
use queries::{Maker, random_query};

#[test]
fn every_listed_candidate_is_valid_and_sparks_is_among_them() {
    for seed in 0..60 {
        let query = random_query(seed, 6);
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let listed = search.top(8).unwrap();
        assert_eq!(listed.iter().filter(|listed| listed.is_sparks).count(), 1, "seed {seed}");
        assert!(listed.is_sorted_by(|one, other| one.priced.cost <= other.priced.cost), "seed {seed}");
        for candidate in listed.iter().map(|listed| &listed.priced.planned) {
            let initial = search.prepare_again(candidate, Moment::Planning).unwrap();
            for plan in [&candidate.executed, &initial.executed] {
                assert!(plan.has_columns_of(&query.plan), "seed {seed}");
                assert_eq!(validator::faults(&cx, plan), [""; 0], "seed {seed}\n{}", explain::spark(&cx, plan));
            }
        }
    }
}

#[test]
fn the_validator_refuses_a_plan_that_was_not_prepared() {
    let maker = Maker::new("", &[("spark.sql.autoBroadcastJoinThreshold", "-1")]);
    let (left, right) = (maker.table("a", 1e6), maker.table("b", 1e6));
    let query = maker.query(maker.join(&left, &right, "a.fk", "b.id"));
    let cx = query.context();
    let unprepared = Search::new(&cx, &query.plan).pick(Pick::First).unwrap().choice.physical.clone();
    let faults = validator::faults(&cx, &unprepared).join("\n");
    assert!(faults.contains("is not clustered") && faults.contains("is not sorted"), "{faults}");
}

#[test]
fn cheapest_never_costs_more_than_spark_and_is_the_same_each_time() {
    let mut gains = 0;
    for seed in 100..160 {
        let query = random_query(seed, 7);
        let runs = [(); 2].map(|()| {
            let cx = query.context();
            let search = Search::new(&cx, &query.plan);
            let (cheapest, sparks) = (search.pick(Pick::Cheapest).unwrap(), search.sparks().unwrap());
            let costs = [&cheapest, &sparks].map(|planned| search.price(planned).unwrap().cost);
            (explain::spark(&cx, &cheapest.executed), costs)
        });
        let [(_, [ours, sparks]), _] = &runs;
        assert!(ours <= sparks, "seed {seed}");
        assert!(runs.iter().all_equal(), "seed {seed}");
        gains += usize::from(ours < sparks);
    }
    assert!(gains > 30, "only {gains} plans were better than Spark's");
}

#[test]
fn the_shortcuts_for_large_queries_seldom_lose_a_twentieth() {
    let [hasty, thorough] = ["0", "1e6"].map(|nodes| {
        let budget = Source::new("cost.ron", &format!("{{ \"tuning.small_query_nodes\": {nodes} }}"));
        Arc::new(RuleFiles::built_in().without_optimizer().with_source(budget).load().unwrap())
    });
    let tables = |query: &Query| query.plan.walk().filter(|node| node.children().is_empty()).count();
    let queries = (200..).map(|seed| random_query(seed, 8)).filter(|query| tables(query) >= 5);
    let costs = queries.take(60).map(|mut query| {
        [&hasty, &thorough].map(|rules| {
            query.rules = rules.clone();
            let cx = query.context();
            let search = Search::new(&cx, &query.plan);
            search.price(&search.pick(Pick::Cheapest).unwrap()).unwrap().cost
        })
    });
    let losses = costs.map(|[quick, best]| quick / best).filter(|ratio| *ratio > 1.05).collect_vec();
    assert!(losses.len() <= 2, "{losses:?}");
}

#[test]
fn a_pin_finds_its_plan_again_though_rewrites_have_little_room() {
    let budget = r#"{ "tuning.added_nodes": 12, "tuning.added_nodes_per_original": 0 }"#;
    let rules = RuleFiles::built_in().without_optimizer().with_source(Source::new("cost.ron", budget)).parse().unwrap();
    let unpinned = Arc::new(rules.check().unwrap());
    for seed in 300..320 {
        let (mut query, mut rules) = (random_query(seed, 7), rules.clone());
        query.rules = unpinned.clone();
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let pin = search.write_pin("mine", &search.pick(Pick::Cheapest).unwrap()).unwrap();
        rules.add(Source::new("pin.rules", &pin)).unwrap();
        query.rules = rules.check().unwrap().into();
        let cx = query.context();
        assert_eq!(Search::new(&cx, &query.plan).lapsed_pin(Some("mine")), None, "seed {seed}\n{pin}");
    }
}

#[test]
fn a_selective_join_is_made_first() {
    let maker = Maker::new("", &[]);
    let [sales, items, colours] =
        [("sales", 5e7), ("items", 4e6), ("colours", 1e3)].map(|(name, rows)| maker.table(name, rows));
    let one_colour = maker.filter(&colours, maker.column(&colours, "colours.id").equal_to(&queries::long(7)));
    let written =
        maker.join(&maker.join(&sales, &items, "sales.fk", "items.id"), &one_colour, "items.band", "colours.id");
    let query = maker.query(maker.count_by(&written, "sales.band"));
    let cx = query.context();
    let summaries = explain::candidates::summarize(&Search::new(&cx, &query.plan), 4, true).unwrap();
    let first_join = summaries[0].plan.lines().rfind(|line| line.contains("Join")).unwrap();
    assert!(first_join.contains("items.band") && first_join.contains("colours.id"), "{}", summaries[0].plan);
    assert!(summaries[0].picked && summaries.last().unwrap().first);
}
