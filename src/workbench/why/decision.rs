//! One choice: the rule that made it, and what became of every other answer.

use itertools::Itertools;

use super::{Inquiry, hints, mentions};
use crate::explain::candidates::wording;
use crate::explain::words::seconds;
use crate::memo::Candidate;
use crate::search::{Choice, Pick, Priced};
use crate::workbench::answers::{Answer, answers, cite, is_force, is_limit, is_prefer};

/// An answer that was not taken.
struct Rival {
    /// The change in the whole plan's cost, if it is valid.
    margin: Option<f64>,
    heading: String,
    reason: Option<String>,
}

impl<'c> Inquiry<'_, 'c> {
    /// None if the question is not about it, or asks nothing in particular and there was no choice.
    pub(super) fn decision(&self, choice: &Choice<'c>) -> Option<String> {
        let (cx, taken) = (self.cx, &*choice.candidate);
        let (own, others): (Vec<_>, Vec<_>) = answers(cx, taken).into_iter().partition(|answer| answer.is_taken);
        let rewrites = taken.covered().chain(taken.nodes()).filter_map(|node| cx.rewrite_behind(node)).unique();
        let rewrites = rewrites.filter_map(|name| cx.rules.rule(&name)).collect_vec();
        let is_specific = !self.question.about.is_empty();
        let is_wanted = |answer: &Answer| match &self.question.instead {
            Some(word) => gives(answer.rule, answer.candidate.as_ref(), word),
            None => {
                answer.candidate.is_some()
                    || answer.guards(is_force, true).count() > 0
                    || is_specific && !answer.verdicts.is_empty()
            }
        };
        let rivals = others.into_iter().filter(is_wanted).map(|answer| self.rival(choice, answer));
        let rivals = rivals.unique_by(|rival| rival.heading.clone());
        let rivals = rivals
            .sorted_by(|one, other| one.margin.unwrap_or(f64::MAX).total_cmp(&other.margin.unwrap_or(f64::MAX)))
            .collect_vec();
        let is_told = match &self.question.instead {
            Some(word) => !rivals.is_empty() || gives(taken.rule, Some(taken), word),
            None => is_specific || !rivals.is_empty(),
        };
        if !is_told {
            return None;
        }
        let mut lines = vec![wording(cx, taken), format!("  made by {} ({})", taken.rule.name, taken.rule.span)];
        lines.extend(rewrites.iter().map(|rule| format!("  with the rewrite {} ({})", rule.name, rule.span)));
        lines.extend(hints(&taken.logical).map(|hint| format!("  hinted {hint}")));
        lines.push(format!("  because {}", self.ground(taken, own.first())));
        for Rival { margin, heading, reason } in rivals {
            let margin = margin.map_or("ruled out".to_owned(), signed);
            lines.push(format!("  {margin:>10}  {heading}"));
            lines.extend(reason.map(|reason| format!("{:14}{reason}", "")));
        }
        Some(lines.join("\n") + "\n")
    }

    fn is_pinned(&self) -> bool {
        matches!(self.search.pinned(), Some(Ok(_)))
    }

    /// Why the answer that was taken won.
    fn ground(&self, taken: &Candidate, own: Option<&Answer>) -> String {
        let held = |is_kind| own.into_iter().flat_map(|answer| answer.guards(is_kind, true)).map(cite).next();
        match (self.search.pin().filter(|_| self.is_pinned()), held(is_force), self.pick) {
            (Some(pin), ..) => format!("the pin `{}` keeps it ({})", pin.name.text(), pin.name),
            (_, Some(guard), _) => format!("it is forced: {guard}"),
            (_, _, Pick::First) => match held(is_prefer) {
                Some(guard) => format!("it is the first to be preferred: {guard}"),
                None => "it is the first answer".to_owned(),
            },
            _ if self.cx.is_sealed(&taken.logical) => {
                "this node must be planned as Spark plans it (rules/safety.rules)".to_owned()
            }
            _ => "the whole plan is the cheapest that is sure enough of its gain".to_owned(),
        }
    }

    fn rival(&self, choice: &Choice<'c>, mut answer: Answer<'c>) -> Rival {
        let Some(candidate) = answer.candidate.take() else {
            let heading = format!("{}{}", answer.rule.name, answer.items());
            return Rival { margin: None, heading, reason: Some(answer.refusal()) };
        };
        let (heading, standing) =
            (format!("{}, by {}", wording(self.cx, &candidate), answer.rule.name), candidate.standing);
        let priced = match self.search.substitute(&self.priced.planned, choice, candidate) {
            Ok(priced) => priced,
            Err(problem) => return Rival { margin: None, heading, reason: Some(problem.one_line()) },
        };
        let failed = |is_kind| answer.guards(is_kind, false).map(cite).join("; ");
        let margin = priced.cost - self.priced.cost;
        let reason = match self.pick {
            _ if self.is_pinned() => None,
            _ if choice.candidate.standing.force.is_some() => {
                standing.force.map(|_| "forced too, at a later rank".to_owned())
            }
            Pick::First if standing.prefer.is_none() => Some(format!("not preferred: {}", failed(is_prefer))),
            Pick::First => Some("preferred too, but later".to_owned()),
            Pick::Cheapest if !standing.within_limits => Some(format!("beyond its limit: {}", failed(is_limit))),
            Pick::Cheapest => None,
        };
        Rival { margin: Some(margin), heading, reason: self.forbidding(&priced).or(reason) }
    }

    fn forbidding(&self, priced: &Priced) -> Option<String> {
        let rule = priced.planned.nodes().into_iter().find_map(|node| self.cx.forbidding(node))?;
        Some(format!("forbidden by {} ({})", rule.name, rule.span))
    }
}

/// Whether a rule, or the operator that it gives, goes by this word.
fn gives(rule: &crate::dsl::Rule, candidate: Option<&Candidate>, word: &str) -> bool {
    let written = rule.result.as_ref().and_then(|result| result.span.text().split('(').next());
    let built = candidate.into_iter().flat_map(Candidate::nodes).map(|node| node.name());
    built.chain(written).chain([rule.name.as_str()]).any(|name| mentions(name, word))
}

pub(super) fn signed(margin: f64) -> String {
    format!("{}{}", if margin < 0.0 { '-' } else { '+' }, seconds(margin.abs()))
}
