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

    fn number(&self, term: &'a Term, frame: &mut [Value]) -> Evaluated<'a, f64> {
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
            TermKind::Binary(Equal, left, right) => self.term(left, frame)? == self.term(right, frame)?,
            TermKind::Binary(Unequal, left, right) => self.term(left, frame)? != self.term(right, frame)?,
            TermKind::Binary(In, left, right) => {
                let wanted = self.term(left, frame)?;
                self.term(right, frame)?.items().any(|item| item == wanted)
            }
            _ => self.term(term, frame)?.is_true(),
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
