//! Gathering statistics from Parquet files, and the estimates that rest on them.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use plansmith::builtins::Context;
use plansmith::dsl::RuleFiles;
use plansmith::dsl::RuleSet;
use plansmith::plan::functions::call;
use plansmith::plan::readings::KeyPair;
use plansmith::plan::relation::Column;
use plansmith::plan::{Builder, DataType, Expr, JoinType, Plan, Relation, op};
use plansmith::profile::Settings;
use plansmith::tables::statistics::{File, Gatherer, Listing, Part, Storage, Version};

use crate::support::Sandbox;

/// A file whose `id` counts up from `first`, whose `shelf` is `id % 50`, and whose `secret` is rare in one row of 100.
fn parquet(first: i64, rows: i64) -> Vec<u8> {
    let schema = "message row { required int64 id; required int64 shelf; required binary secret (UTF8); }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    for ids in Vec::from_iter(first..first + rows).chunks(20_000) {
        let mut group = writer.next_row_group().unwrap();
        for values in [ids.to_vec(), ids.iter().map(|id| id % 50).collect()] {
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<Int64Type>().write_batch(&values, None, None).unwrap();
            column.close().unwrap();
        }
        let secret = |id: &i64| ByteArray::from(if id % 100 == 0 { "rare-word" } else { "common-word" });
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&Vec::from_iter(ids.iter().map(secret)), None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

/// Files in memory, named by number. Where there are more names than contents, the contents repeat.
struct Disk {
    contents: Vec<Vec<u8>>,
    listing: Vec<File>,
    reads: usize,
    /// Whether the file system tells of a change to any byte, and not only to a file's end.
    keeps_versions: bool,
}

impl Disk {
    fn new(contents: Vec<Vec<u8>>, names: usize) -> Self {
        let bytes = |number: usize| contents[number % contents.len()].len() as u64;
        let listing =
            (0..names).map(|number| File { path: number.to_string(), bytes: bytes(number), ..File::default() });
        Self { listing: listing.collect(), contents, reads: 0, keeps_versions: true }
    }

    /// A scan of these files, under a filter if there is a condition, with its statistics.
    fn scan(&mut self, gatherer: &mut Gatherer, cx: &Context, condition: impl Fn(&[Expr]) -> Option<Expr>) -> Plan {
        let names = [("id", DataType::Long), ("shelf", DataType::Long), ("secret", DataType::String)];
        let output = names.clone().map(|(name, data_type)| Expr::attribute(cx.fresh_id(), name, data_type, false));
        let relation = Relation {
            format: "parquet".into(),
            size: self.listing.iter().map(|file| file.bytes as f64).sum(),
            columns: names.map(|(name, _)| Column { name: name.into(), ..Column::default() }).into(),
            ..Relation::default()
        };
        let mut plan = cx.build(op::FileRelation { relation: &Arc::new(relation), output: &output }).unwrap();
        if let Some(condition) = condition(&output) {
            plan = cx.build(op::Filter { condition: &condition, child: &plan }).unwrap();
        }
        let listing = self.listed();
        gatherer.gather(&plan, cx, self, |_| listing.clone())
    }

    fn listed(&self) -> Listing {
        Listing { files: self.listing.clone(), ..Listing::default() }
    }

    /// The rows that are expected, and the most that are possible.
    fn rows(&mut self, gatherer: &mut Gatherer) -> (f64, Option<u64>) {
        let cx = context();
        let scan = self.scan(gatherer, &cx, |_| None);
        (cx.facts.estimate(&scan).rows, cx.facts.proof(&scan).most_rows())
    }

    fn file(&self, part: &Part) -> &[u8] {
        &self.contents[part.path.parse::<usize>().unwrap() % self.contents.len()]
    }
}

impl Storage for Disk {
    fn read(&mut self, parts: &[Part]) -> Vec<Option<Bytes>> {
        self.reads += parts.len();
        let read = |part: &Part| {
            self.file(part).get(part.offset as usize..)?.get(..part.length as usize).map(Bytes::copy_from_slice)
        };
        parts.iter().map(read).collect()
    }

    fn versions(&mut self, parts: &[Part]) -> Vec<Option<Version>> {
        let version = |part: &Part| {
            let file = self.file(part);
            let vouched = if self.keeps_versions { file } else { &file[file.len().saturating_sub(4096)..] };
            let tag = xxhash_rust::xxh3::xxh3_64(vouched).to_string();
            Some(Version { bytes: file.len() as u64, tag, vouched: vouched.len() as u64 })
        };
        parts.iter().map(version).collect()
    }
}

fn context() -> Context {
    static RULES: LazyLock<Arc<RuleSet>> =
        LazyLock::new(|| RuleFiles::built_in().without_optimizer().load().unwrap().into());
    Context::new(RULES.clone(), Settings::default())
}

#[track_caller]
fn assert_near(estimate: f64, truth: f64) {
    assert!((0.8..1.25).contains(&(estimate / truth)), "{estimate} is far from {truth}");
}

fn rare(columns: &[Expr]) -> Option<Expr> {
    Some(columns[2].equal_to(&Expr::literal("rare-word", DataType::String)))
}

#[test]
fn footers_prove_rows_and_ranges_and_a_sample_only_estimates() {
    let cx = context();
    let filter =
        Disk::new(vec![parquet(0, 100_000), parquet(100_000, 60_000)], 2).scan(&mut Gatherer::new(None), &cx, rare);
    let [id, shelf, _] = &filter.output()[..] else { panic!("there are three columns") };
    let table = filter.child().unwrap();
    assert_eq!(cx.facts.proof(table).bounds(id).unwrap().whole_ends(), Some((0, 159_999)));
    assert_near(cx.facts.estimator().groups(table, std::slice::from_ref(id)), 160_000.0);
    assert_eq!(cx.facts.estimator().groups(table, std::slice::from_ref(shelf)), 50.0);

    assert_near(cx.facts.estimate(&filter).rows, 1600.0);
    assert_eq!(cx.facts.proof(&filter).most_rows(), Some(160_000));
    assert!(!cx.facts.proof(&filter).is_unique_on(filter.columns()), "a sample proves no key");
}

#[test]
fn a_key_is_proven_by_reading_all_of_it_and_then_bounds_a_join() {
    let bound = |last_file_starts: i64| {
        let (cx, mut gatherer) = (context(), Gatherer::new(None));
        let mut disk = Disk::new(vec![parquet(0, 70_000), parquet(last_file_starts, 70_000), parquet(900_000, 1)], 3);
        let [left, right] = [(); 2].map(|()| disk.scan(&mut gatherer, &cx, |_| None));
        let condition = left.output()[1].equal_to(&right.output()[0]).into();
        let sides = [("left", left.into()), ("right", right.into())];
        let join = cx
            .build_named("Join", [("type", JoinType::Inner.into()), ("condition", condition)].into_iter().chain(sides));
        let listing = disk.listed();
        cx.facts.proof(&gatherer.gather(&join.unwrap(), &cx, &mut disk, |_| listing.clone())).most_rows()
    };
    assert_eq!(bound(70_000), Some(140_001));
    assert_eq!(bound(69_999), Some(140_001 * 140_001), "one value repeats, beyond the sample");
}

#[test]
fn many_files_are_sampled_and_prove_nothing() {
    let mut disk = Disk::new(vec![parquet(0, 100)], 100_000);
    let (rows, most) = disk.rows(&mut Gatherer::new(None));
    assert_near(rows, 1e7);
    assert_eq!(most, None);
    assert!(disk.reads < 200, "{} reads", disk.reads);
}

#[test]
fn a_damaged_file_never_makes_a_table_look_small() {
    let sound = parquet(0, 1000);
    let mut random = fastrand::Rng::with_seed(7);
    let noise = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(sound.len()));
    let ending_well = [&noise[..noise.len() - 8], &sound[sound.len() - 8..]].concat();
    for damaged in [noise, ending_well, sound[..sound.len() - 1].to_vec()] {
        for contents in [vec![damaged.clone()], vec![sound.clone(), sound.clone(), damaged]] {
            let files = contents.len();
            let (rows, most) = Disk::new(contents, files).rows(&mut Gatherer::new(None));
            assert!(rows >= 990.0 * files as f64, "{rows} rows in {files} files");
            assert_eq!(most, None);
        }
    }
}

#[test]
fn the_cache_saves_reading_until_a_file_changes_and_holds_no_text() {
    let (sandbox, cx) = (Sandbox::new(), context());
    let mut disk = Disk::new(vec![parquet(0, 1000)], 1);
    let reads_of_a_new_process = |disk: &mut Disk| {
        disk.reads = 0;
        let filter = disk.scan(&mut Gatherer::new(Some(sandbox.path("cache"))), &cx, rare);
        assert_eq!(cx.facts.estimate(&filter).rows, 10.0);
        disk.reads
    };
    assert!(reads_of_a_new_process(&mut disk) > 0);
    assert_eq!(reads_of_a_new_process(&mut disk), 0);
    disk.listing[0].modified += 1;
    assert!(reads_of_a_new_process(&mut disk) > 0);
    for entry in sandbox.path("cache").read_dir().unwrap() {
        assert!(!std::fs::read_to_string(entry.unwrap().path()).unwrap().contains("word"));
    }
}

#[test]
fn bounds_are_exact_where_floats_are_not() {
    let (cx, first) = (context(), (1_i64 << 62) + 1);
    let table = Disk::new(vec![parquet(first, 10)], 1).scan(&mut Gatherer::new(None), &cx, |_| None);
    let (id, proof) = (&table.output()[0], cx.facts.proof(&table));
    let with = |class, number: i64| call(class, vec![id.clone(), Expr::literal(number, DataType::Long)]).unwrap();
    assert_eq!(proof.bounds(&with("Subtract", 1 << 62)).unwrap().whole_ends(), Some((1, 10)));
    assert!(!proof.can_raise(&with("Add", i64::MAX - first - 9)));
    assert!(proof.can_raise(&with("Add", i64::MAX - first - 8)));
    let (low, high) = proof.bounds(id).unwrap().as_floats().unwrap();
    assert!(low as i128 <= first.into() && i128::from(first) + 9 <= high as i128);
}

#[test]
fn a_file_that_is_not_as_it_was_listed_proves_nothing() {
    let mut disk = Disk::new(vec![parquet(0, 1000)], 1);
    disk.contents[0].extend(parquet(0, 5));
    assert_eq!(disk.rows(&mut Gatherer::new(None)).1, None);
}

#[test]
fn a_proof_rests_only_on_bytes_whose_change_would_be_noticed() {
    for keeps_versions in [true, false] {
        let (cx, mut disk) = (context(), Disk { keeps_versions, ..Disk::new(vec![parquet(0, 1000)], 1) });
        let filter = disk.scan(&mut Gatherer::new(None), &cx, rare);
        assert_eq!(cx.facts.proof(&filter).most_rows(), Some(if keeps_versions { 10 } else { 1000 }));
        assert_eq!(cx.facts.proof(&filter).is_unique_on(filter.columns()), keeps_versions);
    }
}

#[test]
fn a_footer_that_the_rows_contradict_proves_nothing_of_its_column() {
    let mut file = parquet(1000, 500);
    let (greatest, forged) = (1499_i64.to_le_bytes(), 1200_i64.to_le_bytes());
    let footer = file.len() - 8 - u32::from_le_bytes(*file[..file.len() - 4].last_chunk().unwrap()) as usize;
    while let Some(at) = file[footer..].windows(8).position(|bytes| bytes == greatest) {
        file[footer + at..][..8].copy_from_slice(&forged);
    }
    let cx = context();
    let table = Disk::new(vec![file], 1).scan(&mut Gatherer::new(None), &cx, |_| None);
    let is_bounded = |position: usize| cx.facts.proof(&table).bounds(&table.output()[position]).is_some();
    assert!(!is_bounded(0) && is_bounded(1));
}

#[test]
fn a_damaged_cache_entry_is_not_believed() {
    let (sandbox, mut disk) = (Sandbox::new(), Disk::new(vec![parquet(0, 1000)], 1));
    let mut most_rows = || disk.rows(&mut Gatherer::new(Some(sandbox.path("cache")))).1;
    assert_eq!(most_rows(), Some(1000));
    let entry = sandbox.path("cache").read_dir().unwrap().next().unwrap().unwrap().path();
    let text = std::fs::read_to_string(&entry).unwrap();
    assert!(text.contains(":1000,"));
    std::fs::write(&entry, text.replace(":1000,", ":1001,")).unwrap();
    assert_eq!(most_rows(), Some(1000));
}

#[test]
fn every_join_order_gives_the_same_estimate() {
    let (cx, mut gatherer) = (context(), Gatherer::new(None));
    let mut table = |rows, filter: fn(&[Expr]) -> Option<Expr>| {
        let plan = Disk::new(vec![parquet(0, rows)], 1).scan(&mut gatherer, &cx, filter);
        (cx.facts.estimate(&plan), plan.output()[0].clone())
    };
    let tables = [table(30_000, |_| None), table(20_000, rare), table(10_000, |_| None)];
    for [a, b, c] in [[0, 1, 2], [0, 2, 1], [1, 2, 0]].map(|order| order.map(|at| &tables[at])) {
        let on = |left: &Expr, right: &Expr| KeyPair { left: left.clone(), right: right.clone(), null_safe: false };
        let first = cx.facts.estimator().join(&a.0, &b.0, JoinType::Inner, &[on(&a.1, &b.1)], &[]);
        let all = cx.facts.estimator().join(&first, &c.0, JoinType::Inner, &[on(&a.1, &c.1), on(&b.1, &c.1)], &[]);
        assert!((all.rows - 100.0).abs() < 1.0, "{}", all.rows);
    }
}
