//! The columns that a name can refer to.

use std::cell::RefCell;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;
use sqlparser::ast::{self, Ident};

use super::{At, Resolved, Resolver, dotted, name_of};
use crate::plan::functions::{self, build};
use crate::plan::{DataType, Expr, Name, Plan};

#[derive(Clone)]
pub(super) struct Column {
    /// The dotted name of its table, or the table's alias.
    pub table: Name,
    pub attribute: Expr,
    /// A key of a `USING` join that is reached only through its table's name.
    pub hidden: bool,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    columns: Vec<Column>,
    /// Positions, by name in lower case.
    index: HashMap<String, SmallVec<[usize; 2]>>,
}

/// A plan, and the names of its columns.
pub(super) struct Rows {
    pub plan: Plan,
    pub scope: Scope,
}

pub(super) struct Outer<'a> {
    pub names: Names<'a>,
    pub around: Option<&'a Outer<'a>>,
    /// The columns that the subquery has read so far.
    pub read: RefCell<Vec<Expr>>,
}

/// What the names in one expression can mean.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub input: &'a Scope,
    /// Those of the lambda functions around it, the innermost first.
    pub variables: &'a [(Name, Expr)],
    /// Meanings that come before the input's: the select list under `ORDER BY`.
    pub before: &'a [(Name, Expr)],
    /// Meanings that come after the input's: the select list's aliases, or a shorthand's parameters.
    pub after: &'a [(Name, Expr)],
    pub windows: &'a [ast::NamedWindowDefinition],
}

impl<'a> Names<'a> {
    pub fn of(input: &'a Scope) -> Self {
        Self { input, variables: &[], before: &[], after: &[], windows: &[] }
    }
}

impl Rows {
    pub fn named(plan: Plan, table: &str) -> Self {
        let table = Name::from(table);
        let column = |attribute: &Expr| Column { table: table.clone(), attribute: attribute.clone(), hidden: false };
        Self { scope: plan.output().iter().map(column).collect(), plan }
    }
}

impl Column {
    /// Whether the table's name ends with these parts.
    pub fn belongs_to(&self, qualifier: &[Ident]) -> bool {
        let mut own = self.table.rsplit('.');
        qualifier.iter().rev().all(|part| own.next().is_some_and(|own| own.eq_ignore_ascii_case(&part.value)))
    }
}

impl Scope {
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    pub fn visible(&self) -> impl Iterator<Item = &Expr> {
        self.columns.iter().filter(|column| !column.hidden).map(|column| &column.attribute)
    }

    pub fn has(&self, name: &str) -> bool {
        self.index.contains_key(&name.to_lowercase())
    }

    /// Marks some columns as able to be null, as an outer join does.
    pub fn make_nullable(&mut self, which: impl std::slice::SliceIndex<[Column], Output = [Column]>) {
        self.columns[which].iter_mut().for_each(|column| column.attribute = column.attribute.with_nullable(true));
    }

    fn matching(&self, qualifier: &[Ident], name: &Ident) -> Vec<&Column> {
        let named =
            self.index.get(&name.value.to_lowercase()).into_iter().flatten().map(|position| &self.columns[*position]);
        let matching = named.filter(|column| column.belongs_to(qualifier)).min_set_by_key(|column| column.hidden);
        matching.into_iter().dedup_by(|one, other| one.attribute.id() == other.attribute.id()).collect()
    }
}

impl Extend<Column> for Scope {
    fn extend<I: IntoIterator<Item = Column>>(&mut self, columns: I) {
        for column in columns {
            self.index.entry(name_of(&column.attribute).to_lowercase()).or_default().push(self.columns.len());
            self.columns.push(column);
        }
    }
}

impl FromIterator<Column> for Scope {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        let mut scope = Self::default();
        scope.extend(columns);
        scope
    }
}

impl Resolver<'_> {
    /// A column, or a field of one.
    pub(super) fn column(self, path: &[Ident], names: Names) -> Resolved<Expr> {
        if let Some(own) = self.lookup(path, names, &mut |_| {})? {
            return Ok(own);
        }
        if let Some(outer) = self.outer
            && let Some(found) =
                self.lookup(path, outer.names, &mut |root| outer.read.borrow_mut().extend(root.attributes().cloned()))?
        {
            return Ok(found);
        }
        let Some((name, qualifier)) = path.split_last() else { return Ok(Expr::null(DataType::Null)) };
        if let Some(niladic) = ["current_date", "current_timestamp", "current_user"]
            .iter()
            .find(|known| dotted(path).eq_ignore_ascii_case(known))
        {
            return self.call(niladic, Vec::new(), &At(name));
        }
        let is_metadata = path.iter().any(|part| part.value.eq_ignore_ascii_case("_metadata"));
        self.refuse(&At(name), [(is_metadata, "the column _metadata")])?;
        for distant in std::iter::successors(self.outer.and_then(|outer| outer.around), |outer| outer.around) {
            let found = self.lookup(path, distant.names, &mut |_| {})?;
            self.refuse(&At(name), [(found.is_some(), "a column from two or more queries out")])?;
        }
        let columns =
            || names.input.columns.iter().chain(self.outer.into_iter().flat_map(|outer| &outer.names.input.columns));
        if !qualifier.is_empty() && !columns().any(|column| column.belongs_to(qualifier)) {
            let tables = columns().filter_map(|column| column.table.rsplit('.').next());
            let message = format!("no table or column here is named `{}`", dotted(qualifier));
            return Err(self.problem(&At(&path[0]), message).suggest(&dotted(qualifier), tables));
        }
        let near = columns().filter(|column| column.belongs_to(qualifier)).filter_map(|column| column.attribute.name());
        let known = near.chain(names.before.iter().chain(names.after).map(|(name, _)| name)).map(Name::as_str);
        Err(self.problem(&At(name), format!("unknown column `{}`", dotted(path))).suggest(&name.value, known))
    }

    /// The longest start of the path that names a column, and then the fields that the rest names.
    fn lookup(self, path: &[Ident], names: Names, found: &mut dyn FnMut(&Expr)) -> Resolved<Option<Expr>> {
        let exact = self.cx.settings.flag("spark.sql.caseSensitive");
        let same = |known: &str, name: &Ident| known == name.value || !exact && known.eq_ignore_ascii_case(&name.value);
        let listed = |list: &[(Name, Expr)]| {
            list.iter().find(|(known, _)| same(known, &path[0])).map(|(_, value)| (value.clone(), 1))
        };
        let mut root = listed(names.variables).or_else(|| listed(names.before).filter(|_| path.len() == 1));
        for length in (1..=path.len()).rev() {
            let (qualifier, name) = (&path[..length - 1], &path[length - 1]);
            let mut matching = names.input.matching(qualifier, name);
            matching.retain(|column| !exact || same(&name_of(&column.attribute), name));
            root = match (root, &matching[..]) {
                (root @ Some(_), _) | (root, []) => root,
                (None, [column]) => Some((column.attribute.clone(), length)),
                (None, columns) => {
                    let tables = columns
                        .iter()
                        .map(|column| format!("`{}`", column.table.rsplit('.').next().unwrap_or_default()));
                    let problem = self.problem(&At(name), format!("the column `{}` is ambiguous", name.value));
                    return Err(problem.help(format!("it could come from {}", tables.format(" or "))));
                }
            };
        }
        let Some((root, length)) = root.or_else(|| listed(names.after)) else { return Ok(None) };
        found(&root);
        path[length..].iter().try_fold(root, |whole, name| self.field(&whole, name)).map(Some)
    }

    pub(super) fn field(self, whole: &Expr, name: &Ident) -> Resolved<Expr> {
        let fields = match (whole.data_type(), whole.data_type().parts().next()) {
            (DataType::Struct(fields), _) | (DataType::Array(_), Some(DataType::Struct(fields))) => &fields[..],
            _ => &[],
        };
        let by_key =
            || functions::call("GetMapValue", vec![whole.clone(), Expr::literal(&name.value, DataType::String)]);
        let position = fields.iter().position(|field| field.name.eq_ignore_ascii_case(&name.value));
        position.map_or_else(by_key, |position| build::field(whole, position)).ok_or_else(|| {
            let message = format!("a value of type {} has no field `{}`", whole.data_type(), name.value);
            self.problem(&At(name), message).suggest(&name.value, fields.iter().map(|field| field.name.as_str()))
        })
    }
}
