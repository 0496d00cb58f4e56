//! Physical properties: how rows are spread over partitions, and what a parent asks of that.

use std::fmt::{self, Display};
use std::sync::Arc;

use itertools::Itertools;

use super::{Expr, Exprs};

/// How an operator's rows are spread.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Partitioning {
    Unknown(u32),
    Single,
    RoundRobin(u32),
    Hash(Exprs, u32),
    Range(Exprs, u32),
    Broadcast(BroadcastMode),
    /// Several descriptions of the same layout.
    Collection(Arc<[Partitioning]>),
}

/// What an operator requires of an input's partitioning.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Distribution {
    Unspecified,
    AllTuples,
    Clustered(Exprs),
    Ordered(Exprs),
    Broadcast(BroadcastMode),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum BroadcastMode {
    Identity,
    Hashed { keys: Exprs, null_aware: bool },
}

impl Partitioning {
    pub fn partitions(&self) -> u32 {
        match self {
            Self::Unknown(count) | Self::RoundRobin(count) | Self::Hash(_, count) | Self::Range(_, count) => *count,
            Self::Single | Self::Broadcast(_) => 1,
            Self::Collection(members) => members.first().map_or(0, Self::partitions),
        }
    }
}

fn listed(exprs: &[Expr]) -> impl Display {
    exprs.iter().format(", ")
}

impl Display for Partitioning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(count) => write!(f, "UnknownPartitioning({count})"),
            Self::Single => f.write_str("SinglePartition"),
            Self::RoundRobin(count) => write!(f, "RoundRobinPartitioning({count})"),
            Self::Hash(keys, count) => write!(f, "hashpartitioning({}, {count})", listed(keys)),
            Self::Range(order, count) => write!(f, "rangepartitioning({}, {count})", listed(order)),
            Self::Broadcast(mode) => mode.fmt(f),
            Self::Collection(members) => write!(f, "({})", members.iter().format(" or ")),
        }
    }
}

impl Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unspecified => f.write_str("any distribution"),
            Self::AllTuples => f.write_str("a single partition"),
            Self::Clustered(keys) => write!(f, "clustered({})", listed(keys)),
            Self::Ordered(order) => write!(f, "ordered({})", listed(order)),
            Self::Broadcast(mode) => mode.fmt(f),
        }
    }
}

impl Display for BroadcastMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identity => f.write_str("IdentityBroadcastMode"),
            Self::Hashed { keys, null_aware } => {
                write!(f, "HashedRelationBroadcastMode(List({}),{null_aware})", listed(keys))
            }
        }
    }
}
