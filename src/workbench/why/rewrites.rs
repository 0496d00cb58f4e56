//! Why a rewrite has no part in a plan.

use itertools::Itertools;

use super::decision::signed;
use super::{Inquiry, mentions};
use crate::dsl::{Attempt, Rule, RuleKind};
use crate::explain::candidates::decision;
use crate::plan::Plan;
use crate::query::Query;
use crate::search::{Pick, Planned, Search};
use crate::source::Problem;
use crate::workbench::answers::cite;

/// How many of the cheapest plans are searched for one that uses a rewrite.
const PLANS_SEARCHED: usize = 50;
/// How many of a rewrite's nearest misses are shown.
const MISSES_SHOWN: usize = 5;

impl Inquiry<'_, '_> {
    /// A paragraph for each rewrite that `--not` names.
    pub(super) fn rewrites(&self, query: &Query) -> Result<Vec<String>, Problem> {
        let is_named = |rule: &&Rule| self.question.instead.as_ref().is_some_and(|word| mentions(&rule.name, word));
        let named = self.cx.rules.rules.iter().filter(|rule| rule.kind == RuleKind::Rewrite).filter(is_named);
        named
            .map(|rule| Ok(format!("The rewrite {} ({})\n  {}\n", rule.name, rule.span, self.fate(query, rule)?)))
            .collect()
    }

    fn fate(&self, query: &Query, rule: &Rule) -> Result<String, Problem> {
        let uses = |planned: &Planned| {
            let mut nodes =
                planned.choices().flat_map(|choice| choice.candidate.covered().chain(choice.candidate.nodes()));
            nodes.any(|node| self.cx.rewrite_behind(node).as_ref() == Some(&rule.name))
        };
        if rule.retired {
            return Ok("is disabled or replaced".to_owned());
        } else if uses(&self.priced.planned) {
            return Ok("is part of this plan".to_owned());
        } else if self.pick == Pick::First {
            return Ok("is not run by `--pick first`".to_owned());
        }
        let listed = self.search.top(PLANS_SEARCHED)?;
        if let Some((place, best)) = listed.iter().find_position(|listed| uses(&listed.priced.planned)) {
            let margin = signed(best.priced.cost - self.priced.cost);
            return Ok(format!("fires; the best plan with it is candidate {}, at {margin}", place + 1));
        }
        // The search's own context remembers what it has tried, and would not try it again.
        let cx = query.context();
        let fresh = Search::new(&cx, &query.plan);
        let planned =
            self.priced.planned.choices().flat_map(|choice| choice.candidate.covered().chain(choice.candidate.nodes()));
        let nodes = query.plan.walk().chain(planned).unique();
        let attempts =
            nodes.flat_map(|node| fresh.attempts(rule, node).into_iter().map(move |attempt| (node, attempt)));
        let progress =
            |(_, attempt): &(&Plan, Attempt)| attempt.verdicts.iter().take_while(|verdict| verdict.holds).count();
        let furthest = attempts.sorted_by_key(|attempt| std::cmp::Reverse(progress(attempt)));
        let lines = furthest.map(|(node, attempt)| {
            let outcome = match attempt.verdicts.iter().find(|verdict| !verdict.holds) {
                Some(verdict) => cite(verdict),
                None if self.cx.facts.is_sealed(node) => "this node must be planned as Spark plans it".to_owned(),
                None => format!("it fires, but is in none of the {PLANS_SEARCHED} cheapest plans"),
            };
            format!("at {}: {outcome}", decision(&cx, node))
        });
        let lines = lines.unique().take(MISSES_SHOWN).join("\n  ");
        Ok(if lines.is_empty() { format!("`{}` matches nothing", rule.body.pattern_span.one_line()) } else { lines })
    }
}
