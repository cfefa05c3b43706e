//! From what a pass without guesses has declared to targets.

mod arguments;
mod exports;
mod frozen;
mod headers;
mod product;

pub use frozen::filling;
pub use product::{reached, shared_libraries};

use super::Evaluated;
use super::interpreter::Interpreter;
use super::objects::{Binary, Side};
use crate::base::{Map, Result, Span};
use crate::model::{Body, Delivery, Interface, Reach, Settings, Step, Target, TargetId, Test, Use};
use std::rc::Rc;

pub struct Declared {
    pub name: String,
    pub span: Span,
    pub what: What,
    /// Files that have to be made first, and other targets by their places.
    pub needs: Vec<String>,
    pub goals: Vec<usize>,
    pub is_default: bool,
    pub is_named: bool,
}

pub enum What {
    Binary(Rc<Binary>),
    Step(Step),
    Test(Test),
    Alias,
}

impl Declared {
    pub fn new(name: &str, span: &Span, what: What, is_default: bool) -> Self {
        let (needs, goals) = Default::default();
        Self {
            name: name.into(),
            span: span.clone(),
            what,
            needs,
            goals,
            is_default,
            is_named: true,
        }
    }

    pub fn is_binary(&self) -> bool {
        matches!(self.what, What::Binary(_))
    }

    fn outputs(&self) -> Vec<&String> {
        match &self.what {
            What::Binary(binary) => {
                let (names, objects) =
                    (&binary.names, binary.compiles.iter().map(|(_, object)| object));
                let aliases = names.aliases.iter().map(|(link, _)| link);
                objects.chain(aliases).chain(&names.import_library).chain([&names.output]).collect()
            }
            What::Step(step) => step.outputs.iter().collect(),
            What::Test(_) | What::Alias => Vec::new(),
        }
    }
}

/// The place of the target that makes each file.
pub type Makers<'a> = Map<&'a str, usize>;

fn uses<'a>(
    files: impl IntoIterator<Item = &'a String>,
    goals: &[usize],
    reach: Reach,
    makers: &Makers,
) -> Vec<Use> {
    let mut places = Vec::from_iter(
        files.into_iter().filter_map(|file| makers.get(file.as_str())).chain(goals).copied(),
    );
    places.sort_unstable();
    places.dedup();
    places.into_iter().map(|place| Use { target: TargetId(place), reach }).collect()
}

pub fn finish(mut it: Interpreter) -> Result<Evaluated> {
    it.lay_out()?;
    let declared = &it.plan.targets;
    let outputs = declared
        .iter()
        .enumerate()
        .flat_map(|(place, it)| it.outputs().into_iter().map(move |file| (file.as_str(), place)));
    let makers: Makers = outputs.collect();
    if let Some((file, &place)) =
        it.configured.files.keys().find_map(|file| makers.get_key_value(file.as_str()))
    {
        return Err(declared[place]
            .span
            .error(format!("`{file}` is a configured file too"))
            .hint("rename one of them"));
    }
    let headers = headers::Headers::new(declared, &makers);
    let (mut targets, mut named, mut default) = (Vec::new(), Vec::new(), Vec::new());
    for (place, one) in declared.iter().enumerate() {
        let (mut side, mut public, mut is_named) = (Side::Host, Settings::default(), one.is_named);
        let mut used = uses(&one.needs, &one.goals, Reach::Order, &makers);
        let body = match &one.what {
            What::Binary(binary) => {
                let product = product::of(&it, binary, &headers);
                let sources = product.compiles.iter().map(|(source, _)| source);
                let files = sources
                    .chain(&product.headers)
                    .chain(&product.objects)
                    .chain(&product.link_inputs);
                used.extend(
                    uses(files, &[], Reach::Order, &makers)
                        .into_iter()
                        .filter(|used| used.target.0 != place),
                );
                if it.task.exports {
                    public = exports::of_library(binary, &product, &mut used, &makers);
                }
                side = binary.side;
                Body::Product(Box::new(product))
            }
            What::Step(step) => {
                used.extend(uses(
                    step.inputs.iter().chain(&step.after),
                    &[],
                    Reach::Order,
                    &makers,
                ));
                let aliases = |file: &String| match makers
                    .get(file.as_str())
                    .map(|&place| &declared[place].what)
                {
                    Some(What::Binary(binary)) => {
                        Vec::from_iter(binary.names.aliases.iter().map(|(link, _)| link.clone()))
                    }
                    _ => Vec::new(),
                };
                // A library is loaded by the name of one of its links.
                let mut step = step.clone();
                step.after.extend(Vec::from_iter(
                    step.inputs.iter().chain(&step.after).flat_map(aliases),
                ));
                Body::Step(step)
            }
            What::Test(test) => {
                let test = it
                    .plan
                    .test_setup
                    .as_ref()
                    .map_or(Some(test.clone()), |setup| setup.apply(test.clone()));
                is_named = test.is_some();
                test.map_or(Body::Interface(Interface::Alias), Body::Test)
            }
            What::Alias => Body::Interface(Interface::Alias),
        };
        named.extend(is_named.then_some(TargetId(place)));
        default.extend(one.is_default.then_some(TargetId(place)));
        let (name, span) = (one.name.clone(), one.span.clone());
        targets.push(Target { name, span, body, layout: it.layout(side), uses: used, public });
    }
    let own = targets.len();
    if it.task.exports {
        targets.extend(exports::of_variables(&it, &makers));
    }
    let options = &it.project.options;
    Ok(Evaluated {
        exported: (own..targets.len()).map(TargetId).collect(),
        options: it.option_values(),
        delivery: Delivery {
            prefix: options.folder("prefix"),
            libdir: options.folder("libdir"),
            strip: options.flag("strip"),
            parcels: it.plan.parcels.clone(),
            scripts: it.plan.install_scripts.clone(),
        },
        frozen: frozen::of(&it),
        remarks: it.remarks.clone(),
        targets,
        named,
        default,
    })
}
