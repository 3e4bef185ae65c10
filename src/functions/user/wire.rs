//! The protocol between hivelite and a worker, whatever its language.
//!
//! A message is its length and then that many bytes. A request starts with its [`Operation`]. A reply starts with 0,
//! or with 1 and the text of an error. Numbers are little-endian, a count is 32 bits, and a text is a count and UTF-8.
//!
//! A **type** is its name as a text and then its parameters: the precision and scale of a decimal, the length of a
//! char or varchar, the types inside an array or map, or the number of a struct's fields with the name and type of each.
//!
//! A **column** is a byte that says whether it has NULLs, if so a byte for each row that is 0 for NULL, and then
//!
//! | for | this, with a filler for each NULL |
//! |---|---|
//! | a type of fixed width | the values as Arrow holds them, a boolean as a byte |
//! | a string or binary | 0 and one text with NUL between the values, or 1, a count for each row, and the bytes |
//! | an array, a map | a count for each row, then the column of the elements, or those of the keys and the values |
//! | a struct | a column for each field |

use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BinaryViewArray, BooleanArray, NullArray, StructArray, make_array,
};
use arrow::buffer::{Buffer, NullBuffer};
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::functions::adapters::{Lists, Sink, Views, list_array, struct_field};
use crate::types::{self, Field, Type, arrow_fields};

#[derive(Clone, Copy)]
pub enum Operation {
    /// A class or function, by name. Gives its kind and its help, without running its code where that is possible.
    Inspect,
    /// Ids to forget; an id; the name and kind; the declared type or void; and for each argument its type, whether it
    /// is constant, and if so a column of one row. Gives the result's type and the `Nature`.
    Bind,
    /// An id, the number of rows, and a column for each argument that is not constant. Gives a column, which for a
    /// table function holds arrays of structs.
    Call,
    /// An id. Gives one array: the rows that a table function has left at the end of its input.
    Close,
    /// An id; whether the input is states; whether the output is results; the numbers of groups and of rows; the group
    /// of each row; and the columns, as for a call or of states. Gives a state, as a binary, or a result for each group.
    Fold,
}

const COUNT_BYTES: usize = size_of::<u32>();
const MOST_BYTES: usize = i32::MAX as usize - 16;
const JOINED: u8 = 0;
const COUNTED: u8 = 1;

pub struct Request(Vec<u8>);

impl Request {
    pub fn new(operation: Operation, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let mut request = Self(vec![0; COUNT_BYTES]);
        request.byte(operation as u8);
        write(&mut request)?;
        let length = request.0.len() - COUNT_BYTES;
        if length > MOST_BYTES {
            return Err(Error::limit("the arguments of one batch of rows may hold at most 2 GB"));
        }
        request.0[..COUNT_BYTES].copy_from_slice(&(length as u32).to_le_bytes());
        Ok(request)
    }

    pub fn frame(&self) -> &[u8] {
        &self.0
    }

    pub fn byte(&mut self, byte: impl Into<u8>) {
        self.0.push(byte.into());
    }

    pub fn count(&mut self, count: usize) {
        self.0.extend((count as u32).to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.count(text.len());
        self.0.extend(text.as_bytes());
    }

    pub fn ty(&mut self, ty: &Type) {
        self.text(ty.to_string().split(['(', '<']).next().unwrap_or_default());
        match ty {
            Type::Decimal(precision, scale) => [precision, scale].into_iter().for_each(|&n| self.count(n.into())),
            Type::Char(length) | Type::Varchar(length) => self.count(*length as usize),
            Type::Array(element) => self.ty(element),
            Type::Map(key, value) => [key, value].into_iter().for_each(|ty| self.ty(ty)),
            Type::Struct(fields) => {
                self.count(fields.len());
                for field in fields {
                    self.text(&field.name);
                    self.ty(&field.ty);
                }
            }
            _ => {}
        }
    }

    pub fn column(&mut self, array: &dyn Array, ty: &Type) -> Result<()> {
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        self.byte(nulls.is_some());
        self.0.extend(nulls.iter().flatten().map(u8::from));
        match ty {
            Type::Void => {}
            Type::Boolean => self.0.extend(array.as_boolean().values().iter().map(u8::from)),
            Type::Binary => self.counted(array.as_binary_view()),
            _ if ty.is_string() => self.strings(&array.as_string_view().clone().to_binary_view()),
            Type::Array(element) => self.lists(array).and_then(|lists| self.column(&lists.elements, element))?,
            Type::Map(key, value) => {
                let entries = self.lists(array)?;
                self.column(&entries.field(0)?, key)?;
                self.column(&entries.field(1)?, value)?;
            }
            Type::Struct(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    self.column(&struct_field(array, index)?, &field.ty)?;
                }
            }
            _ => {
                let (data, width) = (array.to_data(), width_of(ty)?);
                self.0.extend(&data.buffers()[0][data.offset() * width..][..data.len() * width]);
            }
        }
        Ok(())
    }

    fn lists<'a>(&mut self, array: &'a dyn Array) -> Result<Lists<'a>> {
        let lists = Lists::new(array)?;
        array.as_list::<i32>().offsets().lengths().for_each(|length| self.count(length));
        Ok(lists)
    }

    /// Python splits one text several times faster than it decodes many.
    fn strings(&mut self, values: &BinaryViewArray) {
        let mut joined = Vec::new();
        for value in values {
            joined.extend(value.unwrap_or_default());
            joined.push(0);
        }
        if joined.pop().is_none() || memchr::memchr_iter(0, &joined).count() >= values.len() {
            return self.counted(values);
        }
        self.byte(JOINED);
        self.count(joined.len());
        self.0.extend(joined);
    }

    fn counted(&mut self, values: &BinaryViewArray) {
        self.byte(COUNTED);
        values.iter().for_each(|value| self.count(value.map_or(0, <[u8]>::len)));
        values.iter().flatten().for_each(|value| self.0.extend(value));
    }
}

pub struct Reply {
    bytes: Vec<u8>,
    at: usize,
}

impl Reply {
    pub fn is_whole(received: &[u8]) -> bool {
        received.split_first_chunk().is_some_and(|(length, rest)| rest.len() >= u32::from_le_bytes(*length) as usize)
    }

    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let mut reply = Self { bytes, at: COUNT_BYTES };
        if reply.byte()? == 0 { Ok(reply) } else { Err(Error::execution(reply.text()?.trim_end())) }
    }

    fn take(&mut self, length: usize) -> Result<&[u8]> {
        let taken = self.bytes[self.at..].get(..length).ok_or_else(malformed)?;
        self.at += length;
        Ok(taken)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn counts(&mut self, count: usize) -> Result<Vec<usize>> {
        Ok(self
            .take(count * COUNT_BYTES)?
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u32::from_le_bytes(bytes) as usize)
            .collect())
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.counts(1)?[0])
    }

    pub fn text(&mut self) -> Result<&str> {
        let length = self.count()?;
        utf8(self.take(length)?)
    }

    pub fn ty(&mut self) -> Result<Type> {
        Ok(match self.text()? {
            "decimal" => Type::Decimal(self.count()? as u8, self.count()? as u8),
            "char" => Type::Char(self.count()? as u32),
            "varchar" => Type::Varchar(self.count()? as u32),
            "array" => Type::array(self.ty()?),
            "map" => Type::map(self.ty()?, self.ty()?),
            "struct" => {
                let count = self.count()?;
                let field = |_| -> Result<_> { Ok(Field::new(self.text()?.to_lowercase(), self.ty()?)) };
                Type::Struct((0..count).map(field).try_collect()?)
            }
            name => {
                let unknown = || Error::semantic(format!("it returns the type {name}, which is not supported"));
                Type::PLAIN.into_iter().find(|ty| ty.to_string() == name).ok_or_else(unknown)?
            }
        })
    }

    pub fn column(&mut self, ty: &Type, rows: usize) -> Result<ArrayRef> {
        let nulls = if self.byte()? == 0 { None } else { Some(NullBuffer::new(self.booleans(rows)?.into())) };
        Ok(match ty {
            Type::Void => Arc::new(NullArray::new(rows)),
            Type::Boolean => Arc::new(BooleanArray::new(self.booleans(rows)?.into(), nulls)),
            Type::Binary => self.views(ty, rows)?.finish_binary(nulls)?,
            _ if ty.is_string() => self.views(ty, rows)?.finish(nulls)?,
            Type::Array(element) => self.lists(rows, nulls, |reply, count| reply.column(element, count))?,
            Type::Map(key, value) => self.lists(rows, nulls, |reply, count| {
                reply.structs(&[Field::new("key", *key.clone()), Field::new("value", *value.clone())], count, None)
            })?,
            Type::Struct(fields) => self.structs(fields, rows, nulls)?,
            _ => {
                let values = Buffer::from_slice_ref(self.take(rows * width_of(ty)?)?);
                make_array(ArrayData::builder(ty.arrow()).len(rows).add_buffer(values).nulls(nulls).build()?)
            }
        })
    }

    fn booleans(&mut self, rows: usize) -> Result<Vec<bool>> {
        Ok(self.take(rows)?.iter().map(|&byte| byte != 0).collect())
    }

    fn views(&mut self, ty: &Type, rows: usize) -> Result<Views> {
        let mut views = Views::with_capacity(rows);
        if self.byte()? == JOINED {
            self.text()?.split('\0').for_each(|text| views.push(types::fit_text(text, ty)));
        } else {
            for length in self.counts(rows)? {
                match ty {
                    Type::Binary => views.push_bytes(self.take(length)?),
                    _ => views.push(types::fit_text(utf8(self.take(length)?)?, ty)),
                }
            }
        }
        (views.count() == rows).then_some(views).ok_or_else(malformed)
    }

    fn lists(
        &mut self,
        rows: usize,
        nulls: Option<NullBuffer>,
        elements: impl FnOnce(&mut Self, usize) -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let lengths =
            self.counts(rows)?.into_iter().enumerate().map(|(row, n)| is_valid(row).then_some(n)).collect_vec();
        list_array(elements(self, lengths.iter().flatten().sum())?, &lengths)
    }

    fn structs(&mut self, fields: &[Field], rows: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let columns = fields.iter().map(|field| self.column(&field.ty, rows)).try_collect()?;
        Ok(Arc::new(StructArray::try_new_with_length(arrow_fields(fields), columns, nulls, rows)?))
    }
}

fn width_of(ty: &Type) -> Result<usize> {
    ty.arrow().primitive_width().ok_or_else(malformed)
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| malformed())
}

fn malformed() -> Error {
    Error::execution("its process sent a reply that cannot be read")
}

#[cfg(test)]
mod tests {
    use arrow::array::{Int32Array, StringViewArray};

    use super::*;

    /// A request's first byte is 0 for this operation, as a reply's is for success.
    fn echoed(write: impl FnOnce(&mut Request) -> Result<()>) -> Vec<u8> {
        Request::new(Operation::Inspect, write).unwrap().frame().to_vec()
    }

    fn round_trip(array: ArrayRef, ty: &Type) {
        let bytes = echoed(|request| {
            request.ty(ty);
            request.column(&array, ty)
        });
        let read = |bytes: &[u8]| -> Result<_> {
            let mut reply = Reply::new(bytes.to_vec())?;
            Ok((reply.ty()?, reply.column(ty, array.len())?))
        };
        assert_eq!(read(&bytes).unwrap(), (ty.clone(), array.clone()));
        (COUNT_BYTES..bytes.len()).for_each(|length| assert!(read(&bytes[..length]).is_err(), "cut at {length}"));
    }

    #[test]
    fn columns_read_back_and_cut_ones_are_refused() {
        let numbers = Arc::new(Int32Array::from(vec![Some(7), Some(-1), None, Some(3)]));
        round_trip(Arc::new(numbers.slice(1, 3)), &Type::Int);
        round_trip(
            list_array(numbers, &[Some(1), None, Some(0), Some(3)]).unwrap().slice(1, 3),
            &Type::array(Type::Int),
        );
        for texts in [vec![], vec![Some("")], vec![Some("汉字"), None, Some("")], vec![Some("a\0b"), Some("c")]] {
            round_trip(Arc::new(StringViewArray::from(texts)), &Type::Varchar(9));
        }
    }
}
