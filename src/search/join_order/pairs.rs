//! Lists each pair of connected, adjacent sets once, smaller sets before those made of them.
//!
//! This is the enumeration of Moerkotte and Neumann's DPccp and DPhyp. A hyperedge is spread over its members' plain
//! edges here, and the table refuses the pairs that do not cover it.

use super::{Set, members};

/// `neighbours` has each input's adjacent inputs. It gives none if there are more pairs than the budget.
pub fn connected(neighbours: &[Set], budget: usize) -> Option<Vec<(Set, Set)>> {
    let graph = Graph { neighbours };
    let mut pairs = Vec::new();
    for start in (0..neighbours.len()).rev() {
        graph.grow(1 << start, up_to(start), &mut |left| {
            let barred = left | up_to(start);
            let adjacent = graph.around(left) & !barred;
            members(adjacent).rev().try_for_each(|first| {
                graph.grow(1 << first, barred | adjacent & up_to(first), &mut |right| {
                    pairs.push((left, right));
                    (pairs.len() <= budget).then_some(())
                })
            })
        })?;
    }
    pairs.sort_by_key(|(left, right)| (left | right).count_ones());
    Some(pairs)
}

fn up_to(input: usize) -> Set {
    Set::MAX >> (Set::BITS as usize - 1 - input)
}

struct Graph<'a> {
    neighbours: &'a [Set],
}

impl Graph<'_> {
    fn around(&self, set: Set) -> Set {
        members(set).fold(0, |around, input| around | self.neighbours[input])
    }

    /// Visits `set`, and each connected set that extends it without touching `barred`.
    fn grow(&self, set: Set, barred: Set, visit: &mut dyn FnMut(Set) -> Option<()>) -> Option<()> {
        visit(set)?;
        let frontier = self.around(set) & !barred;
        let mut added: Set = 0;
        loop {
            added = added.wrapping_sub(frontier) & frontier;
            if added == 0 {
                return Some(());
            }
            self.grow(set | added, barred | frontier, visit)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(inputs: usize, adjacent: impl Fn(usize, usize) -> bool) -> Option<usize> {
        let around =
            |one| (0..inputs).filter(|&other| one != other && adjacent(one, other)).map(|other| 1 << other).sum();
        connected(&(0..inputs).map(around).collect::<Vec<Set>>(), 10_000).map(|pairs| pairs.len())
    }

    #[test]
    fn the_number_of_pairs_follows_the_closed_forms() {
        assert_eq!(pairs(10, |one, other| one.abs_diff(other) == 1), Some((1000 - 10) / 6));
        assert_eq!(pairs(8, |one, other| one == 0 || other == 0), Some(7 * 64));
        assert_eq!(pairs(6, |_, _| true), Some((729 + 1 - 128) / 2));
    }

    #[test]
    fn a_large_clique_is_over_budget() {
        assert_eq!(pairs(100, |_, _| true), None);
    }
}
