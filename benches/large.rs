//! Very large queries, each from its text to the `cheapest` plan in one cold process.
//!
//! `cargo bench --bench large`

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::Parser;
use itertools::Itertools;
use miette::{IntoDiagnostic, Result, ensure};
use plansmith::explain::words::{bytes, columns, seconds};
use plansmith::source::write_atomically;
use wait4::Wait4;

const TABLES: usize = 101;
const WIDTH: usize = 2000;

#[derive(Parser)]
struct Arguments {
    /// Write the catalog and the queries to this folder, and keep them
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir().into_diagnostic()?;
    let folder = Arguments::parse().keep.unwrap_or(scratch.path().to_owned());
    write_atomically(&folder.join("catalog.sql"), catalog())?;
    let mut rows = vec![["Query", "Time", "CPU", "Memory"].map(str::to_owned)];
    for (name, sql) in queries() {
        write_atomically(&folder.join(format!("{name}.sql")), sql)?;
        rows.push(measure(&folder, name)?);
    }
    println!("{}", columns(rows));
    Ok(())
}

fn measure(folder: &Path, name: &str) -> Result<[String; 4]> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plansmith"));
    command.current_dir(folder).args(["explain", &format!("{name}.sql"), "--catalog", "catalog.sql"]);
    let start = Instant::now();
    let ended = command.stdout(Stdio::null()).spawn().and_then(|mut child| child.wait4()).into_diagnostic()?;
    ensure!(ended.status.success(), "{name} was not planned");
    let cpu = ended.rusage.utime + ended.rusage.stime;
    let times = [start.elapsed(), cpu].map(|time| seconds(time.as_secs_f64()));
    Ok([name.to_owned(), times[0].clone(), times[1].clone(), bytes(ended.rusage.maxrss as f64)])
}

/// Tables of a thousand to ten million rows, a table of facts that refers to them, and a wide one.
fn catalog() -> String {
    let table = |name: &str, columns: String, rows: usize| {
        let properties = format!("'totalSize' = '{}', 'numRows' = '{rows}'", rows * 20);
        format!("CREATE TABLE {name} ({columns}) USING parquet TBLPROPERTIES ({properties});\n")
    };
    let numbered = |prefix: &str, count: usize| (0..count).map(|n| format!("{prefix}{n} BIGINT")).join(", ");
    let plain =
        |n| table(&format!("t{n}"), "id BIGINT, next BIGINT, v INT".into(), 1000 * 10_usize.pow(n as u32 * 7 % 5));
    (0..TABLES).map(plain).join("")
        + &table("facts", numbered("k", TABLES), 100_000_000)
        + &table("wide", numbered("c", WIDTH), 1_000_000)
}

fn queries() -> [(&'static str, String); 6] {
    let chain = (1..=100).map(|n| format!("JOIN t{n} ON t{}.next = t{n}.id", n - 1)).join("\n");
    let star = (0..60).map(|n| format!("JOIN t{n} ON k{n} = t{n}.id AND t{n}.v < {}", n + 5)).join("\n");
    let members = (0..25).map(|n| format!("t{n}")).collect_vec();
    let clique = members.iter().array_combinations().map(|[a, b]| format!("{a}.id = {b}.id")).join("\nAND ");
    let branch = |n| format!("SELECT id, {n} AS branch FROM t{} WHERE v = {n}", n % TABLES);
    let sums = (1..WIDTH).map(|n| format!("sum(c{n}) AS s{n}")).join(",\n");
    let list = (0..50_000).map(|n| n * 3).join(", ");
    [
        ("chain-100", format!("SELECT t0.v, t100.v FROM t0\n{chain}\nWHERE t50.v = 1")),
        ("star-60", format!("SELECT t0.v, count(*) FROM facts\n{star}\nGROUP BY t0.v")),
        ("clique-25", format!("SELECT count(*) FROM {}\nWHERE {clique}", members.join(", "))),
        (
            "union-1000",
            format!("SELECT id, max(branch) FROM ({}) GROUP BY id", (0..1000).map(branch).join("\nUNION ALL ")),
        ),
        ("columns-2000", format!("SELECT v, {sums}\nFROM wide JOIN t1 ON c0 = id GROUP BY v")),
        ("in-50000", format!("SELECT t2.v FROM t1 JOIN t2 USING (id) WHERE id IN ({list})")),
    ]
}
