//! Matches patterns. One can match in several ways: a term takes the first, and a rule each in turn.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use smallvec::SmallVec;

use super::code::Frame;
use super::{Matches, Running};
use crate::dsl::program::{ANY_EXPRESSION, Pattern};
use crate::plan::{Expr, Plan, Value};

/// What to do with a match. It breaks when no more are wanted.
type Next<'n> = &'n mut dyn FnMut(&mut Frame) -> ControlFlow<()>;

impl Running<'_> {
    /// Leaves the first match's variables in the frame.
    #[inline]
    pub(super) fn matches(&self, pattern: &Pattern, value: &Value, frame: &mut Frame) -> bool {
        match (pattern, value) {
            (Pattern::Any, _) => true,
            (Pattern::Operator(operator, _), Value::Plan(plan)) if plan.operator().index != *operator => false,
            _ => self.match_exactly(pattern, value, frame, &mut |_| Break(())).is_break(),
        }
    }

    /// The same for the parts of a tuple.
    pub(super) fn matches_parts(&self, pattern: &Pattern, parts: &[Value], frame: &mut Frame) -> bool {
        let Pattern::Parts(fields) = pattern else { return true };
        self.match_fields(fields, parts, frame, &mut |_| Break(())).is_break()
    }

    /// Matches a value or, if it is a plan, each plan known to be equivalent to it. A rule's own subject stands only
    /// for itself, or two patterns of it could bind the fields of different plans.
    pub(super) fn match_any(&self, pattern: &Pattern, value: &Value, frame: &mut Frame, next: Next) -> ControlFlow<()> {
        if let Value::Plan(plan) = value
            && !matches!(pattern, Pattern::Any | Pattern::Variable(_))
        {
            self.machine.looked_inside.set(true);
            let has_others = self.sees_classes && self.firing.is_none_or(|(_, subject)| subject != value);
            if let Some(plans) = has_others.then(|| self.host.equivalents(plan)).flatten() {
                return plans.into_iter().try_for_each(|plan| self.match_exactly(pattern, &plan.into(), frame, next));
            }
        }
        self.match_exactly(pattern, value, frame, next)
    }

    pub(super) fn match_exactly(
        &self,
        pattern: &Pattern,
        value: &Value,
        frame: &mut Frame,
        next: Next,
    ) -> ControlFlow<()> {
        match (pattern, value) {
            (Pattern::Any, _) => next(frame),
            (Pattern::Variable(slot), _) => {
                frame.bind(*slot, value.clone());
                next(frame)
            }
            (Pattern::Bind(slot, inner), _) => self.match_exactly(inner, value, frame, &mut |frame| {
                frame.bind(*slot, value.clone());
                next(frame)
            }),
            (Pattern::Constant(constant), _) if constant == value => next(frame),
            (Pattern::Either(choices), _) => {
                let is_other = |choice: &&Pattern| matches!((choice, value), (Pattern::Operator(own, _), Value::Plan(plan)) if plan.operator().index != *own);
                let mut likely = choices.iter().filter(|choice| !is_other(choice));
                likely.try_for_each(|choice| self.match_exactly(choice, value, frame, next))
            }
            (_, Value::None) => Continue(()),
            (Pattern::Some(inner), _) => self.match_exactly(inner, value, frame, next),
            (Pattern::Operator(operator, fields), Value::Plan(plan) | Value::Query(plan))
                if plan.operator().index == *operator && !self.is_hidden(plan) =>
            {
                self.match_fields(fields, plan.fields(), frame, next)
            }
            (Pattern::Expression(class, arguments), Value::Expr(expr))
                if expr.class() == class || class == ANY_EXPRESSION =>
            {
                self.match_exprs(arguments, expr.args(), frame, next)
            }
            (Pattern::Named(named, fields), _) if !value.as_plan().is_some_and(|plan| self.is_hidden(plan)) => self
                .matches_of(*named, value)
                .iter()
                .try_for_each(|bound| self.match_fields(fields, bound, frame, next)),
            (Pattern::Parts(fields), Value::List(items)) => self.match_fields(fields, items, frame, next),
            (Pattern::Parts(fields), _) => {
                self.match_fields(fields, &value.items().collect::<SmallVec<[Value; 4]>>(), frame, next)
            }
            (Pattern::List(..), Value::Exprs(exprs)) => self.match_exprs(pattern, exprs, frame, next),
            (Pattern::List(leading, rest), Value::List(items)) if pattern.suits_length(items.len()) => self
                .match_fields(leading, items, frame, &mut |frame| match rest.as_deref() {
                    None | Some(Pattern::Any) => next(frame),
                    Some(rest) => {
                        self.match_exactly(rest, &Value::list(items[leading.len()..].iter().cloned()), frame, next)
                    }
                }),
            _ => Continue(()),
        }
    }

    fn is_hidden(&self, plan: &Plan) -> bool {
        self.hides_opaque && self.host.is_opaque(plan)
    }

    fn match_exprs(&self, list: &Pattern, exprs: &[Expr], frame: &mut Frame, next: Next) -> ControlFlow<()> {
        let Pattern::List(leading, rest) = list else { return next(frame) };
        if !list.suits_length(exprs.len()) {
            return Continue(());
        }
        let (first, others) = exprs.split_at(leading.len());
        let first: SmallVec<[Value; 3]> = first.iter().cloned().map(Value::Expr).collect();
        self.match_fields(leading, &first, frame, &mut |frame| match rest.as_deref() {
            None | Some(Pattern::Any) => next(frame),
            Some(rest) => self.match_exactly(rest, &others.into(), frame, next),
        })
    }

    fn match_fields(
        &self,
        fields: &[(usize, Pattern)],
        values: &[Value],
        frame: &mut Frame,
        next: Next,
    ) -> ControlFlow<()> {
        for (done, (position, pattern)) in fields.iter().enumerate() {
            match (pattern, values.get(*position)) {
                (_, None) => return Continue(()),
                (Pattern::Any, _) => {}
                (Pattern::Variable(slot), Some(value)) => frame.bind(*slot, value.clone()),
                (_, Some(value)) => {
                    let rest = &fields[done + 1..];
                    return self
                        .match_any(pattern, value, frame, &mut |frame| self.match_fields(rest, values, frame, next));
                }
            }
        }
        next(frame)
    }

    fn matches_of(&self, named: usize, value: &Value) -> Matches {
        let machine = self.machine;
        // Equivalent plans may yet be found, so what has looked at them is not remembered.
        let is_firm = |looked_inside: bool| !(looked_inside && self.sees_classes);
        let question = self.question(named, value);
        if let Some((known, looked_inside)) =
            question.and_then(|question| machine.matches.borrow().get(&question).cloned())
            && is_firm(looked_inside)
        {
            machine.looked_inside.update(|before| before || looked_inside);
            return known;
        }
        // A class may hold a plan that reads the class itself, which would lead a pattern back to where it is.
        let visit = value.as_plan().filter(|_| self.sees_classes).map(|plan| (named, plan.key(), self.hides_opaque));
        if visit.is_some_and(|visit| !machine.open.borrow_mut().insert(visit)) {
            return Rc::default();
        }
        let before = machine.looked_inside.replace(false);
        let found: Rc<[_]> = self.cases_of(named, value).into();
        let looked_inside = machine.looked_inside.get();
        machine.looked_inside.set(before || looked_inside);
        visit.inspect(|visit| _ = machine.open.borrow_mut().remove(visit));
        if let Some(question) = question.filter(|_| is_firm(looked_inside)) {
            machine.matches.borrow_mut().insert(question, (found.clone(), looked_inside));
        }
        found
    }
}
