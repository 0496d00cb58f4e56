//! No function that we call safe can raise an error. `tests/spark/Registry.scala` tries all that Spark has.

use std::process::Command;

use itertools::Itertools;
use plansmith::plan::expr::Flags;
use plansmith::plan::functions;
use plansmith::plan::{DataType, Expr};
use plansmith::spark::Installation;

use super::extension::compile;
use crate::support::{Run, Sandbox};

/// What `signatures.txt` makes of a call over columns of these types, if it takes them as they are.
fn from_sql(class: &str, types: &str) -> Option<Expr> {
    let column = |(id, written)| Some(Expr::attribute(id, "column", DataType::parse(written)?, true));
    let columns: Vec<Expr> = (1..).zip(types.split(';')).map(column).collect::<Option<_>>()?;
    functions::call(class, columns.clone()).filter(|call| call.args() == columns)
}

/// The classes that `signatures.txt` calls safe for some arguments.
fn listed_as_safe() -> String {
    let types =
        ["int", "bigint", "double", "string", "boolean", "binary", "date", "timestamp", "decimal(7,2)", "array<int>"];
    let lists = (1..=3)
        .flat_map(|count| std::iter::repeat_n(types, count).multi_cartesian_product().map(|list| list.join(";")));
    let lists = lists.collect_vec();
    let is_safe =
        |class: &&str| lists.iter().any(|list| from_sql(class, list).is_some_and(|call| !call.has(Flags::MAY_THROW)));
    // That one class stands for many of Spark's functions, and in the table for only one.
    functions::classes().filter(|class| *class != "StaticInvoke").filter(is_safe).join(",")
}

#[test]
fn no_function_that_is_called_safe_raises_an_error() {
    let (sandbox, spark) = (Sandbox::new(), Installation::find().unwrap());
    let classes = spark.classes_jar().unwrap();
    compile(&sandbox, "tests/spark/Registry.scala", "registry.jar");
    let class_path = std::env::join_paths([spark.class_path(), classes, sandbox.path("registry.jar")]).unwrap();
    let mut java = Command::new(&spark.java);
    java.args(["--add-opens=java.base/sun.util.calendar=ALL-UNNAMED", &format!("-Dlisted={}", listed_as_safe())]);
    let output = Run::of(java.arg("-cp").arg(class_path).arg("Registry")).succeeds();

    let raising = output.lines().filter_map(|line| line.strip_prefix("raises\t")?.splitn(6, '\t').collect_array());
    let raising: Vec<[&str; 6]> = raising.collect_vec();
    let is_wrong = |[safe, ansi, class, types, over_columns, _]: &&[&str; 6]| {
        let in_sql = from_sql(class, types).filter(|_| *ansi == "true" && *over_columns == "true");
        *safe == "true" || in_sql.is_some_and(|call| !call.has(Flags::MAY_THROW))
    };
    let wrong = raising.iter().filter(is_wrong).map(|parts| parts.join(" ")).collect_vec();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(raising.iter().any(|[_, _, class, ..]| *class == "Add"), "the arguments must make an addition overflow");
    let tried: usize = output.lines().find_map(|line| line.strip_prefix("tried ")).unwrap().parse().unwrap();
    assert!(tried > 5000, "only {tried} safe calls were tried");
}
