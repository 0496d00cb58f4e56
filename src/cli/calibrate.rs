//! `plansmith calibrate`

use std::path::PathBuf;

use clap::Args;

use super::options::{ConfOptions, RuleOptions};
use super::spark::{SessionOptions, read_queries};
use super::{Outcome, print, tell};
use crate::source::write_atomically;
use crate::spark::calibrate::{calibrate, own_workload};

#[derive(Args)]
pub struct Calibrate {
    /// SQL files to time, or folders of them. Without any, it makes some tables and queries of its own
    #[arg(value_name = "QUERY")]
    queries: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    conf: ConfOptions,
    /// How many times each plan is timed, after one run to warm up
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Write the prices here, for --rules to load, and not to standard output
    #[arg(long, value_name = "cost.ron")]
    out: Option<PathBuf>,
}

impl Calibrate {
    pub fn run(&self) -> miette::Result<Outcome> {
        let rules = self.rules.files()?.without_optimizer().parse()?;
        let given: Vec<_> = read_queries(&self.queries, &self.session)?.into_values().collect();
        let mut session = self.session.start(&self.conf, true)?;
        let queries = if given.is_empty() { own_workload(&mut session)? } else { given };
        let calibration = calibrate(&mut session, &rules, &queries, self.rounds.into())?;
        match &self.out {
            Some(path) => write_atomically(path, calibration.to_ron())?,
            None => print(calibration.to_ron())?,
        }
        let (before, after) = calibration.errors;
        tell(format!("Costs were typically {before:.2}x from the measured times, and are now {after:.2}x from them."));
        Ok(Outcome::Success)
    }
}
