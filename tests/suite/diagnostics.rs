//! Bad rule files and plan files get exit status 2, and a message that says where and why.

use crate::support::{Run, command_in};

#[test]
fn every_invalid_file_has_its_whole_message() {
    insta::glob!("..", "invalid/*", |path| {
        let is_plan = path.extension().is_some_and(|end| end == "ron");
        let command: &[&str] = if is_plan { &["explain"] } else { &["rules", "check"] };
        let run = Run::of(command_in(path.parent().unwrap()).args(command).arg(path.file_name().unwrap()));
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!("invalid", run.is_refused()) });
    });
}
