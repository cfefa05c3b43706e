//! Files that evaluation itself writes: `configure_file` and `vcs_tag`, and the data that fills them.

use super::commands::Placeholders;
use super::custom::output_in;
use super::template::{self, Format};
use super::{needed, no_method, strings};
use crate::base::{Error, Result, SourceFile, Span, path};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{Configuration, Custom, Object};
use crate::meson::{Arg, Call, Value};
use crate::model::Invocation;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

const KEYWORDS: [&str; 16] = [
    "input",
    "output",
    "configuration",
    "command",
    "copy",
    "capture",
    "depfile",
    "encoding",
    "format",
    "output_format",
    "macro_name",
    "install",
    "install_dir",
    "install_mode",
    "install_tag",
    "build_subdir",
];

/// A dict, or a `configuration_data()`.
pub fn values_of(arg: &Arg) -> Result<Configuration> {
    if let Some(Object::Configuration(values)) = arg.object() {
        return Ok(values.borrow().clone());
    }
    Ok(arg.dict()?.iter().map(|(name, value)| (name.to_string(), (value.clone(), None))).collect())
}

pub fn configuration_data(call: &Call) -> Result<Value> {
    call.only(&[]).and(call.arity(0, 1))?;
    let values = call.positional.first().map(values_of).transpose()?.unwrap_or_default();
    Ok(Object::Configuration(Rc::new(RefCell::new(values))).into())
}

pub fn method(values: &RefCell<Configuration>, call: &Call) -> Result<Value> {
    call.only(&["description"])?;
    let name = || call.at(0)?.str();
    let set = |value: Value| {
        values.borrow_mut().insert(name()?.into(), (value, call.string("description")?));
        Ok(Value::Void)
    };
    let get = || {
        let (name, fallback) = (name()?, call.positional.get(1).map(|arg| arg.value.clone()));
        let value = values.borrow().get(name).map(|(value, _)| value.clone());
        value
            .or(fallback)
            .ok_or_else(|| Error::invalid(format!("the configuration has no `{name}`")))
    };
    match &*call.name {
        "set" => match &call.at(1)?.value {
            value @ (Value::Str(_) | Value::Int(_) | Value::Bool(_)) => set(value.clone()),
            _ => Err(call.at(1)?.expected("str, int or bool")),
        },
        "set_quoted" => set(format!("\"{}\"", call.at(1)?.str()?.replace('"', "\\\"")).into()),
        "set10" => set(i64::from(
            call.at(1)?.bool().or_else(|_| call.at(1)?.int().map(|number| number != 0))?,
        )
        .into()),
        "has" => Ok(values.borrow().contains_key(name()?).into()),
        "get" => get(),
        "get_unquoted" => Ok(match get()? {
            Value::Str(text) => {
                text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(&text).into()
            }
            other => other,
        }),
        "keys" => Ok(strings(values.borrow().keys())),
        "merge_from" => {
            let more = values_of(call.at(0)?)?;
            values.borrow_mut().extend(more);
            Ok(Value::Void)
        }
        _ => Err(no_method("configuration_data", call)),
    }
}

impl Interpreter<'_> {
    pub(super) fn configure_file(&mut self, call: &Call) -> Result<Value> {
        call.only(&KEYWORDS).and(call.arity(0, 0))?;
        let inputs = call
            .list("input")
            .iter()
            .map(|arg| Ok(self.file(arg)?.path.clone()))
            .collect::<Result<Vec<_>>>()?;
        let name = Placeholders { inputs: &inputs, ..Placeholders::default() }
            .fill(&needed(call, "output")?)?;
        let output = output_in(&self.output_folder(call)?, &name)?;
        self.make_folder(path::parent(&output));
        let executable = inputs.first().is_some_and(|input| self.is_program(input));
        match (call.get("configuration"), call.get("command"), call.is_on("copy")?, &inputs[..]) {
            (Some(values), None, false, []) => {
                let format = call.string("output_format")?.unwrap_or_else(|| "c".into());
                let text = template::header(
                    &values_of(values)?,
                    &format,
                    call.string("macro_name")?.as_deref(),
                )?;
                self.configure(&output, text.into(), false);
            }
            (Some(values), None, false, [input]) => {
                let bytes = self.fill_template(input, &values_of(values)?, call)?;
                self.configure(&output, bytes, executable);
            }
            (None, None, true, [input]) => {
                self.configure(&output, self.read(input)?.to_vec(), executable)
            }
            (None, Some(command), false, _) => {
                self.configure_by_command(command, &inputs, &output, call)?
            }
            _ => {
                let error = Error::invalid(
                    "`configure_file` needs one of `configuration`, `command` and `copy`",
                );
                return Err(error.hint("and only `command` takes several inputs"));
            }
        }
        let is_plain = !["output_format", "macro_name"].iter().any(|key| call.get(key).is_some());
        let values = call.get("configuration").filter(|_| is_plain).map(values_of).transpose()?;
        let filling = values.map(|values| crate::meson::emit::filling(inputs.first(), &values));
        self.plan.frozen.configured.insert(output.clone(), filling);
        let has_folder = call
            .get("install_dir")
            .is_some_and(|arg| arg.str().is_ok_and(|folder| !folder.is_empty()));
        self.install_outputs(
            std::slice::from_ref(&output),
            call.flag("install")?.unwrap_or(has_folder),
            call,
        )?;
        Ok(self.built_file(&output))
    }

    fn fill_template(&self, input: &str, values: &Configuration, call: &Call) -> Result<Vec<u8>> {
        let format = match call.string("format")?.as_deref() {
            None | Some("meson") => Format::Meson,
            Some("cmake") => Format::Cmake(true),
            Some("cmake@") => Format::Cmake(false),
            Some(other) => {
                return Err(Error::invalid(format!("`{other}` is no format"))
                    .hint("choose `meson`, `cmake` or `cmake@`"));
            }
        };
        let encoding = super::modules::encoding(call)?;
        let text = super::modules::decode(&self.read(input)?, encoding, &self.real(input))?;
        let filled = template::fill(&text, values, format).map_err(|(start, error)| {
            let range = start..start + text[start..].lines().next().map_or(0, str::len);
            error.at(&Span {
                file: Arc::new(SourceFile { path: self.real(input), text: text.clone() }),
                range,
            })
        })?;
        Ok(encoding.encode(&filled).0.into_owned())
    }

    fn configure_by_command(
        &mut self,
        items: &Arg,
        inputs: &[String],
        output: &str,
        call: &Call,
    ) -> Result<()> {
        let inputs = Vec::from_iter(inputs.iter().map(|input| self.real(input)));
        let others = vec![("DEPFILE", format!("{}.d", self.real(output)))];
        let filling = Placeholders { inputs: &inputs, outputs: &[self.real(output)], others };
        let command = filling.fill_all(&self.command_for_now(&items.flat())?)?;
        let environment = [self.variables_after(&[]), self.whereabouts().into()].concat();
        let invocation = Invocation {
            command,
            folder: self.real(&self.build_folder()),
            environment,
            timeout: None,
        };
        let capture = call.is_on("capture")?;
        self.configured.files.remove(output);
        self.run_now("the command", invocation, &call.span, true, Some((output, capture))).map(drop)
    }

    pub(super) fn vcs_tag(&mut self, call: &Call) -> Result<Value> {
        call.only(&[
            "input",
            "output",
            "command",
            "fallback",
            "replace_string",
            "install",
            "install_dir",
            "install_mode",
            "install_tag",
        ])?;
        let [input] = &call.list("input")[..] else {
            return Err(Error::invalid("`vcs_tag` takes one input"));
        };
        if !matches!(input.value, Value::Str(_) | Value::Object(Object::File(_))) {
            return Err(unsupported("`vcs_tag` of a target's output").at(&input.span));
        }
        let inputs = [self.file(input)?.path.clone()];
        let name = Placeholders { inputs: &inputs, ..Placeholders::default() }
            .fill(&call.strings("output")?.concat())?;
        let output = output_in(&self.build_folder(), &name)?;
        let folder = self.real(&self.source_folder());
        let is_checkout = || {
            crate::base::path::upward(&folder).any(|above| {
                let mark = self.portable(&path::join(above, ".git"));
                self.is_folder(&mark) || self.is_file(&mark)
            })
        };
        let items = match call.list("command") {
            items if items.is_empty() && is_checkout() => {
                ["git", "describe", "--dirty=+", "--always"]
                    .map(|word| input.with(word.into()))
                    .into()
            }
            items => items,
        };
        let is_missing = |it: &mut Self| {
            items.first().is_none_or(|first| {
                first.str().is_ok()
                    && matches!(
                        it.program_named(first, crate::meson::objects::Side::Build, &[]),
                        Ok(None)
                    )
            })
        };
        let mut tag = None;
        if !is_missing(self) {
            let command = self.command_for_now(&items)?;
            let invocation = Invocation {
                command,
                folder,
                environment: self.variables_after(&[]),
                timeout: None,
            };
            let ran = self.run_now("the command", invocation, &call.span, false, None)?;
            tag =
                (ran.status == 0).then(|| ran.stdout.lines().next().unwrap_or_default().to_owned());
        }
        let tag = tag.or(call.string("fallback")?).unwrap_or_else(|| self.project.version.clone());
        let mark = call.string("replace_string")?.unwrap_or_else(|| "@VCS_TAG@".into());
        let text = super::modules::decode(
            &self.read(&inputs[0])?,
            encoding_rs::UTF_8,
            &self.real(&inputs[0]),
        )?;
        self.configure(&output, text.replace(&mark, &tag).into(), false);
        let outputs = vec![output];
        let installed = self.install_outputs(&outputs, call.is_on("install")?, call)?;
        Ok(Object::Custom(Rc::new(Custom { id: None, outputs, installed })).into())
    }
}
