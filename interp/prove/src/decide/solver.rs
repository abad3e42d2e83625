//! Asks the caller's solver about a slice, and reads its reply.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::slice::Slice;
use super::{Prover, script};
use crate::Obstacle;
use crate::term::Term;

/// An SMT solver for bit vectors, floats and uninterpreted functions.
pub trait Solver {
    /// Runs an SMT-LIB 2 script, and gives what it printed.
    fn run(&self, script: &str, time: Duration) -> Result<String, SolverError>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SolverError {
    OutOfTime,
    /// It could not start, crashed, or used too much memory.
    Failed(String),
}

pub(super) type Model = FxHashMap<Term, u64>;

#[derive(PartialEq)]
pub(super) enum Reply {
    Unsat,
    Sat(Model),
    Unknown,
}

#[derive(Clone)]
pub(super) enum Remembered {
    Unsat,
    /// The values that the script asks for, in order.
    Sat(Vec<u64>),
    /// After so long.
    Unknown(Duration),
}

/// The verdict has to be the first thing said: a solver that complains may have skipped part of the script.
fn read(printed: &str, wanted: usize, time: Duration) -> Result<Remembered, Obstacle> {
    let mut words = printed.split(|c: char| c.is_whitespace() || "()".contains(c)).filter(|word| !word.is_empty());
    let literal = |word: &str| match word {
        "true" => Some(1),
        "false" => Some(0),
        _ => [("#x", 16), ("#b", 2)]
            .iter()
            .find_map(|&(mark, base)| u64::from_str_radix(word.strip_prefix(mark)?, base).ok()),
    };
    let verdict = words.next();
    let values = Vec::from_iter(words.filter_map(literal));
    match verdict {
        Some("unsat") => Ok(Remembered::Unsat),
        Some("unknown" | "timeout") => Ok(Remembered::Unknown(time)),
        Some("sat") if values.len() == wanted => Ok(Remembered::Sat(values)),
        _ => Err(Obstacle::Solver(format!("it said `{:.200}`", printed.trim().replace('\n', " ")))),
    }
}

impl Prover<'_> {
    pub(super) fn ask(&mut self, slice: &Slice, time: Duration) -> Result<Reply, Obstacle> {
        if self.time_left().is_zero() {
            return Err(Obstacle::OutOfTime);
        }
        let time = time.min(self.time_left());
        let (script, wanted) = script::write(&self.g, slice)?;
        let known =
            self.replies.get(&script).filter(|known| !matches!(known, Remembered::Unknown(tried) if *tried < time));
        let reply = match known.cloned() {
            Some(known) => known,
            None => match self.task.solver.run(&script, time) {
                Ok(printed) => read(&printed, wanted.len(), time)?,
                Err(SolverError::OutOfTime) => Remembered::Unknown(time),
                Err(SolverError::Failed(why)) => return Err(Obstacle::Solver(why)),
            },
        };
        self.replies.insert(script, reply.clone());
        Ok(match reply {
            Remembered::Unsat => Reply::Unsat,
            Remembered::Sat(values) => Reply::Sat(wanted.into_iter().zip(values).collect()),
            Remembered::Unknown(_) => Reply::Unknown,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_reply_counts() {
        let read = |printed| read(printed, 3, Duration::ZERO);
        assert!(matches!(read("unsat\n(error \"no model\")"), Ok(Remembered::Unsat)));
        assert!(matches!(read("sat\n((t0 #x1f)\n (t1 true) (t2 #b10))"), Ok(Remembered::Sat(it)) if it == [31, 1, 2]));
        for printed in ["", "(error \"line 3\")\nunsat", "unsupported\nunsat", "sat\n((t0 #x1f))", "unsatisfied"] {
            assert!(matches!(read(printed), Err(Obstacle::Solver(_))), "{printed}");
        }
    }
}
