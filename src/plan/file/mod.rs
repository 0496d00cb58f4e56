//! The plan file: a query's optimized logical plan, its tables' facts and the settings that planning reads.
//!
//! The plan is one numbered table of expressions and operators, in which an entry refers only to earlier ones. So a
//! file has no cycles, shared parts are written once, and reading needs no recursion.

mod bind;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::expr::{Function, Mode};
use super::{DataType, ExprId, Handle, Name, Relation};
use crate::source::{Problem, Source};

pub use bind::MAX_DEPTH;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanFile {
    pub version: u32,
    /// The version of Spark that optimized the plan.
    pub spark: Name,
    pub settings: BTreeMap<String, String>,
    pub relations: Vec<Arc<Relation>>,
    pub functions: Vec<Arc<Function>>,
    pub entries: BTreeMap<Handle, Entry>,
    pub root: Handle,
}

/// Whether an expression can be null.
type Nullable = bool;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Entry {
    Attribute(ExprId, Name, DataType, Nullable),
    Alias(ExprId, Name, Handle),
    /// The text that Spark prints, or none for null.
    Literal(Option<Name>, DataType),
    /// A date, time or interval: its text, and the days, months or microseconds that Spark stores.
    StoredLiteral(Name, i64, DataType),
    /// A position in [`PlanFile::functions`], and the arguments.
    Call(usize, Vec<Handle>, DataType, Nullable),
    SortOrder {
        operand: Handle,
        ascending: bool,
        nulls_first: bool,
    },
    Aggregate {
        call: Handle,
        filter: Option<Handle>,
        mode: Mode,
        distinct: bool,
        result: ExprId,
    },
    Subquery {
        id: ExprId,
        plan: Handle,
        role: RoleEntry,
        args: Vec<Handle>,
        prints: Name,
        data_type: DataType,
    },
    /// An operator's name and its fields. One that the rules do not declare is read as `Opaque`.
    Operator(Name, IndexMap<Name, FieldEntry>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum RoleEntry {
    Scalar,
    Exists,
    In,
    Pruning { build_keys: Vec<Handle>, key_indices: Vec<usize>, only_in_broadcast: bool },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum FieldEntry {
    Bool(bool),
    Number(f64),
    Text(Name),
    Symbol(Name),
    Expr(Handle),
    Exprs(Vec<Handle>),
    Plan(Handle),
    Query(Handle),
    /// A position in [`PlanFile::relations`].
    Relation(usize),
    DataType(DataType),
    List(Vec<FieldEntry>),
}

impl PlanFile {
    pub fn parse(source: &Source) -> Result<Self, Problem> {
        if source.text.trim().is_empty() {
            return Err(Problem::new(format!("{} is empty", source.name)).help("capture the query again"));
        }
        let mut file: Self = parse_versioned(source, "plan file", FORMAT_VERSION).map_err(|problem| {
            match problem.span().is_some_and(|place| !source.text[place.range.start..].contains('\n')) {
                true => problem.help("it may have been cut short; capture the query again"),
                false => problem,
            }
        })?;
        file.relations.iter_mut().for_each(|relation| Arc::make_mut(relation).migrate());
        Ok(file)
    }

    pub fn to_ron(&self) -> Result<String, Problem> {
        let layout = ron::ser::PrettyConfig::new().depth_limit(2).indentor("  ").new_line("\n");
        let text = ron_options().to_string_pretty(self, layout);
        text.map(|text| text + "\n").map_err(|error| Problem::new(format!("cannot write a plan file: {error}")))
    }
}

/// Reads a RON file that has a `version`. `kind` is what to call it in a message.
pub fn parse_versioned<T: serde::de::DeserializeOwned>(source: &Source, kind: &str, newest: u32) -> Result<T, Problem> {
    if let Some((place, version)) = stated_version(source).filter(|(_, version)| *version > newest) {
        let message = format!("this {kind} has format version {version}; the newest known is {newest}");
        return Err(Problem::at(&source.span(place..place), message).help("upgrade Plansmith"));
    }
    ron_options().from_str(&source.text).map_err(|error| {
        Problem::at(&source.at(error.span.end.line, error.span.end.col), format!("not a valid {kind}: {}", error.code))
    })
}

/// Where a file states its version, and which. A newer format may not parse, so the field is found in the text.
fn stated_version(source: &Source) -> Option<(usize, u32)> {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m-u)(?:^|\()\s*(version)\s*:\s*(\d+)").expect("a valid pattern"));
    let field = FIELD.captures(&source.text)?;
    Some((field.get(1)?.start(), field[2].parse().ok()?))
}

/// The dialect of every RON file that Plansmith reads or writes.
pub fn ron_options() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME).with_recursion_limit(512)
}
