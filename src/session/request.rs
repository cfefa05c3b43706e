//! What a caller asks for, and the settings files that fill in the rest.

use super::remote::{self, RemoteRequest};
use crate::base::{Error, Result, limits, path, text};
use crate::probe::Given;
use crate::recipe::schema::{Key, Shape, key};
use crate::recipe::{self, Entry, Node};
use crate::remote::Access;
use crate::store::Store;
use crate::sys::{fs, host};
use crate::toolchain;
use std::sync::Arc;

const DEFAULT_CACHE_LIMIT: u64 = 10 << 30;

pub const KEYS: &[Key] = &[
    key("cache", Shape::Text, "the cache's folder"),
    key("cache_limit", Shape::Text, "the cache's greatest size, such as `10G`"),
    key("downloads", Shape::Text, "the folder of source archives"),
    key("jobs", Shape::Integer, "how many actions run at once"),
    key("profile", Shape::Text, "the default profile"),
    key("toolchain", Shape::Text, "the default toolchain"),
    key("build_toolchain", Shape::Text, "the toolchain for tools that the build runs"),
    key("offline", Shape::Bool, "whether to do without downloads"),
    key("remote", Shape::Text, "the URL of a Remote Execution API server"),
    key("remote_write", Shape::Bool, "whether to send results to that server"),
    key("remote_exec", Shape::Bool, "whether to run actions on its workers"),
    key("remote_jobs", Shape::Integer, "how many actions run there at once"),
    key("remote_timeout", Shape::Integer, "how many seconds the server may cost"),
    key("remote_platform", Shape::Map, "properties that its workers must have"),
    key("remote_ca", Shape::Text, "the certificate authority to trust"),
    key("remote_cert", Shape::Text, "this client's certificate"),
    key("remote_key", Shape::Text, "this client's key"),
    key("options", Shape::Map, "values for the recipe's options"),
    key("sources", Shape::Map, "checkouts to use in place of pinned sources"),
];

/// What is `None` comes from `.tepui/config.toml`, then the user's settings, then the default.
/// Relative paths start from the current folder.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Where the search for a recipe starts, and goes upward from.
    pub start: Option<String>,
    pub build_folder: Option<String>,
    /// A later value for the same option wins.
    pub options: Vec<(String, String)>,
    /// Each toolchain is built in each profile.
    pub profiles: Vec<String>,
    pub toolchains: Vec<String>,
    /// For tools that the build runs.
    pub build_toolchain: Option<String>,
    /// Checkouts to use in place of pinned sources, by name.
    pub sources: Vec<(String, String)>,
    pub jobs: Option<usize>,
    pub cache: Option<String>,
    pub cache_limit: Option<u64>,
    pub no_cache: bool,
    /// One ordinary compiler call per file.
    pub plain: bool,
    pub offline: bool,
    pub keep_going: bool,
    pub dry_run: bool,
    /// The file to describe the build in.
    pub provenance: Option<String>,
    pub remote: RemoteRequest,
}

/// A [`Request`] with everything filled in, and every path absolute.
#[derive(Clone)]
pub struct Settings {
    pub here: String,
    pub start: String,
    pub build_folder: Option<String>,
    pub options: Vec<Given>,
    pub variants: Vec<Variant>,
    /// Whether a flag or a settings file names the profile.
    pub is_profile_chosen: bool,
    pub build_toolchain: String,
    pub sources: Vec<Given>,
    pub jobs: Option<usize>,
    pub store: Arc<Store>,
    pub downloads: String,
    pub offline: bool,
    pub remote: Option<Access>,
}

/// One toolchain in one profile. Each has a build folder.
#[derive(Clone, serde::Serialize)]
pub struct Variant {
    pub name: String,
    pub toolchain: String,
    pub profile: String,
}

/// Sorted by name, so that two runs lock their folders in the same order.
fn variants(toolchains: &[String], profiles: &[String]) -> Result<Vec<Variant>> {
    let pairs = toolchains
        .iter()
        .flat_map(|toolchain| profiles.iter().map(move |profile| (toolchain, profile)));
    let variant = |(choice, profile): (&String, &String)| {
        let name = toolchain::name(choice);
        let toolchain = if toolchain::is_file(choice) { choice } else { name }.to_owned();
        Variant { name: format!("{name}-{profile}"), toolchain, profile: profile.clone() }
    };
    let mut variants: Vec<_> = pairs.map(variant).collect();
    variants.sort_by(|a, b| a.name.cmp(&b.name));
    variants.dedup_by(|a, b| (&a.toolchain, &a.profile) == (&b.toolchain, &b.profile));
    match variants.array_windows().find(|[a, b]| a.name == b.name) {
        Some([a, b]) => {
            let message = format!(
                "`{}` and `{}` would share the build folder `{}`",
                a.toolchain, b.toolchain, a.name
            );
            Err(Error::invalid(message).hint("rename one of them"))
        }
        None => Ok(variants),
    }
}

/// One settings file.
pub struct Layer {
    pub document: Node,
    /// Where its paths start from.
    pub folder: String,
    /// Whether it is the user's own, and not a project's.
    pub is_users: bool,
}

pub fn parse_cache_limit(size: &str) -> Result<u64> {
    text::parse_size(size).ok_or_else(|| {
        Error::invalid(format!("`{size}` is no size"))
            .hint("write a whole number and a unit, such as `500M` or `10G`")
    })
}

/// An XDG base folder.
fn user_folder(variable: &str, in_home: &str) -> Option<String> {
    let base = host::variable(variable).filter(|folder| path::is_absolute(folder));
    Some(path::join(&base.or_else(|| Some(path::join(&host::home()?, in_home)))?, "tepui"))
}

/// Where settings may be, the nearest first. Each comes with the other fields of its [`Layer`].
pub fn settings_files(start: &str) -> impl Iterator<Item = (String, String, bool)> {
    let project = path::upward(start)
        .map(|folder| (path::join(folder, ".tepui/config.toml"), folder.to_owned(), false));
    let user = user_folder("XDG_CONFIG_HOME", ".config")
        .map(|folder| (path::join(&folder, "config.toml"), folder, true));
    project.chain(user)
}

fn layers(start: &str) -> Result<Vec<Layer>> {
    let read = |(file, folder, is_users): (String, String, bool)| {
        let document =
            recipe::parse(&file, &mut |file| fs::read_input(file, limits::RECIPE_BYTES))?;
        recipe::check_table(&document, KEYS, "the settings", &document.span)?;
        Ok(Layer { document, folder, is_users })
    };
    settings_files(start).filter(|(file, ..)| fs::is_file(file)).map(read).collect()
}

/// A path in a settings file, where no shell has expanded `~`.
pub fn locate(node: &Node, folder: &str) -> Result<String> {
    Ok(match (node.text()?.strip_prefix("~/"), host::home()) {
        (Some(rest), Some(home)) => path::resolve(&home, rest),
        _ => path::resolve(folder, node.text()?),
    })
}

impl Settings {
    pub fn new(request: &Request) -> Result<Self> {
        let here = host::current_folder()?;
        let start = path::join(&here, request.start.as_deref().unwrap_or_default());
        if !fs::is_folder(&start) {
            return Err(Error::invalid(format!("cannot find the folder `{start}`"))
                .hint("`-C` takes the folder of a recipe"));
        }
        let start = fs::canonical(&start)?;
        let layers = layers(&start)?;
        let nearest = |key: &str| {
            layers.iter().find_map(|layer| Some((layer.document.get(key)?, &layer.folder)))
        };
        let text = |key: &str| nearest(key).map(|(node, _)| node.spell()).transpose();
        let folder =
            |key: &str| nearest(key).map(|(node, folder)| locate(node, folder)).transpose();
        let absolute = |path: &String| path::tidy(&path::join(&here, path));

        let given = |key: &str, read: &dyn Fn(&Node, &str) -> Result<String>| {
            let mut all = Vec::new();
            for Layer { document, folder, .. } in layers.iter().rev() {
                let shared = !fs::is_file(&path::join(folder, recipe::FILE_NAME));
                for Entry { key, span, value } in document.get(key).map_or(&[][..], Node::entries) {
                    all.push(Given {
                        name: key.clone(),
                        value: read(value, folder)?,
                        span: Some(span.clone()),
                        shared,
                    });
                }
            }
            Ok::<_, Error>(all)
        };
        let typed =
            |name: &String, value| Given { name: name.clone(), value, span: None, shared: false };
        let mut options = given("options", &|node, _| node.spell())?;
        let mut sources = given("sources", &locate)?;
        options.extend(request.options.iter().map(|(name, value)| typed(name, value.clone())));
        sources.extend(request.sources.iter().map(|(name, folder)| typed(name, absolute(folder))));

        let toolchain = |given: Option<&String>, key: &str| match (given, text(key)?) {
            (Some(choice), _) => {
                Ok(if toolchain::is_file(choice) { absolute(choice) } else { choice.clone() })
            }
            (None, Some(choice)) if toolchain::is_file(&choice) => {
                Ok(folder(key)?.unwrap_or(choice))
            }
            (None, choice) => Ok::<_, Error>(choice.unwrap_or_else(|| "native".into())),
        };
        let given = request
            .toolchains
            .iter()
            .map(Some)
            .chain(request.toolchains.is_empty().then_some(None));
        let toolchains =
            given.map(|given| toolchain(given, "toolchain")).collect::<Result<Vec<_>>>()?;
        let usual = vec![text("profile")?.unwrap_or_else(|| "debug".into())];
        let profiles = if request.profiles.is_empty() { &usual } else { &request.profiles };
        let jobs = nearest("jobs").map(|(node, _)| {
            node.spell()?
                .parse()
                .ok()
                .filter(|&jobs| jobs > 0)
                .ok_or_else(|| node.span.error("`jobs` must be at least 1"))
        });
        let limit = nearest("cache_limit")
            .map(|(node, _)| parse_cache_limit(node.text()?).map_err(|error| error.at(&node.span)));
        let limit =
            host::variable("TEPUI_CACHE_LIMIT").map(|size| parse_cache_limit(&size)).or(limit);
        let cache = request
            .cache
            .clone()
            .or_else(|| host::variable("TEPUI_CACHE"))
            .as_ref()
            .map(absolute)
            .or(folder("cache")?)
            .or_else(|| user_folder("XDG_CACHE_HOME", ".cache"));
        let cache = cache.ok_or_else(|| {
            Error::invalid("there is no home folder for the cache")
                .hint("name a folder with `--cache`")
        })?;
        Ok(Self {
            build_folder: request.build_folder.as_ref().map(absolute),
            is_profile_chosen: !request.profiles.is_empty() || nearest("profile").is_some(),
            variants: variants(&toolchains, profiles)?,
            build_toolchain: toolchain(request.build_toolchain.as_ref(), "build_toolchain")?,
            jobs: request.jobs.or(jobs.transpose()?),
            downloads: folder("downloads")?.unwrap_or_else(|| path::join(&cache, "downloads")),
            store: Arc::new(Store::new(
                &cache,
                request.cache_limit.or(limit.transpose()?).unwrap_or(DEFAULT_CACHE_LIMIT),
            )),
            offline: request.offline || text("offline")?.is_some_and(|offline| offline == "true"),
            remote: remote::access(&request.remote, &layers, &here)?,
            here,
            start,
            options,
            sources,
        })
    }

    /// The nearest recipe at or above the starting folder, or else that folder's `meson.build`.
    pub fn find_recipe(&self) -> Result<String> {
        let recipes = path::upward(&self.start).map(|folder| path::join(folder, recipe::FILE_NAME));
        let mut files = recipes.chain([path::join(&self.start, recipe::MESON_FILE)]);
        files.find(|file| fs::is_file(file)).ok_or_else(|| {
            let error = Error::invalid(format!(
                "cannot find `{}` in `{}` or above it",
                recipe::FILE_NAME,
                self.start
            ));
            error.hint("go to a project, or name its folder with `-C`")
        })
    }

    /// It may not exist yet. With several variants, `-B` names the folder that holds theirs.
    pub fn build_folder(&self, project: &str, variant: &Variant) -> String {
        match (&self.build_folder, self.is_matrix()) {
            (Some(folder), false) => folder.clone(),
            (Some(folder), true) => path::join(folder, &variant.name),
            (None, _) => path::join(project, &format!("build/{}", variant.name)),
        }
    }

    pub fn is_matrix(&self) -> bool {
        self.variants.len() > 1
    }

    /// For a command that has one answer.
    pub fn only_variant(&self) -> Result<&Variant> {
        let [variant] = &self.variants[..] else {
            let error = Error::invalid("this command takes one toolchain and one profile");
            return Err(error.hint("`build`, `test`, `install`, `verify` and `clean` take several"));
        };
        Ok(variant)
    }
}
