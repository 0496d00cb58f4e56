//! Writes plans and expressions as entries, referring to Spark's own objects wherever they will do.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::plan::expr::{Flags, Function, Kind, Role};
use crate::plan::file::{Entry, FieldEntry, RoleEntry};
use crate::plan::{Expr, Handle, Name, Op, Plan, Trait, Value};

/// What Spark holds an object for.
#[derive(Default)]
struct Captured {
    plans: HashMap<Plan, Handle>,
    /// By an operator's own fields and its number of children.
    shapes: HashMap<(u64, usize), Handle>,
    exprs: HashMap<Expr, Handle>,
    /// By the function, the type and the number of arguments.
    calls: HashMap<u64, Handle>,
}

impl Captured {
    fn add_plan(&mut self, plan: &Plan) {
        let Some(handle) = plan.origin().handle.filter(|_| !self.plans.contains_key(plan)) else { return };
        self.plans.insert(plan.clone(), handle);
        self.shapes.entry(shape(plan)).or_insert(handle);
        plan.expressions().into_iter().for_each(|expr| self.add_expr(expr));
        plan.children().iter().for_each(|child| self.add_plan(child));
    }

    fn add_expr(&mut self, expr: &Expr) {
        let Some(handle) = expr.handle().filter(|_| !self.exprs.contains_key(expr)) else { return };
        self.exprs.insert(expr.clone(), handle);
        if expr.function().is_some() {
            self.calls.entry(signature(expr)).or_insert(handle);
        }
        expr.args().iter().for_each(|arg| self.add_expr(arg));
        expr.as_subquery().into_iter().for_each(|subquery| self.add_plan(&subquery.plan));
    }
}

fn shape(plan: &Plan) -> (u64, usize) {
    (plan.shape(), plan.children().len())
}

fn signature(call: &Expr) -> u64 {
    crate::plan::digest((call.function(), call.data_type(), call.args().len()))
}

/// Entries that follow those of a plan file. Each comes with the captured call that it is a copy of, if any.
pub struct Table {
    pub functions: IndexSet<Arc<Function>>,
    pub entries: Vec<(Entry, Option<Handle>)>,
    first: Handle,
    captured: Captured,
    written: HashMap<Expr, Handle>,
    /// The entry of the plan chosen for each subquery.
    subqueries: HashMap<Plan, Handle>,
}

impl Table {
    /// `query` was bound from a plan file of `captured` entries.
    pub fn new(query: &Plan, captured: usize) -> Self {
        let mut table = Self {
            functions: IndexSet::new(),
            entries: Vec::new(),
            first: captured as Handle,
            captured: Captured::default(),
            written: HashMap::default(),
            subqueries: HashMap::default(),
        };
        table.captured.add_plan(query);
        table
    }

    pub fn is_captured(&self, plan: &Plan) -> bool {
        self.captured.plans.contains_key(plan)
    }

    /// Has later expressions use this entry as the subquery's plan.
    pub fn plan_subquery(&mut self, query: &Plan, chosen: Handle) {
        self.subqueries.insert(query.clone(), chosen);
    }

    pub fn has_subquery(&self, query: &Plan) -> bool {
        self.subqueries.contains_key(query)
    }

    fn add(&mut self, entry: Entry, like: Option<Handle>) -> Handle {
        self.entries.push((entry, like));
        self.first + self.entries.len() as Handle - 1
    }

    pub fn operator<'a>(&mut self, name: &str, fields: impl IntoIterator<Item = (&'a str, FieldEntry)>) -> Handle {
        let fields = fields.into_iter().map(|(name, field)| (Name::from(name), field)).collect();
        self.add(Entry::Operator(name.into(), fields), None)
    }

    /// A logical node over the given entries in place of its children.
    pub fn logical(&mut self, plan: &Plan, children: &[Handle]) -> Handle {
        let captured = |plan| self.captured.plans.get(plan).copied();
        let same_children = plan.children().iter().map(captured).eq(children.iter().copied().map(Some));
        let unchanged = captured(plan).filter(|_| same_children);
        // Spark's Generate holds positions in its child's output.
        let original = self.captured.shapes.get(&shape(plan)).copied().filter(|_| !plan.is(Op::Generate)).or(unchanged);
        let Some(original) = original else {
            let mut children = children.iter().copied();
            let fields = self.fields(plan, &mut |_, _| children.next());
            let op = op_in_spark(plan);
            return self.operator(if op == Op::Other { plan.name() } else { op.into() }, fields);
        };
        let subqueries = plan.expressions().into_iter().filter(|expr| expr.has(Flags::SUBQUERY));
        let subqueries = subqueries.flat_map(Expr::walk).filter(|expr| expr.as_subquery().is_some());
        let mut replanned = self.exprs(subqueries);
        replanned.retain(|handle| *handle >= self.first);
        unchanged.filter(|_| replanned.is_empty()).unwrap_or_else(|| {
            let children = FieldEntry::List(children.iter().copied().map(FieldEntry::Plan).collect());
            let original = FieldEntry::Plan(original);
            self.operator(
                "Captured",
                [("original", original), ("children", children), ("subqueries", FieldEntry::Exprs(replanned))],
            )
        })
    }

    /// A logical tree as it stands.
    fn tree(&mut self, plan: &Plan) -> Handle {
        let children: Vec<_> = plan.children().iter().map(|child| self.tree(child)).collect();
        self.logical(plan, &children)
    }

    /// The fields that have values. `input` gives the entry for each child in turn.
    pub fn fields<'p>(&mut self, plan: &'p Plan, input: &mut Input) -> Vec<(&'p str, FieldEntry)> {
        plan.named_fields().filter_map(|(name, value)| Some((name, self.field(value, input)?))).collect()
    }

    pub fn field(&mut self, value: &Value, input: &mut Input) -> Option<FieldEntry> {
        Some(match value {
            Value::Bool(flag) => FieldEntry::Bool(*flag),
            Value::Number(number) => FieldEntry::Number(*number),
            Value::Text(text) => FieldEntry::Text(text.clone()),
            Value::Symbol(name) => FieldEntry::Symbol(name.clone()),
            Value::Expr(expr) => FieldEntry::Expr(self.expr(expr)),
            Value::Exprs(exprs) => FieldEntry::Exprs(self.exprs(exprs.iter())),
            Value::List(items) => FieldEntry::List(items.iter().filter_map(|item| self.field(item, input)).collect()),
            Value::Plan(plan) => FieldEntry::Plan(input(self, plan)?),
            Value::Query(plan) => FieldEntry::Query(self.tree(plan)),
            Value::DataType(data_type) => FieldEntry::DataType((**data_type).clone()),
            Value::None | Value::Relation(_) | Value::Partitioning(_) | Value::Distribution(_) => return None,
        })
    }

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Handle> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn expr(&mut self, expr: &Expr) -> Handle {
        let captured = self.captured.exprs.get(expr).copied();
        if let Some(handle) = captured.filter(|_| !expr.has(Flags::SUBQUERY)).or(self.written.get(expr).copied()) {
            return handle;
        }
        let args = self.exprs(expr.args());
        let query = expr.as_subquery().map(|subquery| match self.subqueries.get(&subquery.plan) {
            Some(chosen) => *chosen,
            None => self.tree(&subquery.plan),
        });
        let handle =
            captured.filter(|_| args.iter().chain(&query).all(|part| *part < self.first)).unwrap_or_else(|| {
                let entry = self.entry(expr, args, query.unwrap_or_default());
                self.add(entry, self.captured.calls.get(&signature(expr)).copied())
            });
        self.written.insert(expr.clone(), handle);
        handle
    }

    fn entry(&mut self, expr: &Expr, args: Vec<Handle>, plan: Handle) -> Entry {
        let (data_type, nullable) = (expr.data_type().clone(), expr.nullable());
        let operand = args.first().copied().unwrap_or_default();
        match expr.kind().clone() {
            Kind::Attribute { id, name } => Entry::Attribute(id, name, data_type, nullable),
            Kind::Alias { id, name } => Entry::Alias(id, name, operand),
            Kind::Literal(literal) => match literal.stored {
                Some(stored) => Entry::StoredLiteral(literal.text.unwrap_or_default(), stored, data_type),
                None => Entry::Literal(literal.text, data_type),
            },
            Kind::Call(function) => Entry::Call(self.functions.insert_full(function).0, args, data_type, nullable),
            Kind::SortOrder { ascending, nulls_first } => Entry::SortOrder { operand, ascending, nulls_first },
            Kind::Aggregate { mode, distinct, result } => {
                Entry::Aggregate { call: operand, filter: args.get(1).copied(), mode, distinct, result }
            }
            Kind::Subquery(subquery) => {
                let role = match subquery.role.clone() {
                    Role::Scalar => RoleEntry::Scalar,
                    Role::Exists => RoleEntry::Exists,
                    Role::In => RoleEntry::In,
                    Role::Pruning { build_keys, key_indices, only_in_broadcast } => {
                        RoleEntry::Pruning { build_keys: self.exprs(build_keys.iter()), key_indices, only_in_broadcast }
                    }
                };
                Entry::Subquery { id: subquery.id, plan, role, args, prints: subquery.prints.clone(), data_type }
            }
        }
    }
}

/// Gives the entry for an operator's input.
pub type Input<'a> = dyn FnMut(&mut Table, &Plan) -> Option<Handle> + 'a;

/// What Spark is given for a logical node. Should it plan a partial aggregate itself, it merges each group fully.
pub fn op_in_spark(plan: &Plan) -> Op {
    if plan.declares(Trait::PartialAggregate) { Op::Aggregate } else { plan.op() }
}
