//! Reads `signatures.txt`, and builds a call from one of its lines.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Constant, coercion, result};
use crate::plan::expr::{Flags, Function, Kind};
use crate::plan::{DataType, Expr, StructField};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Scalar,
    Aggregate,
    /// Can only be called over a window.
    Window,
    /// Makes rows. Its type is a struct of their columns.
    Generator,
}

#[derive(Debug, Clone)]
pub struct Signature {
    pub class: &'static str,
    pub family: Family,
    /// As written in the table.
    pub parameters: &'static str,
    name: &'static str,
    result: &'static str,
    traits: Traits,
    flags: Flags,
    prints: &'static str,
    buffer: &'static str,
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default)]
    struct Traits: u32 {
        const AGGREGATE = 1;
        const WINDOW = 1 << 1;
        const GENERATOR = 1 << 2;
        const STRICT = 1 << 3;
        const ALIASED = 1 << 4;
        const ZONED = 1 << 5;
        const SAFE = 1 << 6;
        /// Safe unless the result can overflow.
        const ARITHMETIC = 1 << 7;
        /// Safe unless the result can overflow, or the divisor can be zero.
        const DIVISION = 1 << 8;
        /// Safe except on integers, whose least value has no opposite.
        const SIGN = 1 << 9;
        const NULLABLE = 1 << 10;
        const NEVER_NULL = 1 << 11;
        const NULL_IF_ALL = 1 << 12;
        const NULL_IF_FIRST = 1 << 13;
        const NULL_IF_BRANCH = 1 << 14;
        const PATTERN = 1 << 15;
        const NARROW = 1 << 16;
    }
}

type Index = IndexMap<&'static str, Vec<Signature>, foldhash::fast::FixedState>;

#[derive(Default)]
pub(super) struct Table {
    pub by_class: Index,
    pub by_name: Index,
}

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let (mut table, mut heading) = (Table::default(), "");
    for line in include_str!("signatures.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(traits) = line.strip_prefix('[') {
            heading = traits.trim_end_matches(']');
            continue;
        }
        let mut cells = line.split('|').map(str::trim);
        let [class, names, parameters, result, own, prints, buffer] =
            [(); 7].map(|()| cells.next().unwrap_or_default());
        let (mut traits, mut flags) = (Traits::empty(), Flags::empty());
        for word in heading.split_whitespace().chain(own.split_whitespace()) {
            match word.starts_with(char::is_uppercase) {
                true => flags |= Flags::from_name(word).expect("signatures.txt names known flags"),
                false => traits |= Traits::from_name(&word.to_uppercase()).expect("signatures.txt names known traits"),
            }
        }
        flags.set(Flags::NULL_INTOLERANT, traits.contains(Traits::STRICT));
        let families = [
            (Traits::AGGREGATE, Family::Aggregate),
            (Traits::WINDOW, Family::Window),
            (Traits::GENERATOR, Family::Generator),
        ];
        let family =
            families.iter().find(|(mark, _)| traits.contains(*mark)).map_or(Family::Scalar, |(_, family)| *family);
        let name = names.split(' ').next().unwrap_or_default();
        let signature = Signature { class, family, parameters, name, result, traits, flags, prints, buffer };
        for name in names.split_whitespace() {
            table.by_name.entry(if name == "¦" { "|" } else { name }).or_default().push(signature.clone());
        }
        table.by_class.entry(class).or_default().push(signature);
    }
    table
});

impl Signature {
    /// A call, if the arguments fit. `written` is the name that the query used.
    pub fn call(&self, written: Option<&str>, args: &[Expr], ansi: bool) -> Option<Expr> {
        let (parameters, args) = self.arrange(args)?;
        let args = coercion::fit(&parameters, args, ansi)?;
        let common =
            parameters.iter().position(|parameter| *parameter == "T").map(|position| args[position].data_type());
        let data_type = result::evaluate(self.result, &args, common)?;
        let mut flags = self.flags;
        flags.set(Flags::MAY_THROW, !self.is_safe(&args, &data_type, ansi));
        let name = written.filter(|_| self.traits.contains(Traits::ALIASED)).unwrap_or(self.name);
        let function = Function {
            buffer: self.buffer(&args)?,
            ..Function::new(self.class, self.template(name, args.len()), flags)
        };
        let nullable = self.nullable(&args);
        Some(Expr::new(Kind::Call(Arc::new(function)), args, data_type, nullable))
    }

    /// The types of the variables of the lambda function that follows these arguments, if one does.
    pub fn variables(&self, earlier: &[Expr]) -> Option<Vec<DataType>> {
        let parameter = self.parameters.split_whitespace().nth(earlier.len())?;
        let rules = parameter.trim_end_matches('?').strip_prefix("fn:")?;
        rules.split(':').map(|rule| result::evaluate(rule, earlier, None)).collect()
    }

    /// The parameter of each argument, and the arguments with the defaults of those left out.
    fn arrange(&self, given: &[Expr]) -> Option<(Vec<&'static str>, Vec<Expr>)> {
        let (fixed, repeated) = self.parameters.split_once("...").unwrap_or((self.parameters, ""));
        let (mut parameters, mut args) = (Vec::new(), given.to_vec());
        for written in fixed.split_whitespace() {
            let (parameter, default) = written.split_once('?').map_or((written, None), |(ty, text)| (ty, Some(text)));
            if parameters.len() == args.len() {
                args.push(match default? {
                    "" => break,
                    "null" => Expr::null(DataType::Null),
                    text => Expr::literal(text.replace('_', " "), DataType::parse(parameter)?),
                });
            }
            parameters.push(parameter);
        }
        let group: Vec<&str> = repeated.split_whitespace().collect();
        let extra = args.len() - parameters.len();
        parameters.extend(group.iter().cycle().take(extra));
        // What is left over from the last turn is CASE's ELSE.
        if !group.is_empty() && !extra.is_multiple_of(group.len()) {
            *parameters.last_mut()? = group.last().filter(|last| **last == "T")?;
        }
        (parameters.len() == args.len()).then_some((parameters, args))
    }

    pub(super) fn nullable(&self, args: &[Expr]) -> bool {
        let has = |wanted| self.traits.contains(wanted);
        match args {
            _ if has(Traits::NEVER_NULL) => false,
            _ if has(Traits::NULLABLE) => true,
            _ if has(Traits::NULL_IF_ALL) => args.iter().all(Expr::nullable),
            [first, ..] if has(Traits::NULL_IF_FIRST) => first.nullable(),
            _ if has(Traits::NULL_IF_BRANCH) => {
                args.len().is_multiple_of(2) || args.chunks(2).filter_map(<[Expr]>::last).any(Expr::nullable)
            }
            _ => args.iter().any(Expr::nullable),
        }
    }

    fn is_safe(&self, args: &[Expr], result: &DataType, ansi: bool) -> bool {
        let has = |wanted| self.traits.contains(wanted);
        let holds_every_result = result.is_floating() || matches!(result, DataType::Decimal(..38, _));
        let divisor = || args.last().and_then(Constant::of).and_then(|constant| constant.to_f64());
        let is_plain_text = |pattern: &Expr| pattern.literal_text().is_some_and(|text| !text.contains('\\'));
        has(Traits::SAFE)
            && (!has(Traits::PATTERN) || matches!(args, [_, pattern] if is_plain_text(pattern)))
            && (!has(Traits::NARROW) || args.iter().all(|arg| matches!(arg.data_type(), DataType::Decimal(..=18, _))))
            || has(Traits::SIGN) && !result.is_integral()
            || has(Traits::ARITHMETIC) && (holds_every_result || !ansi)
            || has(Traits::DIVISION) && (!ansi || holds_every_result && divisor().is_some_and(|divisor| divisor != 0.0))
    }

    fn template(&self, name: &str, count: usize) -> String {
        let holes = |from: usize, separator: &str| (from..count).map(|index| format!("{{{index}}}")).join(separator);
        let case = |index: usize| match index % 2 {
            0 if index + 1 == count => format!(" ELSE {{{index}}}"),
            0 => format!(" WHEN {{{index}}}"),
            _ => format!(" THEN {{{index}}}"),
        };
        let written = match self.prints {
            "" if self.traits.contains(Traits::ZONED) => "{name}({0*}, Some(UTC))",
            "" => "{name}({0*})",
            stated => stated,
        };
        let mut pieces = written.split('{');
        let mut template = pieces.next().unwrap_or_default().to_owned();
        for (hole, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            template += &match hole {
                "name" => name.to_owned(),
                "0*" => holes(0, ", "),
                "1+" => holes(1, ","),
                "some1" => if count > 1 { "Some({1})" } else { "None" }.to_owned(),
                "cases" => (0..count).map(case).collect(),
                _ => format!("{{{hole}}}"),
            };
            template += rest;
        }
        template.replace('¦', "|")
    }

    /// `name:type!` cannot be null, and `name:type*3` is three numbered fields.
    fn buffer(&self, args: &[Expr]) -> Option<Vec<StructField>> {
        let mut fields = Vec::new();
        for written in self.buffer.split_whitespace() {
            let (name, rule) = written.split_once(':')?;
            let (rule, count) = rule.split_once('*').map_or((rule, None), |(rule, count)| (rule, count.parse().ok()));
            let data_type = result::evaluate(rule.trim_end_matches('!'), args, None)?;
            let field = |name: String| StructField {
                name: name.into(),
                data_type: data_type.clone(),
                nullable: !rule.ends_with('!'),
            };
            match count {
                Some(count) => fields.extend((0..count).map(|index: u32| field(format!("{name}[{index}]")))),
                None => fields.push(field(name.to_owned())),
            }
        }
        Some(fields)
    }
}
