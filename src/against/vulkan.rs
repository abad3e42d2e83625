//! A Vulkan driver as a subject: it runs the shader's SPIR-V, and the model judges what it leaves.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use wavecheck_ir::{Module, Stage};
use wavecheck_oracle::bind::bind;
use wavecheck_oracle::{Judgement, Latitude};
use wavecheck_smith::Profile;
use wavecheck_spirv::{Demand, Spellings};

use super::spirv_tools::{Log, SpirvTools, target_env};
use super::{Subject, Trial};
use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, bytes_of};
use crate::run::vulkan::{Device, Failure, Kernel, Loaded};
use crate::sys::{Error, Limits, Result, bail, guard};

const NAME: &str = "vulkan";
const ASSEMBLY: &str = "shader.spvasm";

pub(super) struct Vulkan {
    /// One dispatch at a time may use its queue.
    device: Mutex<Device>,
    description: String,
    wave_size: u32,
    /// To validate and print modules, if it is installed.
    tools: Option<SpirvTools>,
}

/// `loader` is the Vulkan loader's library. The time limit is kept by the worker that the subject runs in.
pub(super) fn open(loader: Option<&Path>, limits: Limits) -> Result<Box<dyn Subject>> {
    let device = Device::open(loader).map_err(Error::system)?;
    let (description, wave_size) = (device.description.clone(), device.wave_size);
    Ok(Box::new(Vulkan {
        device: Mutex::new(device),
        description,
        wave_size,
        tools: SpirvTools::find(None, limits).ok(),
    }))
}

impl Subject for Vulkan {
    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> Option<String> {
        Some(self.description.clone())
    }

    fn files(&self) -> Vec<PathBuf> {
        // The loader finds the driver, which is known only by its version.
        Vec::new()
    }

    fn profile(&self) -> Profile {
        Profile::VULKAN
    }

    /// The device is held to the shader's own meaning, so its floats may round in no other way.
    fn spellings(&self) -> Spellings {
        Spellings::demanding(Demand::Core)
    }

    fn takes_spirv(&self) -> bool {
        true
    }

    fn takes_ir(&self) -> bool {
        true
    }

    fn accepts(&self, _: &[String]) -> Result<()> {
        bail!("a Vulkan driver has no --passes")
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let module = case.shader.for_spirv().load()?;
        let mut case = case.clone();
        if case.inputs.wave_sizes.is_empty() {
            case.inputs.wave_sizes.push(self.wave_size);
        }
        let stage = module.entry.stage;
        if let Some(refusal) = Kernel::refusal(stage) {
            return Ok(Outcome::unjudged(refusal));
        }
        let kernel = Kernel::new(&case.shader, &module)?;
        let binary = bytes_of(kernel.words.clone());
        // A driver may do anything with an invalid module.
        if let Some(objection) = self.tools.as_ref().map(|tools| tools.objection(&binary, &[])).transpose()?.flatten() {
            return Ok(Outcome::unjudged(format_args!("its SPIR-V is not valid: {objection}")));
        }
        let mut trial = Trial::start(
            &case,
            time,
            module,
            &[],
            Latitude::OUTSIDE_COMPILER | Latitude::DEVICE | Latitude::GROUP_ORDER,
        )?;
        let mut findings = match self.judge(&kernel, &trial)? {
            Ok(judgement) => trial.weigh(NAME, judgement, None),
            Err(failure @ Failure::Driver(_)) => {
                self.device.lock().unwrap_or_else(PoisonError::into_inner).reopen().map_err(Error::system)?;
                vec![Finding::new(Kind::Crash, NAME, failure.to_string())]
            }
            Err(failure) => return Ok(Outcome::unjudged(failure)),
        };
        for finding in &mut findings {
            self.add_replay(finding, &binary, stage)?;
        }
        Ok(trial.convict(findings))
    }
}

impl Vulkan {
    /// Adds the module, and the commands with which the offload-test-suite's own runner shows the same.
    fn add_replay(&self, finding: &mut Finding, binary: &[u8], stage: Stage) -> Result<()> {
        let Some(tools) = &self.tools else { return Ok(()) };
        let (printed, _) = tools.run(binary, &["--print-all".into()])?;
        if let Some(log) = Log::parse(&printed.stderr) {
            finding.files = vec![(ASSEMBLY.into(), log.modules[0].into())];
            let assemble = format!("spirv-as --target-env {} {ASSEMBLY} -o shader.spv", target_env(binary));
            // A rigged shader needs a buffer that the pipeline does not have.
            if stage == Stage::Compute {
                finding.commands = vec![assemble, "offloader pipeline.yaml shader.spv".into()];
            }
        }
        Ok(())
    }

    /// Runs each case that proves something on the device, until one differs.
    fn judge(&self, kernel: &Kernel, trial: &Trial) -> Result<Result<Judgement, Failure>> {
        let (baseline, mut whole) = (trial.baseline(), Judgement::default());
        let device = self.device.lock().unwrap_or_else(PoisonError::into_inner);
        let (module, mut loaded): (&Module, _) = (baseline.module(), Loaded::new(&device, kernel));
        for (index, case) in baseline.cases().iter().enumerate() {
            // A shader that is undefined or endless on these inputs may do anything to a driver.
            let mut run = Default::default();
            if baseline.is_defined(index) {
                let inputs = bind(&case.pipeline, module).map_err(Error::new)?;
                match guard::blame(NAME, || loaded.run(&inputs, case.wave_size)).map_err(Error::internal)? {
                    Ok(left) => run = left,
                    Err(failure) => return Ok(Err(failure)),
                }
            }
            whole.extend(baseline.judge_device(index, &run));
            if !whole.findings.is_empty() {
                let probed = guard::blame(NAME, || device.check_lanes(kernel, case.wave_size));
                return Ok(probed.map_err(Error::internal)?.map(|()| whole));
            }
        }
        Ok(Ok(whole))
    }
}
