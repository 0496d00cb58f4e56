//! Plans the query behind each cached table, as Spark did when the table was cached.

use super::{Preparation, Purpose, Scope};
use crate::plan::{Builder, Plan, Value};

pub fn plan(preparation: &Preparation, _: Scope, plan: &Plan) -> Plan {
    let cx = preparation.cx;
    let with_plan = |scan: &Plan| {
        let cache = Some(scan).filter(|scan| scan.is("InMemoryTableScan"))?.field("cache").as_plan()?;
        let query = cache.field("cached").as_plan().filter(|query| query.is_logical())?;
        let known = preparation.caches.borrow().get(query).cloned();
        let prepared = match known {
            Some(prepared) => prepared,
            None => preparation.query(Purpose::Cache, cache.field("adaptive").is_true(), &preparation.planned(query)?),
        };
        preparation.caches.borrow_mut().insert(query.clone(), prepared.clone());
        Some(cx.with_field(scan, "cache", Value::Query(cx.with_field(cache, "cached", Value::Query(prepared)))))
    };
    cx.transform_up(plan, &mut |node| with_plan(&node).unwrap_or(node))
}
