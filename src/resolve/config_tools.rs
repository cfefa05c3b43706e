//! Packages that come with a program to describe them, such as `llvm-config` or `sdl2-config`.

use super::fields::Fields;
use super::packages::{Found, Lack, Package};
use super::{Resolver, Step, World, llvm};
use crate::base::text;

impl Resolver<'_> {
    /// Takes the first such program whose version will do.
    pub(super) fn ask_config_tool(
        &mut self,
        name: &str,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<Found> {
        let programs = self.config_tools(name, fields, world)?;
        // By version, since one program is often on `PATH` several times.
        let mut problems = indexmap::IndexMap::new();
        for program in &programs {
            let reply = self.ask_tool(program, &[&["--version"]], fields, world)?.remove(0);
            let (whose, version) = (format!("`{}`", text::shell(program)), reply.stdout.trim());
            let problem = match reply.success {
                true => fields.version_problem(&whose, version)?,
                false => Some(format!("{whose} does not work: {}", reply.stderr.trim())),
            };
            match problem {
                Some(problem) => _ = problems.entry(version.to_owned()).or_insert(problem),
                None if llvm::is_its_tool(name) => {
                    return self.ask_llvm_config(program, version, fields, world);
                }
                None => {
                    let replies =
                        self.ask_tool(program, &[&["--cflags"], &["--libs"]], fields, world)?;
                    if let Some(failed) = replies.iter().find(|reply| !reply.success) {
                        let why = format!("{whose} does not work: {}", failed.stderr.trim());
                        return Ok(Err(Lack::Unfit(why)));
                    }
                    let flags = fields.split_flags(&replies[0].stdout, &replies[1].stdout)?;
                    return Ok(Ok(Package {
                        version: version.into(),
                        flags,
                        variables: Vec::new(),
                    }));
                }
            }
        }
        Ok(Err(if programs.is_empty() {
            Lack::Absent(format!("cannot find the program `{name}`"))
        } else {
            Lack::Unfit(Vec::from_iter(problems.into_values()).join("\n"))
        }))
    }

    /// One that the toolchain names is the only candidate, so that a wrong choice is an error.
    fn config_tools(
        &self,
        name: &str,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<Vec<Vec<String>>> {
        if let Some(tool) = self.toolchain_of(fields)?.programs.get(name) {
            return Ok(vec![self.finder(world).need_tool(tool, "program")?]);
        }
        // Those on `PATH` describe this machine's packages.
        if self.toolchain_of(fields)?.platform.is_some() && !name.contains('/') {
            return Ok(Vec::new());
        }
        let folder = fields.place(world)?.real;
        let names = crate::toolchain::spellings(name);
        Ok(names
            .flat_map(|name| self.finder(world).candidates(&name, &folder))
            .map(|path| vec![path])
            .collect())
    }
}
