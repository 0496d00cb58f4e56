//! The functions that the search calls, and that a rule set must therefore declare with these types.

use super::Context;
use crate::dsl::Signature;
use crate::plan::convert::{Argument, Typed};
use crate::plan::{Exprs, JoinType, Plan, Type, Value};

/// The rules' own record of one side of a join. The search only hands it back to them.
#[derive(Clone, Default)]
pub struct JoinInput(Value);

/// Calls the hooks of a context's rules. If one is missing or fails, [`Context::check`] says so.
#[derive(Clone, Copy)]
pub struct Hooks<'c> {
    cx: &'c Context,
    hides_sealed: bool,
}

/// A hook's plan. There is none if the hook failed.
#[derive(Default)]
pub struct Pruned(pub Option<Plan>);

macro_rules! hooks {
    ($($(#[doc = $doc:literal])+ fn $name:ident($($arg:ident: $ty:ty),*) -> $returns:ty;)*) => {
        #[allow(non_camel_case_types)]
        enum Position { $($name),* }

        impl Hooks<'_> {$(
            $(#[doc = $doc])+
            pub fn $name(self, $($arg: $ty),*) -> $returns {
                let result = self.cx.run(|running| if self.hides_sealed { running.hiding_opaque() } else { running }.hook(Position::$name as usize, &[$(&$arg.to_owned().into()),*]));
                Argument::from_value(&result).unwrap_or_default()
            }
        )*}

        pub(super) fn declarations() -> Vec<Signature> {
            vec![$(Signature {
                name: stringify!($name),
                doc: concat!($($doc),+).trim(),
                parameters: vec![$(<$ty>::parameter(stringify!($arg))),*],
                returns: <$returns>::ty(),
            }),*]
        }
    };
}

hooks! {
    /// If it holds, everything beneath the node keeps Spark's plan.
    fn observes_order(node: &Plan) -> bool;
    /// If it holds, all between the node and the nearest shuffle keeps Spark's plan.
    fn observes_layout(node: &Plan) -> bool;
    /// If it holds, the node itself keeps Spark's plan.
    fn keeps_its_plan(node: &Plan) -> bool;
    /// A scan is taken only if it gives the same answer as one of Spark's scans of that table.
    fn deciding_reads(scan: &Plan) -> Option<Exprs>;
    /// Joins are reordered only through nodes of which it holds.
    fn movable(node: &Plan) -> bool;
    /// It replaces each node that a logical rewrite makes, from the top down.
    fn pruned(node: &Plan) -> Pruned;
    /// Its numbers are added up: the first over the whole query, and the others over one stage.
    fn memory_held(node: &Plan) -> (f64, f64, f64);
    /// A plan is dropped unless it holds of the sums of `memory_held`.
    fn fits_in_memory(broadcast: f64, built: f64, pages: f64) -> bool;
    /// It describes each input of the joins that are being ordered.
    fn join_input(plan: &Plan) -> JoinInput;
    /// It describes each join of some of those inputs.
    fn joined_input(rows: f64, width: f64, most_rows: Option<f64>, most_bytes: Option<f64>) -> JoinInput;
    /// The orders for which it adds up to least are priced in full.
    fn rough_join_cost(left: &JoinInput, right: &JoinInput, joined: &JoinInput, join_type: JoinType, keyed: bool) -> f64;
    /// In a large query, a way to compute the plan is dropped if it costs this much more than the cheapest.
    fn worth_of_layout(plan: &Plan) -> f64;
    /// In a large query, this share of a broadcast's cost is not charged to the join.
    fn reused_share(input: &Plan, join: &Plan) -> f64;
    /// In a large query, a candidate of which it holds is not priced, unless its plan has no other.
    fn is_long_shot(candidate: &Plan) -> bool;
    /// If it holds, AQE may not plan the join again.
    fn is_settled(join: &Plan) -> bool;
    /// Spark's plan is kept unless it holds.
    fn worth_switching(sparks: f64, rivals: f64, sparks_doubt: f64, rivals_doubt: f64) -> bool;
}

impl Context {
    pub fn hooks(&self) -> Hooks<'_> {
        Hooks { cx: self, hides_sealed: false }
    }

    /// Like a rewrite, they cannot see into a sealed plan.
    pub fn rewriting_hooks(&self) -> Hooks<'_> {
        Hooks { cx: self, hides_sealed: self.facts.has_seals() }
    }
}

impl Typed for Pruned {
    fn ty() -> Type {
        Type::Plan
    }
}

impl Argument<'_> for Pruned {
    fn from_value(value: &Value) -> Option<Self> {
        Some(Self(value.as_plan().cloned()))
    }
}

impl Typed for JoinInput {
    fn ty() -> Type {
        Type::Named("JoinInput".into())
    }
}

impl Argument<'_> for JoinInput {
    fn from_value(value: &Value) -> Option<Self> {
        Some(Self(value.clone()))
    }
}

impl From<JoinInput> for Value {
    fn from(input: JoinInput) -> Value {
        input.0
    }
}
