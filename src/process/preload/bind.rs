//! Resolves lazily bound functions once, so that each child need not look them up again.
//!
//! `LD_BIND_NOW` would do that too, but it slows the first call, and it makes the tool reject a
//! plugin that it otherwise loads. Here any symbol in doubt is simply left to the loader.

use core::ffi::{CStr, c_char};

use crate::objects::{self, Object, PT_DYNAMIC, PT_GNU_RELRO};
use crate::sys;

/// # Safety
/// The process must have no other thread.
pub unsafe fn bind_all() {
    // SAFETY: the loader has mapped and relocated these objects, and looks up the symbols of all of
    // them in the global scope.
    objects::for_each_linked(|object| unsafe {
        bind(object);
    });
    // Forget the lookups that failed.
    sys::dlerror();
}

const DT_PLTRELSZ: u64 = 2;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_JMPREL: u64 = 23;
const DT_VERSYM: u64 = 0x6fff_fff0;
const DT_VERNEED: u64 = 0x6fff_fffe;

/// `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: usize,
    info: u64,
    addend: i64,
}

/// `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    name: u32,
    info_and_visibility: [u8; 2],
    section: u16,
    value: usize,
    size: usize,
}

/// `Elf64_Verneed`: a library, and the offsets of its first version and of the next library.
#[repr(C)]
struct NeededLibrary {
    format_and_count: [u16; 2],
    file: u32,
    versions: u32,
    next: u32,
}

/// `Elf64_Vernaux`.
#[repr(C)]
struct NeededVersion {
    hash: u32,
    flags: u16,
    index: u16,
    name: u32,
    next: u32,
}

/// The tables of one object's dynamic section.
struct Tables {
    base: usize,
    strings: *const c_char,
    symbols: *const Symbol,
    version_indices: Option<*const u16>,
    needed: Option<*const NeededLibrary>,
}

/// # Safety
/// The object must be relocated and use the global scope, and no other thread may run.
unsafe fn bind(object: &Object) -> Option<()> {
    let dynamic = object.extent(object.segments(PT_DYNAMIC).next()?).start as *const [u64; 2];
    let value = |wanted| {
        // SAFETY: the section is a list of tags and values that ends with the tag zero.
        let entries = (0..).map(|index| unsafe { *dynamic.add(index) });
        let mut entries = entries.take_while(|&[tag, _]| tag != 0);
        entries
            .find(|&[tag, _]| tag == wanted)
            .map(|[_, value]| value as usize)
    };
    // The loader turns some of the offsets into addresses, and leaves others.
    let address = |tag| {
        value(tag).map(|at| {
            if at < object.base {
                object.base + at
            } else {
                at
            }
        })
    };
    let tables = Tables {
        base: object.base,
        strings: address(DT_STRTAB)? as *const _,
        symbols: address(DT_SYMTAB)? as *const _,
        version_indices: address(DT_VERSYM).map(|at| at as *const _),
        needed: address(DT_VERNEED).map(|at| at as *const _),
    };
    let count = value(DT_PLTRELSZ)? / size_of::<Relocation>();
    // SAFETY: the tables are the ones that the loader itself would use, and a jump slot outside the
    // part that it made read-only is there to be written.
    unsafe {
        for relocation in
            core::slice::from_raw_parts(address(DT_JMPREL)? as *const Relocation, count)
        {
            let slot = object.base + relocation.offset;
            if relocation.info as u32 == sys::R_JUMP_SLOT
                && relocation.addend == 0
                && !object
                    .segments(PT_GNU_RELRO)
                    .any(|part| object.extent(part).contains(&slot))
                && let Some(function) = tables.resolve((relocation.info >> 32) as usize)
            {
                *(slot as *mut usize) = function;
            }
        }
    }
    Some(())
}

impl Tables {
    /// The address that the loader would bind a symbol to, where `dlsym` is sure to agree with it.
    ///
    /// # Safety
    /// `index` must be that of a symbol.
    unsafe fn resolve(&self, index: usize) -> Option<usize> {
        // SAFETY: the symbol has an entry in each table, and its name is in the string table.
        unsafe {
            let symbol = &*self.symbols.add(index);
            let name = self.strings.add(symbol.name as usize);
            let found = sys::dlsym(sys::RTLD_DEFAULT, name).addr();
            let version = self
                .version_indices
                .map_or(0, |indices| *indices.add(index) & 0x7fff);
            let agrees = if found == self.base + symbol.value {
                // For an undefined symbol that is the very stub which jumps through this slot.
                symbol.section != 0
            } else if version > 1 {
                found == sys::dlvsym(sys::RTLD_DEFAULT, name, self.needed_version(version)?).addr()
            } else {
                // Given no version, the loader takes a C function's oldest and `dlsym` its newest.
                CStr::from_ptr(name).to_bytes().starts_with(b"_Z")
            };
            (agrees && found != 0).then_some(found)
        }
    }

    /// The name of a version that the object needs from another.
    fn needed_version(&self, index: u16) -> Option<*const c_char> {
        // SAFETY: both lists are linked by offsets, and end with an offset of zero.
        unsafe {
            let libraries = core::iter::successors(self.needed, |&at| follow(at, (*at).next));
            let mut versions = libraries.flat_map(|library| {
                let first = follow(library.cast::<NeededVersion>(), (*library).versions);
                core::iter::successors(first, |&at| follow(at, (*at).next))
            });
            let version = versions.find(|&version| (*version).index == index)?;
            Some(self.strings.add((*version).name as usize))
        }
    }
}

fn follow<T>(from: *const T, offset: u32) -> Option<*const T> {
    (offset != 0).then(|| from.wrapping_byte_add(offset as usize))
}
