//! What a case's `test.json` asks for, as it applies to GCC on Linux.

use crate::support::files_below;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Expected {
    env: BTreeMap<String, String>,
    do_not_set_opts: Vec<String>,
    matrix: Matrix,
    installed: Vec<Installed>,
}

/// No case of the pinned version puts a condition on a value, so one is an error here.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Matrix {
    options: BTreeMap<String, Vec<Choice>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    val: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Installed {
    r#type: String,
    file: String,
    platform: Option<String>,
}

impl Expected {
    pub fn read(case: &Path) -> Self {
        let text = std::fs::read(case.join("test.json"));
        text.map_or_else(|_| Self::default(), |text| serde_json::from_slice(&text).unwrap())
    }

    /// Meson's own runner adds one, which makes `testcase` a keyword.
    pub fn variables(&self) -> Vec<(String, String)> {
        let runner = ("MESON_RUNNING_IN_PROJECT_TESTS".into(), "1".into());
        self.env.clone().into_iter().chain([runner]).collect()
    }

    /// The folders that Meson's own runner sets, and the first entry of the matrix.
    pub fn options(&self) -> Vec<String> {
        let folders = [("prefix", "/usr"), ("libdir", "lib")]
            .into_iter()
            .filter(|(name, _)| !self.do_not_set_opts.iter().any(|unset| unset == name))
            .map(|(name, value)| format!("-D{name}={value}"));
        let first = self.matrix.options.iter().map(|(name, choices)| match &choices[0].val {
            Value::String(text) => format!("-D{name}={text}"),
            other => format!("-D{name}={other}"),
        });
        folders.chain(first).collect()
    }

    /// What is missing from the install tree, and what is too much.
    pub fn faults_of(&self, stage: &Path) -> Vec<String> {
        let name = |file: &Path| file.strip_prefix(stage).unwrap().display().to_string();
        let found: BTreeSet<_> = files_below(stage).iter().map(|file| name(file)).collect();
        let (mut faults, mut extra) = (Vec::new(), found.clone());
        for entry in &self.installed {
            let Some(wanted) = entry.name(&found) else { continue };
            let path = stage.join(&wanted);
            let is_there = match entry.r#type.as_str() {
                "dir" => path.is_dir(),
                "link" => path.is_symlink(),
                _ => found.contains(&wanted),
            };
            faults.extend((!is_there).then(|| format!("no {} {wanted}", entry.r#type)));
            extra.retain(|file| !Path::new(file).starts_with(&wanted));
        }
        faults.into_iter().chain(extra.iter().map(|file| format!("extra {file}"))).collect()
    }
}

impl Installed {
    /// `None` if it is only for other systems.
    fn name(&self, found: &BTreeSet<String>) -> Option<String> {
        if matches!(self.platform.as_deref(), Some("msvc" | "cygwin" | "windows")) {
            return None;
        }
        Some(match self.r#type.as_str() {
            "pdb" | "implib" | "implibempty" => return None,
            "file" | "exe" | "dir" | "link" => self.file.clone(),
            "expr" => self.file.replace("?lib", "lib").replace("?so", ".so"),
            "shared_lib" => {
                let (folder, name) = self.file.rsplit_once('/').unwrap();
                format!("{folder}/lib{name}.so")
            }
            // The folder depends on which Python the tool finds.
            "python_file" => {
                let (start, end) = self.file.split_once("@PYTHON_PURELIB@").unwrap();
                let end = format!("-packages{end}");
                let is_it = |file: &&String| file.starts_with(start) && file.ends_with(&end);
                found.iter().find(is_it).unwrap_or(&self.file).clone()
            }
            other => panic!("test.json has the unknown type `{other}`"),
        })
    }
}

#[test]
fn missing_and_extra_files_are_faults() {
    let list = r#"{ "installed": [
        { "type": "expr", "file": "usr/?liba?so" }, { "type": "pdb", "file": "usr/a" },
        { "type": "dir", "file": "usr/share" }, { "type": "link", "file": "usr/b" }
    ] }"#;
    let case = crate::support::Fixture::new("").with("test.json", list);
    let faults = || Expected::read(&case.project).faults_of(&case.path("stage"));
    case.shell("mkdir -p stage/usr/share; cd stage/usr; touch liba.so share/any; ln -s liba.so b");
    assert_eq!(faults(), [""; 0]);
    case.shell("cd stage/usr; rm -r liba.so share b; touch b c");
    assert_eq!(
        faults(),
        ["no expr usr/liba.so", "no dir usr/share", "no link usr/b", "extra usr/c"]
    );
}
