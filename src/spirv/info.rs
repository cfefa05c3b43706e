//! What a module declares. Instructions that say nothing about that are skipped unread, so a
//! module with a vendor's own instructions is reported as well as any other.

use super::{HEADER_WORDS, names, validate};
use crate::base::{Map, Set};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, LinkageType, MemoryModel, Op,
};
use serde::{Serialize, Serializer};
use std::fmt;

/// Lists are in the module's order.
#[derive(Debug, Default, Serialize)]
pub struct Info {
    pub version: Version,
    pub generator: String,
    pub generator_id: u32,
    pub generator_version: u32,
    pub addressing_model: String,
    pub memory_model: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub extended_instruction_sets: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    /// Functions only.
    pub exports: Vec<String>,
    pub imports: Vec<String>,
    pub spec_constants: Vec<SpecConstant>,
    /// Whether it may rightly have instructions that the parser cannot follow.
    #[serde(skip)]
    pub(super) is_beyond_grammar: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

#[derive(Debug, Serialize)]
pub struct EntryPoint {
    pub name: String,
    pub model: String,
}

#[derive(Debug, Serialize)]
pub struct SpecConstant {
    pub id: u32,
    /// In bytes.
    pub size: u32,
    /// As LLVM spells it: `i1`, `i32`, `f64`.
    #[serde(rename = "type")]
    pub kind: String,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('.')?;
        Some(Self(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

/// What is said of an id before the instruction that defines it.
#[derive(Default)]
struct Reader<'a> {
    info: Info,
    spec_ids: Map<u32, u32>,
    /// The words of a name, and the kind of linkage.
    linkages: Map<u32, (&'a [u32], u32)>,
    /// `i` or `f`, and the width in bits.
    scalars: Map<u32, (char, u32)>,
    functions: Set<u32>,
    called: Vec<u32>,
    in_function: bool,
}

impl Info {
    pub(super) fn read(words: &[u32]) -> Result<Self, String> {
        let mut reader = Reader::default();
        let mut at = HEADER_WORDS;
        while let Some(first) = words.get(at) {
            let (end, byte) = (at + (first >> 16) as usize, at * 4);
            if *first == rspirv::spirv::MAGIC_NUMBER {
                return Err(format!("holds a second module at byte {byte}"));
            }
            if end == at {
                return Err(format!(
                    "is invalid SPIR-V: the instruction at byte {byte} has no length"
                ));
            }
            let operands = words.get(at + 1..end).ok_or_else(|| {
                format!("is cut short: it ends inside the instruction at byte {byte}")
            })?;
            if let Some(op) = Op::from_u32(first & 0xffff) {
                reader.instruction(op, operands);
            }
            at = end;
        }
        if reader.info.memory_model.is_empty() || reader.in_function {
            return Err("is cut short: it ends before the module does".into());
        }
        if let Some(&id) = reader.called.iter().find(|id| !reader.functions.contains(id)) {
            return Err(validate::undefined(id));
        }
        let [_, minor, major, _] = words[1].to_le_bytes();
        let generator_id = words[2] >> 16;

        Ok(Self {
            version: Version(major, minor),
            generator: names::generator(generator_id),
            generator_id,
            generator_version: words[2] & 0xffff,
            ..reader.info
        })
    }
}

impl<'a> Reader<'a> {
    fn instruction(&mut self, op: Op, operands: &'a [u32]) {
        const SPEC_ID: u32 = Decoration::SpecId as u32;
        const LINKAGE: u32 = Decoration::LinkageAttributes as u32;
        let info = &mut self.info;
        match (op, operands) {
            (Op::Capability, &[capability]) => {
                info.is_beyond_grammar |= Capability::from_u32(capability).is_none();
                info.capabilities.push(names::capability(capability));
            }
            (Op::Extension, text) => {
                let extension = string(text);
                info.is_beyond_grammar |= !extension.starts_with("SPV_KHR_");
                info.extensions.push(extension);
            }
            (Op::ExtInstImport, [_, text @ ..]) => {
                info.extended_instruction_sets.push(string(text))
            }
            (Op::MemoryModel, &[addressing, memory]) => {
                info.addressing_model = names::of(addressing, AddressingModel::from_u32);
                info.memory_model = names::of(memory, MemoryModel::from_u32);
            }
            (Op::EntryPoint, &[model, function, ref text @ ..]) => {
                let model = names::of(model, ExecutionModel::from_u32);
                info.entry_points.push(EntryPoint { name: string(text), model });
                self.called.push(function);
            }
            (Op::Decorate, &[target, SPEC_ID, id]) => _ = self.spec_ids.insert(target, id),
            (Op::Decorate, &[target, LINKAGE, ref text @ .., kind]) => {
                self.linkages.insert(target, (text, kind));
            }
            (Op::GroupDecorate, [group, targets @ ..]) => {
                let (id, linkage) =
                    (self.spec_ids.get(group).copied(), self.linkages.get(group).copied());
                for &target in targets {
                    self.spec_ids.extend(id.map(|id| (target, id)));
                    self.linkages.extend(linkage.map(|linkage| (target, linkage)));
                }
            }
            (Op::TypeBool, &[id]) => _ = self.scalars.insert(id, ('i', 1)),
            (Op::TypeInt, &[id, bits, ..]) => _ = self.scalars.insert(id, ('i', bits)),
            (Op::TypeFloat, &[id, bits, ..]) => _ = self.scalars.insert(id, ('f', bits)),
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, [kind, id, ..]) => {
                if let Some((&id, (letter, bits))) =
                    self.spec_ids.get(id).zip(self.scalars.get(kind))
                {
                    let kind = format!("{letter}{bits}");
                    info.spec_constants.push(SpecConstant { id, size: bits.div_ceil(8), kind });
                }
            }
            (Op::Function, &[_, id, ..]) => {
                self.in_function = true;
                self.functions.insert(id);
                match self.linkages.remove(&id) {
                    Some((text, kind)) if kind == LinkageType::Import as u32 => {
                        info.imports.push(string(text))
                    }
                    Some((text, _)) => info.exports.push(string(text)),
                    None => {}
                }
            }
            // The parser takes only one value for an operand of this that repeats.
            (Op::SpecConstantOp, _) => info.is_beyond_grammar = true,
            (Op::FunctionEnd, _) => self.in_function = false,
            (Op::FunctionCall, &[_, _, function, ..]) => self.called.push(function),
            _ => {}
        }
    }
}
