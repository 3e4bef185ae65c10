//! Keeps blocks in memory while there is room, and in a temporary file after that.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool, MemoryReservation};
use datafusion::physical_plan::metrics::Count;
use parking_lot::Mutex;

use crate::columns::Block;
use crate::error::{Error, Result};
use crate::execution::interrupt::Cancellation;

/// What a column costs in memory besides its values.
const COLUMN_OVERHEAD: usize = 200;

/// One operator's rows. Every long loop passes through here, so this is also where it notices a cancellation.
pub struct Store {
    memory: MemoryReservation,
    /// Has no name, so it is gone when the process ends, however it ends.
    file: Mutex<Option<File>>,
    spilled_bytes: Count,
    cancellation: Arc<Cancellation>,
}

/// A block that is kept for later.
pub struct Piece {
    pub rows: usize,
    /// Its bytes once it is loaded.
    pub size: usize,
    place: Place,
    store: Arc<Store>,
}

enum Place {
    Memory { block: Block, _reserved: MemoryReservation },
    Disk { offset: u64, length: usize },
}

impl Store {
    pub fn new(pool: &Arc<dyn MemoryPool>, cancellation: Arc<Cancellation>, spilled_bytes: Count) -> Self {
        let memory = MemoryConsumer::new("a block of rows").with_can_spill(true).register(pool);
        Self { memory, file: Mutex::new(None), spilled_bytes, cancellation }
    }

    /// `block` is counted by the size of its own rows, so it should be compact if it is to stay for long.
    pub fn keep(self: &Arc<Self>, block: Block) -> Result<Piece> {
        self.cancellation.check()?;
        let (rows, size, reserved) = (block.rows, block.size(), self.memory.new_empty());
        let place =
            if block.columns.is_empty() || reserved.try_grow(size + COLUMN_OVERHEAD * block.columns.len()).is_ok() {
                Place::Memory { block, _reserved: reserved }
            } else {
                self.spill(&block)?
            };
        Ok(Piece { rows, size, place, store: self.clone() })
    }

    pub fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }

    fn spill(&self, block: &Block) -> Result<Place> {
        let bytes = block.to_bytes()?;
        let offset = self.with_file(|file| {
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes).map(|()| offset)
        })?;
        self.spilled_bytes.add(bytes.len());
        Ok(Place::Disk { offset, length: bytes.len() })
    }

    fn read(&self, offset: u64, length: usize) -> Result<Block> {
        let mut bytes = vec![0; length];
        self.with_file(|file| file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)))?;
        Block::from_bytes(bytes)
    }

    fn with_file<T>(&self, act: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        let result = match &mut *self.file.lock() {
            Some(file) => act(file),
            none => tempfile::tempfile().and_then(|file| act(none.insert(file))),
        };
        result.map_err(|cause| {
            let error = Error::io(&tempfile::env::temp_dir(), cause).within("cannot spill rows");
            error.with_help("point TMPDIR at a folder with more room, or raise --memory-limit")
        })
    }
}

impl Piece {
    pub fn load(&self) -> Result<Block> {
        self.store.check_cancelled()?;
        match &self.place {
            Place::Memory { block, .. } => Ok(block.clone()),
            Place::Disk { offset, length } => self.store.read(*offset, *length),
        }
    }
}
