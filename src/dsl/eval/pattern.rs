//! Matches patterns. A pattern can match in several ways, so each match calls on what is to happen next.

use std::convert::Infallible;
use std::ops::ControlFlow::{self, Break, Continue};

use super::rule::{Ask, Progress};
use super::{Evaluator, Frame, recall, widen};
use crate::dsl::program::{ANY_EXPRESSION, Pattern};
use crate::plan::Value;

/// What to do with a match. It breaks when no more are wanted.
pub(super) type Next<'n> = &'n mut dyn FnMut(&mut [Value]) -> ControlFlow<()>;

impl<'a> Evaluator<'a> {
    /// Leaves the first match's variables in the frame.
    pub(super) fn matches_once(&self, pattern: &'a Pattern, value: &Value, frame: &mut [Value]) -> bool {
        self.match_exactly(pattern, value, frame, &mut |_| Break(())).is_break()
    }

    /// Matches a value or, if it is a plan, each plan known to be equivalent to it. A rule's own subject stands only
    /// for itself, or two patterns of it could bind the fields of different plans.
    pub(super) fn match_any(
        &self,
        pattern: &'a Pattern,
        value: &Value,
        frame: &mut [Value],
        next: Next,
    ) -> ControlFlow<()> {
        if let Value::Plan(plan) = value
            && !matches!(pattern, Pattern::Any | Pattern::Variable(_))
        {
            self.cx.recall.looked_inside.set(true);
            if let Some(alternatives) = self.alternatives.filter(|_| self.origin.link.as_ref() != Some(plan)) {
                let mut plans = alternatives(plan).into_iter();
                return plans.try_for_each(|plan| self.match_exactly(pattern, &plan.into(), frame, next));
            }
        }
        self.match_exactly(pattern, value, frame, next)
    }

    pub(super) fn match_exactly(
        &self,
        pattern: &'a Pattern,
        value: &Value,
        frame: &mut [Value],
        next: Next,
    ) -> ControlFlow<()> {
        match (pattern, value) {
            (Pattern::Any, _) => next(frame),
            (Pattern::Variable(slot), _) => {
                frame[*slot] = value.clone();
                next(frame)
            }
            (Pattern::Bind(slot, inner), _) => {
                frame[*slot] = value.clone();
                self.match_exactly(inner, value, frame, next)
            }
            (Pattern::Constant(constant), _) if constant == value => next(frame),
            (Pattern::Either(choices), _) => {
                choices.iter().try_for_each(|choice| self.match_exactly(choice, value, frame, next))
            }
            (_, Value::None) => Continue(()),
            (Pattern::Some(inner), _) => self.match_exactly(inner, value, frame, next),
            (Pattern::Operator(operator, fields), Value::Plan(plan) | Value::Query(plan))
                if plan.operator().index == *operator =>
            {
                self.match_fields(fields, plan.fields(), frame, next)
            }
            (Pattern::Expression(class, arguments), Value::Expr(expr))
                if expr.class() == class || class == ANY_EXPRESSION =>
            {
                match **arguments {
                    Pattern::Any => next(frame),
                    _ => self.match_exactly(arguments, &expr.args().into(), frame, next),
                }
            }
            (Pattern::Named(named, fields), _) => self.match_named(*named, fields, value, frame, next),
            (Pattern::Parts(fields), Value::List(items)) => self.match_fields(fields, items, frame, next),
            (Pattern::Parts(fields), _) => self.match_fields(fields, &value.items().collect::<Frame>(), frame, next),
            (Pattern::List(leading, rest), _) if value.count() >= leading.len() => {
                let items: Frame = value.items().take(leading.len()).collect();
                self.match_fields(leading, &items, frame, &mut |frame| match rest.as_deref() {
                    None if value.count() > leading.len() => Continue(()),
                    None | Some(Pattern::Any) => next(frame),
                    Some(rest) => {
                        self.match_exactly(rest, &Value::list(value.items().skip(leading.len())), frame, next)
                    }
                })
            }
            _ => Continue(()),
        }
    }

    fn match_fields(
        &self,
        fields: &'a [(usize, Pattern)],
        values: &[Value],
        frame: &mut [Value],
        next: Next,
    ) -> ControlFlow<()> {
        for (done, (position, pattern)) in fields.iter().enumerate() {
            let Some(value) = values.get(*position) else { return Continue(()) };
            if let Pattern::Variable(slot) = pattern {
                frame[*slot] = value.clone();
            } else {
                let rest = &fields[done + 1..];
                return self
                    .match_any(pattern, value, frame, &mut |frame| self.match_fields(rest, values, frame, next));
            }
        }
        next(frame)
    }

    fn match_named(
        &self,
        named: usize,
        fields: &'a [(usize, Pattern)],
        value: &Value,
        frame: &mut [Value],
        next: Next,
    ) -> ControlFlow<()> {
        let (recall, question) = (&self.cx.recall, (named, recall::key_of(value)));
        // A class may hold a plan that reads the class itself, which would lead a pattern back to where it is.
        let may_circle = self.alternatives.is_some() && question.1.is_some();
        if may_circle && !recall.open.borrow_mut().insert(question) {
            return Continue(());
        }
        let all = || Ok::<_, Infallible>(self.matches_of(named, value).into());
        let Ok(matches) = self.recalled(&recall.matches, question, |_| true, all);
        if may_circle {
            recall.open.borrow_mut().remove(&question);
        }
        matches.iter().try_for_each(|bound| self.match_fields(fields, bound, frame, next))
    }

    /// The fields of each way in which a named pattern matches.
    fn matches_of(&self, named: usize, value: &Value) -> Vec<Box<[Value]>> {
        let mut matches = Vec::new();
        for (body, slots) in
            self.cx.rules.patterns[named].cases.iter().filter(|(body, _)| self.spend(&body.pattern_span, 1))
        {
            let mut inner = Frame::new();
            widen(&mut inner, body.frame);
            let mut found = |inner: &mut [Value], _| {
                matches.push(slots.iter().map(|slot| inner[*slot].clone()).collect());
                Continue(())
            };
            let _ = self.deeper(|| {
                self.match_exactly(&body.pattern, value, &mut inner, &mut |inner| {
                    self.steps(&body.steps, inner, Progress::new(Ask::Valid), &mut found)
                })
            });
        }
        matches
    }
}
