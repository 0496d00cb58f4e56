//! Lambda functions, whose variables take their types from the arguments before them.

use itertools::Itertools;
use sqlparser::ast::{self, Spanned};

use super::scope::Names;
use super::{Resolved, Resolver};
use crate::plan::functions::{self, build};
use crate::plan::{Expr, Name};

impl Resolver<'_> {
    /// The argument of `function` that follows `earlier`.
    pub(super) fn lambda(
        self,
        lambda: &ast::LambdaFunction,
        (function, earlier): (&str, &[Expr]),
        names: Names,
        at: &dyn Spanned,
    ) -> Resolved<Expr> {
        let types = functions::named(function).iter().find_map(|signature| signature.variables(earlier));
        let types = types.filter(|types| types.len() >= lambda.params.len());
        let types = types.ok_or_else(|| self.unsupported(at, format!("this lambda function in `{function}`")))?;
        let variable = |(parameter, data_type): (&ast::LambdaFunctionParameter, _)| {
            let name = Name::from(&parameter.name.value);
            // Two lambdas that are written alike must be equal, as a key of GROUP BY and its copy are.
            let id = self.cx.stable_id((&name, &data_type, names.variables.len()));
            (name.clone(), build::variable(&name, id, data_type))
        };
        let own = lambda.params.iter().zip(types).map(variable).collect_vec();
        let body = self.expression(&lambda.body, Names { variables: &[&own, names.variables].concat(), ..names })?;
        Ok(build::lambda(body, own.into_iter().map(|(_, variable)| variable)))
    }
}
