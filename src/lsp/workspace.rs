//! The open documents, and the files that each is checked with.

use std::collections::BTreeMap;
use std::path::Path;

use lsp_types::Uri;

use super::document::{Document, path_of};
use crate::builtins::VOCABULARY;
use crate::dsl::lint;
use crate::dsl::symbols::symbols;
use crate::dsl::{ParsedRules, RuleFiles};
use crate::source::{Problems, Source};

/// A folder that holds one of these files is a whole rule set. `rules export` writes the first.
const MARKS_A_RULE_SET: [&str; 2] = ["operators/logical.rules", "operators.rules"];

pub struct Workspace {
    base: ParsedRules,
    documents: BTreeMap<String, Document>,
}

impl Workspace {
    pub fn new(base: RuleFiles) -> Result<Self, Problems> {
        Ok(Self { base: base.parse()?, documents: BTreeMap::new() })
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(uri.as_str())
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.documents.values()
    }

    pub fn set(&mut self, uri: Uri, text: &str) {
        let name = path_of(&uri).map_or(uri.as_str().to_owned(), |path| path.display().to_string());
        let (source, key) = (Source::new(name, text), uri.as_str().to_owned());
        let last_parsed = self.documents.remove(&key).and_then(|earlier| earlier.last_parsed);
        let document = Document { uri, source, last_parsed, problems: vec![], symbols: vec![], prices: vec![] };
        self.documents.insert(key, document);
        self.check_all();
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(uri.as_str());
        self.check_all();
    }

    fn check_all(&mut self) {
        let open: Vec<Source> = self.documents().map(|document| document.source.clone()).collect();
        for document in self.documents.values_mut() {
            let mut rules = companions(&self.base, document, &open);
            document.problems = match rules.add(document.source.clone()) {
                Ok(()) => {
                    document.last_parsed = Some(document.source.clone());
                    rules.check().map_or_else(|problems| problems.0, |rule_set| lint::warnings(&rule_set))
                }
                Err(problem) => {
                    document.last_parsed.iter().for_each(|earlier| _ = rules.add(earlier.clone()));
                    vec![problem]
                }
            };
            document.problems.retain(|problem| problem.span().is_none_or(|span| span.source == document.source));
            (document.symbols, document.prices) =
                (symbols(&rules, &VOCABULARY), rules.prices.keys().cloned().collect());
        }
    }
}

/// The rule set that a document is part of, if it is in one; otherwise the base rules and the files beside it.
fn companions(base: &ParsedRules, document: &Document, open: &[Source]) -> ParsedRules {
    let Some(path) = path_of(&document.uri) else { return base.clone() };
    let is_rule_set = |folder: &&Path| MARKS_A_RULE_SET.iter().any(|mark| folder.join(mark).is_file());
    let rule_set = path.ancestors().skip(1).take(2).find(is_rule_set);
    let (mut rules, paths) = match rule_set {
        Some(folder) => (ParsedRules::default(), vec![folder.to_owned()]),
        None => (base.clone(), path.parent().map(files_in).unwrap_or_default()),
    };
    let saved = paths.into_iter().filter_map(|path| RuleFiles::default().with_paths([path]).ok());
    for file in saved.flat_map(|files| files.users).filter(|file| file.name != document.source.name) {
        // A neighbour that does not parse is reported when it is opened, and must not hide this file's problems.
        let edited = open.iter().find(|edited| edited.name == file.name);
        if edited.is_none_or(|edited| rules.add(edited.clone()).is_err()) {
            let _ = rules.add(file);
        }
    }
    rules
}

fn files_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| crate::dsl::is_rule_file(path)).collect()
}
