//! A pipeline's buffers: what they hold, and how they are read from its text.

use super::fields::{Fields, Result};
use super::yaml::{Node, Value};
use super::{DataFormat, PipelineError, ReadFile};
use wavecheck_interp::image::{ImageDesc, Shape, TexelFormat};

/// The most bytes that all the buffers of one pipeline may hold together.
pub const MAX_TOTAL_BYTES: usize = 1 << 30;
/// The most elements in one resource array.
pub const MAX_ARRAY_SIZE: u32 = 1 << 16;
const MAX_MIPS: u32 = 32;

/// Named data: a resource, an array of resources of one size, or expected results.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub format: DataFormat,
    pub channels: u32,
    /// The bytes in a structure, or 0.
    pub stride: u32,
    /// One block for each element of the resource array; never empty.
    pub data: Vec<Vec<u8>>,
    /// One for each block, or none.
    pub counters: Vec<u32>,
    pub extent: Option<Extent>,
    pub line: u32,
}

/// The `OutputProps` of a texture or render target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Width, height and depth.
    pub size: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    pub samples: u32,
}

impl Buffer {
    /// A plain buffer of one block.
    pub fn new(name: impl Into<String>, format: DataFormat, bytes: Vec<u8>) -> Self {
        let (name, data) = (name.into(), vec![bytes]);
        Self { name, format, channels: 1, stride: 0, data, counters: Vec::new(), extent: None, line: 0 }
    }

    /// The bytes in one structure or texel.
    pub fn element_len(&self) -> usize {
        match self.stride {
            0 => self.format.byte_len() * self.channels as usize,
            stride => stride as usize,
        }
    }

    /// The bytes in one block.
    pub fn byte_len(&self) -> usize {
        self.data[0].len()
    }

    /// Each block as a typed buffer or a texture. Without `OutputProps` it is one row.
    pub fn image(&self, shape: Shape) -> ImageDesc {
        let format = TexelFormat { component: self.format.component(), channels: self.channels.min(4) as u8 };
        match self.extent {
            Some(Extent { size, mips, layers, samples }) if shape != Shape::Buffer => {
                ImageDesc { format, shape, size, layers, mips, samples }
            }
            _ => ImageDesc { shape, ..ImageDesc::buffer(format, (self.byte_len() / format.byte_len()) as u32) },
        }
    }
}

/// Reads buffers, keeping count of the memory that they take.
pub(super) struct BufferReader<'f, 'r> {
    pub read_file: &'f mut ReadFile<'r>,
    pub total_bytes: usize,
}

impl BufferReader<'_, '_> {
    pub fn buffer(&mut self, node: &Node) -> Result<Buffer> {
        #[rustfmt::skip]
        let fields = node.fields(&[
            "Name", "Format", "Channels", "Stride", "ArraySize", "Data", "DataFile", "FillSize",
            "FillValue", "Counter", "Counters", "OutputProps",
        ])?;
        let format = fields.required("Format")?.variant()?;
        let blocks = fields.or("ArraySize", 1, |size| size.count(MAX_ARRAY_SIZE))? as usize;
        let mut counters = fields.list("Counters", Node::u32)?;
        counters.extend(fields.optional("Counter", Node::u32)?);
        let buffer = Buffer {
            name: fields.required("Name")?.string()?,
            format,
            channels: fields.or("Channels", 1, |channels| channels.count(u16::MAX.into()))?,
            stride: fields.or("Stride", 0, Node::u32)?,
            data: self.blocks(&fields, format, blocks)?,
            counters,
            extent: fields.or("OutputProps", None, extent)?,
            line: node.line,
        };
        match problem(&buffer, blocks) {
            Some(problem) => Err(node.error(format!("buffer `{}` {problem}", buffer.name))),
            None => Ok(buffer),
        }
    }

    /// A list of numbers, as bytes.
    pub fn numbers(&mut self, list: &Node, format: DataFormat) -> Result<Vec<u8>> {
        let items = list.items()?;
        self.reserve(list.line, items.len() * format.byte_len())?;
        let mut bytes = Vec::with_capacity(items.len() * format.byte_len());
        for item in items {
            format.push(item.number(format)?, &mut bytes);
        }
        Ok(bytes)
    }

    fn blocks(&mut self, fields: &Fields, format: DataFormat, count: usize) -> Result<Vec<Vec<u8>>> {
        let error = |message| Err(PipelineError::new(fields.line, message));
        match ["Data", "DataFile", "FillSize"].map(|key| fields.entry(key).map(|entry| &entry.value)) {
            [_, _, None] if fields.entry("FillValue").is_some() => error("`FillValue` needs `FillSize`"),
            [Some(data), None, None] if count == 1 => Ok(vec![self.numbers(data, format)?]),
            [Some(data), None, None] => data.items()?.iter().map(|list| self.numbers(list, format)).collect(),
            [None, Some(paths), None] => match &paths.value {
                Value::List(paths) => paths.iter().map(|path| self.file(path)).collect(),
                _ => Ok(vec![self.file(paths)?]),
            },
            [None, None, Some(size)] => {
                let length = usize::try_from(size.number(DataFormat::UInt64)?).unwrap_or(usize::MAX);
                self.reserve(size.line, length.saturating_mul(count))?;
                let value = fields.or("FillValue", 0, |value| value.number(format))?.to_le_bytes();
                let mut block = value[..format.byte_len()].repeat(length.div_ceil(format.byte_len()));
                block.truncate(length);
                Ok(vec![block; count])
            }
            _ => error("a buffer needs exactly one of `Data`, `DataFile` and `FillSize`"),
        }
    }

    fn file(&mut self, node: &Node) -> Result<Vec<u8>> {
        let path = node.text()?;
        let bytes = (self.read_file)(path).map_err(|why| node.error(format!("cannot read `{path}`: {why}")))?;
        self.reserve(node.line, bytes.len())?;
        Ok(bytes)
    }

    fn reserve(&mut self, line: u32, bytes: usize) -> Result<()> {
        self.total_bytes = self.total_bytes.saturating_add(bytes);
        if self.total_bytes > MAX_TOTAL_BYTES {
            let message = format!("the buffers exceed the limit of {} MiB", MAX_TOTAL_BYTES >> 20);
            return Err(PipelineError::new(line, message));
        }
        Ok(())
    }
}

/// A width of zero is how the offload-test-suite prints a buffer that has no extent.
fn extent(node: &Node) -> Result<Option<Extent>> {
    let fields = node.fields(&["Width", "Height", "Depth", "MipLevels", "Layers", "Samples"])?;
    if fields.required("Width")?.u32()? == 0 {
        return Ok(None);
    }
    let count = |key, most| fields.or(key, 1, |count| count.count(most));
    Ok(Some(Extent {
        size: [count("Width", u32::MAX)?, count("Height", u32::MAX)?, count("Depth", u32::MAX)?],
        mips: count("MipLevels", MAX_MIPS)?,
        layers: count("Layers", u32::MAX)?,
        samples: count("Samples", u32::MAX)?,
    }))
}

/// What makes a buffer contradict itself, if anything.
fn problem(buffer: &Buffer, blocks: usize) -> Option<String> {
    if buffer.data.len() != blocks {
        return Some(format!("has an `ArraySize` of {blocks}, but data for {}", buffer.data.len()));
    }
    if buffer.data.iter().any(|block| block.len() != buffer.byte_len()) {
        return Some("has array elements of different sizes".into());
    }
    if ![0, blocks].contains(&buffer.counters.len()) {
        return Some(format!("has an `ArraySize` of {blocks}, but {} counters", buffer.counters.len()));
    }
    if buffer.stride != 0 && buffer.channels != 1 {
        return Some("has both a `Stride` and `Channels`".into());
    }
    buffer.extent?;
    let image = buffer.image(Shape::D3);
    let texels = image.byte_len() / image.format.byte_len() as u64;
    let needed = texels.saturating_mul(buffer.element_len() as u64);
    (needed != buffer.byte_len() as u64)
        .then(|| format!("holds {} bytes, but its `OutputProps` need {needed}", buffer.byte_len()))
}
