//! Spark's own plans for a query, recorded so that ours can be compared with them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

use super::Session;
use crate::plan::Op;
use crate::plan::file::Entry;
use crate::source::{Problem, Source, write_atomically};
use crate::sql_script::QueryScript;

/// Whether adaptive query execution is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    Static,
    Adaptive,
}

impl Mode {
    pub const BOTH: [Self; 2] = [Self::Static, Self::Adaptive];

    /// The settings under which both planners print a plan.
    pub fn settings(self) -> [(String, String); 2] {
        [
            ("spark.sql.adaptive.enabled".into(), (self == Self::Adaptive).to_string()),
            ("spark.sql.maxMetadataStringLength".into(), "1000000".into()),
        ]
    }

    /// Where Spark's text is kept, beside the plan file.
    pub fn text_path(self, plan_file: &Path) -> PathBuf {
        plan_file.with_extension(format!("{self}.txt"))
    }

    /// The plan file to plan in this mode. It is the given one, unless Spark optimized the query otherwise here.
    pub fn plan_file(self, given: &Path) -> PathBuf {
        Some(self.own_plan_file(given)).filter(|own| own.exists()).unwrap_or_else(|| given.to_owned())
    }

    fn own_plan_file(self, given: &Path) -> PathBuf {
        given.with_file_name(self.to_string()).join(given.file_name().unwrap_or_default())
    }

    /// Spark's recorded text.
    pub fn read(self, plan_file: &Path) -> Result<String, Problem> {
        Ok(Source::read(&self.text_path(plan_file))?.text.to_string())
    }
}

/// Saves the query's plan file, and beside it the text of Spark's plan in each mode.
pub fn record(session: &mut Session, query: &QueryScript, plan_file: &Path) -> Result<(), Problem> {
    let captured = session.capture(query)?;
    let settings = |mode: Mode| query.pairs().chain(mode.settings()).collect::<Vec<_>>();
    for mode in Mode::BOTH {
        let text = session.explain(&query.statement, &settings(mode))?;
        write_atomically(&mode.text_path(plan_file), mask_locations(&text))?;
    }
    // Without AQE, Spark drops a REBALANCE hint before it optimizes.
    if captured
        .entries
        .values()
        .any(|entry| matches!(entry, Entry::Operator(name, _) if name.parse() == Ok(Op::RebalancePartitions)))
    {
        let without_aqe = session.capture_with(&query.statement, &settings(Mode::Static))?;
        write_atomically(&Mode::Static.own_plan_file(plan_file), without_aqe.to_ron()?)?;
    }
    write_atomically(plan_file, captured.to_ron()?)
}

/// A plan's text without what may differ between equal plans: the numbering of ids, and locations.
pub fn normalize(text: &str) -> String {
    static ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(plan_id=|id=#|#|_common_expr_)(\d+)").expect("a valid pattern"));
    let mut seen = IndexSet::new();
    let renumber = |id: &Captures| {
        let series = id[1].replace("plan_id=", "id=#");
        format!("{}{}", &id[1], seen.insert_full((series, id[2].to_owned())).0)
    };
    ID.replace_all(&mask_locations(text), renumber).lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// Of a plan's text, only the tree of operators, with join types, build sides, kinds of exchange and tables.
pub fn operator_tree(text: &str) -> String {
    static KEPT: LazyLock<Regex> = LazyLock::new(|| {
        let operator = r"^[ :+-]*(\*\(\d+\) )?(Exchange \w+|(File)?Scan \w+ [\w.]*|\w+)";
        let join = r", (Inner|Cross|(Left|Right|Full)(Outer|Semi|Anti|Single)|ExistenceJoin|Build(Left|Right))\b| Build(Left|Right)\b";
        Regex::new(&format!("{operator}|{join}")).expect("a valid pattern")
    });
    let kept = |line| KEPT.find_iter(line).map(|part| part.as_str()).collect::<String>() + "\n";
    text.trim_end().lines().map(kept).collect()
}

fn mask_locations(text: &str) -> String {
    static LOCATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)Location: .*?(, [A-Z]\w+: |$)").expect("a valid pattern"));
    LOCATION.replace_all(text.trim_end(), "Location: ...$1").into_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbering_and_locations_are_ignored() {
        let plan = normalize("Scan [a#7,b#3L] Location: Index[x, y], Filters: [a#7] [plan_id=7]\n\n");
        assert_eq!(plan, normalize("Scan [a#1,b#2L] Location: z, Filters: [a#1] [plan_id=40]"));
        assert_ne!(plan, normalize("Scan [a#1,b#2L] Location: z, Filters: [a#2] [plan_id=40]"));
    }
}
