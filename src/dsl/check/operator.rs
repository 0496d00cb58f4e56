//! Checks an operator's clauses.

use std::sync::Arc;

use itertools::Itertools;

use super::declarations::Operator;
use super::names::unknown;
use super::{Checker, types};
use crate::dsl::program::{self, ClauseTerm, OperatorDefinition};
use crate::dsl::syntax::{self, Clause, TermKind, Word};
use crate::plan::view::Known;
use crate::plan::{Type, Value};
use crate::source::Problem;

impl Checker<'_> {
    pub(super) fn operator(&mut self, operator: &Operator) -> OperatorDefinition {
        self.start_frame();
        for field in &operator.signature.fields {
            self.bind(&field.name, field.ty.clone());
        }
        self.bind("self", Type::Plan);
        let mut definition = OperatorDefinition {
            operator: operator.signature.clone(),
            span: operator.name.clone(),
            clauses: Vec::new(),
            accepts: Vec::new(),
            output: None,
            distributions: Vec::new(),
            orderings: Vec::new(),
            partitioning: None,
            ordering: None,
            traits: Vec::new(),
            prints: None,
            rows: None,
            tasks: None,
            cost: None,
            class: None,
        };
        self.clauses(&mut definition, operator.clauses);
        let traits = definition.traits.iter().map(|(name, condition)| (name.as_str(), condition.is_some()));
        match Known::of(&definition.operator, traits) {
            Ok(known) => Arc::make_mut(&mut definition.operator).known = known,
            Err(mismatch) => self.report(Problem::at(operator.name, mismatch)),
        }
        definition
    }

    /// Traits' clauses go in first, so that the operator's own override them.
    fn clauses(&mut self, definition: &mut OperatorDefinition, clauses: &[Clause]) {
        let (traits, others): (Vec<_>, Vec<_>) = clauses.iter().partition(|clause| matches!(clause, Clause::Is(..)));
        traits.into_iter().chain(others).for_each(|clause| self.clause(definition, clause));
    }

    fn clause(&mut self, definition: &mut OperatorDefinition, clause: &Clause) {
        match clause {
            Clause::Accepts(terms) => {
                let accepts = terms.iter().map(|term| self.add(definition, term, Some(Type::Bool))).collect_vec();
                definition.accepts.extend(accepts);
            }
            Clause::Output(term) => {
                // The node does not exist until its output is known.
                let itself = self.variables.pop();
                definition.output = Some(self.add(definition, term, Some(Type::Expr.list())));
                self.variables.extend(itself);
            }
            Clause::Prints(term) => definition.prints = Some(self.add(definition, term, Some(Type::Text))),
            Clause::Rows(term) => definition.rows = Some(self.add(definition, term, Some(Type::Number))),
            Clause::Tasks(term) => definition.tasks = Some(self.add(definition, term, Some(Type::Number))),
            Clause::Cost(term) => definition.cost = Some(self.add(definition, term, Some(Type::Number))),
            Clause::Class(term) => match &term.kind {
                TermKind::Constant(Value::Text(class)) => definition.class = Some(class.clone()),
                _ => self.report(Problem::at(&term.span, "expected a class name in quotes")),
            },
            Clause::Is(names, condition) => {
                names.iter().for_each(|name| self.is_a(definition, name, condition.as_ref()))
            }
            Clause::Requires(input, terms) => self.requires(definition, input, terms),
            Clause::Delivers(terms) => {
                for term in terms {
                    match self.layout(definition, term, &Type::Partitioning) {
                        Ok(partitioning) => definition.partitioning = Some(partitioning),
                        Err(ordering) => definition.ordering = Some(ordering),
                    }
                }
            }
        }
    }

    fn is_a(&mut self, definition: &mut OperatorDefinition, name: &Word, condition: Option<&syntax::Term>) {
        let Some(clauses) = self.declared.traits.get(name.text()) else {
            return self.report(unknown("trait", name, self.declared.traits.keys().copied()));
        };
        let condition = condition.map(|condition| self.add(definition, condition, Some(Type::Bool)));
        if condition.is_some() && !clauses.is_empty() {
            self.report(Problem::at(name, "a trait that brings clauses cannot be conditional"));
        }
        match definition.traits.iter_mut().find(|(known, _)| known == name.text()) {
            Some((_, earlier)) => *earlier = condition,
            None => {
                definition.traits.push((name.text().into(), condition));
                self.clauses(definition, clauses);
            }
        }
    }

    fn requires(&mut self, definition: &mut OperatorDefinition, input: &Word, terms: &[syntax::Term]) {
        let fields = definition.operator.clone();
        let inputs = || fields.fields.iter().enumerate().filter(|(_, field)| field.ty.holds_inputs());
        let Some((position, _)) = inputs().find(|(_, field)| field.name == input.text()) else {
            return self.report(unknown("input", input, inputs().map(|(_, field)| field.name.as_str())));
        };
        for term in terms {
            match self.layout(definition, term, &Type::Distribution) {
                Ok(distribution) => definition.distributions.push((position, distribution)),
                Err(ordering) => definition.orderings.push((position, ordering)),
            }
        }
    }

    /// A clause that says how rows are `spread`, or else one that says how they are sorted.
    fn layout(
        &mut self,
        definition: &mut OperatorDefinition,
        term: &syntax::Term,
        spread: &Type,
    ) -> Result<program::Clause, program::Clause> {
        let clause = self.add(definition, term, None);
        let ty = &definition.clauses[clause.0].ty;
        if ty != spread && !types::fits(ty, &Type::Expr.list()) {
            self.report(Problem::at(&term.span, format!("expected a {spread} or a list of sort orders, found {ty}")));
        }
        if ty == spread { Ok(clause) } else { Err(clause) }
    }

    fn add(
        &mut self,
        definition: &mut OperatorDefinition,
        term: &syntax::Term,
        expected: Option<Type>,
    ) -> program::Clause {
        self.frame = definition.operator.fields.len() + 1;
        let (term, ty) = self.term(term);
        expected.iter().for_each(|expected| self.expect(&term.span, &ty, expected));
        definition.clauses.push(ClauseTerm { term, ty, frame: self.frame });
        program::Clause(definition.clauses.len() - 1)
    }
}
