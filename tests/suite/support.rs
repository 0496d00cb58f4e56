//! What the tests share: running the binary, and folders to run it in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The binary, set to run in `folder` and to print the same on any terminal.
pub fn command_in(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plansmith"));
    command.current_dir(folder).env("NO_COLOR", "1").env("LC_ALL", "C.UTF-8").env("TERM", "xterm");
    command.env_remove("NO_GRAPHICS");
    command
}

/// Runs the binary at the root of the repository.
pub fn plansmith(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
    Run::of(command_in(&repository("")).args(arguments))
}

/// How a command ended.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn exits_with(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Requires exit status 0, and gives the standard output.
    #[track_caller]
    pub fn succeeds(&self) -> String {
        self.exits_with(0).stdout.clone()
    }

    /// Requires exit status 1, a failed check, and gives the standard output.
    #[track_caller]
    pub fn fails(&self) -> String {
        self.exits_with(1).stdout.clone()
    }

    /// Requires exit status 2, bad input, and gives the standard error.
    #[track_caller]
    pub fn is_refused(&self) -> String {
        self.exits_with(2).stderr.clone()
    }
}

/// A temporary folder. Commands run inside it, so their messages hold no path that varies.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("there is room for a temporary folder"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        plansmith::source::write_atomically(&self.path(name), contents).unwrap();
        self
    }

    /// Copies a file of the repository.
    pub fn copy(&self, original: &str, name: &str) -> &Self {
        self.write(name, std::fs::read(repository(original)).unwrap())
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a command line in which no argument holds a space.
    pub fn command(&self, line: &str) -> Run {
        self.run(line.split_whitespace())
    }

    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        Run::of(command_in(self.0.path()).args(arguments))
    }
}
