//! Join enumeration. There is no associativity rule: orders are searched here, and the best go into the memo.
//!
//! | Module | Job |
//! |---|---|
//! | `region` | Flattens a tree of joins into inputs and predicates. |
//! | `pairs` | Lists the connected pairs of input sets. |
//! | `table` | Keeps the best way to join each set. |
//! | `tree` | Turns a way back into a logical plan. |
//!
//! The rules say which joins may move (`movable`) and what one roughly costs (`rough_join_cost`).

mod pairs;
mod region;
mod table;
mod tree;

use std::cell::{Cell, RefCell};

use foldhash::HashSet;
use itertools::Itertools;
use region::Region;
use table::Table;

use crate::builtins::{Budget, Context};
use crate::plan::Plan;

/// A set of a region's inputs, one bit each.
type Set = u128;

/// The join enumeration of one search.
#[derive(Default)]
pub struct JoinOrders {
    /// The keys of the logical nodes whose joins have been enumerated.
    ordered: RefCell<HashSet<u64>>,
    /// The pairs of input sets that have been tried.
    pairs_tried: Cell<usize>,
    /// While a pin is replayed: the keys of the leaves beneath each of its steps.
    pub pinned: RefCell<Vec<HashSet<u64>>>,
}

impl JoinOrders {
    /// Up to `most` orders of the joins that start at `top`, best first. There are none for a node inside a region that
    /// has been ordered already.
    pub fn of(&self, cx: &Context, top: &Plan, most: usize) -> Vec<Plan> {
        if self.ordered.borrow().contains(&top.key()) {
            return Vec::new();
        }
        let Some(region) = Region::under(cx, top) else { return Vec::new() };
        let mut table = Table::new(cx, &region, most);
        let left = cx.rules.budget(Budget::JoinPairsPerQuery).saturating_sub(self.pairs_tried.get());
        let budget = left.max(cx.rules.budget(Budget::JoinPairsAlwaysTried));
        let pairs = pairs::connected(&region.neighbours(), budget).unwrap_or_default();
        self.pairs_tried.update(|tried| tried + pairs.len());
        for (left, right) in pairs {
            table.consider(left, right);
        }
        if table.ways().is_empty() {
            table.join_greedily();
        }
        let found = table.ways().iter().filter_map(|way| tree::build(cx, &region, &table, way));
        let trees: Vec<Plan> = pinned_order(cx, &region, &self.pinned.borrow()).into_iter().chain(found).collect();
        let mut ordered = self.ordered.borrow_mut();
        trees.iter().chain([top]).for_each(|tree| ordered.extend(region.nodes_of(tree).map(Plan::key)));
        trees
    }
}

/// The order in which a pin joins the region's inputs, whatever it costs.
fn pinned_order(cx: &Context, region: &Region, steps: &[HashSet<u64>]) -> Option<Plan> {
    let inputs_among = |leaves: &HashSet<u64>| {
        let is_among = |input: &Plan| leaves.contains(&input.first_leaf().key());
        region.inputs.iter().positions(|input| is_among(&input.plan)).fold(0, |set: Set, input| set | 1 << input)
    };
    let sets = steps.iter().map(inputs_among).unique().sorted_by_key(|set| set.count_ones()).collect_vec();
    let mut table = sets.first().map(|_| Table::new(cx, region, 1))?;
    for &set in sets.iter().filter(|set| set.count_ones() > 1) {
        let larger_side = sets.iter().rfind(|side| **side != set && within(**side, set))?;
        table.impose(*larger_side, set & !larger_side)?;
    }
    tree::build(cx, region, &table, table.ways().first()?)
}

fn members(set: Set) -> impl DoubleEndedIterator<Item = usize> {
    (set.trailing_zeros()..Set::BITS - set.leading_zeros())
        .map(|bit| bit as usize)
        .filter(move |bit| set >> bit & 1 == 1)
}

fn within(part: Set, whole: Set) -> bool {
    part & !whole == 0
}

/// The only member of a set that has one.
fn only(set: Set) -> Option<usize> {
    set.is_power_of_two().then(|| set.trailing_zeros() as usize)
}
