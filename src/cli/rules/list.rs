//! `plansmith rules list`

use clap::Args;
use itertools::Itertools;

use crate::builtins::VOCABULARY;
use crate::cli::options::RuleOptions;
use crate::cli::{Outcome, print};
use crate::dsl::ParsedRules;
use crate::dsl::RuleSet;
use crate::dsl::symbols::{SymbolKind, symbols};
use crate::explain::columns;

#[derive(Args)]
pub struct List {
    /// Only names that hold this text
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// List the functions that rules can call
    #[arg(long, conflicts_with = "operators")]
    functions: bool,
    /// List the operators and named patterns
    #[arg(long)]
    operators: bool,
    #[command(flatten)]
    options: RuleOptions,
}

impl List {
    pub fn run(&self) -> miette::Result<Outcome> {
        let parsed = self.options.files()?.parse()?;
        let rules = parsed.check()?;
        print(match (self.functions, self.operators) {
            (true, _) => self.declarations(&parsed, &[SymbolKind::Function]),
            (_, true) => self.declarations(&parsed, &[SymbolKind::Operator, SymbolKind::Pattern]),
            _ => self.rules(&rules),
        })?;
        Ok(Outcome::Success)
    }

    fn wants(&self, name: &str) -> bool {
        name.to_lowercase().contains(&self.filter.to_lowercase())
    }

    fn rules(&self, rules: &RuleSet) -> String {
        columns(rules.rules.iter().filter(|rule| self.wants(&rule.name)).map(|rule| {
            let summary = match (rule.retired, rules.rule(&rule.name)) {
                (true, Some(_)) => "(replaced)".to_owned(),
                (true, None) => "(disabled)".to_owned(),
                (false, _) => rule.doc.replace('\n', " ").split_inclusive(". ").take(1).collect(),
            };
            [rule.kind.to_string(), rule.name.to_string(), rule.span.to_string(), summary]
        }))
    }

    fn declarations(&self, rules: &ParsedRules, kinds: &[SymbolKind]) -> String {
        let wanted = symbols(rules, &VOCABULARY)
            .into_iter()
            .filter(|symbol| !symbol.is_private && kinds.contains(&symbol.kind) && self.wants(&symbol.name));
        let in_force = wanted.unique_by(|symbol| symbol.name.clone()).sorted_by(|one, other| one.name.cmp(&other.name));
        let entries = in_force.map(|symbol| {
            let place = symbol.declared.map(|name| format!("  // {name}")).unwrap_or_default();
            let doc = symbol.doc.lines().map(|line| format!("    {}\n", line.trim())).join("");
            format!("{}{place}\n{doc}", symbol.signature)
        });
        entries.collect()
    }
}
