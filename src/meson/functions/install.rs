//! What a project installs, and where.

use super::{needed, positional_strings};
use crate::base::{Error, Result, path};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Binary, File, Object};
use crate::meson::{Arg, Call, Value};
use crate::model::{Goods, Parcel, TargetId};

const COMMON: [&str; 4] = ["install_dir", "install_mode", "install_tag", "follow_symlinks"];

/// Reads permissions as `ls -l` shows them.
fn permissions(text: &str) -> Option<u32> {
    let letters: &[u8; 9] = text.as_bytes().try_into().ok()?;
    letters.iter().enumerate().try_fold(0, |mode, (place, &letter)| {
        let (bit, special) = (0o400 >> place, 0o4000 >> (place / 3));
        Some(
            mode | match (letter, place) {
                (b'-', _) => 0,
                _ if letter == b"rwx"[place % 3] => bit,
                (b's', 2 | 5) | (b't', 8) => bit | special,
                (b'S', 2 | 5) | (b'T', 8) => special,
                _ => return None,
            },
        )
    })
}

impl Interpreter<'_> {
    fn mode(&mut self, call: &Call) -> Result<Option<u32>> {
        let parts = call.list("install_mode");
        let is_another = |owner: &Arg| {
            ![Value::Bool(false), Value::Int(0), "root".into()].contains(&owner.value)
        };
        if let Some(owner) = parts.iter().skip(1).find(|owner| is_another(owner)) {
            self.warn(&owner.span, "tepui does not change the owner of an installed file");
        }
        let Some((first, Ok(text))) = parts.first().map(|first| (first, first.str())) else {
            return Ok(None);
        };
        permissions(text).map(Some).ok_or_else(|| {
            first.span.error("these are no permissions").hint("write them as in `rwxr-xr-x`")
        })
    }

    /// `name` goes into `folder`, which is below the prefix unless it is absolute.
    pub fn deliver(&mut self, folder: &str, name: &str, goods: Goods, mode: Option<u32>) {
        let path = self.project.options.installed(&path::join(folder, name));
        self.plan.parcels.push(Parcel { path, goods, mode });
    }

    /// Installs a file of the sources, or what a target makes.
    fn deliver_file(&mut self, folder: &str, name: &str, file: &File, call: &Call) -> Result<()> {
        let link =
            call.is_off("follow_symlinks")?.then(|| self.world().link_target(&file.path)).flatten();
        let mode = self.mode(call)?;
        self.deliver(folder, name, link.map_or(Goods::File(file.path.clone()), Goods::Link), mode);
        Ok(())
    }

    pub fn install_binary(&mut self, binary: &Binary, call: &Call) -> Result<()> {
        let Some(folder) = &binary.installed else { return Ok(()) };
        let (names, mode) = (&binary.names, self.mode(call)?);
        self.deliver(
            folder,
            path::file_name(&names.output),
            Goods::Product(TargetId(binary.id)),
            mode,
        );
        for (link, name) in &names.aliases {
            self.deliver(folder, path::file_name(link), Goods::Link(name.clone()), None);
        }
        if let Some(import) = &names.import_library {
            let folder =
                binary.own_folder.clone().unwrap_or_else(|| self.project.options.folder("libdir"));
            self.deliver(&folder, path::file_name(import), Goods::File(import.clone()), mode);
        }
        Ok(())
    }

    /// `install_dir` has one folder for all outputs, or one for each. Gives where each goes.
    pub fn install_outputs(
        &mut self,
        outputs: &[String],
        wanted: bool,
        call: &Call,
    ) -> Result<Vec<Option<String>>> {
        let folders = if wanted { call.list("install_dir") } else { Vec::new() };
        if wanted && folders.len() != 1 && folders.len() != outputs.len() {
            return Err(Error::invalid("`install_dir` needs one folder, or one for each output"));
        }
        let mode = self.mode(call)?;
        let mut install = |(index, output): (usize, &String)| {
            let folder = folders.get(index).or(folders.first())?.str().ok()?;
            self.deliver(folder, path::file_name(output), Goods::File(output.clone()), mode);
            Some(folder.to_owned())
        };
        Ok(outputs.iter().enumerate().map(&mut install).collect())
    }

    /// The name that a file keeps in its new folder.
    fn kept_name(file: &File, call: &Call) -> Result<String> {
        let is_whole = call.is_on("preserve_path")?;
        Ok(if is_whole { &file.written } else { path::file_name(&file.written) }.to_owned())
    }

    pub fn install_files(&mut self, folder: &str, call: &Call) -> Result<Value> {
        let (items, renamed) =
            ([call.rest(0), call.list("sources")].concat(), call.strings("rename")?);
        if !renamed.is_empty() && renamed.len() != items.len() {
            return Err(Error::invalid("`rename` needs one name for each file"));
        }
        for (index, item) in items.iter().enumerate() {
            let file = self.file(item)?;
            let name =
                renamed.get(index).cloned().map_or_else(|| Self::kept_name(&file, call), Ok)?;
            self.deliver_file(folder, &name, &file, call)?;
        }
        Ok(Object::Opaque("data").into())
    }

    pub(super) fn install_data(&mut self, call: &Call) -> Result<Value> {
        call.only(&[&COMMON[..], &["sources", "rename", "preserve_path"]].concat())?;
        let usual = path::join(&self.project.options.folder("datadir"), &self.project.name);
        self.install_files(
            &call.string("install_dir")?.filter(|folder| !folder.is_empty()).unwrap_or(usual),
            call,
        )
    }

    pub(super) fn install_headers(&mut self, call: &Call) -> Result<Value> {
        call.only(&[&COMMON[..], &["subdir", "preserve_path"]].concat())?;
        let usual = path::join(
            &self.project.options.folder("includedir"),
            &call.string("subdir")?.unwrap_or_default(),
        );
        self.install_files(&call.string("install_dir")?.unwrap_or(usual), call)
    }

    pub(super) fn install_man(&mut self, call: &Call) -> Result<Value> {
        call.only(&[&COMMON[..], &["locale"]].concat())?;
        let locale = call.string("locale")?.unwrap_or_default();
        for item in &call.positional {
            let file = self.file(item)?;
            let section = path::extension(&file.path);
            if !matches!(section.as_bytes(), [b'1'..=b'9']) {
                return Err(item
                    .span
                    .error("the name of a manual page ends in its section, from 1 to 9"));
            }
            let usual = path::join(
                &path::join(&self.project.options.folder("mandir"), &locale),
                &format!("man{section}"),
            );
            let name = path::file_name(&file.path);
            let name = if locale.is_empty() {
                name.to_owned()
            } else {
                name.replace(&format!(".{locale}"), "")
            };
            self.deliver_file(&call.string("install_dir")?.unwrap_or(usual), &name, &file, call)?;
        }
        Ok(Object::Opaque("man").into())
    }

    pub(super) fn install_subdir(&mut self, call: &Call) -> Result<Value> {
        call.only(
            &[&COMMON[..], &["exclude_files", "exclude_directories", "strip_directory"]].concat(),
        )
        .and(call.arity(1, 1))?;
        let written = call.at(0)?.str()?;
        let except =
            [call.strings("exclude_files")?, call.strings("exclude_directories")?].concat();
        let goods = Goods::Tree {
            folder: self.locate(written),
            except: except.iter().map(|path| path::tidy(path)).collect(),
            follow_links: !call.is_off("follow_symlinks")?,
        };
        let name = if call.is_on("strip_directory")? {
            ""
        } else {
            path::file_name(written.trim_end_matches('/'))
        };
        let mode = self.mode(call)?;
        self.deliver(&needed(call, "install_dir")?, name, goods, mode);
        Ok(Object::Opaque("install_dir").into())
    }

    pub(super) fn install_emptydir(&mut self, call: &Call) -> Result<Value> {
        call.only(&["install_mode", "install_tag"])?;
        let mode = self.mode(call)?;
        positional_strings(call, 0)?
            .iter()
            .for_each(|folder| self.deliver(folder, "", Goods::Folder, mode));
        Ok(Object::Opaque("emptydir").into())
    }

    pub(super) fn install_symlink(&mut self, call: &Call) -> Result<Value> {
        call.only(&["pointing_to", "install_dir", "install_tag"]).and(call.arity(1, 1))?;
        self.deliver(
            &needed(call, "install_dir")?,
            call.at(0)?.str()?,
            Goods::Link(needed(call, "pointing_to")?),
            None,
        );
        Ok(Object::Opaque("symlink").into())
    }
}
