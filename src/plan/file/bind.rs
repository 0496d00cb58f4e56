//! Turns a plan file's table into a tree of declared operators.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Entry, FieldEntry, PlanFile, RoleEntry};
use crate::plan::builder::arrange;
use crate::plan::expr::{Kind, Literal, Role, Subquery};
use crate::plan::{Builder, DataType, Expr, Handle, Name, Op, Origin, Phase, Plan, Value};
use crate::source::Problem;

/// The deepest nesting of operators and expressions, together.
pub const MAX_DEPTH: u32 = 10_000;
/// The limits on a plan's operators and expressions together, and on its operators alone.
const MAX_WHOLE: Extent = Extent { depth: MAX_DEPTH, size: 5_000_000 };
const MAX_OPERATORS: Extent = Extent { depth: 2_500, size: 100_000 };

impl PlanFile {
    /// The logical plan. On failure, the entry at fault comes with the problem.
    pub fn bind(&self, builder: &impl Builder) -> Result<Plan, (Handle, Problem)> {
        let mut binder = Binder { file: self, builder, bound: HashMap::default(), extents: Extents::default() };
        binder.bound.reserve(self.entries.len());
        for (&handle, entry) in &self.entries {
            binder.add(handle, entry).map_err(|problem| (handle, problem))?;
        }
        binder.plan(self.root).map_err(|problem| (self.root, problem))
    }
}

/// Of a tree, in which a shared part counts each time that it is used.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    size: u64,
}

impl Extent {
    fn beside(self, other: Self) -> Self {
        Self { depth: self.depth.max(other.depth), size: self.size + other.size }
    }

    /// With one more node on top, if that is within `limit`.
    fn topped(self, limit: Self, parts: &str) -> Result<Self, Problem> {
        if self.depth >= limit.depth {
            return Err(Problem::new(format!("the plan's {parts} are nested more than {} deep", limit.depth)));
        }
        if self.size >= limit.size {
            return Err(Problem::new(format!("the plan has more than {} {parts}", limit.size)));
        }
        Ok(Self { depth: self.depth + 1, size: self.size + 1 })
    }
}

#[derive(Clone, Copy, Default)]
struct Extents {
    whole: Extent,
    operators: Extent,
}

struct Binder<'a, B> {
    file: &'a PlanFile,
    builder: &'a B,
    bound: HashMap<Handle, (Value, Extents)>,
    /// Of what the entry in hand has referred to so far.
    extents: Extents,
}

impl<B: Builder> Binder<'_, B> {
    fn add(&mut self, handle: Handle, entry: &Entry) -> Result<(), Problem> {
        self.extents = Extents::default();
        let value = self.entry(handle, entry)?;
        let mut extents = self.extents;
        extents.whole = extents.whole.topped(MAX_WHOLE, "operators and expressions")?;
        if matches!(entry, Entry::Operator(..)) {
            extents.operators = extents.operators.topped(MAX_OPERATORS, "operators")?;
        }
        self.bound.insert(handle, (value, extents));
        Ok(())
    }

    fn entry(&mut self, handle: Handle, entry: &Entry) -> Result<Value, Problem> {
        let like = |operand: &Expr| (operand.data_type().clone(), operand.nullable());
        let (kind, args, (data_type, nullable)) = match entry {
            Entry::Operator(name, fields) => return self.operator(handle, name, fields).map(Value::Plan),
            Entry::Attribute(id, name, data_type, nullable) => {
                (Kind::Attribute { id: *id, name: name.clone() }, Vec::new(), (data_type.clone(), *nullable))
            }
            Entry::Alias(id, name, operand) => {
                let operand = self.expr(*operand)?;
                (Kind::Alias { id: *id, name: name.clone() }, vec![operand.clone()], like(&operand))
            }
            Entry::Literal(text, data_type) => {
                let literal = Literal { text: text.clone(), stored: None };
                (Kind::Literal(literal), Vec::new(), (data_type.clone(), text.is_none()))
            }
            Entry::StoredLiteral(text, stored, data_type) => {
                let literal = Literal { text: Some(text.clone()), stored: Some(*stored) };
                (Kind::Literal(literal), Vec::new(), (data_type.clone(), false))
            }
            Entry::Call(function, args, data_type, nullable) => {
                let function = self.file.functions.get(*function).ok_or_else(|| missing("function", function))?;
                (Kind::Call(function.clone()), self.exprs(args)?, (data_type.clone(), *nullable))
            }
            &Entry::SortOrder { operand, ascending, nulls_first } => {
                let operand = self.expr(operand)?;
                (Kind::SortOrder { ascending, nulls_first }, vec![operand.clone()], like(&operand))
            }
            &Entry::Aggregate { call, filter, mode, distinct, result } => {
                let call = self.expr(call)?;
                let args = [vec![call.clone()], self.exprs(filter.as_slice())?].concat();
                (Kind::Aggregate { mode, distinct, result }, args, like(&call))
            }
            Entry::Subquery { id, plan, role, args, prints, data_type } => {
                let (plan, role) = (self.plan(*plan)?, self.role(role)?);
                let nullable = matches!(role, Role::Scalar | Role::In);
                let subquery = Subquery { id: *id, plan, role, prints: prints.clone() };
                self.builder.reserve_id(*id);
                (Kind::Subquery(Arc::new(subquery)), self.exprs(args)?, (data_type.clone(), nullable))
            }
        };
        if let Kind::Attribute { id, .. } | Kind::Alias { id, .. } | Kind::Aggregate { result: id, .. } = kind {
            self.builder.reserve_id(id);
        }
        Ok(Value::Expr(Expr::captured(kind, args.into(), data_type, nullable, Some(handle))))
    }

    fn role(&mut self, role: &RoleEntry) -> Result<Role, Problem> {
        Ok(match role {
            RoleEntry::Scalar => Role::Scalar,
            RoleEntry::Exists => Role::Exists,
            RoleEntry::In => Role::In,
            RoleEntry::Pruning { build_keys, key_indices, only_in_broadcast } => {
                if let Some(index) = key_indices.iter().find(|index| **index >= build_keys.len()) {
                    return Err(missing("build key", index));
                }
                let (build_keys, key_indices) = (self.exprs(build_keys)?.into(), key_indices.clone());
                Role::Pruning { build_keys, key_indices, only_in_broadcast: *only_in_broadcast }
            }
        })
    }

    fn operator(&mut self, handle: Handle, name: &Name, fields: &IndexMap<Name, FieldEntry>) -> Result<Plan, Problem> {
        let given = fields.iter().map(|(name, field)| Ok((name.as_str(), self.field(field)?)));
        let given: Vec<(&str, Value)> = given.collect::<Result<_, Problem>>()?;
        let declared = |name: &str| self.builder.operator(name).filter(|operator| operator.phase == Phase::Logical);
        let (operator, given) = match (declared(name), declared(Op::Opaque.into())) {
            (Some(operator), _) => (operator, given),
            (None, Some(opaque)) => (opaque, opaque_fields(handle, name, given)),
            (None, None) => return Err(Problem::new(format!("the rules do not declare the operator {name}"))),
        };
        let origin = Origin { handle: Some(handle), ..Origin::default() };
        Ok(self.builder.assemble(operator, arrange(operator, given)?, origin))
    }

    fn field(&mut self, field: &FieldEntry) -> Result<Value, Problem> {
        Ok(match field {
            FieldEntry::Bool(value) => Value::Bool(*value),
            FieldEntry::Number(number) => Value::Number(*number),
            FieldEntry::Text(text) => Value::Text(text.clone()),
            FieldEntry::Symbol(name) => Value::Symbol(name.clone()),
            FieldEntry::Expr(handle) => Value::Expr(self.expr(*handle)?),
            FieldEntry::Exprs(handles) => Value::Exprs(self.exprs(handles)?.into()),
            FieldEntry::Plan(handle) => Value::Plan(self.plan(*handle)?),
            FieldEntry::Query(handle) => Value::Query(self.plan(*handle)?),
            FieldEntry::Relation(index) => {
                Value::Relation(self.file.relations.get(*index).ok_or_else(|| missing("relation", index))?.clone())
            }
            FieldEntry::DataType(data_type) => Value::DataType(Arc::<DataType>::new(data_type.clone())),
            FieldEntry::List(items) => {
                Value::list(items.iter().map(|item| self.field(item)).collect::<Result<Vec<_>, _>>()?)
            }
        })
    }

    fn earlier(&mut self, handle: Handle) -> Option<&Value> {
        let (value, extents) = self.bound.get(&handle)?;
        self.extents.whole = self.extents.whole.beside(extents.whole);
        self.extents.operators = self.extents.operators.beside(extents.operators);
        Some(value)
    }

    fn expr(&mut self, handle: Handle) -> Result<Expr, Problem> {
        self.earlier(handle).and_then(Value::as_expr).cloned().ok_or_else(|| missing("earlier expression", handle))
    }

    fn exprs(&mut self, handles: &[Handle]) -> Result<Vec<Expr>, Problem> {
        handles.iter().map(|handle| self.expr(*handle)).collect()
    }

    fn plan(&mut self, handle: Handle) -> Result<Plan, Problem> {
        self.earlier(handle).and_then(Value::as_plan).cloned().ok_or_else(|| missing("earlier operator", handle))
    }
}

/// Sorts an unknown operator's fields into its inputs and its expressions.
fn opaque_fields<'a>(handle: Handle, name: &Name, given: Vec<(&'a str, Value)>) -> Vec<(&'a str, Value)> {
    let (mut kept, rest): (Vec<_>, Vec<_>) = given.into_iter().partition(|(name, _)| ["output", "size"].contains(name));
    let children: Vec<Plan> = rest.iter().flat_map(|(_, value)| value.inputs()).cloned().collect();
    let mut expressions = Vec::new();
    rest.iter().for_each(|(_, value)| value.for_each_expr(&mut |expr| expressions.push(expr.clone())));
    kept.extend([
        ("name", name.clone().into()),
        ("entry", f64::from(handle).into()),
        ("children", children.into()),
        ("expressions", expressions.into()),
    ]);
    kept
}

fn missing(what: &str, number: impl std::fmt::Display) -> Problem {
    Problem::new(format!("there is no {what} {number}"))
}
