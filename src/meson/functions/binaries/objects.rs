//! The methods of a library or an executable, which mostly hand out its objects.

use crate::base::{Result, path};
use crate::meson::functions::no_method;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Binary, Extracted, Includes, Object};
use crate::meson::{Call, Value};
use crate::model::Language;
use std::rc::Rc;

impl Binary {
    pub(super) fn extract_all(&self, recursive: bool) -> Extracted {
        let own = self.compiles.iter().map(|(_, object)| object);
        Extracted {
            objects: own.chain(self.objects.iter().filter(|_| recursive)).cloned().collect(),
            has_cpp: self.has_cpp,
        }
    }
}

impl Interpreter<'_> {
    pub fn binary_method(&mut self, binary: &Rc<Binary>, call: &Call) -> Result<Value> {
        let extracted = |extracted| Object::Extracted(Rc::new(extracted)).into();
        Ok(match &*call.name {
            "name" => binary.name.as_str().into(),
            "full_path" | "path" => self.real(&binary.names.output).into(),
            "outdir" => path::parent(&binary.names.output).into(),
            "found" => true.into(),
            "private_dir_include" => {
                let private = format!("{}.p", binary.names.output);
                Object::Includes(Rc::new(Includes {
                    folders: vec![(private, None)],
                    system: false,
                }))
                .into()
            }
            "extract_all_objects" => extracted(binary.extract_all(call.is_on("recursive")?)),
            "extract_objects" => {
                let mut objects = Vec::new();
                for arg in &call.positional {
                    let files = match (&arg.value, arg.object()) {
                        (Value::Str(name), _) => {
                            vec![self.portable(&path::join(
                                &self.world().roots().real(&binary.source_folder),
                                name,
                            ))]
                        }
                        (_, Some(Object::Processed(list))) => {
                            list.outputs_in(&format!("{}.p", binary.names.output))
                        }
                        _ => self.paths(std::slice::from_ref(arg))?,
                    };
                    for file in files.iter().filter(|file| Language::of(file).is_some()) {
                        let compile = binary.compiles.iter().find(|(source, _)| source == file);
                        let missing = || {
                            arg.span.error(format!(
                                "`{}` is no source of `{}`",
                                self.real(file),
                                binary.name
                            ))
                        };
                        objects.push(compile.ok_or_else(missing)?.1.clone());
                    }
                }
                extracted(Extracted { objects, has_cpp: binary.has_cpp })
            }
            _ => return Err(no_method("build target", call)),
        })
    }
}
