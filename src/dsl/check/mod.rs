//! Resolves names and checks types, collecting every problem in one pass.

mod call;
mod declarations;
mod names;
mod operator;
mod optimizer;
mod pattern;
mod rule;
mod term;
mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

use declarations::Declarations;
use itertools::Itertools;
use names::Reach;

use super::Vocabulary;
use super::program::{Function, NamedPattern, Program, RuleKind, Slot};
use super::syntax::{Declaration, Item, Word};
use crate::plan::Type;
use crate::source::{Problem, Problems, Source, Span};

/// Checking gives up after this many problems.
const MAX_PROBLEMS: usize = 100;
/// The most fields of a declaration, and the most variables in scope.
const MAX_VARIABLES: usize = 1000;

/// A parsed rule file.
#[derive(Debug)]
pub struct Unit {
    pub source: Source,
    pub declarations: Vec<Declaration>,
    pub built_in: bool,
}

impl Unit {
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.declarations.iter().map(|declaration| &declaration.item)
    }
}

pub fn check(
    units: &[Arc<Unit>],
    prices: BTreeMap<String, f64>,
    vocabulary: &'static Vocabulary,
) -> Result<Program, Problems> {
    let mut problems = Vec::new();
    let declared = Declarations::collect(units, &prices, vocabulary, &mut problems);
    let mut checker = Checker { vocabulary, declared: &declared, problems, variables: Vec::new(), frame: 0 };
    let operators = declared.operators.values().map(|operator| checker.operator(operator)).collect();
    let functions = declared.functions.values().map(|function| checker.function(function)).collect();
    let patterns = declared.patterns.values().map(|pattern| checker.named_pattern(pattern)).collect();
    let (rules, pins) = (checker.rules(units), checker.pins(units));
    let groups = units.iter().flat_map(|unit| unit.items()).filter_map(|item| match item {
        Item::Group(group) if group.is_optimizer => Some(group),
        _ => None,
    });
    let optimizer = checker.optimizer(groups, &rules);

    let operator_index = declared.operators.keys().enumerate().map(|(index, name)| ((*name).into(), index)).collect();
    let shared = declared.functions.keys().enumerate().filter(|(_, (_, reach))| *reach == Reach::Everywhere);
    let mut program = Program {
        vocabulary,
        operators,
        functions,
        patterns,
        rules,
        pins,
        optimizer,
        prices,
        sources: units.iter().map(|unit| unit.source.clone()).collect(),
        operator_index,
        function_index: shared.map(|(index, (name, _))| ((*name).into(), index)).collect(),
        rules_by_operator: Vec::new(),
    };
    for position in 0..program.rules.len() {
        let rule = &program.rules[position];
        let stage = (rule.kind == RuleKind::Rewrite).then(|| rule::stage(&program, rule));
        let stage = stage.and_then(|stage| stage.map_err(|problem| checker.report(problem)).ok());
        (program.rules[position].stage, program.rules[position].position) = (stage, position);
    }
    let place = |problem: &Problem| problem.span().map(|span| (span.source.name.clone(), span.range.start));
    let problems = checker.problems.into_iter().unique_by(|problem| (place(problem), problem.message.clone()));
    let problems = problems.take(MAX_PROBLEMS).sorted_by_key(place).collect_vec();
    if !problems.is_empty() {
        return Err(Problems(problems));
    }
    program.rules_by_operator = rule::index_by_operator(&program);
    Ok(program)
}

struct Variable {
    name: String,
    ty: Type,
    slot: Slot,
    /// Bound by a strategy's own pattern to a plan, which is therefore still logical.
    unplanned: bool,
}

struct Checker<'a> {
    vocabulary: &'static Vocabulary,
    declared: &'a Declarations<'a>,
    problems: Vec<Problem>,
    /// In scope, innermost last.
    variables: Vec<Variable>,
    /// The slots that the declaration in hand has used.
    frame: usize,
}

impl Checker<'_> {
    fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    fn has_given_up(&self) -> bool {
        self.problems.len() >= MAX_PROBLEMS
    }

    fn expect(&mut self, span: &Span, found: &Type, expected: &Type) {
        if !types::fits(found, expected) {
            let problem = Problem::at(span, format!("expected {expected}, found {found}"));
            self.report(match types::fits(found.required(), expected) {
                true => problem.help("it may be none: give a fallback with `??`, or match it with `some(...)`"),
                false => problem,
            });
        }
    }

    fn start_frame(&mut self) {
        self.variables.clear();
        self.frame = 0;
    }

    fn bind(&mut self, name: &str, ty: Type) -> Slot {
        self.variables.push(Variable { name: name.to_owned(), ty, slot: self.frame, unplanned: false });
        self.frame += 1;
        self.frame - 1
    }

    fn variable(&self, name: &Word) -> Option<&Variable> {
        self.variables.iter().rfind(|variable| variable.name == name.text())
    }

    /// Runs `check`, then forgets the variables that it bound.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        let result = check(self);
        self.variables.truncate(outer);
        result
    }

    fn function(&mut self, function: &declarations::Function) -> Function {
        self.start_frame();
        for field in &function.parameters {
            self.bind(&field.name, field.ty.clone());
        }
        let body = self.term_of(function.body, &function.returns);
        let parameters = function.parameters.iter().map(|field| field.ty.clone()).collect();
        Function { span: function.name.clone(), parameters, returns: function.returns.clone(), frame: self.frame, body }
    }

    fn named_pattern(&mut self, pattern: &declarations::NamedPattern) -> NamedPattern {
        let mut cases = Vec::new();
        for &(name, case) in &pattern.cases {
            let mut body = self.body(case, &[], &self.declared.subject_of(&case.pattern), false);
            let mut slots = Vec::new();
            for field in &pattern.fields {
                match self.variables.iter().rfind(|variable| variable.name == field.name) {
                    Some(variable) if types::fits(&variable.ty, &field.ty) => slots.push(variable.slot),
                    _ => {
                        self.report(Problem::at(name, format!("this pattern must bind `{}: {}`", field.name, field.ty)))
                    }
                }
            }
            body.frame = self.frame;
            cases.push((body, slots));
        }
        NamedPattern { cases }
    }
}
