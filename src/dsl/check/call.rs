//! Checks calls of functions, and the construction of operators, records and expressions.

use itertools::Itertools;

use super::declarations::unknown;
use super::pattern::no_such_field;
use super::term::{MISTAKE, Typed};
use super::{Checker, types};
use crate::catalog::{self, settings};
use crate::dsl::functions::{self, Builtin};
use crate::dsl::program::{Term, TermKind};
use crate::dsl::syntax::{self, Argument, Word};
use crate::plan::{DataType, Field, Phase, Type, Value};
use crate::source::Problem;

type Checked<'a> = (Option<&'a Word>, Term, Type);

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &Word, arguments: &[Argument]) -> Typed {
        if let ("conf" | "is_set", [(None, key)]) = (name.text(), arguments) {
            let setting = self.setting(key);
            if name.text() == "conf" {
                return setting.map_or(MISTAKE, |setting| (TermKind::Setting(setting), setting.ty()));
            }
        }
        if self.declared.operators.get(name.text()).is_some_and(|operator| operator.signature.phase == Phase::Physical)
        {
            arguments.iter().for_each(|(_, argument)| self.require_planned(argument));
        }
        let mut checked = Vec::new();
        for (label, argument) in arguments {
            let (term, ty) = self.term(argument);
            checked.push((label.as_ref(), term, ty));
        }
        self.apply_to(name, checked, &[])
    }

    fn setting(&mut self, key: &syntax::Term) -> Option<&'static settings::Setting> {
        let syntax::TermKind::Constant(Value::Text(text)) = &key.kind else {
            self.report(Problem::at(&key.span, "expected a setting's key in quotes"));
            return None;
        };
        settings::lookup(text).or_else(|| {
            let problem = Problem::at(&key.span, format!("unknown setting `{text}`"));
            self.report(problem.suggest(text, settings::known().map(|setting| setting.key)));
            None
        })
    }

    /// `also_known` are further names to suggest, should this one be misspelt.
    pub(super) fn apply_to(&mut self, name: &Word, arguments: Vec<Checked>, also_known: &[Field]) -> Typed {
        let (declared, text) = (self.declared, name.text());
        if let Some((index, function)) = declared.function(name) {
            (TermKind::Call(index, self.arguments(name, arguments, &function.parameters).0), function.returns.clone())
        } else if let Some(builtin) = functions::lookup(text) {
            let (arguments, generic) = self.arguments(name, arguments, &builtin.parameters);
            (builtin_call(builtin, arguments), types::substitute(&builtin.returns, &generic))
        } else if let Some(operator) = declared.operators.get(text).map(|operator| &operator.signature) {
            (TermKind::Operator(operator.index, self.arguments(name, arguments, &operator.fields).0), Type::Plan)
        } else if let Some(fields) = declared.records.get(text) {
            (TermKind::List(self.arguments(name, arguments, fields).0), Type::Named(text.into()))
        } else if catalog::functions::knows(text) {
            for (_, argument, ty) in arguments.iter().filter(|(.., ty)| *ty != Type::Expr.list()) {
                self.expect(&argument.span, ty, &Type::Expr);
            }
            (TermKind::Expression(text.into(), arguments.into_iter().map(|(_, term, _)| term).collect()), Type::Expr)
        } else if text.starts_with(char::is_uppercase) {
            let known = declared.operators.keys().chain(declared.records.keys()).copied();
            self.report(unknown(
                "operator",
                name,
                known.chain(catalog::functions::classes().map(|class| class as &str)),
            ));
            MISTAKE
        } else {
            let builtins = functions::all().map(|builtin| builtin.name).chain(["conf"]).map(|name| name as &str);
            let fields = also_known.iter().map(|field| field.name.as_str());
            self.report(unknown(
                "function",
                name,
                declared.functions.keys().map(|(name, _)| *name).chain(builtins).chain(fields),
            ));
            MISTAKE
        }
    }

    /// Puts arguments in the parameters' order, fills in defaults, and finds what `T` and `U` stand for.
    fn arguments(&mut self, callee: &Word, arguments: Vec<Checked>, parameters: &[Field]) -> (Vec<Term>, [Type; 2]) {
        let mut given: Vec<Option<Term>> = parameters.iter().map(|_| None).collect();
        let mut generic = [Type::Unknown, Type::Unknown];
        let before = self.problems.len();
        for (index, (label, term, ty)) in arguments.into_iter().enumerate() {
            let by_name = |label: &Word| parameters.iter().position(|parameter| parameter.name == label.text());
            let Some(position) = label.map_or((index < parameters.len()).then_some(index), by_name) else {
                self.report(match label {
                    Some(label) => no_such_field(callee, label, parameters),
                    None => Problem::at(&term.span, format!("this is one argument too many for {}", callee.text()))
                        .help(signature(callee, parameters)),
                });
                continue;
            };
            let parameter = &parameters[position];
            if let Some((which, part)) = types::generic_part(&parameter.ty, &ty)
                && let Some(common) = types::common(&generic[which], part)
            {
                generic[which] = common;
            }
            self.expect(&term.span, &ty, &types::substitute(&parameter.ty, &generic));
            if let Some(earlier) = given[position].replace(term) {
                self.report(Problem::at(&earlier.span, format!("`{}` is given twice", parameter.name)));
            }
        }
        let all_placed = self.problems.len() == before;
        let complete = parameters.iter().zip(given).map(|(parameter, term)| {
            if term.is_none() && parameter.default.is_none() && all_placed {
                let message = format!("{} needs `{}: {}`", callee.text(), parameter.name, parameter.ty);
                self.report(Problem::at(callee, message).help(signature(callee, parameters)));
            }
            let default = || TermKind::Constant(parameter.default.clone().unwrap_or_default());
            term.unwrap_or_else(|| Term { kind: default(), span: callee.clone() })
        });
        (complete.collect(), generic)
    }
}

/// A call of a built-in function, in the form that is quickest to run.
fn builtin_call(builtin: &'static Builtin, mut arguments: Vec<Term>) -> TermKind {
    let Some(last) = arguments.pop() else { return TermKind::Builtin(builtin, arguments) };
    match (builtin.name.parse(), last.kind) {
        (Ok(fold), TermKind::Comprehension(item, generators)) => TermKind::Fold(fold, item, generators),
        (_, TermKind::Constant(Value::Text(name))) if builtin.name == "type_named" => {
            TermKind::Constant(DataType::parse(&name).unwrap_or(DataType::Null).into())
        }
        (_, kind) => {
            arguments.push(Term { kind, span: last.span });
            TermKind::Builtin(builtin, arguments)
        }
    }
}

fn signature(callee: &Word, parameters: &[Field]) -> String {
    let parameters = parameters.iter().map(|parameter| format!("{}: {}", parameter.name, parameter.ty));
    format!("it is {}({})", callee.text(), parameters.format(", "))
}
