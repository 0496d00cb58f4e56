//! Checks terms, and works out their types.

use itertools::Itertools;

use super::names::unknown;
use super::{Checker, types};
use crate::dsl::program::{Arm, Generator, Pattern, Term, TermKind};
use crate::dsl::syntax::{self, Infix, TermKind as Written, Word};
use crate::plan::{Type, Value};
use crate::source::{Problem, Span};

pub(super) type Typed = (TermKind, Type);

/// Stands in for a term that has been reported.
pub(super) const MISTAKE: Typed = (TermKind::Constant(Value::None), Type::Unknown);

impl Checker<'_> {
    pub(super) fn term(&mut self, term: &syntax::Term) -> (Term, Type) {
        let (kind, ty) = self.scoped(|checker| checker.kind(term));
        (Term { kind, span: term.span.clone() }, ty)
    }

    pub(super) fn term_of(&mut self, term: &syntax::Term, expected: &Type) -> Term {
        let (checked, ty) = self.term(term);
        self.expect(&term.span, &ty, expected);
        checked
    }

    /// A test whose `matches` leave their variables in scope, for the code that runs when it holds.
    pub(super) fn condition(&mut self, term: &syntax::Term) -> Term {
        let (kind, ty) = self.kind(term);
        self.expect(&term.span, &ty, &Type::Bool);
        Term { kind, span: term.span.clone() }
    }

    /// Something to loop over, and the type of its items.
    pub(super) fn items(&mut self, term: &syntax::Term) -> (Term, Type) {
        let (checked, ty) = self.term(term);
        self.expect(&term.span, &ty, &Type::Unknown.list());
        (checked, if let Type::List(item) = ty { *item } else { Type::Unknown })
    }

    fn kind(&mut self, term: &syntax::Term) -> Typed {
        match &term.kind {
            _ if self.has_given_up() => MISTAKE,
            Written::Constant(value) => (TermKind::Constant(value.clone()), types::of_constant(value)),
            Written::Format(parts) => {
                (TermKind::Format(parts.iter().map(|part| self.term(part).0).collect()), Type::Text)
            }
            Written::Name(name) => self.name(name),
            Written::Call(name, arguments) => self.call(name, arguments),
            Written::Dot(subject, name) => self.dot(subject, name),
            Written::List(items) => {
                let mut ty = Type::Unknown;
                let items = items.iter().map(|item| self.alike(item, &mut ty)).collect();
                (list(items), ty.list())
            }
            Written::Tuple(parts) => {
                let (parts, types) = parts.iter().map(|part| self.term(part)).unzip();
                (TermKind::List(parts), Type::Tuple(types))
            }
            Written::Comprehension(item, generators) => self.scoped(|checker| {
                let generators = generators.iter().map(|generator| checker.generator(generator)).collect();
                let (item, ty) = checker.term(item);
                (TermKind::Comprehension(Box::new(item), generators), ty.list())
            }),
            Written::Not(operand) => (TermKind::Not(Box::new(self.term_of(operand, &Type::Bool))), Type::Bool),
            Written::Binary(infix, left, right) => self.binary(*infix, left, right),
            Written::Matches(subject, pattern) => {
                let (subject, ty) = self.term(subject);
                (TermKind::Matches(Box::new(subject), self.pattern(pattern, &ty)), Type::Bool)
            }
            Written::If(parts) => {
                let ([condition, then, otherwise], mut ty) = (&**parts, Type::Unknown);
                let (condition, then) =
                    self.scoped(|checker| (checker.condition(condition), checker.alike(then, &mut ty)));
                (TermKind::If(Box::new([condition, then, self.alike(otherwise, &mut ty)])), ty)
            }
            Written::Match(subject, arms) => self.selection(subject, arms),
        }
    }

    /// One of several terms that must share a type, which `so_far` widens to.
    fn alike(&mut self, term: &syntax::Term, so_far: &mut Type) -> Term {
        let (checked, ty) = self.term(term);
        match types::common(so_far, &ty) {
            Some(common) => *so_far = common,
            None => self.expect(&term.span, &ty, so_far),
        }
        checked
    }

    fn name(&mut self, name: &Word) -> Typed {
        if let Some(variable) = self.variable(name) {
            return (TermKind::Variable(variable.slot), variable.ty.clone());
        }
        if let Some((member, ty)) = self.declared.member(name) {
            return (TermKind::Constant(member), ty);
        }
        let (declared, text) = (self.declared, name.text());
        let variables = self.variables.iter().map(|variable| variable.name.as_str());
        let problem = unknown("name", name, variables.clone().chain(declared.members.keys().copied()));
        let callable = declared.function(name).is_some() || declared.operators.contains_key(text);
        let known = variables.unique().join(", ");
        self.report(match problem.help {
            Some(_) => problem,
            None if callable || self.vocabulary.functions.contains_key(text) => {
                problem.help(format!("to call it, write `{text}(...)`"))
            }
            None if known.is_empty() => problem,
            None => problem.help(format!("the variables here are: {known}")),
        });
        MISTAKE
    }

    fn dot(&mut self, subject: &syntax::Term, name: &Word) -> Typed {
        if let Written::Name(word) = &subject.kind
            && let (kind @ ("price" | "tuning"), None) = (word.text(), self.variable(word))
        {
            return self.constant(kind, name);
        }
        let (subject, ty) = self.term(subject);
        let record = if let Type::Named(record) = &ty { self.declared.records.get(record.as_str()) } else { None };
        match record.and_then(|fields| fields.iter().find_position(|field| field.name == name.text())) {
            Some((position, field)) => (TermKind::Part(Box::new(subject), position), field.ty.clone()),
            None if ty == Type::Unknown => MISTAKE,
            None => self.apply_to(name, vec![(None, subject, ty)], record.map_or(&[], Vec::as_slice)),
        }
    }

    /// A number from `cost.ron`, where a price goes by its bare name and any other by `tuning.NAME`.
    fn constant(&mut self, kind: &str, name: &Word) -> Typed {
        let prefix = if kind == "price" { "" } else { "tuning." };
        let value = self.declared.prices.get(&format!("{prefix}{}", name.text())).copied();
        if value.is_none() {
            let known = self.declared.prices.keys().filter_map(|key| key.strip_prefix(prefix));
            self.report(unknown(kind, name, known.filter(|key| !key.contains('.'))));
        }
        (TermKind::Constant(value.into()), Type::Number)
    }

    fn generator(&mut self, generator: &syntax::Generator) -> Generator {
        let (items, item) = self.items(&generator.items);
        let pattern = self.pattern(&generator.pattern, &item);
        Generator { pattern, items, filter: generator.filter.as_ref().map(|filter| self.condition(filter)) }
    }

    fn binary(&mut self, infix: Infix, left: &syntax::Term, right: &syntax::Term) -> Typed {
        let mut both = |operands: Type, ty: Type| (self.term_of(left, &operands), self.term_of(right, &operands), ty);
        let (left, right, ty) = match infix {
            Infix::Or => both(Type::Bool, Type::Bool),
            Infix::Less | Infix::AtMost | Infix::Greater | Infix::AtLeast => both(Type::Number, Type::Bool),
            Infix::Add | Infix::Subtract | Infix::Multiply | Infix::Divide | Infix::Remainder => {
                both(Type::Number, Type::Number)
            }
            Infix::And => (self.condition(left), self.condition(right), Type::Bool),
            Infix::Equal | Infix::Unequal => {
                let (left, mut ty) = self.term(left);
                (left, self.alike(right, &mut ty), Type::Bool)
            }
            Infix::In => {
                let (right, mut item) = self.items(right);
                (self.alike(left, &mut item), right, Type::Bool)
            }
            Infix::OrElse => {
                let (left, ty) = self.term(left);
                let mut ty = ty.required().clone();
                (left, self.alike(right, &mut ty), ty)
            }
            Infix::Append => {
                let (left, mut ty) = self.term(left);
                let right = self.alike(right, &mut ty);
                if ty != Type::Text {
                    self.expect(&left.span, &ty, &Type::Unknown.list());
                }
                (left, right, ty)
            }
        };
        (TermKind::Binary(infix, Box::new(left), Box::new(right)), ty)
    }

    fn selection(&mut self, subject: &syntax::Term, arms: &[syntax::Arm]) -> Typed {
        let (subject, subject_type) = self.term(subject);
        let mut ty = Type::Unknown;
        let mut check = |checker: &mut Self, arm: &syntax::Arm| Arm {
            pattern: checker.pattern(&arm.pattern, &subject_type),
            guard: arm.guard.as_ref().map(|guard| checker.condition(guard)),
            result: checker.alike(&arm.result, &mut ty),
        };
        let arms = arms.iter().map(|arm| self.scoped(|checker| check(checker, arm))).collect_vec();
        self.require_every_member(&subject.span, &subject_type, &arms);
        (TermKind::Match(Box::new(subject), arms), ty)
    }

    fn require_every_member(&mut self, span: &Span, ty: &Type, arms: &[Arm]) {
        fn covers(pattern: &Pattern, member: &str) -> bool {
            match pattern {
                Pattern::Constant(value) => value.as_str() == Some(member),
                Pattern::Either(choices) => choices.iter().any(|choice| covers(choice, member)),
                _ => true,
            }
        }
        let Type::Named(name) = ty else { return };
        let members = self.declared.enums.get(name.as_str()).copied().unwrap_or_default().iter().map(Word::text);
        let covered = |member: &&str| arms.iter().any(|arm| arm.guard.is_none() && covers(&arm.pattern, member));
        let missing = members.filter(|member| !covered(member)).join(", ");
        if !missing.is_empty() {
            self.report(Problem::at(span, format!("this match does not cover {missing}")));
        }
    }
}

/// A list of constants is made once.
fn list(items: Vec<Term>) -> TermKind {
    let constants: Option<Vec<Value>> = items.iter().map(|item| item.as_constant().cloned()).collect();
    constants.map_or(TermKind::List(items), |values| TermKind::Constant(values.into()))
}
