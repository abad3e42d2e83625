//! Asks a device which threads of a group it puts in which lanes. Vulkan leaves that to the device.

use wavecheck_interp::engine::{Program, Settings};
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_ir::{Api, Entry, EntryFlags, Module, Op, Stage};

use super::words::Words;
use super::{Device, Failure, Kernel, Loaded};

/// A shader with the groups of `entry`, in which each thread writes its lane and the first thread of its wave.
fn probe(entry: &Entry) -> (Module, Inputs) {
    let mut module = Module::new(Stage::Compute, "main");
    module.target.api = Api::Vulkan;
    module.entry.threads = entry.threads;
    module.entry.flags = entry.flags & (EntryFlags::QUADS_IN_RUNS | EntryFlags::QUADS_IN_TILES);
    let words = Words::declare(&mut module);
    let b = &mut module.builder(module.entry.function);
    let (thread, count) = (b.op(Op::GroupIndex, &[]), entry.threads.iter().product());
    for (skip, answer) in [(0, b.op(Op::LaneIndex, &[])), (count, b.op(Op::WaveReadFirst, &[thread]))] {
        let word = words.at(b, thread, skip);
        b.store(word, answer);
    }
    b.ret(&[]);
    let mut inputs = Inputs::new(Launch::Groups { count: [1; 3], payload: Vec::new() });
    words.bind(&mut inputs, vec![0; 2 * count as usize]);
    (module, inputs)
}

impl Device {
    /// Refuses a kernel that has wave ops, if the device fills its waves otherwise than the model does.
    pub fn check_lanes(&self, kernel: &Kernel, wave_size: u32) -> Result<(), Failure> {
        if kernel.module.entry.stage != Stage::Compute || kernel.wave_ops().next().is_none() {
            return Ok(());
        }
        let (module, inputs) = probe(&kernel.module.entry);
        let expected = Program::new(&module).map_err(|why| Failure::Unsupported(why.0))?;
        let expected = expected.run(&inputs, &Settings::new(wave_size));
        let got = Loaded::new(self, &Kernel::own(module)?).run(&inputs, wave_size)?;
        match expected.memories[0].bytes() == got.memories[0].bytes() {
            true => Ok(()),
            false => Err(Failure::Unsupported("wave ops in groups whose waves are not consecutive threads".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::vulkan::words;

    #[test]
    fn the_probe_tells_each_threads_lane_and_wave() {
        let entry = Entry { threads: [3, 2, 1], ..Module::new(Stage::Compute, "main").entry };
        let (module, inputs) = probe(&entry);
        let run = Program::new(&module).unwrap().run(&inputs, &Settings::new(4));
        assert_eq!(words::of_bytes(run.memories[0].bytes()), [0, 1, 2, 3, 0, 1, 0, 0, 0, 0, 4, 4]);
        let kernel = Kernel::own(module).unwrap();
        match Device::open(None) {
            Ok(device) if device.description.contains("llvmpipe") => {
                device.check_lanes(&kernel, device.wave_size).unwrap()
            }
            Ok(_) => {}
            Err(missing) => assert!(std::env::var_os("WAVECHECK_REQUIRE_TOOLS").is_none(), "{missing}"),
        }
    }
}
