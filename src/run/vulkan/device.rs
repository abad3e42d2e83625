//! Opens a Vulkan device, with every feature that a shader might ask for switched on.

use std::ffi::CStr;
use std::path::{Path, PathBuf};

use ash::{ext, khr, nv, vk};

use super::Failure;

/// Enabled where the device has them. The features of those that have any are in [`create_device`].
const EXTENSIONS: [&CStr; 10] = [
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_image_atomic_int64::NAME,
    khr::shader_float_controls2::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::shader_quad_control::NAME,
    nv::compute_shader_derivatives::NAME,
    nv::shader_subgroup_partitioned::NAME,
    ash::amd::shader_ballot::NAME,
    COMPUTE_DERIVATIVES,
];
/// Newer than `ash`'s headers. It shares its feature structure with NVIDIA's original.
const COMPUTE_DERIVATIVES: &CStr = c"VK_KHR_compute_shader_derivatives";

/// A Vulkan 1.3 device with a compute queue.
pub(crate) struct Device {
    pub(super) raw: ash::Device,
    pub(super) queue_family: u32,
    instance: Instance,
    physical: vk::PhysicalDevice,
    /// Its name and its driver's version.
    pub description: String,
    /// The wave size that it uses unless told otherwise.
    pub wave_size: u32,
    /// The wave sizes that a compute pipeline may insist on, if it may.
    pub(super) chosen_wave_sizes: Option<std::ops::RangeInclusive<u32>>,
    pub(super) limits: vk::PhysicalDeviceLimits,
}

struct Instance {
    raw: ash::Instance,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

impl Device {
    /// Opens the first suitable device, a real GPU if there is one. `library` replaces the system's loader.
    pub fn open(library: Option<&Path>) -> Result<Self, Failure> {
        let instance = Instance::new(library)?;
        let (physical, queue_family) = instance.choose_device()?;
        let mut subgroups = vk::PhysicalDeviceVulkan11Properties::default();
        let mut driver = vk::PhysicalDeviceVulkan12Properties::default();
        let mut sizes = vk::PhysicalDeviceVulkan13Properties::default();
        let mut all = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut subgroups)
            .push_next(&mut driver)
            .push_next(&mut sizes);
        // SAFETY: the device is this instance's, and supports Vulkan 1.3 and so these structures.
        unsafe { instance.raw.get_physical_device_properties2(physical, &mut all) };
        let properties = all.properties;
        let [name, version] = [properties.device_name_as_c_str(), driver.driver_info_as_c_str()]
            .map(|text| text.unwrap_or_default().to_string_lossy().into_owned());
        let may_choose = sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        Ok(Self {
            raw: create_device(&instance.raw, physical, queue_family)?,
            queue_family,
            instance,
            physical,
            description: format!("{name}, {version}"),
            wave_size: subgroups.subgroup_size,
            chosen_wave_sizes: may_choose.then_some(sizes.min_subgroup_size..=sizes.max_subgroup_size),
            limits: properties.limits,
        })
    }

    pub(super) fn format_features(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the device is this instance's.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) }
    }

    /// The first of the memory types in the mask `allowed` that has these properties.
    pub(super) fn memory_type(&self, allowed: u32, wanted: vk::MemoryPropertyFlags) -> Result<u32, Failure> {
        // SAFETY: the device is this instance's.
        let memory = unsafe { self.instance.raw.get_physical_device_memory_properties(self.physical) };
        let mut types = (0..).zip(memory.memory_types_as_slice());
        let found = types.find(|(index, ty)| allowed >> index & 1 == 1 && ty.property_flags.contains(wanted));
        found.map(|(index, _)| index).ok_or_else(|| Failure::Unsupported(format!("memory that is {wanted:?}")))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every object made from the device borrowed it, so none is left.
        unsafe { self.raw.destroy_device(None) }
    }
}

impl Instance {
    fn new(library: Option<&Path>) -> Result<Self, Failure> {
        // SAFETY: loading runs the library's initialisers, and it is the Vulkan loader that the user chose.
        let entry = unsafe {
            match library {
                Some(path) => ash::Entry::load_from(path),
                None => ash::Entry::load()
                    .or_else(|error| installed_loader().map_or(Err(error), |path| ash::Entry::load_from(path))),
            }
        };
        let entry = entry.map_err(|error| Failure::Missing(format!("the Vulkan loader did not load ({error})")))?;
        let application =
            vk::ApplicationInfo::default().application_name(c"wavecheck").api_version(vk::API_VERSION_1_3);
        // SAFETY: the structure and what it points at outlive the call.
        let raw =
            unsafe { entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None) };
        let raw = raw.map_err(|error| Failure::Missing(format!("no Vulkan driver started ({error:?})")))?;
        Ok(Self { raw, _entry: entry })
    }

    fn choose_device(&self) -> Result<(vk::PhysicalDevice, u32), Failure> {
        // SAFETY: these only query the instance and the devices that it lists.
        let candidates =
            unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default().into_iter().filter_map(|device| {
                let properties = unsafe { self.raw.get_physical_device_properties(device) };
                let families = unsafe { self.raw.get_physical_device_queue_family_properties(device) };
                let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
                let rank = [vk::PhysicalDeviceType::CPU, vk::PhysicalDeviceType::INTEGRATED_GPU]
                    .map(|ty| ty == properties.device_type);
                (properties.api_version >= vk::API_VERSION_1_3).then_some((rank, (device, family as u32)))
            });
        let best = candidates.min_by_key(|(rank, _)| *rank).map(|(_, choice)| choice);
        best.ok_or_else(|| Failure::Missing("no device supports Vulkan 1.3 with a compute queue".into()))
    }
}

/// A loader that the system does not know of, as in a conda environment: the one installed with the chosen driver, or
/// with a program on PATH.
fn installed_loader() -> Option<PathBuf> {
    let listed = |name| std::env::split_paths(&std::env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    // A driver's file is PREFIX/share/vulkan/icd.d/NAME.json, and a folder on PATH is PREFIX/bin.
    let prefixes =
        [("VK_DRIVER_FILES", 4), ("VK_ICD_FILENAMES", 4), ("PATH", 1)].into_iter().flat_map(|(name, depth)| {
            listed(name).into_iter().filter_map(move |path| path.ancestors().nth(depth).map(Path::to_owned))
        });
    prefixes.map(|prefix| prefix.join("lib/libvulkan.so.1")).find(|path| path.is_absolute() && path.is_file())
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device that owns this has already been destroyed.
        unsafe { self.raw.destroy_instance(None) }
    }
}

/// Asks which features the device has, and hands the same list back to enable them. Robust access
/// is among them, and gives the out-of-bounds rules that the model follows.
fn create_device(instance: &ash::Instance, physical: vk::PhysicalDevice, family: u32) -> Result<ash::Device, Failure> {
    // SAFETY: the device is this instance's.
    let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
    let has = |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
    let extensions: Vec<_> = EXTENSIONS.into_iter().filter(|name| has(name)).map(CStr::as_ptr).collect();

    let mut features = vk::PhysicalDeviceFeatures2::default();
    macro_rules! chain {
        ($($structure:ident if $available:expr;)*) => {$(
            let mut link = vk::$structure::default();
            if $available {
                features = features.push_next(&mut link);
            }
        )*};
    }
    chain! {
        PhysicalDeviceVulkan11Features if true;
        PhysicalDeviceVulkan12Features if true;
        PhysicalDeviceVulkan13Features if true;
        PhysicalDeviceRobustness2FeaturesEXT if has(ext::robustness2::NAME);
        PhysicalDeviceShaderAtomicFloatFeaturesEXT if has(ext::shader_atomic_float::NAME);
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT if has(ext::shader_image_atomic_int64::NAME);
        PhysicalDeviceShaderFloatControls2FeaturesKHR if has(khr::shader_float_controls2::NAME);
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR if has(khr::shader_maximal_reconvergence::NAME);
        PhysicalDeviceShaderQuadControlFeaturesKHR if has(khr::shader_quad_control::NAME);
        PhysicalDeviceComputeShaderDerivativesFeaturesNV if has(nv::compute_shader_derivatives::NAME) || has(COMPUTE_DERIVATIVES);
    }
    // SAFETY: the chain holds only structures that the device knows, and they outlive both calls.
    unsafe { instance.get_physical_device_features2(physical, &mut features) };
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
    Ok(unsafe { instance.create_device(physical, &info.push_next(&mut features), None) }?)
}
