//! `--set NAME=VALUE`: the values to which a constant is held on invented inputs.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wavecheck_ir::{COMPONENTS, Module, NamedScalar, PathStep, Scalar};
use wavecheck_oracle::Pin;

use crate::sys::{About, Error, Result, bail};

/// Holds a member of a constant buffer, or of the push constants, to a value or a range: `Count=1000`, `Index=0..63`
/// or `camera.size=1920,1080`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    name: String,
    /// The least and the greatest of each scalar, or of them all.
    ranges: Vec<[String; 2]>,
}

/// A number as a user writes it.
#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let whole = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => text.parse().ok().or(text.parse::<bool>().ok().map(Into::into)),
        };
        let real = text.trim_end_matches('f').parse().ok().filter(|real: &f64| real.is_finite());
        whole.map(Self::Whole).or(real.map(Self::Real)).ok_or_else(|| Error::new(format!("`{text}` is not a number")))
    }
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    fn bits(self, scalar: Scalar, is_signed: bool) -> Option<u64> {
        let least = if is_signed { -(1i128 << (scalar.bits() - 1)) } else { 0 };
        match self {
            _ if scalar.is_float() => {
                Some(scalar.float_bits(self.real())).filter(|&bits| scalar.float_value(bits).is_finite())
            }
            Self::Whole(whole) => {
                (least..=least + i128::from(scalar.mask())).contains(&whole).then_some(whole as u64 & scalar.mask())
            }
            Self::Real(_) => None,
        }
    }
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((name, values)) = text.split_once('=').filter(|(name, _)| !words(name).is_empty()) else {
            bail!("expected NAME=VALUE or NAME=LEAST..GREATEST");
        };
        let range = |text: &str| {
            let (least, most) = text.split_once("..").unwrap_or((text, text));
            let range = [least.trim(), most.trim_start_matches('=').trim()];
            if range[0].parse::<Number>()?.real() > range[1].parse::<Number>()?.real() {
                bail!("the range {text} is empty");
            }
            Ok(range.map(String::from))
        };
        Ok(Self { name: name.trim().into(), ranges: values.split(',').map(range).collect::<Result<_>>()? })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let range =
            |[least, most]: &[String; 2]| if least == most { least.clone() } else { format!("{least}..{most}") };
        write!(f, "{}={}", self.name, Vec::from_iter(self.ranges.iter().map(range)).join(","))
    }
}

fn words(name: &str) -> Vec<&str> {
    name.split(['.', '[', ']', ' ']).filter(|word| !word.is_empty()).collect()
}

/// Whether the words name the end of a path. An index that they leave out stands for all.
fn names(words: &[&str], path: &[PathStep]) -> bool {
    let Some((word, earlier_words)) = words.split_last() else { return true };
    let Some((step, earlier)) = path.split_last() else { return false };
    let (index, letter) = match *step {
        PathStep::Name(name) => return name == *word && names(earlier_words, earlier),
        PathStep::Element(index) => (index, None),
        PathStep::Component(index) => (index, COMPONENTS.get(index as usize)),
    };
    let is_given = word.parse() == Ok(index) || letter == Some(word);
    is_given && !earlier_words.is_empty() && names(earlier_words, earlier) || names(words, earlier)
}

/// The path of a scalar's member, without indices.
fn member(scalar: &NamedScalar) -> String {
    let path = scalar.path.iter().copied().filter(|step| matches!(step, PathStep::Name(_))).collect();
    NamedScalar { path, ..*scalar }.to_string()
}

impl Setting {
    /// Empty if the shader has no such constant.
    fn pins(&self, module: &Module, scalars: &[NamedScalar]) -> Result<Vec<Pin>> {
        let words = words(&self.name);
        let named: Vec<&NamedScalar> = scalars.iter().filter(|scalar| names(&words, &scalar.path)).collect();
        let members = Vec::from_iter(BTreeSet::from_iter(named.iter().copied().map(member)));
        if let [one, other, ..] = &members[..] {
            bail!("it could mean `{one}` or `{other}`");
        }
        if !named.is_empty() && self.ranges.len() > 1 && self.ranges.len() != named.len() {
            bail!("it gives {} values for {} numbers", self.ranges.len(), named.len());
        }
        let pin = |(named, range): (&&NamedScalar, &[String; 2])| {
            let NamedScalar { resource, offset, scalar, is_signed, .. } = **named;
            let bits = |text: &String| {
                let bits = text.parse::<Number>()?.bits(scalar, is_signed);
                bits.ok_or_else(|| Error::new(format!("`{named}` cannot hold {text}")))
            };
            let range = [bits(&range[0])?, bits(&range[1])?];
            Ok(Pin { buffer: module.resources[resource].clone(), offset, scalar, is_signed, range })
        };
        named.iter().zip(self.ranges.iter().cycle()).map(pin).collect()
    }

    /// What settings mean for a module, and those that name nothing in it. A later one overrides an earlier.
    pub(crate) fn resolve(settings: &[Self], module: &Module) -> Result<(Vec<Pin>, Vec<Self>)> {
        let (scalars, mut all, mut unused) = (module.named_scalars(), Vec::<Pin>::new(), Vec::new());
        for setting in settings {
            let pins = setting.pins(module, &scalars).about(format_args!("`{setting}`"))?;
            unused.extend(pins.is_empty().then(|| setting.clone()));
            all.retain(|old| pins.iter().all(|new| (&new.buffer, new.offset) != (&old.buffer, old.offset)));
            all.extend(pins);
        }
        Ok((all, unused))
    }

    /// A range for one of some scalars, under the shortest name that means no other member.
    pub(crate) fn example(scalar: &NamedScalar, all: &[NamedScalar]) -> Self {
        let starts = (0..scalar.path.len()).rev().filter(|&start| matches!(scalar.path[start], PathStep::Name(_)));
        let mut tails = starts.map(|start| NamedScalar { path: scalar.path[start..].into(), ..*scalar }.to_string());
        let is_plain = |tail: &String| {
            let words = words(tail);
            all.iter().filter(|other| names(&words, &other.path)).all(|other| member(other) == member(scalar))
        };
        let range = if scalar.scalar.is_float() { ["0", "1"] } else { ["0", "63"] };
        Self { name: tails.find(is_plain).unwrap_or_else(|| scalar.to_string()), ranges: vec![range.map(String::from)] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Shader;

    const SHADER: &str = "struct Light { float3 colour; int kind; };
        struct Base { uint2 size; };
        struct Camera : Base { uint kind; uint flag : 1; };
        cbuffer Frame { Camera camera; Light lights[2]; };
        uint Count;
        RWStructuredBuffer<uint> Out;
        [numthreads(1, 1, 1)] void main() { Out[0] = Count + camera.kind; }";

    fn pins(settings: &[&str]) -> Result<Vec<(u32, [u64; 2])>> {
        let module = Shader::from_text("a.hlsl", SHADER, Vec::new()).load().unwrap();
        let settings = settings.iter().map(|text| text.parse()).collect::<Result<Vec<_>>>()?;
        Ok(Setting::resolve(&settings, &module)?.0.iter().map(|pin| (pin.offset, pin.range)).collect())
    }

    #[test]
    fn a_name_may_leave_out_its_start_and_its_indices() {
        assert_eq!(pins(&["Count=0..63"]), Ok(vec![(0, [0, 63])]));
        assert_eq!(pins(&["size=1920,0x10"]), Ok(vec![(0, [1920; 2]), (4, [16; 2])]));
        assert_eq!(pins(&["size=5", "Frame.camera.size.x=7"]), Ok(vec![(4, [5; 2]), (0, [7; 2])]));
        assert_eq!(pins(&["lights.kind=-1..2"]), Ok(vec![(28, [0xffff_ffff, 2]), (44, [0xffff_ffff, 2])]));
        assert_eq!(pins(&["lights[1].colour.y=0.5..1"]), Ok(vec![(36, [0x3f00_0000, 0x3f80_0000])]));
        assert_eq!(pins(&["flag=1", "Missing=1", "x=1"]), Ok(Vec::new()));
    }

    #[test]
    fn a_wrong_setting_says_what_is_wrong() {
        for (setting, error) in [
            ("kind=1", "`Frame.camera.kind` or `Frame.lights.kind`"),
            ("Count=-1", "cannot hold -1"),
            ("Count=0.5", "cannot hold 0.5"),
            ("Count=9..2", "is empty"),
            ("size=1,2,3", "3 values for 2 numbers"),
            ("Count=many", "not a number"),
            ("=1", "NAME=VALUE"),
        ] {
            assert!(pins(&[setting]).unwrap_err().to_string().contains(error), "{setting}");
        }
    }
}
