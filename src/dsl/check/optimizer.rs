//! Checks which groups of the optimizer apply which, and puts them in order.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Checker;
use super::names::unknown;
use crate::dsl::program::{Applied, OptimizerGroup, Rule, RuleKind};
use crate::dsl::syntax::Group;
use crate::source::Problem;

/// In an `apply` list: optimize each subquery as a query of its own.
const SUBQUERIES: &str = "subqueries";

impl Checker<'_> {
    /// The first declaration of a name says how the group runs. Later ones add to it.
    pub(super) fn optimizer<'g>(
        &mut self,
        declared: impl Iterator<Item = &'g Group>,
        rules: &[Rule],
    ) -> Vec<OptimizerGroup> {
        let mut named: IndexMap<&str, Vec<&Group>> = IndexMap::new();
        declared.for_each(|group| named.entry(group.name.text()).or_default().push(group));
        named.sort_by(|_, one, _, other| one[0].order.cmp(&other[0].order));
        let applies = |parts: &[&'g Group]| parts.iter().flat_map(|part| &part.applies).collect_vec();
        let applied = named.values().flat_map(|parts| applies(parts)).map(|name| name.text()).collect_vec();
        let mut groups = Vec::new();
        for (name, parts) in &named {
            let mut steps = Vec::new();
            for word in applies(parts) {
                match named.get_index_of(word.text()) {
                    _ if word.text() == SUBQUERIES => steps.push(Applied::Subqueries),
                    Some(position) => steps.push(Applied::Group(position)),
                    None => self.report(unknown("optimizer group", word, named.keys().copied())),
                }
            }
            let Group { order, once, upward, late, .. } = *parts[0];
            let rules =
                rules.iter().positions(|rule| rule.kind == RuleKind::Optimizer && rule.group == *name).collect();
            let is_batch = order.is_some() || !applied.contains(name);
            groups.push(OptimizerGroup { name: (*name).into(), is_batch, once, upward, late, applies: steps, rules });
        }
        for position in (0..groups.len()).filter(|position| applies_itself(&groups, *position)) {
            self.report(Problem::at(&named[position][0].name, "this group applies itself"));
        }
        groups
    }
}

fn applies_itself(groups: &[OptimizerGroup], start: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; groups.len()], vec![start]);
    while let Some(next) = pending.pop() {
        let inner = groups[next]
            .applies
            .iter()
            .filter_map(|applied| if let Applied::Group(inner) = applied { Some(*inner) } else { None });
        pending.extend(inner.filter(|inner| !std::mem::replace(&mut seen[*inner], true)));
    }
    seen[start]
}
