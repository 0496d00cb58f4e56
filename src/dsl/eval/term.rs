//! Evaluates terms.

use smallvec::SmallVec;

use super::{Evaluated, Evaluator, Frame, Stop};
use crate::catalog;
use crate::dsl::program::{Generator, Term, TermKind};
use crate::dsl::syntax::Infix;
use crate::plan::{Builder, Expr, Origin, Phase, Value};

impl<'a> Evaluator<'a> {
    pub fn term(&self, term: &'a Term, frame: &mut [Value]) -> Evaluated<'a> {
        let stop = |cause| Stop { term, cause };
        match &term.kind {
            TermKind::Constant(value) => Ok(value.clone()),
            TermKind::Variable(slot) => Ok(frame[*slot].clone()),
            TermKind::Setting(setting) => Ok(self.cx.settings.value(setting).clone()),
            TermKind::Format(parts) => {
                let mut text = String::new();
                for part in parts {
                    match self.term(part, frame)? {
                        Value::Text(plain) => text.push_str(&plain),
                        other => text.push_str(&self.cx.show(&other)),
                    }
                }
                self.charge(term, text.len() / 16)?;
                Ok(text.into())
            }
            TermKind::Builtin(builtin, arguments) => {
                let arguments: SmallVec<[Value; 4]> = self.terms(arguments, frame)?;
                (builtin.run)(self.cx, &arguments).ok_or(stop("this function cannot take these values"))
            }
            TermKind::Call(function, arguments) => {
                self.charge(term, 1)?;
                let (body, mut frame) = self.enter(*function, arguments, frame)?;
                self.deeper(|| self.term(body, &mut frame))
            }
            TermKind::Operator(operator, arguments) => {
                self.charge(term, 1)?;
                let fields = self.terms(arguments, frame)?;
                self.deeper(|| self.construct(*operator, fields))
            }
            TermKind::Expression(class, arguments) => {
                let mut args: Vec<Expr> = Vec::new();
                self.terms::<4>(arguments, frame)?
                    .iter()
                    .for_each(|arg| arg.for_each_expr(&mut |arg| args.push(arg.clone())));
                catalog::functions::call(class, args).map(Value::Expr).ok_or(stop("the arguments' types do not fit"))
            }
            TermKind::List(items) => Ok(Value::list(self.terms::<8>(items, frame)?)),
            TermKind::Part(whole, position) => Ok(self.term(whole, frame)?.item(*position).unwrap_or_default()),
            TermKind::Comprehension(item, generators) => {
                let mut items = Frame::new();
                self.generate(item, generators, frame, &mut items)?;
                Ok(Value::list(items))
            }
            TermKind::Not(operand) => Ok((!self.holds(operand, frame)?).into()),
            TermKind::Binary(infix, left, right) => self.binary(term, *infix, left, right, frame),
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
                Err(stop("no pattern here matches the value"))
            }
        }
    }

    pub(super) fn holds(&self, term: &'a Term, frame: &mut [Value]) -> Evaluated<'a, bool> {
        Ok(self.term(term, frame)?.is_true())
    }

    fn passes(&self, guard: &'a Option<Term>, frame: &mut [Value]) -> Evaluated<'a, bool> {
        guard.as_ref().map_or(Ok(true), |guard| self.holds(guard, frame))
    }

    fn terms<const N: usize>(&self, terms: &'a [Term], frame: &mut [Value]) -> Evaluated<'a, SmallVec<[Value; N]>>
    where
        [Value; N]: smallvec::Array<Item = Value>,
    {
        let mut values = SmallVec::new();
        for term in terms {
            values.push(self.term(term, frame)?);
        }
        Ok(values)
    }

    fn charge(&self, term: &'a Term, steps: usize) -> Evaluated<'a, ()> {
        self.spend(&term.span, steps as u64).then_some(()).ok_or(Stop { term, cause: "the rules did not finish" })
    }

    /// A function's body, and a frame that holds its arguments.
    pub(super) fn enter(
        &self,
        function: usize,
        arguments: &'a [Term],
        frame: &mut [Value],
    ) -> Evaluated<'a, (&'a Term, Frame)> {
        let function = &self.cx.rules.functions[function];
        let mut inner: Frame = self.terms(arguments, frame)?;
        inner.resize(function.frame, Value::None);
        Ok((&function.body, inner))
    }

    fn construct(&self, operator: usize, mut frame: Frame) -> Evaluated<'a> {
        let definition = &self.cx.rules.operators[operator];
        let link = self.origin.link.clone().filter(|_| definition.operator.phase == Phase::Physical);
        let origin = Origin { link, rule: self.origin.rule.clone(), handle: None };
        if definition.accepts.is_empty() {
            return Ok(self.cx.assemble(&definition.operator, frame.into_boxed_slice(), origin).into());
        }
        let plan = self.cx.assemble(&definition.operator, frame[..].into(), origin);
        frame.push(plan.clone().into());
        frame.resize(definition.frame, Value::None);
        for term in &definition.accepts {
            if !self.holds(term, &mut frame)? {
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
        self.charge(item, items.count())?;
        for value in items.items() {
            if self.matches_once(&generator.pattern, &value, frame) && self.passes(&generator.filter, frame)? {
                self.generate(item, rest, frame, out)?;
            }
        }
        Ok(())
    }

    fn binary(
        &self,
        term: &'a Term,
        infix: Infix,
        left: &'a Term,
        right: &'a Term,
        frame: &mut [Value],
    ) -> Evaluated<'a> {
        let left = self.term(left, frame)?;
        match infix {
            Infix::And if !left.is_true() => return Ok(left),
            Infix::Or if left.is_true() => return Ok(left),
            Infix::OrElse if !left.is_none() => return Ok(left),
            _ => {}
        }
        let right = self.term(right, frame)?;
        let (a, b) = (left.as_number().unwrap_or_default(), right.as_number().unwrap_or_default());
        Ok(match infix {
            Infix::And | Infix::Or | Infix::OrElse => right,
            Infix::Equal => (left == right).into(),
            Infix::Unequal => (left != right).into(),
            Infix::In => right.items().any(|item| item == left).into(),
            Infix::Less => (a < b).into(),
            Infix::AtMost => (a <= b).into(),
            Infix::Greater => (a > b).into(),
            Infix::AtLeast => (a >= b).into(),
            Infix::Add => (a + b).into(),
            Infix::Subtract => (a - b).into(),
            Infix::Multiply => (a * b).into(),
            Infix::Divide => (a / b).into(),
            Infix::Remainder => (a % b).into(),
            Infix::Append => {
                let joined = append(left, right);
                self.charge(term, joined.as_str().map_or(joined.count(), str::len) / 8)?;
                joined
            }
        })
    }
}

fn append(left: Value, right: Value) -> Value {
    match (&left, &right) {
        (Value::Text(left), Value::Text(right)) => format!("{left}{right}").into(),
        _ if right.count() == 0 => left,
        (Value::Exprs(left), Value::Exprs(right)) => Value::Exprs(left.iter().chain(right.iter()).cloned().collect()),
        _ => Value::list(left.items().chain(right.items())),
    }
}
