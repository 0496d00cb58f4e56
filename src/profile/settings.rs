//! Spark settings: the ones that planning reads, their defaults, and the values that a user gave.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;

use crate::plan::{Type, Value};
use crate::source::Problem;

/// Which part of Spark reads a setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Reader {
    Planner,
    Optimizer,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Bool,
    Number,
    Bytes,
    Text,
}

#[derive(Debug)]
pub struct Setting {
    /// Its position in [`known`].
    pub index: usize,
    pub key: &'static str,
    pub reader: Reader,
    pub default: Value,
    kind: Kind,
}

type Table = IndexMap<&'static str, Setting, foldhash::fast::FixedState>;

static KNOWN: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let mut reader = Reader::Planner;
    for line in include_str!("settings.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let [key, kind, default] = line.split_whitespace().collect::<Vec<_>>()[..] {
            let kind: Kind = kind.parse().expect("settings.txt names a kind for each setting");
            let default = kind.parse(default).filter(|_| default != "-").unwrap_or_default();
            table.insert(key, Setting { index: table.len(), key, reader, default, kind });
        } else {
            reader = line.trim_matches(['[', ']']).parse().expect("settings.txt's headings name readers");
        }
    }
    table
});

pub fn known() -> impl Iterator<Item = &'static Setting> {
    KNOWN.values()
}

pub fn lookup(key: &str) -> Option<&'static Setting> {
    KNOWN.get(key)
}

impl Setting {
    /// The type of its value in the rule language.
    pub fn ty(&self) -> Type {
        let ty = match self.kind {
            Kind::Bool => Type::Bool,
            Kind::Number | Kind::Bytes => Type::Number,
            Kind::Text => Type::Text,
        };
        if self.default.is_none() { ty.optional() } else { ty }
    }
}

impl Kind {
    fn parse(self, text: &str) -> Option<Value> {
        let lower = text.trim().to_lowercase();
        match self {
            Self::Bool => lower.parse().ok().map(Value::Bool),
            Self::Number => lower.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Number),
            Self::Bytes => parse_bytes(&lower).map(Value::Number),
            Self::Text => Some(text.trim().into()),
        }
    }

    fn example(self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::Bytes => "a size such as 10MB",
            Self::Text => "text",
        }
    }
}

/// A size as Spark writes it: a whole number, and a unit that counts in powers of 1024.
pub fn parse_bytes(text: &str) -> Option<f64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].to_lowercase();
    let power = ["", "k", "m", "g", "t", "p"].iter().position(|prefix| *prefix == unit.trim_end_matches('b'))?;
    Some(digits.parse::<i64>().ok()? as f64 * 1024_f64.powi(power as i32))
}

/// The settings in force for one query.
#[derive(Debug, Clone)]
pub struct Settings {
    values: Vec<Value>,
    given: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { values: known().map(|setting| setting.default.clone()).collect(), given: BTreeMap::new() }
    }
}

impl Settings {
    /// Gives a setting a value. One that planning never reads is dropped, so no secret is kept by accident.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), Problem> {
        let Some(setting) = lookup(key) else { return Ok(()) };
        let wrong = || Problem::new(format!("{key} takes {}, not `{text}`", setting.kind.example()));
        self.values[setting.index] = setting.kind.parse(text).ok_or_else(wrong)?;
        self.given.insert(key.to_owned(), text.trim().to_owned());
        Ok(())
    }

    pub fn extend(
        &mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<(), Problem> {
        pairs.into_iter().try_for_each(|(key, text)| self.set(key.as_ref(), text.as_ref()))
    }

    /// The settings that were given a value, as they were written.
    pub fn given(&self) -> &BTreeMap<String, String> {
        &self.given
    }

    pub fn value(&self, setting: &Setting) -> &Value {
        &self.values[setting.index]
    }

    /// By [`Setting::index`].
    pub fn at(&self, index: usize) -> &Value {
        &self.values[index]
    }

    pub fn get(&self, key: &str) -> &Value {
        debug_assert!(lookup(key).is_some(), "{key} is missing from settings.txt");
        lookup(key).map_or(&Value::None, |setting| self.value(setting))
    }

    /// The partitions of a shuffle that asks for no particular number.
    pub fn shuffle_partitions(&self) -> u32 {
        let coalesces =
            self.flag("spark.sql.adaptive.enabled") && self.flag("spark.sql.adaptive.coalescePartitions.enabled");
        let initial = self.get("spark.sql.adaptive.coalescePartitions.initialPartitionNum").as_number();
        initial.filter(|_| coalesces).unwrap_or_else(|| self.number("spark.sql.shuffle.partitions")) as u32
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).is_true()
    }

    /// A setting that has a default. For one that has none, use [`Settings::get`].
    pub fn number(&self, key: &str) -> f64 {
        self.get(key).as_number().unwrap_or_default()
    }
}
