//! The operators that Rust knows, each with the fields that Rust reads or gives. A declaration may have more.

use std::sync::Arc;

use super::members::JoinHint;
use crate::plan::convert::{Argument, Query, Typed};
use crate::plan::expr::Mode;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{Expr, JoinType, Plan, Relation, Type, Value};

/// One of this module's structs, from which a node can be built.
pub trait Fields: Clone {
    const OP: Op;

    /// In the order of [`Op::fields`].
    fn values(&self) -> impl Iterator<Item = Value>;
}

macro_rules! operators {
    ($($name:ident $(<$a:lifetime>)? { $($field:ident $(as $declared:literal)?: $ty:ty),* })*) => {
        /// Which of the known operators a node has.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, strum::EnumString, strum::IntoStaticStr)]
        pub enum Op {
            $($name,)*
            /// One that only the rules know.
            #[default]
            Other,
        }

        /// A node with its fields, to match on.
        pub enum View<'a> {
            $($name($name $(<$a>)?),)*
            Other,
        }

        impl Op {
            /// The names and types that its declaration must have.
            #[expect(clippy::extra_unused_lifetimes, reason = "the table's types use it")]
            pub(super) fn fields<'a>(self) -> Vec<(&'static str, Type)> {
                match self {
                    $(Self::$name => vec![$(([$($declared,)? stringify!($field)][0], <$ty>::ty())),*],)*
                    Self::Other => Vec::new(),
                }
            }
        }

        impl Plan {
            pub fn view(&self) -> View<'_> {
                match self.op() {
                    $(Op::$name => $name::of(self).map_or(View::Other, View::$name),)*
                    Op::Other => View::Other,
                }
            }
        }

        $(
            #[derive(Clone)]
            pub struct $name $(<$a>)? { $(pub $field: $ty),* }

            impl<'a> $name $(<$a>)? {
                /// None if the node has another operator.
                #[inline]
                pub fn of(plan: &'a Plan) -> Option<Self> {
                    let mut _values = plan.is(Op::$name).then(|| plan.viewed_fields())?;
                    Some(Self { $($field: Argument::from_value(_values.next()?)?),* })
                }
            }

            impl $(<$a>)? Fields for $name $(<$a>)? {
                const OP: Op = Op::$name;

                fn values(&self) -> impl Iterator<Item = Value> {
                    [$(self.$field.clone().into()),*].into_iter()
                }
            }
        )*
    };
}

operators! {
    // Logical.
    ReturnAnswer<'a> { child: &'a Plan }
    FileRelation<'a> { relation: &'a Arc<Relation>, output: &'a [Expr] }
    HiveRelation<'a> { relation: &'a Arc<Relation>, output: &'a [Expr] }
    InMemoryRelation { cached: Option<Query>, adaptive: bool }
    LocalRelation { rows: f64 }
    Range<'a> {
        relation: &'a Arc<Relation>, output: &'a [Expr], start: f64, end: f64, step: f64, num_slices: Option<f64>
    }
    Project<'a> { columns: &'a [Expr], child: &'a Plan }
    Filter<'a> { condition: &'a Expr, child: &'a Plan }
    Join<'a> {
        left: &'a Plan, right: &'a Plan, join_type as "type": JoinType, condition: Option<&'a Expr>,
        left_hint: Option<JoinHint<'a>>, right_hint: Option<JoinHint<'a>>, exists: Option<&'a Expr>
    }
    Aggregate<'a> { keys: &'a [Expr], results: &'a [Expr], child: &'a Plan }
    Window<'a> { functions: &'a [Expr], partition: &'a [Expr], order: &'a [Expr], child: &'a Plan }
    WindowGroupLimit<'a> { partition: &'a [Expr], limit: f64 }
    Sort<'a> { order: &'a [Expr], global: bool, child: &'a Plan }
    GlobalLimit<'a> { limit: f64, child: &'a Plan }
    LocalLimit<'a> { limit: f64, child: &'a Plan }
    Offset<'a> { offset: f64, child: &'a Plan }
    Tail { limit: f64 }
    Expand<'a> { projections: Vec<&'a [Expr]>, output: &'a [Expr], child: &'a Plan }
    Generate<'a> { generator: &'a Expr, kept: &'a [Expr], outer: bool, generated: &'a [Expr], child: &'a Plan }
    Sample<'a> {
        lower_bound: f64, upper_bound: f64, with_replacement: bool, seed: Option<f64>, variant: f64, child: &'a Plan
    }
    Union<'a> { children: Vec<&'a Plan> }
    UnionLoop<'a> { id: f64, anchor: &'a Plan, recursion: &'a Plan, output: &'a [Expr] }
    UnionLoopRef<'a> { loop_id: f64, output: &'a [Expr], accumulated: bool }
    Repartition<'a> { partitions: f64, shuffle: bool, child: &'a Plan }
    RepartitionByExpression<'a> { keys: &'a [Expr], partitions: Option<f64>, child: &'a Plan }
    RebalancePartitions<'a> { keys: &'a [Expr], partitions: Option<f64>, child: &'a Plan }
    DataWritingCommand<'a> { description: &'a str, planned: bool, child: &'a Plan, output: &'a [Expr] }
    OneRowRelation {} LogicalRDD {} Opaque {}

    // Logical, and only until the optimizer has run.
    Distinct<'a> { child: &'a Plan }
    Intersect<'a> { left: &'a Plan, right: &'a Plan, all: bool }
    Except<'a> { left: &'a Plan, right: &'a Plan, all: bool }
    Values<'a> { output: &'a [Expr], rows: Vec<&'a [Expr]> }
    Hint<'a> { strategy: JoinHint<'a>, child: &'a Plan }
    SubqueryRoot<'a> { parameters: &'a [Expr], joined: bool, scalar: bool, child: &'a Plan }
    LateralJoin<'a> {
        child: &'a Plan, subquery: &'a Expr, added: &'a [Expr], join_type as "type": JoinType, on: Option<&'a Expr>
    }
    SortedWrite<'a> { order: &'a [Expr], child: &'a Plan }

    // Physical.
    FileScan { split_bytes: Option<f64>, ignores_dictionaries: bool }
    InMemoryTableScan { cache: Query }
    ProjectExec<'a> { columns: &'a [Expr], child: &'a Plan }
    UnionExec { was_aligned: bool }
    SortExec<'a> { order: &'a [Expr], global: bool, child: &'a Plan }
    TakeOrderedAndProject<'a> { columns: &'a [Expr], child: &'a Plan }
    SortAggregate<'a> {
        keys: &'a [Expr], calls: &'a [Expr], results: &'a [Expr], child: &'a Plan, clustering: Option<&'a [Expr]>
    }
    WindowGroupLimitExec<'a> { mode: Mode, child: &'a Plan }
    Exchange<'a> { partitioning: &'a Partitioning, child: &'a Plan }
    BroadcastExchange<'a> { mode: &'a Distribution, child: &'a Plan, id: f64 }
    HiveTableScan {} FilterExec {} ExpandExec {} CoalesceExec {} LocalLimitExec {} GlobalLimitExec {} CollectLimit {}
    HashAggregate {} ObjectHashAggregate {} WindowExec {}
    BroadcastHashJoin {} ShuffledHashJoin {} SortMergeJoin {} BroadcastNestedLoopJoin {} CartesianProduct {}

    // Physical, and added by preparation.
    AdaptiveSparkPlan<'a> { child: &'a Plan }
    WholeStageCodegen<'a> { id: f64, child: &'a Plan }
    InputAdapter<'a> { child: &'a Plan }
    ColumnarToRow<'a> { child: &'a Plan }
    RowToColumnar<'a> { child: &'a Plan }
    ReusedExchange<'a> { output: &'a [Expr], original: Query }
    ReusedSubquery<'a> { output: &'a [Expr], original: Query }
    Subquery<'a> { label: &'a str, id: f64, child: &'a Plan }
    SubqueryBroadcast<'a> { label: &'a str, id: f64, key_indices: Vec<f64>, keys: &'a [Expr], child: &'a Plan }
    SubqueryAdaptiveBroadcast<'a> {
        label: &'a str, key_indices: Vec<f64>, only_in_broadcast: bool, logical: &'a str, keys: &'a [Expr],
        child: &'a Plan
    }
}
