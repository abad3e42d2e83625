//! `wrap-kill`: moves the `kill`s of called functions into one function that is never inlined. SPIR-V forbids a
//! `kill` in a loop's continue construct, so only then can their callers be inlined anywhere.
//!
//! Legality: the call is followed by a proper return, of undefined values. `unreachable` would claim that the whole
//! block never runs.

use wavecheck_ir::{Args, Function, Imm, Marks, Module, Op};

use crate::editor::{Edit, edit_functions};
use crate::{Context, PassError};

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    let existing = module.functions.iter().find(|(_, function)| is_wrapper(function)).map(|(id, _)| id);
    let wrapper = existing.unwrap_or(module.functions.next_key());
    let changed = edit_functions(module, context, |e| {
        if e.env.is_entry || is_wrapper(e.b.func) || !e.any(|data| data.op == Op::Kill) {
            return;
        }
        e.rewrite(|e, inst| {
            if e.b.func[inst].op != Op::Kill {
                return Edit::Keep;
            }
            e.b.call(wrapper, &[], &[]);
            let undefined: Args = e.b.func.result_types.clone().into_iter().map(|ty| e.b.func.undef(ty)).collect();
            e.b.ret(&undefined);
            Edit::Remove
        });
    });
    if changed && existing.is_none() {
        module.functions.push(Function::new("wrapped_kill", &[], &[]));
        module.functions[wrapper].marks = Marks::NOINLINE;
        module.builder(wrapper).effect(Op::Kill, Imm::None, &[]);
    }
    Ok(changed)
}

fn is_wrapper(function: &Function) -> bool {
    function.marks.contains(Marks::NOINLINE)
        && function.params().is_empty()
        && function.result_types.is_empty()
        && matches!(function[function.body].insts[..], [only] if function[only].op == Op::Kill)
}
