//! Whether one input is distributed as required, and the exchange that makes it so.

use super::over;
use crate::builtins::Context;
use crate::plan::properties::{Distribution, Partitioning};
use crate::plan::{Plan, field, op};

pub fn satisfies(cx: &Context, plan: &Plan, required: &Distribution) -> bool {
    match required {
        Distribution::Unspecified => true,
        Distribution::Broadcast(_) => plan.get(field::BroadcastMode) == Some(required),
        _ => cx.partitioning(plan).satisfies(required, needs_all_keys(cx)),
    }
}

pub fn needs_all_keys(cx: &Context) -> bool {
    cx.settings.flag("spark.sql.requireAllClusterKeysForDistribution")
}

pub fn distribute(cx: &Context, child: &Plan, required: &Distribution) -> Plan {
    let partitioning = match required {
        _ if satisfies(cx, child, required) => return child.clone(),
        Distribution::Broadcast(_) => return over(cx, op::BroadcastExchange { mode: required, child, id: 0.0 }),
        Distribution::Clustered(keys) => Partitioning::Hash(keys.clone(), cx.settings.shuffle_partitions()),
        Distribution::Ordered(order) => Partitioning::Range(order.clone(), cx.settings.shuffle_partitions()),
        Distribution::AllTuples | Distribution::Unspecified => Partitioning::Single,
    };
    over(cx, op::Exchange { partitioning: &partitioning, child })
}
