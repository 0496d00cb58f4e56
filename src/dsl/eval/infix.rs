//! Evaluates operators. Cost formulas and guards are mostly arithmetic and logic, which stay unboxed here.

use super::{Evaluated, Evaluator};
use crate::dsl::program::{Term, TermKind};
use crate::dsl::syntax::Infix::{self, *};
use crate::plan::Value;

impl<'a> Evaluator<'a> {
    pub(super) fn binary(
        &self,
        term: &'a Term,
        infix: Infix,
        [left, right]: [&'a Term; 2],
        frame: &mut [Value],
    ) -> Evaluated<'a> {
        match infix {
            Add | Subtract | Multiply | Divide | Remainder => self.number(term, frame).map(Value::Number),
            And | Or | Equal | Unequal | In | Less | AtMost | Greater | AtLeast => {
                self.holds(term, frame).map(Value::Bool)
            }
            OrElse => match self.term(left, frame)? {
                Value::None => self.term(right, frame),
                present => Ok(present),
            },
            Append => {
                let joined = append(self.term(left, frame)?, self.term(right, frame)?);
                self.charge_for_length(term, joined.as_str().map_or(joined.count(), str::len))?;
                Ok(joined)
            }
        }
    }

    pub(super) fn number(&self, term: &'a Term, frame: &mut [Value]) -> Evaluated<'a, f64> {
        let mut number = |term| self.number(term, frame);
        Ok(match &term.kind {
            TermKind::Binary(Add, left, right) => number(left)? + number(right)?,
            TermKind::Binary(Subtract, left, right) => number(left)? - number(right)?,
            TermKind::Binary(Multiply, left, right) => number(left)? * number(right)?,
            TermKind::Binary(Divide, left, right) => number(left)? / number(right)?,
            TermKind::Binary(Remainder, left, right) => number(left)? % number(right)?,
            TermKind::Constant(value) => value.as_number().unwrap_or_default(),
            TermKind::Variable(slot) => frame[*slot].as_number().unwrap_or_default(),
            _ => self.term(term, frame)?.as_number().unwrap_or_default(),
        })
    }

    pub(super) fn holds(&self, term: &'a Term, frame: &mut [Value]) -> Evaluated<'a, bool> {
        Ok(match &term.kind {
            TermKind::Not(operand) => !self.holds(operand, frame)?,
            TermKind::Binary(And, left, right) => self.holds(left, frame)? && self.holds(right, frame)?,
            TermKind::Binary(Or, left, right) => self.holds(left, frame)? || self.holds(right, frame)?,
            TermKind::Binary(Less, left, right) => self.number(left, frame)? < self.number(right, frame)?,
            TermKind::Binary(AtMost, left, right) => self.number(left, frame)? <= self.number(right, frame)?,
            TermKind::Binary(Greater, left, right) => self.number(left, frame)? > self.number(right, frame)?,
            TermKind::Binary(AtLeast, left, right) => self.number(left, frame)? >= self.number(right, frame)?,
            TermKind::Binary(Equal, left, right) => self.compare(left, right, frame, |one, other| one == other)?,
            TermKind::Binary(Unequal, left, right) => self.compare(left, right, frame, |one, other| one != other)?,
            TermKind::Binary(In, left, right) => self.compare(left, right, frame, |item, list| list.contains(item))?,
            TermKind::Setting(setting) => self.cx.settings.value(setting).is_true(),
            _ => self.term(term, frame)?.is_true(),
        })
    }

    /// Most tests are of a variable against a constant, and neither need be copied.
    fn compare(
        &self,
        left: &'a Term,
        right: &'a Term,
        frame: &mut [Value],
        test: impl Fn(&Value, &Value) -> bool,
    ) -> Evaluated<'a, bool> {
        Ok(match (&left.kind, &right.kind) {
            (TermKind::Variable(slot), TermKind::Constant(constant)) => test(&frame[*slot], constant),
            (_, TermKind::Constant(constant)) => test(&self.term(left, frame)?, constant),
            _ => test(&self.term(left, frame)?, &self.term(right, frame)?),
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
