//! Reads terms and patterns.

use std::sync::LazyLock;

use itertools::Itertools;
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Pair, Parsed, Parts, Reader, Rule};
use crate::dsl::syntax::{Argument, Arm, Generator, Infix, Pattern, PatternKind, Term, TermKind, Word};
use crate::plan::Value;
use crate::profile::settings::parse_bytes;
use crate::source::{Problem, Span};

static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    PrattParser::new()
        .op(Op::infix(Rule::disjunction, Assoc::Left))
        .op(Op::infix(Rule::conjunction, Assoc::Left))
        .op(Op::prefix(Rule::negation))
        .op(Op::infix(Rule::comparison, Assoc::Left) | Op::postfix(Rule::test))
        .op(Op::infix(Rule::fallback, Assoc::Right))
        .op(Op::infix(Rule::sum, Assoc::Left))
        .op(Op::infix(Rule::product, Assoc::Left))
        .op(Op::prefix(Rule::minus))
        .op(Op::postfix(Rule::method))
});

impl Reader<'_> {
    pub(super) fn terms<'a>(&self, pairs: impl Iterator<Item = Pair<'a>>) -> Parsed<Vec<Term>> {
        pairs.map(|pair| self.term(pair)).collect()
    }

    pub(super) fn optional_term(&self, pair: Option<Pair>) -> Parsed<Option<Term>> {
        pair.map(|pair| self.term(pair)).transpose()
    }

    pub(super) fn term(&self, pair: Pair) -> Parsed<Term> {
        let span = self.span(&pair);
        let parts = pair.into_inner();
        let spanning = |first: &Span, last: &Span| self.source.span(first.range.start..last.range.end);
        // Each operator may add a level to the tree.
        self.nested(&span, parts.len().div_ceil(2), || {
            PRECEDENCE
                .map_primary(|primary| Ok(Term { span: self.span(&primary), kind: self.primary(primary)? }))
                .map_prefix(|sign, operand: Parsed<Term>| {
                    let (operand, at) = (Box::new(operand?), self.span(&sign));
                    let span = spanning(&at, &operand.span);
                    let zero = Box::new(Term { kind: TermKind::Constant(0.0.into()), span: at });
                    let minus = sign.as_rule() == Rule::minus;
                    let kind =
                        if minus { TermKind::Binary(Infix::Subtract, zero, operand) } else { TermKind::Not(operand) };
                    Ok(Term { kind, span })
                })
                .map_postfix(|operand, suffix| {
                    let operand = operand?;
                    Ok(Term { span: spanning(&operand.span, &self.span(&suffix)), kind: self.suffix(operand, suffix)? })
                })
                .map_infix(|left, sign, right| {
                    let (left, right) = (Box::new(left?), Box::new(right?));
                    let sign = sign.as_str().parse().expect("the grammar's infix operators are all known");
                    Ok(Term { span: spanning(&left.span, &right.span), kind: TermKind::Binary(sign, left, right) })
                })
                .parse(parts)
        })
    }

    fn suffix(&self, operand: Term, suffix: Pair) -> Parsed<TermKind> {
        let mut parts = Parts::of(suffix);
        if let Some(pattern) = parts.after(Rule::kw_matches) {
            return Ok(TermKind::Matches(Box::new(operand), self.pattern(pattern)?));
        }
        let name = self.span(&parts.take());
        Ok(match parts.0.next() {
            Some(rest) => TermKind::Call(name, [(None, operand)].into_iter().chain(self.arguments(rest)?).collect()),
            None => TermKind::Dot(Box::new(operand), name),
        })
    }

    fn primary(&self, pair: Pair) -> Parsed<TermKind> {
        let (rule, mut parts) = (pair.as_rule(), Parts::of(pair.clone()));
        Ok(match rule {
            Rule::call => match (self.span(&parts.take()), parts.0.next()) {
                (name, Some(arguments)) => TermKind::Call(name, self.arguments(arguments)?),
                (name, None) => TermKind::Name(name),
            },
            Rule::list => match (self.terms(parts.take_all(Rule::term))?, self.generators(parts)?) {
                (items, generators) if generators.is_empty() => TermKind::List(items),
                (mut items, generators) => TermKind::Comprehension(Box::new(items.remove(0)), generators),
            },
            Rule::parenthesized => match self.terms(parts.0)?.into_iter().exactly_one() {
                Ok(inner) => inner.kind,
                Err(items) => TermKind::Tuple(items.collect()),
            },
            Rule::conditional => {
                let mut next = || self.term(parts.after_keyword());
                TermKind::If(Box::new([next()?, next()?, next()?]))
            }
            Rule::selection => {
                let subject = Box::new(self.term(parts.after_keyword())?);
                TermKind::Match(subject, parts.0.map(|arm| self.arm(arm)).try_collect()?)
            }
            Rule::local => {
                let (pattern, value) = (self.pattern(parts.after_keyword())?, self.term(parts.take())?);
                TermKind::Match(Box::new(value), vec![Arm { pattern, guard: None, result: self.term(parts.take())? }])
            }
            Rule::text if pair.clone().into_inner().any(|part| part.as_rule() == Rule::hole) => {
                TermKind::Format(parts.0.map(|part| self.text_part(part)).try_collect()?)
            }
            _ => TermKind::Constant(self.constant(pair)?),
        })
    }

    fn text_part(&self, part: Pair) -> Parsed<Term> {
        match part.as_rule() {
            Rule::hole => self.term(Parts::of(part).take()),
            _ => Ok(Term { kind: TermKind::Constant(unescape(&part).into()), span: self.span(&part) }),
        }
    }

    pub(super) fn constant(&self, pair: Pair) -> Parsed<Value> {
        let text = pair.as_str();
        Ok(match pair.as_rule() {
            Rule::number => {
                let digits = text.replace('_', "");
                let wrong = || Problem::at(&self.span(&pair), "not a number").help("the units are KB, MB, GB and TB");
                digits.parse::<f64>().ok().or_else(|| parse_bytes(&digits)).ok_or_else(wrong)?.into()
            }
            Rule::truth => ["true", "always"].iter().any(|word| text.eq_ignore_ascii_case(word)).into(),
            Rule::text => pair.into_inner().map(|part| unescape(&part)).collect::<String>().into(),
            _ => Value::None,
        })
    }

    fn label(&self, parts: &mut Parts) -> Option<Word> {
        parts.take_if(Rule::label).map(|label| self.span(&Parts::of(label).take()))
    }

    fn arguments(&self, pair: Pair) -> Parsed<Vec<Argument>> {
        let (span, mut parts) = (self.span(&pair), Parts::of(pair));
        let mut arguments = Vec::new();
        while parts.0.peek().is_some_and(|part| part.as_rule() != Rule::generator) {
            let update = parts.take_if(Rule::update).map(|dots| self.span(&dots));
            arguments.push((update.or_else(|| self.label(&mut parts)), self.term(parts.take())?));
        }
        let generators = self.generators(parts)?;
        if let Some((label, item)) = arguments.pop_if(|_| !generators.is_empty()) {
            arguments.push((label, Term { kind: TermKind::Comprehension(Box::new(item), generators), span }));
        }
        Ok(arguments)
    }

    fn generators(&self, parts: Parts) -> Parsed<Vec<Generator>> {
        let generator = |pair| {
            let mut parts = Parts::of(pair);
            let (pattern, items) = (self.pattern(parts.after_keyword())?, self.term(parts.after_keyword())?);
            Ok(Generator { pattern, items, filter: self.optional_term(parts.after(Rule::kw_if))? })
        };
        parts.0.map(generator).collect()
    }

    fn arm(&self, pair: Pair) -> Parsed<Arm> {
        let mut parts = Parts::of(pair);
        let (pattern, guard) = (self.pattern(parts.take())?, self.optional_term(parts.after(Rule::kw_if))?);
        Ok(Arm { pattern, guard, result: self.term(parts.take())? })
    }

    pub(super) fn pattern(&self, pair: Pair) -> Parsed<Pattern> {
        let span = self.span(&pair);
        let kind = self.nested(&span, 1, || self.pattern_kind(pair))?;
        Ok(Pattern { kind, span })
    }

    fn pattern_kind(&self, pair: Pair) -> Parsed<PatternKind> {
        let mut parts = Parts::of(pair.clone());
        let inner = |parts: Parts| parts.0.map(|part| self.pattern(part)).collect::<Parsed<Vec<Pattern>>>();
        let one_or = |patterns: Vec<Pattern>, several: fn(Vec<Pattern>) -> PatternKind| {
            patterns.into_iter().exactly_one().map_or_else(|all| several(all.collect()), |one| one.kind)
        };
        Ok(match pair.as_rule() {
            Rule::pattern => one_or(inner(parts)?, PatternKind::Either),
            Rule::tuple_pattern => one_or(inner(parts)?, PatternKind::Tuple),
            Rule::list_pattern => PatternKind::List(inner(parts)?),
            Rule::rest => PatternKind::Rest(parts.0.next().map(|name| self.span(&name))),
            Rule::named => match (self.span(&parts.take()), parts.0.next()) {
                (name, None) => PatternKind::Name(name),
                (name, Some(fields)) if fields.as_rule() == Rule::field_patterns => {
                    let (mut parts, mut fields) = (Parts::of(fields), Vec::new());
                    while parts.0.peek().is_some() {
                        fields.push((self.label(&mut parts), self.pattern(parts.take())?));
                    }
                    PatternKind::Apply(name, fields)
                }
                (name, Some(bound)) => PatternKind::Bind(name, Box::new(self.pattern(bound)?)),
            },
            _ => PatternKind::Constant(self.constant(pair)?),
        })
    }
}

fn unescape<'a>(part: &Pair<'a>) -> &'a str {
    match (part.as_rule(), part.as_str()) {
        (Rule::escape, "\\n") => "\n",
        (Rule::escape, escape) => &escape[1..],
        (_, text) => text,
    }
}
