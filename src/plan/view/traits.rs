//! The traits that Rust asks about. The rule files declare them, and say what each means.

use super::field::Common;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum Trait {
    // Of logical operators.
    SameRows,
    PlannedOnce,
    PartialAggregate,
    // Of physical operators.
    AdaptiveInput,
    Aggregate,
    AlsoRows,
    AnyColumnOrder,
    Bucketed,
    Codegen,
    Columnar,
    Exchange,
    HashAggregate,
    LocalRows,
    MergesPartitions,
    NeedsProjection,
    OneTask,
    OutsideAqe,
    Prepared,
    PythonEval,
    ShuffledJoin,
    SortsPassThrough,
}

impl Trait {
    /// The fields that Rust reads or sets on every operator with this trait.
    pub(super) fn fields(self) -> &'static [Common] {
        use Common::*;
        match self {
            Self::PartialAggregate => &[Keys, Results, Copies],
            Self::Aggregate | Self::HashAggregate => &[Keys, Calls, Results, Clustering],
            Self::Bucketed => &[IgnoresBuckets],
            Self::Exchange => &[Id],
            Self::ShuffledJoin => &[JoinKeys],
            _ => &[],
        }
    }

    /// Whether facts follow from it. Those are worked out without running any rule, so it can have no condition.
    pub(super) fn is_logical(self) -> bool {
        matches!(self, Self::SameRows | Self::PlannedOnce | Self::PartialAggregate)
    }
}
