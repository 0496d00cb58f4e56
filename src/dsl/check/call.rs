//! Checks calls of functions, and the construction of operators, records and expressions.

use itertools::Itertools;

use super::names::unknown;
use super::pattern::no_such_field;
use super::term::{MISTAKE, Typed};
use super::{Checker, types};
use crate::dsl::Builtin;
use crate::dsl::program::{Arm, Fields, Pattern, Term, TermKind};
use crate::dsl::syntax::{self, Argument, Word};
use crate::plan::{Field, Phase, Type, Value, functions};
use crate::source::{Problem, Source};

type Checked = (Option<Word>, Term, Type);

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &Word, arguments: &[Argument]) -> Typed {
        if let ("conf" | "is_set", [(None, key)]) = (name.text(), arguments) {
            let setting = self.setting(key);
            if name.text() == "conf" {
                return setting.map_or(MISTAKE, |(index, ty)| (TermKind::Setting(index), ty));
            }
        }
        if self.declared.operators.get(name.text()).is_some_and(|operator| operator.signature.phase == Phase::Physical)
        {
            arguments.iter().for_each(|(_, argument)| self.require_planned(argument));
        }
        if let [(Some(label), base), changes @ ..] = arguments
            && label.text() == ".."
        {
            return self.update(name, base, changes);
        }
        let checked = self.checked(arguments);
        self.apply_to(name, checked, &[])
    }

    /// Its position in the vocabulary, and its type.
    fn setting(&mut self, key: &syntax::Term) -> Option<(usize, Type)> {
        let syntax::TermKind::Constant(Value::Text(text)) = &key.kind else {
            self.report(Problem::at(&key.span, "expected a setting's key in quotes"));
            return None;
        };
        let settings = &self.vocabulary.settings;
        settings.get_full(text.as_str()).map(|(index, _, ty)| (index, ty.clone())).or_else(|| {
            let problem = Problem::at(&key.span, format!("unknown setting `{text}`"));
            self.report(problem.suggest(text, settings.keys().copied()));
            None
        })
    }

    /// `Name(..base, field: value)`: a match that takes the other fields from `base`, around a construction.
    fn update(&mut self, name: &Word, base: &syntax::Term, changes: &[Argument]) -> Typed {
        let declared = self.declared;
        let operator = declared.operators.get(name.text()).map(|operator| &operator.signature);
        let Some(fields) = operator.map(|operator| &operator.fields).or(declared.records.get(name.text())) else {
            self.report(unknown(
                "operator or record",
                name,
                declared.operators.keys().chain(declared.records.keys()).copied(),
            ));
            return MISTAKE;
        };
        let base = self.term_of(base, &operator.map_or(Type::Named(name.text().into()), |_| Type::Plan));
        let mut given = self.checked(changes);
        for (_, unnamed, _) in given.extract_if(.., |(label, ..)| label.is_none()) {
            self.report(Problem::at(&unnamed.span, "after `..`, each field goes by its name"));
        }
        let mut kept = Fields::new();
        for (position, field) in fields.iter().enumerate() {
            if !given.iter().any(|(label, ..)| label.as_ref().is_some_and(|label| label.text() == field.name)) {
                let slot = self.bind("", field.ty.clone());
                let label = Source::new("", &field.name).span(0..field.name.len());
                kept.push((position, Pattern::Variable(slot)));
                given.push((
                    Some(label),
                    Term { kind: TermKind::Variable(slot), span: name.clone() },
                    field.ty.clone(),
                ));
            }
        }
        let pattern = match operator {
            Some(operator) => Pattern::Operator(operator.index, kept),
            None => Pattern::Parts(kept),
        };
        let (kind, ty) = self.apply_to(name, given, &[]);
        let arm = Arm { pattern, guard: None, result: Term { kind, span: name.clone() } };
        (TermKind::Match(Box::new(base), vec![arm]), ty)
    }

    fn checked(&mut self, arguments: &[Argument]) -> Vec<Checked> {
        let check = |(label, argument): &Argument| {
            let (term, ty) = self.term(argument);
            (label.clone(), term, ty)
        };
        arguments.iter().map(check).collect()
    }

    /// `also_known` are further names to suggest, should this one be misspelt.
    pub(super) fn apply_to(&mut self, name: &Word, arguments: Vec<Checked>, also_known: &[Field]) -> Typed {
        let (declared, text) = (self.declared, name.text());
        if let Some((index, function)) = declared.function(name) {
            (TermKind::Call(index, self.arguments(name, arguments, &function.parameters).0), function.returns.clone())
        } else if let Some((index, _, builtin)) = self.vocabulary.functions.get_full(text) {
            let (arguments, generic) = self.arguments(name, arguments, &builtin.signature.parameters);
            (builtin_call(index, builtin, arguments), types::substitute(&builtin.signature.returns, &generic))
        } else if let Some(operator) = declared.operators.get(text).map(|operator| &operator.signature) {
            (TermKind::Operator(operator.index, self.arguments(name, arguments, &operator.fields).0), Type::Plan)
        } else if let Some(fields) = declared.records.get(text) {
            (TermKind::List(self.arguments(name, arguments, fields).0), Type::Named(text.into()))
        } else if functions::knows(text) {
            for (_, argument, ty) in arguments.iter().filter(|(.., ty)| *ty != Type::Expr.list()) {
                self.expect(&argument.span, ty, &Type::Expr);
            }
            (TermKind::Expression(text.into(), arguments.into_iter().map(|(_, term, _)| term).collect()), Type::Expr)
        } else if let Some(problem) = declared.private(name) {
            self.report(problem);
            MISTAKE
        } else if text.starts_with(char::is_uppercase) {
            let known = declared.operators.keys().chain(declared.records.keys()).copied();
            self.report(unknown("operator", name, known.chain(functions::classes().map(|class| class as &str))));
            MISTAKE
        } else {
            let builtins = self.vocabulary.functions.keys().copied().chain(["conf"]).map(|name| name as &str);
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
            let Some(position) = label.as_ref().map_or((index < parameters.len()).then_some(index), by_name) else {
                self.report(match label {
                    Some(label) => no_such_field(callee, &label, parameters),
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
fn builtin_call(index: usize, builtin: &Builtin, mut arguments: Vec<Term>) -> TermKind {
    let constants: Option<Vec<&Value>> = arguments.iter().map(Term::as_constant).collect();
    if let Some(value) = builtin.pure.zip(constants).and_then(|(run, constants)| run(&constants)) {
        return TermKind::Constant(value);
    }
    let fold = builtin.signature.name.parse().ok();
    let comprehension = arguments.pop_if(|last| fold.is_some() && matches!(last.kind, TermKind::Comprehension(..)));
    match (fold, comprehension.map(|last| last.kind)) {
        (Some(fold), Some(TermKind::Comprehension(item, generators))) => TermKind::Fold(fold, item, generators),
        _ => TermKind::Builtin(index, arguments),
    }
}

fn signature(callee: &Word, parameters: &[Field]) -> String {
    let parameters = parameters.iter().map(|parameter| format!("{}: {}", parameter.name, parameter.ty));
    format!("it is {}({})", callee.text(), parameters.format(", "))
}
