//! A broadcast or a hash table takes a proven bound on its bytes, alone and beside the query's others.

use std::sync::Arc;

use plansmith::plan::proven::ProvenColumn;
use plansmith::plan::{Builder, DataType, Expr, JoinType, Plan, Relation, op};
use plansmith::search::{Pick, Search};

use super::queries::{Maker, long};
use super::safety::plans;

/// `cheapest`'s plan for a large table joined to a few rows of `lookup`, which Spark takes for too large to broadcast.
fn joined_to(maker: &Maker, lookup: &Plan) -> String {
    let few = maker.filter(lookup, maker.column(lookup, "lookup.band").equal_to(&long(7)));
    plans(maker, maker.join(&maker.table("facts", 1e9), &few, "facts.fk", "lookup.id"))[1].clone()
}

/// The same table with one more column, whose values are expected to be short.
fn widened(maker: &Maker, table: &Plan, data_type: DataType, bytes: Option<u64>) -> Plan {
    let mut relation = Relation::clone(table.relation().unwrap());
    relation.columns.push(Default::default());
    relation.proven.as_mut().unwrap().columns.insert(3, ProvenColumn { bytes, longest: bytes, ..Default::default() });
    let output = [&table.output()[..], &[Expr::attribute(maker.cx.fresh_id(), "wide", data_type, true)]].concat();
    maker.node(op::FileRelation { relation: &Arc::new(relation), output: &output })
}

#[test]
fn nothing_is_broadcast_or_hashed_on_a_guess_at_its_rows() {
    let cheapest = |rows, statistics| {
        let maker = Maker::new("", &[]);
        joined_to(&maker, &maker.table_with("lookup", rows, statistics))
    };
    assert!(cheapest(2e6, true).contains("BroadcastHashJoin [facts.fk"));
    for unproven in [cheapest(2e6, false), cheapest(5e8, true)] {
        assert!(!unproven.contains("HashJoin"), "{unproven}");
    }
}

#[test]
fn nor_on_a_guess_at_their_width() {
    let holds_it = |data_type, bytes| {
        let maker = Maker::new("", &[]);
        let plan = joined_to(&maker, &widened(&maker, &maker.table("lookup", 2e6), data_type, bytes));
        plan.lines().any(|line| line.contains("HashJoin") && line.contains("Inner"))
    };
    assert!(holds_it(DataType::String, Some(50 << 20)));
    assert!(!holds_it(DataType::String, Some(50 << 30)) && !holds_it(DataType::String, None));
    assert!(!holds_it(DataType::Array(DataType::Int.into()), None));
}

#[test]
fn the_smallest_heap_and_the_limit_on_results_hold() {
    let broadcasts = |setting: (&str, &str)| {
        let maker = Maker::new("", &[setting]);
        joined_to(&maker, &maker.table("lookup", 2e6)).contains("BroadcastHashJoin")
    };
    assert!(broadcasts(("spark.driver.maxResultSize", "0")));
    for setting in ["spark.driver.maxResultSize", "spark.sql.maxBroadcastTableSize"] {
        assert!(!broadcasts((setting, "150m")), "{setting}");
    }
    assert!(!broadcasts(("spark.executor.memory", "1g")) && !broadcasts(("spark.memory.fraction", "0.05")));
}

#[test]
fn an_executor_with_no_setting_has_one_gigabyte() {
    let mut settings = plansmith::profile::Settings::default();
    settings.set("spark.driver.memory", "64g").unwrap();
    let maker = Maker::with(settings);
    assert!(!joined_to(&maker, &maker.table("lookup", 2e6)).contains("HashJoin"));
}

#[test]
fn broadcasts_that_each_fit_must_fit_together() {
    let maker = Maker::new("", &[]);
    let joined = (0..12).fold(maker.table("facts", 1e10), |plan, number| {
        let lookup = maker.table(&format!("t{number}"), 5e6);
        let on = maker.column(&plan, ["facts.fk", "facts.id"][number % 2]).equal_to(&lookup.output()[0]);
        maker.join_on(&plan, &lookup, JoinType::LeftOuter, on)
    });
    // Each may take 400 MB, of the 1,650 MB that an 8 GB heap has for them all.
    let broadcasts = plans(&maker, joined)[1].matches("BroadcastExchange").count();
    assert!((1..=4).contains(&broadcasts), "{broadcasts} broadcasts");
}

#[test]
fn no_task_holds_the_hash_tables_of_many_partitions() {
    let hashes = |shuffle: bool| {
        let maker = Maker::new("", &[("spark.sql.autoBroadcastJoinThreshold", "-1")]);
        let join = maker.join(&maker.table("facts", 1e8), &maker.table("lookup", 1e5), "facts.fk", "lookup.id");
        let fields = op::Repartition { partitions: 1.0, shuffle, child: &join };
        plans(&maker, maker.node(fields))[1].contains("ShuffledHashJoin")
    };
    assert!(hashes(true) && !hashes(false));
}

#[test]
fn no_task_holds_the_pages_of_many_small_tables() {
    let settings = [("spark.sql.autoBroadcastJoinThreshold", "-1"), ("spark.executor.memory", "1g")];
    let maker = Maker::new("", &settings);
    let keys = |plan: &Plan| [0, 1].map(|position| plan.output()[position].clone());
    let joined = (0..24).fold(maker.table("facts", 1e5), |plan, number| {
        let lookup = maker.table(&format!("t{number}"), 1e3);
        let on = Expr::all(keys(&plan).iter().zip(keys(&lookup)).map(|(ours, theirs)| ours.equal_to(&theirs)));
        maker.join_on(&plan, &lookup, JoinType::LeftOuter, on.unwrap())
    });
    let query = maker.query(joined);
    let cx = query.context();
    fn tables_of_stage(node: &Plan) -> usize {
        let inputs = node.children().iter().filter(|input| input.name() != "Exchange");
        usize::from(node.name() == "ShuffledHashJoin") + inputs.map(tables_of_stage).sum::<usize>()
    }
    let planned = Search::new(&cx, &query.plan).pick(Pick::Cheapest).unwrap();
    let most = planned.executed.walk().map(tables_of_stage).max().unwrap();
    assert!(most <= 8, "{most} hash tables in one task");
}
