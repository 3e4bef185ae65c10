//! `CREATE` and `DROP` of functions and macros.

use itertools::Itertools;

use super::drop::may_be_missing;
use super::{Scope, definition};
use crate::analyzer;
use crate::catalog::{Catalog, FileSystem, Location, PermanentFunction, Transaction};
use crate::error::{Error, Result};
use crate::functions::Registry;
use crate::functions::user::{Definition, Kind, Language, Resource, ResourceKind};
use crate::syntax::ast::{CreateFunction, Name, Path, Returns, TableName, Temporary};
use crate::types::Type;

/// The session's functions after the statement.
pub fn temporary(scope: &Scope, statement: &Temporary) -> Result<Registry> {
    let mut functions = scope.functions.clone();
    match statement {
        Temporary::CreateFunction(create) if create.if_not_exists && functions.is_own(&create.name.table.text) => {}
        Temporary::CreateFunction(create) => {
            let name = &create.name.table.text;
            let (definition, resources) = define(scope, name, create)?;
            let resources = local(&resources, scope.catalog.files())?;
            functions.register(definition.entry(name, functions.host().clone(), resources));
        }
        Temporary::CreateMacro { name, params, body } => {
            definition::check_name(name)?;
            functions.register(analyzer::define_macro(name, params, body, scope.environment())?);
        }
        Temporary::Drop { name, if_exists } if !functions.remove(&name.text) => missing(scope, name, *if_exists)?,
        Temporary::Drop { .. } | Temporary::Reload => {}
    }
    Ok(functions)
}

pub fn create(scope: &Scope, create: &CreateFunction, transaction: &mut Transaction) -> Result<()> {
    let mut database = scope.database(create.name.database.as_ref())?.clone();
    let (name, qualified) = (&create.name.table.text, format!("{}.{}", database.name, create.name.table.text));
    if database.functions.contains_key(name) && !create.or_replace {
        let error = Error::semantic(format!("the function {qualified} already exists")).at(create.name.span());
        return create.if_not_exists.then_some(()).ok_or_else(|| error.with_help("write CREATE OR REPLACE FUNCTION"));
    }
    let (definition, resources) = define(scope, &qualified, create)?;
    database.functions.insert(name.clone(), PermanentFunction { definition, resources });
    transaction.put_database(scope.catalog, database)
}

pub fn drop(scope: &Scope, name: &TableName, if_exists: bool, transaction: &mut Transaction) -> Result<()> {
    let database = scope.database(name.database.as_ref()).ok();
    let Some(mut database) = database.filter(|found| found.functions.contains_key(&name.table.text)).cloned() else {
        if name.database.is_none() && !if_exists && scope.functions.is_own(&name.table.text) {
            let error = Error::semantic(format!("{} is a temporary function", name.table.text)).at(name.span());
            return Err(error.with_help("use DROP TEMPORARY FUNCTION"));
        }
        return missing(scope, &name.table, if_exists || (name.database.is_some() && may_be_missing(scope, false)));
    };
    database.functions.remove(&name.table.text);
    transaction.put_database(scope.catalog, database)
}

/// Gives the registry the functions that the catalog has now. None of their code runs.
pub fn load_permanent(functions: &mut Registry, catalog: &Catalog) -> Result<()> {
    let mut entries = Vec::new();
    for database in catalog.databases() {
        for (name, function) in &database.functions {
            let (name, resources) = (format!("{}.{name}", database.name), local(&function.resources, catalog.files())?);
            entries.push(function.definition.clone().entry(&name, functions.host().clone(), resources));
        }
    }
    functions.set_permanent(entries);
    Ok(())
}

fn missing(scope: &Scope, name: &Name, if_exists: bool) -> Result<()> {
    let why = match Registry::built_in().find(&name.text) {
        Some(_) if !if_exists => format!("{} is built in, and cannot be dropped", name.text),
        None if !may_be_missing(scope, if_exists) => format!("there is no function `{}`", name.text),
        _ => return Ok(()),
    };
    Err(Error::semantic(why).at(name.span))
}

fn define(scope: &Scope, name: &str, create: &CreateFunction) -> Result<(Definition, Vec<(ResourceKind, Location)>)> {
    definition::check_name(&create.name.table)?;
    let (files, at) = (scope.catalog.files(), create.name.span());
    let locate = |(kind, path): &(&str, Path)| {
        Ok((ResourceKind::named(kind), files.locate_own(&path.text).map_err(|error| error.at(path.span))?))
    };
    let locations: Vec<_> = create.resources.iter().map(locate).collect::<Result<_>>()?;
    let resources = local(&locations, files)?;
    let (language, kind, returns) = match &create.returns {
        Some(_) if resources.iter().any(|resource| resource.kind == ResourceKind::Jar) => {
            return Err(Error::semantic("a Java function works out its own type, and takes no RETURNS").at(at));
        }
        Some(Returns::Value(ty)) => (Language::Python, Kind::Scalar, Some(ty.clone())),
        Some(Returns::Table(columns)) => {
            if let Some(twice) = columns.iter().map(|column| &column.name).duplicates().next() {
                return Err(Error::semantic(format!("RETURNS TABLE names the column `{twice}` twice")).at(at));
            }
            (Language::Python, Kind::Table, Some(Type::array(Type::Struct(columns.clone()))))
        }
        None if names_python_file(&create.class, resources.iter().chain(&scope.functions.host().added())) => {
            let error = Error::semantic("a Python function needs its type").at(at);
            return Err(
                error.with_help(format!("write AS '{}' RETURNS string, or RETURNS TABLE (x int)", create.class))
            );
        }
        None => (Language::Java, Kind::Scalar, None),
    };
    let declared = Definition { language, kind, class: create.class.clone(), returns, help: String::new() };
    let found = declared.inspect(name, scope.functions.host(), &resources, &scope.context);
    Ok((found.map_err(|error| error.at(at))?, locations))
}

fn names_python_file<'a>(class: &str, mut resources: impl Iterator<Item = &'a Resource>) -> bool {
    let module = class.rsplit_once('.').map_or(class, |(module, _)| module);
    resources.any(|resource| resource.path.ends_with(format!("{module}.py")))
}

fn local(resources: &[(ResourceKind, Location)], files: &FileSystem) -> Result<Vec<Resource>> {
    resources.iter().map(|(kind, location)| Ok(Resource { kind: *kind, path: files.path(location)? })).collect()
}
