//! `plansmith explain`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;
use miette::{IntoDiagnostic, WrapErr};
use rayon::prelude::*;

use super::options::PlanOptions;
use super::{Outcome, print};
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
}

impl Explain {
    pub fn run(&self) -> miette::Result<Outcome> {
        let mut environment = self.options.environment(&self.queries)?;
        environment.gatherer.take_if(|_| matches!((self.options.pick, self.format), (Pick::First, Format::Spark)));
        let explained: Vec<_> = self.queries.par_iter().map(|path| self.explain(&environment, path)).collect();
        for note in explained.iter().flatten().flat_map(|(query, _)| &query.notes).unique() {
            eprintln!("note: {note}");
        }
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
        let query = environment.open(path)?;
        let cx = query.context();
        let search = Search::new(&cx, &query.plan);
        let planned = search.pick(self.options.pick).wrap_err_with(|| format!("cannot plan {}", path.display()))?;
        let text = match self.format {
            Format::Spark => explain::spark(&cx, &planned.executed),
            Format::Cost => {
                search.price(&planned).map(|priced| explain::costs(&cx, &priced.planned.executed, priced.cost))?
            }
            Format::Json => {
                let explained = explain::Explained::of(&cx, &query.name, &planned.executed, &search.price(&planned)?);
                serde_json::to_string_pretty(&explained).into_diagnostic()? + "\n"
            }
        };
        cx.check()?;
        Ok((query, text))
    }
}
