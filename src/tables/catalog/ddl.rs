//! Reads a script of Spark's DDL. Of a table's options, only its path and its size are kept.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Catalog, DEFAULT_DATABASE, FORMAT_VERSION, Found, Table, View};
use crate::plan::Name;
use crate::plan::relation::Buckets;
use crate::profile::Settings;
use crate::source::{Problem, Source, Span};
use crate::sql_script::{Assignment, statements};

/// Statements that change neither a table's shape nor where its files are.
const IGNORED: &str = "ADD JAR, ALTER DATABASE, ALTER SCHEMA, COMMENT, CREATE DATABASE, CREATE FUNCTION, CREATE NAMESPACE, \
                       CREATE OR REPLACE FUNCTION, CREATE OR REPLACE TEMPORARY FUNCTION, CREATE SCHEMA, \
                       CREATE TEMPORARY FUNCTION, DESC, DESCRIBE, DROP DATABASE, DROP FUNCTION, DROP SCHEMA, GRANT, \
                       INSERT, LOAD DATA, MSCK, REFRESH, REPAIR, SELECT, SHOW, TRUNCATE, WITH";

pub(super) fn read(source: &Source) -> Result<Catalog, Problem> {
    let mut catalog = Catalog { version: FORMAT_VERSION, ..Catalog::default() };
    for statement in statements(source)? {
        match Assignment::parse(&statement) {
            Some(Assignment { key, value, span }) => {
                Settings::default().set(&key, &value).map_err(|problem| Problem::at(&span, problem.message))?;
                catalog.settings.push((key, value));
            }
            None => Words::of(&statement).statement(&mut catalog)?,
        }
    }
    Ok(catalog)
}

/// What is left of a statement, as words, quotations and signs.
struct Words<'a> {
    statement: &'a Span,
    /// Each with its place in the statement. The next is last.
    left: Vec<(usize, &'a str)>,
}

impl<'a> Words<'a> {
    fn of(statement: &'a Span) -> Self {
        static WORD: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r#"(?s-u)--[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?:`[^`]*`|[\w.\x80-\xff])+|[!-~]"#;
            Regex::new(pattern).expect("a valid pattern")
        });
        let text = statement.text();
        let words = WORD.find_iter(text.as_bytes()).map(|word| (word.start(), &text[word.range()]));
        let mut left: Vec<_> = words.filter(|(_, word)| !word.starts_with("--") && !word.starts_with("/*")).collect();
        left.reverse();
        Self { statement, left }
    }

    fn place(&self) -> usize {
        self.left.last().map_or(self.statement.range.len(), |(place, _)| *place)
    }

    fn problem(&self, message: impl Into<String>) -> Problem {
        let place = self.statement.range.start + self.place();
        Problem::at(&self.statement.source.span(place..place), message)
    }

    fn starts_with(&self, phrase: &str) -> bool {
        let mut left = self.left.iter().rev();
        phrase.split(' ').all(|wanted| left.next().is_some_and(|(_, word)| word.eq_ignore_ascii_case(wanted)))
    }

    fn take(&mut self, phrase: &str) -> bool {
        let found = self.starts_with(phrase);
        self.left.truncate(self.left.len() - if found { phrase.split(' ').count() } else { 0 });
        found
    }

    fn expect(&mut self, phrase: &str) -> Result<(), Problem> {
        if self.take(phrase) { Ok(()) } else { Err(self.problem(format!("expected `{phrase}`"))) }
    }

    /// A name or a quotation, without its quotes.
    fn word(&mut self) -> Result<String, Problem> {
        let word = self.left.pop_if(|(_, word)| word.len() > 1 || word.starts_with(|c: char| c.is_alphanumeric()));
        word.map(|(_, word)| unquoted(word)).ok_or_else(|| self.problem("expected a name"))
    }

    /// The items of a list in parentheses, each as its words.
    fn list(&mut self) -> Result<Vec<Vec<&'a str>>, Problem> {
        self.expect("(")?;
        let (mut items, mut item, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let (_, word) = self.left.pop().ok_or_else(|| self.problem("expected `)`"))?;
            if depth == 0 && matches!(word, "," | ")") {
                items.extend((!item.is_empty()).then(|| std::mem::take(&mut item)));
                if word == ")" {
                    return Ok(items);
                }
            } else {
                depth += i32::from(matches!(word, "(" | "<")) - i32::from(matches!(word, ")" | ">") && depth > 0);
                item.push(word);
            }
        }
    }

    fn rest(&mut self) -> Vec<&'a str> {
        self.left.drain(..).rev().map(|(_, word)| word).collect()
    }

    /// Passes over words up to the next clause that matters.
    fn skip_clause(&mut self) {
        let ends = [
            "STORED",
            "LOCATION",
            "TBLPROPERTIES",
            "PARTITIONED",
            "CLUSTERED",
            "COMMENT",
            "AS SELECT",
            "AS WITH",
            "AS (",
        ];
        while !ends.iter().any(|phrase| self.starts_with(phrase)) && self.left.pop().is_some() {}
    }

    fn names(&mut self) -> Result<Vec<Name>, Problem> {
        Ok(self.list()?.iter().map(|item| unquoted(item[0]).into()).collect())
    }

    fn statement(mut self, catalog: &mut Catalog) -> Result<(), Problem> {
        if IGNORED.split(", ").any(|phrase| self.starts_with(phrase)) {
            return Ok(());
        } else if self.take("CREATE") {
            return self.create(catalog);
        } else if self.take("USE DATABASE") || self.take("USE SCHEMA") || self.take("USE") {
            catalog.database = Some(self.word()?.to_lowercase());
        } else if self.take("DROP TABLE") || self.take("DROP VIEW") {
            self.take("IF EXISTS");
            let name = self.word()?.to_lowercase();
            let is_temporary = matches!(catalog.find(None, &name), Some(Found::View(view)) if view.temporary);
            forget(&if is_temporary { name } else { catalog.qualified(&name) }, catalog);
        } else if self.starts_with("ANALYZE TABLE") || self.starts_with("ALTER TABLE") {
            let analyzes = self.take("ANALYZE TABLE") || !self.take("ALTER TABLE");
            let (unknown, name) = (self.problem("this table has not been created"), catalog.qualified(&self.word()?));
            let table = catalog.tables_mut().rfind(|table| table.name == name).ok_or(unknown)?;
            match analyzes {
                true => table.analyzed = true,
                false => self.alter(table)?,
            }
        } else {
            return Err(self.unsupported("this statement"));
        }
        Ok(())
    }

    fn unsupported(&self, what: &str) -> Problem {
        self.problem(format!("{what} is not supported in a catalog"))
            .help("`plansmith capture --setup` runs any script on Spark")
    }

    fn alter(&mut self, table: &mut Table) -> Result<(), Problem> {
        if self.take("SET TBLPROPERTIES") {
            self.options(table)?;
        } else if self.take("SET LOCATION") {
            table.location = Some(self.word()?.into());
        } else if self.take("ADD COLUMNS") || self.take("ADD COLUMN") {
            let items = if self.starts_with("(") { self.list()? } else { vec![self.rest()] };
            table.columns.extend(items.iter().filter_map(|item| column(item)));
        } else if !["RECOVER PARTITIONS", "ADD PARTITION", "ADD IF NOT EXISTS PARTITION", "ADD CONSTRAINT"]
            .iter()
            .any(|phrase| self.take(phrase))
        {
            return Err(self.unsupported("this change to a table"));
        }
        table.check().map_err(|message| Problem::at(self.statement, message))
    }

    fn create(&mut self, catalog: &mut Catalog) -> Result<(), Problem> {
        self.take("OR REPLACE");
        self.take("EXTERNAL");
        let is_global = self.take("GLOBAL");
        let temporary = (self.take("TEMPORARY") || self.take("TEMP")) && !is_global;
        let is_table = self.take("TABLE");
        if !is_table && !self.take("VIEW") {
            return Err(self.unsupported("this statement"));
        }
        let keeps_existing = self.take("IF NOT EXISTS");
        let written = self.word()?.to_lowercase();
        let mut table = Table::named(&catalog.qualified_in(is_global.then_some("global_temp"), &written));
        let items = if self.starts_with("(") { self.list()? } else { Vec::new() };
        table.columns = items.iter().filter_map(|item| column(item)).collect();
        if items.iter().any(|item| item.iter().skip(2).any(|word| word.eq_ignore_ascii_case("COLLATE"))) {
            table.refusal = Some("a table with a collated column");
            table.columns.clear();
        }
        while !self.left.is_empty() && !self.starts_with("AS") {
            self.clause(&mut table, catalog)?;
        }
        if keeps_existing && catalog.find(None, &table.name).is_some() {
            return Ok(());
        }
        let has_query = self.take("AS");
        let name = if temporary && has_query { written } else { table.name.clone() };
        forget(&name, catalog);
        if has_query {
            catalog.views.push(View {
                name,
                database: Some(catalog.database.clone().unwrap_or(DEFAULT_DATABASE.to_owned())),
                columns: items.iter().map(|item| unquoted(item[0]).into()).collect(),
                query: self.statement.text()[self.place()..].to_owned(),
                temporary,
                stored_as: is_table.then(|| table.into()),
            });
        } else {
            table.check().map_err(|message| Problem::at(self.statement, message))?;
            catalog.tables.push(table);
        }
        Ok(())
    }

    fn clause(&mut self, table: &mut Table, catalog: &Catalog) -> Result<(), Problem> {
        if self.take("USING") {
            table.format = self.word()?.to_lowercase();
        } else if self.take("STORED AS") {
            let by_class = self.take("INPUTFORMAT");
            let format = self.word()?.to_lowercase();
            // Spark reads Hive's Parquet and ORC tables with its own readers.
            table.format = ["parquet", "orc"].into_iter().find(|own| format.contains(own)).unwrap_or("hive").to_owned();
            if by_class && self.take("OUTPUTFORMAT") {
                self.word()?;
            }
        } else if self.take("ROW FORMAT") {
            table.format = "hive".to_owned();
            self.skip_clause();
        } else if self.take("STORED BY") {
            table.refusal = Some("a table STORED BY a handler");
            self.skip_clause();
        } else if self.take("CLUSTER BY") {
            // It only guides where a writer puts each row.
            if !self.take("AUTO") {
                self.list()?;
            }
        } else if self.take("PARTITIONED BY") {
            let mut items = self.list()?;
            if items.iter().any(|item| item.get(1) == Some(&"(")) {
                table.refusal = Some("a table partitioned by a transform");
                items.clear();
            }
            table.partitioned_by = items.iter().map(|item| unquoted(item[0]).into()).collect();
            table.columns.extend(items.iter().filter(|item| item.len() > 1).filter_map(|item| column(item)));
        } else if self.take("CLUSTERED BY") {
            let columns = self.names()?;
            let sorted_by = if self.take("SORTED BY") { self.names()? } else { Vec::new() };
            self.expect("INTO")?;
            let count = self.word()?.parse().map_err(|_| self.problem("expected a number of buckets"))?;
            table.buckets = Some(Buckets { count, columns, sorted_by });
            self.expect("BUCKETS")?;
        } else if self.take("LIKE") {
            let Some(Found::Table(like)) = catalog.find(None, &self.word()?) else {
                return Err(self.problem("the table to copy has not been created"));
            };
            *table = Table { name: table.name.clone(), location: None, size: None, rows: None, ..like.clone() };
        } else if self.take("LOCATION") {
            table.location = Some(self.word()?.into());
        } else if self.take("OPTIONS") || self.take("TBLPROPERTIES") {
            self.options(table)?;
        } else if self.take("COMMENT") {
            self.word()?;
        } else {
            return Err(self.unsupported("this clause"));
        }
        Ok(())
    }

    fn options(&mut self, table: &mut Table) -> Result<(), Problem> {
        for item in self.list()? {
            let value = unquoted(item[item.len() - 1]);
            match unquoted(item[0]).to_lowercase().trim_start_matches("spark.sql.statistics.") {
                "path" => table.location = Some(value.into()),
                // Hive writes -1 for what it does not know.
                "totalsize" => table.size = value.parse().ok().filter(|size| *size >= 0.0),
                "numrows" => table.rows = value.parse().ok().filter(|rows| *rows >= 0.0),
                _ => {}
            }
        }
        Ok(())
    }
}

fn forget(name: &str, catalog: &mut Catalog) {
    catalog.tables.retain(|table| table.name != name);
    catalog.views.retain(|view| view.name != name);
}

fn unquoted(word: &str) -> String {
    if word.len() > 1 && word.starts_with(['\'', '"']) {
        word[1..word.len() - 1].to_owned()
    } else {
        word.replace('`', "")
    }
}

/// A column's name and type, unless the item is a constraint.
fn column(item: &[&str]) -> Option<(Name, String)> {
    let is_one_of = |word: &str, known: &[&str]| known.iter().any(|known| word.eq_ignore_ascii_case(known));
    let (name, rest) = item.split_first()?;
    if is_one_of(name, &["CONSTRAINT"])
        || is_one_of(name, &["PRIMARY", "FOREIGN"]) && is_one_of(rest.first()?, &["KEY"])
    {
        return None;
    }
    let in_type =
        rest.iter().take_while(|word| !is_one_of(word, &["DEFAULT", "GENERATED", "PRIMARY", "REFERENCES", "UNIQUE"]));
    let is_remark = |word: &str| is_one_of(word, &["NOT", "NULL", "COMMENT"]) || word.starts_with(['\'', '"']);
    let is_field_name = |position: usize| rest.get(position + 1) == Some(&":");
    let words = in_type.enumerate().filter(|(position, word)| !is_remark(word) || is_field_name(*position));
    Some((unquoted(name).into(), words.map(|(_, word)| *word).collect::<Vec<_>>().join(" ")))
}
