//! A whole query: its CTEs, set operations, `VALUES`, order and limits.

use std::cell::Cell;

use itertools::Itertools;
use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier, Spanned};

use super::cte::Ctes;
use super::scope::{Names, Rows, Scope};
use super::{Resolved, Resolver, name_of};
use crate::plan::functions::{self, cast, coercion};
use crate::plan::{Builder, DataType, Expr, Plan, op};

impl Resolver<'_> {
    pub(super) fn query(self, query: &ast::Query) -> Resolved<Plan> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        let foreign = !locks.is_empty() || for_clause.is_some() || settings.is_some() || format_clause.is_some();
        let recursive = with.as_ref().is_some_and(|with| with.recursive);
        let absent = [
            (fetch.is_some(), "FETCH"),
            (!pipe_operators.is_empty(), "the pipe operator |>"),
            (foreign, "a FOR clause"),
        ];
        self.refuse(query, absent)?;
        let definitions = with.iter().flat_map(|with| &with.cte_tables).map(|cte| (cte, Cell::new(0))).collect_vec();
        let ctes = Ctes { definitions: &definitions, around: self.ctes, recursive, looping: None };
        let resolver = Resolver { ctes: Some(&ctes), ..self.deeper(1)? };
        let sorted = match &**body {
            SetExpr::Select(select) => resolver.select(select, order_by.as_ref())?,
            other => resolver.sorted(resolver.body(other)?, order_by.as_ref())?,
        };
        // Spark checks a CTE even if nothing reads it.
        for position in (0..definitions.len()).rev().filter(|position| definitions[*position].1.get() == 0) {
            resolver.inline(&ctes, position)?;
        }
        resolver.limited(sorted, limit_clause.as_ref())
    }

    pub(super) fn body(self, body: &SetExpr) -> Resolved<Plan> {
        match body {
            SetExpr::Select(select) => self.select(select, None),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(values) => self.values(values),
            SetExpr::Insert(statement) => self.statement(statement),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                self.deeper(1)?.set_operation(left, *op, *set_quantifier, right)
            }
            SetExpr::Table(_) => Err(self.unsupported(body, "TABLE as a query")),
            SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => {
                Err(self.unsupported(body, "UPDATE, DELETE or MERGE"))
            }
        }
    }

    fn set_operation(
        self,
        mut left: &SetExpr,
        operator: SetOperator,
        quantifier: SetQuantifier,
        right: &SetExpr,
    ) -> Resolved<Plan> {
        let all = match quantifier {
            SetQuantifier::All => true,
            SetQuantifier::Distinct | SetQuantifier::None => false,
            by_name => return Err(self.unsupported(right, format!("{operator} {by_name}"))),
        };
        // A chain of unions becomes one node at once, so that a long one takes linear time.
        let mut operands = vec![right];
        while let SetExpr::SetOperation { left: earlier, op: SetOperator::Union, set_quantifier, right } = left
            && (operator, quantifier) == (SetOperator::Union, *set_quantifier)
        {
            operands.push(right);
            left = earlier;
        }
        operands.push(left);
        let operands = operands
            .into_iter()
            .rev()
            .map(|operand| Ok((self.body(operand)?, operand)))
            .collect::<Resolved<Vec<_>>>()?;
        let types = self
            .common_types(&operands.iter().map(|(plan, at)| (&plan.output()[..], *at as &dyn Spanned)).collect_vec())?;
        let inputs: Vec<Plan> = operands.into_iter().map(|(plan, _)| self.converted(plan, &types)).try_collect()?;
        match operator {
            SetOperator::Union if all => self.cx.build(op::Union { children: inputs.iter().collect() }),
            SetOperator::Union => {
                self.cx.build(op::Distinct { child: &self.cx.build(op::Union { children: inputs.iter().collect() })? })
            }
            SetOperator::Intersect => self.cx.build(op::Intersect { left: &inputs[0], right: &inputs[1], all }),
            SetOperator::Except | SetOperator::Minus => {
                self.cx.build(op::Except { left: &inputs[0], right: &inputs[1], all })
            }
        }
    }

    pub(super) fn converted(self, plan: Plan, types: &[DataType]) -> Resolved<Plan> {
        let column = |(column, to): (&Expr, &DataType)| self.named(&cast(column, to), name_of(column));
        self.project(plan.output().iter().zip(types).map(column).collect(), plan)
    }

    /// The type of each column, where rows from several places meet.
    pub(super) fn common_types(self, rows: &[(&[Expr], &dyn Spanned)]) -> Resolved<Vec<DataType>> {
        let mut types = vec![DataType::Null; rows.first().map_or(0, |(row, _)| row.len())];
        let ansi = self.ansi();
        for (row, at) in rows {
            if row.len() != types.len() {
                return Err(
                    self.problem(*at, format!("the number of columns here must be {}, not {}", types.len(), row.len()))
                );
            }
            for (so_far, next) in types.iter_mut().zip(row.iter().map(Expr::data_type)) {
                let mismatch = || self.problem(*at, format!("a column cannot be both {so_far} and {next}"));
                *so_far = coercion::widest([&*so_far, next], ansi).ok_or_else(mismatch)?;
            }
        }
        Ok(types)
    }

    fn values(self, values: &ast::Values) -> Resolved<Plan> {
        let ast::Values { explicit_row: _, value_keyword: _, rows } = values;
        let nothing = Scope::default();
        let row = |row: &ast::Parens<Vec<ast::Expr>>| self.expressions(&row.content, Names::of(&nothing));
        let rows: Vec<Vec<Expr>> = rows.iter().map(row).try_collect()?;
        self.refuse(
            values,
            [(rows.iter().flatten().any(|value| !value.is_constant()), "VALUES that are not constant")],
        )?;
        let types = self.common_types(&rows.iter().map(|row| (&row[..], values as &dyn Spanned)).collect_vec())?;
        let rows = rows
            .iter()
            .map(|row| row.iter().zip(&types).map(|(value, to)| cast(value, to)).collect_vec())
            .collect_vec();
        let column = |(position, data_type): (usize, DataType)| {
            let nullable = rows.iter().any(|row| row[position].nullable());
            Expr::attribute(self.cx.fresh_id(), format!("col{}", position + 1), data_type, nullable)
        };
        self.cx.build(op::Values {
            output: &types.into_iter().enumerate().map(column).collect_vec(),
            rows: rows.iter().map(Vec::as_slice).collect(),
        })
    }

    fn sorted(self, plan: Plan, order_by: Option<&ast::OrderBy>) -> Resolved<Plan> {
        let Some(order_by) = order_by else { return Ok(plan) };
        let Rows { plan, scope } = Rows::named(plan, "");
        let order = self.order_by(order_by, plan.output(), Names::of(&scope))?;
        self.refuse_misplaced(&order, order_by, "the ORDER BY of a set operation")?;
        self.cx.build(op::Sort { order: &order, global: true, child: &plan })
    }

    fn limited(self, mut plan: Plan, clause: Option<&ast::LimitClause>) -> Resolved<Plan> {
        let (limit, offset) = match clause {
            None => return Ok(plan),
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => (limit, offset),
            Some(other) => return Err(self.unsupported(other, "this form of LIMIT")),
        };
        if let Some(ast::Offset { value, rows: _ }) = offset {
            plan = self.cx.build(op::Offset { offset: self.count(value)?, child: &plan })?;
        }
        limit.as_ref().map_or(Ok(plan.clone()), |limit| self.limit(self.count(limit)?, plan))
    }

    pub(super) fn limit(self, limit: f64, child: Plan) -> Resolved<Plan> {
        self.cx.build(op::GlobalLimit { limit, child: &self.cx.build(op::LocalLimit { limit, child: &child })? })
    }

    /// The value of an expression that reads no column.
    pub(super) fn constant(self, expr: &ast::Expr) -> Resolved<Expr> {
        let value = Resolver { outer: None, ..self }.expression(expr, Names::of(&Scope::default()))?;
        functions::evaluate(&value, &|_| None).ok_or_else(|| self.problem(expr, "this must be a constant"))
    }

    pub(super) fn count(self, expr: &ast::Expr) -> Resolved<f64> {
        let value = self.constant(expr)?;
        let count = value
            .as_number()
            .filter(|count| value.data_type().is_integral() && (0.0..=i32::MAX.into()).contains(count));
        count.ok_or_else(|| self.problem(expr, "this must be an int of zero or more"))
    }
}
