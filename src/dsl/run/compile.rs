//! Compiles terms to closures.

use std::ops::ControlFlow::{self, Break, Continue};

use smallvec::SmallVec;

use super::code::{Code, Frame, Yield, with_arguments};
use super::{Cause, MAX_LENGTH, Running, Steps};
use crate::dsl::program::{Arm, Body, Fold, Generator, Pattern, Program, Step, Term, TermKind};
use crate::dsl::syntax::Infix;
use crate::plan::{Expr, Type, Value, functions};
use crate::source::Span;

/// Compiles the terms of one declaration, which has `given` parameters.
#[derive(Clone, Copy)]
pub struct Compiler<'p> {
    pub program: &'p Program,
    pub given: usize,
}

impl Compiler<'_> {
    pub fn typed(self, term: &Term, ty: &Type) -> Code {
        match ty {
            Type::Number => self.code::<f64>(term),
            Type::Bool => self.code::<bool>(term),
            _ => self.value(term),
        }
    }

    pub fn value(self, term: &Term) -> Code {
        self.code::<Value>(term)
    }

    pub fn steps(self, body: &Body, result: Option<&Term>) -> Steps {
        let step = |step: &Step| match step {
            Step::Guard(_, terms) => terms.iter().map(|term| self.code::<bool>(term)).collect(),
            Step::Let(_, term) => vec![self.value(term)],
            Step::For { items, order, .. } => self.values([items].into_iter().chain(order.iter().map(|(_, key)| key))),
        };
        body.steps.iter().map(step).chain([self.values(result)]).collect()
    }

    fn values<'t>(self, terms: impl IntoIterator<Item = &'t Term>) -> Vec<Code> {
        terms.into_iter().map(|term| self.value(term)).collect()
    }

    /// `T` is what the caller will ask of the code.
    fn code<T: Yield>(self, term: &Term) -> Code {
        let span = term.span.clone();
        match &term.kind {
            TermKind::Constant(value) => Code::Constant(value.clone()),
            &TermKind::Variable(slot) => slot.checked_sub(self.given).map_or(Code::Given(slot), Code::Bound),
            &TermKind::Setting(setting) => Code::of(move |run, _| Some(T::unbox(run.host.setting(setting)))),
            TermKind::Binary(infix, left, right) => self.binary(span, *infix, left, right),
            &TermKind::Builtin(index, ref arguments) => {
                let pure = self.program.vocabulary.functions[index].pure;
                with_arguments(self.values(arguments), move |run, values| {
                    let result = pure.map_or_else(|| run.host.call(index, values), |pure| pure(values));
                    result.map(T::take).or_else(|| run.stop(&span, Cause::OutOfDomain))
                })
            }
            &TermKind::Call(function, ref arguments) => {
                let is_scalar = self.program.functions[function].returns.is_scalar();
                match (self.values(arguments), is_scalar) {
                    (none, true) if none.is_empty() => Code::of(move |run, _| run.constant::<T>(&span, function)),
                    (one, true) if one.len() == 1 => {
                        with_arguments(one, move |run, values| run.answer::<T>(&span, function, values))
                    }
                    (any, _) => with_arguments(any, move |run, values| run.enter::<T>(&span, function, values)),
                }
            }
            &TermKind::Operator(operator, ref arguments) => {
                let fields = self.values(arguments);
                Code::of(move |run, frame| {
                    run.deeper(&span, || {
                        let mut values = Vec::with_capacity(fields.len());
                        fields.iter().try_for_each(|field| field.value(run, frame).map(|value| values.push(value)))?;
                        run.construct(operator, values.into()).map(Value::Plan)
                    })
                })
            }
            TermKind::Expression(class, arguments) => {
                let (class, arguments) = (class.clone(), self.values(arguments));
                Code::of(move |run, frame| {
                    let mut args: Vec<Expr> = Vec::new();
                    for argument in &arguments {
                        argument.value(run, frame)?.for_each_expr(&mut |arg| args.push(arg.clone()));
                    }
                    functions::call(&class, args).map(Value::Expr).or_else(|| run.stop(&span, Cause::Misfit))
                })
            }
            TermKind::Format(parts) => {
                let parts = self.values(parts);
                Code::of(move |run, frame| {
                    let mut text = String::new();
                    for part in &parts {
                        match part.value(run, frame)? {
                            Value::Text(plain) => text.push_str(&plain),
                            other => text.push_str(&run.host.show(&other)),
                        }
                    }
                    run.spend_on_length(&span, text.len()).map(|()| Value::from(text))
                })
            }
            TermKind::List(items) => {
                let items = self.values(items);
                Code::of(move |run, frame| {
                    let values = items.iter().map(|item| item.value(run, frame));
                    values.collect::<Option<SmallVec<[Value; 6]>>>().map(|mut values| Value::taking(&mut values))
                })
            }
            &TermKind::Part(ref whole, position) => {
                let whole = self.value(whole);
                with_arguments(vec![whole], move |_, whole| match whole[0] {
                    Value::List(parts) => parts.get(position).map(T::unbox),
                    exprs => exprs.item(position).map(T::take),
                })
            }
            TermKind::Comprehension(item, generators) => self.comprehension(span, item, generators),
            TermKind::Fold(fold, item, generators) => self.fold(*fold, item, generators),
            TermKind::Not(operand) => {
                let operand = self.code::<bool>(operand);
                Code::of(move |run, frame| operand.get(run, frame).map(|holds: bool| !holds))
            }
            TermKind::Matches(subject, pattern) => {
                let (subject, pattern) = (self.value(subject), pattern.clone());
                Code::of(move |run, frame| {
                    subject.lend(run, frame, |value, frame| Some(run.matches(&pattern, value, frame)))
                })
            }
            TermKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let (condition, then, otherwise) =
                    (self.code::<bool>(condition), self.code::<T>(then), self.code::<T>(otherwise));
                Code::of(move |run, frame| {
                    if condition.get(run, frame)? { &then } else { &otherwise }.get::<T>(run, frame)
                })
            }
            TermKind::Match(subject, arms) => self.selection::<T>(span, subject, arms),
        }
    }

    fn guard(self, guard: Option<&Term>) -> Code {
        guard.map_or(Code::Constant(true.into()), |guard| self.code::<bool>(guard))
    }

    fn selection<T: Yield>(self, span: Span, subject: &Term, arms: &[Arm]) -> Code {
        // A tuple that is made only to be taken apart is never made.
        if let TermKind::List(parts) = &subject.kind
            && arms.iter().all(|arm| matches!(arm.pattern, Pattern::Parts(_) | Pattern::Any))
        {
            let (parts, arms) = (self.values(parts), self.arms::<T>(arms));
            return Code::of(move |run, frame| {
                let parts: SmallVec<[Value; 3]> =
                    parts.iter().map(|part| part.value(run, frame)).collect::<Option<_>>()?;
                first_arm::<T>(&arms, &span, run, frame, |pattern, frame| run.matches_parts(pattern, &parts, frame))
            });
        }
        // A local variable takes its value as it is, with no copy.
        if let [Arm { pattern: Pattern::Variable(slot), guard: None, result }] = arms {
            let (slot, value, result) = (*slot, self.value(subject), self.code::<T>(result));
            return Code::of(move |run, frame| {
                let value = value.value(run, frame)?;
                frame.bind(slot, value);
                result.get::<T>(run, frame)
            });
        }
        let (subject, arms) = (self.value(subject), self.arms::<T>(arms));
        Code::of(move |run, frame| {
            subject.lend(run, frame, |value, frame| {
                first_arm::<T>(&arms, &span, run, frame, |pattern, frame| run.matches(pattern, value, frame))
            })
        })
    }

    fn arms<T: Yield>(self, arms: &[Arm]) -> Vec<(Pattern, Code, Code)> {
        arms.iter()
            .map(|arm| (arm.pattern.clone(), self.guard(arm.guard.as_ref()), self.code::<T>(&arm.result)))
            .collect()
    }

    fn binary(self, span: Span, infix: Infix, left: &Term, right: &Term) -> Code {
        let operands = [left, right];
        match infix {
            Infix::Add => self.on_numbers(operands, |a, b| a + b),
            Infix::Subtract => self.on_numbers(operands, |a, b| a - b),
            Infix::Multiply => self.on_numbers(operands, |a, b| a * b),
            Infix::Divide => self.on_numbers(operands, |a, b| a / b),
            Infix::Remainder => self.on_numbers(operands, |a, b| a % b),
            Infix::Less => self.on_numbers(operands, |a, b| a < b),
            Infix::AtMost => self.on_numbers(operands, |a, b| a <= b),
            Infix::Greater => self.on_numbers(operands, |a, b| a > b),
            Infix::AtLeast => self.on_numbers(operands, |a, b| a >= b),
            Infix::Equal => self.on_values(operands, |a, b| a == b),
            Infix::Unequal => self.on_values(operands, |a, b| a != b),
            Infix::In => self.on_values(operands, |item, list| list.contains(item)),
            Infix::And | Infix::Or => {
                let (settles, [left, right]) = (infix == Infix::Or, operands.map(|side| self.code::<bool>(side)));
                Code::of(
                    move |run, frame| {
                        if left.get::<bool>(run, frame)? == settles { Some(settles) } else { right.get(run, frame) }
                    },
                )
            }
            Infix::OrElse => {
                let [left, right] = operands.map(|side| self.value(side));
                Code::of(move |run, frame| match left.value(run, frame)? {
                    Value::None => right.value(run, frame),
                    present => Some(present),
                })
            }
            Infix::Append => with_arguments(self.values(operands), move |run, sides| {
                let joined = append(sides[0], sides[1]);
                run.spend_on_length(&span, joined.as_str().map_or(joined.count(), str::len)).map(|()| joined)
            }),
        }
    }

    fn on_numbers<T: Yield>(
        self,
        operands: [&Term; 2],
        operation: impl Fn(f64, f64) -> T + Send + Sync + 'static,
    ) -> Code {
        let [left, right] = operands.map(|side| self.code::<f64>(side));
        Code::of(move |run, frame| Some(operation(left.get(run, frame)?, right.get(run, frame)?)))
    }

    fn on_values(self, operands: [&Term; 2], test: impl Fn(&Value, &Value) -> bool + Send + Sync + 'static) -> Code {
        with_arguments(self.values(operands), move |_, sides| Some(test(sides[0], sides[1])))
    }

    fn loops(self, generators: &[Generator]) -> Vec<Loop> {
        let compiled = |Generator { pattern, items, filter }: &Generator| Loop {
            span: items.span.clone(),
            pattern: pattern.clone(),
            items: self.value(items),
            filter: self.guard(filter.as_ref()),
        };
        generators.iter().map(compiled).collect()
    }

    fn comprehension(self, span: Span, item: &Term, generators: &[Generator]) -> Code {
        let (item, loops) = (self.value(item), self.loops(generators));
        Code::of(move |run, frame| {
            let mut values = SmallVec::<[Value; 6]>::new();
            let mut add = |frame: &mut Frame| {
                values.push(item.value(run, frame)?);
                run.spend(&span, if values.len() > MAX_LENGTH { usize::MAX } else { 0 }).map(Continue)
            };
            each(&loops, run, frame, &mut add).map(|_| Value::taking(&mut values))
        })
    }

    fn fold(self, fold: Fold, item: &Term, generators: &[Generator]) -> Code {
        let loops = self.loops(generators);
        match fold {
            Fold::Any | Fold::All => {
                let (settles, test) = (matches!(fold, Fold::Any), self.code::<bool>(item));
                Code::of(move |run, frame| {
                    let mut try_one = |frame: &mut Frame| {
                        Some(if test.get::<bool>(run, frame)? == settles { Break(()) } else { Continue(()) })
                    };
                    Some(each(&loops, run, frame, &mut try_one)?.is_break() == settles)
                })
            }
            Fold::Count | Fold::Sum => {
                let part = if matches!(fold, Fold::Sum) { self.code::<f64>(item) } else { Code::Constant(1.0.into()) };
                Code::of(move |run, frame| {
                    let mut total = 0.0;
                    let mut add = |frame: &mut Frame| part.get(run, frame).map(|part: f64| total += part).map(Continue);
                    each(&loops, run, frame, &mut add).map(|_| total)
                })
            }
            Fold::First => {
                let item = self.value(item);
                Code::of(move |run, frame| {
                    let mut first = Value::None;
                    let mut take = |frame: &mut Frame| item.value(run, frame).map(|item| first = item).map(Break);
                    each(&loops, run, frame, &mut take).map(|_| first)
                })
            }
        }
    }
}

/// The result of the first arm whose pattern matches and whose guard holds.
#[inline(always)]
fn first_arm<T: Yield>(
    arms: &[(Pattern, Code, Code)],
    span: &Span,
    run: &Running,
    frame: &mut Frame,
    matches: impl Fn(&Pattern, &mut Frame) -> bool,
) -> Option<T> {
    for (pattern, guard, result) in arms {
        if matches(pattern, frame) && guard.get(run, frame)? {
            return result.get(run, frame);
        }
    }
    run.stop(span, Cause::Unmatched)
}

/// One `for` of a comprehension.
struct Loop {
    span: Span,
    pattern: Pattern,
    items: Code,
    filter: Code,
}

/// Calls `visit` with the variables of each combination of the loops' items.
fn each(
    loops: &[Loop],
    run: &Running,
    frame: &mut Frame,
    visit: &mut impl FnMut(&mut Frame) -> Option<ControlFlow<()>>,
) -> Option<ControlFlow<()>> {
    let Some((outer, inner)) = loops.split_first() else { return visit(frame) };
    outer.items.lend(run, frame, |items, frame| {
        run.spend(&outer.span, items.count())?;
        for item in items.items() {
            let is_taken = match outer.pattern {
                Pattern::Variable(slot) => {
                    frame.bind(slot, item);
                    true
                }
                ref pattern => run.matches(pattern, &item, frame),
            };
            if is_taken && outer.filter.get(run, frame)? && each(inner, run, frame, visit)?.is_break() {
                return Some(Break(()));
            }
        }
        Some(Continue(()))
    })
}

fn append(left: &Value, right: &Value) -> Value {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => format!("{left}{right}").into(),
        _ if right.count() == 0 => left.clone(),
        _ if left.count() == 0 => right.clone(),
        (Value::Exprs(left), Value::Exprs(right)) => Value::Exprs(left.iter().chain(right.iter()).cloned().collect()),
        _ => Value::list(left.items().chain(right.items())),
    }
}
