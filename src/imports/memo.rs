//! What is computed once for a key, on whichever thread asks first.

use std::sync::{Arc, RwLock};

use foldhash::HashMap;

use crate::finding::Result;

pub struct Memo<T>(RwLock<HashMap<String, Arc<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> Memo<T> {
    pub fn get(&self, key: &str, compute: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some(known) = self.0.read().expect("no holder panics").get(key) {
            return Ok(known.clone());
        }
        let value = Arc::new(compute()?);
        (self.0.write().expect("no holder panics")).insert(key.to_owned(), value.clone());
        Ok(value)
    }
}
