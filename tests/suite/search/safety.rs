//! What the search must never do. Each test shows first that it would, were it safe.

use std::sync::Arc;

use plansmith::explain;
use plansmith::plan::expr::{Flags, Function, Kind};
use plansmith::plan::functions::call;
use plansmith::plan::view::JoinHint;
use plansmith::plan::{Builder, DataType, Expr, JoinType, Plan, Value, op};
use plansmith::search::{Pick, Search};

use super::queries::{Maker, long};

/// The `first` plan and the `cheapest`, as text.
pub fn plans(maker: &Maker, plan: Plan) -> [String; 2] {
    let query = maker.query(plan);
    [Pick::First, Pick::Cheapest].map(|pick| {
        let cx = query.context();
        explain::spark(&cx, &Search::new(&cx, &query.plan).pick(pick).unwrap().executed)
    })
}

pub fn function(flags: Flags, args: &[Expr], data_type: DataType) -> Expr {
    Expr::new(Kind::Call(Arc::new(Function::new("Custom", "custom({0..})", flags))), args, data_type, true)
}

/// Written so that the selective join, on `test` too, comes last.
fn badly_ordered(maker: &Maker, test: impl Fn(&[Expr]) -> Option<Expr>) -> Plan {
    let [sales, items, colours] =
        [("sales", 5e7), ("items", 4e6), ("colours", 1e3)].map(|(name, rows)| maker.table(name, rows));
    let (item, colour) = (maker.column(&items, "items.band"), maker.column(&colours, "colours.id"));
    let extra = test(&[maker.column(&items, "items.fk"), maker.column(&colours, "colours.fk")]);
    let condition = Expr::all([item.equal_to(&colour)].into_iter().chain(extra)).unwrap();
    let one_colour = maker.filter(&colours, colour.equal_to(&long(7)));
    maker.join_on(&maker.join(&sales, &items, "sales.fk", "items.id"), &one_colour, JoinType::Inner, condition)
}

fn joins_colours_last(plan: &str) -> bool {
    plan.lines().find(|line| line.contains("Join")).unwrap().contains("colours.id")
}

#[test]
fn a_condition_that_may_raise_an_error_is_not_moved() {
    let cheapest = |flags| {
        let maker = Maker::new("", &[]);
        plans(&maker, badly_ordered(&maker, |args| Some(function(flags, args, DataType::Boolean))))[1].clone()
    };
    assert!(!joins_colours_last(&cheapest(Flags::empty())));
    assert!(joins_colours_last(&cheapest(Flags::MAY_THROW)));
}

#[test]
fn nothing_changes_beneath_what_depends_on_the_order_of_rows() {
    let maker = Maker::new("", &[]);
    let joined = badly_ordered(&maker, |_| None);
    let project = |flags| {
        let column = function(flags, &[], DataType::Double).alias(maker.cx.fresh_id(), "r");
        maker.node(op::Project { columns: &[column], child: &joined })
    };
    let aggregate =
        |class| maker.aggregate(&joined, "sales.band", call(class, vec![maker.column(&joined, "sales.id")]).unwrap());
    let limit =
        |name, child: Plan| maker.cx.build_named(name, [("limit", 5.0.into()), ("child", child.into())]).unwrap();
    for free in [project(Flags::empty()), aggregate("Max")] {
        assert!(!joins_colours_last(&plans(&maker, free)[1]));
    }
    for bound in [
        project(Flags::NONDETERMINISTIC),
        aggregate("CollectList"),
        limit("GlobalLimit", limit("LocalLimit", joined.clone())),
    ] {
        let [first, cheapest] = plans(&maker, bound);
        assert_eq!(first, cheapest);
    }
}

#[test]
fn an_unknown_operator_keeps_its_layout_and_what_lies_past_a_shuffle_is_free() {
    let maker = Maker::new("", &[]);
    let unknown = |child: Plan| {
        let (output, none) = (child.output().clone().into(), Value::list([]));
        let fields = [
            ("name", "Writer".into()),
            ("entry", 1.0.into()),
            ("output", output),
            ("expressions", none),
            ("children", vec![child].into()),
        ];
        maker.cx.build_named("Opaque", fields).unwrap()
    };
    let [first, cheapest] = plans(&maker, unknown(maker.count_by(&badly_ordered(&maker, |_| None), "sales.band")));
    assert!(joins_colours_last(&first) && !joins_colours_last(&cheapest));
    let last_shuffle = cheapest.lines().find(|line| line.contains("Exchange")).unwrap();
    assert!(last_shuffle.contains("hashpartitioning(sales.band") && last_shuffle.contains(", 200)"), "{cheapest}");
}

#[test]
fn task_counts_follow_the_cluster_that_the_settings_allow() {
    let partitions = |conf: &[(&str, &str)]| {
        let maker = Maker::new("", &[&[("spark.default.parallelism", "2")], conf].concat());
        let plan = plans(&maker, maker.count_by(&maker.table("facts", 2e6), "facts.fk"))[1].clone();
        let count = regex::Regex::new(r"hashpartitioning\(.*, (\d+)\)").unwrap();
        count.captures(&plan).map_or(1, |found| found[1].parse().unwrap())
    };
    let growing = ("spark.dynamicAllocation.enabled", "true");
    assert!(partitions(&[]) <= 2);
    assert_eq!(partitions(&[growing]), 200);
    assert_eq!(partitions(&[("spark.plansmith.cluster", "true")]), 200);
    assert_eq!(partitions(&[growing, ("spark.dynamicAllocation.maxExecutors", "12")]), 12);
}

#[test]
fn costly_work_above_a_shuffle_is_not_left_to_one_task() {
    let is_gathered = |flags| {
        let maker = Maker::new("", &[]);
        let totals = maker.count_by(&maker.table("facts", 2e4), "facts.band");
        let column = function(flags, totals.output(), DataType::Long).alias(maker.cx.fresh_id(), "result");
        let plan = plans(&maker, maker.node(op::Project { columns: &[column], child: &totals }));
        plan[1].contains("SinglePartition")
    };
    assert!(is_gathered(Flags::empty()) && !is_gathered(Flags::MAY_THROW));
}

#[test]
fn a_users_settings_hold() {
    let cheapest = |conf: &[(&str, &str)]| {
        // Otherwise so small a join needs no broadcast even where one is allowed.
        let maker = Maker::new("disable finish_in_one_task", conf);
        let (facts, lookup) = (maker.table("facts", 1e6), maker.table("lookup", 1e3));
        plans(&maker, maker.count_by(&maker.join(&facts, &lookup, "facts.band", "lookup.id"), "lookup.fk"))[1].clone()
    };
    let free = cheapest(&[]);
    assert!(free.contains("Broadcast") && !free.contains(", 200)"), "{free}");
    let bound = cheapest(&[("spark.sql.autoBroadcastJoinThreshold", "-1"), ("spark.sql.shuffle.partitions", "200")]);
    assert!(!bound.contains("Broadcast"), "{bound}");
    assert!(bound.lines().filter(|line| line.contains("Exchange")).all(|line| line.contains(", 200)")), "{bound}");
}

#[test]
fn a_hinted_or_forced_join_stays_where_it_is() {
    let forcing = r#"strategy Mine {
        rule merge { EquiJoin(left, right, type, keys, residual) force reads(right, "colours") and not reads(right, "items")
            => SortMergeJoin(later(left), later(right), type, keys, residual) } }"#;
    let (plain, forced) = (Maker::new("", &[]), Maker::new(forcing, &[]));
    let top = badly_ordered(&plain, |_| None);
    let hinted =
        plain.cx.update(&top, op::Join { right_hint: Some(JoinHint("ShuffleMerge")), ..op::Join::of(&top).unwrap() });
    for [_, cheapest] in [plans(&plain, hinted), plans(&forced, badly_ordered(&forced, |_| None))] {
        let top = cheapest.lines().find(|line| line.contains("Join")).unwrap();
        assert!(top.contains("SortMergeJoin") && top.contains("colours.id"), "{cheapest}");
    }
}

#[test]
fn a_forbid_holds_under_both_picks_and_names_itself_if_nothing_is_left() {
    let join =
        |maker: &Maker| maker.join(&maker.table("facts", 1e6), &maker.table("events", 1e3), "facts.band", "events.id");
    let maker = Maker::new(
        r#"forbid events { BroadcastExchange(child) when reads(child, "events") }"#,
        &[("spark.sql.adaptive.enabled", "false")],
    );
    for plan in plans(&maker, join(&maker)) {
        let broadcast = plan
            .split_once("BroadcastExchange")
            .map_or("", |(_, below)| below.lines().find(|line| line.contains("FileScan")).unwrap());
        assert!(!broadcast.contains("events"), "{plan}");
    }
    let maker = Maker::new("forbid scans { FileScan() }", &[]);
    let query = maker.query(join(&maker));
    for pick in [Pick::First, Pick::Cheapest] {
        let cx = query.context();
        assert!(Search::new(&cx, &query.plan).pick(pick).unwrap_err().message.contains("`scans`"));
    }
}
