//! Evaluates comprehensions, into a list or into one value.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Evaluated, Evaluator, MAX_LENGTH};
use crate::dsl::program::{Fold, Generator, Term};
use crate::plan::Value;

type Flow<'a> = Evaluated<'a, ControlFlow<()>>;

impl<'a> Evaluator<'a> {
    pub(super) fn comprehension(
        &self,
        item: &'a Term,
        generators: &'a [Generator],
        frame: &mut [Value],
    ) -> Evaluated<'a> {
        self.listing(|values| {
            let mut add = |frame: &mut [Value]| {
                if values.len() > MAX_LENGTH {
                    self.charge(item, usize::MAX)?;
                }
                values.push(self.term(item, frame)?);
                Ok(Continue(()))
            };
            self.each(generators, frame, &mut add).map(drop)
        })
    }

    #[inline(never)]
    pub(super) fn fold(
        &self,
        fold: Fold,
        item: &'a Term,
        generators: &'a [Generator],
        frame: &mut [Value],
    ) -> Evaluated<'a> {
        let (mut total, mut first) = (0.0, Value::None);
        let mut take = |frame: &mut [Value]| {
            match fold {
                Fold::Any if self.holds(item, frame)? => return Ok(Break(())),
                Fold::All if !self.holds(item, frame)? => return Ok(Break(())),
                Fold::Any | Fold::All => {}
                Fold::Count => total += 1.0,
                Fold::Sum => total += self.number(item, frame)?,
                Fold::First => {
                    first = self.term(item, frame)?;
                    return Ok(Break(()));
                }
            }
            Ok(Continue(()))
        };
        let stopped = self.each(generators, frame, &mut take)?.is_break();
        Ok(match fold {
            Fold::Any => stopped.into(),
            Fold::All => (!stopped).into(),
            Fold::Count | Fold::Sum => total.into(),
            Fold::First => first,
        })
    }

    /// Calls `visit` with the variables of each combination of the generators' items.
    fn each(
        &self,
        generators: &'a [Generator],
        frame: &mut [Value],
        visit: &mut impl FnMut(&mut [Value]) -> Flow<'a>,
    ) -> Flow<'a> {
        let Some((generator, rest)) = generators.split_first() else { return visit(frame) };
        let items = self.term(&generator.items, frame)?;
        self.charge(&generator.items, items.count())?;
        for value in items.items() {
            if self.matches_once(&generator.pattern, &value, frame)
                && self.passes(&generator.filter, frame)?
                && self.each(rest, frame, visit)?.is_break()
            {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }
}
