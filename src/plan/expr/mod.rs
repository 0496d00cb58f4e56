//! Generic expressions: a kind, arguments, a type and a few flags.

mod attribute_set;
mod build;
mod comparison;
mod function;
mod physical;
mod predicate;
mod print;
mod semantic;

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

pub use attribute_set::AttributeSet;
pub use comparison::Comparison;
pub use function::{Flags, Function};
pub use print::Template;
use serde::{Deserialize, Serialize};

use super::{DataType, Handle, Name, Plan, digest};

/// Spark's `exprId`: the identity of a column.
pub type ExprId = u32;
pub type Exprs = Arc<[Expr]>;

/// An immutable, shared expression tree. `==` compares structure; see also [`Expr::same_value`].
#[derive(Clone)]
pub struct Expr(Arc<Node>);

struct Node {
    kind: Kind,
    args: Box<[Expr]>,
    data_type: DataType,
    nullable: bool,
    flags: Flags,
    size: u32,
    handle: Option<Handle>,
    structure: u64,
    meaning: OnceLock<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Attribute {
        id: ExprId,
        name: Name,
    },
    /// Names its one argument.
    Alias {
        id: ExprId,
        name: Name,
    },
    Literal(Literal),
    Call(Arc<Function>),
    /// Sorts by the first argument. Any others are known to be in the same order.
    SortOrder {
        ascending: bool,
        nulls_first: bool,
    },
    /// Aggregates with the first argument, a call, over the rows that pass the second, if there is one.
    Aggregate {
        mode: Mode,
        distinct: bool,
        result: ExprId,
    },
    Subquery(Arc<Subquery>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Literal {
    /// As Spark prints it; none for null.
    pub text: Option<Name>,
    /// Days, months or microseconds, for the types that Spark stores so.
    pub stored: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::EnumString, strum::IntoStaticStr)]
pub enum Mode {
    Partial,
    PartialMerge,
    Final,
    Complete,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Subquery {
    pub id: ExprId,
    /// Logical until preparation replaces it.
    pub plan: Plan,
    pub role: Role,
    /// How it prints, as a [`Template`].
    pub prints: Name,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Role {
    Scalar,
    Exists,
    /// Tests whether the arguments are among the subquery's rows.
    In,
    /// Dynamic partition pruning: tests the argument against the keys of a join's other side.
    Pruning {
        build_keys: Exprs,
        key_indices: Vec<usize>,
        only_in_broadcast: bool,
    },
}

impl Expr {
    pub fn new(kind: Kind, args: impl Into<Box<[Expr]>>, data_type: DataType, nullable: bool) -> Self {
        Self::captured(kind, args.into(), data_type, nullable, None)
    }

    pub(super) fn captured(
        kind: Kind,
        args: Box<[Expr]>,
        data_type: DataType,
        nullable: bool,
        handle: Option<Handle>,
    ) -> Self {
        let own = match &kind {
            Kind::Call(function) => function.flags & Flags::INHERITED,
            Kind::Aggregate { .. } => Flags::AGGREGATE,
            Kind::Subquery(subquery) => Flags::SUBQUERY | subquery.plan.flags() & Flags::NONDETERMINISTIC,
            Kind::Attribute { .. } => Flags::ATTRIBUTE,
            _ => Flags::empty(),
        };
        let flags = args.iter().fold(own, |flags, arg| flags | arg.flags());
        let size = args.iter().fold(1, |size: u32, arg| size.saturating_add(arg.0.size));
        let structure = digest((&kind, &args, &data_type, nullable));
        Self(Arc::new(Node {
            kind,
            args,
            data_type,
            nullable,
            flags,
            size,
            handle,
            structure,
            meaning: OnceLock::new(),
        }))
    }

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn args(&self) -> &[Expr] {
        &self.0.args
    }

    pub fn data_type(&self) -> &DataType {
        &self.0.data_type
    }

    pub fn nullable(&self) -> bool {
        self.0.nullable
    }

    /// The [`Flags::INHERITED`] flags of everything in this tree.
    pub fn flags(&self) -> Flags {
        self.0.flags
    }

    /// The nodes in this tree, counting a shared one at each use.
    pub fn size(&self) -> usize {
        self.0.size as usize
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.0.flags.intersects(flags)
    }

    pub fn deterministic(&self) -> bool {
        !self.has(Flags::NONDETERMINISTIC)
    }

    /// The captured expression that this one is, or is a copy of with other arguments.
    pub fn handle(&self) -> Option<Handle> {
        self.0.handle
    }

    /// Catalyst's class name, which patterns match.
    pub fn class(&self) -> &str {
        match self.kind() {
            Kind::Attribute { .. } => "Attribute",
            Kind::Alias { .. } => "Alias",
            Kind::Literal(_) => "Literal",
            Kind::Call(function) => &function.name,
            Kind::SortOrder { .. } => "SortOrder",
            Kind::Aggregate { .. } => "AggregateExpression",
            Kind::Subquery(subquery) => match subquery.role {
                Role::Scalar => "ScalarSubquery",
                Role::Exists => "Exists",
                Role::In => "InSubquery",
                Role::Pruning { .. } => "DynamicPruningSubquery",
            },
        }
    }

    /// The arguments, if this is of the given class and has exactly `N`.
    pub fn as_call<const N: usize>(&self, class: &str) -> Option<&[Expr; N]> {
        self.args().try_into().ok().filter(|_| self.class() == class)
    }

    pub fn function(&self) -> Option<&Function> {
        match self.kind() {
            Kind::Call(function) => Some(function),
            _ => None,
        }
    }

    pub fn as_literal(&self) -> Option<&Literal> {
        match self.kind() {
            Kind::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    pub fn as_subquery(&self) -> Option<&Subquery> {
        match self.kind() {
            Kind::Subquery(subquery) => Some(subquery),
            _ => None,
        }
    }

    /// A numeric, date, time or interval literal's place on the number line.
    pub fn as_number(&self) -> Option<f64> {
        let literal = self.as_literal()?;
        let written = || literal.text.as_ref().filter(|_| self.data_type().is_numeric())?.parse().ok();
        literal.stored.map(|stored| stored as f64).or_else(written)
    }

    /// Spark's `foldable`: whether it has the same value for every row.
    pub fn is_constant(&self) -> bool {
        let varies =
            Flags::ATTRIBUTE | Flags::AGGREGATE | Flags::SUBQUERY | Flags::NONDETERMINISTIC | Flags::ORDER_SENSITIVE;
        !self.has(varies) && self.walk().all(|part| part.class() != "WindowExpression")
    }

    pub fn is_attribute(&self) -> bool {
        matches!(self.kind(), Kind::Attribute { .. })
    }

    /// The column that an attribute reads or an alias defines.
    pub fn id(&self) -> Option<ExprId> {
        match self.kind() {
            Kind::Attribute { id, .. } | Kind::Alias { id, .. } => Some(*id),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&Name> {
        match self.kind() {
            Kind::Attribute { name, .. } | Kind::Alias { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The attribute by which a parent reads an alias. Anything else stands for itself.
    pub fn to_attribute(&self) -> Expr {
        match self.kind() {
            Kind::Alias { id, name } => Self::attribute(*id, name.clone(), self.data_type().clone(), self.nullable()),
            _ => self.clone(),
        }
    }

    /// What an alias names, or a sort order sorts by. Anything else stands for itself.
    pub fn operand(&self) -> &Expr {
        match (self.kind(), self.args()) {
            (Kind::Alias { .. } | Kind::SortOrder { .. }, [operand, ..]) => operand,
            _ => self,
        }
    }

    pub fn with_nullable(&self, nullable: bool) -> Expr {
        if nullable == self.nullable() {
            return self.clone();
        }
        Self::captured(self.kind().clone(), self.args().into(), self.data_type().clone(), nullable, self.handle())
    }

    pub fn with_kind(&self, kind: Kind) -> Expr {
        Self::captured(kind, self.args().into(), self.data_type().clone(), self.nullable(), self.handle())
    }

    /// A subquery with another plan. Anything else stays as it is.
    pub fn with_plan(&self, plan: Plan) -> Expr {
        let replanned =
            |subquery: &Subquery| self.with_kind(Kind::Subquery(Arc::new(Subquery { plan, ..subquery.clone() })));
        self.as_subquery().map_or_else(|| self.clone(), replanned)
    }

    /// The same operation on other arguments of the same types.
    pub fn with_args(&self, args: impl Into<Box<[Expr]>>) -> Expr {
        let args = args.into();
        let nullable = match (self.kind(), &*args) {
            (Kind::Alias { .. }, [operand]) => operand.nullable(),
            _ => self.nullable(),
        };
        Self::captured(self.kind().clone(), args, self.data_type().clone(), nullable, self.handle())
    }

    /// This expression and everything in it, parents first. It does not enter subqueries.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending: smallvec::SmallVec<[&Expr; 8]> = smallvec::smallvec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.args().iter().rev());
            Some(next)
        })
    }

    /// The attributes that it reads, left to right, with repeats.
    pub fn attributes(&self) -> impl Iterator<Item = &Expr> {
        self.walk().filter(|expr| expr.is_attribute())
    }

    /// Whether every attribute that it reads is among `columns`.
    pub fn reads_only(&self, columns: &AttributeSet) -> bool {
        match self.kind() {
            Kind::Attribute { id, .. } => columns.contains(*id),
            _ => self.args().iter().all(|arg| arg.reads_only(columns)),
        }
    }

    /// Maps the arguments, sharing this node if none changes.
    pub fn map_args(&self, map: impl FnMut(&Expr) -> Expr) -> Expr {
        let args: smallvec::SmallVec<[Expr; 4]> = self.args().iter().map(map).collect();
        if *args == *self.args() { self.clone() } else { self.with_args(args.into_boxed_slice()) }
    }

    /// Replaces the outermost parts for which `replacement` has one.
    pub fn replace(&self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        replacement(self).unwrap_or_else(|| self.map_args(|arg| arg.replace(replacement)))
    }

    /// Rewrites the arguments, then the node that holds them.
    pub fn transform_up(&self, rewrite: &mut impl FnMut(Expr) -> Expr) -> Expr {
        let rebuilt = self.map_args(|arg| arg.transform_up(rewrite));
        rewrite(rebuilt)
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.0.structure == other.0.structure
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.structure);
    }
}
