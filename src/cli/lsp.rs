//! `plansmith lsp`

use clap::Args;

use super::Outcome;
use super::options::RuleOptions;

#[derive(Args)]
pub struct Lsp {
    /// Accepted because editors pass it; the server always uses standard input and output
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    options: RuleOptions,
}

impl Lsp {
    pub fn run(&self) -> miette::Result<Outcome> {
        crate::lsp::serve(self.options.files()?).map(|()| Outcome::Success)
    }
}
