//! The built-in rule files depend on each other in one direction only.

use std::collections::BTreeMap;

use itertools::Itertools;
use plansmith::dsl::RuleFiles;
use plansmith::dsl::parse::parse;
use plansmith::dsl::syntax::{
    Body, Clause, Item, Parameter, Pattern, PatternKind, Rule, Step, Term, TermKind, TypeName, Word,
};
use plansmith::plan::Value;
use plansmith::source::Source;

/// A trait, a type and a function may have the same name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space {
    /// Functions, operators, patterns and records.
    Call,
    Member,
    Type,
    Trait,
    Group,
}

/// The names that one file declares, and those that it uses.
#[derive(Default)]
struct Names {
    declared: Vec<(Space, String)>,
    used: Vec<(Space, String)>,
}

impl Names {
    fn of(source: &Source) -> Self {
        let mut names = Self::default();
        for declaration in parse(source).unwrap() {
            names.item(&declaration.item);
        }
        names
    }

    fn declare(&mut self, space: Space, name: &Word) {
        self.declared.push((space, name.text().to_owned()));
    }

    fn refer(&mut self, space: Space, name: &Word) {
        self.used.push((space, name.text().to_owned()));
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Enum { name, members } => {
                self.declare(Space::Type, name);
                members.iter().for_each(|member| self.declare(Space::Member, member));
            }
            Item::Record { name, fields } => {
                self.declare(Space::Type, name);
                self.callable(name, fields);
            }
            Item::Function { name, parameters, returns, body, .. } => {
                self.callable(name, parameters);
                self.type_name(returns);
                self.terms([body]);
            }
            Item::Pattern { name, parameters, body } => {
                self.callable(name, parameters);
                self.body(body);
            }
            Item::Operator { name, fields, clauses, .. } => {
                self.callable(name, fields);
                self.clauses(clauses);
            }
            Item::Trait { name, clauses } => {
                self.declare(Space::Trait, name);
                self.clauses(clauses);
            }
            Item::Group(group) => {
                self.declare(Space::Group, &group.name);
                group.applies.iter().for_each(|applied| self.refer(Space::Group, applied));
                self.steps(&group.scope);
                group.rules.iter().for_each(|rule| self.rule(rule));
            }
            Item::Rewrite(rule) | Item::Forbid(rule) | Item::Expect(rule, _) => self.rule(rule),
            Item::Expressions(_) | Item::Disable(_) | Item::Pin(_) => {}
        }
    }

    fn callable(&mut self, name: &Word, parameters: &[Parameter]) {
        self.declare(Space::Call, name);
        for parameter in parameters {
            self.type_name(&parameter.ty);
            self.terms(&parameter.default);
        }
    }

    fn type_name(&mut self, ty: &TypeName) {
        match ty {
            TypeName::Named(name) => self.refer(Space::Type, name),
            TypeName::List(inner) | TypeName::Optional(inner) => self.type_name(inner),
            TypeName::Tuple(parts) => parts.iter().for_each(|part| self.type_name(part)),
        }
    }

    fn clauses(&mut self, clauses: &[Clause]) {
        use Clause::*;
        for clause in clauses {
            match clause {
                Accepts(terms) | Requires(_, terms) | Delivers(terms) => self.terms(terms),
                Output(term) | Prints(term) | Rows(term) | Tasks(term) | Cost(term) | Class(term) => self.terms([term]),
                Is(traits, test) => {
                    traits.iter().for_each(|name| self.refer(Space::Trait, name));
                    self.terms(test);
                }
            }
        }
    }

    fn rule(&mut self, rule: &Rule) {
        self.body(&rule.body);
        self.terms(&rule.result);
    }

    fn body(&mut self, body: &Body) {
        self.pattern(&body.pattern);
        self.steps(&body.steps);
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Guard(_, terms) => self.terms(terms),
                Step::Let(pattern, value) => self.binding(pattern, [value]),
                Step::For { pattern, items, order } => {
                    self.binding(pattern, order.iter().map(|(_, key)| key).chain([items]))
                }
            }
        }
    }

    fn binding<'t>(&mut self, pattern: &Pattern, terms: impl IntoIterator<Item = &'t Term>) {
        self.pattern(pattern);
        self.terms(terms);
    }

    fn pattern(&mut self, pattern: &Pattern) {
        use PatternKind::*;
        match &pattern.kind {
            Constant(_) | Rest(_) => {}
            Name(name) => self.refer(Space::Member, name),
            Bind(_, inner) => self.pattern(inner),
            Apply(name, fields) => {
                self.refer(Space::Call, name);
                fields.iter().for_each(|(_, field)| self.pattern(field));
            }
            List(parts) | Tuple(parts) | Either(parts) => parts.iter().for_each(|part| self.pattern(part)),
        }
    }

    fn terms<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) {
        terms.into_iter().for_each(|term| self.term(term));
    }

    fn term(&mut self, term: &Term) {
        use TermKind::*;
        match &term.kind {
            Constant(_) => {}
            Name(name) => self.refer(Space::Member, name),
            Call(name, arguments) => {
                self.refer(Space::Call, name);
                self.terms(arguments.iter().map(|(_, argument)| argument));
                if let ("has_trait", Some((_, Term { kind: Constant(Value::Text(named)), .. }))) =
                    (name.text(), arguments.last())
                {
                    self.used.push((Space::Trait, named.to_string()));
                }
            }
            Dot(value, _) if matches!(value.span.text(), "price" | "tuning") => {}
            // A record's field counts as a call too, which can only add dependencies.
            Dot(value, name) => {
                self.refer(Space::Call, name);
                self.term(value);
            }
            Format(parts) | List(parts) | Tuple(parts) => self.terms(parts),
            Comprehension(item, generators) => {
                self.term(item);
                generators.iter().for_each(|each| self.binding(&each.pattern, each.filter.iter().chain([&each.items])));
            }
            Not(inner) => self.term(inner),
            Binary(_, left, right) => self.terms([&**left, &**right]),
            Matches(value, pattern) => self.binding(pattern, [&**value]),
            If(parts) => self.terms(&**parts),
            Match(value, arms) => {
                self.term(value);
                arms.iter().for_each(|arm| self.binding(&arm.pattern, arm.guard.iter().chain([&arm.result])));
            }
        }
    }
}

/// For each file, the other files that it uses, each with one of the names that it takes from there.
type Dependencies = BTreeMap<String, BTreeMap<String, String>>;

fn dependencies(sources: &[Source]) -> Dependencies {
    let sources = sources.iter().filter(|source| source.name.ends_with(".rules"));
    let files = sources.map(|source| (source.name.to_string(), Names::of(source))).collect_vec();
    let homes: BTreeMap<_, _> =
        files.iter().flat_map(|(file, names)| names.declared.iter().map(move |name| (name, file))).collect();
    let used_by = |names: &Names| {
        let foreign = names.used.iter().filter(|name| !names.declared.contains(name));
        foreign.filter_map(|name| Some((homes.get(name)?.to_string(), name.1.clone()))).collect()
    };
    files.iter().map(|(file, names)| (file.clone(), used_by(names))).collect()
}

/// The uses that lie on a circle, or between two.
fn circles(mut files: Dependencies) -> Vec<String> {
    let is_an_end = |files: &Dependencies, file: &String| {
        files[file].is_empty() || files.values().all(|used| !used.contains_key(file))
    };
    while let Some(end) = files.keys().find(|file| is_an_end(&files, file)).cloned() {
        files.remove(&end);
        files.values_mut().for_each(|used| _ = used.remove(&end));
    }
    uses(&files, |_, _| true)
}

fn uses(files: &Dependencies, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let all = files.iter().flat_map(|(file, used)| used.iter().map(move |(home, name)| (file, home, name)));
    let wanted = all.filter(|(file, home, _)| is_wanted(file, home));
    wanted.map(|(file, home, name)| format!("{file} uses {name} of {home}")).collect()
}

#[test]
fn there_is_no_circle() {
    let found = circles(dependencies(&RuleFiles::built_in().built_in));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_circle_would_be_found() {
    let files = [
        ("a.rules", r#"pub def f(node: plan): bool = node.has_trait("tall")"#),
        ("b.rules", "trait tall { accepts child matches Leaf() }"),
        ("c.rules", "pattern Leaf() { node when f(node) }"),
        ("d.rules", "def g(node: plan): bool = f(node)"),
    ];
    let found = circles(dependencies(&files.map(|(name, text)| Source::new(name, text))));
    assert_eq!(found, ["a.rules uses tall of b.rules", "b.rules uses Leaf of c.rules", "c.rules uses f of a.rules"]);
}

/// What several files share belongs in `lib/`. The optimizer is not even loaded when a capture is planned.
#[test]
fn nothing_uses_a_strategy_or_a_rewrite_and_only_the_optimizer_uses_itself() {
    let is_in = |file: &str, folder: &str| file.starts_with(&format!("rules/{folder}/"));
    let found = uses(&dependencies(&RuleFiles::built_in().built_in), |file, home| {
        is_in(home, "strategies") || is_in(home, "rewrites") || is_in(home, "optimizer") && !is_in(file, "optimizer")
    });
    assert!(found.is_empty(), "{}", found.join("\n"));
}
