//! One choice: the rule that made it, and what became of every other answer.

use itertools::Itertools;

use super::{Inquiry, given_settings, hints, mentions};
use crate::dsl::{Rule, Verdict};
use crate::explain::candidates::wording;
use crate::explain::words::seconds;
use crate::memo::Candidate;
use crate::plan::Op;
use crate::search::{Choice, Pick, Priced};
use crate::workbench::answers::{Answer, answers, cite, is_force, is_limit, is_prefer};

/// An answer that was not taken.
struct Rival {
    /// The change in the whole plan's cost, if it is valid.
    margin: Option<f64>,
    heading: String,
    reasons: Vec<String>,
    /// Whether a hint or a `force` asks for it.
    is_forced: bool,
    /// Whether it is both dearer and beyond its limits, and so was never in the running.
    is_remote: bool,
}

impl<'c> Inquiry<'_, 'c> {
    /// None if the question is not about it, or asks nothing in particular and there was no choice.
    pub(super) fn decision(&self, choice: &Choice<'c>) -> Option<String> {
        let (cx, taken) = (self.cx, &*choice.candidate);
        let (own, others): (Vec<_>, Vec<_>) = answers(cx, taken).into_iter().partition(|answer| answer.is_taken);
        // A rewrite of the taken answer leaves no answer that equals it.
        let ground = self.ground(taken, own.first().or(others.iter().find(|other| other.stands_as(taken))));
        let rivals = self.rivals(choice, others);
        let is_told = match &self.question.instead {
            Some(word) => !rivals.is_empty() || gives(taken.rule, Some(taken), word),
            None => !self.question.about.is_empty() || !rivals.is_empty(),
        };
        if !is_told {
            return None;
        }
        let rewrites = taken.covered().chain(taken.nodes()).filter_map(|node| cx.rewrite_behind(node)).unique();
        let rewrites = rewrites.filter_map(|name| cx.rules.rule(&name));
        let fate = if taken.standing.force.is_none() { ", to no effect" } else { "" };
        let mut lines = vec![wording(cx, taken), format!("  made by {} ({})", taken.rule.name, taken.rule.span)];
        lines.extend(rewrites.map(|rule| format!("  with the rewrite {} ({})", rule.name, rule.span)));
        lines.extend(hints(&taken.logical).map(|hint| format!("  hinted {hint}{fate}")));
        lines.push(format!("  because {ground}"));
        if taken.nodes().any(|node| node.is(Op::FileScan) || node.is(Op::HiveTableScan)) {
            lines.push("  `plansmith splits` explains its tasks".to_owned());
        }
        for Rival { margin, heading, reasons, is_forced, .. } in rivals {
            let margin = margin.map_or("ruled out".to_owned(), signed);
            lines.push(format!(
                "  {margin:>10}  {heading}{}",
                if is_forced { ", as a hint or a `force` asks" } else { "" }
            ));
            lines.extend(reasons.iter().map(|reason| format!("{:14}{reason}", "")));
        }
        Some(lines.join("\n") + "\n")
    }

    /// Those that bear on the question: the forced ones, then the valid ones by cost, then the rest.
    fn rivals(&self, choice: &Choice<'c>, answers: Vec<Answer<'c>>) -> Vec<Rival> {
        let (taken, instead) = (choice.candidate.rule, self.question.instead.as_ref());
        let is_wanted = |answer: &Answer| match instead {
            Some(word) => gives(answer.rule, answer.candidate.as_ref(), word),
            // No strategy is asked after one with an order has answered.
            None if taken.order.is_some() && answer.rule.group_rank > taken.group_rank => false,
            None => {
                answer.candidate.is_some()
                    || answer.is_forced()
                    || !self.question.about.is_empty() && !answer.verdicts.is_empty()
            }
        };
        let (matched, unmatched): (Vec<_>, Vec<_>) = answers.into_iter().filter(is_wanted).partition(Answer::is_match);
        let rivals =
            if matched.is_empty() { unmatched } else { matched }.into_iter().map(|answer| self.rival(choice, answer));
        let told = rivals.filter(|rival| instead.is_some() || rival.is_forced || !rival.is_remote);
        let margin = |rival: &Rival| rival.margin.unwrap_or(f64::MAX);
        told.unique_by(|rival| rival.heading.clone())
            .sorted_by(|one, other| other.is_forced.cmp(&one.is_forced).then(margin(one).total_cmp(&margin(other))))
            .collect()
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
                Some(guard) => format!("no preferred answer ranks before it: {guard}"),
                None => "it is the first answer".to_owned(),
            },
            _ if self.cx.facts.is_sealed(&taken.logical) => {
                "this node must be planned as Spark plans it (rules/lib/safety.rules)".to_owned()
            }
            _ => "the whole plan is the cheapest that is sure enough of its gain".to_owned(),
        }
    }

    fn rival(&self, choice: &Choice<'c>, mut answer: Answer<'c>) -> Rival {
        let is_forced = answer.is_forced();
        let ruled_out = |heading, reasons| Rival { margin: None, heading, reasons, is_forced, is_remote: false };
        let Some(candidate) = answer.candidate.take() else {
            let reasons = [answer.refusal()].into_iter().chain(self.settings_behind(answer.verdicts.last()));
            return ruled_out(format!("{}{}", answer.rule.name, answer.items()), reasons.collect());
        };
        let (heading, standing) =
            (format!("{}, by {}", wording(self.cx, &candidate), answer.rule.name), candidate.standing);
        let priced = match self.search.substitute(&self.priced.planned, choice, candidate) {
            Ok(priced) => priced,
            Err(problem) => return ruled_out(heading, vec![problem.one_line()]),
        };
        let failed = |label: &str, is_kind| {
            let reason = format!("{label}: {}", answer.guards(is_kind, false).map(cite).join("; "));
            [reason].into_iter().chain(self.settings_behind(answer.guards(is_kind, false))).collect()
        };
        let reasons = match (self.forbidding(&priced), self.pick) {
            (Some(reason), _) => vec![reason],
            _ if self.is_pinned() => Vec::new(),
            _ if choice.candidate.standing.force.is_some() => {
                standing.force.iter().map(|_| "forced too, at a later rank".to_owned()).collect()
            }
            (_, Pick::First) if standing.prefer.is_none() => failed("not preferred", is_prefer),
            (_, Pick::First) => vec!["preferred too, but later".to_owned()],
            (_, Pick::Cheapest) if !standing.within_limits => failed("beyond its limit", is_limit),
            (_, Pick::Cheapest) => Vec::new(),
        };
        let margin = priced.cost - self.priced.cost;
        Rival { margin: Some(margin), heading, reasons, is_forced, is_remote: margin > 0.0 && !standing.within_limits }
    }

    /// A line for each of the user's own settings that these guards turned on.
    fn settings_behind<'v>(&self, verdicts: impl IntoIterator<Item = &'v Verdict>) -> Vec<String> {
        let terms = verdicts.into_iter().flat_map(|verdict| &verdict.values).map(|(term, _)| term).collect_vec();
        let read =
            given_settings(self.cx).filter(|(key, _)| terms.iter().any(|term| term.contains(&format!("\"{key}\""))));
        read.map(|(key, value)| format!("that reads your setting {key}={value}")).collect()
    }

    fn forbidding(&self, priced: &Priced) -> Option<String> {
        let rule = priced.planned.nodes().into_iter().find_map(|node| self.cx.forbidding(node))?;
        Some(format!("forbidden by {} ({})", rule.name, rule.span))
    }
}

/// Whether a rule, or the operator that it gives, goes by this word.
fn gives(rule: &Rule, candidate: Option<&Candidate>, word: &str) -> bool {
    let written = rule.result.as_ref().and_then(|result| result.span.text().split('(').next());
    let built = candidate.into_iter().flat_map(Candidate::nodes).map(|node| node.name());
    built.chain(written).chain([rule.name.as_str()]).any(|name| mentions(name, word))
}

pub(super) fn signed(margin: f64) -> String {
    format!("{}{}", if margin < 0.0 { '-' } else { '+' }, seconds(margin.abs()))
}
