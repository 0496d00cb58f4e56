//! Adds statistics to the queries that Spark sends, reading their files through its own file systems.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::wire::{Incoming, Outgoing, Request, Wire};
use crate::builtins::Context;
use crate::dsl::RuleFiles;
use crate::dsl::RuleSet;
use crate::plan::file::PlanFile;
use crate::plan::{Plan, Relation};
use crate::profile::{Settings, settings};
use crate::search::is_all_sealed;
use crate::source::{Problem, Problems, write_atomically};
use crate::tables::statistics::{Gatherer, Listing, Part, Storage, Version};

/// A query may wait for its files this long, and for a share of the time that Spark will take to scan them.
const LEAST_WAIT: Duration = Duration::from_millis(1200);
const SHARE_OF_SCAN: f64 = 0.05;
/// In a second, by one core.
const SCANNED_BYTES: f64 = 100e6;

/// How long to wait for a query's files. What is not read by then is read for a later query.
#[derive(Clone, Copy)]
pub enum Effort {
    None,
    /// As long as the query could gain by, or `most` if it `is_patient`. A user's rules may ask about any query.
    Worthwhile {
        most: Duration,
        is_patient: bool,
        has_users_rules: bool,
    },
    Within(Duration),
    Whole,
}

/// One for the process, so that all its connections share what has been read.
static GATHERER: LazyLock<Mutex<Gatherer>> = LazyLock::new(Mutex::default);
/// They declare the operators and the guards, which is all that gathering needs.
static BUILT_IN_RULES: LazyLock<Result<Arc<RuleSet>, Problems>> =
    LazyLock::new(|| RuleFiles::built_in().without_optimizer().load().map(Arc::new));

/// The query's plan file, with its tables' statistics and only the settings that planning reads.
/// It is saved too, if the request says where.
pub fn complete(wire: &mut Wire, request: Request, effort: Effort) -> Result<PlanFile, Problem> {
    let Request { plan: mut file, listings, save, .. } = request;
    file.settings.retain(|key, _| settings::lookup(key).is_some());
    if let Ok(rules) = &*BUILT_IN_RULES {
        let cx = Context::new(rules.clone(), Settings::default());
        let waiting = |plan: Plan| Some((effort.patience(&cx, &plan, &file, &listings)?, plan));
        if let Some((patience, plan)) = file.bind(&cx).ok().and_then(waiting) {
            let listing = |relation: &Relation| {
                let position = file.relations.iter().position(|listed| std::ptr::eq(&**listed, relation));
                position.and_then(|position| listings.get(position)).cloned().unwrap_or_default()
            };
            let mut gatherer = GATHERER.lock().unwrap_or_else(PoisonError::into_inner);
            let described = gatherer.describe(&plan, &mut SparksFiles { wire, patience }, listing);
            file.relations.iter_mut().for_each(|relation| *relation = described.of(relation));
        }
    }
    save.iter().try_for_each(|path| write_atomically(path, file.to_ron()?))?;
    Ok(file)
}

impl Effort {
    /// Nothing, if no file is to be read.
    fn patience(self, cx: &Context, query: &Plan, file: &PlanFile, listings: &[Listing]) -> Option<Duration> {
        match self {
            Self::None => None,
            Self::Worthwhile { has_users_rules: false, .. } if is_all_sealed(cx, query) => None,
            Self::Worthwhile { most, is_patient: false, .. } => {
                let bytes: f64 = listings.iter().flat_map(|listing| &listing.files).map(|file| file.bytes as f64).sum();
                let cores = file.settings.get("spark.default.parallelism").and_then(|cores| cores.parse().ok());
                let share = SHARE_OF_SCAN * bytes / SCANNED_BYTES / f64::from(cores.unwrap_or(1_u32).max(1));
                Some((LEAST_WAIT + Duration::from_secs_f64(share)).min(most))
            }
            Self::Worthwhile { most, .. } | Self::Within(most) => Some(most),
            Self::Whole => Some(Duration::from_secs(u32::MAX.into())),
        }
    }
}

/// Once its patience is spent, every read fails.
struct SparksFiles<'w> {
    wire: &'w mut Wire,
    patience: Duration,
}

impl SparksFiles<'_> {
    /// Sends a question that holds the milliseconds left. Whatever goes wrong, there is an answer for each part.
    fn ask<'p, T>(
        &mut self,
        parts: &[Part],
        question: impl FnOnce(u64) -> Outgoing<'p>,
        understand: impl FnOnce(Incoming, &mut Wire) -> Option<Vec<Option<T>>>,
    ) -> Vec<Option<T>> {
        let (start, wait) = (Instant::now(), self.patience.as_millis() as u64);
        let reply = (wait > 0).then(|| self.wire.send(&question(wait)).and_then(|()| self.wire.receive()).ok());
        let mut answers = reply.flatten().and_then(|reply| understand(reply, self.wire)).unwrap_or_default();
        self.patience = self.patience.saturating_sub(start.elapsed());
        answers.resize_with(parts.len(), || None);
        answers
    }
}

impl Storage for SparksFiles<'_> {
    fn read(&mut self, parts: &[Part]) -> Vec<Option<Bytes>> {
        self.ask(
            parts,
            |wait| Outgoing::Read { parts, wait },
            |reply, wire| {
                let Incoming::Bytes(counts) = reply else { return None };
                Some(counts.into_iter().map(|count| wire.payload(count?).ok()).collect())
            },
        )
    }

    fn versions(&mut self, parts: &[Part]) -> Vec<Option<Version>> {
        self.ask(
            parts,
            |wait| Outgoing::Versions { parts, wait },
            |reply, _| {
                if let Incoming::Versions(versions) = reply { Some(versions) } else { None }
            },
        )
    }
}

/// Puts another gatherer in place of the one that this process uses for Spark's queries.
pub fn swap_gatherer(other: Gatherer) -> Gatherer {
    std::mem::replace(&mut GATHERER.lock().unwrap_or_else(PoisonError::into_inner), other)
}
