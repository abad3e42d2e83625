//! Parses a module's declarations.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::FORMAT_VERSION;
use super::lex::{Cursor, ParseError, Parsed};
use super::parse_body::parse_function;
use crate::{
    Binding, Claims, Coherence, Constant, FuncId, Global, GlobalId, Interface, Module, Register, Resource, ResourceId,
    Stage, Target, Version, VulkanBinding, WaveSizes,
};

/// The ids of the things of one kind, by symbol.
pub(super) struct Symbols<Id>(FxHashMap<(String, u32), Id>);

impl<Id: EntityRef> Symbols<Id> {
    /// Reads a symbol, gives it the next id, and returns its name.
    fn declare(&mut self, cursor: &mut Cursor<'_>) -> Parsed<String> {
        let start = *cursor;
        let symbol = cursor.symbol()?;
        match self.0.insert(symbol.clone(), Id::new(self.0.len())) {
            None => Ok(symbol.0),
            Some(_) => start.error(format!("@{} is declared twice", symbol.0)),
        }
    }

    pub fn find(&self, cursor: &mut Cursor<'_>) -> Parsed<Id> {
        let start = *cursor;
        let symbol = cursor.symbol()?;
        self.0.get(&symbol).map_or_else(|| start.error(format!("@{} is not declared", symbol.0)), |&id| Ok(id))
    }
}

pub(super) struct Scope {
    pub resources: Symbols<ResourceId>,
    pub globals: Symbols<GlobalId>,
    pub functions: Symbols<FuncId>,
}

/// Reads IR text. The result still has to be verified.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let cursor = &mut Cursor::new(text);
    while cursor.eat('\n') {}
    cursor.word_as("`wir`", |word| (word == "wir").then_some(()))?;
    let known = |word: &str| word.parse().ok().filter(|version| (1..=FORMAT_VERSION).contains(version));
    cursor.word_as::<u32>(&format!("a format version up to {FORMAT_VERSION}"), known)?;
    cursor.end_line()?;

    let (resources, globals) = (Symbols(FxHashMap::default()), Symbols(FxHashMap::default()));
    let mut scope = Scope { resources, globals, functions: function_symbols(*cursor)? };
    let mut module = Module { functions: PrimaryMap::new(), ..Module::new(Stage::Compute, "") };
    let mut has_entry = false;
    while cursor.peek().is_some() {
        let start = *cursor;
        match cursor.word_as("a declaration", Some)? {
            "target" => target(cursor, &mut module.target)?,
            "entry" => has_entry = entry(cursor, &scope, &mut module).map(|()| true)?,
            "precision" => module.precision = cursor.word("`pending` or `propagated`")?,
            "shader_flags" => module.declared_flags = Some(cursor.flags("a shader flag")?),
            "file" => module.files.push(cursor.name()?),
            "resource" => resource(cursor, &mut scope, &mut module)?,
            "global" => global(cursor, &mut scope, &mut module)?,
            "func" => parse_function(cursor, &scope, &mut module)?,
            _ => return start.expected("a declaration"),
        }
        cursor.end_line()?;
    }
    if has_entry { Ok(module) } else { cursor.error("the module has no `entry` line") }
}

/// Looks ahead for the functions, which may be called before they are defined.
fn function_symbols(mut cursor: Cursor<'_>) -> Parsed<Symbols<FuncId>> {
    let mut symbols = Symbols(FxHashMap::default());
    while cursor.peek().is_some() {
        if cursor.eat_word("func") {
            symbols.declare(&mut cursor)?;
        }
        cursor.skip_line();
    }
    Ok(symbols)
}

/// Reads `key=value` to the end of the line. `read` reads the value, and says whether it knew the key.
fn attributes<'a>(cursor: &mut Cursor<'a>, mut read: impl FnMut(&str, &mut Cursor<'a>) -> Parsed<bool>) -> Parsed<()> {
    while !cursor.at_line_end() {
        let start = *cursor;
        let key = cursor.word_as("an attribute", Some)?;
        cursor.expect('=')?;
        if !read(key, cursor)? {
            return start.error(format!("unknown attribute `{key}`"));
        }
    }
    Ok(())
}

/// Reads the value of a key that states a claim, and says whether it was one.
fn claim(key: &str, cursor: &mut Cursor<'_>, claims: &mut Claims) -> Parsed<bool> {
    match key {
        "claims" => claims.known = cursor.flags("a claim")?,
        "keeps" => claims.verbatim.push(cursor.name()?),
        _ => return Ok(false),
    }
    Ok(true)
}

/// Two numbers, and perhaps a third.
fn two_or_three(cursor: &mut Cursor<'_>) -> Parsed<(u32, u32, Option<u32>)> {
    match cursor.list('(', ')', Cursor::number)?[..] {
        [a, b] => Ok((a, b, None)),
        [a, b, c] => Ok((a, b, Some(c))),
        _ => cursor.error("expected two or three numbers"),
    }
}

fn target(cursor: &mut Cursor<'_>, target: &mut Target) -> Parsed<()> {
    let version = |word: &str| word.split_once('.').and_then(|(a, b)| Some(Version(a.parse().ok()?, b.parse().ok()?)));
    attributes(cursor, |key, cursor| {
        match key {
            "language" => target.language = cursor.word("a language")?,
            "api" => target.api = cursor.word("`direct3d` or `vulkan`")?,
            "model" => target.shader_model = cursor.word_as("a version", version)?,
            "validator" => target.validator = cursor.word_as("a version", version)?,
            "denorm" => target.denorm = cursor.word("`any`, `preserve` or `flush`")?,
            "options" => target.options = cursor.flags("a shader flag")?,
            _ => return Ok(false),
        }
        Ok(true)
    })
}

fn entry(cursor: &mut Cursor<'_>, scope: &Scope, module: &mut Module) -> Parsed<()> {
    let entry = &mut module.entry;
    entry.function = scope.functions.find(cursor)?;
    attributes(cursor, |key, cursor| {
        match key {
            "stage" => entry.stage = cursor.word("a stage")?,
            "threads" => entry.threads = two_or_three(cursor).map(|(x, y, z)| [x, y, z.unwrap_or(1)])?,
            "wave_sizes" => {
                entry.wave_sizes =
                    Some(two_or_three(cursor).map(|(min, max, preferred)| WaveSizes { min, max, preferred })?)
            }
            "topology" => entry.topology = Some(cursor.word("a topology")?),
            "input" => entry.primitives.input = Some(cursor.word("a primitive")?),
            "max_vertices" => entry.primitives.max_vertices = Some(cursor.number()?),
            "instances" => entry.primitives.instances = Some(cursor.number()?),
            "domain" => entry.primitives.domain = Some(cursor.word("a domain")?),
            "partitioning" => entry.primitives.partitioning = Some(cursor.word("a partitioning")?),
            "winding" => entry.primitives.winding = Some(cursor.word("a winding")?),
            "flags" => entry.flags = cursor.flags("an entry flag")?,
            _ => return claim(key, cursor, &mut entry.claims),
        }
        Ok(true)
    })
}

fn resource(cursor: &mut Cursor<'_>, scope: &mut Scope, module: &mut Module) -> Parsed<()> {
    let name = scope.resources.declare(cursor)?;
    cursor.expect(':')?;
    let ty = cursor.ty(&mut module.types)?;
    let (mut register, mut vulkan, mut special, mut count, mut coherence) =
        (None, None, None, Some(1), Coherence::default());
    let mut claims = Claims::default();
    attributes(cursor, |key, cursor| {
        match key {
            "register" => {
                let class = cursor.expect('(').and_then(|()| cursor.word("`b`, `t`, `u` or `s`"))?;
                let index = cursor.expect(',').and_then(|()| cursor.number())?;
                let space = cursor.expect(',').and_then(|()| cursor.number())?;
                register = cursor.expect(')').map(|()| Some(Register { class, index, space }))?;
            }
            "vulkan" => {
                vulkan =
                    Some(two_or_three(cursor).map(|(set, binding, counter)| VulkanBinding { set, binding, counter })?)
            }
            "binding" if cursor.eat_word("push_constants") => special = Some(Binding::PushConstants),
            "binding" if cursor.eat_word("debug_log") => special = Some(Binding::DebugLog),
            "binding" if cursor.eat_word("shader_record") => special = Some(Binding::ShaderRecord),
            "binding" if cursor.eat_word("addresses") => special = Some(Binding::Addresses),
            "binding" => return cursor.expected("`push_constants`, `shader_record`, `addresses` or `debug_log`"),
            "state_of_set" => special = Some(Binding::DescriptorState { set: cursor.number()? }),
            "count" => count = (!cursor.eat_word("unbounded")).then(|| cursor.number()).transpose()?,
            "coherence" => coherence = cursor.word("a coherence")?,
            _ => return claim(key, cursor, &mut claims),
        }
        Ok(true)
    })?;
    let binding = special.unwrap_or(Binding::Descriptor { register, vulkan });
    module.resources.push(Resource { name, ty, binding, count, coherence, claims });
    Ok(())
}

fn global(cursor: &mut Cursor<'_>, scope: &mut Scope, module: &mut Module) -> Parsed<()> {
    let name = scope.globals.declare(cursor)?;
    cursor.expect(':')?;
    let space = cursor.word("an address space")?;
    let ty = cursor.ty(&mut module.types)?;
    let initial = if cursor.eat('=') { cursor.constant(&module.types, ty)? } else { Constant::Undef };
    let (marks, loc) = (cursor.marks()?, cursor.loc()?);
    let mut given: Option<Interface> = None;
    attributes(cursor, |key, cursor| {
        let interface = given.get_or_insert_default();
        match key {
            "semantic" => {
                interface.semantic = cursor.expect('(').and_then(|()| cursor.name())?;
                interface.index = cursor.expect(',').and_then(|()| cursor.number())?;
                cursor.expect(')')?;
            }
            "location" => interface.location = Some(cursor.number()?),
            "stream" => interface.stream = cursor.number()?,
            "rate" => interface.rate = cursor.word("a rate")?,
            "interpolation" => interface.interpolation = cursor.word("an interpolation")?,
            _ => return claim(key, cursor, &mut interface.claims),
        }
        Ok(true)
    })?;
    module.globals.push(Global { name, space, ty, initial, marks, interface: given, loc });
    Ok(())
}
