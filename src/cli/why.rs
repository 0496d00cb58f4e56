//! `plansmith why`

use std::path::PathBuf;

use clap::Args;

use super::options::PlanOptions;
use super::{Outcome, print};
use crate::workbench::why::{Question, why};

#[derive(Args)]
#[command(after_help = "\
Examples:
  plansmith why q.sql                           every choice that had a runner-up
  plansmith why q.sql orders --not broadcast    why is orders not broadcast?
  plansmith why q.sql hint                      what became of my hints?
  plansmith why q.sql exchange                  why are these shuffles here?")]
pub struct Why {
    /// A SQL file or a captured .ron plan
    query: PathBuf,
    /// The nodes to explain: a table, part of an operator's or a rule's name, a row of `explain`, or `hint`
    #[arg(value_name = "NODE")]
    about: Vec<String>,
    /// Explain why this was not chosen: part of the name of an operator, a rule or a rewrite
    #[arg(long = "not", value_name = "NAME")]
    instead: Option<String>,
    #[command(flatten)]
    options: PlanOptions,
}

impl Why {
    pub fn run(&self) -> miette::Result<Outcome> {
        let question = Question { about: self.about.clone(), instead: self.instead.clone() };
        print(why(&self.options.open(&self.query)?, self.options.pick, &question)?)?;
        Ok(Outcome::Success)
    }
}
