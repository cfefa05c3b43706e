//! From the paths and files that build files name to portable paths, and back.

use super::interpreter::Interpreter;
use super::objects::{File, Includes, Object, Source};
use super::{Arg, Call, Value};
use crate::base::{Error, Result, Roots, limits, path};
use std::rc::Rc;
use std::sync::Arc;

impl Interpreter<'_> {
    pub fn real(&self, portable: &str) -> String {
        path::normalize(&self.world().roots().real(portable))
    }

    pub fn source_folder(&self) -> String {
        self.portable(&path::join(
            &self.world().roots().real(&self.project.source),
            &self.project.subdir,
        ))
    }

    pub fn build_folder(&self) -> String {
        path::resolve(&self.project.build, &self.project.subdir)
    }

    /// A path that leaves its root by `..` moves with that root.
    pub fn portable(&self, real: &str) -> String {
        let roots = self.world().roots();
        match roots.portable(&path::normalize(real)) {
            outside if path::is_absolute(&outside) => {
                let root = roots.links().find(|(_, root)| path::is_within(real, root));
                root.map_or(outside.clone(), |(link, root)| {
                    path::join(link, &path::relative(&outside, root))
                })
            }
            inside => inside,
        }
    }

    /// What `written` means in the present build file.
    pub fn locate(&self, written: &str) -> String {
        let root = self.world().roots().real(&self.project.source);
        self.portable(&path::join(&path::join(&root, &self.project.subdir), written))
    }

    /// What an earlier build left in the build folder does not count, since a first one lacks it.
    fn is_visible(&self, file: &str) -> bool {
        !Roots::is_built(file) || self.performed.contains(file)
    }

    pub fn is_file(&self, file: &str) -> bool {
        self.configured.files.contains_key(file)
            || self.is_visible(file) && self.world().is_file(file)
    }

    pub fn is_folder(&self, folder: &str) -> bool {
        match Roots::is_built(folder) {
            true if folder.is_empty() || self.configured.folders.contains(folder) => true,
            true => self.performed.iter().any(|file| path::is_within(path::parent(file), folder)),
            false => self.world().is_folder(folder),
        }
    }

    pub fn is_program(&self, file: &str) -> bool {
        match self.configured.files.get(file) {
            Some((_, executable)) => *executable,
            None => self.is_visible(file) && self.world().is_program(file),
        }
    }

    pub fn read(&self, file: &str) -> Result<Arc<[u8]>> {
        match self.configured.files.get(file) {
            Some((bytes, _)) => Ok(bytes.clone()),
            None if self.is_visible(file) => {
                self.world().read(file, limits::EMBED_BYTES).map(Arc::from)
            }
            None => Err(Error::invalid(format!("`{file}` is not there until the build has run"))),
        }
    }

    /// Notes a folder that has to be in the build folder, and those above it.
    pub fn make_folder(&mut self, mut folder: &str) {
        while path::stays_inside(folder) && self.configured.folders.insert(folder.to_owned()) {
            folder = path::parent(folder);
        }
    }

    pub fn built_file(&self, path: &str) -> Value {
        let written = path::file_name(path).to_owned();
        Object::File(Rc::new(File { path: path.into(), written, shown: path.into() })).into()
    }

    /// A file, or the name of one that exists.
    pub fn file(&self, arg: &Arg) -> Result<Rc<File>> {
        if let Some(Object::File(file)) = arg.object() {
            return Ok(file.clone());
        }
        let written = arg.str().map_err(|_| arg.expected("a file or its name"))?;
        let path = self.locate(written);
        if !Roots::is_built(&path) && !self.is_file(&path) {
            let names = self.world().list(path::parent(&path));
            let error = arg.span.error(format!("cannot find the file `{}`", self.real(&path)));
            return Err(
                error.suggest(path::file_name(&path), names.iter().map(|(name, _)| name.as_str()))
            );
        }
        Ok(Rc::new(File {
            path,
            written: written.into(),
            shown: path::join(&self.build_folder(), written),
        }))
    }

    /// The files that a target makes.
    pub fn outputs_of(object: &Object) -> Option<Vec<String>> {
        Some(match object {
            Object::Binary(binary) | Object::Both(binary, _) => vec![binary.names.output.clone()],
            Object::Custom(custom) => custom.outputs.clone(),
            Object::Output(custom, index) => vec![custom.outputs[*index].clone()],
            Object::Extracted(extracted) => extracted.objects.clone(),
            _ => return None,
        })
    }

    /// The paths of files, of programs, and of what targets make.
    pub fn paths(&self, args: &[Arg]) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for arg in args {
            match (arg.object(), arg.object().and_then(Self::outputs_of)) {
                (_, Some(outputs)) => paths.extend(outputs),
                (Some(Object::Program(program)), _) => paths.push(self.portable(&program.path)),
                _ => paths.push(self.file(arg)?.path.clone()),
            }
        }
        Ok(paths)
    }

    pub fn sources(&self, args: &[Arg]) -> Result<Vec<Source>> {
        let mut sources = Vec::with_capacity(args.len());
        for arg in args {
            match arg.object() {
                Some(Object::Processed(list)) => sources.push(Source::Processed(list.clone())),
                Some(made @ (Object::Custom(_) | Object::Output(..))) => {
                    sources.extend(Self::outputs_of(made).into_iter().flatten().map(Source::Made))
                }
                _ => sources
                    .extend(self.paths(std::slice::from_ref(arg))?.into_iter().map(Source::File)),
            }
        }
        Ok(sources)
    }

    pub fn include_directories(&self, args: &[Arg], system: bool) -> Result<Rc<Includes>> {
        let pair = |arg: &Arg| {
            let written = arg.str()?;
            let source = self.locate(written);
            let twin = Some(path::resolve(&self.build_folder(), written));
            let twin = twin.filter(|twin| twin.is_empty() || path::stays_inside(twin));
            let is_for_later = Roots::is_built(&source);
            if !is_for_later
                && !self.is_folder(&source)
                && !twin.as_ref().is_some_and(|twin| self.is_folder(twin))
            {
                return Err(arg
                    .span
                    .error(format!("cannot find the folder `{}`", self.real(&source))));
            }
            Ok((source, twin))
        };
        Ok(Rc::new(Includes { folders: args.iter().map(pair).collect::<Result<_>>()?, system }))
    }

    /// The keyword `include_directories`, which also takes strings.
    pub fn includes(&self, call: &Call) -> Result<Vec<Rc<Includes>>> {
        let read = |arg: &Arg| match arg.object() {
            Some(Object::Includes(includes)) => Ok(includes.clone()),
            _ => self.include_directories(std::slice::from_ref(arg), false),
        };
        call.list("include_directories").iter().map(read).collect()
    }

    /// Compilers run in the build folder, and reach the sources through its links.
    pub fn portable_flags(&self, flags: Vec<String>) -> Vec<String> {
        let roots = self.world().roots();
        let mut is_used_at_run_time = false;
        let portable = |flag: String| {
            let follows = std::mem::replace(
                &mut is_used_at_run_time,
                flag == "-D" || flag.ends_with("rpath"),
            );
            let option = ["-isystem", "-iquote", "-idirafter", "-include"]
                .into_iter()
                .find(|it| flag.starts_with(it));
            match option.unwrap_or("") {
                _ if follows
                    || !flag.contains('/')
                    || flag.starts_with("-D")
                    || flag.contains("rpath") =>
                {
                    flag
                }
                option => [option, &roots.linked_text(&flag[option.len()..])].concat(),
            }
        };
        flags.into_iter().filter(|flag| !flag.is_empty()).map(portable).collect()
    }

    pub fn flags(&self, call: &Call, key: &str) -> Result<Vec<String>> {
        Ok(self.portable_flags(call.strings(key)?))
    }
}
