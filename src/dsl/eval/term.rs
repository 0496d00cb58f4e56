//! Evaluates terms.

use super::{Evaluated, Evaluator, Frame, MAX_LENGTH, Stop};
use crate::catalog;
use crate::dsl::functions::Builtin;
use crate::dsl::program::{Generator, Term, TermKind};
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
                let misfit = Stop { term, cause: "the arguments' types do not fit" };
                catalog::functions::call(class, args).map(Value::Expr).ok_or(misfit)
            }
            TermKind::List(items) => self.listing(|values| self.push(items, frame, values)),
            TermKind::Part(whole, position) => Ok(self.term(whole, frame)?.item(*position).unwrap_or_default()),
            TermKind::Comprehension(item, generators) => {
                self.listing(|values| self.generate(item, generators, frame, values))
            }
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
                Err(Stop { term, cause: "no pattern here matches the value" })
            }
        }
    }

    fn passes(&self, guard: &'a Option<Term>, frame: &mut [Value]) -> Evaluated<'a, bool> {
        guard.as_ref().map_or(Ok(true), |guard| self.holds(guard, frame))
    }

    /// Frames are large, so they are filled in place and never returned.
    pub(super) fn push(&self, terms: &'a [Term], frame: &mut [Value], values: &mut Frame) -> Evaluated<'a, ()> {
        for term in terms {
            values.push(self.term(term, frame)?);
        }
        Ok(())
    }

    #[inline(never)]
    fn listing(&self, fill: impl FnOnce(&mut Frame) -> Evaluated<'a, ()>) -> Evaluated<'a> {
        let mut values = Frame::new();
        fill(&mut values)?;
        Ok(Value::list(values.drain(..)))
    }

    #[inline(never)]
    fn builtin(&self, term: &'a Term, builtin: &Builtin, arguments: &'a [Term], frame: &mut [Value]) -> Evaluated<'a> {
        let result = if let [Term { kind: TermKind::Variable(slot), .. }] = arguments {
            (builtin.run)(self.cx, &frame[*slot..=*slot])
        } else {
            let mut values = Frame::new();
            self.push(arguments, frame, &mut values)?;
            (builtin.run)(self.cx, &values)
        };
        result.ok_or(Stop { term, cause: "this function cannot take these values" })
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
        let only = if let [only @ Value::Plan(_)] = &inner[..] { only.clone() } else { Value::None };
        let is_plain = |result: &Value| matches!(result, Value::Bool(_) | Value::Number(_));
        let result = self.recalled(&self.cx.recall.answers, (function, &only), is_plain, || {
            inner.resize(definition.frame, Value::None);
            self.deeper(|| self.term(&definition.body, &mut inner))
        })?;
        self.cx.constants[function].set(result.as_number().filter(|_| arguments.is_empty()));
        Ok(result)
    }

    pub(super) fn charge(&self, term: &'a Term, steps: usize) -> Evaluated<'a, ()> {
        self.spend(&term.span, steps as u64).then_some(()).ok_or(Stop { term, cause: "the rules did not finish" })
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
        frame.resize(definition.frame, Value::None);
        for term in &definition.accepts {
            if !self.holds(term, &mut frame)? {
                if let Some(log) = self.log {
                    let verdict = self.verdict(GuardKind::When, term, false, &mut frame);
                    log.borrow_mut().refusal = Some(verdict);
                }
                return Err(Stop { term, cause: "the operator does not accept this" });
            }
        }
        Ok(plan.into())
    }

    fn generate(
        &self,
        item: &'a Term,
        generators: &'a [Generator],
        frame: &mut [Value],
        out: &mut Frame,
    ) -> Evaluated<'a, ()> {
        let Some((generator, rest)) = generators.split_first() else {
            out.push(self.term(item, frame)?);
            return Ok(());
        };
        let items = self.term(&generator.items, frame)?;
        self.charge(item, if out.len() > MAX_LENGTH { usize::MAX } else { items.count() })?;
        for value in items.items() {
            if self.matches_once(&generator.pattern, &value, frame) && self.passes(&generator.filter, frame)? {
                self.generate(item, rest, frame, out)?;
            }
        }
        Ok(())
    }
}
