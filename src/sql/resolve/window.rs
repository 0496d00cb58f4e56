//! Window functions, and the operators that work them out.

use indexmap::IndexMap;
use itertools::Itertools;
use sqlparser::ast::{self, NamedWindowExpr, Spanned, WindowFrameBound, WindowFrameUnits, WindowType};

use super::grouping::is_aggregate;
use super::scope::Names;
use super::{At, Resolved, Resolver};
use crate::plan::functions::build::{self, Bound, Frame};
use crate::plan::functions::{self, Family};
use crate::plan::{Builder, Expr, Plan, op};

pub(super) fn has_window(expr: &Expr) -> bool {
    expr.walk().any(|part| part.class() == "WindowExpression")
}

pub(super) fn is_rank(function: &Expr) -> bool {
    matches!(function.class(), "Rank" | "DenseRank" | "PercentRank")
}

impl Resolver<'_> {
    pub(super) fn over(self, function: Expr, window: &WindowType, names: Names, at: &dyn Spanned) -> Resolved<Expr> {
        let ast::WindowSpec { window_name, partition_by, order_by, window_frame } = self.definition(window, names)?;
        self.refuse(at, [(window_name.is_some(), "a window that extends another")])?;
        let (partition, order) = (self.expressions(partition_by, names)?, self.sort_orders(order_by, &[], names)?);
        if order.is_empty() && functions::family(&function) == Some(Family::Window) {
            return Err(self.problem(at, "this function's window needs an ORDER BY"));
        }
        let ranked = is_rank(&function)
            .then(|| functions::call(function.class(), order.iter().map(|key| key.operand().clone()).collect()));
        let function = ranked.flatten().unwrap_or(function);
        if function.args().iter().chain(&partition).chain(&order).any(has_window) {
            return Err(self.problem(at, "a window function cannot hold another"));
        }
        let frame = match window_frame {
            Some(frame) => self.frame(frame, order.first(), at)?,
            None => Frame::default_for(&function, !order.is_empty()),
        };
        Ok(build::window(&function, &partition, &order, &frame))
    }

    fn definition<'n>(self, window: &'n WindowType, names: Names<'n>) -> Resolved<&'n ast::WindowSpec> {
        let mut name = match window {
            WindowType::WindowSpec(definition) => return Ok(definition),
            WindowType::NamedWindow(name) => name,
        };
        for _ in names.windows {
            match names
                .windows
                .iter()
                .find(|known| known.0.value.eq_ignore_ascii_case(&name.value))
                .map(|known| &known.1)
            {
                Some(NamedWindowExpr::WindowSpec(definition)) => return Ok(definition),
                Some(NamedWindowExpr::NamedWindow(other)) => name = other,
                None => break,
            }
        }
        let known = names.windows.iter().map(|known| known.0.value.as_str());
        Err(self.problem(&At(name), format!("unknown window `{}`", name.value)).suggest(&name.value, known))
    }

    fn frame(self, frame: &ast::WindowFrame, key: Option<&Expr>, at: &dyn Spanned) -> Resolved<Frame> {
        let ast::WindowFrame { units, start_bound, end_bound } = frame;
        self.refuse(at, [(*units == WindowFrameUnits::Groups, "a frame of GROUPS")])?;
        let rows = *units == WindowFrameUnits::Rows;
        let offset = |value: Expr| {
            let value = functions::evaluate(&value, &|_| None).unwrap_or(value);
            let like_key = key.map(Expr::data_type).filter(|key| !rows && key.is_numeric());
            Bound::Offset(like_key.map_or(value.clone(), |key| functions::cast(&value, key)))
        };
        let bound = |bound: &WindowFrameBound| {
            Ok(match bound {
                WindowFrameBound::CurrentRow => Bound::CurrentRow,
                WindowFrameBound::Preceding(None) => Bound::UnboundedPreceding,
                WindowFrameBound::Following(None) => Bound::UnboundedFollowing,
                WindowFrameBound::Preceding(Some(distance)) => {
                    offset(self.call("negative", vec![self.constant(distance)?], at)?)
                }
                WindowFrameBound::Following(Some(distance)) => offset(self.constant(distance)?),
            })
        };
        Ok(Frame {
            rows,
            from: bound(start_bound)?,
            to: end_bound.as_ref().map_or(Resolved::Ok(Bound::CurrentRow), bound)?,
        })
    }

    /// A plan that puts out `columns`. `compute` is asked for all of them that needs no window.
    pub(super) fn with_windows(
        self,
        columns: Vec<Expr>,
        compute: impl FnOnce(Vec<Expr>) -> Resolved<Plan>,
    ) -> Resolved<Plan> {
        let plain = columns.iter().filter(|column| !has_window(column)).cloned().collect_vec();
        if plain.len() == columns.len() {
            return compute(columns);
        }
        let mut inputs = Inputs { resolver: self, selected: plain.len(), columns: plain };
        let mut functions: Vec<Expr> = Vec::new();
        let mut over_windows = |column: &Expr| {
            if !has_window(column) {
                return column.to_attribute();
            }
            let column = inputs.extract(column);
            if column.operand().class() == "WindowExpression" {
                functions.push(column.clone());
                return column.to_attribute();
            }
            column.replace(&mut |part| {
                let function = (part.class() == "WindowExpression")
                    .then(|| part.alias(self.cx.fresh_id(), format!("_we{}", functions.len())))?;
                functions.push(function.clone());
                Some(function.to_attribute())
            })
        };
        let columns = columns.iter().map(&mut over_windows).collect_vec();
        let mut by_window: IndexMap<&[Expr], Vec<Expr>> = IndexMap::new();
        for function in &functions {
            let definition = function.operand().args().last().map_or(&[][..], Expr::args);
            by_window
                .entry(definition.split_last().map_or(&[], |(_frame, keys)| keys))
                .or_default()
                .push(function.clone());
        }
        let windowed = by_window.into_iter().try_fold(compute(inputs.columns)?, |child, (keys, functions)| {
            let (order, partition): (Vec<Expr>, Vec<Expr>) =
                keys.iter().cloned().partition(|key| key.class() == "SortOrder");
            self.cx.build(op::Window { functions: &functions, partition: &partition, order: &order, child: &child })
        })?;
        self.cx.build(op::Project { columns: &columns, child: &windowed })
    }
}

/// What is worked out beneath the windows.
struct Inputs<'a> {
    resolver: Resolver<'a>,
    columns: Vec<Expr>,
    /// How many of the columns the query itself selects.
    selected: usize,
}

impl Inputs<'_> {
    /// Rewrites an expression so that its windows and aggregates read columns of the input.
    fn extract(&mut self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| match part.as_call("WindowExpression") {
            Some([function, definition]) => {
                let function = match function.args() {
                    [call, filter @ ..] if is_aggregate(function) => function.with_args(
                        [vec![self.arguments(call)], filter.iter().map(|condition| self.extract(condition)).collect()]
                            .concat(),
                    ),
                    _ => self.arguments(function),
                };
                Some(part.with_args([function, self.arguments(definition)]))
            }
            None => (part.is_attribute() || is_aggregate(part)).then(|| self.column(part)),
        })
    }

    fn arguments(&mut self, call: &Expr) -> Expr {
        call.map_args(|arg| if arg.class() == "SortOrder" { self.arguments(arg) } else { self.column(arg) })
    }

    fn column(&mut self, value: &Expr) -> Expr {
        if value.is_constant() {
            return value.clone();
        }
        let same = |column: &&Expr| {
            if value.is_attribute() { column.id() == value.id() } else { column.operand().same_value(value) }
        };
        if let Some(known) = self.columns[if value.is_attribute() { 0 } else { self.selected }..].iter().find(same) {
            return known.to_attribute();
        }
        let number = self.columns[self.selected..].iter().filter(|column| !column.is_attribute()).count();
        let column = self.resolver.named(value, value.name().cloned().unwrap_or_else(|| format!("_w{number}").into()));
        self.columns.push(column.clone());
        column.to_attribute()
    }
}
