//! Functions that make rows: in `FROM`, in a `LATERAL VIEW` or in the select list.

use itertools::Itertools;
use sqlparser::ast::{self, Spanned};

use super::scope::{Column, Names, Rows};
use super::{Resolved, Resolver, dotted, parts};
use crate::plan::functions::{self, Family};
use crate::plan::{Builder, DataType, Expr, Op, Plan, field, op};

pub(super) struct Generation {
    pub call: Expr,
    /// Whether it makes a row of nulls where it would make none.
    outer: bool,
    pub columns: Vec<Expr>,
}

impl Resolver<'_> {
    pub(super) fn table_function(
        self,
        input: Rows,
        name: &ast::ObjectName,
        args: &[ast::FunctionArg],
        alias: Option<&ast::TableAlias>,
    ) -> Resolved<Rows> {
        let (function, args) = (dotted(&parts(name)).to_lowercase(), self.plain_arguments(args, name)?);
        if function == "range" && input.plan.is(Op::OneRowRelation) {
            return self.aliased(self.range(&args, name)?, alias, "");
        }
        let (function, outer) =
            function.strip_suffix("_outer").map_or((function.as_str(), false), |plain| (plain, true));
        let is_generator =
            functions::named(function).first().is_some_and(|signature| signature.family == Family::Generator);
        self.refuse(name, [(!is_generator, &format!("the table function {function}"))])?;
        let args = args.into_iter().map(|arg| self.expression(arg, Names::of(&input.scope))).try_collect()?;
        let (mut scope, kept) = (input.scope.clone(), input.plan.output().to_vec());
        let (rows, generated) = self.generate(input, self.call(function, args, name)?, outer, ("", &[]), name)?;
        let named = self.aliased(self.cx.build(op::Project { columns: &generated, child: &rows.plan })?, alias, "")?;
        let columns = kept.into_iter().chain(named.plan.get(field::Columns).iter().cloned()).collect();
        scope.extend(named.scope.into_columns());
        Ok(Rows { plan: self.project(columns, rows.plan)?, scope })
    }

    pub(super) fn lateral_view(self, input: Rows, view: &ast::LateralView) -> Resolved<Rows> {
        let ast::LateralView { lateral_view: call, lateral_view_name, lateral_col_alias, outer } = view;
        let (generator, outer_call) = self
            .generator(call, Names::of(&input.scope))?
            .ok_or_else(|| self.unsupported(call, "LATERAL VIEW of this function"))?;
        Ok(self
            .generate(
                input,
                generator,
                *outer || outer_call,
                (&dotted(&parts(lateral_view_name)), lateral_col_alias),
                call,
            )?
            .0)
    }

    /// The input beside the rows that a generator makes of it, and the columns that it adds.
    pub(super) fn generate(
        self,
        input: Rows,
        generator: Expr,
        outer: bool,
        (table, names): (&str, &[ast::Ident]),
        at: &dyn Spanned,
    ) -> Resolved<(Rows, Vec<Expr>)> {
        let generation = self.generation(generator, outer, names, at)?;
        let mut scope = input.scope;
        let column = |attribute: &Expr| Column { table: table.into(), attribute: attribute.clone(), hidden: false };
        scope.extend(generation.columns.iter().map(column));
        Ok((Rows { plan: self.generated(&generation, input.plan)?, scope }, generation.columns))
    }

    pub(super) fn generation(
        self,
        call: Expr,
        outer: bool,
        names: &[ast::Ident],
        at: &dyn Spanned,
    ) -> Resolved<Generation> {
        let DataType::Struct(fields) = call.data_type().clone() else {
            return Err(self.problem(at, "this must make rows of structs"));
        };
        if !names.is_empty() && names.len() != fields.len() {
            return Err(self.problem(at, format!("there are {} names for {} columns", names.len(), fields.len())));
        }
        let columns = fields.iter().enumerate().map(|(position, field)| {
            let name = names.get(position).map_or(field.name.clone(), |name| name.value.as_str().into());
            let nullable = outer || !["pos", "key"].contains(&field.name.as_str());
            Expr::attribute(self.cx.fresh_id(), name, field.data_type.clone(), nullable)
        });
        Ok(Generation { call, outer, columns: columns.collect() })
    }

    pub(super) fn generated(self, generation: &Generation, child: Plan) -> Resolved<Plan> {
        let (Generation { call, outer, columns }, kept) = (generation, child.output().clone());
        self.cx.build(op::Generate { generator: call, kept: &kept, outer: *outer, generated: columns, child: &child })
    }
}
