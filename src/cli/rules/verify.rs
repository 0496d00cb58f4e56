//! `plansmith rules verify`

use std::path::PathBuf;

use clap::Args;

use crate::cli::options::{ConfOptions, RuleOptions};
use crate::cli::spark::{SessionOptions, read_queries};
use crate::cli::{Outcome, print};
use crate::search::{Pick, Selection};
use crate::spark::race::{Contender, race};
use crate::spark::{Planner, Reply};

#[derive(Args)]
pub struct Verify {
    /// SQL files, or folders of them
    #[arg(value_name = "QUERY", required = true)]
    queries: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    rules: RuleOptions,
    /// How to choose among the candidates
    #[arg(long, value_enum, default_value_t)]
    pick: Pick,
    #[command(flatten)]
    conf: ConfOptions,
}

impl Verify {
    pub fn run(&self) -> miette::Result<Outcome> {
        let rules = self.rules.files()?.without_optimizer().load()?.into();
        let queries = read_queries(&self.queries, &self.session)?;
        let mut session = self.session.start(&self.conf, true)?;
        let planner = Planner::new(rules, Selection::Pick(self.pick), Reply::Replay);
        let contenders = [Contender::spark(), Contender::new("the rules", Some(planner))];
        let mut agreeing = 0;
        for (name, query) in &queries {
            let fault = race(&mut session, query, &contenders, 0)?.into_iter().find_map(|finish| finish.fault);
            print(format_args!("{name}: {}\n", fault.as_deref().unwrap_or("the same rows")))?;
            agreeing += usize::from(fault.is_none());
        }
        print(format_args!("{agreeing} of {} queries give Spark's own rows\n", queries.len()))?;
        Ok(if agreeing == queries.len() { Outcome::Success } else { Outcome::Failure })
    }
}
