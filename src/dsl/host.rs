//! All that the language knows of the program that runs it.

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::plan::{Field, Plan, Type, Value};

pub type Names<T> = IndexMap<&'static str, T, FixedState>;

/// The names that a host gives to rules, and those that it expects of them.
#[derive(Debug, Default)]
pub struct Vocabulary {
    pub functions: Names<Builtin>,
    /// What `conf` can read, and the type of each.
    pub settings: Names<Type>,
    /// The `def`s that the host calls.
    pub hooks: Names<Signature>,
    /// The operator at the root of every query.
    pub root: &'static str,
}

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: Vec<Field>,
    pub returns: Type,
}

impl Signature {
    /// As a `def` would declare it, without the keyword.
    pub fn head(&self) -> String {
        let parameters = self.parameters.iter().map(|parameter| format!("{}: {}", parameter.name, parameter.ty));
        format!("{}({}): {}", self.name, parameters.format(", "), self.returns)
    }
}

/// Gives none if an argument is not of its type, which checked rules rule out.
pub type Pure = fn(&[&Value]) -> Option<Value>;

#[derive(Debug)]
pub struct Builtin {
    pub signature: Signature,
    /// Its code, if its arguments alone decide its value. Any other is run by [`Host::call`].
    pub pure: Option<Pure>,
}

/// What rules ask while they run. Functions and settings go by their positions in the [`Vocabulary`].
pub trait Host {
    fn call(&self, function: usize, arguments: &[&Value]) -> Option<Value>;

    fn setting(&self, setting: usize) -> &Value;

    /// A value as it appears inside a text.
    fn show(&self, value: &Value) -> String;

    /// The plans that a nested pattern may take for this one, itself among them, if there are others.
    fn equivalents(&self, plan: &Plan) -> Option<Vec<Plan>>;

    /// Whether a rewrite's patterns must not look into a plan.
    fn is_opaque(&self, plan: &Plan) -> bool;
}
