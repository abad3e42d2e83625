//! The stage, shader model and options of one program, made consistent with its features.

pub(super) use wavecheck_ir::Stage;

use crate::choices::Choices;
use crate::{Features, Profile};

/// Every buffer is assumed to have this many elements.
pub(super) const BUFFER_LEN: u32 = 256;

pub(super) struct Target {
    pub features: Features,
    pub stage: Stage,
    /// The minor number of shader model 6.
    pub model: u32,
    /// Threads in the group, a multiple of four wherever quads matter. `tid` is below this.
    pub threads: u32,
    language: &'static str,
    row_major: bool,
    /// The minor number of a validator that knows the model.
    validator: Option<u32>,
}

/// The first shader model that has each feature.
const MODEL_NEEDED: [(Features, u32); 5] = [
    (Features::RAY_QUERIES, 5),
    (Features::BITS_16, 2),
    (Features::PARTITIONS, 5),
    (Features::HEAP, 6),
    (Features::LONG_VECTORS, 9),
];

impl Target {
    pub fn draw(profile: &Profile, choose: &mut Choices) -> Self {
        let mut features = profile.draw(choose);
        let stage = draw_stage(features, choose);
        if stage == Stage::Pixel {
            let terminating = Features::SPIRV_OPTION | Features::DISCARD | Features::FUNCTIONS;
            features |= profile.features & if choose.percent(62) { Features::DERIVATIVES } else { terminating };
        }
        // Conversions merge in the most ways where there are three widths.
        if choose.percent(25) && features.intersects(Features::INT_64 | Features::BITS_16) {
            features |= profile.features & (Features::INT_64 | Features::BITS_16);
        }
        // An address is a 64-bit integer.
        if !profile.features.contains(Features::INT_64) {
            features -= Features::ADDRESSES;
        }
        if features.contains(Features::ADDRESSES) {
            features |= profile.features & Features::SPIRV_OPTION;
        }
        if features.contains(Features::SPIRV_OPTION) {
            features &= Profile::HLSL_TO_SPIRV.features | Features::SPIRV_OPTION;
        }
        features -= unavailable(features, stage);
        if choose.percent(50) && features.intersects(Features::TEXTURES | Features::DERIVATIVES) {
            features |= profile.features & (Features::TEXTURES | Features::ROUNDING);
            if choose.percent(40) && features.contains(Features::TEXTURES) {
                features |= profile.features & Features::IMAGES;
            }
        }
        if features.intersects(Features::ROUNDING | Features::DERIVATIVES) {
            features |= profile.features & Features::FLOATS;
        }

        let mut model = 0;
        if features.contains(Features::NEW_MODELS) {
            let needed = MODEL_NEEDED.iter().filter(|(feature, _)| features.contains(*feature));
            model = needed.map(|&(_, model)| model).fold(choose.pick(&[0, 2, 5, 6, 6, 7, 8, 9, 9]), u32::max);
            if matches!(stage, Stage::Mesh | Stage::Amplification) {
                model = model.max(5);
            }
            if stage.is_of_rays() {
                model = model.max(3);
            }
            if stage.is_dispatched() && features.intersects(Features::DERIVATIVES | Features::QUADS) {
                model = model.max(6);
            }
        }
        if model >= 9 && !features.contains(Features::PRECISE_ANYWHERE) {
            features -= Features::PRECISE;
        }
        let needs_quads = features.intersects(Features::DERIVATIVES | Features::QUADS);
        let threads = choose.pick(&[8, 8, 8, 8, 16, 16, 12, 12, 4, 32, 6, 11]);
        let threads = if needs_quads { u32::next_multiple_of(threads, 4) } else { threads };
        let modern = choose.pick(&["2021", "2021", "2021", "202x"]);
        let language = if features.contains(Features::MODERN) { modern } else { "2018" };
        let row_major = choose.percent(25) && features.contains(Features::MATRICES | Features::NEW_MODELS);
        let validator = features.contains(Features::OLD_VALIDATORS).then(|| model + choose.pick(&[0, 0, 1]));
        Self { features, stage, model, threads, language, row_major, validator }
    }

    pub fn args(&self) -> Vec<String> {
        let profile = format!("{}_6_{}", self.stage.info().profile, self.model);
        let has_rays = self.stage.is_of_rays() || self.features.contains(Features::RAY_QUERIES);
        let switches = [
            (self.features.contains(Features::BITS_16), "-enable-16bit-types"),
            (self.features.contains(Features::STRICT_MATH), "-Gis"),
            (self.features.contains(Features::SPIRV_OPTION), "-spirv"),
            (self.features.contains(Features::ALIASED_RESOURCES), "-res-may-alias"),
            (self.row_major, "-Zpr"),
            (has_rays && self.features.contains(Features::SPIRV_OPTION), "-fspv-target-env=vulkan1.2"),
            (self.stage.is_of_rays() && self.model >= 7, "-disable-payload-qualifiers"),
        ];
        let switches = switches.into_iter().filter_map(|(on, switch)| on.then_some(switch));
        let words = ["-T", &profile, "-HV", self.language].into_iter().chain(switches).map(String::from);
        let validator = self.validator.map(|minor| ["-validator-version".into(), format!("1.{minor}")]);
        words.chain(validator.into_iter().flatten()).collect()
    }
}

fn draw_stage(features: Features, choose: &mut Choices) -> Stage {
    let first = choose.percent(70);
    if features.contains(Features::GRAPHICS_STAGES) {
        if first { Stage::Pixel } else { Stage::Vertex }
    } else if features.contains(Features::MESH_STAGES | Features::NEW_MODELS) {
        if first { Stage::Mesh } else { Stage::Amplification }
    } else if features.contains(Features::PRIMITIVE_STAGES) {
        choose.pick(&[Stage::Geometry, Stage::Geometry, Stage::Hull, Stage::Hull, Stage::Domain])
    } else if features.contains(Features::RAY_STAGES | Features::NEW_MODELS) {
        choose.pick(&[
            Stage::RayGeneration,
            Stage::Intersection,
            Stage::AnyHit,
            Stage::ClosestHit,
            Stage::Miss,
            Stage::Callable,
        ])
    } else {
        Stage::Compute
    }
}

/// The features that cannot be combined with the stage or with the others.
fn unavailable(features: Features, stage: Stage) -> Features {
    use Features as F;
    let pixel = stage == Stage::Pixel;
    let old_model = !features.contains(F::NEW_MODELS);
    let quads = F::QUADS | F::DERIVATIVES;
    let conflicts = [
        (old_model, F::BITS_16 | F::PARTITIONS | F::HEAP | F::LONG_VECTORS | F::RAY_QUERIES),
        (old_model && !pixel, quads),
        (!stage.is_dispatched(), F::GROUPSHARED | F::BARRIERS),
        (!pixel && !stage.is_dispatched(), quads),
        // A device may regroup the lanes at each call of another stage, and between the phases of a hull shader.
        (stage.is_of_rays() || stage == Stage::Hull, F::WAVES),
        (!pixel, F::DISCARD),
        // A wave op's result is undefined in a helper lane, which a quad op could then read.
        (pixel && features.intersects(quads), F::WAVES),
        (pixel && !features.contains(F::WAVES_IN_PIXELS), F::WAVES),
        (stage == Stage::Vertex && !features.contains(F::WAVES_IN_VERTICES), F::WAVES),
        (pixel && features.contains(F::DISCARD) && !features.contains(F::DEMOTION), quads),
        (features.contains(F::BITS_16), F::MIN_PRECISION),
        // DXIL cannot mark a minimum-precision value as precise.
        (features.contains(F::MIN_PRECISION), F::PRECISE | F::STRICT_MATH),
    ];
    conflicts.into_iter().filter(|(applies, _)| *applies).map(|(_, lost)| lost).collect()
}
