//! The rule files that are embedded in the binary, and the names that every rule file can use.

use std::path::Path;
use std::sync::LazyLock;

use include_dir::{Dir, DirEntry, include_dir};
use itertools::Itertools;

use super::{functions, hooks};
use crate::dsl::{ParsedRules, RuleFiles, RuleSet, Vocabulary, is_rule_file};
use crate::plan::Op;
use crate::profile::settings;
use crate::source::{Problem, Problems, Source, write_atomically};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary {
    functions: functions::declarations().map(|builtin| (builtin.signature.name, builtin)).collect(),
    settings: settings::known().map(|setting| (setting.key, setting.ty())).collect(),
    hooks: hooks::declarations().into_iter().map(|hook| (hook.name, hook)).collect(),
    root: Op::ReturnAnswer.into(),
});

/// The embedded `rules/` folder: each file's path within it, and its text.
pub fn built_in_files() -> Vec<(&'static Path, &'static str)> {
    fn files(folder: &'static Dir) -> Vec<(&'static Path, &'static str)> {
        let within = |entry: &'static DirEntry| match entry {
            DirEntry::Dir(folder) => files(folder),
            DirEntry::File(file) => file.contents_utf8().map(|text| (file.path(), text)).into_iter().collect(),
        };
        folder.entries().iter().flat_map(within).collect()
    }
    files(&BUILT_IN).into_iter().sorted().collect()
}

/// Writes the built-in files into a folder.
pub fn export_built_in(folder: &Path) -> Result<(), Problem> {
    built_in_files().into_iter().try_for_each(|(path, text)| write_atomically(&folder.join(path), text))
}

impl RuleFiles {
    pub fn built_in() -> Self {
        let files = built_in_files().into_iter().filter(|(path, _)| is_rule_file(path));
        let built_in = files.map(|(path, text)| Source::new(format!("rules/{}", path.display()), text)).collect();
        Self { built_in, users: Vec::new() }
    }

    /// Leaves out the built-in logical optimizer, which a captured plan has been through already.
    pub fn without_optimizer(mut self) -> Self {
        self.built_in.retain(|source| !source.name.starts_with("rules/optimizer/"));
        self
    }

    pub fn load(self) -> Result<RuleSet, Problems> {
        self.parse()?.check()
    }
}

impl ParsedRules {
    pub fn check(&self) -> Result<RuleSet, Problems> {
        self.check_in(&VOCABULARY)
    }
}
