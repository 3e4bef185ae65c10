//! XPath 1.0 over XML text. As in Hive, a name in a path matches whatever its namespace.

use arrow::array::ArrayRef;
use datafusion::logical_expr::ColumnarValue;
use sxd_document::dom::{Document, Element};
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, Value, XPath};

use super::adapters::{Batch, Output, Pieces, Sink, Views, Writer};
use super::{Function, Scalar};
use crate::error::{Error, Result};
use crate::types::Type;

/// The XPath library recurses over both the document and the path.
const MAX_DEPTH: usize = 256;
const MAX_PATH_BYTES: usize = 4096;
const MAX_PATH_BRACKETS: usize = 64;

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "xpath(xml, path)",
            "The values of the text nodes and attributes that the path selects.",
            |_| Ok(selecting(Type::array(Type::String), push_values)),
        )
        .example("xpath('<a><b>1</b><b>2</b></a>', 'a/b/text()')", r#"["1","2"]"#),
        Function::scalar("xpath_boolean(xml, path)", "Whether the path is true or selects a node.", |_| {
            Ok(converting(|value| value.boolean()))
        })
        .example("xpath_boolean('<a><b>1</b></a>', 'a/b = 1')", "true"),
        Function::scalar("xpath_double(xml, path)", "The path's value as a double, or NaN.", |_| {
            Ok(converting(|value| value.number()))
        })
        .alias("xpath_number")
        .example("xpath_double('<a><b>1</b></a>', 'a/b div 4')", "0.25"),
        Function::scalar("xpath_float(xml, path)", "The path's value as a float, or NaN.", |_| {
            Ok(converting(|value| value.number() as f32))
        })
        .example("xpath_float('<a>1.5</a>', 'a')", "1.5"),
        Function::scalar("xpath_int(xml, path)", "The path's value as an int, or 0.", |_| {
            Ok(converting(|value| value.number() as i32))
        })
        .example("xpath_int('<a><b>1</b><b>2</b></a>', 'sum(a/b)')", "3"),
        Function::scalar("xpath_long(xml, path)", "The path's value as a bigint, or 0.", |_| {
            Ok(converting(|value| value.number() as i64))
        })
        .example("xpath_long('<a>5000000000</a>', 'a')", "5000000000"),
        Function::scalar("xpath_short(xml, path)", "The path's value as a smallint, or 0.", |_| {
            Ok(converting(|value| value.number() as i32 as i16))
        })
        .example("xpath_short('<a><b/><b/></a>', 'count(a/b)')", "2"),
        Function::scalar("xpath_string(xml, path)", "The text of the first node that the path selects.", |_| {
            Ok(selecting(Type::String, |texts: &mut Views, _, value| {
                texts.push(&value.string());
                texts.check()
            }))
        })
        .example("xpath_string('<a><b id=\"x\"/></a>', 'a/b/@id')", "x"),
    ]
}

fn converting<T: Output + 'static>(convert: fn(&Value) -> T) -> Scalar {
    selecting(T::ty(), move |sink, row, value| {
        convert(value).push(sink, row);
        Ok(())
    })
}

fn selecting<S: Sink>(
    returns: Type,
    push: impl Fn(&mut S, usize, &Value) -> Result<()> + Send + Sync + 'static,
) -> Scalar {
    let kernel = move |args: &[ColumnarValue], rows| -> Result<ArrayRef> {
        let batch = Batch::new(args, rows, &[])?;
        let (xml, path, mut compiled) = (batch.column::<&str>(0)?, batch.column::<&str>(1)?, None);
        batch
            .fill(|sink, row| evaluate(xml.get(row), path.get(row), &mut compiled, &mut |value| push(sink, row, value)))
    };
    Scalar::kernel(vec![Type::String; 2], returns, kernel)
}

fn push_values(pieces: &mut Pieces, _: usize, value: &Value) -> Result<()> {
    let Value::Nodeset(nodes) = value else {
        return Err(
            Error::execution("the path of xpath must select nodes").with_help("use xpath_string or xpath_double")
        );
    };
    let with_values =
        nodes.document_order().into_iter().filter(|node| !matches!(node, Node::Root(_) | Node::Element(_)));
    with_values.for_each(|node| pieces.push(&node.string_value()));
    Pieces::commit(pieces)
}

/// Hands the path's value to `take`, unless a text is empty. `compiled` keeps the last path.
fn evaluate<'a>(
    xml: &str,
    path: &'a str,
    compiled: &mut Option<(&'a str, XPath)>,
    take: &mut dyn FnMut(&Value) -> Result<()>,
) -> Result<Option<()>> {
    if xml.is_empty() || path.is_empty() {
        return Ok(None);
    }
    let (_, xpath) = match compiled {
        Some(last) if last.0 == path => last,
        _ => compiled.insert((path, compile(path)?)),
    };
    let package =
        sxd_document::parser::parse(xml).map_err(|error| Error::execution(format!("the text is not XML: {error}")))?;
    let document = package.as_document();
    simplify(&document)?;
    let mut context = Context::new();
    // The library must know every prefix in the path. No name has a namespace, so none of them matches.
    for (colon, _) in path.match_indices(':') {
        let prefix =
            path[..colon].rsplit(|c: char| !(c.is_alphanumeric() || "-._".contains(c))).next().unwrap_or_default();
        context.set_namespace(prefix, prefix);
    }
    let value = xpath
        .evaluate(&context, document.root())
        .map_err(|error| Error::execution(format!("the path `{path}` failed: {error}")))?;
    take(&value).map(Some)
}

fn compile(path: &str) -> Result<XPath> {
    if path.len() > MAX_PATH_BYTES || path.matches(['(', '[']).count() > MAX_PATH_BRACKETS {
        return Err(Error::limit(format!(
            "an XPath may have {MAX_PATH_BYTES} bytes and {MAX_PATH_BRACKETS} pairs of brackets"
        )));
    }
    Factory::new().build(path).ok().flatten().ok_or_else(|| Error::execution(format!("`{path}` is not an XPath")))
}

/// Drops the namespaces of elements, and joins the texts that the parser splits at each entity.
fn simplify(document: &Document) -> Result<()> {
    let roots = document.root().children().into_iter().filter_map(|child| child.element());
    let mut pending: Vec<(Element, usize)> = roots.map(|root| (root, 1)).collect();
    while let Some((element, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("XML may nest at most {MAX_DEPTH} levels deep")));
        }
        element.set_name(element.name().local_part());
        let children = element.children();
        pending.extend(children.iter().filter_map(|child| Some((child.element()?, depth + 1))));
        let runs = || children.chunk_by(|a, b| a.text().is_some() && b.text().is_some());
        if runs().any(|run| run.len() > 1) {
            element.replace_children(runs().map(|run| {
                match run {
                    [only] => *only,
                    texts => document
                        .create_text(&texts.iter().filter_map(|text| Some(text.text()?.text())).collect::<String>())
                        .into(),
                }
            }));
        }
    }
    Ok(())
}
