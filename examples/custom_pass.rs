//! A pass of your own, checked on one shader and then fuzzed: `cargo run --release --example custom_pass`.
//!
//! For whole campaigns with it, make `wavecheck::main(&[&DivideByShifting])` your `main`.

use wavecheck::ir::{Module, Op};
use wavecheck::passes::{Context, Pass, PassError};
use wavecheck::{Budget, Case, Checker, Recipe, Saved, Setup, Shader};

/// Turns `x / 2^k` into `x >> k`, and forgets that a negative quotient rounds the other way.
struct DivideByShifting;

impl Pass for DivideByShifting {
    fn name(&self) -> &str {
        "divide-by-shifting"
    }

    fn summary(&self) -> &str {
        "Replaces signed division by a power of two with a shift."
    }

    fn run(&self, module: &mut Module, _: &Context) -> Result<bool, PassError> {
        let mut changed = false;
        for function in module.functions.values_mut() {
            for inst in function.all_insts() {
                let (Op::SDiv, &[_, divisor]) = (function[inst].op, &function[inst].args[..]) else { continue };
                let Some(bits) = function.as_bits(divisor).filter(|bits| bits.is_power_of_two()) else { continue };
                function[inst].args[1] = function.splat(function.ty(divisor), bits.ilog2().into());
                function[inst].op = Op::AShr;
                changed = true;
            }
        }
        Ok(changed)
    }
}

fn main() -> wavecheck::Result<()> {
    let mut checker = Checker::new(&Setup::default(), &[&DivideByShifting])?;

    let source = "RWStructuredBuffer<int> Data;
                  [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { Data[i] /= 4; }";
    let outcome = checker.check(&Case::new(Shader::from_text("quarter.hlsl", source, Vec::new())))?;
    assert_eq!(outcome.findings[0].pass, "divide-by-shifting");
    println!("{}", outcome.story());

    let passes = ["inline", "mem2reg", "fold", "divide-by-shifting"].map(String::from).into();
    let recipe = Recipe { passes: Some(passes), ..Recipe::default() };
    let try_seed = |seed| Saved::of(&checker.check_seed(&recipe, seed).ok()?, &checker);
    let found = (0..20_000).find_map(try_seed).expect("fuzzing finds the bug too");
    let reduced = wavecheck::reduce(&found, &mut checker, &Budget::default())?;
    assert_eq!(reduced.finding.pass, "divide-by-shifting");
    println!("{}, reduced:\n{}", found.case.shader.path, reduced.case.shader.text().unwrap_or_default());
    Ok(())
}

#[test]
fn the_bug_is_caught_and_found_by_fuzzing() {
    main().unwrap();
}
