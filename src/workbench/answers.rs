//! What each strategy says about a logical node, with the evidence. `why` and `trace` both tell it.

use itertools::Itertools;

use crate::builtins::Context;
use crate::dsl::syntax::GuardKind;
use crate::dsl::{Rule, RuleKind, Verdict};
use crate::memo::Candidate;

/// One way through one rule.
pub struct Answer<'c> {
    pub rule: &'c Rule,
    /// Empty if the rule's pattern does not match, or it has no steps.
    pub verdicts: Vec<Verdict>,
    pub candidate: Option<Candidate<'c>>,
    /// Whether this is the answer that was taken.
    pub is_taken: bool,
}

/// The answers for the node that `taken` computes, in the order in which rules are asked.
pub fn answers<'c>(cx: &'c Context, taken: &Candidate<'c>) -> Vec<Answer<'c>> {
    let (node, mut answers) = (&taken.logical, Vec::new());
    for rule in cx.rules.rules_for(node).filter(|rule| rule.kind == RuleKind::Strategy) {
        let attempts = if rule.retired { Vec::new() } else { cx.attempts(rule, &node.clone().into(), None) };
        let is_replaced = rule.retired && cx.rules.rule(&rule.name).is_some();
        if attempts.is_empty() && !is_replaced && !cx.rules.matches_any_operator(rule) {
            answers.push(Answer { rule, verdicts: Vec::new(), candidate: None, is_taken: false });
        }
        for attempt in attempts {
            let outcome = attempt.outcome.as_ref().and_then(|(standing, result)| Some((*standing, result.as_plan()?)));
            let candidate = outcome.map(|(standing, fragment)| Candidate::new(rule, standing, node, fragment.clone()));
            let is_same = |candidate: &Candidate| cx.same_result(&candidate.fragment, &taken.fragment);
            let is_taken = std::ptr::eq(rule, taken.rule) && candidate.as_ref().is_some_and(is_same);
            answers.push(Answer { rule, verdicts: attempt.verdicts, candidate, is_taken });
        }
    }
    answers
}

impl Answer<'_> {
    /// The verdicts of one kind of guard that held, or that failed.
    pub fn guards(&self, is_kind: fn(GuardKind) -> bool, holding: bool) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(move |verdict| is_kind(verdict.kind) && verdict.holds == holding)
    }

    /// Whether the rule's pattern matches.
    pub fn is_match(&self) -> bool {
        self.candidate.is_some() || !self.verdicts.is_empty()
    }

    pub fn is_forced(&self) -> bool {
        self.guards(is_force, true).next().is_some()
    }

    /// Whether it is of a candidate's rule, and forced if that is.
    pub fn stands_as(&self, candidate: &Candidate) -> bool {
        std::ptr::eq(self.rule, candidate.rule) && self.is_forced() == candidate.standing.force.is_some()
    }

    /// Why there is no candidate.
    pub fn refusal(&self) -> String {
        match self.verdicts.last() {
            _ if self.rule.retired => "the rule is disabled".to_owned(),
            Some(verdict) => cite(verdict),
            None => format!("`{}` does not match", self.rule.body.pattern_span.one_line()),
        }
    }

    /// What its `for` steps were on, such as ` for [BuildLeft, orders]`.
    pub fn items(&self) -> String {
        self.verdicts.iter().filter_map(Verdict::item).map(|item| format!(" for {item}")).join("")
    }
}

pub fn cite(verdict: &Verdict) -> String {
    match (verdict.span.text(), verdict.kind) {
        ("never", GuardKind::Limit) => format!("only `first` may take it ({})", verdict.span),
        ("never", GuardKind::Prefer(_)) => format!("only `cheapest` may take it ({})", verdict.span),
        ("always", GuardKind::Prefer(rank)) => format!("it is always preferred, at rank {rank} ({})", verdict.span),
        _ => format!("{verdict} ({})", verdict.span),
    }
}

pub fn is_force(kind: GuardKind) -> bool {
    matches!(kind, GuardKind::Force(_))
}

pub fn is_prefer(kind: GuardKind) -> bool {
    matches!(kind, GuardKind::Prefer(_))
}

pub fn is_limit(kind: GuardKind) -> bool {
    kind == GuardKind::Limit
}
