//! The small functions that rules call. Each is a Rust function whose signature is also its type in the language.

mod aggregates;
mod buckets;
mod builders;
mod constants;
mod convert;
mod copies;
mod costs;
mod estimates;
mod expressions;
mod joins;
mod lists;
mod numbers;
mod parts;
mod plans;
mod printing;
mod proofs;
pub(crate) mod properties;
mod rewriting;
mod scans;
mod source_filters;
mod texts;
mod totals;

use std::sync::LazyLock;

pub use convert::{Argument, List, Query, T, Typed, U};
use indexmap::IndexMap;

use super::Context;
use crate::plan::{Field, Type, Value};

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: Vec<Field>,
    pub returns: Type,
    /// Gives none if an argument is not of its type, which checked rules rule out.
    pub run: fn(&Context, &[Value]) -> Option<Value>,
}

static BUILTINS: LazyLock<IndexMap<&'static str, Builtin, foldhash::fast::FixedState>> = LazyLock::new(|| {
    let modules = [
        copies::builtins(),
        costs::builtins(),
        estimates::builtins(),
        builders::builtins(),
        constants::builtins(),
        expressions::builtins(),
        joins::builtins(),
        lists::builtins(),
        numbers::builtins(),
        parts::builtins(),
        plans::builtins(),
        aggregates::builtins(),
        buckets::builtins(),
        printing::builtins(),
        proofs::builtins(),
        rewriting::builtins(),
        properties::builtins(),
        scans::builtins(),
        source_filters::builtins(),
        texts::builtins(),
        totals::builtins(),
    ];
    let mut table = IndexMap::default();
    for builtin in modules.into_iter().flatten() {
        let twin = table.insert(builtin.name, builtin);
        debug_assert!(twin.is_none(), "two built-in functions share a name: {twin:?}");
    }
    table
});

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    BUILTINS.values()
}

pub fn lookup(name: &str) -> Option<&'static Builtin> {
    BUILTINS.get(name)
}

/// Defines Rust functions, and `builtins()`, which offers them to rules. The first parameter is always the context.
macro_rules! functions {
    ($($(#[doc = $doc:literal])+ fn $name:ident($cx:tt: &Context $(, $arg:ident: $ty:ty)* $(,)?) -> $returns:ty $body:block)*) => {
        $($(#[doc = $doc])+ pub(crate) fn $name($cx: &$crate::dsl::Context $(, $arg: $ty)*) -> $returns $body)*

        pub(crate) fn builtins() -> Vec<$crate::dsl::functions::Builtin> {
            vec![$($crate::dsl::functions::Builtin {
                name: stringify!($name),
                doc: concat!($($doc),+).trim(),
                parameters: vec![$(<$ty as $crate::dsl::functions::Typed>::parameter(stringify!($arg))),*],
                returns: <$returns as $crate::dsl::functions::Typed>::ty(),
                run: |cx, values| {
                    let [$($arg),*] = values else { return None };
                    Some($name(cx $(, $crate::dsl::functions::Argument::from_value($arg)?)*).into())
                },
            }),*]
        }
    };
}
pub(crate) use functions;
