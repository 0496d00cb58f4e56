//! How rewrites fill the memo.

use plansmith::explain;
use plansmith::plan::{Plan, op};
use plansmith::search::{Pick, Search};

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
