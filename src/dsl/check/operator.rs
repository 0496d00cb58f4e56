//! Checks an operator's clauses.

use super::Checker;
use super::declarations::{Operator, unknown};
use crate::dsl::program::OperatorDefinition;
use crate::dsl::syntax::{self, Clause, TermKind, Word};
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
            frame: 0,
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
        OperatorDefinition { frame: self.frame, ..definition }
    }

    /// Traits' clauses go in first, so that the operator's own override them.
    fn clauses(&mut self, definition: &mut OperatorDefinition, clauses: &[Clause]) {
        let (traits, others): (Vec<_>, Vec<_>) = clauses.iter().partition(|clause| matches!(clause, Clause::Is(..)));
        traits.into_iter().chain(others).for_each(|clause| self.clause(definition, clause));
    }

    fn clause(&mut self, definition: &mut OperatorDefinition, clause: &Clause) {
        match clause {
            Clause::Accepts(terms) => {
                definition.accepts.extend(terms.iter().map(|term| self.term_of(term, &Type::Bool)))
            }
            Clause::Output(term) => {
                // The node does not exist until its output is known.
                let itself = self.variables.pop();
                definition.output = Some(self.term_of(term, &Type::Expr.list()));
                self.variables.extend(itself);
            }
            Clause::Prints(term) => definition.prints = Some(self.term_of(term, &Type::Text)),
            Clause::Rows(term) => definition.rows = Some(self.term_of(term, &Type::Number)),
            Clause::Tasks(term) => definition.tasks = Some(self.term_of(term, &Type::Number)),
            Clause::Cost(term) => definition.cost = Some(self.term_of(term, &Type::Number)),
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
                    match self.term(term) {
                        (term, Type::Partitioning) => definition.partitioning = Some(term),
                        (term, ty) => definition.ordering = Some(self.ordering(term, &ty, "partitioning")),
                    }
                }
            }
        }
    }

    fn is_a(&mut self, definition: &mut OperatorDefinition, name: &Word, condition: Option<&syntax::Term>) {
        let Some(clauses) = self.declared.traits.get(name.text()) else {
            return self.report(unknown("trait", name, self.declared.traits.keys().copied()));
        };
        let condition = condition.map(|condition| self.term_of(condition, &Type::Bool));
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
            match self.term(term) {
                (term, Type::Distribution) => definition.distributions.push((position, term)),
                (term, ty) => definition.orderings.push((position, self.ordering(term, &ty, "distribution"))),
            }
        }
    }

    fn ordering(&mut self, term: crate::dsl::program::Term, ty: &Type, or_else: &str) -> crate::dsl::program::Term {
        if !super::types::fits(ty, &Type::Expr.list()) {
            self.report(Problem::at(&term.span, format!("expected a {or_else} or a list of sort orders, found {ty}")));
        }
        term
    }
}
