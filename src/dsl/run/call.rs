//! Calls functions, evaluates operators' clauses, and builds operators.

use smallvec::SmallVec;

use super::code::{Code, Frame, Yield};
use super::compile::Compiler;
use super::{Cause, Running};
use crate::dsl::program::{Clause, Function, OperatorDefinition};
use crate::dsl::syntax::GuardKind;
use crate::plan::{Operator, Origin, Phase, Plan, Value};
use crate::source::{Problem, Span};

impl Running<'_> {
    /// Calls a `def` by its position.
    pub fn call(&self, function: usize, arguments: &[&Value]) -> Value {
        let Function { span, returns, .. } = &self.rules.functions[function];
        let call = if arguments.len() == 1 && returns.is_scalar() { Self::answer } else { Self::enter };
        self.or_fail(call(self, span, function, arguments))
    }

    /// Calls a hook by its position in the vocabulary. If the rules lack it, the machine records a fault.
    pub fn hook(&self, hook: usize, arguments: &[&Value]) -> Value {
        let Some(function) = self.rules.hooks[hook] else {
            _ = self.rules.hook(&self.rules.vocabulary.hooks[hook]).map_err(|problem| self.machine.fail(|| problem));
            return Value::None;
        };
        self.call(function, arguments)
    }

    /// Evaluates one of the clauses of a node's operator.
    pub fn clause(&self, node: &Plan, clause: Clause) -> Value {
        let (definition, itself) = (self.rules.definition(node), node.clone().into());
        let given: SmallVec<[&Value; 12]> = node.fields().iter().chain([&itself]).collect();
        self.or_fail(Frame::with(&given, definition.frame_of(clause), |frame| {
            self.clause_code(definition, clause).value(self, frame)
        }))
    }

    /// Without an `output` clause, the output is the field of that name, or else the first input's.
    pub fn assemble(&self, operator: &Operator, fields: Box<[Value]>, origin: Origin) -> Plan {
        let definition = &self.rules.operators[operator.index];
        let stated = definition.output.map(|clause| {
            // The node does not exist until its output is known.
            let given: SmallVec<[&Value; 12]> = fields.iter().chain([&Value::None]).collect();
            let plain = self.machine.running(self.rules, self.host);
            let code = self.clause_code(definition, clause);
            self.or_fail(Frame::with(&given, definition.frame_of(clause), |frame| code.value(&plain, frame)))
        });
        let output = match stated.or_else(|| Some(fields[operator.position("output")?].clone())) {
            Some(Value::Exprs(columns)) => columns,
            _ => fields.iter().flat_map(Value::inputs).next().map(Plan::output).cloned().unwrap_or_default(),
        };
        Plan::new(definition.operator.clone(), fields, output, origin)
    }

    /// A node that a rule builds, if its operator accepts it.
    pub(super) fn construct(&self, operator: usize, fields: Box<[Value]>) -> Option<Plan> {
        let definition = &self.rules.operators[operator];
        let origin = self.firing.map(|(rule, subject)| Origin {
            link: subject.as_plan().filter(|_| definition.operator.phase == Phase::Physical).cloned(),
            rule: Some(rule.name.clone()),
            handle: None,
        });
        let node = self.assemble(&definition.operator, fields, origin.unwrap_or_default());
        if definition.accepts.is_empty() {
            return Some(node);
        }
        let itself = node.clone().into();
        let given: SmallVec<[&Value; 12]> = node.fields().iter().chain([&itself]).collect();
        for &clause in &definition.accepts {
            Frame::with(&given, definition.frame_of(clause), |frame| {
                if self.clause_code(definition, clause).get(self, frame)? {
                    return Some(());
                }
                let term = &definition.clauses[clause.0].term;
                if let Some(log) = self.log {
                    let verdict = self.verdict(GuardKind::When, term, false, frame);
                    log.borrow_mut().refusal = Some(verdict);
                }
                self.stop(&term.span, Cause::Refused)
            })?;
        }
        drop(given);
        Some(node)
    }

    /// A number or a truth from a function of no arguments depends on the settings alone.
    #[inline]
    pub(super) fn constant<T: Yield>(&self, span: &Span, function: usize) -> Option<T> {
        let constant = &self.machine.constants[function];
        if constant.get().is_none() {
            _ = constant.set(self.enter(span, function, &[])?);
        }
        constant.get().map(T::unbox)
    }

    /// A number or a truth from a function of one argument, which is remembered if that is a logical plan.
    pub(super) fn answer<T: Yield>(&self, span: &Span, function: usize, arguments: &[&Value]) -> Option<T> {
        let machine = self.machine;
        let Some(question) = self.question(function, arguments[0]) else {
            return self.enter(span, function, arguments);
        };
        if let Some(known) = machine.answers.borrow().get(&question) {
            return Some(T::unbox(known));
        }
        let answer: T = self.enter(span, function, arguments)?;
        machine.answers.borrow_mut().insert(question, answer.clone().into());
        Some(answer)
    }

    pub(super) fn enter<T: Yield>(&self, span: &Span, function: usize, arguments: &[&Value]) -> Option<T> {
        let definition = &self.rules.functions[function];
        let code = self.rules.function_code[function].get_or_init(|| {
            Compiler { program: self.rules, given: arguments.len() }.typed(&definition.body, &definition.returns)
        });
        let run = |run: &Running| {
            self.deeper(span, || Frame::with(arguments, definition.frame, |frame| code.get(run, frame)))
        };
        let (looked_inside, plain) =
            (self.machine.looked_inside.get(), self.sees_classes.then_some(Self { sees_classes: false, ..*self }));
        // A function sees each plan as it is. Among equivalent plans it could go round in circles.
        let result = run(plain.as_ref().unwrap_or(self));
        self.machine.looked_inside.set(looked_inside);
        result
    }

    fn clause_code(&self, definition: &OperatorDefinition, clause: Clause) -> &Code {
        let compiler = Compiler { program: self.rules, given: definition.operator.fields.len() + 1 };
        let compile = || definition.clauses.iter().map(|own| compiler.typed(&own.term, &own.ty)).collect();
        &self.rules.clause_code[definition.operator.index].get_or_init(compile)[clause.0]
    }

    /// Outside a rule, a term that has no value is a fault.
    fn or_fail(&self, value: Option<Value>) -> Value {
        if let Some((span, cause)) = value.is_none().then(|| self.machine.stop.take()).flatten() {
            self.machine.fail(|| Problem::at(&span, cause.to_string()));
        }
        value.unwrap_or_default()
    }
}
