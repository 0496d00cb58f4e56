//! The first pass: every declared name and its signature, so that order and file boundaries do not matter.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::names::{BUILT_IN_TYPES, EXPRESSION_KINDS, FileId, Reach, in_force, is_known_expression, lenders, unknown};
use super::{MAX_PROBLEMS, MAX_VARIABLES, Unit, types};
use crate::dsl::Vocabulary;
use crate::dsl::syntax::{Body, Clause, Item, Parameter, Pattern, PatternKind, Term, TermKind, TypeName, Word};
use crate::plan::{self, Field, Type, Value};
use crate::source::Problem;

type Table<'a, T> = IndexMap<&'a str, T, FixedState>;

pub struct Operator<'a> {
    pub name: &'a Word,
    pub signature: Arc<plan::Operator>,
    pub clauses: &'a [Clause],
}

pub struct Function<'a> {
    pub name: &'a Word,
    pub parameters: Vec<Field>,
    pub returns: Type,
    pub body: &'a Term,
}

pub struct NamedPattern<'a> {
    pub fields: Vec<Field>,
    pub cases: Vec<(&'a Word, &'a Body)>,
}

#[derive(Default)]
pub struct Declarations<'a> {
    pub enums: Table<'a, &'a [Word]>,
    /// Each member's enum.
    pub members: Table<'a, &'a str>,
    pub records: Table<'a, Vec<Field>>,
    pub expressions: HashSet<&'a str>,
    pub traits: Table<'a, &'a [Clause]>,
    pub operators: Table<'a, Operator<'a>>,
    pub functions: IndexMap<(&'a str, Reach), Function<'a>, FixedState>,
    pub patterns: Table<'a, NamedPattern<'a>>,
    pub prices: BTreeMap<String, f64>,
    /// For each of the users' files, the built-in files whose private helpers it may call.
    lenders: HashMap<FileId, Vec<FileId>>,
}

impl<'a> Declarations<'a> {
    pub fn collect(
        units: &'a [Arc<Unit>],
        prices: &BTreeMap<String, f64>,
        vocabulary: &Vocabulary,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let users = units.iter().filter(|unit| !unit.built_in);
        let lenders = users.map(|unit| (FileId::of(&unit.source), lenders(unit, units))).collect();
        let mut declared = Self { prices: prices.clone(), lenders, ..Self::default() };
        let items = in_force(units, vocabulary, problems);
        items.iter().for_each(|(item, _)| declared.name_type(item));
        for (item, reach) in items {
            if problems.len() < MAX_PROBLEMS {
                declared.add(item, reach, problems);
            }
        }
        declared
    }

    fn name_type(&mut self, item: &'a Item) {
        match item {
            Item::Record { name, .. } => drop(self.records.insert(name.text(), Vec::new())),
            Item::Enum { name, members } => {
                self.enums.insert(name.text(), members);
                self.members.extend(members.iter().map(|member| (member.text(), name.text())));
            }
            _ => {}
        }
    }

    fn add(&mut self, item: &'a Item, reach: Reach, problems: &mut Vec<Problem>) {
        match item {
            Item::Expressions(classes) => self.expressions.extend(classes.iter().map(Word::text)),
            Item::Trait { name, clauses } => drop(self.traits.insert(name.text(), clauses)),
            Item::Record { name, fields } => drop(self.records.insert(name.text(), self.fields(fields, problems))),
            Item::Operator { name, phase, fields, clauses } => {
                let (index, fields) = (self.operators.len(), self.fields(fields, problems));
                let (phase, known) = (*phase, Default::default());
                let signature = Arc::new(plan::Operator { index, name: name.text().into(), phase, fields, known });
                self.operators.insert(name.text(), Operator { name, signature, clauses });
            }
            Item::Function { name, parameters, returns, body, .. } => {
                let (parameters, returns) = (self.fields(parameters, problems), self.resolve(returns, problems));
                self.functions.insert((name.text(), reach), Function { name, parameters, returns, body });
            }
            Item::Pattern { name, parameters, body } => {
                let fields = self.fields(parameters, problems);
                let pattern = self.patterns.entry(name.text()).or_insert(NamedPattern { fields, cases: Vec::new() });
                pattern.cases.push((name, body));
            }
            _ => {}
        }
    }

    fn fields(&self, parameters: &[Parameter], problems: &mut Vec<Problem>) -> Vec<Field> {
        let mut fields: Vec<Field> = Vec::new();
        if let Some(extra) = parameters.get(MAX_VARIABLES) {
            problems.push(Problem::at(&extra.name, format!("there can be at most {MAX_VARIABLES} fields")));
        }
        for Parameter { name, ty, default } in parameters.iter().take(MAX_VARIABLES) {
            if fields.iter().any(|field| field.name == name.text()) {
                problems.push(Problem::at(name, format!("`{}` is declared twice", name.text())));
            }
            let ty = self.resolve(ty, problems);
            let default = match default {
                Some(term) => self.constant(term, &ty).map_err(|problem| problems.push(problem)).ok(),
                None => matches!(ty, Type::Optional(_)).then_some(Value::None),
            };
            fields.push(Field { name: name.text().into(), ty, default });
        }
        fields
    }

    fn constant(&self, term: &Term, expected: &Type) -> Result<Value, Problem> {
        let constant = match &term.kind {
            TermKind::Constant(value) => Some((value.clone(), types::of_constant(value))),
            TermKind::List(items) if items.is_empty() => Some((Value::list([]), Type::Unknown.list())),
            TermKind::Name(name) => self.member(name),
            _ => None,
        };
        let wrong = || Problem::at(&term.span, format!("expected a constant of type {expected}"));
        constant.filter(|(_, ty)| types::fits(ty, expected)).map(|(value, _)| value).ok_or_else(wrong)
    }

    fn resolve(&self, name: &TypeName, problems: &mut Vec<Problem>) -> Type {
        match name {
            TypeName::List(item) => self.resolve(item, problems).list(),
            TypeName::Optional(inner) => self.resolve(inner, problems).optional(),
            TypeName::Tuple(parts) => Type::Tuple(parts.iter().map(|part| self.resolve(part, problems)).collect()),
            TypeName::Named(word) if self.enums.contains_key(word.text()) || self.records.contains_key(word.text()) => {
                Type::Named(word.text().into())
            }
            TypeName::Named(word) => word.text().parse().unwrap_or_else(|_| {
                let known = self.enums.keys().chain(self.records.keys()).copied().chain(BUILT_IN_TYPES);
                problems.push(unknown("type", word, known));
                Type::Unknown
            }),
        }
    }

    /// The `def` that a name means where it is written, and its index.
    pub fn function(&self, name: &'a Word) -> Option<(usize, &Function<'a>)> {
        let file = FileId::of(&name.source);
        let lenders = self.lenders.get(&file);
        let near = [Some(Reach::File(file)), lenders.map(|_| Reach::UsersFiles), Some(Reach::Everywhere)];
        let mut reaches = near.into_iter().flatten().chain(lenders.into_iter().flatten().copied().map(Reach::File));
        let found = reaches.find_map(|reach| self.functions.get_full(&(name.text(), reach)));
        found.map(|(index, _, function)| (index, function))
    }

    /// Says so if the only `def` of this name is another file's own.
    pub fn private(&self, name: &Word) -> Option<Problem> {
        let declared = self.functions.values().map(|function| function.name).find(|own| own.text() == name.text())?;
        let problem = Problem::at(name, format!("`{}` is private to {}", name.text(), declared.source.name));
        Some(match self.lenders.contains_key(&FileId::of(&declared.source)) {
            true => problem.help(format!("write `pub def {}` at {declared}", name.text())),
            false => problem.help("copy it into your file; `plansmith rules export DIR` writes the built-in files"),
        })
    }

    pub fn member(&self, name: &Word) -> Option<(Value, Type)> {
        let owner = self.members.get(name.text())?;
        Some((Value::symbol(name.text()), Type::Named((*owner).into())))
    }

    pub fn is_expression(&self, class: &str) -> bool {
        is_known_expression(class) || self.expressions.contains(class)
    }

    pub fn expression_classes(&self) -> impl Iterator<Item = &str> {
        let known = plan::functions::classes().chain(EXPRESSION_KINDS).map(|class| -> &str { class });
        self.expressions.iter().copied().chain(known)
    }

    /// What the first pattern of a rule is matched against: an expression if it names one, otherwise a plan.
    pub fn subject_of(&self, pattern: &Pattern) -> Type {
        let mut pattern = pattern;
        // A named pattern may start with itself, so the walk is bounded.
        for _ in 0..32 {
            pattern = match &pattern.kind {
                PatternKind::Bind(_, inner) => inner,
                PatternKind::Either(choices) => &choices[0],
                PatternKind::Apply(name, _) if self.operators.contains_key(name.text()) => break,
                PatternKind::Apply(name, _) => match self.patterns.get(name.text()) {
                    Some(named) => &named.cases[0].1.pattern,
                    None if self.is_expression(name.text()) => return Type::Expr,
                    None => break,
                },
                _ => break,
            };
        }
        Type::Plan
    }
}
