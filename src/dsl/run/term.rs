//! Evaluates terms.

use super::{Cause, Evaluated, Evaluator, Frame, MAX_LENGTH, Stop, recall, widen};
use crate::catalog;
use crate::builtins::functions::Builtin;
use crate::dsl::program::{Term, TermKind};
use crate::dsl::syntax::GuardKind;
use crate::plan::{Builder, Expr, Origin, Phase, Value};

impl<'a> Evaluator<'a> {
    pub fn term(&self, term: &'a Term, frame: &mut [Value]) -> Evaluated<'a> {
        match &term.kind {
            TermKind::Constant(value) => Ok(value.clone()),
            TermKind::Variable(slot) => Ok(frame[*slot].clone()),
            TermKind::Setting(setting) => Ok(self.cx.settings.value(setting).clone()),
            TermKind::Binary(infix, left, right) => self.binary(term, *infix, [left, right], frame),
            TermKind::Builtin(builtin, arguments) => self.builtin(term, builtin, arguments, frame),
            TermKind::Call(function, arguments) => self.call(term, *function, arguments, frame),
            TermKind::Format(parts) => {
                let mut text = String::new();
                for part in parts {
                    match self.term(part, frame)? {
                        Value::Text(plain) => text.push_str(&plain),
                        other => text.push_str(&self.cx.show(&other)),
                    }
                }
                self.charge_for_length(term, text.len())?;
                Ok(text.into())
            }
            TermKind::Operator(operator, arguments) => {
                self.charge(term, 1)?;
                self.deeper(|| self.construct(*operator, arguments, frame))
            }
            TermKind::Expression(class, arguments) => {
                let mut args: Vec<Expr> = Vec::new();
                for argument in arguments {
                    self.term(argument, frame)?.for_each_expr(&mut |arg| args.push(arg.clone()));
                }
                let misfit = Stop { term, cause: Cause::Misfit };
                plan::functions::call(class, args).map(Value::Expr).ok_or(misfit)
            }
            TermKind::List(items) => self.listing(|values| self.push(items, frame, values)),
            TermKind::Part(whole, position) => Ok(self.term(whole, frame)?.item(*position).unwrap_or_default()),
            TermKind::Comprehension(item, generators) => self.comprehension(item, generators, frame),
            TermKind::Fold(fold, item, generators) => self.fold(*fold, item, generators, frame),
            TermKind::Not(operand) => Ok((!self.holds(operand, frame)?).into()),
            TermKind::Matches(subject, pattern) => {
                let subject = self.term(subject, frame)?;
                Ok(self.matches_once(pattern, &subject, frame).into())
            }
            TermKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                self.term(if self.holds(condition, frame)? { then } else { otherwise }, frame)
            }
            TermKind::Match(subject, arms) => {
                let subject = self.term(subject, frame)?;
                for arm in arms {
                    if self.matches_once(&arm.pattern, &subject, frame) && self.passes(&arm.guard, frame)? {
                        return self.term(&arm.result, frame);
                    }
                }
                Err(Stop { term, cause: Cause::Unmatched })
            }
        }
    }

    pub(super) fn passes(&self, guard: &'a Option<Term>, frame: &mut [Value]) -> Evaluated<'a, bool> {
        guard.as_ref().map_or(Ok(true), |guard| self.holds(guard, frame))
    }

    /// Frames are large, so they are filled in place and never returned.
    pub(super) fn push(&self, terms: &'a [Term], frame: &mut [Value], values: &mut Frame) -> Evaluated<'a, ()> {
        for term in terms {
            match &term.kind {
                TermKind::Variable(slot) => values.push(frame[*slot].clone()),
                _ => values.push(self.term(term, frame)?),
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn listing(&self, fill: impl FnOnce(&mut Frame) -> Evaluated<'a, ()>) -> Evaluated<'a> {
        let mut values = Frame::new();
        fill(&mut values)?;
        Ok(Value::list(values.drain(..)))
    }

    #[inline(never)]
    fn builtin(&self, term: &'a Term, builtin: &Builtin, arguments: &'a [Term], frame: &mut [Value]) -> Evaluated<'a> {
        let result = match arguments {
            [Term { kind: TermKind::Variable(slot), .. }] => (builtin.run)(self.cx, &frame[*slot..=*slot]),
            [only] => (builtin.run)(self.cx, &[self.term(only, frame)?]),
            [one, other] => (builtin.run)(self.cx, &[self.term(one, frame)?, self.term(other, frame)?]),
            _ => {
                let mut values = Frame::new();
                self.push(arguments, frame, &mut values)?;
                (builtin.run)(self.cx, &values)
            }
        };
        result.ok_or(Stop { term, cause: Cause::OutOfDomain })
    }

    /// A number from a function of no arguments depends on the settings alone, so it is worked out once.
    #[inline(never)]
    fn call(&self, term: &'a Term, function: usize, arguments: &'a [Term], frame: &mut [Value]) -> Evaluated<'a> {
        if let Some(known) = self.cx.constants[function].get() {
            return Ok(Value::Number(known));
        }
        self.charge(term, 1)?;
        let definition = &self.cx.rules.functions[function];
        let mut inner = Frame::new();
        self.push(arguments, frame, &mut inner)?;
        let only = if let [only] = &inner[..] { recall::key_of(only) } else { None };
        let is_plain = |result: &Value| matches!(result, Value::Bool(_) | Value::Number(_));
        // A function sees each plan as it is. Among equivalent plans it could go round in circles.
        let blind = self.alternatives.map(|_| Evaluator { alternatives: None, origin: self.origin.clone(), ..*self });
        let plain = blind.as_ref().unwrap_or(self);
        let looked_inside = self.cx.recall.looked_inside.get();
        let result = plain.recalled(&self.cx.recall.answers, (function, only), is_plain, || {
            widen(&mut inner, definition.frame);
            plain.deeper(|| plain.term(&definition.body, &mut inner))
        });
        self.cx.recall.looked_inside.set(looked_inside);
        let result = result?;
        self.cx.constants[function].set(result.as_number().filter(|_| arguments.is_empty()));
        Ok(result)
    }

    pub(super) fn charge(&self, term: &'a Term, steps: usize) -> Evaluated<'a, ()> {
        self.spend(&term.span, steps as u64).then_some(()).ok_or(Stop { term, cause: Cause::Endless })
    }

    pub(super) fn charge_for_length(&self, term: &'a Term, length: usize) -> Evaluated<'a, ()> {
        self.charge(term, if length > MAX_LENGTH { usize::MAX } else { length / 8 })
    }

    #[inline(never)]
    fn construct(&self, operator: usize, arguments: &'a [Term], outer: &mut [Value]) -> Evaluated<'a> {
        let mut frame = Frame::new();
        self.push(arguments, outer, &mut frame)?;
        let definition = &self.cx.rules.operators[operator];
        let link = self.origin.link.clone().filter(|_| definition.operator.phase == Phase::Physical);
        let origin = Origin { link, rule: self.origin.rule.clone(), handle: None };
        if definition.accepts.is_empty() {
            return Ok(self.cx.assemble(&definition.operator, frame.drain(..).collect(), origin).into());
        }
        let plan = self.cx.assemble(&definition.operator, frame[..].into(), origin);
        frame.push(plan.clone().into());
        widen(&mut frame, definition.frame);
        for term in &definition.accepts {
            if !self.holds(term, &mut frame)? {
                if let Some(log) = self.log {
                    let verdict = self.verdict(GuardKind::When, term, false, &mut frame);
                    log.borrow_mut().refusal = Some(verdict);
                }
                return Err(Stop { term, cause: Cause::Refused });
            }
        }
        Ok(plan.into())
    }
}
