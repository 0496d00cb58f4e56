//! The stage `normalize`: rewrites that always gain are applied in place, and the search explores only what they leave.

use foldhash::{HashMap, HashSet};

use super::rewriting::{credit, rewrites_at};
use super::soundness::{conform, keeps_seals};
use crate::builtins::{Budget, Context};
use crate::dsl::{Ask, Stage};
use crate::memo::Memo;
use crate::plan::{Builder, Name, Plan};
use crate::source::Problem;

/// Adds the normalized forms of a query to the memo, and gives the keys of the nodes that are part of none.
pub fn normalize(cx: &Context, memo: &mut Memo, forms: &[Plan], favoured: &[Name]) -> Result<HashSet<u64>, Problem> {
    forms.iter().for_each(|form| cx.note_repeats(form));
    let nodes = || forms.iter().flat_map(Plan::walk);
    let mut normalizer = Normalizer {
        cx,
        favoured: favoured.to_vec(),
        done: HashMap::default(),
        steps_left: cx.rules.budget(Budget::NormalizingStepsPerNode).saturating_mul(nodes().count()),
    };
    let (mut outdated, mut current) = (HashSet::default(), HashSet::default());
    // A sealed node must keep its key, so each stretch of the query between such nodes is normalized apart.
    let beneath_seals = nodes().filter(|node| cx.facts.is_sealed(node)).flat_map(Plan::children);
    for top in forms.iter().chain(beneath_seals) {
        let normalized = normalizer.normalized(top)?;
        if normalized != *top {
            memo.equate(top, &normalized);
            cx.note_repeats(&normalized);
            outdated.extend(top.walk_until(|node| cx.facts.is_sealed(node)).map(Plan::key));
        }
        current.extend(normalized.walk_until(|node| cx.facts.is_sealed(node)).map(Plan::key));
    }
    memo.rebuild();
    Ok(&outdated - &current)
}

struct Normalizer<'c> {
    cx: &'c Context,
    /// Each is spared its `prefer` guard just once, as that guard may be all that keeps it from firing for ever.
    favoured: Vec<Name>,
    done: HashMap<u64, Plan>,
    steps_left: usize,
}

impl Normalizer<'_> {
    fn normalized(&mut self, plan: &Plan) -> Result<Plan, Problem> {
        let cx = self.cx;
        if let Some(known) = self.done.get(&plan.key()).or(cx.facts.is_sealed(plan).then_some(plan)) {
            return Ok(known.clone());
        }
        let mut node = cx.try_map_children(plan, |child| self.normalized(child))?;
        let subject = node.clone().into();
        let step = rewrites_at(cx, Stage::Normalize, &node)
            .flat_map(|rule| cx.fire(rule, &subject, Ask::Preferred.unless_favoured(rule, &self.favoured), None))
            .filter_map(|firing| Some((firing.rule, firing.result.as_plan()?.clone())))
            .find(|(_, result)| *result != node && keeps_seals(cx, &node, result));
        if let Some((rule, result)) = step.filter(|_| self.steps_left > 0) {
            self.favoured.retain(|name| *name != rule.name);
            self.steps_left -= 1;
            let result = conform(cx, rule, &node, &result)?;
            credit(cx, rule, &result, |known| self.done.contains_key(&known.key()) || cx.facts.is_sealed(known));
            cx.facts.equate(&node, &result);
            node = self.normalized(&result)?;
        }
        self.done.extend([(plan.key(), node.clone()), (node.key(), node.clone())]);
        Ok(node)
    }
}
