//! Any text is refused with a message that can be shown, or else it checks and formats.

#![no_main]

use std::sync::LazyLock;

use plansmith::dsl::format::format;
use plansmith::dsl::lint;
use plansmith::dsl::{ParsedRules, RuleFiles};
use plansmith::source::{Problems, Source};

static BUILT_IN: LazyLock<ParsedRules> = LazyLock::new(|| RuleFiles::built_in().without_optimizer().parse().unwrap());

fn check(source: Source) -> Result<(), Problems> {
    let mut rules = BUILT_IN.clone();
    rules.add(source.clone())?;
    let tidy = format(&source).expect("what parses can be formatted");
    assert_eq!(format(&Source::new("tidy.rules", &tidy)).expect("formatted rules parse"), tidy);
    lint::warnings(&rules.check()?);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(problems) = check(Source::new("fuzz.rules", text)) {
        assert!(!format!("{:?}", miette::Report::new(problems)).is_empty());
    }
});
