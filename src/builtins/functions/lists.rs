//! Functions on lists of anything.

use itertools::Itertools;

use super::{List, T, U, functions};

functions!(
    /// The number of items.
    fn count(items: List) -> f64 {
        items.0.count() as f64
    }

    /// Whether there are no items.
    fn is_empty(items: List) -> bool {
        items.0.count() == 0
    }

    /// Whether some item is true.
    fn any(tests: Vec<bool>) -> bool {
        tests.contains(&true)
    }

    /// Whether every item is true.
    fn all(tests: Vec<bool>) -> bool {
        !tests.contains(&false)
    }

    /// The first item, if there is one.
    fn first(items: List) -> Option<T> {
        items.0.item(0)
    }

    /// The item at a position counted from 0, if there is one.
    fn item(items: List, position: f64) -> Option<T> {
        items.0.item(position as usize)
    }

    /// The items but the one at a position.
    fn without_item(items: Vec<T>, position: f64) -> Vec<T> {
        items.into_iter().enumerate().filter(|(own, _)| *own != position as usize).map(|(_, item)| item).collect()
    }

    /// The first `count` items, or all if there are fewer.
    fn taken(items: Vec<T>, count: f64) -> Vec<T> {
        items.into_iter().take(count as usize).collect()
    }

    /// The items in the order of their keys. Ties keep the list's order.
    fn sorted_by(items: Vec<T>, keys: Vec<f64>) -> Vec<T> {
        items.into_iter().zip(keys).sorted_by(|one, other| one.1.total_cmp(&other.1)).map(|(item, _)| item).collect()
    }

    /// A list of the value, or an empty one if it is none.
    fn listed(value: Option<T>) -> Vec<T> {
        value.into_iter().collect()
    }

    /// The items without repeats.
    fn unique(items: Vec<T>) -> Vec<T> {
        items.into_iter().unique().collect()
    }

    /// The items that are not among `others`.
    fn except(items: Vec<T>, others: Vec<T>) -> Vec<T> {
        let others: foldhash::HashSet<T> = others.into_iter().collect();
        items.into_iter().filter(|item| !others.contains(item)).collect()
    }

    /// The items of two lists in pairs, as far as the shorter goes.
    fn zip(firsts: Vec<T>, seconds: Vec<U>) -> Vec<(T, U)> {
        firsts.into_iter().zip(seconds).collect()
    }

    /// Each item after its position, counted from 0.
    fn numbered(items: Vec<T>) -> Vec<(f64, T)> {
        items.into_iter().enumerate().map(|(position, item)| (position as f64, item)).collect()
    }
);
