//! Taking conditions apart, and putting them together.

use super::{AttributeSet, Expr, Flags};

impl Expr {
    /// The operands of a tree of one binary operator, left to right.
    pub fn operands_of(&self, class: &str) -> Vec<Expr> {
        let (mut operands, mut pending) = (Vec::new(), smallvec::SmallVec::<[&Expr; 8]>::from_elem(self, 1));
        while let Some(next) = pending.pop() {
            match next.as_call(class) {
                Some([left, right]) => pending.extend([right, left]),
                None => operands.push(next.clone()),
            }
        }
        operands
    }

    pub fn conjuncts(&self) -> Vec<Expr> {
        self.operands_of("And")
    }

    pub fn disjuncts(&self) -> Vec<Expr> {
        self.operands_of("Or")
    }

    /// The arguments among which a conditional chooses.
    pub fn outcomes(&self) -> Option<Vec<&Expr>> {
        match (self.class(), self.args()) {
            ("If", [_, then, otherwise]) => Some(vec![then, otherwise]),
            ("CaseWhen", branches) => Some(branches.chunks(2).filter_map(<[Expr]>::last).collect()),
            ("Coalesce" | "Least" | "Greatest", args) => Some(args.iter().collect()),
            _ => None,
        }
    }

    /// The left-deep conjunction of the conditions, if there are any.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        conditions.into_iter().reduce(|left, right| left.and(&right))
    }

    pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        conditions.into_iter().reduce(|left, right| left.or(&right))
    }

    /// What this condition implies about `columns` alone. `AND` keeps either side; `OR` needs both.
    pub fn implied_for(&self, columns: &AttributeSet) -> Option<Expr> {
        if let Some([left, right]) = self.as_call("And") {
            Self::all([left, right].into_iter().filter_map(|side| side.implied_for(columns)))
        } else if let Some([left, right]) = self.as_call("Or") {
            Some(left.implied_for(columns)?.or(&right.implied_for(columns)?))
        } else {
            self.reads_only(columns).then(|| self.clone())
        }
    }

    /// The operands of a two-argument call, ordered so that the first reads only `left` and the second only `right`.
    pub fn across(&self, left: &AttributeSet, right: &AttributeSet) -> Option<(&Expr, &Expr)> {
        let [a, b] = self.args() else { return None };
        let reads = |expr: &Expr, side: &AttributeSet| expr.has(Flags::ATTRIBUTE) && expr.reads_only(side);
        [(a, b), (b, a)].into_iter().find(|(first, second)| reads(first, left) && reads(second, right))
    }

    /// Replaces each attribute that one of `aliases` defines with its definition.
    pub fn inline(&self, aliases: &[Expr]) -> Expr {
        self.replace(&mut |part| {
            let id = part.id().filter(|_| part.is_attribute())?;
            aliases.iter().find(|alias| alias.id() == Some(id)).map(|alias| alias.operand().clone())
        })
    }
}
