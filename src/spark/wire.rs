//! The protocol between Rust and Spark's JVM: one JSON message a line, over a pair of pipes.
//!
//! Rust speaks first, with [`Outgoing::Hello`]. Whenever the JVM sends a [`Request`], Rust may read parts of the
//! query's files through it, and then answers. The extension, DataFrame capture and the command line's driver all work so.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use bytes::Bytes;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::replay::Replay;
use crate::plan::file::PlanFile;
use crate::profile::settings;
use crate::search::Pick;
use crate::tables::statistics::{Listing, Part, Version};

#[derive(Debug, Serialize)]
pub enum Outgoing<'a> {
    /// The keys of the settings to send with each query.
    Hello(Vec<&'static str>),
    /// For the driver only. It ends with [`Incoming::Done`] or [`Incoming::Failed`].
    Command {
        action: Action,
        sql: &'a str,
        settings: &'a [(String, String)],
    },
    /// What is not there after `wait` milliseconds is given up.
    Read {
        parts: &'a [Part<'a>],
        wait: u64,
    },
    Versions {
        parts: &'a [Part<'a>],
        wait: u64,
    },
    Answer(&'a Answer),
}

#[derive(Debug, Clone, Copy, Serialize)]
pub enum Action {
    Execute,
    /// Sends the statement as a [`Request`], without running it.
    Capture,
    /// Gives Spark's statistics for each logical node, without running it.
    Estimate,
    /// Runs it, and gives each logical node's real rows too.
    Count,
    /// Gives the number of partitions in its result.
    Partitions,
    /// Gives the text of Spark's own `executedPlan`, without running it.
    Explain,
    /// Gives the tables and views of the databases that match a pattern, which stands in place of the statement.
    Tables,
    /// Gives a [`super::PlanningTime`], without running it.
    Time,
    /// Says whether the statement is a command, which might change something.
    IsCommand,
    /// Gives an [`super::Execution`].
    Run,
}

#[derive(Debug, Deserialize)]
pub enum Incoming {
    Query(Box<Request>),
    /// For each part that could be read, so many raw bytes follow the line.
    Bytes(Vec<Option<usize>>),
    Versions(Vec<Option<Version>>),
    /// The tasks finished, and the tasks known so far. It may come at any time.
    Progress(u64, u64),
    Done(serde_json::Value),
    Failed(String),
}

#[derive(Debug, Deserialize)]
pub struct Request {
    pub plan: PlanFile,
    /// For each relation, where each of its files is. None of this is ever stored.
    pub listings: Vec<Listing>,
    /// Where to save the plan file.
    pub save: Option<PathBuf>,
    pub planning: Option<Planning>,
}

#[derive(Debug, Deserialize)]
pub struct Planning {
    pub pick: Pick,
    pub rules: Vec<PathBuf>,
    pub advise: bool,
    pub strict: bool,
    pub shows_partitions: bool,
    /// The milliseconds after which Spark will plan the query itself.
    pub timeout: u64,
}

#[derive(Debug, Serialize)]
pub enum Answer {
    /// A warning for Spark's log, and the answer itself.
    Noted(String, Box<Answer>),
    /// Spark's own plan is the chosen one.
    Keep,
    Replay(Replay),
    /// The text of the plan that would have been chosen.
    Advice(String),
    /// A `forbid` leaves no plan, so the query must fail.
    Forbidden(String),
    Failed(String),
}

pub struct Wire {
    reader: BufReader<Box<dyn Read + Send>>,
    writer: Box<dyn Write + Send>,
    pub(super) progress: ProgressBar,
}

impl Wire {
    pub fn open(reader: impl Read + Send + 'static, writer: impl Write + Send + 'static) -> io::Result<Self> {
        let mut wire = Self {
            reader: BufReader::with_capacity(1 << 16, Box::new(reader)),
            writer: Box::new(writer),
            progress: ProgressBar::hidden(),
        };
        wire.send(&Outgoing::Hello(settings::known().map(|setting| setting.key).collect()))?;
        Ok(wire)
    }

    pub(super) fn send(&mut self, message: &Outgoing) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.writer.write_all(&line)?;
        self.writer.flush()
    }

    /// Fails with `UnexpectedEof` when the JVM has gone, and with `InvalidData` on a message that makes no sense.
    pub(super) fn receive(&mut self) -> io::Result<Incoming> {
        loop {
            let mut line = String::new();
            if self.reader.read_line(&mut line)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            match serde_json::from_str(&line)? {
                Incoming::Progress(finished, known) => self.progress.update(|bar| {
                    bar.set_len(known);
                    bar.set_pos(finished);
                }),
                message => return Ok(message),
            }
        }
    }

    /// The raw bytes that follow a line.
    pub(super) fn payload(&mut self, count: usize) -> io::Result<Bytes> {
        let mut bytes = vec![0; count];
        self.reader.read_exact(&mut bytes).map(|()| bytes.into())
    }
}
