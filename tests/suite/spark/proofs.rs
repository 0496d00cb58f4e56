//! Whatever is proven of a table is true of what Spark reads: whoever wrote it, as whatever types and under whatever
//! settings it is read. `tests/spark/writers.py` has the table.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use itertools::{Itertools, iproduct};
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use plansmith::facts::proof::table::rows_passing;
use plansmith::plan::proven::{Extremes, Proven};
use plansmith::plan::{DataType, Op, Plan, field};
use plansmith::query::Environment;
use plansmith::source::Source;
use plansmith::spark::{Launch, Session};

use super::{RULES, script};
use crate::support::{Run, Sandbox, repository};

/// A name, the type that Spark would infer, and two others that it may be read as.
const COLUMNS: [(&str, [&str; 3]); 22] = [
    ("id", ["bigint", "timestamp", "decimal(20, 0)"]),
    ("huge", ["bigint", "decimal(18, 0)", "bigint"]),
    ("i32", ["int", "smallint", "bigint"]),
    ("i16", ["smallint", "tinyint", "int"]),
    ("i8", ["tinyint", "date", "double"]),
    ("u8", ["smallint", "tinyint", "int"]),
    ("u32", ["bigint", "int", "decimal(10, 0)"]),
    ("u64", ["decimal(20, 0)", "bigint", "decimal(18, 0)"]),
    ("d9", ["decimal(9, 3)", "decimal(9, 2)", "int"]),
    ("d18", ["decimal(18, 2)", "decimal(20, 4)", "bigint"]),
    ("d30", ["decimal(30, 4)", "decimal(12, 4)", "binary"]),
    ("day", ["date", "int", "timestamp_ntz"]),
    ("old_day", ["date", "int", "date"]),
    ("micros", ["timestamp", "bigint", "timestamp_ntz"]),
    ("millis", ["timestamp", "bigint", "timestamp_ntz"]),
    ("local", ["timestamp_ntz", "timestamp", "bigint"]),
    ("text", ["string", "binary", "string collate UTF8_LCASE"]),
    ("code", ["string", "string collate UNICODE_CI", "binary"]),
    ("flag", ["boolean", "boolean", "boolean"]),
    ("real", ["double", "double", "double"]),
    ("label", ["bigint", "bigint", "bigint"]),
    ("mixed", ["int", "int", "int"]),
];

/// What every trusted writer must have proven, as it was written.
const PROVEN: [&str; 12] = ["id", "huge", "i32", "i16", "i8", "d9", "d18", "d30", "day", "text", "code", "mixed"];

const SETTINGS: [&str; 6] = [
    "",
    "parquet.enableVectorizedReader=false",
    "caseSensitive=true",
    "parquet.datetimeRebaseModeInRead=LEGACY",
    "parquet.fieldId.read.enabled=true",
    "files.ignoreCorruptFiles=true",
];

const CONDITIONS: [&str; 8] = [
    "id BETWEEN 10 AND 99",
    "huge > 0",
    "i32 IS NULL OR i16 < 0",
    "d9 <= -0.700",
    "day > DATE '1969-03-01'",
    "text >= 'a' AND text <> 'b'",
    "code IN ('c1', 'C2')",
    "mixed = 3 AND label = 900",
];

const SPARKS: [(&str, &str); 2] = [
    ("spark", "SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS"),
    (
        "spark_legacy",
        "SET spark.sql.parquet.writeLegacyFormat=true; SET spark.sql.parquet.datetimeRebaseModeInWrite=LEGACY",
    ),
];
const OTHERS: [&str; 6] = ["pyarrow", "pyarrow_v2", "duckdb", "polars", "fastparquet", "rust"];

/// Writes a file's rows again with the Rust library.
fn write_again(from: &Path, to: &Path) {
    let reader = SerializedFileReader::new(File::open(from).unwrap()).unwrap();
    let schema = reader.metadata().file_metadata().schema_descr().root_schema_ptr();
    std::fs::create_dir(to.parent().unwrap()).unwrap();
    let mut writer = SerializedFileWriter::new(File::create(to).unwrap(), schema, Default::default()).unwrap();
    for group in (0..reader.num_row_groups()).map(|number| reader.get_row_group(number).unwrap()) {
        let mut copy = writer.next_row_group().unwrap();
        for position in 0..group.num_columns() {
            let mut column = copy.next_column().unwrap().unwrap();
            macro_rules! copy {
                ($($reader:ident: $kind:ident),+) => {
                    match group.get_column_reader(position).unwrap() {
                        $(ColumnReader::$reader(mut reader) => {
                            let (mut levels, mut values) = (Vec::new(), Vec::new());
                            reader.read_records(usize::MAX, Some(&mut levels), None, &mut values).unwrap();
                            column.typed::<parquet::data_type::$kind>().write_batch(&values, Some(&levels), None).unwrap();
                        })+
                        _ => panic!("the table has no such column"),
                    }
                };
            }
            copy!(BoolColumnReader: BoolType, Int32ColumnReader: Int32Type, Int64ColumnReader: Int64Type,
                DoubleColumnReader: DoubleType, ByteArrayColumnReader: ByteArrayType,
                FixedLenByteArrayColumnReader: FixedLenByteArrayType);
            column.close().unwrap();
        }
        copy.close().unwrap();
    }
    writer.close().unwrap();
}

/// What is proven, as conditions on aggregates that Spark can test.
fn claims(table: &Plan, proven: &Proven) -> Vec<String> {
    let name = |position: &usize| table.output()[*position].name().unwrap();
    let mut claims = vec![format!("count(*) = {}", proven.rows)];
    for (position, column) in &proven.columns {
        let own = name(position);
        let number = if *table.output()[*position].data_type() == DataType::Date {
            format!("unix_date({own})")
        } else {
            own.to_string()
        };
        claims.extend(column.no_nulls.then(|| format!("count({own}) = count(*)")));
        claims.extend(column.bounds.map(|Extremes(low, high, scale)| {
            format!("min({number}) >= {low}E-{scale}BD AND max({number}) <= {high}E-{scale}BD")
        }));
        claims.extend(column.longest.map(|most| format!("max(octet_length({own})) <= {most}")));
        claims.extend(column.bytes.map(|most| format!("sum(octet_length({own})) <= {most}")));
    }
    let keys = proven.keys.iter().map(|key| key.iter().map(name).join(", "));
    claims.extend(keys.map(|key| format!("size(collect_set(struct({key}))) = count(*)")));
    claims
}

struct Checker {
    session: Session,
    faults: Vec<String>,
    selections: usize,
}

impl Checker {
    fn execute(&mut self, sql: &str) {
        self.session.execute(&Source::new("setup", sql)).unwrap();
    }

    fn plan(&mut self, sql: &str) -> Plan {
        let file = self.session.capture(&script(sql)).unwrap();
        Environment::new(RULES.clone()).bind("case", &file, None).unwrap().plan
    }

    /// Has Spark test some claims about the view `t`.
    fn require(&mut self, case: &str, set: &str, claims: &[String]) {
        let tests = claims.iter().map(|claim| format!("assert_true({claim}, \"{claim}\")")).join(", ");
        if let Err(problem) = self.session.run(&script(&format!("{set} SELECT {tests} FROM t")), &[], None) {
            self.faults.push(format!("{case}: {}", problem.message));
        }
    }

    /// Gives the names of the proven columns.
    fn check(&mut self, folder: &Path, typing: usize, setting: &str) -> Vec<String> {
        let case = format!("{}, types {typing} {setting}", folder.file_name().unwrap().display());
        let columns = COLUMNS.iter().map(|(name, types)| format!("{name} {}", types[typing])).join(", ");
        self.execute(&format!(
            "CREATE OR REPLACE TEMPORARY VIEW t ({columns}) USING parquet OPTIONS (path '{}')",
            folder.display()
        ));
        let set = if setting.is_empty() { String::new() } else { format!("SET spark.sql.{setting};") };
        let joined = self.plan(&format!("{set} SELECT * FROM t a FULL JOIN t b ON a.id = b.id"));
        let table = joined.first_leaf();
        let Some(proven) = &table.relation().unwrap().proven else { return Vec::new() };
        let mut claims = claims(table, proven);
        if typing == 0 {
            let branches =
                CONDITIONS.iter().map(|condition| format!("SELECT 1 FROM t WHERE {condition}")).join(" UNION ALL ");
            let union = self.plan(&format!("{set} {branches}"));
            for (condition, filter) in CONDITIONS.iter().zip_eq(union.walk().filter(|node| node.is(Op::Filter))) {
                let rows = rows_passing(filter.child().unwrap(), &filter.get(field::Condition).unwrap().conjuncts());
                claims.extend(rows.map(|rows| format!("count_if({condition}) = {rows}")));
                self.selections += usize::from(rows.is_some());
            }
        }
        self.require(&case, &set, &claims);
        proven.columns.keys().map(|position| COLUMNS[*position].0.to_owned()).collect()
    }

    /// A reader that is handed a condition on a proven column must skip no row that passes it.
    fn check_skipping(&mut self, case: &str, columns: &[String]) {
        let branches = iproduct!(columns, ["min", "max"]).map(|(name, end)| {
            format!("SELECT '{end} {name}' AS c FROM t WHERE {name} = (SELECT {end}({name}) FROM t)")
        });
        let counted = script(&format!("SELECT c, count(*) FROM ({}) GROUP BY c", { branches }.join(" UNION ALL ")));
        let [skipping, reading] = ["true", "false"].map(|pushes| {
            self.session.run(&counted, &[("spark.sql.parquet.filterPushdown".into(), pushes.into())], None).unwrap()
        });
        self.faults.extend(skipping.difference(&reading).map(|difference| format!("{case}: {difference}")));
    }
}

#[test]
fn proofs_hold_for_every_writer_type_and_setting() {
    let sandbox = Sandbox::new();
    Run::of(Command::new("python3").arg(repository("tests/spark/writers.py")).arg(sandbox.path(""))).succeeds();
    let settings =
        [("spark.master", "local[2]"), ("spark.sql.shuffle.partitions", "1"), ("spark.sql.adaptive.enabled", "false")];
    let settings = settings.map(|(key, value)| (key.into(), value.into())).into();
    let session = Session::start(&Launch { settings, runs_queries: false }).unwrap();
    let mut checker = Checker { session, faults: Vec::new(), selections: 0 };
    let folder = |writer: &str, size: &str| sandbox.path(&format!("{writer}_{size}"));
    for size in ["small", "large"] {
        write_again(&folder("pyarrow", size).join("0.parquet"), &folder("rust", size).join("0.parquet"));
    }
    for ((writer, settings), size) in iproduct!(SPARKS, ["small", "large"]) {
        let (from, to) = (folder("pyarrow", size), folder(writer, size));
        let (from, to) = (from.display(), to.display());
        checker.execute(&format!(
            "{settings}; INSERT OVERWRITE DIRECTORY '{to}' USING parquet SELECT * FROM parquet.`{from}`"
        ));
    }
    for writer in SPARKS.iter().map(|(name, _)| *name).chain(OTHERS) {
        for (typing, setting) in
            iproduct!(0..3, SETTINGS).filter(|(typing, setting)| *typing == 0 || SETTINGS[..2].contains(setting))
        {
            let proven = checker.check(&folder(writer, "small"), typing, setting);
            assert!(
                !proven.iter().any(|name| name == "real")
                    && (typing > 0 || !proven.iter().any(|name| name == "old_day"))
            );
        }
        let proven = checker.check(&folder(writer, "large"), 0, "");
        if writer == "fastparquet" {
            assert_eq!(proven, [""; 0]);
        } else {
            assert!(PROVEN.iter().all(|name| proven.iter().any(|own| own == name)), "{writer} has only {proven:?}");
            checker.check_skipping(writer, &proven);
        }
    }
    assert!(checker.faults.is_empty(), "{}", checker.faults.join("\n"));
    assert!(checker.selections > 150, "only {} selections were proven", checker.selections);
}
