//! Checks patterns, and binds their variables.

use itertools::Itertools;

use super::names::unknown;
use super::{Checker, MAX_VARIABLES, types};
use crate::dsl::program::{Fields, Pattern};
use crate::dsl::syntax::{self, PatternKind, Word};
use crate::plan::{Field, Type};
use crate::source::{Problem, Span};

type Labelled = (Option<Word>, syntax::Pattern);

impl Checker<'_> {
    pub(super) fn pattern(&mut self, pattern: &syntax::Pattern, subject: &Type) -> Pattern {
        let start = self.variables.len();
        let checked = self.part(pattern, subject);
        if let Some(variable) = self.variables[start..].iter().duplicates_by(|variable| &variable.name).next() {
            self.report(Problem::at(&pattern.span, format!("this pattern binds `{}` twice", variable.name)));
        }
        checked
    }

    fn part(&mut self, pattern: &syntax::Pattern, subject: &Type) -> Pattern {
        let span = &pattern.span;
        match &pattern.kind {
            _ if self.has_given_up() => Pattern::Any,
            _ if self.variables.len() > MAX_VARIABLES => {
                self.report(Problem::at(span, format!("there can be at most {MAX_VARIABLES} variables in scope")));
                Pattern::Any
            }
            PatternKind::Constant(value) => {
                self.can_match(span, &types::of_constant(value), subject);
                Pattern::Constant(value.clone())
            }
            PatternKind::Name(name) => self.name_pattern(name, subject),
            PatternKind::Bind(name, inner) => {
                let inner = self.part(inner, subject);
                let present = matches!(inner, Pattern::Operator(..) | Pattern::Expression(..) | Pattern::Named(..));
                let ty = if present { subject.required() } else { subject };
                Pattern::Bind(self.bind(name.text(), ty.clone()), Box::new(inner))
            }
            PatternKind::Apply(name, fields) => self.apply(name, fields, subject),
            PatternKind::List(items) => {
                self.can_match(span, &Type::Unknown.list(), subject);
                let item = if let Type::List(item) = subject.required() { item } else { &Type::Unknown };
                self.list_pattern(items.iter(), item)
            }
            PatternKind::Tuple(parts) => {
                let unknown = vec![Type::Unknown; parts.len()];
                self.can_match(span, &Type::Tuple(unknown.clone()), subject);
                let types = if let Type::Tuple(types) = subject.required() { types } else { &unknown };
                Pattern::Parts(parts.iter().zip(types).map(|(part, ty)| self.part(part, ty)).enumerate().collect())
            }
            PatternKind::Either(choices) => self.either(choices, subject),
            PatternKind::Rest(_) => {
                self.report(Problem::at(span, "`..` can only end a list, or an expression's arguments"));
                Pattern::Any
            }
        }
    }

    fn can_match(&mut self, span: &Span, matched: &Type, subject: &Type) {
        if !types::fits(matched, subject) {
            self.report(Problem::at(span, format!("this pattern matches {matched}, but the value is {subject}")));
        }
    }

    fn name_pattern(&mut self, name: &Word, subject: &Type) -> Pattern {
        if name.text() == "_" {
            Pattern::Any
        } else if !name.text().starts_with(char::is_uppercase) {
            Pattern::Variable(self.bind(name.text(), subject.clone()))
        } else if let Some((member, ty)) = self.declared.member(name) {
            self.can_match(name, &ty, subject);
            Pattern::Constant(member)
        } else if let Type::Named(ty) = subject.required()
            && let Some(members) = self.declared.enums.get(ty.as_str())
        {
            let members = members.iter().map(Word::text);
            let problem = Problem::at(name, format!("`{}` is not a {ty}", name.text()));
            self.report(
                problem.help(format!("its members are: {}", members.clone().join(", "))).suggest(name.text(), members),
            );
            Pattern::Any
        } else {
            self.apply(name, &[], subject)
        }
    }

    fn apply(&mut self, name: &Word, fields: &[Labelled], subject: &Type) -> Pattern {
        let (declared, text) = (self.declared, name.text());
        let is_expression = declared.is_expression(text);
        if let ("some", [(None, inner)]) = (text, fields) {
            Pattern::Some(Box::new(self.part(inner, subject.required())))
        } else if let Some(operator) =
            declared.operators.get(text).filter(|_| !is_expression || *subject.required() != Type::Expr)
        {
            let matched = if *subject.required() == Type::Query { Type::Query } else { Type::Plan };
            self.can_match(name, &matched, subject);
            Pattern::Operator(operator.signature.index, self.fields(name, fields, &operator.signature.fields))
        } else if let Some((index, _, named)) = declared.patterns.get_full(text) {
            self.can_match(name, &declared.subject_of(&named.cases[0].1.pattern), subject);
            Pattern::Named(index, self.fields(name, fields, &named.fields))
        } else if let Some(record) = declared.records.get(text) {
            self.can_match(name, &Type::Named(text.into()), subject);
            Pattern::Parts(self.fields(name, fields, record))
        } else if is_expression {
            self.can_match(name, &Type::Expr, subject);
            if let Some(label) = fields.iter().find_map(|(label, _)| label.as_ref()) {
                self.report(Problem::at(label, "an expression's arguments are matched by position"));
            }
            let arguments = self.list_pattern(fields.iter().map(|(_, argument)| argument), &Type::Expr);
            Pattern::Expression(text.into(), Box::new(if fields.is_empty() { Pattern::Any } else { arguments }))
        } else {
            let others = declared.patterns.keys().chain(declared.records.keys()).copied();
            self.report(match subject.required() {
                Type::Expr => unknown("expression", name, declared.expression_classes().chain(others)),
                _ => unknown("operator", name, declared.operators.keys().copied().chain(others)),
            });
            fields.iter().for_each(|(_, field)| self.part_in_vain(field));
            Pattern::Any
        }
    }

    /// Binds the variables of a pattern that is already in error, so that their uses are not reported too.
    fn part_in_vain(&mut self, pattern: &syntax::Pattern) {
        if !matches!(pattern.kind, PatternKind::Rest(None)) {
            self.part(pattern, &Type::Unknown);
        }
    }

    fn list_pattern<'p>(&mut self, items: impl Iterator<Item = &'p syntax::Pattern>, item: &Type) -> Pattern {
        let mut items: Vec<&syntax::Pattern> = items.collect();
        let rest = items.pop_if(|last| matches!(last.kind, PatternKind::Rest(_)));
        let leading = items.into_iter().map(|pattern| self.part(pattern, item)).enumerate().collect();
        let rest = rest.map(|rest| match &rest.kind {
            PatternKind::Rest(Some(name)) => Box::new(self.name_pattern(name, &item.clone().list())),
            _ => Box::new(Pattern::Any),
        });
        Pattern::List(leading, rest)
    }

    /// A bare variable binds the field of its name. Any other pattern takes a label, or else goes by position.
    fn fields(&mut self, owner: &Word, patterns: &[Labelled], fields: &[Field]) -> Fields {
        let mut checked = Fields::new();
        for (index, (label, pattern)) in patterns.iter().enumerate() {
            let pun = match &pattern.kind {
                PatternKind::Rest(None) => continue,
                PatternKind::Name(name) if name.text().starts_with(char::is_lowercase) => Some(name),
                _ => None,
            };
            let name = label.as_ref().or(pun);
            let position = name.map_or(Some(index), |name| fields.iter().position(|field| field.name == name.text()));
            match position.and_then(|position| Some((position, fields.get(position)?))) {
                Some((position, field)) => checked.push((position, self.part(pattern, &field.ty))),
                None => {
                    self.report(no_such_field(owner, name.unwrap_or(&pattern.span), fields));
                    self.part_in_vain(pattern);
                }
            }
        }
        checked
    }

    /// Every choice binds the same variables, in the same slots.
    fn either(&mut self, choices: &[syntax::Pattern], subject: &Type) -> Pattern {
        let start = self.variables.len();
        let mut checked = vec![self.part(&choices[0], subject)];
        let first = self.variables.split_off(start);
        for choice in &choices[1..] {
            let mut pattern = self.part(choice, subject);
            let own = self.variables.split_off(start);
            let twin =
                |name: &str, ty: &Type| first.iter().find(|first| first.name == name && types::fits(ty, &first.ty));
            let moves: Vec<_> = own.iter().filter_map(|own| Some((own.slot, twin(&own.name, &own.ty)?.slot))).collect();
            if moves.len() != first.len() || moves.len() != own.len() {
                self.report(Problem::at(&choice.span, "each choice must bind the same variables, with the same types"));
            }
            move_slots(&mut pattern, &moves);
            checked.push(pattern);
        }
        self.variables.extend(first);
        Pattern::Either(checked)
    }
}

pub(super) fn no_such_field(owner: &Word, name: &Span, fields: &[Field]) -> Problem {
    let names = fields.iter().map(|field| field.name.as_str());
    Problem::at(name, format!("{} has no field `{}`", owner.text(), name.text()))
        .help(format!("its fields are: {}", names.clone().join(", ")))
        .suggest(name.text(), names)
}

fn move_slots(pattern: &mut Pattern, moves: &[(usize, usize)]) {
    if let Pattern::Variable(slot) | Pattern::Bind(slot, _) = pattern {
        *slot = moves.iter().find(|(from, _)| from == slot).map_or(*slot, |(_, to)| *to);
    }
    let inner: Vec<&mut Pattern> = match pattern {
        Pattern::Any | Pattern::Variable(_) | Pattern::Constant(_) => Vec::new(),
        Pattern::Bind(_, inner) | Pattern::Some(inner) | Pattern::Expression(_, inner) => vec![inner],
        Pattern::Operator(_, fields) | Pattern::Named(_, fields) | Pattern::Parts(fields) => {
            fields.iter_mut().map(|(_, field)| field).collect()
        }
        Pattern::List(items, rest) => items.iter_mut().map(|(_, item)| item).chain(rest.as_deref_mut()).collect(),
        Pattern::Either(choices) => choices.iter_mut().collect(),
    };
    inner.into_iter().for_each(|inner| move_slots(inner, moves));
}
