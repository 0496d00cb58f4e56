//! `plansmith explain`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;
use miette::{IntoDiagnostic, WrapErr};
use rayon::prelude::*;

use super::options::PlanOptions;
use super::watch::WatchOption;
use super::{Outcome, print, print_notes};
use crate::explain;
use crate::query::{Environment, Query};
use crate::search::{Pick, Search};

#[derive(Args)]
pub struct Explain {
    /// SQL files or captured .ron plans
    #[arg(value_name = "QUERY", required = true)]
    queries: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// With --format dot, draw the e-graph that the plan was chosen from
    #[arg(long)]
    egraph: bool,
    #[command(flatten)]
    watch: WatchOption,
    #[command(flatten)]
    options: PlanOptions,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// Each node's rows, bytes, cost and rule
    #[default]
    Cost,
    /// The text of Spark's executedPlan
    Spark,
    /// Both of those, for programs
    Json,
    /// A drawing for Graphviz
    Dot,
}

impl Explain {
    pub fn run(&self) -> miette::Result<Outcome> {
        if self.egraph && !matches!(self.format, Format::Dot) {
            miette::bail!("--egraph needs --format dot");
        }
        self.watch.run(self.options.inputs().chain(self.queries.clone()), || self.run_once())
    }

    fn run_once(&self) -> miette::Result<Outcome> {
        let mut environment = self.options.environment(&self.queries)?;
        environment.gatherer.take_if(|_| matches!((self.options.pick, self.format), (Pick::First, Format::Spark)));
        let explained: Vec<_> = self.queries.par_iter().map(|path| self.explain(&environment, path)).collect();
        print_notes(explained.iter().flatten().flat_map(|(query, _)| &query.notes).unique());
        for result in explained {
            let (query, text) = result?;
            if self.queries.len() > 1 {
                print(format_args!("== {} ==\n", query.name))?;
            }
            print(text)?;
        }
        Ok(Outcome::Success)
    }

    fn explain(&self, environment: &Environment, path: &Path) -> miette::Result<(Query, String)> {
        let mut query = environment.open(path)?;
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let planned = search.pick(self.options.pick).wrap_err_with(|| format!("cannot plan {}", path.display()))?;
        let text = match self.format {
            Format::Spark => explain::spark(&cx, &planned.executed),
            Format::Cost => {
                search.price(&planned).map(|priced| explain::costs(&cx, &priced.planned.executed, priced.cost))?
            }
            Format::Dot if self.egraph => explain::dot::egraph(&cx, &search.memo(&planned), &planned),
            Format::Dot => explain::dot::plan(&cx, &search.price(&planned)?.planned.executed),
            Format::Json => {
                let explained = explain::Explained::of(&cx, &query.name, &planned.executed, &search.price(&planned)?);
                serde_json::to_string_pretty(&explained).into_diagnostic()? + "\n"
            }
        };
        cx.check()?;
        query.notes.extend(search.lapsed_pin(Some(&query.name)));
        Ok((query, text))
    }
}
