//! Seeded random queries over the tables of `tests/parity/library.setup.sql`.
//!
//! Each is valid, raises no error, has one right answer as a set of rows, and is small enough to run.

use fastrand::Rng;

/// `SET` lines and one query.
pub fn script(seed: u64) -> String {
    let mut rng = Rng::with_seed(!seed);
    let chosen = SETTINGS.iter().filter_map(|(percent, setting)| (rng.u8(..100) < *percent).then_some(setting));
    chosen.map(|setting| format!("SET spark.sql.{setting};\n")).collect::<String>() + &query(seed) + ";\n"
}

pub fn query(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), names: 0 };
    let depth = generator.rng.u32(2..=5);
    let rows = generator.rows(depth);
    match generator.rng.u8(..4) {
        0 => generator.limit(rows).sql,
        1 => format!("SELECT * FROM ({}) ORDER BY {}", rows.sql, generator.column(&rows).name),
        _ => rows.sql,
    }
}

/// Each with how often it is given, in percent. A later line overrides an earlier one.
const SETTINGS: [(u8, &str); 9] = [
    (35, "autoBroadcastJoinThreshold=-1"),
    (35, "autoBroadcastJoinThreshold=4k"),
    (25, "join.preferSortMergeJoin=false"),
    (25, "shuffle.partitions=4"),
    (25, "cbo.enabled=true"),
    (8, "cbo.joinReorder.enabled=true"),
    (5, "codegen.wholeStage=false"),
    (5, "requireAllClusterKeysForCoPartition=false"),
    (5, "execution.topKSortFallbackThreshold=5"),
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Whole,
    Decimal,
    Float,
    Text,
    Date,
}

use Kind::{Date, Decimal, Float, Text, Whole};

/// A name, rows, and each column's name, kind and number of distinct values.
type Table = (&'static str, f64, &'static [(&'static str, Kind, f64)]);

#[rustfmt::skip]
const TABLES: [Table; 7] = [
    ("members", 200., &[("member", Whole, 200.), ("name", Text, 200.), ("branch", Whole, 7.), ("joined", Date, 200.), ("rating", Float, 200.)]),
    ("books", 300., &[("book", Whole, 300.), ("title", Text, 90.), ("shelf", Whole, 12.), ("price", Decimal, 300.)]),
    ("loans", 9000., &[("loan", Whole, 9000.), ("member", Whole, 200.), ("book", Whole, 300.), ("days", Whole, 28.), ("fine", Decimal, 900.)]),
    ("visits", 2000., &[("branch", Whole, 7.), ("member", Whole, 200.), ("minutes", Whole, 90.)]),
    ("copies", 600., &[("book", Whole, 300.), ("copy", Whole, 600.), ("wear", Whole, 4.)]),
    ("reviews", 500., &[("book", Whole, 300.), ("member", Whole, 200.), ("stars", Whole, 5.)]),
    ("shelves", 12., &[("shelf", Whole, 12.), ("room", Text, 3.)]),
];

const MOST_ROWS: f64 = 100_000.0;

#[derive(Clone)]
struct Column {
    name: String,
    kind: Kind,
    distinct: f64,
}

/// A query. Its first column is a whole number.
#[derive(Clone)]
struct Rows {
    sql: String,
    columns: Vec<Column>,
    /// Roughly how many there are.
    count: f64,
}

struct Generator {
    rng: Rng,
    names: u32,
}

fn names(columns: &[Column]) -> String {
    columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
}

impl Generator {
    fn rows(&mut self, depth: u32) -> Rows {
        if depth == 0 {
            return self.table();
        }
        let input = self.rows(depth - 1);
        let other_depth = self.rng.u32(..depth.min(3));
        match self.rng.u8(..20) {
            0..=5 => self.join(input, other_depth),
            6 => self.join_to_itself(&input),
            7..=8 => self.filter(input),
            9..=10 => self.filter_by_subquery(input, other_depth),
            11..=13 => self.aggregate(&input),
            14..=15 => self.window(&input),
            16 => self.set_operation(&input, other_depth),
            17 => self.limit(input),
            18 => self.repartition(input),
            _ => self.project(&input),
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn column(&mut self, rows: &Rows) -> Column {
        self.pick(&rows.columns)
    }

    /// Most often the first, so that operators tend to share their keys.
    fn key(&mut self, rows: &Rows) -> Column {
        let whole: Vec<Column> = rows.columns.iter().filter(|column| column.kind == Whole).cloned().collect();
        if self.rng.bool() { whole[0].clone() } else { self.pick(&whole) }
    }

    /// Gives each expression a new name. A [`Column`]'s name stands for its expression here.
    fn select(&mut self, values: Vec<Column>, from: &str, count: f64) -> Rows {
        let (mut list, mut columns) = (Vec::new(), Vec::new());
        for value in values {
            self.names += 1;
            list.push(format!("{} AS c{}", value.name, self.names));
            columns.push(Column { name: format!("c{}", self.names), distinct: value.distinct.min(count), ..value });
        }
        Rows { sql: format!("SELECT {} FROM {from}", list.join(", ")), columns, count }
    }

    fn table(&mut self) -> Rows {
        let (name, count, columns) = self.pick(&TABLES);
        let columns = columns.iter().map(|&(name, kind, distinct)| Column { name: name.into(), kind, distinct });
        let rows = self.select(columns.collect(), name, count);
        if self.rng.u8(..3) == 0 { self.filter(rows) } else { rows }
    }

    fn condition(&mut self, rows: &Rows) -> String {
        let Column { name, kind, .. } = self.column(rows);
        let number = self.rng.u8(1..9);
        match (self.rng.u8(..10), kind) {
            (0, _) => format!("({} OR {})", self.condition(rows), self.condition(rows)),
            (1, _) => format!("{} AND {}", self.condition(rows), self.condition(rows)),
            (2, _) => format!("{name} IS NOT NULL"),
            (_, Text) => {
                format!("{name} {}", self.pick(&["LIKE '%1'", "LIKE 'name 1%'", "<> 'room 1'", "LIKE '%e_2%'"]))
            }
            (_, Date) => format!("{name} < DATE '2020-0{number}-15'"),
            (3, _) => format!("{name} IN (0, {number}, 11)"),
            (4, Whole) => format!("{name} % 3 = 1"),
            (5, _) => format!("{name} BETWEEN {number} AND 150"),
            _ => format!("{name} {} {number}", self.pick(&["=", "<", ">", ">=", "<>"])),
        }
    }

    fn filter(&mut self, input: Rows) -> Rows {
        Rows { sql: format!("SELECT * FROM ({}) WHERE {}", input.sql, self.condition(&input)), ..input }
    }

    fn filter_by_subquery(&mut self, input: Rows, depth: u32) -> Rows {
        let other = self.rows(depth);
        let (key, matched, value, sql) =
            (self.key(&input).name, self.key(&other).name, self.key(&other).name, &other.sql);
        let not = self.pick(&["", "NOT "]);
        let mut test = match self.rng.u8(..4) {
            0 => format!("{key} {not}IN (SELECT {matched} FROM ({sql}))"),
            1 => format!("{not}EXISTS (SELECT 1 FROM ({sql}) WHERE {matched} = {key})"),
            2 => format!("{key} <= (SELECT max({value}) FROM ({sql}))"),
            _ => format!(
                "{key} >= (SELECT {}({value}) FROM ({sql}) WHERE {matched} = {key})",
                self.pick(&["min", "count"])
            ),
        };
        if self.rng.u8(..5) == 0 && input.count * other.count < 100.0 * MOST_ROWS {
            test = format!("{test} OR {}", self.condition(&input));
        }
        Rows { sql: format!("SELECT * FROM ({}) WHERE {test}", input.sql), ..input }
    }

    fn project(&mut self, input: &Rows) -> Rows {
        let mut values = vec![self.key(input)];
        for _ in 0..self.rng.u8(1..4) {
            let value = self.column(input);
            let name = match (self.rng.u8(..4), value.kind) {
                (0, Whole) => format!("{} + 1", value.name),
                (0, Text) => format!("upper({})", value.name),
                (1, _) => format!("CASE WHEN {} THEN {} END", self.condition(input), value.name),
                _ => value.name,
            };
            values.push(Column { name, ..value });
        }
        self.select(values, &format!("({})", input.sql), input.count)
    }

    fn join(&mut self, left: Rows, depth: u32) -> Rows {
        let right = self.rows(depth);
        self.joined(&left, &right)
    }

    /// Both sides are the same, which lets exchanges be reused.
    fn join_to_itself(&mut self, left: &Rows) -> Rows {
        let right = self.select(left.columns.clone(), &format!("({})", left.sql), left.count);
        self.joined(left, &right)
    }

    fn joined(&mut self, left: &Rows, right: &Rows) -> Rows {
        let (one, other) = (self.key(left), self.key(right));
        let is_small = left.count * right.count < MOST_ROWS;
        let comparison = self.pick(&["=", "=", "=", "=", "=", "<=>", if is_small { "<" } else { "=" }]);
        let mut on = format!("{} {comparison} {}", one.name, other.name);
        if self.rng.u8(..3) == 0 {
            on += &format!(" AND {} {} {}", self.key(left).name, self.pick(&["=", "=", "<="]), self.key(right).name);
        }
        let count = left.count * right.count / if comparison == "<" { 1.0 } else { one.distinct.max(other.distinct) };
        let kinds = ["LEFT SEMI", "LEFT ANTI", "INNER", "INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"];
        let kind = self.pick(if count > MOST_ROWS { &kinds[..2] } else { &kinds });
        let hints = ["BROADCAST", "MERGE", "SHUFFLE_HASH", if is_small { "SHUFFLE_REPLICATE_NL" } else { "MERGE" }];
        let hint = format!("/*+ {}({}) */ ", self.pick(&hints), self.pick(&["l", "r"]));
        let (seen, count) = if kinds[..2].contains(&kind) { (left, left.count) } else { (right, count + left.count) };
        let values = vec![one, self.column(left), self.column(seen), self.column(seen)];
        let mut rows = self.select(values, &format!("({}) l {kind} JOIN ({}) r ON {on}", left.sql, right.sql), count);
        if self.rng.u8(..5) == 0 {
            rows.sql.insert_str("SELECT ".len(), &hint);
        }
        rows
    }

    fn aggregate(&mut self, input: &Rows) -> Rows {
        let mut keys = vec![self.key(input), self.column(input)];
        keys.truncate(self.pick(&[0, 1, 1, 1, 2, 2]));
        keys.dedup_by(|one, other| one.name == other.name);
        let count = keys.iter().map(|key| key.distinct).product::<f64>().min(input.count);
        let grouping = match (keys.is_empty(), self.rng.u8(..8)) {
            (true, _) => String::new(),
            (_, 0) => format!(" GROUP BY {}({})", self.pick(&["ROLLUP", "CUBE"]), names(&keys)),
            _ => format!(" GROUP BY {}", names(&keys)),
        };
        let mut values = keys;
        for _ in 0..self.rng.usize(usize::from(values.is_empty())..3) {
            let value = if values.is_empty() { self.key(input) } else { self.column(input) };
            let (name, kind) = match (self.rng.u8(..8), value.kind) {
                (0, _) => (format!("count(DISTINCT {})", value.name), Whole),
                (1, _) => (format!("count(*) FILTER (WHERE {})", self.condition(input)), Whole),
                (2, Whole | Text) => (format!("size(collect_set({}))", value.name), Whole),
                (3..=5, Whole | Decimal) => (format!("sum({})", value.name), value.kind),
                _ => (format!("{}({})", self.pick(&["min", "max"]), value.name), value.kind),
            };
            values.push(Column { name, kind, distinct: 5.0 });
        }
        self.select(values, &format!("({}){grouping}", input.sql), count)
    }

    fn window(&mut self, input: &Rows) -> Rows {
        let (key, mut values) = (self.key(input).name, input.columns.clone());
        for _ in 0..self.rng.u8(1..3) {
            let partition = if self.rng.u8(..5) == 0 { String::new() } else { format!("PARTITION BY {key}") };
            let order = format!("ORDER BY {}{}", self.column(input).name, self.pick(&["", "", " DESC"]));
            let name = match self.rng.u8(..4) {
                0 => format!("sum({}) OVER ({partition})", self.key(input).name),
                1 => format!("count(*) OVER ({partition} {order})"),
                _ => format!("{}() OVER ({partition} {order})", self.pick(&["rank", "dense_rank"])),
            };
            values.push(Column { name, kind: Whole, distinct: 5.0 });
        }
        let mut rows = self.select(values, &format!("({})", input.sql), input.count);
        if self.rng.bool() {
            rows.sql = format!("SELECT * FROM ({}) WHERE c{} <= 3", rows.sql, self.names);
        }
        rows
    }

    fn set_operation(&mut self, left: &Rows, depth: u32) -> Rows {
        let right = if self.rng.u8(..3) == 0 { self.filter(left.clone()) } else { self.rows(depth) };
        let [left, right] = [left, &right].map(|side| {
            let keys = vec![self.key(side), self.key(side)];
            self.select(keys, &format!("({})", side.sql), side.count)
        });
        let operator = self.pick(&["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL"]);
        Rows {
            sql: format!("SELECT * FROM (({}) {operator} ({}))", left.sql, right.sql),
            count: left.count + right.count,
            ..left
        }
    }

    /// It sorts on every column, so that the rows which pass are certain.
    fn limit(&mut self, input: Rows) -> Rows {
        let cut = self.pick(&["LIMIT 3", "LIMIT 40", "LIMIT 10 OFFSET 2", "OFFSET 5"]);
        Rows { sql: format!("SELECT * FROM ({}) ORDER BY {} {cut}", input.sql, names(&input.columns)), ..input }
    }

    fn repartition(&mut self, input: Rows) -> Rows {
        let hints = [
            "REPARTITION(3)",
            "REPARTITION(k)",
            "REPARTITION(4, k)",
            "REPARTITION_BY_RANGE(k)",
            "REBALANCE(k)",
            "COALESCE(1)",
        ];
        let key = self.key(&input).name;
        let (hint, sort) =
            (self.pick(&hints).replace('k', &key), self.pick(&[String::new(), format!(" SORT BY {key}")]));
        Rows { sql: format!("SELECT /*+ {hint} */ * FROM ({}){sort}", input.sql), ..input }
    }
}
