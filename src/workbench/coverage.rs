//! Which rules some queries exercise: whether each fired, and whether each had a near miss.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;

use super::{QueryFile, Workbench};
use crate::dsl::program::{ANY_EXPRESSION, Pattern, Program, Step, TermKind};
use crate::dsl::syntax::GuardKind;
use crate::dsl::{Attempt, Observer, Rule, RuleKind};
use crate::plan::{Builder, Name, Value, op};
use crate::search::Pick;
use crate::source::{Problem, Problems, Span};

#[derive(Debug)]
pub struct RuleCoverage {
    pub name: Name,
    pub kind: RuleKind,
    pub span: Span,
    pub built_in: bool,
    /// Whether it gave a result that a pick could take, and that differed from what it matched.
    pub fired: bool,
    /// Whether it met its operator and declined. None if it has no way to decline.
    pub missed: Option<bool>,
}

impl RuleCoverage {
    pub fn is_complete(&self) -> bool {
        self.fired && self.missed != Some(false)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Fired,
    Missed,
}

#[derive(Debug, Default)]
struct Tally(Mutex<BTreeSet<(Name, Event)>>);

impl Tally {
    fn events(&self) -> std::sync::MutexGuard<'_, BTreeSet<(Name, Event)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has(&self, rule: &Rule, event: Event) -> bool {
        self.events().contains(&(rule.name.clone(), event))
    }
}

impl Observer for Tally {
    fn observe(&self, rules: &Program, rule: &Rule, subject: &Value, attempts: &dyn Fn() -> Vec<Attempt>) {
        let class = subject.as_expr().map(|expr| expr.class()).or(subject.as_plan().map(|plan| plan.name()));
        let is_near = rules
            .roots(&rule.body.pattern)
            .is_none_or(|roots| roots.iter().any(|root| Some(root.as_str()) == class || *root == ANY_EXPRESSION));
        let is_settled = self.has(rule, Event::Fired) && (self.has(rule, Event::Missed) || !can_decline(rule));
        if rule.retired || !is_near || is_settled {
            return;
        }
        let fires = |attempt: &Attempt| {
            attempt.outcome.as_ref().is_some_and(|(standing, result)| {
                let is_preferred = rule.kind == RuleKind::Strategy && standing.prefer.is_some();
                result != subject && (standing.within_limits || standing.force.is_some() || is_preferred)
            })
        };
        let declines = |attempt: &Attempt| {
            let mut guards = attempt.verdicts.iter().filter(|verdict| !matches!(verdict.kind, GuardKind::Force(_)));
            !fires(attempt) || guards.any(|verdict| !verdict.holds)
        };
        let attempts = attempts();
        let events = [
            (Event::Fired, attempts.iter().any(fires)),
            (Event::Missed, attempts.is_empty() || attempts.iter().any(declines)),
        ];
        self.events()
            .extend(events.into_iter().filter(|(_, happened)| *happened).map(|(event, _)| (rule.name.clone(), event)));
    }
}

/// Whether it asks more of a node than to be its operator.
fn can_decline(rule: &Rule) -> bool {
    fn asks_more(pattern: &Pattern) -> bool {
        match pattern {
            Pattern::Bind(..) | Pattern::Either(_) => pattern.parts().into_iter().any(asks_more),
            Pattern::Expression(_, arguments) => !arguments.parts().into_iter().all(Pattern::matches_anything),
            Pattern::Named(..) => true,
            _ => !pattern.parts().into_iter().all(Pattern::matches_anything),
        }
    }
    let can_fail = |step: &Step| match step {
        Step::Guard(GuardKind::Force(_), _) | Step::For { .. } => false,
        Step::Guard(_, terms) => terms.iter().any(|term| !matches!(term.kind, TermKind::Constant(_))),
        Step::Let(pattern, _) => !pattern.matches_anything(),
    };
    asks_more(&rule.body.pattern) || rule.body.steps.iter().any(can_fail)
}

impl Workbench {
    /// Plans the queries, and says what became of each strategy, rewrite and optimizer rule.
    pub fn coverage(&self, queries: &[QueryFile]) -> Result<Vec<RuleCoverage>, Problems> {
        let tally = Arc::new(Tally::default());
        // `cheapest` runs `first` too, for a plan to beat.
        let bench = self.clone().with_pick(Pick::Cheapest).rechecked(Some(tally.clone()))?;
        let problems = bench.for_each(queries, |bench, query| bench.exercise(&query.path, &tally).err())?;
        let problems = problems.into_iter().flatten().collect_vec();
        if !problems.is_empty() {
            return Err(Problems(problems));
        }
        let counted =
            bench.environment.rules.active().filter(|rule| !matches!(rule.kind, RuleKind::Forbid | RuleKind::Expect));
        let coverage = counted.map(|rule| RuleCoverage {
            name: rule.name.clone(),
            kind: rule.kind,
            span: rule.span.clone(),
            built_in: rule.built_in,
            fired: tally.has(rule, Event::Fired),
            missed: can_decline(rule).then(|| tally.has(rule, Event::Missed)),
        });
        Ok(coverage.collect())
    }

    /// Planning stops at the first rule that answers, so the others are asked here, for their near misses.
    fn exercise(&self, path: &Path, tally: &Tally) -> Result<(), Problem> {
        self.review(path)?;
        let query = self.environment.open(path)?;
        let cx = query.context();
        let answer = cx.build(op::ReturnAnswer { child: &query.plan })?;
        for node in answer.walk() {
            for rule in cx.rules.rules_for(node).filter(|rule| rule.kind == RuleKind::Strategy) {
                let subject = node.clone().into();
                let refusals = cx.attempts(rule, &subject, None);
                if refusals.iter().all(|attempt| attempt.outcome.is_none()) {
                    tally.observe(&cx.rules, rule, &subject, &|| refusals.clone());
                }
            }
        }
        Ok(())
    }
}
