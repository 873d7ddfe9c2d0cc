//! Numeric expressions and their evaluation, on integers of any size.

use num_bigint::{BigInt, Sign};

use super::source::Problem;
use super::variables::{Values, Variable, undefined};

/// An expression in postfix order, so that neither evaluating nor dropping it recurses.
#[derive(Debug, Default)]
pub(crate) struct Expression {
    pub(super) terms: Vec<Term>,
}

#[derive(Debug)]
pub(super) enum Term {
    Literal(BigInt),
    Variable(Variable),
    Apply(Operator),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Expression {
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.terms.iter().filter_map(|term| match term {
            Term::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The value, or `None` after adding each reason for having none to `problems`.
    /// A division by zero is blamed on `at`.
    pub(super) fn evaluate(
        &self,
        values: &Values,
        source: &[u8],
        at: usize,
        problems: &mut Vec<Problem>,
    ) -> Option<BigInt> {
        let mut stack: Vec<Option<BigInt>> = Vec::new();
        for term in &self.terms {
            let value = match term {
                Term::Literal(value) => Some(value.clone()),
                Term::Variable(variable) => {
                    let value = values.number(variable.id).cloned();
                    if value.is_none() {
                        problems.push(undefined(variable, source));
                    }
                    value
                }
                Term::Apply(operator) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    left.zip(right).and_then(|(left, right)| {
                        let value = operator.apply(left, right);
                        if value.is_none() {
                            problems.push(unrepresentable(at));
                        }
                        value
                    })
                }
            };
            stack.push(value);
        }
        stack.pop()?
    }
}

impl Operator {
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"add" => Self::Add,
            b"sub" => Self::Sub,
            b"mul" => Self::Mul,
            b"div" => Self::Div,
            b"min" => Self::Min,
            b"max" => Self::Max,
            _ => return None,
        })
    }

    fn apply(self, left: BigInt, right: BigInt) -> Option<BigInt> {
        Some(match self {
            Self::Add => left + right,
            Self::Sub => left - right,
            Self::Mul => left * right,
            Self::Div if right.sign() == Sign::NoSign => return None,
            Self::Div => left / right,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}

/// FileCheck's one message for a division by zero and for a negative value in an unsigned format.
pub(super) fn unrepresentable(at: usize) -> Problem {
    Problem::new(
        at,
        "unable to substitute variable or numeric expression: overflow error",
    )
}
