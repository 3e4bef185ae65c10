//! Reads objects in large blocks, one ahead, since readers ask for small pieces and a request takes long.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use indexmap::IndexMap;
use object_store::GetOptions;
use parking_lot::Mutex;

use super::Object;
use super::client::{Key, start};
use crate::error::{Error, Result};

const BLOCK_BYTES: u64 = 4 << 20;
const BLOCKS_A_THREAD: usize = 8;

type Block = LazyLock<Result<Bytes>, Box<dyn FnOnce() -> Result<Bytes> + Send>>;
type Recent = IndexMap<(Object, u64), Arc<Block>>;

/// The most recently used last.
static RECENT: LazyLock<Mutex<Recent>> = LazyLock::new(Mutex::default);

impl Object {
    /// Fails if the object has been replaced.
    pub fn read_into(&self, mut bytes: &mut [u8], mut offset: u64) -> Result<()> {
        while !bytes.is_empty() {
            let number = offset / BLOCK_BYTES;
            let block = self.block(number)?;
            if (number + 1) * BLOCK_BYTES < self.size {
                self.block(number + 1)?;
            }
            let block = (**block).clone().inspect_err(|_| RECENT.lock().retain(|(object, _), _| object != self))?;
            let rest = block.get((offset % BLOCK_BYTES) as usize..).filter(|rest| !rest.is_empty());
            let rest = rest.ok_or_else(|| Error::io(&self.path, "the object ends too early"))?;
            let (filled, unfilled) = bytes.split_at_mut(rest.len().min(bytes.len()));
            filled.copy_from_slice(&rest[..filled.len()]);
            (offset, bytes) = (offset + filled.len() as u64, unfilled);
        }
        Ok(())
    }

    fn block(&self, number: u64) -> Result<Arc<Block>> {
        let (mut recent, id) = (RECENT.lock(), (self.clone(), number));
        let block = match recent.shift_remove(&id) {
            Some(block) => block,
            None => {
                let range = number * BLOCK_BYTES..self.size.min((number + 1) * BLOCK_BYTES);
                let options =
                    GetOptions { range: Some(range.into()), if_match: self.e_tag.clone(), ..Default::default() };
                let get = async |key: Key| key.store.get_opts(&key.name, options).await?.bytes().await;
                Arc::new(Block::new(Box::new(start(Key::of(&self.path)?, get))))
            }
        };
        if recent.len() >= BLOCKS_A_THREAD * rayon::current_num_threads() {
            recent.shift_remove_index(0);
        }
        recent.insert(id, block.clone());
        Ok(block)
    }
}
