//! Static libraries: GNU archives with a symbol table, and no time, owner or path in them.

use crate::base::{Map, Result, path};
use crate::sys::fs::{self, Draft};
use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
use std::io::{BufWriter, Write};

/// `objects` and `output` are real paths.
pub fn write_archive(objects: &[String], output: &str, scratch: &str) -> Result<()> {
    let mut taken: Map<String, usize> = Map::default();
    let mut members = Vec::with_capacity(objects.len());
    for object in objects {
        let base = member_name(path::file_name(object));
        // Two members may share a name, but `ar x` would then lose one.
        let name = match *taken.entry(base.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => base,
            count => format!("{}.{count}.o", base.trim_end_matches(".o")),
        };
        members.push(NewArchiveMember::new(fs::read(object)?, &DEFAULT_OBJECT_READER, name));
    }
    let mut draft = Draft::new(output, scratch, false)?;
    let mut writer = BufWriter::with_capacity(256 << 10, draft.file());
    write_archive_to_stream(&mut writer, &members, ArchiveKind::Gnu, false, None)
        .and_then(|()| writer.flush())
        .map_err(fs::cannot("write", output))?;
    drop(writer);
    draft.commit()
}

fn member_name(file: &str) -> String {
    // A name this short goes into the member's header, which the writer pads by characters.
    let is_inline = file.len() < 16;
    // The table of longer names ends each at a line break, and `ar` reads `\` as `/`.
    file.replace(|c: char| c == '\\' || c == '\n' || is_inline && !c.is_ascii(), "_")
}
