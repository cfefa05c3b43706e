//! Checks a module against SPIR-V's grammar, and says what a file is if it is no module at all.

use super::HEADER_WORDS;
use rspirv::binary::{Consumer, ParseAction, ParseState, parse_bytes};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::spirv::{MAGIC_NUMBER, Op};

pub fn check_start(bytes: &[u8]) -> Result<(), String> {
    let start = &bytes[..bytes.len().min(256)];
    let is_text = start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let problem = match bytes.first_chunk().copied().map(u32::from_le_bytes) {
        _ if bytes.is_empty() => "is empty",
        Some(MAGIC_NUMBER) if bytes.len() < 4 * HEADER_WORDS || !bytes.len().is_multiple_of(4) => {
            "is cut short, or has stray bytes at its end: it ends inside a word or its header"
        }
        Some(MAGIC_NUMBER) if bytes[6] == 0 || bytes[12..16] == [0; 4] => {
            "is invalid SPIR-V: its header has no version or no bound"
        }
        Some(MAGIC_NUMBER) => return Ok(()),
        Some(magic) if magic == MAGIC_NUMBER.swap_bytes() => "is byte-swapped SPIR-V",
        Some(0xdec0_4342 | 0x0b17_c0de) => "is LLVM bitcode, not SPIR-V",
        Some(0xfd2f_b528) => "is compressed with zstd already, not SPIR-V",
        _ if is_text => "is text, not binary SPIR-V",
        _ => "is not SPIR-V: it has no magic number",
    };
    Err(problem.into())
}

/// With `lenient`, a module that the parser cannot follow passes.
pub fn check_grammar(bytes: &[u8], lenient: bool) -> Result<(), String> {
    let mut ids = Ids::default();
    match parse_bytes(bytes, &mut ids) {
        Ok(()) => {}
        // The parser knows only the usual widths of numbers.
        Err(ParseState::TypeUnsupported(..)) => return Ok(()),
        Err(_) if lenient => return Ok(()),
        Err(error) => return Err(format!("is invalid SPIR-V: {error}")),
    }
    // A cut before the first function leaves the names of what is lost behind.
    ids.defined.sort_unstable();
    match ids.named.iter().find(|id| ids.defined.binary_search(id).is_err()) {
        Some(&id) => Err(undefined(id)),
        None => Ok(()),
    }
}

pub fn undefined(id: u32) -> String {
    format!("is cut short: it refers to %{id} but never defines it")
}

#[derive(Default)]
struct Ids {
    defined: Vec<u32>,
    named: Vec<u32>,
}

impl Consumer for Ids {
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
        if matches!(instruction.class.opcode, Op::Name | Op::Decorate) {
            self.named.extend(instruction.operands.iter().find_map(|operand| operand.id_ref_any()));
        }
        ParseAction::Continue
    }
}
