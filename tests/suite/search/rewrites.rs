//! How rewrites fill the memo.

use std::rc::Rc;

use itertools::Itertools;
use plansmith::explain;
use plansmith::memo::Memo;
use plansmith::plan::{AttributeSet, JoinType};
use plansmith::plan::{Plan, op};
use plansmith::search::{Listed, Pick, Search};

use super::queries::{Maker, long};

/// Gives the class of two stacked filters a second member, with a single filter.
const MERGE: &str = "
    rewrite merge_filters {
        Filter(condition: upper, child: Filter(condition: lower, child: child @ Expand()))
        => Filter(And(lower, upper), child)
    }";

/// Fires on the node above that class, and only through its second member.
const SINK: &str = "
    rewrite sink_filter {
        Sort(order, global, child: Filter(condition, child: Expand(projections: [only], output, child)))
        when only == output
        => Sort(order, global, Filter(condition, child))
    }";

fn cheapest_text(rules: &str) -> String {
    let maker = Maker::new(rules, &[]);
    let table = maker.table("t", 1e8);
    let columns = table.output().clone();
    let copy = maker.node(op::Expand { projections: vec![&columns], output: &columns, child: &table });
    let filtered = columns[1..].iter().fold(copy, |plan: Plan, column| maker.filter(&plan, column.equal_to(&long(3))));
    let order = vec![columns[0].ascending()];
    let query = maker.query(maker.node(op::Sort { order: &order, global: true, child: &filtered }));
    let cx = query.context();
    explain::spark(&cx, &Search::new(&cx, &query.plan).pick(Pick::Cheapest).unwrap().executed)
}

#[test]
fn two_rewrites_compose_through_a_merged_class() {
    assert!(cheapest_text(MERGE).contains("Expand"));
    assert!(cheapest_text(SINK).contains("Expand"));
    let both = cheapest_text(&format!("{MERGE}{SINK}"));
    assert!(!both.contains("Expand") && both.contains("PushedFilters: [EqualTo"), "{both}");
}

#[test]
fn a_second_pattern_of_the_matched_node_sees_no_other_member() {
    let mixing = "
        rewrite mix {
            whole @ Filter(child: Filter())
            let Filter(condition, child: Expand(child)) = whole
            => Filter(condition, child)
        }";
    assert!(cheapest_text(&format!("{MERGE}{mixing}")).contains("Expand"));
}

#[test]
fn a_rewrite_that_never_ends_stops_at_its_budget() {
    let endless = "rewrite grow { Filter(condition, child) => Filter(condition, Filter(Not(Not(condition)), child)) }";
    assert_eq!(cheapest_text(endless), cheapest_text(""));
}

#[test]
fn a_rewrite_that_makes_a_cycle_still_gives_a_plan() {
    let circular = "rewrite wrap { whole @ Expand() => Project(whole.output, whole) }";
    assert_eq!(cheapest_text(circular), cheapest_text(""));
}

/// Whether `wanted` holds of one of a query's cheaper plans.
fn offers(maker: &Maker, plan: Plan, wanted: impl Fn(&Search, &Listed) -> bool) -> bool {
    let query = maker.query(plan);
    let cx = query.context();
    let search = Search::new(&cx, &query.plan);
    search.top(50).unwrap().iter().any(|listed| wanted(&search, listed))
}

#[test]
fn two_built_in_rewrites_compose_through_a_merged_class() {
    let composes = |rules: &str| {
        let maker = Maker::new(rules, &[]);
        let [sales, returns, shops] =
            [("sales", 5e7), ("returns", 4e6), ("shops", 1e3)].map(|(name, rows)| maker.table(name, rows));
        let stocked =
            maker.join(&maker.join(&sales, &returns, "sales.fk", "returns.id"), &shops, "returns.band", "shops.id");
        offers(&maker, maker.count_by(&stocked, "sales.band"), |search, listed| {
            let used =
                listed.priced.planned.choices().flat_map(|choice| choice.candidate.rewrites(search.cx)).collect_vec();
            ["reorder_joins", "carry_key_range"].iter().all(|name| used.iter().any(|own| own == name))
        })
    };
    assert!(composes(""));
    assert!(!composes("disable reorder_joins"));
}

#[test]
fn two_rewrites_tune_one_join() {
    let maker = Maker::new("", &[("spark.sql.autoBroadcastJoinThreshold", "-1"), ("spark.default.parallelism", "4")]);
    let (sales, returns) = (maker.table("sales", 2e6), maker.table("returns", 1e6));
    let totals = maker.count_by(&returns, "returns.fk");
    let equal = |ours, theirs| maker.column(&sales, ours).equal_to(&maker.column(&totals, theirs));
    let join = maker.join_on(
        &sales,
        &totals,
        JoinType::Inner,
        equal("sales.id", "returns.fk").and(&equal("sales.band", "total")),
    );
    assert!(offers(&maker, join, |search, listed| {
        let text = explain::spark(search.cx, &listed.priced.planned.executed);
        let has_one_key = text.lines().any(|line| line.contains("Join [sales.id") && !line.contains(", sales.band"));
        has_one_key && text.lines().any(|line| line.contains("hashpartitioning(sales.id") && line.contains(", 4)"))
    }));
}

#[test]
fn the_search_prunes_the_columns_of_a_result() {
    let widening = "
        rewrite widen {
            node @ Aggregate(child: Project(child: table @ FileRelation()))
            force always
            => Aggregate(..node, child: Filter(literal(true), table))
        }";
    let maker = Maker::new(widening, &[]);
    let table = maker.table("t", 1e6);
    let narrow = maker.node(op::Project { columns: &[maker.column(&table, "t.band")], child: &table });
    let query = maker.query(maker.count_by(&narrow, "t.band"));
    let cx = query.context();
    let text = explain::spark(&cx, &Search::new(&cx, &query.plan).pick(Pick::First).unwrap().executed);
    assert!(text.contains("Filter true") && text.contains("struct<t.band:bigint>"), "{text}");
}

#[test]
fn what_is_proven_of_one_member_holds_for_its_class() {
    let maker = Maker::new("", &[]);
    let (known, unknown) = (maker.table("t", 100.0), maker.table_with("u", 100.0, false));
    let renamed = known.output().iter().zip(unknown.output().iter());
    let renamed =
        renamed.map(|(value, column)| value.alias(column.id().unwrap(), column.name().unwrap().clone())).collect_vec();
    let proven = maker.node(op::Project { columns: &renamed, child: &known });
    let (facts, mut memo) = (&maker.cx.facts, Memo::new(&maker.cx.facts));
    assert_eq!(facts.proof(&unknown).most_rows(), None);
    memo.equate(&unknown, &proven);
    let (proof, id) = (facts.proof(&unknown), &unknown.output()[0]);
    assert_eq!((proof.most_rows(), proof.bounds(id).unwrap().whole_ends()), (Some(100), Some((1, 100))));
    assert!(proof.is_unique_on(&AttributeSet::of([id])));
    assert!(Rc::ptr_eq(&memo[memo.class_of(&proven).unwrap()].facts(), &facts.of(&unknown)));
}
