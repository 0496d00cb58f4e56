//! Reads rule files, and turns them into a [`RuleSet`].

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::check::{Unit, check};
use super::syntax::Item;
use super::{RuleSet, Vocabulary, parse};
use crate::source::{Problem, Problems, Source};

const PRICES_FILE: &str = "cost.ron";

/// The files of a rule set, before they are parsed.
#[derive(Debug, Clone, Default)]
pub struct RuleFiles {
    pub built_in: Vec<Source>,
    pub users: Vec<Source>,
}

impl RuleFiles {
    pub fn with_source(mut self, source: Source) -> Self {
        self.users.push(source);
        self
    }

    /// Adds files, and the rule files and `cost.ron` at any depth in folders.
    pub fn with_paths(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Problem> {
        for path in paths {
            let (path, before) = (path.as_ref(), self.users.len());
            for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
                let entry = entry.map_err(|error| Problem::new(format!("cannot read the rules: {error}")))?;
                if !entry.file_type().is_dir() && (entry.depth() == 0 || is_rule_file(entry.path())) {
                    self.users.push(Source::read(entry.path())?);
                }
            }
            if self.users.len() == before {
                return Err(Problem::new(format!("there are no .rules files in {}", path.display())));
            }
        }
        self.users = self.users.into_iter().unique_by(|source| source.name.clone()).collect();
        Ok(self)
    }

    pub fn parse(self) -> Result<ParsedRules, Problems> {
        let built_in = self.built_in.into_iter().map(|source| (source, true));
        let all = built_in.chain(self.users.into_iter().map(|source| (source, false)));
        let (price_lists, files): (Vec<_>, Vec<_>) = all.partition(|(source, _)| is_price_list(source));
        let parsed: Vec<_> = files.into_par_iter().map(|(source, built_in)| unit(source, built_in)).collect();
        let (units, problems): (Vec<_>, Vec<_>) = parsed.into_iter().partition_result();
        if !problems.is_empty() {
            return Err(Problems(problems));
        }
        let mut prices = BTreeMap::new();
        price_lists.iter().try_for_each(|(source, _)| add_prices(&mut prices, source))?;
        Ok(ParsedRules { units, prices })
    }
}

/// The files of a rule set, parsed but not checked. Cloning is cheap, so one more file costs only its own parsing.
#[derive(Debug, Clone, Default)]
pub struct ParsedRules {
    units: Vec<Arc<Unit>>,
    pub prices: BTreeMap<String, f64>,
}

impl ParsedRules {
    /// Adds a user's file, in place of any of the same name.
    pub fn add(&mut self, source: Source) -> Result<(), Problem> {
        if is_price_list(&source) {
            return add_prices(&mut self.prices, &source);
        }
        let added = unit(source, false)?;
        self.units.retain(|unit| unit.built_in || unit.source.name != added.source.name);
        self.units.push(added);
        Ok(())
    }

    /// Every declaration, users' first.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.units.iter().sorted_by_key(|unit| unit.built_in).flat_map(|unit| unit.items())
    }

    pub fn check_in(&self, vocabulary: &'static Vocabulary) -> Result<RuleSet, Problems> {
        crate::with_deep_stack(|| check(&self.units, self.prices.clone(), vocabulary).map(RuleSet::new))
    }
}

fn unit(source: Source, built_in: bool) -> Result<Arc<Unit>, Problem> {
    let declarations = crate::with_deep_stack(|| parse::parse(&source))?;
    Ok(Arc::new(Unit { source, declarations, built_in }))
}

pub fn is_rule_file(path: &Path) -> bool {
    let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !hidden
        && (path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PRICES_FILE))
            || path.extension().is_some_and(|end| end.eq_ignore_ascii_case("rules")))
}

pub fn is_price_list(source: &Source) -> bool {
    Path::new(source.name.as_str()).extension().is_some_and(|end| end.eq_ignore_ascii_case("ron"))
}

/// A later list overrides earlier ones, price by price.
fn add_prices(prices: &mut BTreeMap<String, f64>, source: &Source) -> Result<(), Problem> {
    let listed: BTreeMap<String, f64> = ron::from_str(&source.text).map_err(|error| {
        Problem::at(
            &source.at(error.span.end.line, error.span.end.col),
            format!("not a list of prices: {}", error.code),
        )
    })?;
    for (name, price) in &listed {
        let start = source.text.find(&format!("\"{name}\"")).unwrap_or_default();
        let problem = |message: String| Problem::at(&source.span(start..start), message);
        if !(price.is_finite() && *price >= 0.0) {
            return Err(problem(format!("the price `{name}` must be zero or more")));
        }
        // A new name is a price for the user's own operators, unless it is all but a known one.
        let near = |known: &&String| strsim::osa_distance(known, name) <= 2;
        if let Some(known) = prices.keys().find(near).filter(|_| !prices.contains_key(name)) {
            return Err(problem(format!("unknown price `{name}`")).help(format!("did you mean `{known}`?")));
        }
    }
    prices.extend(listed);
    Ok(())
}
