//! Applies the rewrites that say `prefer`. They are a sure gain, so the search explores only what they leave.

use foldhash::{HashMap, HashSet};

use super::explore::{credit, rewrites};
use super::soundness::{conform, keeps_seals};
use crate::dsl::{Ask, Context};
use crate::memo::Memo;
use crate::plan::{Builder, Name, Plan};
use crate::source::Problem;

/// The rewrites that may be applied for each node of the query. It stops rules that undo each other.
const STEPS_PER_NODE: usize = 4;

/// Adds the improved forms of a query to the memo, and gives the keys of the nodes that are part of none.
pub fn improve(cx: &Context, memo: &mut Memo, forms: &[Plan], favoured: &[Name]) -> Result<HashSet<u64>, Problem> {
    forms.iter().for_each(|form| cx.note_repeats(form));
    let nodes = || forms.iter().flat_map(Plan::walk);
    let mut improver = Improver {
        cx,
        favoured: favoured.to_vec(),
        done: HashMap::default(),
        steps_left: STEPS_PER_NODE * nodes().count(),
    };
    let (mut outdated, mut current) = (HashSet::default(), HashSet::default());
    // A sealed node must keep its key, so each stretch of the query between such nodes is improved apart.
    let beneath_seals = nodes().filter(|node| cx.is_sealed(node)).flat_map(Plan::children);
    for top in forms.iter().chain(beneath_seals) {
        let improved = improver.improved(top)?;
        if improved != *top {
            memo.equate(top, &improved);
            cx.note_repeats(&improved);
            outdated.extend(top.walk_until(|node| cx.is_sealed(node)).map(Plan::key));
        }
        current.extend(improved.walk_until(|node| cx.is_sealed(node)).map(Plan::key));
    }
    memo.rebuild();
    Ok(&outdated - &current)
}

struct Improver<'c> {
    cx: &'c Context,
    /// Each is spared its `prefer` guard just once, as that guard may be all that keeps it from firing for ever.
    favoured: Vec<Name>,
    done: HashMap<u64, Plan>,
    steps_left: usize,
}

impl Improver<'_> {
    fn improved(&mut self, plan: &Plan) -> Result<Plan, Problem> {
        let cx = self.cx;
        if let Some(known) = self.done.get(&plan.key()).or(cx.is_sealed(plan).then_some(plan)) {
            return Ok(known.clone());
        }
        let mut node = cx.try_map_children(plan, |child| self.improved(child))?;
        let subject = node.clone().into();
        let step = rewrites(cx, &node)
            .filter(|rule| rule.has_preference())
            .flat_map(|rule| cx.fire(rule, &subject, Ask::Preferred.unless_favoured(rule, &self.favoured), None))
            .filter_map(|firing| Some((firing.rule, firing.result.as_plan()?.clone())))
            .find(|(_, result)| *result != node && keeps_seals(cx, &node, result));
        if let Some((rule, result)) = step.filter(|_| self.steps_left > 0) {
            self.favoured.retain(|name| *name != rule.name);
            self.steps_left -= 1;
            let result = conform(cx, rule, &node, &result)?;
            credit(cx, rule, &result, |known| self.done.contains_key(&known.key()) || cx.is_sealed(known));
            // The samples measured the query as it was written.
            cx.estimator.adopt(&result, &node);
            node = self.improved(&result)?;
        }
        self.done.extend([(plan.key(), node.clone()), (node.key(), node.clone())]);
        Ok(node)
    }
}
