//! Builds logical plans over made-up tables.

use std::cell::Cell;
use std::sync::Arc;

use plansmith::builtins::Context;
use plansmith::dsl::RuleFiles;
use plansmith::dsl::RuleSet;
use plansmith::plan::expr::{Kind, Mode};
use plansmith::plan::functions::call;
use plansmith::plan::proven::{Extremes, Proven, ProvenColumn};
use plansmith::plan::relation::{Column, ColumnStatistics, DataFile, Gathered};
use plansmith::plan::{Builder, DataType, Expr, JoinType, Plan, Relation, op};
use plansmith::profile::Settings;
use plansmith::query::Query;
use plansmith::source::Source;

pub struct Maker {
    pub cx: Context,
    tables: Cell<u32>,
}

pub fn long(number: i64) -> Expr {
    Expr::literal(number, DataType::Long)
}

pub fn rules(extra: &str) -> Arc<RuleSet> {
    static BUILT_IN: std::sync::OnceLock<Arc<RuleSet>> = std::sync::OnceLock::new();
    let load = || {
        RuleFiles::built_in().without_optimizer().with_source(Source::new("test.rules", extra)).load().unwrap().into()
    };
    if extra.is_empty() { BUILT_IN.get_or_init(load).clone() } else { load() }
}

impl Maker {
    pub fn new(extra_rules: &str, conf: &[(&str, &str)]) -> Self {
        let mut settings = Settings::default();
        settings
            .extend(
                [("spark.driver.memory", "8g"), ("spark.executor.memory", "8g"), ("spark.executor.cores", "1")]
                    .iter()
                    .chain(conf)
                    .copied(),
            )
            .unwrap();
        Self { cx: Context::new(rules(extra_rules), settings), tables: Cell::new(0) }
    }

    pub fn with(settings: Settings) -> Self {
        Self { cx: Context::new(rules(""), settings), tables: Cell::new(0) }
    }

    pub fn query(&self, plan: Plan) -> Query {
        let cx = Context::new(self.cx.rules.clone(), self.cx.settings.clone());
        cx.reserve_id(self.cx.fresh_id());
        Query::new("test", plan, cx)
    }

    pub fn node(&self, fields: impl op::Fields) -> Plan {
        self.cx.build(fields).unwrap()
    }

    /// Its columns are `NAME.id`, a key; `NAME.fk`, in which each value is there four times; and `NAME.band`, with few.
    pub fn table(&self, name: &str, rows: f64) -> Plan {
        self.table_with(name, rows, true)
    }

    pub fn table_with(&self, name: &str, rows: f64, statistics: bool) -> Plan {
        let columns =
            [("id", rows), ("fk", (rows / 4.0).ceil()), ("band", rows.min(1000.0))].map(|(column, distinct)| {
                let values = ColumnStatistics {
                    distinct: Some(distinct),
                    nulls: Some(0.0),
                    range: Some((1.0, distinct)),
                    width: None,
                };
                let gathered = Gathered { values, ..Gathered::default() };
                Column {
                    name: format!("{name}.{column}").into(),
                    gathered: statistics.then_some(gathered),
                    ..Column::default()
                }
            });
        let proven_column = |column: &Column| {
            let bounds = Extremes::around(column.gathered?.values.range?);
            Some(ProvenColumn { no_nulls: true, bounds, ..ProvenColumn::default() })
        };
        let proven = statistics.then(|| Proven {
            rows: rows as u64,
            columns: columns.iter().filter_map(proven_column).enumerate().collect(),
            keys: vec![vec![0]],
            selections: Vec::new(),
        });
        let output =
            columns.iter().map(|column| Expr::attribute(self.cx.fresh_id(), column.name.clone(), DataType::Long, true));
        let output: Vec<Expr> = output.collect();
        let relation = Relation {
            name: name.into(),
            identity: self.tables.replace(self.tables.get() + 1),
            format: "parquet".into(),
            size: rows * 12.0,
            rows: statistics.then_some(rows),
            proven,
            columns: columns.into(),
            files: vec![DataFile { bytes: rows as u64 * 12, ..DataFile::default() }],
            splittable: true,
            columnar: true,
            ..Relation::default()
        };
        self.node(op::FileRelation { relation: &Arc::new(relation), output: &output })
    }

    pub fn column(&self, plan: &Plan, name: &str) -> Expr {
        plan.output().iter().find(|column| column.name().is_some_and(|own| own == name)).unwrap().clone()
    }

    pub fn filter(&self, child: &Plan, condition: Expr) -> Plan {
        self.node(op::Filter { condition: &condition, child })
    }

    pub fn join(&self, left: &Plan, right: &Plan, left_key: &str, right_key: &str) -> Plan {
        self.join_on(left, right, JoinType::Inner, self.column(left, left_key).equal_to(&self.column(right, right_key)))
    }

    pub fn join_on(&self, left: &Plan, right: &Plan, join_type: JoinType, condition: Expr) -> Plan {
        let condition = Some(&condition);
        self.node(op::Join { left, right, join_type, condition, left_hint: None, right_hint: None, exists: None })
    }

    pub fn count_by(&self, child: &Plan, key: &str) -> Plan {
        self.aggregate(child, key, call("Count", vec![long(1)]).unwrap())
    }

    pub fn aggregate(&self, child: &Plan, key: &str, function: Expr) -> Plan {
        let kind = Kind::Aggregate { mode: Mode::Complete, distinct: false, result: self.cx.fresh_id() };
        let total = Expr::new(kind, [function.clone()], function.data_type().clone(), function.nullable());
        let key = self.column(child, key);
        let results = vec![key.clone(), total.alias(self.cx.fresh_id(), "total")];
        self.node(op::Aggregate { keys: &[key], results: &results, child })
    }
}

/// Joins of up to `most_tables` tables, perhaps aggregated and sorted, under settings that vary too.
pub fn random_query(seed: u64, most_tables: usize) -> Query {
    use JoinType::*;
    let mut random = fastrand::Rng::with_seed(seed);
    let settings = [
        ("spark.sql.adaptive.enabled", "false"),
        ("spark.sql.autoBroadcastJoinThreshold", "-1"),
        ("spark.sql.shuffle.partitions", "16"),
    ];
    let maker = Maker::new("", &settings.into_iter().filter(|_| random.u8(..4) == 0).collect::<Vec<_>>());
    let any_column =
        |random: &mut fastrand::Rng, plan: &Plan| plan.output()[random.usize(..plan.output().len())].clone();
    let table = |random: &mut fastrand::Rng, number: usize| {
        let table = maker.table(&format!("t{number}"), 10_f64.powf(2.0 + 5.0 * random.f64()).round());
        let few = call("LessThan", vec![any_column(random, &table), long(random.i64(2..500))]).unwrap();
        if random.bool() { maker.filter(&table, few) } else { table }
    };
    let mut plan = table(&mut random, 0);
    for number in 1..random.usize(2..=most_tables) {
        let right = table(&mut random, number);
        let condition = any_column(&mut random, &plan).equal_to(&any_column(&mut random, &right));
        let join_type =
            random.choice([Inner, Inner, Inner, Inner, LeftOuter, RightOuter, FullOuter, LeftSemi, LeftAnti]).unwrap();
        plan = maker.join_on(&plan, &right, join_type, condition);
    }
    if random.bool() {
        plan = maker.count_by(&plan, any_column(&mut random, &plan).name().unwrap());
    }
    if random.bool() {
        let order = vec![any_column(&mut random, &plan).ascending()];
        plan = maker.node(op::Sort { order: &order, global: true, child: &plan });
    }
    maker.query(plan)
}
