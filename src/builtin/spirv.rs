//! Checks that a file is one whole SPIR-V module, and says what it is if not.

use rspirv::binary::{Consumer, ParseAction, parse_bytes};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::spirv::{MAGIC_NUMBER, Op};

const HEADER_BYTES: usize = 20;

/// The error completes the sentence "the file ...".
pub fn validate(bytes: &[u8]) -> Result<(), String> {
    let start = &bytes[..bytes.len().min(256)];
    let is_text = start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let problem = match bytes.first_chunk().copied().map(u32::from_le_bytes) {
        _ if bytes.is_empty() => "is empty",
        Some(MAGIC_NUMBER) if bytes.len() < HEADER_BYTES || !bytes.len().is_multiple_of(4) => {
            "is cut short: it ends inside a word or its header"
        }
        Some(MAGIC_NUMBER) => return parse(bytes),
        Some(magic) if magic == MAGIC_NUMBER.swap_bytes() => "is byte-swapped SPIR-V",
        Some(0xdec0_4342 | 0x0b17_c0de) => "is LLVM bitcode, not SPIR-V",
        Some(0xfd2f_b528) => "is compressed with zstd already, not SPIR-V",
        _ if is_text => "is text, not binary SPIR-V",
        _ => "is not SPIR-V: it has no magic number",
    };
    Err(problem.into())
}

fn parse(bytes: &[u8]) -> Result<(), String> {
    let word =
        |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
    let mut at = HEADER_BYTES;
    while at < bytes.len() {
        match (word(at) >> 16) as usize * 4 {
            0 => {
                return Err(format!(
                    "is invalid SPIR-V: the instruction at byte {at} has no length"
                ));
            }
            length if at + length > bytes.len() => {
                return Err(format!("is cut short: it ends inside the instruction at byte {at}"));
            }
            length => at += length,
        }
    }
    let mut outline = Outline {
        defined: Vec::new(),
        named: Vec::new(),
        has_memory_model: false,
        in_function: false,
    };
    parse_bytes(bytes, &mut outline).map_err(|error| format!("is invalid SPIR-V: {error}"))?;
    if !outline.has_memory_model || outline.in_function {
        return Err("is cut short: it ends before the module does".into());
    }
    // A cut between two functions leaves the names and exports of the lost ones behind.
    outline.defined.sort_unstable();
    match outline.named.iter().find(|id| outline.defined.binary_search(id).is_err()) {
        Some(id) => Err(format!("is cut short: it refers to %{id} but never defines it")),
        None => Ok(()),
    }
}

struct Outline {
    defined: Vec<u32>,
    named: Vec<u32>,
    has_memory_model: bool,
    in_function: bool,
}

impl Consumer for Outline {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.defined.extend(instruction.result_id);
        match instruction.class.opcode {
            Op::MemoryModel => self.has_memory_model = true,
            Op::Function => self.in_function = true,
            Op::FunctionEnd => self.in_function = false,
            Op::EntryPoint | Op::Name | Op::Decorate | Op::FunctionCall => {
                self.named
                    .extend(instruction.operands.iter().find_map(|operand| operand.id_ref_any()));
            }
            _ => {}
        }
        ParseAction::Continue
    }
}
