//! The features of a device, all of which are switched on, and which needs of a module they meet.

use std::ffi::CStr;

use ash::{amd, ext, khr, nv, vk};
use wavecheck_ir::{AtomicOp, Scalar, Stage};
use wavecheck_spirv::{Capability, ExecutionMode as Mode, Need, StorageClass};

use super::Failure;

/// Newer than `ash`'s headers. It shares its feature structure with NVIDIA's original.
const COMPUTE_DERIVATIVES: &CStr = c"VK_KHR_compute_shader_derivatives";

/// Enabled where the device has them.
const EXTENSIONS: &[&CStr] = &[
    amd::shader_ballot::NAME,
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_atomic_float2::NAME,
    ext::shader_image_atomic_int64::NAME,
    ext::shader_subgroup_ballot::NAME,
    ext::shader_subgroup_vote::NAME,
    khr::acceleration_structure::NAME,
    khr::deferred_host_operations::NAME,
    khr::ray_query::NAME,
    khr::shader_expect_assume::NAME,
    khr::shader_float_controls2::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::shader_quad_control::NAME,
    khr::shader_subgroup_rotate::NAME,
    khr::shader_subgroup_uniform_control_flow::NAME,
    nv::compute_shader_derivatives::NAME,
    nv::shader_subgroup_partitioned::NAME,
    COMPUTE_DERIVATIVES,
];

/// What every Vulkan 1.3 device has.
const CORE: &[Capability] = {
    use Capability::*;
    &[
        Matrix,
        Shader,
        Sampled1D,
        Image1D,
        SampledBuffer,
        ImageBuffer,
        ImageQuery,
        DerivativeControl,
        StorageImageExtendedFormats,
        StorageImageReadWithoutFormat,
        StorageImageWriteWithoutFormat,
        DeviceGroup,
        ShaderNonUniform,
        DemoteToHelperInvocation,
        DotProduct,
        DotProductInputAll,
        DotProductInput4x8Bit,
        DotProductInput4x8BitPacked,
        VulkanMemoryModel,
        VulkanMemoryModelDeviceScope,
        PhysicalStorageBufferAddresses,
    ]
};

/// These are judged by the modes and the atomics that use them.
const JUDGED_BY_USE: &[Capability] = {
    use Capability::*;
    &[
        DenormPreserve,
        DenormFlushToZero,
        SignedZeroInfNanPreserve,
        RoundingModeRTE,
        RoundingModeRTZ,
        Int64Atomics,
        AtomicFloat16AddEXT,
        AtomicFloat32AddEXT,
        AtomicFloat64AddEXT,
        AtomicFloat16MinMaxEXT,
        AtomicFloat32MinMaxEXT,
        AtomicFloat64MinMaxEXT,
    ]
};

const WAVE_OPERATIONS: &[(Capability, vk::SubgroupFeatureFlags)] = &[
    (Capability::GroupNonUniform, vk::SubgroupFeatureFlags::BASIC),
    (Capability::GroupNonUniformVote, vk::SubgroupFeatureFlags::VOTE),
    (Capability::GroupNonUniformArithmetic, vk::SubgroupFeatureFlags::ARITHMETIC),
    (Capability::GroupNonUniformBallot, vk::SubgroupFeatureFlags::BALLOT),
    (Capability::GroupNonUniformShuffle, vk::SubgroupFeatureFlags::SHUFFLE),
    (Capability::GroupNonUniformShuffleRelative, vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE),
    (Capability::GroupNonUniformClustered, vk::SubgroupFeatureFlags::CLUSTERED),
    (Capability::GroupNonUniformQuad, vk::SubgroupFeatureFlags::QUAD),
    (Capability::GroupNonUniformPartitionedEXT, vk::SubgroupFeatureFlags::PARTITIONED_NV),
];

/// Each structure is all false unless the device has its extension. Their links to one another are never followed again.
#[derive(Default)]
pub(super) struct Features {
    extensions: Vec<&'static CStr>,
    pub wave_operations: vk::SubgroupFeatureFlags,
    pub floats: vk::PhysicalDeviceVulkan12Properties<'static>,
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    robustness: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    atomics2: vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT<'static>,
    image64: vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT<'static>,
    scenes: vk::PhysicalDeviceAccelerationStructureFeaturesKHR<'static>,
    queries: vk::PhysicalDeviceRayQueryFeaturesKHR<'static>,
    expect: vk::PhysicalDeviceShaderExpectAssumeFeaturesKHR<'static>,
    controls: vk::PhysicalDeviceShaderFloatControls2FeaturesKHR<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    quads: vk::PhysicalDeviceShaderQuadControlFeaturesKHR<'static>,
    rotate: vk::PhysicalDeviceShaderSubgroupRotateFeaturesKHR<'static>,
    uniform_flow: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR<'static>,
    derivatives: vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV<'static>,
}

impl Features {
    /// Asks which features the device has, and hands the same list back to enable them. Robust access
    /// is among them, and gives the out-of-bounds rules that the model follows.
    pub fn create_device(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        family: u32,
    ) -> Result<(ash::Device, Self), Failure> {
        // SAFETY: the device is this instance's.
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        let has = |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let mut this =
            Self { extensions: EXTENSIONS.iter().copied().filter(|name| has(name)).collect(), ..Self::default() };
        let names: Vec<_> = this.extensions.iter().map(|name| name.as_ptr()).collect();

        let mut all = vk::PhysicalDeviceFeatures2::default();
        all = all.push_next(&mut this.v11).push_next(&mut this.v12).push_next(&mut this.v13);
        macro_rules! chain {
            ($($field:ident if $($name:path)|+;)*) => {$(
                if $(has($name))||+ {
                    all = all.push_next(&mut this.$field);
                }
            )*};
        }
        chain! {
            robustness if ext::robustness2::NAME;
            atomics if ext::shader_atomic_float::NAME;
            atomics2 if ext::shader_atomic_float2::NAME;
            image64 if ext::shader_image_atomic_int64::NAME;
            scenes if khr::acceleration_structure::NAME;
            queries if khr::ray_query::NAME;
            expect if khr::shader_expect_assume::NAME;
            controls if khr::shader_float_controls2::NAME;
            reconvergence if khr::shader_maximal_reconvergence::NAME;
            quads if khr::shader_quad_control::NAME;
            rotate if khr::shader_subgroup_rotate::NAME;
            uniform_flow if khr::shader_subgroup_uniform_control_flow::NAME;
            derivatives if nv::compute_shader_derivatives::NAME | COMPUTE_DERIVATIVES;
        }
        // SAFETY: the chain holds only structures that the device knows, and they outlive the call.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        let core = all.features;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        // SAFETY: likewise.
        let device = unsafe { instance.create_device(physical, &info.push_next(&mut all), None) }?;
        Ok((device, Self { core, ..this }))
    }

    /// Whether a vertex or pixel shader may write to a buffer.
    pub fn has_stores_in(&self, stage: Stage) -> bool {
        let core = &self.core;
        vk::TRUE
            == if stage == Stage::Pixel {
                core.fragment_stores_and_atomics
            } else {
                core.vertex_pipeline_stores_and_atomics
            }
    }

    /// Refuses the first need that the device does not meet.
    pub fn check(&self, needs: &[Need]) -> Result<(), Failure> {
        let lacking = needs.iter().find_map(|&need| match need {
            Need::Capability(capability) if !self.has_capability(capability) => {
                Some(format!("the capability {capability:?}"))
            }
            Need::Mode(mode, width) if self.mode(mode, width) == Some(vk::FALSE) => {
                let width = width.map(|width| format!(" {width}")).unwrap_or_default();
                Some(format!("the execution mode {mode:?}{width}"))
            }
            Need::Atomic(op, scalar, class) if self.atomic(op, scalar, class) == vk::FALSE => {
                Some(format!("an atomic {} of an {} in {class:?}", <&str>::from(op), <&str>::from(scalar)))
            }
            _ => None,
        });
        lacking.map_or(Ok(()), |lacking| Err(Failure::Unsupported(lacking)))
    }

    fn has_capability(&self, capability: Capability) -> bool {
        use Capability::*;
        if let Some(&(_, operations)) = WAVE_OPERATIONS.iter().find(|row| row.0 == capability) {
            return self.wave_operations.contains(operations);
        }
        let Self { core, v11, v12, .. } = self;
        let extension = |name| self.extensions.contains(&name).into();
        let feature = match capability {
            Float16 => v12.shader_float16,
            Float64 => core.shader_float64,
            Int8 => v12.shader_int8,
            Int16 => core.shader_int16,
            Int64 => core.shader_int64,
            Int64ImageEXT => self.image64.shader_image_int64_atomics,
            StorageBuffer8BitAccess => v12.storage_buffer8_bit_access,
            UniformAndStorageBuffer8BitAccess => v12.uniform_and_storage_buffer8_bit_access,
            StoragePushConstant8 => v12.storage_push_constant8,
            StorageBuffer16BitAccess => v11.storage_buffer16_bit_access,
            UniformAndStorageBuffer16BitAccess => v11.uniform_and_storage_buffer16_bit_access,
            StoragePushConstant16 => v11.storage_push_constant16,
            VariablePointers => v11.variable_pointers,
            VariablePointersStorageBuffer => v11.variable_pointers_storage_buffer,
            ImageGatherExtended => core.shader_image_gather_extended,
            ImageCubeArray | SampledCubeArray => core.image_cube_array,
            StorageImageMultisample | ImageMSArray => core.shader_storage_image_multisample,
            MinLod => core.shader_resource_min_lod,
            SparseResidency => core.shader_resource_residency,
            RuntimeDescriptorArray => v12.runtime_descriptor_array,
            UniformBufferArrayDynamicIndexing => core.shader_uniform_buffer_array_dynamic_indexing,
            StorageBufferArrayDynamicIndexing => core.shader_storage_buffer_array_dynamic_indexing,
            SampledImageArrayDynamicIndexing => core.shader_sampled_image_array_dynamic_indexing,
            StorageImageArrayDynamicIndexing => core.shader_storage_image_array_dynamic_indexing,
            UniformTexelBufferArrayDynamicIndexing => v12.shader_uniform_texel_buffer_array_dynamic_indexing,
            StorageTexelBufferArrayDynamicIndexing => v12.shader_storage_texel_buffer_array_dynamic_indexing,
            UniformBufferArrayNonUniformIndexing => v12.shader_uniform_buffer_array_non_uniform_indexing,
            StorageBufferArrayNonUniformIndexing => v12.shader_storage_buffer_array_non_uniform_indexing,
            SampledImageArrayNonUniformIndexing => v12.shader_sampled_image_array_non_uniform_indexing,
            StorageImageArrayNonUniformIndexing => v12.shader_storage_image_array_non_uniform_indexing,
            UniformTexelBufferArrayNonUniformIndexing => v12.shader_uniform_texel_buffer_array_non_uniform_indexing,
            StorageTexelBufferArrayNonUniformIndexing => v12.shader_storage_texel_buffer_array_non_uniform_indexing,
            ComputeDerivativeGroupLinearKHR => self.derivatives.compute_derivative_group_linear,
            ComputeDerivativeGroupQuadsKHR => self.derivatives.compute_derivative_group_quads,
            RayQueryKHR | RayTraversalPrimitiveCullingKHR => self.queries.ray_query,
            ExpectAssumeKHR => self.expect.shader_expect_assume,
            FloatControls2 => self.controls.shader_float_controls2,
            QuadControlKHR => self.quads.shader_quad_control,
            GroupNonUniformRotateKHR => self.rotate.shader_subgroup_rotate,
            Groups => extension(amd::shader_ballot::NAME),
            SubgroupBallotKHR => extension(ext::shader_subgroup_ballot::NAME),
            SubgroupVoteKHR => extension(ext::shader_subgroup_vote::NAME),
            _ => (CORE.contains(&capability) || JUDGED_BY_USE.contains(&capability)).into(),
        };
        feature == vk::TRUE
    }

    /// The feature for a mode, if it needs one.
    fn mode(&self, mode: Mode, width: Option<u32>) -> Option<vk::Bool32> {
        let floats = &self.floats;
        let by_width = match mode {
            Mode::MaximallyReconvergesKHR => return Some(self.reconvergence.shader_maximal_reconvergence),
            Mode::SubgroupUniformControlFlowKHR => return Some(self.uniform_flow.shader_subgroup_uniform_control_flow),
            Mode::DenormPreserve => [
                floats.shader_denorm_preserve_float16,
                floats.shader_denorm_preserve_float32,
                floats.shader_denorm_preserve_float64,
            ],
            Mode::DenormFlushToZero => [
                floats.shader_denorm_flush_to_zero_float16,
                floats.shader_denorm_flush_to_zero_float32,
                floats.shader_denorm_flush_to_zero_float64,
            ],
            Mode::SignedZeroInfNanPreserve => [
                floats.shader_signed_zero_inf_nan_preserve_float16,
                floats.shader_signed_zero_inf_nan_preserve_float32,
                floats.shader_signed_zero_inf_nan_preserve_float64,
            ],
            Mode::RoundingModeRTE => [
                floats.shader_rounding_mode_rte_float16,
                floats.shader_rounding_mode_rte_float32,
                floats.shader_rounding_mode_rte_float64,
            ],
            _ => return None,
        };
        Some(by_width.get(width? as usize / 32).copied().unwrap_or(vk::FALSE))
    }

    fn atomic(&self, op: AtomicOp, scalar: Scalar, class: StorageClass) -> vk::Bool32 {
        let Self { atomics: first, atomics2: second, v12, .. } = self;
        let [buffer, shared, image] = match (scalar, op) {
            (Scalar::I64, _) => [
                v12.shader_buffer_int64_atomics,
                v12.shader_shared_int64_atomics,
                self.image64.shader_image_int64_atomics,
            ],
            (Scalar::F32, AtomicOp::FAdd) => [
                first.shader_buffer_float32_atomic_add,
                first.shader_shared_float32_atomic_add,
                first.shader_image_float32_atomic_add,
            ],
            (Scalar::F32, AtomicOp::FMin | AtomicOp::FMax) => [
                second.shader_buffer_float32_atomic_min_max,
                second.shader_shared_float32_atomic_min_max,
                second.shader_image_float32_atomic_min_max,
            ],
            (Scalar::F32, _) => [
                first.shader_buffer_float32_atomics,
                first.shader_shared_float32_atomics,
                first.shader_image_float32_atomics,
            ],
            (Scalar::F64, AtomicOp::FAdd) => {
                [first.shader_buffer_float64_atomic_add, first.shader_shared_float64_atomic_add, vk::FALSE]
            }
            (Scalar::F64, AtomicOp::FMin | AtomicOp::FMax) => {
                [second.shader_buffer_float64_atomic_min_max, second.shader_shared_float64_atomic_min_max, vk::FALSE]
            }
            (Scalar::F64, _) => [first.shader_buffer_float64_atomics, first.shader_shared_float64_atomics, vk::FALSE],
            _ => [vk::FALSE; 3],
        };
        match class {
            StorageClass::Workgroup => shared,
            StorageClass::Image => image,
            _ => buffer,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_refused_what_it_lacks_by_name() {
        let mut features = Features::default();
        let lacking = |features: &Features, need| features.check(&[need]).err().map(|failure| failure.to_string());
        let doubles = Need::Capability(Capability::Float64);
        let in_shared = Need::Atomic(AtomicOp::Add, Scalar::I64, StorageClass::Workgroup);
        features.v12.shader_buffer_int64_atomics = vk::TRUE;
        features.floats.shader_denorm_preserve_float16 = vk::TRUE;
        for (need, name) in [
            (doubles, "Float64"),
            (in_shared, "i64 in Workgroup"),
            (Need::Mode(Mode::DenormPreserve, Some(32)), "DenormPreserve 32"),
            (Need::Capability(Capability::CooperativeMatrixKHR), "CooperativeMatrixKHR"),
        ] {
            assert!(lacking(&features, need).unwrap().contains(name));
        }
        features.core.shader_float64 = vk::TRUE;
        let in_buffer = Need::Atomic(AtomicOp::Add, Scalar::I64, StorageClass::StorageBuffer);
        for need in
            [doubles, in_buffer, Need::Mode(Mode::DenormPreserve, Some(16)), Need::Mode(Mode::LocalSize, Some(1))]
        {
            assert_eq!(lacking(&features, need), None);
        }
    }
}
