//! The numbers in one element of an array: one, or the columns of a table's row.

use std::fmt;

use anyhow::{Result, bail};
use hdf5::{Datatype, datatype::ByteOrder, h5check, sync::sync, types::TypeDescriptor};
use hdf5_sys::h5t::{self, H5T_class_t as Class};

use super::{
    packing::Packing,
    scalar::{Kind, Scalar},
};

#[derive(Clone, Debug)]
pub struct Field {
    /// `position[0]` in a vector, `position/x` in a nested compound, empty in a plain array.
    pub name: String,
    pub(super) offset: usize,
    pub(super) scalar: Scalar,
    pub(super) packing: Option<Packing>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub size: usize,
    pub fields: Vec<Field>,
}

impl Field {
    /// The largest value of its type, if it holds integers that mean what they say.
    pub fn largest(&self) -> Option<f64> {
        let bits = 8 * self.scalar.size as i32 - i32::from(self.scalar.kind == Kind::Signed);
        let is_scaled = self.packing.as_ref().is_some_and(Packing::scales);
        (self.scalar.kind != Kind::Float && !is_scaled).then(|| 2_f64.powi(bits) - 1.0)
    }
}

impl Record {
    pub(super) fn plain(scalar: Scalar) -> Self {
        Self {
            size: scalar.size,
            fields: vec![Field { name: String::new(), offset: 0, scalar, packing: None }],
        }
    }

    pub fn of(element: &Datatype) -> Result<Self> {
        let mut record = Self { size: element.size(), fields: Vec::new() };
        record.add_fields(element, "", 0)?;
        Ok(record)
    }

    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.clone()).collect()
    }

    pub fn is_table(&self) -> bool {
        self.fields.iter().any(|field| !field.name.is_empty())
    }

    /// The one number of a plain array's element.
    pub fn number(&self) -> Result<&Field> {
        match self.fields.first() {
            Some(field) if !self.is_table() => Ok(field),
            _ => bail!("holds {self}, not plain numbers"),
        }
    }

    fn add_fields(&mut self, element: &Datatype, name: &str, offset: usize) -> Result<()> {
        match class(element) {
            Class::H5T_COMPOUND => {
                for member in members(element)? {
                    let path = format!("{name}/{}", member.name);
                    let path = path.trim_start_matches('/');
                    self.add_fields(&member.element, path, offset + member.offset)?;
                }
            }
            Class::H5T_ARRAY => {
                let item = element.base()?;
                for (index, start) in (0..element.size()).step_by(item.size().max(1)).enumerate() {
                    self.add_fields(&item, &format!("{name}[{index}]"), offset + start)?;
                }
            }
            _ => self.fields.extend(scalar(element).map(|scalar| Field {
                name: name.to_owned(),
                offset,
                scalar,
                packing: None,
            })),
        }
        Ok(())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fields.first() {
            None => write!(f, "text or other data"),
            Some(_) if self.is_table() => write!(f, "columns {}", self.names().join(", ")),
            Some(field) => write!(f, "{}", field.scalar),
        }
    }
}

/// The type to have libhdf5 convert to, if the bytes in the file cannot be used as they are.
pub(super) fn substitute(element: &Datatype) -> Result<Option<Datatype>> {
    match class(element) {
        Class::H5T_FLOAT | Class::H5T_INTEGER if scalar(element).is_none() => {
            Ok(Some(Datatype::from_type::<f64>()?))
        }
        Class::H5T_COMPOUND if holds_pointers(element) => sync(|| {
            // SAFETY: the lock is held, the ids are live, and the new id has no other owner.
            unsafe {
                let id = h5check(h5t::H5Tcreate(Class::H5T_COMPOUND, element.size()))?;
                let rest: Datatype = hdf5::from_id(id)?;
                for member in members(element)?.iter().filter(|m| !holds_pointers(&m.element)) {
                    let name = std::ffi::CString::new(member.name.as_str())?;
                    h5check(h5t::H5Tinsert(id, name.as_ptr(), member.offset, member.element.id()))?;
                }
                Ok(Some(rest))
            }
        }),
        _ => Ok(None),
    }
}

/// Variable-length data and references are laid out differently in the file and in memory.
fn holds_pointers(element: &Datatype) -> bool {
    match class(element) {
        Class::H5T_VLEN | Class::H5T_REFERENCE => true,
        // SAFETY: the lock is held and the id is live.
        Class::H5T_STRING => sync(|| unsafe { h5t::H5Tis_variable_str(element.id()) }) != 0,
        Class::H5T_ARRAY => element.base().is_ok_and(|item| holds_pointers(&item)),
        Class::H5T_COMPOUND => {
            members(element).iter().flatten().any(|m| holds_pointers(&m.element))
        }
        _ => false,
    }
}

fn scalar(element: &Datatype) -> Option<Scalar> {
    let kind = match element.to_descriptor().ok()? {
        TypeDescriptor::Float(_) => Kind::Float,
        TypeDescriptor::Integer(_) | TypeDescriptor::Enum(_) => Kind::Signed,
        TypeDescriptor::Unsigned(_) | TypeDescriptor::Boolean => Kind::Unsigned,
        _ => return None,
    };
    // SAFETY: the lock is held and the id is live.
    let bits = sync(|| unsafe { h5t::H5Tget_precision(element.id()) });
    let big_endian = element.byte_order() == ByteOrder::BigEndian;
    Scalar::new(kind, element.size(), big_endian).filter(|scalar| bits == 8 * scalar.size)
}

fn class(element: &Datatype) -> Class {
    // SAFETY: the lock is held and the id is live.
    sync(|| unsafe { h5t::H5Tget_class(element.id()) })
}

struct Member {
    name: String,
    offset: usize,
    element: Datatype,
}

/// The hdf5 crate's own description of a compound leaves out each member's byte order.
fn members(compound: &Datatype) -> Result<Vec<Member>> {
    let id = compound.id();
    // SAFETY: the lock is held, the indices are in range, and each name is copied, then freed.
    sync(|| unsafe {
        let member = |index| {
            let element = hdf5::from_id(h5check(h5t::H5Tget_member_type(id, index))?)?;
            let pointer = h5t::H5Tget_member_name(id, index);
            anyhow::ensure!(!pointer.is_null(), "a column has no name");
            let name = std::ffi::CStr::from_ptr(pointer).to_string_lossy().into_owned();
            hdf5_sys::h5::H5free_memory(pointer.cast());
            Ok(Member { name, offset: h5t::H5Tget_member_offset(id, index), element })
        };
        (0..h5check(h5t::H5Tget_nmembers(id))? as u32).map(member).collect()
    })
}
