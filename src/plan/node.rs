//! The plan tree.

use std::cell::RefCell;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use smallvec::SmallVec;

use super::expr::{Flags, Role, Subquery};
use super::view::ShuffleOrigin;
use super::{AttributeSet, Expr, Exprs, Handle, Name, Op, Operator, Phase, Relation, Value, digest, field};

/// An immutable, shared tree of operators. `==` compares structure. Make one with a [`super::Builder`].
///
/// A logical node beneath a physical one is Spark's `PlanLater`: a hole for whatever plan wins there.
#[derive(Clone)]
pub struct Plan(Arc<Node>);

struct Node {
    operator: Arc<Operator>,
    fields: Box<[Value]>,
    children: SmallVec<[Plan; 2]>,
    output: Exprs,
    origin: Origin,
    flags: Flags,
    own_flags: Flags,
    shape: u64,
    key: u64,
    columns: OnceLock<Box<AttributeSet>>,
}

/// Where a node came from. It plays no part in equality, and survives a change of children.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// The captured node that this one is, or is a copy of with other children.
    pub handle: Option<Handle>,
    /// The rule that made it, as `Strategy.rule`.
    pub rule: Option<Name>,
    /// Spark's logical link: the logical node that the rule was planning.
    pub link: Option<Plan>,
}

impl Plan {
    /// `fields` are in the operator's order, and `output` is what its `output` clause gives for them.
    pub fn new(operator: Arc<Operator>, fields: Box<[Value]>, output: Exprs, origin: Origin) -> Self {
        let mut own_flags = Flags::empty();
        let mut shape = super::digester();
        operator.index.hash(&mut shape);
        for (position, field) in fields.iter().enumerate().filter(|(_, field)| field.inputs().next().is_none()) {
            field.for_each_expr(&mut |expr| own_flags |= expr.flags());
            (position, field).hash(&mut shape);
        }
        Self::from_parts(operator, fields, output, origin, own_flags, shape.finish())
    }

    /// This node with other inputs that put out the same columns, so that nothing else needs working out again.
    pub(super) fn over_like_inputs(&self, fields: Box<[Value]>) -> Plan {
        let Node { operator, output, origin, own_flags, shape, .. } = &*self.0;
        Self::from_parts(operator.clone(), fields, output.clone(), origin.clone(), *own_flags, *shape)
    }

    fn from_parts(
        operator: Arc<Operator>,
        fields: Box<[Value]>,
        output: Exprs,
        origin: Origin,
        own_flags: Flags,
        shape: u64,
    ) -> Self {
        let children: SmallVec<[Plan; 2]> = fields.iter().flat_map(Value::inputs).cloned().collect();
        let flags = children.iter().fold(own_flags, |flags, child| flags | child.flags());
        let key = digest((shape, &children));
        let columns = OnceLock::new();
        Self(Arc::new(Node { operator, fields, children, output, origin, flags, own_flags, shape, key, columns }))
    }

    pub fn operator(&self) -> &Arc<Operator> {
        &self.0.operator
    }

    pub fn name(&self) -> &str {
        &self.0.operator.name
    }

    /// Whether it is a shuffle that a rule placed, and neither the query nor preparation.
    pub fn is_placed_by_rule(&self) -> bool {
        self.origin().rule.is_some() && self.get(field::Origin) == Some(ShuffleOrigin::EnsureRequirements)
    }

    pub fn is_logical(&self) -> bool {
        self.0.operator.phase == Phase::Logical
    }

    pub fn fields(&self) -> &[Value] {
        &self.0.fields
    }

    /// The table that a leaf or a scan reads.
    pub fn relation(&self) -> Option<&Arc<Relation>> {
        self.fields().iter().find_map(|field| if let Value::Relation(relation) = field { Some(relation) } else { None })
    }

    /// The tables beneath it, for a message: `orders+customer`.
    pub fn sources(&self) -> String {
        let relations = self.origin().link.as_ref().unwrap_or(self).walk().filter_map(Plan::relation);
        let names = relations.map(|relation| relation.short_name()).filter(|name| !name.is_empty());
        match names.sorted().dedup().collect_vec()[..] {
            [] => self.children().first().map_or("its input".to_owned(), Self::sources),
            [first, second, _, _, ref rest @ ..] => format!("{first}+{second}+{} more", rest.len() + 2),
            ref few => few.join("+"),
        }
    }

    /// Whether it is a physical node that only picks rows or columns.
    pub fn is_plumbing(&self) -> bool {
        self.is(Op::ProjectExec) || self.is(Op::FilterExec)
    }

    pub fn children(&self) -> &[Plan] {
        &self.0.children
    }

    /// The only child of a unary node.
    pub fn child(&self) -> Option<&Plan> {
        if let [child] = self.children() { Some(child) } else { None }
    }

    pub fn first_leaf(&self) -> &Plan {
        std::iter::successors(Some(self), |node| node.children().first()).last().unwrap_or(self)
    }

    pub fn output(&self) -> &Exprs {
        &self.0.output
    }

    /// The output as a set.
    pub fn columns(&self) -> &AttributeSet {
        self.0.columns.get_or_init(|| AttributeSet::of(self.output().iter()).into())
    }

    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    pub fn with_origin(&self, origin: Origin) -> Plan {
        let Node { operator, fields, output, own_flags, shape, .. } = &*self.0;
        Self::from_parts(operator.clone(), fields.clone(), output.clone(), origin, *own_flags, *shape)
    }

    /// The flags of every expression in this tree.
    pub fn flags(&self) -> Flags {
        self.0.flags
    }

    /// The flags of this node's own expressions.
    pub fn own_flags(&self) -> Flags {
        self.0.own_flags
    }

    /// A digest of the operator and its fields, leaving out the children.
    pub fn shape(&self) -> u64 {
        self.0.shape
    }

    /// A digest of the whole tree, by which facts about it are cached.
    pub fn key(&self) -> u64 {
        self.0.key
    }

    /// The expressions in this node's own fields.
    pub fn expressions(&self) -> Vec<&Expr> {
        let mut found = Vec::new();
        self.fields().iter().for_each(|field| field.for_each_expr(&mut |expr| found.push(expr)));
        found
    }

    /// The subqueries in this node's own expressions.
    pub fn subqueries(&self) -> Vec<&Subquery> {
        if !self.own_flags().contains(Flags::SUBQUERY) {
            return Vec::new();
        }
        self.expressions().into_iter().flat_map(Expr::walk).filter_map(Expr::as_subquery).collect()
    }

    /// The dynamic pruning filters anywhere in this tree.
    pub fn pruning_filters(&self) -> impl Iterator<Item = (&Expr, &Subquery)> {
        let nodes = self.walk_until(|node| !node.flags().contains(Flags::SUBQUERY));
        let holders = nodes.filter(|node| node.own_flags().contains(Flags::SUBQUERY));
        let subqueries = holders
            .flat_map(Plan::expressions)
            .flat_map(Expr::walk)
            .filter_map(|expr| Some((expr, expr.as_subquery()?)));
        subqueries.filter(|(_, subquery)| matches!(subquery.role, Role::Pruning { .. }))
    }

    /// The plans that this node holds but does not read as inputs. One that it reuses counts where it first appears.
    pub fn inner_plans(&self) -> Vec<&Plan> {
        let held =
            self.fields().iter().filter_map(|value| if let Value::Query(query) = value { Some(query) } else { None });
        let queries = held.filter(|query| self.original() != Some(query));
        queries.chain(self.subqueries().into_iter().map(|subquery| &subquery.plan)).collect()
    }

    /// This node and all beneath it, parents first. It does not enter subqueries.
    pub fn walk(&self) -> impl Iterator<Item = &Plan> {
        self.walk_until(|_| false)
    }

    /// Like [`Plan::walk`], but it does not go beneath a node that is `last`.
    pub fn walk_until(&self, last: impl Fn(&Plan) -> bool) -> impl Iterator<Item = &Plan> {
        let mut pending: SmallVec<[&Plan; 16]> = smallvec::smallvec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            if !last(next) {
                pending.extend(next.children().iter().rev());
            }
            Some(next)
        })
    }

    /// Whether it puts out the same columns as another plan, in the same order.
    pub fn has_columns_of(&self, other: &Plan) -> bool {
        self.output().iter().map(Expr::id).eq(other.output().iter().map(Expr::id))
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Plan {}

impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.key());
    }
}

impl Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut node = f.debug_struct(self.name());
        for (field, value) in self.operator().fields.iter().zip(self.fields()) {
            match value {
                Value::None => &mut node,
                Value::Plan(plan) | Value::Query(plan) => node.field(&field.name, plan),
                Value::List(items) => node.field(&field.name, items),
                other => node.field(&field.name, &format_args!("{other}")),
            };
        }
        node.finish()
    }
}

/// Facts about plans, each worked out once.
pub struct PerPlan<T>(RefCell<foldhash::HashMap<u64, T>>);

impl<T> Default for PerPlan<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> PerPlan<T> {
    pub fn of(&self, plan: &Plan, work_out: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.borrow().get(&plan.key()) {
            return known.clone();
        }
        let fact = work_out();
        self.0.borrow_mut().insert(plan.key(), fact.clone());
        fact
    }
}

/// The rule language's `join_type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
pub enum JoinType {
    Inner,
    Cross,
    LeftOuter,
    RightOuter,
    FullOuter,
    LeftSemi,
    LeftAnti,
    LeftSingle,
    Existence,
}

impl JoinType {
    pub fn is_inner(self) -> bool {
        matches!(self, Self::Inner | Self::Cross)
    }
}

impl From<JoinType> for Value {
    fn from(join_type: JoinType) -> Value {
        Value::symbol(<&str>::from(join_type))
    }
}
