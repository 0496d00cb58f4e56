//! SQL's operators and special forms, as calls of the function table.

use std::cell::RefCell;

use itertools::Itertools;
use sqlparser::ast::{
    self, AccessExpr, BinaryOperator, CastKind, Expr as Sql, InTarget, Spanned, TrimWhereField, UnaryOperator,
};

use super::call::with_field_names;
use super::grouping::aggregates;
use super::literal::string;
use super::scope::{Names, Outer};
use super::window::has_window;
use super::{Resolved, Resolver};
use crate::plan::expr::Role;
use crate::plan::functions::{Constant, build, cast};
use crate::plan::{Builder, DataType, Expr, op};

impl Resolver<'_> {
    pub(super) fn expressions<'s>(self, exprs: impl IntoIterator<Item = &'s Sql>, names: Names) -> Resolved<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expression(expr, names)).collect()
    }

    pub(super) fn boolean(self, expr: &Sql, names: Names) -> Resolved<Expr> {
        let value = self.expression(expr, names)?;
        match value.data_type() {
            DataType::Boolean | DataType::Null => Ok(cast(&value, &DataType::Boolean)),
            other => Err(self.problem(expr, format!("a condition must be boolean, but this is {other}"))),
        }
    }

    /// A test of one row at a time.
    pub(super) fn condition(self, expr: &Sql, names: Names, clause: &str) -> Resolved<Expr> {
        let condition = self.boolean(expr, names)?;
        self.refuse_misplaced(std::slice::from_ref(&condition), expr, clause).map(|()| condition)
    }

    pub(super) fn refuse_misplaced(self, exprs: &[Expr], at: &dyn Spanned, clause: &str) -> Resolved<()> {
        match exprs.iter().any(|expr| aggregates(expr) || has_window(expr)) {
            true => Err(self.problem(at, format!("{clause} cannot hold an aggregate or a window function"))),
            false => Ok(()),
        }
    }

    pub(super) fn expression(self, expr: &Sql, names: Names) -> Resolved<Expr> {
        let this = self.deeper(1)?;
        let value = |operand: &Sql| this.expression(operand, names);
        let call =
            |name: &str, operands: &[&Sql]| this.call(name, this.expressions(operands.iter().copied(), names)?, expr);
        let not_if = |negated: bool, test: Resolved<Expr>| test.map(|test| if negated { test.negate() } else { test });
        let is = |operand: &Sql, truth: bool| this.call("<=>", vec![value(operand)?, Expr::boolean(truth)], expr);
        match expr {
            Sql::Identifier(name) => this.column(std::slice::from_ref(name), names),
            Sql::CompoundIdentifier(path) => this.column(path, names),
            Sql::CompoundFieldAccess { root, access_chain } => this.access(root, access_chain, names),
            Sql::Nested(inner) | Sql::UnaryOp { op: UnaryOperator::Plus, expr: inner } => value(inner),
            Sql::Value(literal) => this.literal(literal, ""),
            Sql::TypedString(typed) => this.typed_string(typed),
            Sql::Interval(interval) => this.interval(interval),
            Sql::Function(function) => this.function(function, names),
            Sql::BinaryOp { left, op, right } => this.binary(value(left)?, op, value(right)?, expr),
            Sql::UnaryOp { op: UnaryOperator::Not | UnaryOperator::BangNot, expr: operand } => call("not", &[operand]),
            Sql::UnaryOp { op: UnaryOperator::BitwiseNot, expr: operand } => call("~", &[operand]),
            Sql::UnaryOp { op: UnaryOperator::Minus, expr: operand } => match &**operand {
                Sql::Value(literal @ ast::ValueWithSpan { value: ast::Value::Number(..), .. }) => {
                    this.literal(literal, "-")
                }
                _ => call("negative", &[operand]),
            },
            Sql::IsNull(operand) | Sql::IsUnknown(operand) => call("isnull", &[operand]),
            Sql::IsNotNull(operand) | Sql::IsNotUnknown(operand) => call("isnotnull", &[operand]),
            Sql::IsTrue(operand) => is(operand, true),
            Sql::IsFalse(operand) => is(operand, false),
            Sql::IsNotTrue(operand) => not_if(true, is(operand, true)),
            Sql::IsNotFalse(operand) => not_if(true, is(operand, false)),
            Sql::IsNotDistinctFrom(left, right) => call("<=>", &[left, right]),
            Sql::IsDistinctFrom(left, right) => not_if(true, call("<=>", &[left, right])),
            Sql::Between { expr: operand, negated, low, high } => {
                not_if(*negated, call("between", &[operand, low, high]))
            }
            Sql::In { expr: operand, target: InTarget::List(members), negated, global: false } => {
                not_if(*negated, call("in", &[&**operand].into_iter().chain(members).collect_vec()))
            }
            Sql::In { expr: operand, target: InTarget::Subquery(query), negated, global: false } => {
                let tested =
                    if let Sql::Tuple(items) = &**operand { &items[..] } else { std::slice::from_ref(&**operand) };
                not_if(*negated, this.subquery(query, Role::In, this.expressions(tested, names)?, names))
            }
            Sql::Exists { subquery, negated } => {
                not_if(*negated, this.subquery(subquery, Role::Exists, Vec::new(), names))
            }
            Sql::Subquery(query) => this.subquery(query, Role::Scalar, Vec::new(), names),
            Sql::Like { negated, any, expr: text, pattern, escape_char }
            | Sql::ILike { negated, any, expr: text, pattern, escape_char } => {
                let name = if matches!(expr, Sql::Like { .. }) { "like" } else { "ilike" };
                let like = |pattern| {
                    not_if(
                        *negated,
                        call(name, &[&**text, pattern].into_iter().chain(escape_char.as_deref()).collect_vec()),
                    )
                };
                let (patterns, all) = this.patterns(pattern, *any)?;
                let tests = patterns.into_iter().map(like).collect::<Resolved<Vec<_>>>()?;
                let test = if all { Expr::all(tests) } else { Expr::any(tests) };
                test.ok_or_else(|| this.problem(expr, "LIKE needs a pattern"))
            }
            Sql::RLike { negated, expr: text, pattern, regexp: _ } => not_if(*negated, call("rlike", &[text, pattern])),
            Sql::Cast { kind, expr: operand, data_type, format: None } => {
                let (operand, to) = (value(operand)?, this.data_type(data_type, expr)?);
                Ok(if *kind == CastKind::TryCast { build::try_cast(&operand, &to) } else { cast(&operand, &to) })
            }
            Sql::Case { case_token: _, end_token: _, operand, conditions, else_result } => {
                let mut args = Vec::new();
                for ast::CaseWhen { condition, result } in conditions {
                    args.push(
                        operand
                            .as_ref()
                            .map_or_else(|| value(condition), |operand| call("=", &[operand, condition]))?,
                    );
                    args.push(value(result)?);
                }
                args.extend(else_result.as_deref().map(value).transpose()?);
                this.call("case", args, expr)
            }
            Sql::Extract { field, syntax: _, expr: operand } => {
                this.call("date_part", vec![string(field), value(operand)?], expr)
            }
            Sql::Position { expr: part, r#in: whole } => call("position", &[part, whole]),
            Sql::Substring { expr: text, substring_from, substring_for, special: _, shorthand } => {
                let args = [&**text].into_iter().chain(substring_from.as_deref()).chain(substring_for.as_deref());
                call(if *shorthand { "substr" } else { "substring" }, &args.collect_vec())
            }
            Sql::Trim { trim_where: None, trim_what: None, expr: what, trim_characters: Some(text) } => {
                call("btrim", &text.iter().chain([&**what]).collect_vec())
            }
            Sql::Trim { trim_where, trim_what, expr: text, trim_characters: None } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "btrim",
                };
                call(name, &[&**text].into_iter().chain(trim_what.as_deref()).collect_vec())
            }
            Sql::Overlay { expr: text, overlay_what, overlay_from, overlay_for } => {
                let args = [&**text, overlay_what, overlay_from].into_iter().chain(overlay_for.as_deref());
                call("overlay", &args.collect_vec())
            }
            Sql::Tuple(items) => this.call("named_struct", with_field_names(&this.expressions(items, names)?), expr),
            other => Err(this.unsupported(expr, construct(other))),
        }
    }

    /// The patterns of `LIKE p`, `LIKE ANY (p, q)` or `LIKE ALL (p, q)`, and whether all must match.
    fn patterns(self, written: &Sql, any: bool) -> Resolved<(Vec<&Sql>, bool)> {
        Ok(match written {
            Sql::Tuple(patterns) if any => (patterns.iter().collect(), false),
            Sql::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. })
                if ["all", "some"].contains(&name.to_string().to_lowercase().as_str()) =>
            {
                (self.plain_arguments(&list.args, name)?, name.to_string().eq_ignore_ascii_case("all"))
            }
            one => (vec![one], true),
        })
    }

    fn binary(self, left: Expr, operator: &BinaryOperator, right: Expr, at: &Sql) -> Resolved<Expr> {
        let is_interval =
            |value: &Expr| matches!(value.data_type(), DataType::DayTimeInterval(_) | DataType::YearMonthInterval(_));
        let is_date = |value: &Expr| *value.data_type() == DataType::Date;
        let whole_days = |value: &Expr| match (Constant::of(value)?, value.data_type()) {
            (Constant::Span(micros), DataType::DayTimeInterval(units)) if units == "day" => {
                Some(micros / Constant::MICROS_PER_DAY)
            }
            _ => None,
        };
        let name = match operator {
            BinaryOperator::NotEq => return Ok(self.call("=", vec![left, right], at)?.negate()),
            BinaryOperator::Minus if is_interval(&right) && !is_interval(&left) => {
                let opposite = self.call("negative", vec![right], at)?;
                let opposite = crate::plan::functions::evaluate(&opposite, &|_| None).unwrap_or(opposite);
                return self.binary(left, &BinaryOperator::Plus, opposite, at);
            }
            BinaryOperator::Plus if is_date(&left) && whole_days(&right).is_some() => {
                return self.call(
                    "date_add",
                    vec![left, Expr::literal(whole_days(&right).unwrap_or_default(), DataType::Int)],
                    at,
                );
            }
            BinaryOperator::Plus
                if is_interval(&left) && !is_interval(&right) || is_date(&right) && !is_date(&left) =>
            {
                return self.binary(right, operator, left, at);
            }
            BinaryOperator::Multiply if is_interval(&right) => return self.call("*", vec![right, left], at),
            BinaryOperator::StringConcat => "concat".to_owned(),
            other => other.to_string().to_lowercase(),
        };
        self.call(&name, vec![left, right], at)
    }

    /// sqlparser gives the dotted name before a subscript as a chain of fields.
    fn access(self, root: &Sql, chain: &[AccessExpr], names: Names) -> Resolved<Expr> {
        let name = |step: &AccessExpr| {
            if let AccessExpr::Dot(Sql::Identifier(name)) = step { Some(name.clone()) } else { None }
        };
        let (start, rest) = match root {
            Sql::Identifier(first) => {
                let path = [first.clone()].into_iter().chain(chain.iter().map_while(name)).collect_vec();
                (self.column(&path, names)?, &chain[path.len() - 1..])
            }
            _ => (self.expression(root, names)?, chain),
        };
        rest.iter().try_fold(start, |whole, step| match (step, name(step)) {
            (_, Some(name)) => self.field(&whole, &name),
            (AccessExpr::Subscript(ast::Subscript::Index { index }), _) => {
                match (whole.data_type(), self.expression(index, names)?) {
                    (DataType::Struct(_), key) => self.field(&whole, &key.literal_text().unwrap_or_default().into()),
                    (_, key) => self.call("[]", vec![whole, key], index),
                }
            }
            _ => Err(self.unsupported(root, "this kind of subscript")),
        })
    }

    /// Its arguments are `tested`, and then the columns that it reads of the query around it.
    pub(super) fn subquery(
        self,
        query: &ast::Query,
        role: Role,
        mut tested: Vec<Expr>,
        names: Names,
    ) -> Resolved<Expr> {
        let outer = Outer { names, around: self.outer, read: RefCell::default() };
        let mut plan = Resolver { outer: Some(&outer), ..self }.query(query)?;
        if role == Role::Scalar && plan.output().len() != 1 {
            return Err(self.problem(
                query,
                format!("a subquery that gives a value needs one column, not {}", plan.output().len()),
            ));
        } else if role == Role::In {
            let types = self.common_types(&[(&tested, query), (plan.output(), query)])?;
            plan = self.converted(plan, &types)?;
            tested = tested.iter().zip(&types).map(|(value, to)| cast(value, to)).collect();
        }
        let parameters = outer.read.into_inner().into_iter().unique_by(Expr::id).collect_vec();
        let root = self.cx.build(op::SubqueryRoot {
            parameters: &parameters,
            joined: role != Role::Scalar || !parameters.is_empty(),
            scalar: role == Role::Scalar,
            child: &plan,
        })?;
        Ok(build::subquery(self.cx.fresh_id(), &root, role, [tested, parameters].concat()))
    }
}

/// What to call an expression that is outside the subset.
fn construct(expr: &Sql) -> String {
    match expr {
        Sql::Lambda(_) => "a lambda function".to_owned(),
        Sql::Collate { .. } => "COLLATE".to_owned(),
        Sql::JsonAccess { .. } => "a path into a variant".to_owned(),
        Sql::AnyOp { .. } | Sql::AllOp { .. } => "a comparison with ANY or ALL".to_owned(),
        other => format!("`{}`", other.to_string().chars().take(60).collect::<String>()),
    }
}
