//! Untidy files read as clean ones, nothing is lost in writing, and no credential is shown.

use std::os::unix::fs::{PermissionsExt, symlink};

use plansmith::source::write_atomically;

use crate::support::{Run, Sandbox, command_in};

const CATALOG: &str = "SET spark.sql.shuffle.partitions=7;
CREATE TABLE a (k INT, v STRING) USING parquet
TBLPROPERTIES ('totalSize' = '1000');
";
const QUERY: &str = "SET spark.sql.adaptive.enabled=false;\nSELECT x.v FROM a x\nJOIN a y ON x.k = y.k;\n";
const RULES: &str = "forbid broadcasts {\n    BroadcastHashJoin()\n    when true\n}\n";
const KEYWORDS: [&str; 11] =
    ["SET", "CREATE TABLE", "INT", "USING", "TBLPROPERTIES", "SELECT", "FROM", "JOIN", "forbid", "when", "true"];

/// With other keyword case, comments, blank lines, trailing blanks, CRLF and a byte-order mark.
fn untidy(text: &str, comment: &str) -> String {
    let other_case = |word: &str| if word == word.to_uppercase() { word.to_lowercase() } else { word.to_uppercase() };
    let text = KEYWORDS.iter().fold(text.to_owned(), |text, word| text.replace(word, &other_case(word)));
    format!("\u{feff}{comment} it's é\r\n\r\n{}", text.replace('\n', &format!(" \t{comment} a; b\r\n\r\n")))
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("plans/catalog.sql", CATALOG).write("plans/q.sql", QUERY).write("a.rules", RULES);
    sandbox
}

#[test]
fn untidy_files_give_the_plan_that_clean_ones_do() {
    let sandbox = project();
    sandbox.run(["test", "plans", "--rules", "a.rules", "--update"]).succeeds();
    let snapshot = sandbox.read("plans/snapshots/q.sql.snap");
    assert!(!snapshot.contains("Broadcast") && snapshot.contains(", 7)"), "{snapshot}");

    let in_utf16: Vec<u8> = untidy(QUERY, "--").encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("plans/q.sql", in_utf16).write("plans/catalog.sql", untidy(CATALOG, "--"));
    sandbox.write("a.rules", untidy(RULES, "//").replace("\r\n", "\r"));
    sandbox.write("plans/snapshots/q.sql.snap", format!("\u{feff}{}\r\n", snapshot.replace('\n', " \r\n")));
    sandbox.run(["test", "plans", "--rules", "a.rules"]).succeeds();

    sandbox.write("a.rules", b"\n// caf\xe9\n");
    assert!(sandbox.run(["rules", "check", "a.rules"]).is_refused().contains("a.rules: line 2 is not UTF-8"));
}

#[test]
fn a_rewritten_file_keeps_its_link_and_its_permissions() {
    let sandbox = Sandbox::new();
    let (real, link) = (sandbox.write("real", "old").path("real"), sandbox.path("link"));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    write_atomically(&link, "new").unwrap();
    assert_eq!((&*sandbox.read("real"), real.metadata().unwrap().permissions().mode() & 0o777), ("new", 0o600));
    assert!(link.is_symlink() && sandbox.path("").read_dir().unwrap().count() == 2);
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let sandbox = project();
    for (arguments, status) in [
        ("explain plans/q.sql --catalog plans/catalog.sql --watch --conf a.note=1", 0),
        ("test plans", 1),
        ("explain missing.sql", 2),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = command_in(&sandbox.path(""));
        command.args(arguments.split(' ')).stderr(closed.try_clone().unwrap()).stdout(closed);
        assert_eq!(Run::of(&mut command).status, Some(status), "{arguments}");
    }
}

#[test]
fn no_output_holds_a_credential() {
    let sandbox = project();
    let secret = "SET fs.s3a.secret.key=hunter2;\n";
    let remote = "CREATE TABLE a (k INT, v STRING) USING parquet OPTIONS (token 'hunter2')
        LOCATION 's3a://ann:hunter2@bucket/a?sig=hunter2';";
    let database = "CREATE TABLE d (k INT) USING jdbc OPTIONS (url 'jdbc:h2:mem:d;PASSWORD=hunter2');";
    sandbox
        .write("plans/catalog.sql", [secret, remote, database].concat())
        .write("plans/q.sql", [secret, QUERY].concat());
    sandbox.write("plans/misspelt.sql", format!("{secret}SELECT w FROM a"));
    sandbox.write("plans/by_path.sql", "SELECT * FROM parquet.`s3a://ann:hunter2@bucket/a`");
    sandbox.write("plans/database.sql", "SELECT * FROM d");
    sandbox.write("spark-defaults.conf", "spark.hadoop.fs.s3a.secret.key hunter2");
    let flags = "--catalog plans/catalog.sql --conf fs.s3a.access.key=hunter2 --properties-file spark-defaults.conf";
    let run = |command: &str| sandbox.run(command.split(' ').chain(flags.split(' ')));

    let tested = run("test plans --update --junit results.xml");
    assert!(tested.stderr.contains("SET fs.s3a.secret.key=***"), "{}", tested.stderr);
    let mut shown = vec![tested.stdout, tested.stderr];
    for command in ["explain plans/q.sql --format json", "splits plans/q.sql", "report plans/q.sql"] {
        let run = run(command);
        shown.extend([run.succeeds(), run.stderr]);
    }
    shown.extend(["plans/snapshots/q.sql.snap", "results.xml", "q.html"].map(|name| sandbox.read(name)));
    assert_eq!(shown.iter().find(|text| text.contains("hunter2")), None);
}
