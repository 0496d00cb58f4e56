//! One `SELECT`: its list, and the clauses that can read the list.

use foldhash::HashSet;
use itertools::Itertools;
use sqlparser::ast::{self, OrderByKind, SelectItem, SelectItemQualifiedWildcardKind, Spanned};

use super::generate::Generation;
use super::grouping::{Grouping, aggregates, is_aggregate};
use super::literal::ordinal;
use super::scope::{Names, Rows};
use super::window::{has_window, is_rank};
use super::{At, Resolved, Resolver, dotted, name_of, parts, pretty};
use crate::plan::functions::{self, build};
use crate::plan::{AttributeSet, Builder, DataType, Expr, Name, Plan, op};

/// The select list, and after it the columns that later clauses need and it lacks.
struct List<'a> {
    columns: Vec<Expr>,
    grouping: Option<&'a Grouping>,
    /// Whether an expression that is in the list is read from there, and not worked out again.
    reuses: bool,
}

impl Resolver<'_> {
    pub(super) fn select(self, select: &ast::Select, order_by: Option<&ast::OrderBy>) -> Resolved<Plan> {
        let ast::Select {
            select_token: _,
            optimizer_hints,
            distinct,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window,
            qualify,
            window_before_qualify: _,
            value_table_mode,
            flavor,
        } = select;
        let foreign =
            select_modifiers.is_some() || exclude.is_some() || prewhere.is_some() || value_table_mode.is_some();
        self.refuse(
            select,
            [
                (into.is_some(), "SELECT INTO"),
                (matches!(distinct, Some(ast::Distinct::On(_))), "DISTINCT ON"),
                (
                    foreign
                        || top.is_some()
                        || !connect_by.is_empty()
                        || *flavor == ast::SelectFlavor::FromFirstNoSelect,
                    "this form of SELECT",
                ),
            ],
        )?;
        let distinct = *distinct == Some(ast::Distinct::Distinct);
        let hints = self.hints(optimizer_hints, select)?;
        let mut input =
            lateral_views.iter().try_fold(self.from(from, &hints)?, |rows, view| self.lateral_view(rows, view))?;
        let condition = selection.as_ref().map(|condition| self.condition(condition, Names::of(&input.scope), "WHERE"));
        input.plan = self.filter(condition.transpose()?, input.plan)?;
        let periods = self.time_window(group_by, &input.scope)?;
        let (input, visible, mut generation) = self.select_list(projection, input, named_window, periods.as_slice())?;

        let output = visible.iter().map(Expr::to_attribute).collect_vec();
        let by_name = output.iter().map(|column| (name_of(column), column.clone())).collect_vec();
        let after = [&by_name[..], periods.as_slice()].concat();
        let names = Names { windows: named_window, after: &after, ..Names::of(&input.scope) };
        let listed_first = Names { before: &by_name, ..names };
        let keys = self.grouping(group_by, &visible, &input.scope)?;
        let is_key = |name: &Name| {
            keys.iter()
                .flat_map(|grouping| &grouping.keys)
                .any(|key| key.name().is_some_and(|key| key.eq_ignore_ascii_case(name)))
        };
        let not_keys = by_name.iter().filter(|(name, _)| !is_key(name)).cloned().collect_vec();
        let having =
            having.as_ref().map(|having| self.boolean(having, Names { before: &not_keys, ..names })).transpose()?;
        let qualify = qualify.as_ref().map(|qualify| self.boolean(qualify, names)).transpose()?;
        let spread = self.expressions(if cluster_by.is_empty() { distribute_by } else { cluster_by }, listed_first)?;
        let order = match order_by {
            Some(order_by) => self.order_by(order_by, &output, listed_first)?,
            None if cluster_by.is_empty() => self.sort_orders(sort_by, &output, listed_first)?,
            None => spread.iter().map(Expr::ascending).collect(),
        };

        let late = generation.iter().map(|generation| &generation.call);
        let aggregated = having.is_some() || visible.iter().chain(late).chain(&order).chain(&qualify).any(aggregates);
        let grouping = keys.or_else(|| aggregated.then(Grouping::default));
        let mut list = List { reuses: distinct || grouping.is_some(), columns: visible, grouping: grouping.as_ref() };
        let (order, spread) = (self.lift_all(&order, &mut list), self.lift_all(&spread, &mut list));
        let carried = list.columns.iter().map(Expr::to_attribute).collect_vec();
        if distinct && carried.len() > output.len() {
            return Err(self.problem(select, "with DISTINCT, rows can be ordered only by what is selected"));
        }
        if let Some(condition) = qualify.as_ref().filter(|_| grouping.is_none()) {
            self.lift_all(&written_columns(condition), &mut list);
        }
        let qualify = qualify.map(|condition| self.lift(&condition, &mut list));
        let having = having.map(|condition| self.lift(&condition, &mut list));
        if let Some(generation) = &mut generation {
            generation.call = generation.call.map_args(|arg| {
                let input = (!arg.is_constant()).then(|| self.named(arg, "_gen_input"));
                list.columns.extend(input.clone());
                input.map_or_else(|| arg.clone(), |input| input.to_attribute())
            });
            list.columns.retain(|column| !generation.columns.contains(column));
        }

        let mut plan = self.with_windows(list.columns, |columns| {
            let computed = match &grouping {
                Some(grouping) => self.aggregate(grouping, columns, &input, select)?,
                None => self.cx.build(op::Project { columns: &columns, child: &input.plan })?,
            };
            self.filter(having, computed)
        })?;
        plan = self.filter(qualify, plan)?;
        if let Some(generation) = &generation {
            plan = self.generated(generation, plan)?;
        }
        plan = self.project(carried, plan)?;
        if distinct {
            plan = self.cx.build(op::Distinct { child: &plan })?;
        }
        plan = self.hinted(plan, &hints)?;
        if !spread.is_empty() {
            plan = self.cx.build(op::RepartitionByExpression { keys: &spread, child: &plan, partitions: None })?;
        }
        if !order.is_empty() {
            plan = self.cx.build(op::Sort { order: &order, global: order_by.is_some(), child: &plan })?;
        }
        self.project(output, plan)
    }

    /// The list's columns. A generator among them adds to the input, unless it must wait for an aggregate or a window.
    fn select_list(
        self,
        items: &[SelectItem],
        mut input: Rows,
        windows: &[ast::NamedWindowDefinition],
        known: &[(Name, Expr)],
    ) -> Resolved<(Rows, Vec<Expr>, Option<Generation>)> {
        let (mut columns, mut aliases, mut generated, mut late) = (Vec::new(), known.to_vec(), None, None);
        let starred = input.scope.visible().cloned().collect_vec();
        for item in items {
            let names = Names { windows, after: &aliases, ..Names::of(&input.scope) };
            let (expr, given) = match item {
                SelectItem::UnnamedExpr(expr) => (expr, &[][..]),
                SelectItem::ExprWithAlias { expr, alias } => (expr, std::slice::from_ref(alias)),
                SelectItem::ExprWithAliases { expr, aliases } => (expr, &aliases[..]),
                SelectItem::Wildcard(options) => {
                    columns.extend(self.without_exceptions(starred.clone(), options, names)?);
                    continue;
                }
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                    columns.extend(self.without_exceptions(self.star(name, names)?, options, names)?);
                    continue;
                }
                SelectItem::QualifiedWildcard(..) => return Err(self.unsupported(item, "`.*` after an expression")),
            };
            if let Some((generator, outer)) = self.generator(expr, names)? {
                if late.is_none() && (aggregates(&generator) || has_window(&generator)) {
                    columns.extend(late.insert(self.generation(generator, outer, given, expr)?).columns.clone());
                } else {
                    self.refuse_misplaced(std::slice::from_ref(&generator), expr, "a second generator")?;
                    let added;
                    (input, added) = self.generate(input, generator, outer, ("", given), expr)?;
                    columns.extend(added);
                    generated = Some(expr);
                }
                continue;
            }
            let value = self.expression(expr, names)?;
            self.deeper(value.size())?;
            let name = match given {
                [] => default_name(expr, &value),
                [alias] => Name::from(&alias.value),
                _ => return Err(self.problem(item, "only a generator takes several names")),
            };
            aliases.extend(given.first().map(|_| (name.clone(), shared(&value))));
            columns.push(self.named(&value, name));
        }
        // An alias that a later column reads is worked out once, for both.
        let read = columns.iter().flat_map(Expr::walk).filter(|part| part.class() == "CommonExpression");
        let read: HashSet<Expr> = read.map(|part| part.args()[0].clone()).collect();
        for column in columns.iter_mut().filter(|column| read.contains(column.operand())) {
            *column = column.map_args(shared);
        }
        match generated.filter(|_| columns.iter().any(aggregates)) {
            Some(generator) => Err(self.unsupported(generator, "a generator beside an aggregate")),
            None => Ok((input, columns, late)),
        }
    }

    /// The columns of a table, or the fields of a struct.
    pub(super) fn star(self, name: &ast::ObjectName, names: Names) -> Resolved<Vec<Expr>> {
        let path = parts(name);
        let owned = names
            .input
            .columns()
            .iter()
            .filter(|column| column.belongs_to(&path))
            .map(|column| column.attribute.clone())
            .collect_vec();
        if !owned.is_empty() {
            return Ok(owned);
        }
        let whole = self.column(&path, names)?;
        let DataType::Struct(fields) = whole.data_type() else {
            return Err(self.problem(name, format!("`{}` is neither a table nor a struct", dotted(&path))));
        };
        Ok(fields
            .iter()
            .enumerate()
            .filter_map(|(position, field)| Some(self.named(&build::field(&whole, position)?, &field.name)))
            .collect())
    }

    fn without_exceptions(
        self,
        mut columns: Vec<Expr>,
        options: &ast::WildcardAdditionalOptions,
        names: Names,
    ) -> Resolved<Vec<Expr>> {
        let ast::WildcardAdditionalOptions {
            wildcard_token: _,
            opt_ilike,
            opt_exclude,
            opt_except,
            opt_replace,
            opt_rename,
            opt_alias,
        } = options;
        let foreign = opt_ilike.is_some()
            || opt_exclude.is_some()
            || opt_replace.is_some()
            || opt_rename.is_some()
            || opt_alias.is_some();
        self.refuse(options, [(foreign, "this option of `*`")])?;
        for name in
            opt_except.iter().flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements))
        {
            let excepted = self.column(std::slice::from_ref(name), names)?;
            columns.retain(|column| column.id() != excepted.id());
            self.refuse(&At(name), [(columns.is_empty(), "a select list with no columns")])?;
        }
        self.deeper(columns.len())?;
        Ok(columns)
    }

    pub(super) fn order_by(self, order_by: &ast::OrderBy, output: &[Expr], names: Names) -> Resolved<Vec<Expr>> {
        let ast::OrderBy { kind, interpolate } = order_by;
        self.refuse(order_by, [(interpolate.is_some(), "INTERPOLATE")])?;
        match kind {
            OrderByKind::All(options) => output.iter().map(|column| self.directed(column, options, order_by)).collect(),
            OrderByKind::Expressions(items) => self.sort_orders(items, output, names),
        }
    }

    /// A whole number is a position in `output`, if there is one.
    pub(super) fn sort_orders(self, items: &[ast::OrderByExpr], output: &[Expr], names: Names) -> Resolved<Vec<Expr>> {
        let order = |item: &ast::OrderByExpr| {
            let ast::OrderByExpr { expr, options, with_fill } = item;
            self.refuse(item, [(with_fill.is_some(), "WITH FILL")])?;
            self.directed(&self.listed_or(expr, output, names)?, options, item)
        };
        items.iter().map(order).collect()
    }

    pub(super) fn listed_or(self, expr: &ast::Expr, list: &[Expr], names: Names) -> Resolved<Expr> {
        match ordinal(expr).filter(|_| !list.is_empty()) {
            Some(position) => position
                .checked_sub(1)
                .and_then(|index| list.get(index))
                .map(|column| column.operand().clone())
                .ok_or_else(|| {
                    self.problem(expr, format!("there is no column {position}: the select list has {}", list.len()))
                }),
            None => self.expression(expr, names),
        }
    }

    fn directed(self, key: &Expr, options: &ast::OrderByOptions, at: &dyn Spanned) -> Resolved<Expr> {
        let ast::OrderByOptions { sort, nulls_first } = options;
        self.refuse(at, [(matches!(sort, Some(ast::OrderBySort::Using(_))), "ORDER BY USING")])?;
        if !key.data_type().is_orderable() {
            return Err(self.problem(at, format!("values of type {} have no order", key.data_type())));
        }
        let ascending = *sort != Some(ast::OrderBySort::Desc);
        Ok(key.sort_order(ascending, nulls_first.unwrap_or(ascending)))
    }

    fn lift_all(self, exprs: &[Expr], list: &mut List) -> Vec<Expr> {
        exprs.iter().map(|expr| self.lift(expr, list)).collect()
    }

    /// Rewrites an expression to read only the list's columns, adding to the list what it must.
    fn lift(self, expr: &Expr, list: &mut List) -> Expr {
        let listed = AttributeSet::of(&list.columns);
        expr.replace(&mut |part| {
            if part.is_attribute() && listed.holds(part) || part.as_literal().is_some() {
                return Some(part.clone());
            }
            let is_key = list.grouping.is_some_and(|grouping| grouping.position(part).is_some());
            let is_whole = is_key || part.is_attribute() || is_aggregate(part) || part.class() == "WindowExpression";
            let value = part.inline(&list.columns);
            let known = list.columns.iter().find(|column| {
                (list.reuses || is_whole && !part.is_attribute()) && column.operand().same_value(&value)
            });
            known.map(Expr::to_attribute).or_else(|| {
                let column = is_whole.then(|| {
                    if value.is_attribute() { value.clone() } else { value.alias(self.cx.fresh_id(), pretty(&value)) }
                })?;
                list.columns.push(column.clone());
                Some(column.to_attribute())
            })
        })
    }
}

/// The columns that an expression names, in the order written. A rank's arguments are only copies of its order.
fn written_columns(expr: &Expr) -> Vec<Expr> {
    match expr.class() {
        "Attribute" => vec![expr.clone()],
        _ if is_rank(expr) => Vec::new(),
        _ => expr.args().iter().flat_map(written_columns).collect(),
    }
}

fn shared(value: &Expr) -> Expr {
    let is_cheap = value.is_attribute() || value.is_constant() || value.class() == "CommonExpression";
    functions::call("CommonExpression", vec![value.clone()]).filter(|_| !is_cheap).unwrap_or_else(|| value.clone())
}

fn default_name(written: &ast::Expr, value: &Expr) -> Name {
    match written {
        ast::Expr::Identifier(name) => name.value.as_str().into(),
        ast::Expr::CompoundIdentifier(path) => path.last().map_or(Name::new(), |name| name.value.as_str().into()),
        _ => pretty(value),
    }
}
