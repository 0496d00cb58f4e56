//! A strategy's result.

use smallvec::SmallVec;

use crate::builtins::Context;
use crate::dsl::{Rule, Standing};
use crate::plan::{Builder, Name, Plan};

/// One way to compute one logical plan, with the rule that made it.
#[derive(Debug)]
pub struct Candidate<'r> {
    pub rule: &'r Rule,
    pub standing: Standing,
    pub logical: Plan,
    /// Physical operators over logical holes. It is a bare hole if the rule only passes its input on.
    pub fragment: Plan,
    /// Left to right.
    pub holes: SmallVec<[Plan; 2]>,
}

impl<'r> Candidate<'r> {
    pub fn new(rule: &'r Rule, standing: Standing, logical: &Plan, fragment: Plan) -> Self {
        let holes = fragment.walk_until(Plan::is_logical).filter(|node| node.is_logical()).cloned().collect();
        Self { rule, standing, logical: logical.clone(), fragment, holes }
    }

    /// The fragment's own physical nodes, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Plan> {
        self.fragment.walk_until(Plan::is_logical).filter(|node| !node.is_logical())
    }

    /// The logical nodes that the fragment stands for: a scan, for one, takes in the filter above its table.
    pub fn covered(&self) -> impl Iterator<Item = &Plan> {
        self.logical.walk_until(|node| self.holes.contains(node)).filter(|node| !self.holes.contains(node))
    }

    /// The rewrites that made the nodes that it stands for, or its own. One may come several times.
    pub fn rewrites(&self, cx: &Context) -> impl Iterator<Item = Name> {
        self.covered().chain(self.nodes()).filter_map(|node| cx.rewrite_behind(node))
    }

    /// The fragment with `inputs` in its holes. `finish` sees each of the fragment's own nodes, from the bottom up.
    pub fn fill<'p>(
        &self,
        cx: &Context,
        mut inputs: impl Iterator<Item = &'p Plan>,
        finish: &mut impl FnMut(Plan) -> Plan,
    ) -> Plan {
        fill(cx, &self.fragment, &mut inputs, finish)
    }
}

fn fill<'p>(
    cx: &Context,
    node: &Plan,
    inputs: &mut impl Iterator<Item = &'p Plan>,
    finish: &mut impl FnMut(Plan) -> Plan,
) -> Plan {
    if node.is_logical() {
        return inputs.next().unwrap_or(node).clone();
    }
    let filled = cx.map_children(node, |child| fill(cx, child, inputs, finish));
    finish(filled)
}
