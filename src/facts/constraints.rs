//! What Spark knows of every row of a logical plan, from the conditions and aliases beneath it.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::plan::expr::Flags;
use crate::plan::{AttributeSet, Expr, Exprs, JoinType, Op, PerPlan, Plan, View, field, op};

/// Past this many conditions, no more are derived from equalities: their number grows with the square.
const MOST_CONDITIONS: usize = 300;

#[derive(Default)]
pub struct Constraints {
    conditions: PerPlan<Exprs>,
    constants: PerPlan<Exprs>,
}

impl Constraints {
    pub fn of(&self, plan: &Plan) -> Exprs {
        self.conditions.of(plan, || {
            let stated = self.stated(plan);
            // What an input has derived already needs no second look.
            let derives = plan.get(field::Condition).is_some()
                || plan.is(Op::Union)
                || plan.output().as_ref() != plan.get(field::Columns);
            let known = if derives { with_consequences(stated) } else { stated };
            let never_null = plan.output().iter().filter(|column| !column.nullable()).map(Expr::is_not_null);
            let kept =
                |known: &Expr| known.has(Flags::ATTRIBUTE) && known.deterministic() && known.reads_only(plan.columns());
            known.into_iter().chain(never_null).filter(kept).unique_by(Expr::meaning).collect()
        })
    }

    fn stated(&self, plan: &Plan) -> Vec<Expr> {
        use JoinType::*;
        let own = || plan.get(field::Condition).map(Expr::conjuncts).unwrap_or_default();
        let from = |inputs: &[Plan]| inputs.iter().flat_map(|input| self.of(input).to_vec()).collect_vec();
        let inputs = plan.children();
        match plan.view() {
            View::Project(project) => through_aliases(from(inputs), project.columns),
            View::Aggregate(aggregate) => through_aliases(from(inputs), aggregate.results),
            View::Filter(_) => {
                from(inputs).into_iter().chain(own().into_iter().filter(|part| !is_correlated(part))).collect()
            }
            View::Join(join) => match join.join_type {
                Inner | Cross => [from(inputs), own()].concat(),
                LeftSemi => [from(&inputs[..1]), own()].concat(),
                RightOuter => from(&inputs[1..]),
                FullOuter => Vec::new(),
                LeftOuter | LeftAnti | LeftSingle | Existence => from(&inputs[..1]),
            },
            View::Union(_) => self.shared(plan, inputs),
            _ if inputs.len() == 1 && !plan.is(Op::Expand) => from(inputs),
            _ => Vec::new(),
        }
    }

    /// What holds for every input of a union.
    fn shared(&self, union: &Plan, inputs: &[Plan]) -> Vec<Expr> {
        let renamed = |input: &Plan| {
            let names: HashMap<_, _> = input.output().iter().map(Expr::id).zip(union.output().iter()).collect();
            let mut rename = |part: &Expr| names.get(&part.id()).copied().cloned();
            self.of(input).iter().map(|known| known.replace(&mut rename)).collect_vec()
        };
        let both = |mut so_far: Vec<Expr>, next: Vec<Expr>| {
            let next: HashSet<u64> = next.iter().map(Expr::meaning).collect();
            so_far.retain(|known| next.contains(&known.meaning()));
            so_far
        };
        inputs.iter().map(renamed).reduce(both).unwrap_or_default()
    }

    /// The aliases of constants that a plan puts out. An outer join may make one null, and a union may mix in others.
    pub fn constants(&self, plan: &Plan) -> Exprs {
        self.constants.of(plan, || {
            let inputs = match (plan.op(), plan.get(field::JoinType), plan.children()) {
                (Op::Project | Op::Aggregate, ..) => {
                    let columns = plan.get(field::Columns).iter().chain(plan.get(field::Results));
                    return columns.filter(|column| column.is_constant()).cloned().collect();
                }
                (Op::Join, Some(JoinType::Inner | JoinType::Cross), inputs) => inputs,
                (Op::Join, Some(JoinType::RightOuter), inputs) => &inputs[1..],
                (Op::Union | Op::UnionLoop | Op::Expand | Op::Generate, ..)
                | (_, Some(JoinType::FullOuter), _)
                | (.., []) => &[],
                (.., inputs) => &inputs[..1],
            };
            inputs.iter().flat_map(|input| self.constants(input).to_vec()).collect()
        })
    }
}

fn is_correlated(condition: &Expr) -> bool {
    let mut roots = condition.walk().filter_map(|part| op::SubqueryRoot::of(&part.as_subquery()?.plan));
    condition.has(Flags::SUBQUERY) && roots.any(|root| !root.parameters.is_empty())
}

/// Adds each condition as it reads under each alias, and that an alias equals what it names.
fn through_aliases(mut known: Vec<Expr>, columns: &[Expr]) -> Vec<Expr> {
    let aliases = || columns.iter().filter(|column| !column.is_attribute() && !column.has(Flags::AGGREGATE));
    if aliases().next().is_none() {
        return known;
    }
    let (kept, mentioned) = (AttributeSet::of(columns), AttributeSet::read_by(&known));
    for alias in aliases() {
        let (value, column) = (alias.operand(), alias.to_attribute());
        if value.has(Flags::ATTRIBUTE) && value.reads_only(&mentioned) && known.len() < MOST_CONDITIONS {
            known.extend(rewritten(known.iter(), value, &column));
        }
        if value.reads_only(&kept) && !value.has(Flags::SUBQUERY) {
            known.push(value.equal_null_safe(&column));
        }
    }
    known
}

/// Those of the conditions that hold `from`, with `to` in its place.
fn rewritten<'a>(conditions: impl Iterator<Item = &'a Expr>, from: &Expr, to: &Expr) -> Vec<Expr> {
    let holding = conditions.filter(|known| known.walk().any(|part| part.meaning() == from.meaning()));
    holding.map(|known| known.replace(&mut |part| (part.meaning() == from.meaning()).then(|| to.clone()))).collect()
}

/// The conditions, what they say of columns equal to those that they test, and which columns they show not to be null.
pub fn with_consequences(conditions: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let mut known = conditions.into_iter().unique_by(Expr::meaning).collect_vec();
    let tests = known.iter().filter(|known| known.class() != "IsNotNull").cloned().collect_vec();
    let is_cast_column = |side: &Expr| side.as_call("Cast").is_some_and(|[operand]| operand.is_attribute());
    for equality in tests.iter().filter(|_| tests.len() <= MOST_CONDITIONS) {
        let Some([a, b]) = equality.as_call("EqualTo") else { continue };
        for (from, to) in [(a, b), (b, a)] {
            if from.is_attribute() && (to.is_attribute() || is_cast_column(to)) {
                let derived = rewritten(tests.iter().filter(|test| *test != equality), from, to);
                known
                    .extend(derived.into_iter().filter(|derived| !matches!(derived.args(), [a, b] if a.same_value(b))));
            }
        }
    }
    let mut columns = Vec::new();
    known
        .iter()
        .for_each(|known| strict_columns(known.as_call("IsNotNull").map_or(known, |[operand]| operand), &mut columns));
    let never_null = columns.into_iter().unique_by(|column| column.id()).map(Expr::is_not_null).collect_vec();
    known.into_iter().chain(never_null).unique_by(Expr::meaning).collect()
}

/// The columns whose null would make an expression null.
fn strict_columns<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
    if expr.is_attribute() {
        found.push(expr);
    } else if expr.function().is_some_and(|function| function.flags.contains(Flags::NULL_INTOLERANT)) {
        expr.args().iter().for_each(|arg| strict_columns(arg, found));
    }
}
