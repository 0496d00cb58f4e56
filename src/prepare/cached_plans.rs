//! Plans the query behind each cached table, as Spark did when the table was cached.

use super::{Preparation, Purpose, Scope};
use crate::plan::convert::Query;
use crate::plan::{Builder, Plan, op};

pub fn plan(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    let with_plan = |scan: &Plan| {
        let Query(cache) = op::InMemoryTableScan::of(scan)?.cache;
        let op::InMemoryRelation { cached, adaptive } = op::InMemoryRelation::of(&cache)?;
        let query = &cached.filter(|query| query.0.is_logical())?.0;
        let known = preparation.caches.borrow().get(query).cloned();
        let prepared = match known {
            Some(prepared) => prepared,
            None => preparation.query(Purpose::Cache, adaptive, &preparation.planned(query)?),
        };
        preparation.caches.borrow_mut().insert(query.clone(), prepared.clone());
        let cache = cx.update(&cache, op::InMemoryRelation { cached: Some(Query(prepared)), adaptive });
        Some(cx.update(scan, op::InMemoryTableScan { cache: Query(cache) }))
    };
    cx.transform_up(plan, &mut |node| with_plan(&node).unwrap_or(node))
}
