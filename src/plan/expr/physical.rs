//! The forms that expressions take only in physical plans.

use std::sync::Arc;

use itertools::Itertools;

use super::{Expr, ExprId, Flags, Function, Kind, Mode};
use crate::plan::DataType;

const PRUNING: &str = "DynamicPruningExpression";

impl Expr {
    /// The same aggregate call as one stage runs it. Only a stage that sees the input's rows keeps the `FILTER`.
    pub fn in_mode(&self, mode: Mode) -> Expr {
        let &Kind::Aggregate { distinct, result, .. } = self.kind() else { return self.clone() };
        let kept = if matches!(mode, Mode::Partial | Mode::Complete) { usize::MAX } else { 1 };
        let args = self.args().iter().take(kept).cloned().collect();
        let kind = Kind::Aggregate { mode, distinct, result };
        Self::captured(kind, args, self.data_type().clone(), self.nullable(), self.handle())
    }

    /// An aggregate call's mode.
    pub fn mode(&self) -> Option<Mode> {
        if let Kind::Aggregate { mode, .. } = self.kind() { Some(*mode) } else { None }
    }

    /// This expression, reading each of `columns` by its position.
    pub fn bound_to(&self, columns: &[Expr]) -> Expr {
        self.replace(&mut |part| {
            let id = part.id().filter(|_| part.is_attribute())?;
            let (position, column) = columns.iter().find_position(|column| column.id() == Some(id))?;
            let prints = format!("input[{position}, {}, {}]", column.data_type(), column.nullable());
            Some(column.computed_by("BoundReference", prints, []))
        })
    }

    /// The number of columns, counting each field of a nested one.
    pub fn field_count(columns: &[Expr]) -> usize {
        fn fields_in(data_type: &DataType) -> usize {
            data_type.parts().map(fields_in).reduce(|sum, fields| sum + fields).unwrap_or(1)
        }
        columns.iter().map(|column| fields_in(column.data_type())).sum()
    }

    /// Marks a condition as one that prunes partitions while the query runs.
    pub fn as_pruning(&self) -> Expr {
        self.computed_by(PRUNING, "dynamicpruningexpression({0})", [self.clone()])
    }

    /// Whether this is what remains of a pruning filter that had no broadcast to reuse.
    pub fn is_dropped_pruning(&self) -> bool {
        self.as_call(PRUNING).is_some_and(|[condition]| condition.as_literal().is_some())
    }

    /// Gives every zero and every NaN in a value one form, so that equal keys have equal bytes.
    pub fn with_normalized_floats(&self, variable_id: &mut impl FnMut() -> ExprId) -> Expr {
        const KNOWN: &str = "KnownFloatingPointNormalized";
        let known = |value: Expr| value.computed_by(KNOWN, "knownfloatingpointnormalized({0})", [value.clone()]);
        match self.data_type() {
            data_type if !data_type.contains(&DataType::is_floating) || self.class() == KNOWN => self.clone(),
            _ if matches!(self.kind(), Kind::Alias { .. }) => {
                self.map_args(|operand| operand.with_normalized_floats(variable_id))
            }
            DataType::Struct(fields) => {
                let mut named = Vec::new();
                for field in fields.iter() {
                    let prints = format!("{{0}}.{}", field.name.replace('{', "{{"));
                    let value = call("GetStructField", prints, [self.clone()], &field.data_type);
                    named.extend([
                        Expr::literal(&field.name, DataType::String),
                        value.with_normalized_floats(variable_id),
                    ]);
                }
                let rebuilt = self.computed_by("CreateNamedStruct", "named_struct({0..})", named);
                let arms = [self.is_null(), Expr::null(self.data_type().clone()), rebuilt];
                known(self.computed_by("If", "if ({0}) {1} else {2}", arms))
            }
            DataType::Array(element) => {
                let variable = call("NamedLambdaVariable", format!("lambda arg#{}", variable_id()), [], element);
                let parts = [variable.with_normalized_floats(variable_id), variable];
                let lambda = call("LambdaFunction", "lambdafunction({0}, {1}, false)", parts, element);
                known(self.computed_by("ArrayTransform", "transform({0}, {1})", [self.clone(), lambda]))
            }
            _ => known(self.computed_by("NormalizeNaNAndZero", "normalizenanandzero({0})", [self.clone()])),
        }
    }

    /// A call that has this expression's type and nullability.
    fn computed_by(&self, class: &str, prints: impl AsRef<str>, args: impl Into<Box<[Expr]>>) -> Expr {
        call(class, prints, args, self.data_type()).with_nullable(self.nullable())
    }
}

fn call(class: &str, prints: impl AsRef<str>, args: impl Into<Box<[Expr]>>, data_type: &DataType) -> Expr {
    let function = Function::new(class, prints.as_ref(), Flags::empty());
    Expr::new(Kind::Call(Arc::new(function)), args, data_type.clone(), true)
}
