//! Any text is refused with a message that can be shown, or else it is planned and printed.

#![no_main]

use std::sync::LazyLock;

use plansmith::dsl::RuleFiles;
use plansmith::explain;
use plansmith::plan::file::PlanFile;
use plansmith::query::Environment;
use plansmith::search::{Pick, Search};
use plansmith::source::{Problem, Source};

static BUILT_IN: LazyLock<Environment> =
    LazyLock::new(|| Environment::new(RuleFiles::built_in().without_optimizer().load().unwrap()));

fn plan(source: &Source) -> Result<String, Problem> {
    let query = BUILT_IN.bind("fuzz", &PlanFile::parse(source)?, Some(source))?;
    let cx = query.context();
    let planned = Search::new(&cx, &query.plan).pick(Pick::Cheapest)?;
    Ok(explain::spark(&cx, &planned.executed))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(problem) = plan(&Source::new("fuzz.ron", text)) {
        assert!(!format!("{:?}", miette::Report::new(problem)).is_empty());
    }
});
