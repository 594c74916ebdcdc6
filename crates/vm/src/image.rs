//! Making the first state of an isolate, and saving and adopting it as an image.

use smallblock_heap::{Image, Space};

use crate::cell::kind;
use crate::shape::PropertyTable;
use crate::vm::words_of;
use crate::{Cell, JsResult, JsString, Names, Realm, Units, Validity, Vm, WeakArray, Word};

impl Vm {
    /// Fills an empty heap with the common names and the first realm.
    pub fn bootstrap(&mut self) -> JsResult<()> {
        for unit in 0..=u8::MAX {
            self.roots.characters[usize::from(unit)] = Some(self.atom(Units::Latin1(&[unit]))?);
        }
        self.names = Names::create(self)?;
        self.roots.always_valid = Some(Validity::new(self)?);
        let realm = Realm::new(self)?;
        self.roots.first_realm = Some(realm);
        self.set_base_realm(realm);
        Ok(())
    }

    /// The heap's bytes, from which [`Vm::new`] can start. The isolate must have run with no compiler.
    pub fn into_image(mut self: Box<Vm>) -> JsResult<Vec<u8>> {
        assert!(!self.inherited_elements, "the library gave a prototype an element");
        self.roots.megamorphic_cache = None;
        self.freeze_atoms()?;
        let count = words_of(&mut self.roots).len() + words_of(&mut self.names).len();
        let list = WeakArray::new(&mut self, count as u32, Space::Old)?;
        let (mut roots, mut names) = (self.roots, self.names);
        for (index, &word) in (0..).zip(words_of(&mut roots).iter().chain(words_of(&mut names).iter())) {
            list.set(&mut self, index, Word(if word == 0 { 0 } else { word | Word::STRONG_BIT }));
        }
        Ok(self.heap.write_image(&[list.reference()], &mut fix_up))
    }

    pub(crate) fn adopt_image(&mut self, image: &Image) {
        let (mut roots, mut names) = (self.roots, self.names);
        let saved = WeakArray::from_reference(image.roots()[0]).as_slice(self);
        for (word, saved) in words_of(&mut roots).iter_mut().chain(words_of(&mut names)).zip(saved) {
            *word = saved.0 & !Word::STRONG_BIT;
        }
        (self.roots, self.names) = (roots, names);
        self.set_base_realm(roots.first_realm.expect("images have a realm"));
    }
}

/// Clears what depends on the writing isolate's seed, offsets or run.
fn fix_up(cell: &mut [u8]) {
    let mut words: Vec<u32> = cell.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    match cell[0] {
        kind::LATIN1..=kind::ROPE => words[JsString::IDENTITY as usize / 4] = 0,
        kind::PROPERTY_TABLE => PropertyTable::reindex(&mut words),
        kind::FUNCTION_INFO => words[crate::FunctionInfo::FEEDBACK as usize / 4] = 0,
        _ => return,
    }
    cell.as_chunks_mut().0.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
}
