//! The small functions that rules call. Each is a Rust function whose signature is also its type in the language.

mod aggregates;
mod buckets;
mod builders;
mod constants;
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
mod substitution;
mod texts;
mod totals;

use std::sync::LazyLock;

use itertools::Itertools;

use super::context::Scope;
use crate::dsl::{Builtin, Host, Pure, Signature};
pub(super) use crate::plan::convert::{Argument, List, Query, T, Typed, U};
use crate::plan::{Plan, Value};

/// How a function is run.
#[derive(Clone, Copy)]
enum Code {
    Pure(Pure),
    Hosted(fn(Scope, &[&Value]) -> Option<Value>),
}

fn all() -> impl Iterator<Item = (Signature, Code)> {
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
        substitution::builtins(),
        texts::builtins(),
        totals::builtins(),
    ];
    debug_assert!(modules.iter().flatten().map(|(signature, _)| signature.name).all_unique(), "a name is used twice");
    modules.into_iter().flatten()
}

pub(super) fn declarations() -> impl Iterator<Item = Builtin> {
    all().map(|(signature, code)| Builtin {
        signature,
        pure: if let Code::Pure(pure) = code { Some(pure) } else { None },
    })
}

/// In the order of [`declarations`].
static CODE: LazyLock<Vec<Code>> = LazyLock::new(|| all().map(|(_, code)| code).collect());

impl Host for Scope<'_> {
    fn call(&self, function: usize, arguments: &[&Value]) -> Option<Value> {
        match CODE[function] {
            Code::Pure(run) => run(arguments),
            Code::Hosted(run) => run(*self, arguments),
        }
    }

    fn setting(&self, setting: usize) -> &Value {
        self.cx.settings.at(setting)
    }

    fn show(&self, value: &Value) -> String {
        self.cx.show(value)
    }

    fn equivalents(&self, plan: &Plan) -> Option<Vec<Plan>> {
        self.search?.equivalents(plan)
    }

    fn is_opaque(&self, plan: &Plan) -> bool {
        self.cx.facts.is_sealed(plan)
    }
}

/// Defines Rust functions, and `builtins()`, which offers them to rules. One that needs more than its arguments takes
/// `cx: &Context` or `scope: Scope` first.
macro_rules! functions {
    ($($(#[doc = $doc:literal])+ fn $name:ident $parameters:tt -> $returns:ty $body:block)*) => {
        $($(#[doc = $doc])+ pub(crate) fn $name $parameters -> $returns $body)*

        pub(super) fn builtins() -> Vec<($crate::dsl::Signature, super::Code)> {
            vec![$({
                let (parameters, code) = functions!(@code $name $parameters);
                let (name, doc, returns) = (stringify!($name), concat!($($doc),+).trim(), <$returns as super::Typed>::ty());
                ($crate::dsl::Signature { name, doc, parameters, returns }, code)
            }),*]
        }
    };
    (@code $name:ident (cx: &Context $(, $arg:ident: $ty:ty)* $(,)?)) => {
        (functions!(@declare $($arg: $ty),*), super::Code::Hosted(|scope, values| functions!(@run $name(scope.cx) values $($arg)*)))
    };
    (@code $name:ident (scope: Scope $(, $arg:ident: $ty:ty)* $(,)?)) => {
        (functions!(@declare $($arg: $ty),*), super::Code::Hosted(|scope, values| functions!(@run $name(scope) values $($arg)*)))
    };
    (@code $name:ident ($($arg:ident: $ty:ty),* $(,)?)) => {
        (functions!(@declare $($arg: $ty),*), super::Code::Pure(|values| functions!(@run $name() values $($arg)*)))
    };
    (@declare $($arg:ident: $ty:ty),*) => {
        vec![$(<$ty as super::Typed>::parameter(stringify!($arg))),*]
    };
    (@run $name:ident($($first:expr)?) $values:ident $($arg:ident)*) => {{
        let [$($arg),*] = $values else { return None };
        Some($name($($first,)? $(super::Argument::from_value($arg)?),*).into())
    }};
}
use functions;
