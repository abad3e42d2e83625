//! Passes of a user's own, checked through the library.

use wavecheck::ir::{Marks, Module};
use wavecheck::passes::{Context, Pass, PassError};
use wavecheck::{Case, Checker, Setup, Shader};

/// `if-conversion` without its regard for `[branch]`.
struct FlattenAll;

impl Pass for FlattenAll {
    fn name(&self) -> &str {
        "flatten-all"
    }

    fn summary(&self) -> &str {
        "Turns branches into selects, whatever their hints."
    }

    fn run(&self, module: &mut Module, context: &Context) -> Result<bool, PassError> {
        for function in module.functions.values_mut() {
            function.all_insts().into_iter().for_each(|inst| function[inst].marks -= Marks::BRANCH);
        }
        wavecheck_passes::find("if-conversion").unwrap().run(module, context)
    }
}

#[test]
fn flattening_is_a_finding_only_where_a_branch_was_asked_for() {
    let mut checker = Checker::new(&Setup::default(), &[&FlattenAll]).unwrap();
    let mut findings = |hint: &str| {
        let source = format!(
            "RWStructuredBuffer<uint> Out;
             [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {{ uint x = i; {hint} if (i < 3) x = 7; Out[i] = x; }}"
        );
        let mut case = Case::new(Shader::from_text("a.hlsl", source, Vec::new()));
        case.passes = Some(["mem2reg", "flatten-all"].map(String::from).into());
        checker.check(&case).unwrap().findings
    };
    assert!(findings("").is_empty());
    let [finding] = &findings("[branch]")[..] else { panic!("not one finding") };
    assert_eq!((&*finding.pass, &*finding.message), ("flatten-all", "`select` has lost its [branch] mark"));
}
