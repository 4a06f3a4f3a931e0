//! Checks that each `#[repr(C)]` struct that kernels take has the layout of its twin in CUDA.
//!
//! Twins have one name, and fields of the same names. The layout of the Rust struct is worked out
//! from its source, and becomes assertions that are compiled with each module that has the twin.
//! The twin lies in the same operation's folder, or in the shared headers of `cuda/`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// The structs of this file go to the driver, and to no kernel.
const DRIVER: &str = "src/engine/cuda/driver.rs";
/// What a type parameter stands for on both sides, unless a field gives it a type.
const ANY_TYPE: &str = "u64";

struct Struct {
    file: PathBuf,
    /// The folder that it was found under.
    folder: PathBuf,
    name: String,
    parameter: Option<String>,
    least_alignment: usize,
    /// The name and the type of each.
    fields: Vec<(String, String)>,
    has_twin: bool,
}

struct Layout {
    size: usize,
    alignment: usize,
    /// The name, the offset and the size of each field that takes room.
    fields: Vec<(String, usize, usize)>,
}

pub struct Twins(Vec<Struct>);

impl Twins {
    /// Reads the structs of the operations in these folders, and those that the engine gives them.
    pub fn read(operations: &[PathBuf]) -> Result<Self> {
        let mut structs = Vec::new();
        for folder in operations.iter().chain([&PathBuf::from("src/engine/cuda")]) {
            let mut paths = vec![folder.clone()];
            while let Some(path) = paths.pop() {
                // Vector code may fix a layout for its own sake.
                if path.is_dir() && !path.ends_with("cpu") {
                    for entry in fs::read_dir(path)? {
                        paths.push(entry?.path());
                    }
                } else if path.extension() == Some("rs".as_ref()) && path != Path::new(DRIVER) {
                    for item in
                        without_comments(&fs::read_to_string(&path)?).split("#[repr(C").skip(1)
                    {
                        let item = parse(&path, folder, item);
                        structs.extend(item.with_context(|| format!("in {}", path.display()))?);
                    }
                }
            }
        }
        Ok(Self(structs))
    }

    /// The C++ that checks every twin in a module of the operation in `folder`.
    pub fn assertions(&mut self, module: &Path, folder: &Path) -> Result<String> {
        let mut code = String::new();
        for (file, source) in included(module, folder)? {
            for index in 0..self.0.len() {
                let rust = &self.0[index];
                let may_pair = rust.folder == folder || file.starts_with("cuda");
                let Some(twin) = twin_type(&source, &rust.name).filter(|_| may_pair) else {
                    continue;
                };
                let place = format!("{} in {}", rust.name, rust.file.display());
                let layout = self.layout_of_struct(rust, ANY_TYPE).context(place.clone())?;
                code += &check_function(index, &twin, &place, &layout);
                self.0[index].has_twin = true;
            }
        }
        Ok(code)
    }

    /// Fails if none of the modules so far had a twin for some struct.
    pub fn ensure_all_paired(&self) -> Result<()> {
        let lone = self.0.iter().filter(|rust| !rust.has_twin);
        let lone: Vec<_> =
            lone.map(|rust| format!("{} in {}", rust.name, rust.file.display())).collect();
        ensure!(lone.is_empty(), "no CUDA struct has the name of {}", lone.join(", or "));
        Ok(())
    }

    fn layout_of_struct(&self, rust: &Struct, argument: &str) -> Result<Layout> {
        let (mut end, mut alignment, mut fields) = (0usize, rust.least_alignment, Vec::new());
        for (name, of_type) in &rust.fields {
            let (size, own_alignment) = self.size_and_alignment(rust, argument, of_type)?;
            let offset = end.next_multiple_of(own_alignment);
            (end, alignment) = (offset + size, alignment.max(own_alignment));
            fields.extend((size > 0).then(|| (name.clone(), offset, size)));
        }
        Ok(Layout { size: end.next_multiple_of(alignment), alignment, fields })
    }

    /// For the type of a field of `owner`, whose parameter stands for `argument`.
    fn size_and_alignment(
        &self,
        owner: &Struct,
        argument: &str,
        of_type: &str,
    ) -> Result<(usize, usize)> {
        let resolved =
            |name| if owner.parameter.as_deref() == Some(name) { argument } else { name };
        let (name, inner) = split_generic(resolved(of_type));
        Ok(match name {
            "PhantomData" => (0, 1),
            "u8" | "i8" | "bool" => (1, 1),
            "u16" | "i16" => (2, 2),
            "u32" | "i32" | "f32" => (4, 4),
            "u64" | "i64" | "f64" | "usize" | "isize" => (8, 8),
            _ if name.starts_with('[') => {
                let (item, len) =
                    of_type[1..of_type.len() - 1].rsplit_once("; ").context("slice")?;
                let len: usize = len.parse().with_context(|| format!("{len} must be a number"))?;
                let (size, alignment) = self.size_and_alignment(owner, argument, item)?;
                (len * size, alignment)
            }
            _ => {
                let named = self.0.iter().filter(|rust| rust.name == name);
                let Some(rust) = named.max_by_key(|rust| rust.folder == owner.folder) else {
                    bail!("{name} is neither a number nor a #[repr(C)] struct");
                };
                let layout = self.layout_of_struct(rust, inner.map_or(ANY_TYPE, resolved))?;
                (layout.size, layout.alignment)
            }
        })
    }
}

/// The lines of some Rust, each trimmed.
fn without_comments(source: &str) -> String {
    source.lines().flat_map(|line| [line.split("//").next().unwrap_or(line).trim(), "\n"]).collect()
}

/// Parses what follows `#[repr(C`, as rustfmt leaves it. An enum gives nothing.
fn parse(file: &Path, folder: &Path, item: &str) -> Result<Option<Struct>> {
    let (options, item) = item.split_once(")]").context("an attribute has no end")?;
    let least_alignment = match options.strip_prefix(", align(") {
        Some(bytes) => bytes.trim_end_matches(')').parse()?,
        None if options.is_empty() => 1,
        None => bail!("the layout of repr(C{options}) is unknown"),
    };
    let mut lines = item.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let head = lines.next().unwrap_or_default();
    if head.contains("enum ") {
        return Ok(None);
    }
    let name = head.split_once("struct ").and_then(|(_, name)| name.strip_suffix(" {"));
    let (name, parameter) = split_generic(name.with_context(|| format!("{head} has no fields"))?);
    let field = |line: &str| {
        let (name, of_type) = line.strip_suffix(',')?.split_once(": ")?;
        Some((name.rsplit(' ').next()?.to_owned(), of_type.to_owned()))
    };
    let fields: Option<_> = lines.take_while(|&line| line != "}").map(field).collect();
    Ok(Some(Struct {
        file: file.to_owned(),
        folder: folder.to_owned(),
        name: name.to_owned(),
        parameter: parameter.and_then(|bounded| bounded.split(':').next()).map(str::to_owned),
        least_alignment,
        fields: fields.with_context(|| format!("cannot read the fields of {name}"))?,
        has_twin: false,
    }))
}

/// The name before the angle brackets, and what they hold.
fn split_generic(of_type: &str) -> (&str, Option<&str>) {
    let parts = of_type.strip_suffix('>').and_then(|open| open.split_once('<'));
    parts.map_or((of_type, None), |(name, inner)| (name, Some(inner)))
}

/// The path and the text of a module and of each header that it reaches, but for `layout.cuh`.
fn included(module: &Path, folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let (mut files, mut unread) = (Vec::new(), vec![module.to_owned()]);
    while let Some(file) = unread.pop() {
        let source = fs::read_to_string(&file)?;
        if files.iter().any(|(_, read)| *read == source) {
            continue;
        }
        for line in source.lines().filter_map(|line| line.strip_prefix("#include \"")) {
            let header = line.split('"').next().unwrap_or(line);
            let places =
                [file.with_file_name(header), Path::new("cuda").join(header), folder.join(header)];
            unread.extend(places.into_iter().find(|path| path.exists()));
        }
        files.push((file, source));
    }
    Ok(files)
}

/// The type that `source` defines under this name, with some arguments if it is a template.
fn twin_type(source: &str, name: &str) -> Option<String> {
    if source.contains(&format!("\nusing {name} = ")) {
        return Some(name.to_owned());
    }
    let source = source.replace(">\nstruct ", "> struct ");
    let opening = format!(" {name} {{");
    let head = source.lines().find_map(|line| {
        let (head, _) = line.split_once(&opening)?;
        (head.starts_with("struct") || head.starts_with("template <")).then_some(head)
    })?;
    let Some(parameters) = head.strip_prefix("template <") else { return Some(name.to_owned()) };
    let parameters = parameters.split('>').next()?.split(", ");
    let argument = |parameter: &str| if parameter.starts_with("class ") { ANY_TYPE } else { "1" };
    Some(format!("{name}<{}>", parameters.map(argument).collect::<Vec<_>>().join(", ")))
}

/// A function that is never called, and compiles only if the twin has this layout. Its binding
/// counts the twin's fields, since one more might hide in the padding.
fn check_function(index: usize, twin: &str, place: &str, layout: &Layout) -> String {
    let Layout { size, fields, .. } = layout;
    let names: Vec<&str> = fields.iter().map(|(name, ..)| &**name).collect();
    let mut code = format!(
        "DEVICE void check_twin_{index}(const {twin}& cuda_twin) {{
    [[maybe_unused]] const auto& [{}] = cuda_twin; // The fields of {place}.
    static_assert(sizeof({twin}) == {size}, \"{place} has {size} bytes\");\n",
        names.join(", ")
    );
    for (name, offset, size) in fields {
        code += &format!(
            "    static_assert(__INTADDR__(&(({twin}*)0)->{name}) == {offset} && \
             sizeof(cuda_twin.{name}) == {size}, \
             \"{place} has {name} in {size} bytes at offset {offset}\");\n"
        );
    }
    code + "}\n"
}
