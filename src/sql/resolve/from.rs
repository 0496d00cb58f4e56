//! The `FROM` clause: tables, subqueries and joins.

use itertools::Itertools;
use sqlparser::ast::{self, JoinConstraint, JoinOperator, Spanned, TableFactor};

use super::hints::Hints;
use super::scope::{Column, Names, Rows};
use super::{At, Resolved, Resolver, dotted, name_of, parts};
use crate::plan::expr::{Role, Subquery};
use crate::plan::{AttributeSet, Builder, Expr, JoinType, Name, Plan, op};

impl Resolver<'_> {
    /// As in Spark, a comma binds as tightly as `JOIN`.
    pub(super) fn from(self, tables: &[ast::TableWithJoins], hints: &Hints) -> Resolved<Rows> {
        let mut so_far: Option<Rows> = None;
        let mut resolver = self;
        for ast::TableWithJoins { relation, joins } in tables {
            resolver = resolver.deeper(1)?;
            let mut rows = match so_far {
                Some(left) => resolver.join(left, relation, JoinType::Inner, &JoinConstraint::None, hints)?,
                None => resolver.factor(relation, hints)?,
            };
            for join in joins {
                let (join_type, constraint) = self.join_type(join)?;
                resolver = resolver.deeper(rows.plan.output().len() / 16)?;
                rows = resolver.join(rows, &join.relation, join_type, constraint, hints)?;
            }
            so_far = Some(rows);
        }
        so_far.map_or_else(|| Ok(Rows::named(self.cx.build(op::OneRowRelation {})?, "")), Ok)
    }

    fn join_type(self, join: &ast::Join) -> Resolved<(JoinType, &JoinConstraint)> {
        use JoinOperator::*;
        let ast::Join { relation: _, global, join_operator } = join;
        self.refuse(join, [(*global, "GLOBAL JOIN")])?;
        Ok(match join_operator {
            Join(on) | Inner(on) => (JoinType::Inner, on),
            CrossJoin(on) => (JoinType::Cross, on),
            Left(on) | LeftOuter(on) => (JoinType::LeftOuter, on),
            Right(on) | RightOuter(on) => (JoinType::RightOuter, on),
            FullOuter(on) => (JoinType::FullOuter, on),
            Semi(on) | LeftSemi(on) => (JoinType::LeftSemi, on),
            Anti(on) | LeftAnti(on) => (JoinType::LeftAnti, on),
            RightSemi(_) | RightAnti(_) => return Err(self.unsupported(join, "a right semi or anti join")),
            AsOf { .. } => return Err(self.unsupported(join, "ASOF JOIN")),
            CrossApply | OuterApply | StraightJoin(_) | ArrayJoin | LeftArrayJoin | InnerArrayJoin => {
                return Err(self.unsupported(join, "this kind of join"));
            }
        })
    }

    fn join(
        self,
        left: Rows,
        factor: &TableFactor,
        kind: JoinType,
        on: &JoinConstraint,
        hints: &Hints,
    ) -> Resolved<Rows> {
        if let TableFactor::Function { lateral: true, name, args, with_ordinality: false, alias } = factor
            && kind.is_inner()
            && *on == JoinConstraint::None
        {
            return self.table_function(left, name, args, alias.as_ref());
        }
        let (mut right, lateral) = match factor {
            TableFactor::Derived { lateral: true, subquery, alias, sample: None } => {
                let correlated = self.subquery(subquery, Role::Exists, Vec::new(), Names::of(&left.scope))?;
                let plan = correlated.as_subquery().map_or(&left.plan, |subquery| &subquery.plan.children()[0]);
                let rows = self.aliased(plan.clone(), alias.as_ref(), "")?;
                let root = |root: &Subquery| self.cx.with_children(&root.plan, std::slice::from_ref(&rows.plan));
                let lateral = correlated.as_subquery().map(|subquery| correlated.with_plan(root(subquery)));
                let allowed = kind.is_inner() || kind == JoinType::LeftOuter;
                self.refuse(factor, [(!allowed, "a LATERAL subquery in this kind of join")])?;
                (rows, lateral)
            }
            _ => (self.factor(factor, hints)?, None),
        };
        let shared: Vec<ast::Ident> = match on {
            JoinConstraint::Using(names) => names.iter().flat_map(parts).collect(),
            JoinConstraint::Natural => left
                .scope
                .visible()
                .map(name_of)
                .filter(|name| right.scope.has(name))
                .map(|name| name.as_str().into())
                .collect(),
            JoinConstraint::On(_) | JoinConstraint::None => Vec::new(),
            JoinConstraint::UsingAlias(..) => return Err(self.unsupported(factor, "an alias for USING")),
        };
        let key = |name: &ast::Ident| {
            let side = |rows: &Rows| {
                Resolver { outer: None, ..self }.column(std::slice::from_ref(name), Names::of(&rows.scope))
            };
            Ok((side(&left)?, side(&right)?))
        };
        let keys = shared.iter().map(key).collect::<Resolved<Vec<_>>>()?;
        let Rows { plan: left, mut scope } = left;
        let left_scope = matches!(kind, JoinType::LeftSemi | JoinType::LeftAnti).then(|| scope.clone());
        let left_width = scope.columns().len();
        scope.extend(std::mem::take(&mut right.scope).into_columns());
        let condition = match on {
            JoinConstraint::On(condition) => {
                Some(self.condition(condition, Names::of(&scope), "a join's condition")?)
            }
            _ => Expr::all(
                keys.iter()
                    .map(|(left, right)| self.call("=", vec![left.clone(), right.clone()], factor))
                    .collect::<Resolved<Vec<_>>>()?,
            ),
        };
        let plan = match lateral {
            Some(subquery) => {
                let added = scope.columns()[left_width..].iter().map(|column| column.attribute.clone());
                let added = added.map(|column| column.with_nullable(column.nullable() || !kind.is_inner()));
                let added = added.collect_vec();
                self.cx.build(op::LateralJoin {
                    child: &left,
                    subquery: &subquery,
                    added: &added,
                    join_type: kind,
                    on: condition.as_ref(),
                })?
            }
            None => self.cx.build(op::Join {
                left: &left,
                right: &right.plan,
                join_type: kind,
                condition: condition.as_ref(),
                left_hint: None,
                right_hint: None,
                exists: None,
            })?,
        };
        let mut scope = left_scope.unwrap_or(scope);
        match kind {
            JoinType::LeftOuter => scope.make_nullable(left_width..),
            JoinType::RightOuter => scope.make_nullable(..left_width),
            JoinType::FullOuter => scope.make_nullable(..),
            _ => {}
        }
        if keys.is_empty() {
            Ok(Rows { plan, scope })
        } else {
            self.merge_keys(Rows { plan, scope }, kind, &keys, factor)
        }
    }

    /// `USING` puts out each pair of keys as one column, before the others.
    fn merge_keys(self, joined: Rows, kind: JoinType, keys: &[(Expr, Expr)], at: &dyn Spanned) -> Resolved<Rows> {
        let mut rest = joined.scope.into_columns();
        let mut merged = Vec::new();
        for (left, right) in keys {
            let kept = if kind == JoinType::RightOuter { right } else { left };
            merged.push(match rest.iter().position(|column| column.attribute.id() == kept.id()) {
                Some(position) if kind != JoinType::FullOuter => rest.remove(position),
                _ => {
                    let either =
                        self.call("coalesce", vec![left.with_nullable(true), right.with_nullable(true)], at)?;
                    Column { table: Name::new(), attribute: self.named(&either, name_of(left)), hidden: false }
                }
            });
        }
        let keys = AttributeSet::of(keys.iter().flat_map(|(left, right)| [left, right]));
        rest.iter_mut().for_each(|column| column.hidden |= keys.holds(&column.attribute));
        let columns = merged.into_iter().chain(rest).sorted_by_key(|column| column.hidden).collect_vec();
        let plan = self.cx.build(op::Project {
            columns: &columns.iter().map(|column| column.attribute.clone()).collect_vec(),
            child: &joined.plan,
        })?;
        let read = |column: Column| Column { attribute: column.attribute.to_attribute(), ..column };
        Ok(Rows { plan, scope: columns.into_iter().map(read).collect() })
    }

    fn factor(self, factor: &TableFactor, hints: &Hints) -> Resolved<Rows> {
        let (plan, alias, name, sample) = match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_directives,
                inheritance,
            } => {
                let foreign =
                    *with_ordinality || json_path.is_some() || inheritance.is_some() || !index_directives.is_empty();
                let options = !with_hints.is_empty()
                    || !partitions.is_empty()
                    || args.as_ref().is_some_and(|args| args.settings.is_some());
                self.refuse(
                    factor,
                    [(version.is_some(), "time travel"), (foreign || options, "this option on a table")],
                )?;
                match args {
                    Some(args) if sample.is_none() => {
                        let rows = self.table_function(self.from(&[], hints)?, name, &args.args, alias.as_ref())?;
                        let called = alias.as_ref().map_or("", |alias| &alias.name.value);
                        return Ok(Rows { plan: self.hinted_join(rows.plan, Some(called), hints)?, ..rows });
                    }
                    Some(_) => return Err(self.unsupported(factor, "a sample of a table function")),
                    None => (self.table(&parts(name))?, alias, dotted(&parts(name)), sample),
                }
            }
            TableFactor::Derived { lateral: _, subquery, alias, sample } => {
                (self.query(subquery)?, alias, String::new(), sample)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let rows = self.from(std::slice::from_ref(table_with_joins), hints)?;
                match alias {
                    Some(_) => {
                        (self.project(rows.scope.visible().cloned().collect(), rows.plan)?, alias, String::new(), &None)
                    }
                    None => return Ok(rows),
                }
            }
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source: ast::PivotValueSource::List(values),
                default_on_null: None,
                alias,
            } => {
                let plan = self.pivot(self.factor(table, hints)?, aggregate_functions, value_column, values)?;
                (plan, alias, String::new(), &None)
            }
            TableFactor::Unpivot {
                table,
                value: ast::Expr::Identifier(value),
                name,
                columns,
                null_inclusion,
                alias,
            } => {
                let keeps_nulls = *null_inclusion == Some(ast::NullInclusion::IncludeNulls);
                let plan = self.unpivot(self.factor(table, hints)?, [name, value], columns, keeps_nulls)?;
                (plan, alias, String::new(), &None)
            }
            TableFactor::Pivot { .. } => return Err(self.unsupported(factor, "this form of PIVOT")),
            TableFactor::Unpivot { .. } | TableFactor::UnpivotExpr { .. } => {
                return Err(self.unsupported(factor, "UNPIVOT into several columns"));
            }
            TableFactor::MatchRecognize { .. } => return Err(self.unsupported(factor, "MATCH_RECOGNIZE")),
            _ => return Err(self.unsupported(factor, "this table function")),
        };
        let plan = sample.as_ref().map_or(Ok(plan.clone()), |sample| self.sampled(plan, sample, factor))?;
        let qualified = format!("spark_catalog.{}", self.catalog.qualified_in(self.database, &name));
        let rows = self.aliased(plan, alias.as_ref(), &qualified)?;
        let called = alias.as_ref().map_or(name.as_str(), |alias| &alias.name.value);
        Ok(Rows { plan: self.hinted_join(rows.plan, Some(called), hints)?, scope: rows.scope })
    }

    /// Gives a plan's columns the names in its alias.
    pub(super) fn aliased(self, plan: Plan, alias: Option<&ast::TableAlias>, otherwise: &str) -> Resolved<Rows> {
        let Some(ast::TableAlias { explicit: _, name, columns, at }) = alias else {
            return Ok(Rows::named(plan, otherwise));
        };
        self.refuse(
            &At(name),
            [(at.is_some() || columns.iter().any(|column| column.data_type.is_some()), "this form of alias")],
        )?;
        let names = columns.iter().map(|column| Name::from(&column.name.value)).collect_vec();
        Ok(Rows::named(self.renamed(plan, &names, &At(name))?, &name.value))
    }

    /// With no names, the columns keep their own.
    pub(super) fn renamed(self, plan: Plan, names: &[Name], at: &dyn Spanned) -> Resolved<Plan> {
        match names.len() {
            0 => Ok(plan),
            count if count != plan.output().len() => {
                Err(self.problem(at, format!("there are {count} names for {} columns", plan.output().len())))
            }
            _ => self.project(
                plan.output().iter().zip(names).map(|(column, name)| self.named(column, name)).collect(),
                plan,
            ),
        }
    }
}
