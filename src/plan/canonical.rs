//! Spark's `sameResult`: whether two plans are the same but for their ids and names.

use foldhash::HashMap;

use super::expr::{Kind, Role};
use super::{Expr, ExprId, PerPlan, Plan, Value, digest};

/// Fields that only label a node.
const LABELS: [&str; 2] = ["id", "label"];

/// Digests that are equal for logical or physical plans with the same result. Each is worked out once.
#[derive(Default)]
pub struct Canonical(PerPlan<u64>);

impl Canonical {
    pub fn of(&self, plan: &Plan) -> u64 {
        if let Some(original) = plan.original() {
            return self.of(original);
        }
        self.0.of(plan, || {
            let mut scope = Scope::new(self, plan.children());
            scope.add_table_columns(plan);
            let compared = plan.named_fields().filter(|(name, _)| !LABELS.contains(name));
            compared.fold(plan.operator().index as u64, |so_far, (name, value)| match name.ends_with("filters") {
                true => digest((so_far, scope.filters(value.as_exprs()))),
                false => digest((so_far, scope.value(value))),
            })
        })
    }
}

/// Numbers the columns that one node sees: its inputs' by position, and then its own as they appear.
struct Scope<'a> {
    plans: &'a Canonical,
    numbers: HashMap<ExprId, usize>,
    next: usize,
}

impl<'a> Scope<'a> {
    fn new(plans: &'a Canonical, inputs: &[Plan]) -> Self {
        let width = inputs.iter().map(|input| input.output().len()).sum();
        let mut numbers = HashMap::with_capacity_and_hasher(width, Default::default());
        for (position, id) in inputs.iter().flat_map(|input| input.output().iter()).filter_map(Expr::id).enumerate() {
            numbers.entry(id).or_insert(position);
        }
        Self { plans, numbers, next: width }
    }

    /// A scan's columns are told apart by their places in its table.
    fn add_table_columns(&mut self, scan: &Plan) {
        let Some(table) = scan.relation().filter(|_| !scan.is_logical()) else { return };
        let places: HashMap<&str, usize> = table.columns.iter().map(|column| &*column.name).zip(0..).collect();
        for column in scan.expressions().into_iter().flat_map(Expr::attributes) {
            self.numbers.extend(column.id().zip(column.name().and_then(|name| places.get(&**name)).copied()));
        }
        self.next += table.columns.len();
    }

    fn number(&mut self, id: ExprId) -> usize {
        *self.numbers.entry(id).or_insert_with(|| {
            self.next += 1;
            self.next
        })
    }

    fn value(&mut self, value: &Value) -> u64 {
        match value {
            Value::Expr(expr) => self.expr(expr),
            Value::Exprs(exprs) => self.exprs(exprs),
            Value::List(items) => items.iter().fold(0, |so_far, item| digest((so_far, self.value(item)))),
            Value::Plan(plan) | Value::Query(plan) => self.plans.of(plan),
            Value::Partitioning(layout) => digest((layout.with_keys([]), self.exprs(layout.keys()))),
            // A broadcast's keys are bound by position already, and Spark compares them as it packs them.
            Value::Distribution(mode) => digest(mode.to_string()),
            plain => digest(plain),
        }
    }

    /// A scan's filters may come in any order, and one that could not prune does not count.
    fn filters(&mut self, filters: &[Expr]) -> u64 {
        let conjuncts = filters.iter().filter(|filter| !filter.is_dropped_pruning()).flat_map(Expr::conjuncts);
        conjuncts.fold(0, |sum: u64, conjunct| sum.wrapping_add(self.expr(&conjunct)))
    }

    fn exprs(&mut self, exprs: &[Expr]) -> u64 {
        exprs.iter().fold(0, |so_far, expr| digest((so_far, self.expr(expr))))
    }

    fn expr(&mut self, expr: &Expr) -> u64 {
        match expr.kind() {
            Kind::Attribute { id, .. } => digest((self.number(*id), expr.data_type())),
            Kind::Alias { .. } => digest(("alias", self.exprs(expr.args()))),
            Kind::Subquery(subquery) => {
                let keys = match &subquery.role {
                    Role::Pruning { build_keys, key_indices, .. } if subquery.plan.is_logical() => {
                        let mut built = Scope::new(self.plans, std::slice::from_ref(&subquery.plan));
                        digest((built.exprs(build_keys), key_indices))
                    }
                    _ => 0,
                };
                digest((expr.class(), self.plans.of(&subquery.plan), keys, self.exprs(expr.args())))
            }
            kind => {
                if let Kind::Aggregate { result, .. } = kind {
                    self.number(*result);
                }
                expr.meaning_from(&mut |part| self.expr(part))
            }
        }
    }
}
