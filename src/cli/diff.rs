//! `plansmith diff`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::options::{CandidateOptions, PlanOptions, candidate_number, setting};
use super::watch::WatchOption;
use super::{Outcome, print_diff, print_notes};
use crate::search::{Pick, Selection};
use crate::workbench::compare::Comparison;
use crate::workbench::queries_in;

#[derive(Args)]
#[command(after_help = "\
With one path, --rules, --conf and --scale describe the new side, and the base side is without them. If nothing tells the two
apart, the base side is Spark's plan. With two paths, the flags apply to both unless a --base flag replaces them.
The exit status is 1 if any plan differs.")]
pub struct Diff {
    /// A query, or a folder of them
    #[arg(value_name = "QUERY|DIR")]
    base: PathBuf,
    /// Another query or folder, to compare with the first
    #[arg(value_name = "NEW")]
    new: Option<PathBuf>,
    #[command(flatten)]
    options: PlanOptions,
    #[command(flatten)]
    candidate: CandidateOptions,
    /// The base side's --rules
    #[arg(long, value_name = "PATH")]
    base_rules: Vec<PathBuf>,
    /// The base side's --conf
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    base_conf: Vec<(String, String)>,
    /// The base side's --pick
    #[arg(long, value_enum, value_name = "PICK")]
    base_pick: Option<Pick>,
    /// The base side's --candidate
    #[arg(long, value_name = "N", value_parser = candidate_number(), conflicts_with = "base_pick")]
    base_candidate: Option<usize>,
    /// List the changed queries and their costs, without the trees
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    watch: WatchOption,
}

/// One side of the comparison.
struct Side<'a> {
    path: &'a PathBuf,
    options: PlanOptions,
    selection: Selection,
}

impl Diff {
    pub fn run(&self) -> miette::Result<Outcome> {
        let inputs = self.options.inputs().chain(self.base_rules.iter().chain([&self.base]).chain(&self.new).cloned());
        self.watch.run(inputs, || self.run_once())
    }

    fn run_once(&self) -> miette::Result<Outcome> {
        let (path, selection) = (self.new.as_ref().unwrap_or(&self.base), self.candidate.selection(self.options.pick));
        let new = Side { path, options: self.options.clone(), selection };
        let base = self.base_side(&new);
        let load = |side: &Side| -> miette::Result<_> {
            let queries = queries_in(side.path, side.options.catalog.as_deref())?;
            Ok((side.options.workbench(&queries)?.selecting(side.selection), queries))
        };
        let ((before, old_queries), (after, new_queries)) = (load(&base)?, load(&new)?);
        let mut comparison = Comparison::of((&before, &old_queries), (&after, &new_queries))?;
        comparison.brief = self.brief;
        print_notes(comparison.notes());
        print_diff(&format!("--- {}\n+++ {}\n{comparison}", base.title(), new.title()))?;
        Ok(Outcome::of(comparison.is_same()))
    }

    fn base_side(&self, new: &Side) -> Side<'_> {
        let names_a_plan = self.base_pick.is_some() || self.base_candidate.or(self.candidate.candidate).is_some();
        let names_a_base = !self.base_rules.is_empty() || !self.base_conf.is_empty();
        let mut options = self.options.clone();
        if self.new.is_none() && !names_a_plan && !names_a_base {
            (options.rules, options.conf, options.scale) = Default::default();
        }
        if !self.base_rules.is_empty() {
            options.rules.rules.clone_from(&self.base_rules);
        }
        if !self.base_conf.is_empty() {
            options.conf.conf.clone_from(&self.base_conf);
        }
        let candidate = CandidateOptions { candidate: self.base_candidate, ..self.candidate };
        let base =
            Side { path: &self.base, selection: candidate.selection(self.base_pick.unwrap_or(options.pick)), options };
        if base.title() == new.title() && !names_a_plan { Side { selection: Selection::Sparks, ..base } } else { base }
    }
}

impl Side<'_> {
    fn title(&self) -> String {
        let rules = self.options.rules.rules.iter().map(|path| format!(", rules {}", path.display()));
        let conf = self.options.conf.conf.iter().filter(|(key, _)| crate::profile::settings::lookup(key).is_some());
        let scaled = self.options.scale.first().map(|_| ", scaled".to_owned());
        let flags = rules.chain(conf.map(|(key, value)| format!(", {key}={value}"))).chain(scaled);
        format!("{}: {}{}", self.path.display(), self.selection, flags.format(""))
    }
}
