//! The queries that `WITH` names. Each is resolved afresh at each use, so that each use has columns of its own.

use std::cell::Cell;

use itertools::Itertools;
use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};

use super::{At, Resolved, Resolver, name_of};
use crate::plan::expr::Flags;
use crate::plan::{Builder, Expr, Plan, op};

/// The CTEs in scope, each with the number of its uses so far: some of one `WITH`, and those around it.
#[derive(Clone, Copy)]
pub(super) struct Ctes<'a> {
    pub definitions: &'a [(&'a ast::Cte, Cell<usize>)],
    pub around: Option<&'a Ctes<'a>>,
    pub recursive: bool,
    pub looping: Option<&'a Loop<'a>>,
}

/// A recursive CTE, as the branch that may read it sees it.
pub(super) struct Loop<'a> {
    name: &'a str,
    id: f64,
    columns: &'a [Expr],
    reads: Cell<usize>,
}

impl Resolver<'_> {
    pub(super) fn cte(self, name: &str) -> Option<Resolved<Plan>> {
        std::iter::successors(self.ctes, |ctes| ctes.around).find_map(|ctes| {
            if let Some(looping) = ctes.looping.filter(|looping| looping.name.eq_ignore_ascii_case(name)) {
                looping.reads.set(looping.reads.get() + 1);
                let output = self.loop_columns(looping.columns);
                return Some(self.cx.build(op::UnionLoopRef {
                    loop_id: looping.id,
                    output: &output,
                    accumulated: false,
                }));
            }
            let position =
                ctes.definitions.iter().rposition(|(cte, _)| cte.alias.name.value.eq_ignore_ascii_case(name))?;
            Some(self.inline(ctes, position))
        })
    }

    pub(super) fn cte_names(&self) -> impl Iterator<Item = &str> {
        let definitions = std::iter::successors(self.ctes, |ctes| ctes.around).flat_map(|ctes| ctes.definitions);
        definitions.map(|(cte, _)| cte.alias.name.value.as_str())
    }

    pub(super) fn inline(self, ctes: &Ctes, position: usize) -> Resolved<Plan> {
        let (ast::Cte { alias, query, from, materialized, closing_paren_token: _ }, uses) = &ctes.definitions[position];
        self.refuse(&At(&alias.name), [(from.is_some() || materialized.is_some(), "a MATERIALIZED CTE")])?;
        let earlier = Ctes { definitions: &ctes.definitions[..position], ..*ctes };
        let resolver = Resolver { ctes: Some(&earlier), ..self };
        let looped = if ctes.recursive { resolver.recursion(alias, query, earlier)? } else { None };
        let plan = looped.map_or_else(|| resolver.query(query), Ok)?;
        uses.set(uses.get() + 1);
        let shared = uses.get() > 1 && plan.flags().contains(Flags::NONDETERMINISTIC);
        self.refuse(&At(&alias.name), [(shared, "a nondeterministic CTE that is read twice")])?;
        Ok(self.aliased(plan, Some(alias), "")?.plan)
    }

    /// The loop that a CTE stands for, if it is a union whose last branch reads the CTE itself.
    fn recursion(self, alias: &ast::TableAlias, query: &ast::Query, earlier: Ctes) -> Resolved<Option<Plan>> {
        let SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } = &*query.body else {
            return Ok(None);
        };
        if query.with.is_some() {
            return Ok(None);
        }
        let anchor = self.body(left)?;
        let (name, columns) = (&alias.name.value, self.aliased(anchor.clone(), Some(alias), "")?.plan.output().clone());
        let looping = Loop { name, id: self.cx.fresh_id().into(), columns: &columns, reads: Cell::new(0) };
        let recursion = Resolver { ctes: Some(&Ctes { looping: Some(&looping), ..earlier }), ..self }.body(right)?;
        let reads = looping.reads.get();
        if reads == 0 {
            return Ok(None);
        }
        let is_plain = query.order_by.is_none() && query.limit_clause.is_none() && query.pipe_operators.is_empty();
        let is_plain = is_plain && query.fetch.is_none() && *set_quantifier == SetQuantifier::All && reads == 1;
        self.refuse(&At(&alias.name), [(!is_plain, "recursion other than UNION ALL with one self-reference")])?;
        self.common_types(&[(&columns, &**left), (recursion.output(), &**right)])?;
        let recursion = self.converted(recursion, &columns.iter().map(Expr::data_type).cloned().collect_vec())?;
        let output = self.loop_columns(anchor.output());
        self.cx
            .build(op::UnionLoop { id: looping.id, anchor: &anchor, recursion: &recursion, output: &output })
            .map(Some)
    }

    fn loop_columns(self, like: &[Expr]) -> Vec<Expr> {
        like.iter().map(|column| self.copy_of(column, name_of(column)).with_nullable(true)).collect()
    }
}
