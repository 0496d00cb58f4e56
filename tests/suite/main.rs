//! Every integration test, in one binary so that it is linked once.

mod authoring;
mod coverage;
mod diagnostics;
mod files;
mod language;
mod limits;
mod lsp;
mod manual;
mod modules;
mod planning;
mod random_queries;
mod released;
mod rule_files;
mod search;
mod spark;
mod sql;
mod statistics;
mod support;
mod workbench;
