//! Tests every query in a folder against its snapshot and its expectations.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::folder::{QueryFile, files_in};
use super::snapshot::Snapshot;
use super::{Review, Workbench};
use crate::explain::{counted, diff};
use crate::search::Selection;
use crate::source::{Problems, Source};

#[derive(Debug, Clone, Default)]
pub struct TestOptions {
    /// Only queries whose path within the folder holds this text.
    pub filter: String,
    /// Write the snapshots that are missing or have changed, and remove the stale ones.
    pub update: bool,
    /// Leave each new plan in a `.snap.new` file, for `cargo insta review`.
    pub propose: bool,
}

#[derive(Debug)]
pub struct TestReport {
    pub cases: Vec<Case>,
    /// Snapshots whose query is gone.
    pub stale: Vec<PathBuf>,
    pub notes: Vec<String>,
    /// Whether updating would mend a failure.
    pub has_new_plans: bool,
    updating: bool,
}

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub status: Status,
}

#[derive(Debug)]
pub enum Status {
    Passed,
    Updated,
    /// With a diff, and the expectations that are not met.
    Failed(String),
    /// The query or its rules could not be read, or there is no plan.
    Broken(Problems),
}

struct Tested {
    review: Review,
    status: Status,
    is_changed: bool,
}

impl Workbench {
    /// Tests `queries`, which [`super::queries_in`] found in `folder`. `q.rules` beside `q.sql` applies to it alone.
    pub fn test(&self, folder: &Path, queries: &[QueryFile], options: &TestOptions) -> Result<TestReport, Problems> {
        let wanted = |name: &str| name.to_lowercase().contains(&options.filter.to_lowercase());
        let chosen = queries.iter().filter(|query| wanted(&query.name)).cloned().collect_vec();
        let results = self.for_each(&chosen, |bench, query| bench.test_one(query, options))?;
        let reviews = || results.iter().flatten().map(|tested| &tested.review);
        let mut notes = reviews().flat_map(|review| review.notes.clone()).unique().collect_vec();
        let mut stale = Vec::new();
        if options.filter.is_empty() && folder.is_dir() {
            let pins = self.environment.rules.pins.iter();
            let idle = pins.filter(|pin| reviews().all(|review| review.fingerprint != pin.query.fingerprint));
            notes.extend(
                idle.map(|pin| format!("{}: the pin `{}` matches none of these queries", pin.name, pin.name.text())),
            );
            stale.extend(files_in(folder)?.iter().filter_map(|path| Snapshot::stale_at(path)));
        }
        stale.iter().filter(|_| options.update).try_for_each(Snapshot::remove)?;
        let has_new_plans = !options.update && results.iter().flatten().any(|tested| tested.is_changed);
        let case = |(query, result): (QueryFile, Result<Tested, _>)| Case {
            name: query.name,
            status: result.map_or_else(Status::Broken, |tested| tested.status),
        };
        let (cases, stale) = (chosen.into_iter().zip(results).map(case), stale.into_iter().map(|stale| stale.path));
        Ok(TestReport {
            cases: cases.collect(),
            stale: stale.collect(),
            notes,
            has_new_plans,
            updating: options.update,
        })
    }

    fn test_one(&self, query: &QueryFile, options: &TestOptions) -> Result<Tested, Problems> {
        let own_rules = query.path.with_extension("rules");
        let review = match own_rules.is_file() {
            true => self.clone().with_source(Source::read(&own_rules)?)?.review(&query.path)?,
            false => self.review(&query.path)?,
        };
        let pick =
            if let Selection::Pick(pick) = self.selection { pick.to_string() } else { self.selection.to_string() };
        let (snapshot, text) = (Snapshot::of(&query.path), format!("pick: {pick}\n\n{}", review.shape));
        let stored = snapshot.read()?;
        let (is_changed, mut failures) = (stored.as_ref() != Some(&text), review.failures.clone());
        if !is_changed {
            snapshot.withdraw();
        } else if options.update {
            snapshot.accept(&text)?;
        } else {
            let cause = if stored.is_some() { "the plan differs from" } else { "there is no snapshot" };
            let changes = diff::trees(&stored.unwrap_or_default(), &text);
            failures.push(format!("{cause} {}\n{}", snapshot.path.display(), changes.trim_end()));
            // Only a convenience, so a folder that cannot be written to does not hide the diff.
            let _ = options.propose.then(|| snapshot.propose(&text));
        }
        let status = match (failures.is_empty(), is_changed) {
            (false, _) => Status::Failed(failures.join("\n")),
            (true, true) => Status::Updated,
            (true, false) => Status::Passed,
        };
        Ok(Tested { review, status, is_changed })
    }
}

impl TestReport {
    pub fn passed(&self) -> bool {
        self.cases.iter().all(|case| matches!(case.status, Status::Passed | Status::Updated))
    }

    pub fn count(&self, is_counted: fn(&Status) -> bool) -> usize {
        self.cases.iter().filter(|case| is_counted(&case.status)).count()
    }

    /// What is wrong with the queries that could not be planned.
    pub fn problems(&self) -> Option<Problems> {
        let broken = self
            .cases
            .iter()
            .filter_map(|case| if let Status::Broken(found) = &case.status { Some(found) } else { None });
        let all = broken.flat_map(|problems| problems.0.clone()).collect_vec();
        (!all.is_empty()).then_some(Problems(all))
    }
}

impl Display for TestReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Case { name, status } in &self.cases {
            match status {
                Status::Passed => {}
                Status::Updated => writeln!(f, "updated {name}")?,
                Status::Failed(details) => writeln!(f, "FAILED {name}\n{details}\n")?,
                Status::Broken(_) => writeln!(f, "BROKEN {name}")?,
            }
        }
        let fate = if self.updating { "removed the stale snapshot" } else { "stale snapshot" };
        self.stale.iter().try_for_each(|path| writeln!(f, "{fate} {}", path.display()))?;
        let counts = [
            (self.count(|status| matches!(status, Status::Passed)), "passed"),
            (self.count(|status| matches!(status, Status::Updated)), "updated"),
            (self.count(|status| matches!(status, Status::Failed(_))), "failed"),
            (self.count(|status| matches!(status, Status::Broken(_))), "broken"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}"));
        writeln!(f, "{}: {}", counted(self.cases.len(), "query"), counts.format(", "))
    }
}
