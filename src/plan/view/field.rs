//! The fields that Rust reads on whichever operator has them, users' operators too.

use super::members::{BuildSide, KeyLists, ShuffleOrigin};
use crate::plan::convert::{Argument, Query, Typed};
use crate::plan::properties::Distribution;
use crate::plan::{self, Expr, Type};

/// One of this module's structs, which stands for a field in [`plan::Plan::get`].
pub trait CommonField<'a> {
    const ID: Common;
    /// Its default is what an operator without the field gives.
    type Value: Argument<'a> + Default;
}

macro_rules! fields {
    ($($name:ident = $declared:literal: $ty:ty),* $(,)?) => {
        #[derive(Debug, Clone, Copy)]
        pub enum Common { $($name),* }

        impl Common {
            pub(super) const NAMES: &[&str] = &[$($declared),*];

            #[expect(clippy::extra_unused_lifetimes, reason = "the table's types use it")]
            pub(super) fn declaration<'a>(self) -> (&'static str, Type) {
                match self { $(Self::$name => ($declared, <$ty>::ty())),* }
            }
        }

        $(
            pub struct $name;

            impl<'a> CommonField<'a> for $name {
                const ID: Common = Common::$name;
                type Value = $ty;
            }
        )*
    };
}

fields! {
    Condition = "condition": Option<&'a Expr>, Columns = "columns": &'a [Expr], Partition = "partition": &'a [Expr],
    Generator = "generator": Option<&'a Expr>, Rows = "rows": Option<f64>, Size = "size": Option<f64>,
    // Of aggregates.
    Keys = "keys": &'a [Expr], Calls = "calls": &'a [Expr], Results = "results": &'a [Expr],
    Clustering = "clustering": Option<&'a [Expr]>, Copies = "copies": f64,
    // Of joins.
    JoinType = "type": Option<plan::JoinType>, Exists = "exists": Option<&'a Expr>, JoinKeys = "keys": KeyLists<'a>,
    Build = "build": Option<BuildSide>,
    // Of scans.
    PartitionFilters = "partition_filters": &'a [Expr], DataFilters = "data_filters": &'a [Expr],
    Buckets = "buckets": Option<Vec<f64>>, IgnoresBuckets = "ignores_buckets": bool,
    SplitBytes = "split_bytes": Option<f64>,
    // Of exchanges and subqueries.
    Id = "id": f64, Origin = "origin": Option<ShuffleOrigin>, BroadcastMode = "mode": Option<&'a Distribution>,
    Label = "label": &'a str, Original = "original": Option<Query>,
}
