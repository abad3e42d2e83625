//! Opens a Vulkan device, with every feature that a shader might ask for switched on.

use std::path::{Path, PathBuf};

use ash::{khr, vk};

use super::Failure;
use super::features::Features;

/// Names the device to use, by any part of its name.
const DEVICE_VARIABLE: &str = "WAVECHECK_VULKAN_DEVICE";

/// A Vulkan 1.3 device with a compute queue.
pub(crate) struct Device {
    pub(super) raw: ash::Device,
    /// The functions for acceleration structures, which only a device with ray queries has.
    pub(super) scenes: khr::acceleration_structure::Device,
    pub(super) features: Features,
    pub(super) queue_family: u32,
    pub(super) can_draw: bool,
    library: Option<PathBuf>,
    instance: Instance,
    physical: vk::PhysicalDevice,
    /// Its name and its driver's version.
    pub description: String,
    /// The wave size that it uses unless told otherwise.
    pub wave_size: u32,
    /// The wave sizes that a compute pipeline may insist on, if it has a choice.
    pub(super) chosen_wave_sizes: Option<std::ops::RangeInclusive<u32>>,
    /// The stages that have wave ops.
    pub(super) wave_stages: vk::ShaderStageFlags,
    /// In one group, when a pipeline insists on their size.
    pub(super) most_waves: u32,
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
        let (physical, queue_family, can_draw) = instance.choose_device()?;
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
        let may_choose = sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && sizes.min_subgroup_size < sizes.max_subgroup_size;
        let (raw, mut features) = Features::create_device(&instance.raw, physical, queue_family)?;
        features.wave_operations = subgroups.subgroup_supported_operations;
        features.floats = driver;
        Ok(Self {
            scenes: khr::acceleration_structure::Device::new(&instance.raw, &raw),
            raw,
            features,
            queue_family,
            can_draw,
            wave_stages: subgroups.subgroup_supported_stages,
            library: library.map(Path::to_owned),
            instance,
            physical,
            description: format!("{name}, {version}"),
            wave_size: subgroups.subgroup_size,
            chosen_wave_sizes: may_choose.then_some(sizes.min_subgroup_size..=sizes.max_subgroup_size),
            most_waves: sizes.max_compute_workgroup_subgroups,
            limits: properties.limits,
        })
    }

    /// After a failure of the driver, which may have lost the device, opens it afresh.
    pub fn reopen(&mut self) -> Result<(), Failure> {
        *self = Self::open(self.library.as_deref())?;
        Ok(())
    }

    pub(super) fn format_features(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the device is this instance's.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) }
    }

    pub(super) fn has_room_for(&self, image: &vk::ImageCreateInfo) -> bool {
        let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = image;
        let instance = &self.instance.raw;
        // SAFETY: the device is this instance's.
        let most = unsafe {
            instance.get_physical_device_image_format_properties(
                self.physical,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        };
        most.is_ok_and(|most| {
            extent.width <= most.max_extent.width
                && extent.height <= most.max_extent.height
                && extent.depth <= most.max_extent.depth
                && image.mip_levels <= most.max_mip_levels
                && image.array_layers <= most.max_array_layers
        })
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

    /// With a family of queues that compute, and whether those draw too.
    fn choose_device(&self) -> Result<(vk::PhysicalDevice, u32, bool), Failure> {
        let mut candidates = Vec::new();
        // SAFETY: this only queries the instance.
        for device in unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default() {
            // SAFETY: the device is one that the instance listed.
            let properties = unsafe { self.raw.get_physical_device_properties(device) };
            // SAFETY: likewise.
            let families = unsafe { self.raw.get_physical_device_queue_family_properties(device) };
            let find = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
            let drawing = find(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
            let family = drawing.or_else(|| find(vk::QueueFlags::COMPUTE));
            let Some(family) = family.filter(|_| properties.api_version >= vk::API_VERSION_1_3) else { continue };
            let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
            let rank = [vk::PhysicalDeviceType::CPU, vk::PhysicalDeviceType::INTEGRATED_GPU]
                .map(|ty| ty == properties.device_type);
            candidates.push((rank, name, (device, family as u32, drawing.is_some())));
        }
        if candidates.is_empty() {
            return Err(Failure::Missing("no device supports Vulkan 1.3 with a compute queue".into()));
        }
        let wanted = std::env::var(DEVICE_VARIABLE).unwrap_or_default();
        let named = candidates.iter().filter(|(_, name, _)| name.to_lowercase().contains(&wanted.to_lowercase()));
        named.min_by_key(|(rank, ..)| *rank).map(|&(.., choice)| choice).ok_or_else(|| {
            let names: Vec<&str> = candidates.iter().map(|(_, name, _)| name.as_str()).collect();
            Failure::NoSuchDevice(format!("{DEVICE_VARIABLE} is `{wanted}`, and the devices are {}", names.join("; ")))
        })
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
