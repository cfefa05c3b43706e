//! The `fs` and `keyval` modules.

use crate::base::{Digest, Error, Result, path};
use crate::meson::functions::commands::Words;
use crate::meson::functions::custom::output_in;
use crate::meson::functions::no_method;
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::Object;
use crate::meson::{Arg, Call, Value};
use encoding_rs::Encoding;
use std::rc::Rc;

pub fn encoding(call: &Call) -> Result<&'static Encoding> {
    let name = call.string("encoding")?.unwrap_or_else(|| "utf-8".into());
    let known = [name.clone(), name.replace('-', ""), name.replace('_', "-")];
    known
        .iter()
        .find_map(|label| Encoding::for_label(label.as_bytes()))
        .ok_or_else(|| unsupported(&format!("the encoding `{name}`")))
}

pub fn decode(bytes: &[u8], encoding: &'static Encoding, file: &str) -> Result<String> {
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.map(String::from)
        .ok_or_else(|| Error::invalid(format!("`{file}` is not {} text", encoding.name())))
}

impl Interpreter<'_> {
    fn expand_home(&self, text: &str) -> String {
        let rest = text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
        rest.and_then(|rest| Some(self.world().variable("HOME")? + rest))
            .unwrap_or_else(|| text.into())
    }

    /// The portable path that `arg` means, whether or not anything is there.
    fn place_of(&self, arg: &Arg) -> Result<String> {
        match arg.str() {
            Ok(text) => Ok(self.locate(&self.expand_home(text))),
            Err(_) => Ok(self.paths(std::slice::from_ref(arg))?.remove(0)),
        }
    }

    fn read_text(&self, call: &Call) -> Result<String> {
        let file = self.place_of(call.at(0)?)?;
        let text = decode(&self.read(&file)?, encoding(call)?, &self.real(&file))?;
        Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    pub(super) fn fs_method(&mut self, call: &Call) -> Result<Value> {
        let first = call.at(0)?;
        let text = || match first.object().and_then(Self::outputs_of) {
            Some(outputs) => Ok(outputs[0].clone()),
            None => first.value.display(false),
        };
        let (place, world) = (|| self.place_of(first), self.world());
        Ok(match &*call.name {
            "exists" => (self.is_file(&place()?) || self.is_folder(&place()?)).into(),
            "is_file" => self.is_file(&place()?).into(),
            "is_dir" => self.is_folder(&place()?).into(),
            "is_symlink" => world.link_target(&place()?).is_some().into(),
            "is_absolute" => path::is_absolute(&text()?).into(),
            "is_samepath" => {
                let one = world.follow(&place()?);
                (one.is_some() && one == world.follow(&self.place_of(call.at(1)?)?)).into()
            }
            "size" => (self.read(&place()?)?.len() as i64).into(),
            "hash" => match call.at(1)?.str()? {
                "sha256" => Digest::sha256(&self.read(&place()?)?).into(),
                other => return Err(unsupported(&format!("the hash `{other}`"))),
            },
            "read" => self.read_text(call)?.into(),
            "expanduser" => self.expand_home(&text()?).into(),
            "as_posix" => text()?.replace('\\', "/").into(),
            "name" => path::file_name(&text()?).into(),
            "parent" => path::or_dot(path::parent(&text()?)).into(),
            "stem" => path::stem(&text()?).into(),
            "suffix" => {
                text().map(|text| text[path::without_extension(&text).len()..].to_owned())?.into()
            }
            "replace_suffix" => {
                [path::without_extension(&text()?), call.at(1)?.str()?].concat().into()
            }
            "relative_to" => path::or_dot(&path::relative(
                &self.real(&place()?),
                &self.real(&self.place_of(call.at(1)?)?),
            ))
            .into(),
            "copyfile" => self.copy_file(call)?,
            _ => return Err(no_method("fs", call)),
        })
    }

    fn copy_file(&mut self, call: &Call) -> Result<Value> {
        call.only(&["install", "install_dir", "install_mode", "install_tag", "build_subdir"])
            .and(call.arity(1, 2))?;
        let input = self.file(call.at(0)?)?.path.clone();
        let name = call.positional.get(1).map_or(Ok(path::file_name(&input)), Arg::str)?.to_owned();
        let output = output_in(&self.output_folder(call)?, &name)?;
        let command = Words {
            words: ["/bin/cp", "--", &input, &output].map(String::from).into(),
            ..Words::default()
        };
        let step = self.step(command, vec![input], vec![output], Vec::new());
        Ok(Object::Custom(self.declare_custom(&name, step, true, call)?).into())
    }

    pub(super) fn load_keyval(&mut self, call: &Call) -> Result<Value> {
        let text = self.read_text(call)?;
        let pairs = text.lines().filter_map(|line| line.split('#').next()?.split_once('='));
        Ok(Value::Dict(Rc::new(
            pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect(),
        )))
    }
}
